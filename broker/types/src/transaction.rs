//! What logs and coordinators must agree on about transactions.

use crate::{LeaderEpoch, Offset};

/// One life of a producer. A higher epoch fences every lower one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Producer {
    pub id: i64,
    pub epoch: i16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Abort,
    Commit,
}

/// Ends a producer's transaction in one partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    pub producer: Producer,
    pub verdict: Verdict,
    /// The leader epoch of the coordinator's partition of `__transaction_state`.
    pub coordinator: LeaderEpoch,
    /// The transaction ran in an earlier epoch, so one that is open in this epoch is its successor. Not stored.
    pub is_bumped: bool,
}

/// A coordinator's word that a partition is part of a producer's transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permit {
    /// Where the partition's log ended before the coordinator was asked. A marker from there on outdates the answer.
    pub asked_at: Offset,
    pub coordinator: LeaderEpoch,
}

impl Verdict {
    pub fn commit_if(commits: bool) -> Verdict {
        if commits { Verdict::Commit } else { Verdict::Abort }
    }
}
