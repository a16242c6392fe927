//! How the outcome of a write gets back to whoever made it.

use std::pin::Pin;
use std::task::{Context, Poll};

use futures::FutureExt;
use klamm_log::Rejected;
use klamm_types::{Offset, Timestamp};
use klamm_wire::ErrorCode;
use tokio::sync::oneshot;

#[derive(Clone, Copy, Debug)]
pub struct Written {
    pub base: Offset,
    pub log_start: Offset,
    pub append_time: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProduceError {
    /// The batch may have been appended before the leadership ended.
    #[error("This broker does not lead the partition.")]
    NotLeader,
    #[error("{in_sync} replicas are in sync, and min.insync.replicas is {required}.")]
    TooFewInSync { in_sync: usize, required: usize },
    #[error("The batch was appended, and then fewer than min.insync.replicas were left in sync.")]
    TooFewAfterAppend,
    #[error(transparent)]
    Rejected(#[from] Rejected),
    /// The write's coordinator did not confirm that this partition is part of its transaction.
    #[error("The partition could not be verified as part of the transaction: {0}.")]
    Unverified(ErrorCode),
    #[error("The leader's disk is full.")]
    Full,
    #[error("The leader's disk failed.")]
    Disk,
}

impl ProduceError {
    pub fn code(&self) -> ErrorCode {
        match self {
            ProduceError::NotLeader => ErrorCode::NOT_LEADER_OR_FOLLOWER,
            ProduceError::TooFewInSync { .. } => ErrorCode::NOT_ENOUGH_REPLICAS,
            ProduceError::TooFewAfterAppend => ErrorCode::NOT_ENOUGH_REPLICAS_AFTER_APPEND,
            ProduceError::Rejected(rejected) => ErrorCode(rejected.code()),
            ProduceError::Unverified(code) => *code,
            ProduceError::Full | ProduceError::Disk => ErrorCode::KAFKA_STORAGE_ERROR,
        }
    }
}

pub(super) type Answer = oneshot::Sender<Result<Written, ProduceError>>;

/// The outcome of a write, once it is as safe as its producer asked.
pub struct Receipt(oneshot::Receiver<Result<Written, ProduceError>>);

impl Receipt {
    pub(super) fn pair() -> (Answer, Receipt) {
        let (answer, receipt) = oneshot::channel();
        (answer, Receipt(receipt))
    }
}

impl Future for Receipt {
    type Output = Result<Written, ProduceError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.poll_unpin(cx).map(|answer| answer.unwrap_or(Err(ProduceError::NotLeader)))
    }
}

pub(super) struct Waiter {
    pub next: Offset,
    pub written: Written,
    pub answer: Answer,
}

impl Waiter {
    pub fn succeed(self) {
        let _ = self.answer.send(Ok(self.written));
    }

    pub fn fail(self, error: ProduceError) {
        refuse(self.answer, error);
    }
}

pub(super) fn refuse(answer: Answer, error: ProduceError) {
    let _ = answer.send(Err(error));
}
