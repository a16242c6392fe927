//! How a request ends: with an answer in the connection's output, or with the connection.

use std::io;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use futures::FutureExt;
use futures::future::BoxFuture;
use klamm_auth::Principal;
use klamm_wire::{ApiKey, DecodeError};

use super::produce;
use crate::net::output::{Output, Part};

/// A request that has been decoded and handed to its handler.
pub struct Started {
    pub reply: Reply,
    /// Roughly the memory that it takes until it is answered, without the batches of a produce request.
    pub weight: usize,
}

pub enum Reply {
    /// A produce request whose batches are being checked on another thread. The next must not overtake it.
    Checking(BoxFuture<'static, produce::Pending>),
    Produce(produce::Pending),
    Other(BoxFuture<'static, Vec<Part>>),
}

/// Why a connection ends. Kafka's protocol has no answer for a request that cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Hangup {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("a request is malformed: {0}")]
    Malformed(#[from] DecodeError),
    #[error("version {version} of {key:?} is not served on this listener")]
    Unsupported { key: ApiKey, version: i16 },
    #[error("a write with acks=0 failed, and closing is the only way to say so: {0}")]
    UnansweredFailure(String),
    #[error("it is over {0}")]
    OverLimit(&'static str),
    #[error(
        "the node is short of memory or files, and of the connections that hold some it had stood still the longest"
    )]
    Evicted,
    #[error("authentication failed: {0}")]
    Unauthenticated(String),
    #[error("its token cannot be checked, as the issuer's keys cannot be loaded: {0}")]
    IssuerUnreachable(String),
    #[error("the session of {0} has expired, and it did not authenticate again")]
    Expired(Principal),
    #[error("the credentials of {0} have been deleted or revoked")]
    Withdrawn(Principal),
}

impl Reply {
    /// Whether later requests may start before this one is answered.
    pub fn is_pipelined(&self) -> bool {
        matches!(self, Reply::Produce(_))
    }

    /// When this must be polled again, if nothing else wakes it.
    pub fn deadline(&self) -> Option<Instant> {
        match self {
            Reply::Produce(pending) => Some(pending.deadline),
            Reply::Checking(_) | Reply::Other(_) => None,
        }
    }

    /// Lets a request whose batches are being checked go on, though earlier ones are still unanswered.
    pub fn poll_checks(&mut self, cx: &mut Context<'_>) {
        if let Reply::Checking(checking) = self
            && let Poll::Ready(pending) = checking.poll_unpin(cx)
        {
            *self = Reply::Produce(pending);
        }
    }

    pub fn poll_into(&mut self, cx: &mut Context<'_>, now: Instant, output: &mut Output) -> Poll<Result<(), Hangup>> {
        match self {
            Reply::Checking(_) => return Poll::Pending,
            Reply::Produce(pending) => output.push(Part::Bytes(ready!(pending.poll(cx, now))?)),
            Reply::Other(parts) => ready!(parts.poll_unpin(cx)).into_iter().for_each(|part| output.push(part)),
        }
        Poll::Ready(Ok(()))
    }
}
