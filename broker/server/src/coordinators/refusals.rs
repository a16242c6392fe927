//! Keeps a client that is refused over and over from flooding the log.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::env;

const INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Refusals {
    pub too_large: Pacer,
    pub no_room: Pacer,
}

#[derive(Default)]
pub struct Pacer(Mutex<Pace>);

#[derive(Default)]
struct Pace {
    quiet_until: Option<Instant>,
    unlogged: u64,
}

impl Pacer {
    /// Calls `log` now and then, with the number of refusals since it last did.
    pub fn report(&self, log: impl FnOnce(u64)) {
        let (now, mut pace) = (env::now(), self.0.lock());
        if pace.quiet_until.is_some_and(|until| now < until) {
            pace.unlogged += 1;
        } else {
            log(std::mem::replace(&mut *pace, Pace { quiet_until: Some(now + INTERVAL), unlogged: 0 }).unlogged);
        }
    }
}
