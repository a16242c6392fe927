//! Where each leader epoch starts in a log.

use klamm_types::{EpochEnd, LeaderEpoch, Offset};

use crate::Batch;

/// Both columns rise strictly.
#[derive(Clone, Debug, Default)]
pub struct Epochs(pub Vec<(LeaderEpoch, Offset)>);

impl Epochs {
    pub fn last(&self) -> Option<LeaderEpoch> {
        self.0.last().map(|&(epoch, _)| epoch)
    }

    pub fn observe(&mut self, epoch: LeaderEpoch, base: Offset) {
        if self.last() < Some(epoch) {
            self.0.push((epoch, base));
        }
    }

    /// The largest epoch at or below `asked`.
    pub fn end_of(&self, asked: LeaderEpoch, log_end: Offset) -> Option<EpochEnd> {
        let later = self.0.partition_point(|&(epoch, _)| epoch <= asked);
        let (epoch, _) = self.0[later.checked_sub(1)?];
        Some(EpochEnd { epoch, end: self.0.get(later).map_or(log_end, |&(_, start)| start) })
    }

    pub fn at(&self, offset: Offset) -> Option<LeaderEpoch> {
        let later = self.0.partition_point(|&(_, start)| start <= offset);
        Some(self.0[later.checked_sub(1)?].0)
    }

    /// A batch's checksum does not cover its epoch.
    pub fn agrees_with(&self, batch: &Batch) -> bool {
        self.at(batch.next_offset() + -1).is_none_or(|epoch| epoch == batch.leader_epoch())
    }

    /// Those that the records from `offset` on have.
    pub fn since(&self, offset: Offset) -> Epochs {
        Epochs(self.0[self.0.partition_point(|&(_, start)| start <= offset).saturating_sub(1)..].to_vec())
    }

    pub fn starts_within(&self, from: Offset, to: Offset) -> bool {
        self.0.get(self.0.partition_point(|&(_, start)| start < from)).is_some_and(|&(_, start)| start < to)
    }

    pub fn truncate(&mut self, end: Offset) {
        self.0.retain(|&(_, start)| start < end);
    }

    /// The last epoch outlives its records, or a log emptied by retention would lose an election to a stale one.
    pub fn advance(&mut self, log_start: Offset) {
        if let Some(covering) = self.0.partition_point(|&(_, start)| start <= log_start).checked_sub(1) {
            self.0.drain(..covering);
            self.0[0].1 = log_start;
        }
    }
}
