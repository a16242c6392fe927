use serde::{Deserialize, Serialize};

pub type Offset = u64;

/// Names one write. No two writes to a partition share a value.
pub type Value = u64;

/// Names one transaction, among those of all producers.
pub type Transaction = u64;

pub type Record = (Offset, Value);

/// One line of a history. Lines stand in the order in which their events happened.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case", deny_unknown_fields)]
pub enum Event {
    /// What a partition may discard. Without this line: nothing.
    Policy {
        partition: String,
        #[serde(default)]
        compacted: bool,
        /// Retention may drop the head of the log, but leaves at least this many offsets.
        #[serde(default)]
        retains: Option<u64>,
    },
    /// An idempotent producer is about to send a write.
    Send {
        partition: String,
        producer: String,
        value: Value,
        #[serde(default)]
        key: Option<u64>,
        #[serde(default)]
        tombstone: bool,
        /// Every consumer of a partition with such writes reads committed records only.
        #[serde(default)]
        transaction: Option<Transaction>,
    },
    /// The write was acknowledged under `acks=all`. One with no outcome may be in the log or not.
    Ack {
        partition: String,
        value: Value,
        offset: Offset,
    },
    /// The write is certainly not in the log.
    Refused {
        partition: String,
        value: Value,
    },
    /// A consumer at offset `from` was given these records next.
    Read {
        partition: String,
        from: Offset,
        records: Vec<Record>,
    },
    /// A client was told the latest offset. It asks one question at a time, and never a leader older than its last.
    Latest {
        partition: String,
        client: String,
        offset: Offset,
    },
    /// A group is about to commit an offset. It commits one at a time, and never the same one twice.
    Commit {
        group: String,
        partition: String,
        offset: Offset,
        /// It then has no `Committed` line, and counts from its transaction's `Committing`.
        #[serde(default)]
        transaction: Option<Transaction>,
    },
    Committed {
        group: String,
        partition: String,
        offset: Offset,
    },
    /// The group's present coordinator gave this as the committed offset.
    Fetched {
        group: String,
        partition: String,
        offset: Option<Offset>,
    },
    /// All of a transaction's writes were acknowledged, and its producer is about to commit it.
    Committing {
        transaction: Transaction,
    },
    /// The coordinator said how the transaction ends.
    Ended {
        transaction: Transaction,
        committed: bool,
    },
    /// A member that was given its group's one partition in this generation is about to commit an offset for it.
    Claim {
        group: String,
        member: String,
        generation: i32,
    },
    /// The member's last claim was accepted.
    Granted {
        group: String,
        member: String,
    },
    /// A replica's offsets, after every transaction has had time to end.
    Stable {
        partition: String,
        node: u32,
        last_stable: Offset,
        high_watermark: Offset,
    },
    /// The faults exceed the durability promise for a partition or a group, or with no scope for all of them.
    /// What was written at or above `from`, before or during this time, may be lost.
    Unsafe {
        #[serde(default)]
        scope: Option<String>,
        #[serde(default)]
        from: Offset,
    },
    /// The promise holds again for what is sent from now on.
    Safe {
        #[serde(default)]
        scope: Option<String>,
    },
    /// The faults are over and the cluster has recovered. Implies `Safe`.
    Healed,
    /// The whole log, as a consumer read it after the last write.
    Final {
        partition: String,
        start: Offset,
        records: Vec<Record>,
    },
    /// The whole log, as one replica stores it after the last write.
    Replica {
        partition: String,
        node: u32,
        start: Offset,
        records: Vec<Record>,
    },
}

impl Event {
    /// The partition whose log this event is about.
    pub(crate) fn log(&self) -> Option<&str> {
        match self {
            Self::Policy { partition, .. }
            | Self::Send { partition, .. }
            | Self::Ack { partition, .. }
            | Self::Refused { partition, .. }
            | Self::Read { partition, .. }
            | Self::Latest { partition, .. }
            | Self::Final { partition, .. }
            | Self::Replica { partition, .. } => Some(partition),
            Self::Commit { .. }
            | Self::Committed { .. }
            | Self::Fetched { .. }
            | Self::Committing { .. }
            | Self::Ended { .. }
            | Self::Claim { .. }
            | Self::Granted { .. }
            | Self::Stable { .. }
            | Self::Unsafe { .. }
            | Self::Safe { .. }
            | Self::Healed => None,
        }
    }
}
