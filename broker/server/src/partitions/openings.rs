//! Keeps an idempotent producer's batches in order when the first of them was refused.
//!
//! A log takes a producer that it does not know at any sequence, since it may have forgotten that producer. But if
//! sequence 0 was just refused, the batches pipelined behind it must not get in ahead of its retry.

use std::collections::VecDeque;

use klamm_log::Stamp;
use parking_lot::Mutex;

const REMEMBERED: usize = 4096;

/// Partitions go by their index alone, since a batch is also refused when its topic is not known here yet.
#[derive(Default)]
pub struct RefusedOpenings(Mutex<VecDeque<(i32, Stamp)>>);

impl RefusedOpenings {
    pub fn note(&self, partition: i32, stamp: Option<Stamp>) {
        let Some(opening) = stamp.filter(|stamp| stamp.sequence == 0).map(|stamp| (partition, stamp)) else { return };
        let mut refused = self.0.lock();
        if !refused.contains(&opening) {
            refused.truncate(REMEMBERED - 1);
            refused.push_front(opening);
        }
    }

    /// Whether this batch, from a producer that the log does not know, follows a refused one.
    pub fn precedes(&self, partition: i32, stamp: Stamp) -> bool {
        stamp.sequence != 0 && self.0.lock().contains(&(partition, Stamp { sequence: 0, ..stamp }))
    }
}
