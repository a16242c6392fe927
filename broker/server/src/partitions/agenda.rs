//! Which partitions the next tick looks at, so that one at rest costs nothing.
//!
//! Whatever takes hold of a replica puts it here, and only a tick takes it off, once it finds that time alone will
//! change nothing. So no caller has to know whether what it did needs a tick.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use klamm_types::PartitionId;
use parking_lot::Mutex;

/// An alarm that rings this much later than needed is not worth a second one.
const SLACK: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Agenda {
    awake: Mutex<Vec<PartitionId>>,
    alarms: Mutex<BinaryHeap<Reverse<(Instant, PartitionId)>>>,
    visits: AtomicU64,
}

/// A replica's place on the agenda. It is kept under the replica's lock.
#[derive(Default)]
pub(super) struct Listing {
    is_awake: bool,
    alarm: Option<Instant>,
}

impl Agenda {
    pub fn wake(&self, id: PartitionId, listing: &mut Listing) {
        if !listing.is_awake {
            listing.is_awake = true;
            self.keep_awake(id);
        }
    }

    /// For a partition that this tick has taken.
    pub fn keep_awake(&self, id: PartitionId) {
        self.awake.lock().push(id);
    }

    /// Leaves a partition alone until it is woken, or until `alarm`.
    pub fn let_rest(&self, id: PartitionId, listing: &mut Listing, now: Instant, alarm: Option<Instant>) {
        listing.is_awake = false;
        let pending = listing.alarm.filter(|&pending| pending > now);
        if let Some(at) = alarm.filter(|&at| pending.is_none_or(|pending| pending > at + SLACK)) {
            listing.alarm = Some(at);
            self.alarms.lock().push(Reverse((at, id)));
        }
    }

    /// Each of these must be kept awake or let rest, unless its log is gone.
    pub fn take_due(&self, now: Instant) -> Vec<PartitionId> {
        let (mut due, mut alarms) = (std::mem::take(&mut *self.awake.lock()), self.alarms.lock());
        while let Some(&Reverse((at, id))) = alarms.peek()
            && at <= now
        {
            alarms.pop();
            due.push(id);
        }
        due.sort_unstable();
        due.dedup();
        due
    }

    /// Only after the visits, so that whoever sees the new count also sees all that led up to them.
    pub fn count_visits(&self, count: usize) {
        self.visits.fetch_add(count as u64, Ordering::Release);
    }

    /// Rises after every change to a replica, by the next tick at the latest.
    pub fn visits(&self) -> u64 {
        self.visits.load(Ordering::Acquire)
    }
}

#[cfg(test)]
mod tests {
    use klamm_types::{TopicId, Uuid};

    use super::*;

    const ID: PartitionId = PartitionId { topic: TopicId(Uuid(1)), index: 0 };

    #[test]
    fn a_partition_that_often_comes_to_rest_keeps_one_alarm_unless_it_needs_an_earlier() {
        let (agenda, mut listing, start) = (Agenda::default(), Listing::default(), crate::env::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        for second in 0..100 {
            (0..3).for_each(|_| agenda.wake(ID, &mut listing));
            assert_eq!(agenda.take_due(at(second)), [ID]);
            agenda.let_rest(ID, &mut listing, at(second), Some(at(600)));
        }
        assert_eq!(agenda.alarms.lock().len(), 1);
        agenda.let_rest(ID, &mut listing, at(100), Some(at(200)));
        assert_eq!([199, 200, 201].map(|second| agenda.take_due(at(second)).len()), [0, 1, 0]);
    }
}
