//! Checks a write and queues it at its partition. `append` takes it from there, and `receipt` brings the outcome back.

use std::sync::Arc;

use klamm_log::{Batch, LogConfig, Rejected};
use klamm_types::{LeaderEpoch, Marker, Permit};

use super::partition::Partition;
use super::receipt::{Answer, ProduceError, Receipt, refuse};
use super::transact::{Claim, Part};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acks {
    Leader,
    All,
}

pub(super) struct Write {
    pub batch: Batch,
    pub acks: Acks,
    pub part: Option<Box<Part>>,
    /// Set by a coordinator, whose records hold only under the leadership in which it loaded its state.
    pub only_in: Option<LeaderEpoch>,
    pub answer: Answer,
}

impl Write {
    pub fn refuse(self, error: ProduceError) {
        refuse(self.answer, error);
    }

    pub fn is_marker(&self) -> bool {
        matches!(self.part.as_deref(), Some(Part::Marker(_)))
    }
}

impl Partition {
    /// What a producer's batch must have been checked against.
    pub fn log_config(&self) -> Arc<LogConfig> {
        self.inbox.lock().config.clone()
    }

    /// Queues a producer's batch. Batches are appended in the order of these calls.
    pub fn produce(
        self: &Arc<Self>,
        batch: Batch,
        acks: Acks,
        claim: Option<&Arc<Claim>>,
    ) -> Result<Receipt, ProduceError> {
        let claim = batch.transaction().map(|_| claim.ok_or(Rejected::Invalid("it lacks a transactional id")));
        let part =
            claim.transpose()?.map(|claim| Part::Claimed { claim: claim.clone(), permit: None, verifications: 0 });
        Ok(self.queue(batch, acks, part, None))
    }

    /// Queues a coordinator's batch at once. The receipt comes when it is committed.
    pub fn write_internal(self: &Arc<Self>, batch: Batch, permit: Option<Permit>, epoch: LeaderEpoch) -> Receipt {
        let (size, max) = (batch.size(), self.inbox.lock().config.max_message_bytes);
        if size > max {
            let (answer, receipt) = Receipt::pair();
            refuse(answer, Rejected::TooLarge { size, max }.into());
            return receipt;
        }
        let part = batch.transaction().map(|_| Part::Verified(permit));
        self.queue(batch, Acks::All, part, Some(epoch))
    }

    /// Like [`Partition::write_internal`], but no limit on sizes can keep a transaction from ending.
    pub fn write_marker(self: &Arc<Self>, marker: Marker, epoch: LeaderEpoch) -> Receipt {
        let batch = Batch::of_marker(marker, self.shared.env.wall_clock());
        self.queue(batch, Acks::All, Some(Part::Marker(marker)), Some(epoch))
    }

    fn queue(self: &Arc<Self>, batch: Batch, acks: Acks, part: Option<Part>, only_in: Option<LeaderEpoch>) -> Receipt {
        let (answer, receipt) = Receipt::pair();
        let mut inbox = self.inbox.lock();
        inbox.writes.push(Write { batch, acks, part: part.map(Box::new), only_in, answer });
        if inbox.writes.len() == 1 {
            // Always the same lane, or two of them could append a producer's batches out of order.
            let (lanes, topic) = (&self.shared.appenders, self.id.topic.0.0 as usize);
            lanes[topic.wrapping_add(self.id.index as usize) % lanes.len()].push(self.clone());
        }
        receipt
    }
}
