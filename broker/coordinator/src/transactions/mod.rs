//! Transactions, in the old protocol and in version 2 of KIP-890.
//!
//! A [`Shard`] holds the transactional ids that hash to one partition of `__transaction_state`. Nothing is answered,
//! and no marker is sent, before the log holds the state that it rests on, so a new coordinator finishes what the old
//! one began.

mod record;
mod rules;
mod shard;
mod slot;

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use klamm_types::{PartitionId, Producer, Timestamp, Verdict};
use klamm_wire::ErrorCode;

pub use self::shard::{Loader, Shard};
use crate::{Allowance, Record, Ticket};

#[derive(Clone, Debug)]
pub struct Settings {
    /// How long an idle transactional id is remembered.
    pub id_expiry: Duration,
    pub allowance: Allowance,
    /// The most that one id's record may take, counted by [`Record::size`].
    pub max_write_bytes: usize,
}

/// All that is known about one transactional id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transactor {
    pub producer: Producer,
    /// The life that may ask again for what made `producer` of it. `None` once it is fenced for good.
    pub previous: Option<Producer>,
    pub timeout: Duration,
    pub phase: Phase,
    pub partitions: BTreeSet<PartitionId>,
    /// When the present or last transaction began.
    pub started: Option<Timestamp>,
    pub updated: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Empty,
    Ongoing,
    /// Decided for good, and waiting for its markers.
    Prepared(Decision),
    Complete(Verdict),
}

/// What the markers of a transaction say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub verdict: Verdict,
    /// It has the old id if the epoch overflowed with this transaction.
    pub producer: Producer,
    pub is_bumped: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ask {
    Init {
        timeout: Duration,
        resuming: Option<Producer>,
    },
    Add {
        producer: Producer,
        partitions: Vec<PartitionId>,
    },
    /// Whether the partition has been added.
    Verify {
        producer: Producer,
        partition: PartitionId,
    },
    /// `bumps` in version 2, where each transaction has an epoch of its own.
    End {
        producer: Producer,
        verdict: Verdict,
        bumps: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// With the life in which the producer goes on.
    Done(Producer),
    Refused(ErrorCode),
    /// Ask again, and bring an unused producer id.
    NeedsProducerId,
}

#[derive(Debug, Default)]
pub struct Work {
    pub replies: Vec<(Ticket, Reply)>,
    /// To be appended in this order. Each is owed one call of [`Shard::finish_write`], in the same order.
    pub writes: Vec<Record>,
    /// Each is owed one call of [`Shard::finish_markers`], however long that takes.
    pub endings: Vec<Ending>,
    /// Each with its transactional id.
    pub notices: Vec<(String, Notice)>,
}

/// Markers to be written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    pub id: String,
    pub decision: Decision,
    pub partitions: BTreeSet<PartitionId>,
}

/// Something that an operator wants to find in the broker's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    TimedOut(Duration),
    TooLarge { bytes: usize, limit: usize },
    NoRoom { what: &'static str },
}

impl Phase {
    /// Every state that Kafka's tools may filter by. The last two never show.
    pub const NAMES: [&str; 8] = [
        "Empty",
        "Ongoing",
        "PrepareCommit",
        "PrepareAbort",
        "CompleteCommit",
        "CompleteAbort",
        "Dead",
        "PrepareEpochFence",
    ];

    pub fn name(self) -> &'static str {
        match self {
            Phase::Empty => "Empty",
            Phase::Ongoing => "Ongoing",
            Phase::Prepared(Decision { verdict: Verdict::Commit, .. }) => "PrepareCommit",
            Phase::Prepared(Decision { verdict: Verdict::Abort, .. }) => "PrepareAbort",
            Phase::Complete(Verdict::Commit) => "CompleteCommit",
            Phase::Complete(Verdict::Abort) => "CompleteAbort",
        }
    }

    fn verdict(self) -> Option<Verdict> {
        match self {
            Phase::Empty | Phase::Ongoing => None,
            Phase::Prepared(Decision { verdict, .. }) | Phase::Complete(verdict) => Some(verdict),
        }
    }
}

impl From<ErrorCode> for Reply {
    fn from(code: ErrorCode) -> Reply {
        Reply::Refused(code)
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Notice::TimedOut(timeout) => write!(f, "aborting a transaction that outlived its timeout of {timeout:?}"),
            Notice::NoRoom { what } => write!(
                f,
                "this node has no room for {what}; raise klamm.transactions.max.bytes, or if ids pile up, lower \
                 transactional.id.expiration.ms"
            ),
            Notice::TooLarge { bytes, limit } => write!(
                f,
                "a state of {bytes} bytes is over the limit of {limit}; raise max.message.bytes of __transaction_state"
            ),
        }
    }
}
