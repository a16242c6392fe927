//! Which brokers have reached this one since it started.
//!
//! A broker catches up over streams that it dials itself, which shows nothing about the other direction. A new pod has
//! a new address, and caches of DNS may give out the old one for half a minute. Were it made a leader in that time,
//! its followers could not find it, and every write would wait for them.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use klamm_metadata::Image;
use klamm_types::NodeId;
use parking_lot::Mutex;

#[derive(Default)]
pub(super) struct Callers(Mutex<State>);

#[derive(Default)]
struct State {
    heard: BTreeSet<NodeId>,
    waiting_since: Option<Instant>,
    /// A broker that joins later must not make this one unready.
    is_over: bool,
}

impl Callers {
    pub fn heard(&self, broker: NodeId) {
        self.0.lock().heard.insert(broker);
    }

    /// The wait begins with the first call. It has a limit, since the fault may be the other broker's.
    pub fn readiness(&self, image: &Image, own: NodeId, limit: Duration, now: Instant) -> Result<(), String> {
        let mut state = self.0.lock();
        let is_in_time = now - *state.waiting_since.get_or_insert(now) < limit;
        let mut others = image.brokers().filter(|broker| broker.is_active() && broker.id != own);
        match others.find(|broker| !state.heard.contains(&broker.id)) {
            Some(broker) if is_in_time && !state.is_over => {
                Err(format!("broker {} has not yet reached this one at its advertised address", broker.id))
            }
            _ => {
                state.is_over = true;
                Ok(())
            }
        }
    }
}
