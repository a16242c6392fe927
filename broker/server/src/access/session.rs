//! What is known about a connection once it has authenticated.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use klamm_auth::{Operation, Principal};
use klamm_metadata::access::{Access, ScramMechanism};
use klamm_types::{Timestamp, TopicId, Uuid};
use parking_lot::Mutex;

use crate::env;

/// One request can name a hundred thousand resources, and must not fill the log with them.
const REFUSALS_LOGGED_EACH_SECOND: u32 = 100;

pub struct Session {
    pub principal: Principal,
    pub credentials: Credentials,
    permits: Mutex<Permits>,
    refusals: Mutex<Option<(Instant, u32)>>,
}

/// What a connection logged in with, as far as it can be taken away.
#[derive(Default)]
pub struct Credentials {
    /// The user's name and id, and which of its credentials was used.
    pub scram: Option<(String, Uuid, ScramMechanism)>,
    /// The certificate's principal, and when it became valid.
    pub certificate: Option<(Principal, Timestamp)>,
}

/// What the ACLs of `access` have been found to allow. Only topics that exist get in, which bounds its size.
#[derive(Default)]
struct Permits {
    access: Option<Arc<Access>>,
    granted: BTreeMap<TopicId, u16>,
}

impl Credentials {
    pub fn are_permanent(&self) -> bool {
        self.scram.is_none() && self.certificate.is_none()
    }

    pub fn hold_in(&self, access: &Access) -> bool {
        let exists = |(name, id, scram): &(String, Uuid, ScramMechanism)| {
            access.scram_user(name).is_some_and(|user| user.id == *id && user.credentials.contains_key(scram))
        };
        let is_valid = |(principal, issued): &(Principal, Timestamp)| {
            access.revoked_before(principal.as_str()).is_none_or(|time| *issued >= time)
        };
        self.scram.as_ref().is_none_or(exists) && self.certificate.as_ref().is_none_or(is_valid)
    }
}

impl Session {
    pub fn new(principal: Principal, credentials: Credentials) -> Session {
        Session { principal, credentials, permits: Mutex::default(), refusals: Mutex::default() }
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
