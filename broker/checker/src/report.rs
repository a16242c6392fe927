use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// An acknowledged write is not at its offset in the end.
    Lost,
    /// A record that was read is not at its offset in the end.
    TakenBack,
    /// One write is at two offsets.
    Duplicated,
    /// A producer's acknowledged writes, or the records of one read, are out of order.
    Reordered,
    /// A record was read that nobody sent, or that was refused.
    Phantom,
    /// A read passed over a record.
    Skipped,
    /// Retention took more than it may.
    Expired,
    /// A deleted key has its old value again.
    Resurrected,
    LatestFell,
    CommitLost,
    ReplicasDiffer,
    /// A record or an offset was read whose transaction was open, or aborted.
    AbortedRead,
    /// A transaction committed, and one of its records is not at its offset in the end.
    Torn,
    /// A last stable offset stays below its high watermark.
    Hanging,
    /// A member committed for a partition that its group had given to another.
    TwoOwners,
    /// No write that was sent after healing was acknowledged.
    Stalled,
    /// The history lacks something that the rules need, or contradicts itself.
    Incomplete,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    pub rule: Rule,
    pub subject: String,
    pub detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} in {}: {}", self.rule, self.subject, self.detail)
    }
}

/// The verdict, and how much it rests on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    /// The first breach of each rule, for each partition or group.
    pub violations: Vec<Violation>,
    pub acknowledged: usize,
    pub read: usize,
    pub commits: usize,
    /// Those that committed.
    pub transactions: usize,
    pub aborted: usize,
    /// Acknowledged writes that faults beyond the promise would excuse losing.
    pub at_risk: usize,
    /// Those of them that were lost.
    pub excused: usize,
}

impl Report {
    pub(crate) fn add(&mut self, rule: Rule, subject: &str, detail: String) {
        if !self.violations.iter().any(|known| known.rule == rule && known.subject == subject) {
            self.violations.push(Violation { rule, subject: subject.into(), detail });
        }
    }
}
