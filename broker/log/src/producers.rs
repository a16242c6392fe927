//! What idempotent producers last wrote, so that a retry is not written twice.

use std::collections::BTreeMap;
use std::time::Duration;

use klamm_types::{Offset, Timestamp};

use crate::Rejected;
use crate::batch::{Header, Stamp};

/// A client has at most this many batches in flight, so it never retries an older one.
const REMEMBERED: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Producers(pub BTreeMap<i64, Producer>);

#[derive(Clone, Debug, Default)]
pub struct Producer {
    pub epoch: i16,
    pub next_sequence: i32,
    pub last_seen: Timestamp,
    /// Oldest first.
    pub written: Vec<Written>,
}

#[derive(Clone, Copy, Debug)]
pub struct Written {
    pub sequence: i32,
    pub base: Offset,
    pub next: Offset,
}

impl Producer {
    /// `Some` if the batch is already in the log.
    pub fn check(&self, stamp: Stamp, span: i64) -> Result<Option<Written>, Rejected> {
        let Stamp { producer, epoch, sequence } = stamp;
        if epoch < self.epoch {
            return Err(Rejected::StaleEpoch { producer, current: self.epoch, sent: epoch });
        }
        let same = |old: &&Written| epoch == self.epoch && old.sequence == sequence && old.next - old.base == span;
        let expected = if epoch == self.epoch { self.next_sequence } else { 0 };
        match self.written.iter().find(same) {
            None if sequence != expected => Err(Rejected::OutOfOrder { producer, expected, sent: sequence }),
            duplicate => Ok(duplicate.copied()),
        }
    }

    pub fn observe(&mut self, stamp: Stamp, header: &Header, now: Timestamp) {
        if stamp.epoch != self.epoch {
            self.written.clear();
        } else if self.written.len() == REMEMBERED {
            self.written.remove(0);
        }
        self.written.push(Written { sequence: stamp.sequence, base: header.base_offset(), next: header.next_offset() });
        self.next_sequence = ((i64::from(stamp.sequence) + header.span()) & i64::from(i32::MAX)) as i32;
        (self.epoch, self.last_seen) = (stamp.epoch, now);
    }
}

impl Producers {
    pub fn observe(&mut self, header: &Header, now: Timestamp) {
        if let Some(stamp) = header.stamp() {
            self.0.entry(stamp.producer).or_default().observe(stamp, header, now);
        }
    }

    /// Needs no replay of the log: whatever a producer may still retry is among the batches remembered, and it resumes
    /// with the first of them that is cut.
    pub fn truncate(&mut self, end: Offset) {
        for producer in self.0.values_mut() {
            while let Some(cut) = producer.written.pop_if(|written| written.next > end) {
                producer.next_sequence = cut.sequence;
            }
        }
    }

    pub fn expire(&mut self, now: Timestamp, expiry: Duration) {
        self.0.retain(|_, producer| now.since(producer.last_seen) < expiry);
    }

    /// The base offsets of the batches that a new replica needs to arrive at this state.
    pub fn remembered(&self) -> impl Iterator<Item = Offset> {
        self.0.values().flat_map(|producer| &producer.written).map(|written| written.base)
    }
}
