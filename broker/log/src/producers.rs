//! What idempotent producers last wrote, so that a retry is not written twice.

use std::collections::BTreeMap;
use std::time::Duration;

use klamm_types::{LeaderEpoch, Offset, Timestamp};

use crate::Rejected;
use crate::batch::{Batch, Header, Stamp};

/// A client has at most this many batches in flight, so it never retries an older one.
const REMEMBERED: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Producers(pub BTreeMap<i64, Producer>);

#[derive(Clone, Debug, Default)]
pub struct Producer {
    pub epoch: i16,
    /// `None` if the log has seen only markers, and so may have lost the batches before them to retention.
    pub next_sequence: Option<i32>,
    pub last_seen: Timestamp,
    /// Oldest first.
    pub written: Vec<Written>,
    /// Where its last marker is.
    pub marker: Option<Offset>,
    /// The highest coordinator epoch among its markers.
    pub coordinator: Option<LeaderEpoch>,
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
        // Only the batches that a coordinator writes lack a sequence.
        if sequence < 0 {
            return Ok(None);
        }
        let same = |old: &&Written| epoch == self.epoch && old.sequence == sequence && old.next - old.base == span;
        let expected = if epoch == self.epoch { self.next_sequence.unwrap_or(sequence) } else { 0 };
        match self.written.iter().find(same) {
            None if sequence != expected => Err(Rejected::OutOfOrder { producer, expected, sent: sequence }),
            duplicate => Ok(duplicate.copied()),
        }
    }

    pub fn observe(&mut self, stamp: Stamp, header: &Header, now: Timestamp) {
        self.last_seen = now;
        if stamp.epoch > self.epoch || (stamp.epoch < self.epoch && !header.is_control()) {
            self.written.clear();
            (self.epoch, self.next_sequence) = (stamp.epoch, self.next_sequence.map(|_| 0));
        }
        if stamp.sequence < 0 {
            return;
        }
        if self.written.len() == REMEMBERED {
            self.written.remove(0);
        }
        // Left to itself, the fifth would make room for eight.
        self.written.reserve_exact(REMEMBERED.saturating_sub(self.written.len()));
        self.written.push(Written { sequence: stamp.sequence, base: header.base_offset(), next: header.next_offset() });
        self.next_sequence = Some(((i64::from(stamp.sequence) + header.span()) & i64::from(i32::MAX)) as i32);
    }

    pub fn last_sequence(&self) -> Option<i32> {
        self.next_sequence.filter(|_| !self.written.is_empty()).map(|next| next.wrapping_sub(1) & i32::MAX)
    }
}

impl Producers {
    pub fn observe(&mut self, batch: &Batch, now: Timestamp) {
        let Some(stamp) = batch.stamp() else { return };
        let producer = self.0.entry(stamp.producer).or_default();
        producer.observe(stamp, &batch.header, now);
        if let Some(marker) = batch.marker() {
            producer.marker = Some(batch.base_offset());
            producer.coordinator = producer.coordinator.max(Some(marker.coordinator));
        }
    }

    /// Needs no replay of the log: whatever a producer may still retry is among the batches remembered, and it resumes
    /// with the first of them that is cut.
    pub fn truncate(&mut self, end: Offset) {
        for producer in self.0.values_mut() {
            while let Some(cut) = producer.written.pop_if(|written| written.next > end) {
                producer.next_sequence = Some(cut.sequence);
            }
            producer.marker.take_if(|marker| *marker >= end);
        }
    }

    pub fn expire(&mut self, now: Timestamp, expiry: Duration, is_in_transaction: impl Fn(i64) -> bool) {
        self.0.retain(|&id, producer| now.since(producer.last_seen) < expiry || is_in_transaction(id));
    }

    /// The base offsets of the batches that a new replica needs to arrive at this state.
    pub fn remembered(&self) -> impl Iterator<Item = Offset> {
        self.0.values().flat_map(|producer| producer.written.iter().map(|written| written.base).chain(producer.marker))
    }
}
