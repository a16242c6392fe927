//! Keeps an idempotent producer's batches in order when the first of them was refused.
//!
//! A log takes a producer that it does not know at any sequence, since it may have forgotten that producer. But if
//! sequence 0 was just refused, the batches pipelined behind it must not get in ahead of its retry.

use std::collections::{BTreeSet, VecDeque};

use klamm_log::Stamp;
use parking_lot::Mutex;

/// One producer can be refused on all the partitions of a topic at once.
const REMEMBERED: usize = 32_768;

/// A partition, a producer and its epoch. Partitions go by their index alone, since a batch is also refused when its
/// topic is not known here yet.
type Opening = (i32, i64, i16);

#[derive(Default)]
pub struct RefusedOpenings(Mutex<Refused>);

#[derive(Default)]
struct Refused {
    all: BTreeSet<Opening>,
    oldest_first: VecDeque<Opening>,
}

impl RefusedOpenings {
    pub fn note(&self, partition: i32, stamp: Option<Stamp>) {
        let Some(Stamp { producer, epoch, sequence: 0 }) = stamp else { return };
        let Refused { all, oldest_first } = &mut *self.0.lock();
        if all.insert((partition, producer, epoch)) {
            if let Some(oldest) = oldest_first.pop_front_if(|_| all.len() > REMEMBERED) {
                all.remove(&oldest);
            }
            oldest_first.push_back((partition, producer, epoch));
        }
    }

    /// Whether this batch, from a producer that the log does not know, follows a refused one.
    pub fn precedes(&self, partition: i32, stamp: Stamp) -> bool {
        stamp.sequence != 0 && self.0.lock().all.contains(&(partition, stamp.producer, stamp.epoch))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_producer_that_was_refused_on_a_whole_wide_topic_is_held_back_everywhere_within_a_bound() {
        let (refused, stamp) = (RefusedOpenings::default(), |sequence| Stamp { producer: 7, epoch: 0, sequence });
        let held_back = || (0..50_000).filter(|&partition| refused.precedes(partition, stamp(1))).count();
        (0..10_000).for_each(|partition| refused.note(partition, Some(stamp(0))));
        assert_eq!(held_back(), 10_000);
        (0..50_000).for_each(|partition| refused.note(partition, Some(stamp(0))));
        assert_eq!(held_back(), REMEMBERED);
        assert!(refused.precedes(49_999, stamp(1)) && !refused.precedes(49_999, stamp(0)));
    }
}
