//! What is known about a connection once it has authenticated.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use klamm_auth::{Operation, Principal};
use klamm_metadata::access::Access;
use klamm_types::TopicId;
use parking_lot::Mutex;

use crate::env;

/// One request can name a hundred thousand resources, and must not fill the log with them.
const REFUSALS_LOGGED_EACH_SECOND: u32 = 100;

pub struct Session {
    pub principal: Principal,
    permits: Mutex<Permits>,
    refusals: Mutex<Option<(Instant, u32)>>,
}

/// What the ACLs of `access` have been found to allow. Only topics that exist get in, which bounds its size.
#[derive(Default)]
struct Permits {
    access: Option<Arc<Access>>,
    granted: BTreeMap<TopicId, u16>,
}

impl Session {
    pub fn new(principal: Principal) -> Session {
        Session { principal, permits: Mutex::default(), refusals: Mutex::default() }
    }

    /// Asks `decide` only if it has not said yes since the ACLs last changed.
    pub fn is_permitted(
        &self,
        access: &Arc<Access>,
        (operation, topic): (Operation, TopicId),
        decide: impl FnOnce() -> bool,
    ) -> bool {
        let (mut permits, bit) = (self.permits.lock(), 1 << operation as u16);
        if !permits.access.as_ref().is_some_and(|known| Arc::ptr_eq(known, access)) {
            *permits = Permits { access: Some(access.clone()), granted: BTreeMap::new() };
        }
        if permits.granted.get(&topic).is_some_and(|granted| granted & bit != 0) {
            return true;
        }
        let is_granted = decide();
        if is_granted {
            *permits.granted.entry(topic).or_default() |= bit;
        }
        is_granted
    }

    pub fn may_log_refusal(&self) -> bool {
        let (mut refusals, now) = (self.refusals.lock(), env::now());
        refusals.take_if(|(since, _)| now >= *since + Duration::from_secs(1));
        let (_, count) = refusals.get_or_insert((now, 0));
        *count = count.saturating_add(1);
        *count <= REFUSALS_LOGGED_EACH_SECOND
    }
}
