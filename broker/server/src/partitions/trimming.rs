//! Deletes a partition's oldest records on request.

use std::sync::Arc;

use klamm_types::Offset;
use klamm_wire::ErrorCode;
use tokio::sync::oneshot;

use super::partition::{Partition, Replica, Role};
use super::read::ReadError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrimError {
    Unavailable(ReadError),
    /// The topic keeps the last record of every key.
    OnlyCompacted,
}

/// A deletion that the leader has made, and that is not yet safe from a crash or an election.
pub struct Trim {
    /// The low watermark before the replicas followed.
    pub low_watermark: Offset,
    done: oneshot::Receiver<Offset>,
}

pub(super) struct TrimWaiter {
    start: Offset,
    done: oneshot::Sender<Offset>,
}

impl TrimError {
    pub fn code(self) -> ErrorCode {
        match self {
            TrimError::Unavailable(error) => error.code(),
            TrimError::OnlyCompacted => ErrorCode::POLICY_VIOLATION,
        }
    }
}

impl Trim {
    /// Resolves to the low watermark, once every in-sync replica has the new start on its device.
    pub async fn done(self) -> Result<Offset, TrimError> {
        self.done.await.map_err(|_| TrimError::Unavailable(ReadError::NotLeader))
    }
}

impl Replica {
    pub(super) fn release_trims(&mut self) {
        let Role::Leading(leading) = &mut self.role else { return };
        if leading.awaiting_trim.is_empty() {
            return;
        }
        let low_watermark = leading.rules.low_watermark(self.log.durable_start());
        let is_over = |waiter: &mut TrimWaiter| waiter.start <= low_watermark || waiter.done.is_closed();
        for waiter in leading.awaiting_trim.extract_if(.., is_over) {
            let _ = waiter.done.send(low_watermark);
        }
    }
}

impl Partition {
    /// Deletes the records below `start`, or all that are committed.
    pub fn trim(self: &Arc<Self>, start: Option<Offset>) -> Result<Trim, TrimError> {
        let trimmed = self.reading(|replica| {
            let low_watermark = replica.leading_in(None)?.low_watermark(replica.log.durable_start());
            if replica.log.config().compact && !replica.log.config().delete {
                return Ok(Err(TrimError::OnlyCompacted));
            }
            let start = start.unwrap_or(replica.high_watermark);
            if !(Offset(0)..=replica.high_watermark).contains(&start) {
                return Err(ReadError::OutOfRange);
            }
            replica.log.advance_start(start);
            let (sender, done) = oneshot::channel();
            replica.leading().ok_or(ReadError::NotLeader)?.awaiting_trim.push(TrimWaiter { start, done: sender });
            self.start_due_flush(replica);
            self.settle(replica);
            Ok(Ok(Trim { low_watermark, done }))
        });
        trimmed.map_err(TrimError::Unavailable)?
    }
}
