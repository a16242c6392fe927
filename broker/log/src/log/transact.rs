//! What a leader and its readers ask a log about transactions.

use std::collections::BTreeMap;

use klamm_types::{LeaderEpoch, Marker, Offset, Permit, Producer, Timestamp};

use super::{Log, Read};
use crate::error::{Rejected, Result};
use crate::segment::Segment;
use crate::transactions::{Aborted, Open, note_header};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProducerReport {
    pub producer: Producer,
    pub last_sequence: Option<i32>,
    pub last_seen: Timestamp,
    /// That of the last marker.
    pub coordinator: Option<LeaderEpoch>,
    /// Where its open transaction began.
    pub open_since: Option<Offset>,
}

impl Log {
    /// Every transaction with a record below this has ended, and its marker is committed.
    pub fn last_stable_offset(&self, high_watermark: Offset) -> Offset {
        self.state.transactions.last_stable(high_watermark).max(self.start_offset().min(high_watermark))
    }

    /// Lets go of what was kept in case a marker is truncated.
    pub fn note_committed(&mut self, high_watermark: Offset) {
        self.state.transactions.settle(high_watermark);
    }

    /// The aborted transactions that a read from `from` may meet, by their first offsets.
    pub fn aborted_in(&self, read: &Read, from: Offset) -> Vec<Aborted> {
        let Some(reach) = read.reach() else { return Vec::new() };
        let aborts = self.state.transactions.aborts_within(from..reach);
        let mut aborted: Vec<_> = aborts.map(|it| Aborted { first: it.first, producer: it.producer }).collect();
        aborted.sort_unstable();
        aborted
    }

    /// Whether a transactional batch may be appended. One that followed its own transaction's marker would open a
    /// transaction that no coordinator knows of, and so none would end.
    pub fn admits(&self, producer: Producer, permit: Option<Permit>) -> bool {
        let is_open = self.state.transactions.open.get(&producer.id).is_some_and(|open| open.epoch == producer.epoch);
        let known = self.state.producers.0.get(&producer.id);
        let holds = |permit: Permit| {
            known.is_none_or(|it| it.marker < Some(permit.asked_at) && it.coordinator <= Some(permit.coordinator))
        };
        is_open || permit.is_some_and(holds)
    }

    /// Refuses a marker that comes too late, and would end another transaction than the one it was written for.
    pub fn check_marker(&self, marker: Marker) -> Result<(), Rejected> {
        let Producer { id, epoch: sent } = marker.producer;
        let Some(known) = self.state.producers.0.get(&id) else { return Ok(()) };
        let (current, is_stale) = match self.state.transactions.open.get(&id) {
            Some(open) => (open.epoch, sent < open.epoch || (sent == open.epoch && marker.is_bumped)),
            // An equal epoch is a new coordinator repeating what its predecessor did.
            None => (known.epoch, sent < known.epoch),
        };
        match known.coordinator {
            _ if is_stale => Err(Rejected::StaleEpoch { producer: id, current, sent }),
            Some(current) if marker.coordinator < current => {
                Err(Rejected::StaleCoordinator { current, sent: marker.coordinator })
            }
            _ => Ok(()),
        }
    }

    pub fn producers(&self) -> impl Iterator<Item = ProducerReport> {
        self.state.producers.0.iter().map(|(&id, known)| ProducerReport {
            producer: Producer { id, epoch: known.epoch },
            last_sequence: known.last_sequence(),
            last_seen: known.last_seen,
            coordinator: known.coordinator,
            open_since: self.state.transactions.open.get(&id).map(|open| open.first),
        })
    }

    /// The transactions that begin in `kept` and do not end there, if a cut after it takes markers that are forgotten.
    /// Only the loss of committed records leads to that.
    pub(super) fn left_open_in(&self, kept: &Segment) -> Result<BTreeMap<i64, Open>> {
        let (transactions, mut open) = (&self.state.transactions, BTreeMap::new());
        if kept.summary.end.offset < transactions.forgotten_to {
            let mut scanner = kept.view()?.scan_all();
            while let Some(header) = scanner.next_header()? {
                note_header(&mut open, &header);
            }
            // The first batch in this segment need not be the first of its transaction.
            open.retain(|id, _| transactions.open.get(id).is_none_or(|known| known.first >= kept.summary.base));
        }
        Ok(open)
    }
}
