//! Raft over opaque bytes, and its storage.
//!
//! [`Quorum`] does no I/O. Its owner feeds it what peers say, calls [`Quorum::advance`], sends the messages that come
//! back, and hands each [`Write`] to the [`LogFile`] on a thread that may wait for the disk.
//!
//! Every node is a member: seated controllers vote, and all other nodes are learners.

mod hello;
mod log_file;
mod membership;
mod message;
mod offline;
mod quorum;
mod record;
mod store;

use bytes::Bytes;

pub use hello::Hello;
pub use log_file::{LogFile, StorageError, Stored, Write};
pub use membership::{Identity, Lineage, Member, Membership, RaftId};
pub use offline::{Inspection, OfflineError, Recovery, inspect, recover};
pub use quorum::{Fault, Output, Progress, Quorum, SeatError, Settings};

/// The state that committed entries build.
pub trait Machine {
    fn apply(&mut self, index: u64, data: Bytes) -> Result<(), Malformed>;
    fn restore(&mut self, index: u64, snapshot: Bytes) -> Result<(), Malformed>;
    fn snapshot(&self) -> Bytes;
}

/// Why some bytes could not be understood.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

impl Malformed {
    pub fn new(reason: impl ToString) -> Malformed {
        Malformed(reason.to_string())
    }
}

impl From<prost::DecodeError> for Malformed {
    fn from(error: prost::DecodeError) -> Malformed {
        Malformed::new(error)
    }
}
