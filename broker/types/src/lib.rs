//! The identifiers and numbers that the broker's crates share.

mod address;
mod transaction;
mod uuid;

use std::fmt;
use std::ops::{Add, Sub};
use std::time::Duration;

pub use address::{Address, InvalidAddress};
pub use transaction::{Marker, Permit, Producer, Verdict};
pub use uuid::{InvalidUuid, Uuid};

macro_rules! newtype {
    ($(#[$doc:meta])* $name:ident($inner:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

newtype!(
    /// A node's `node.id`.
    NodeId(i32)
);
newtype!(
    /// A position in a partition, counted in records.
    Offset(i64)
);
newtype!(
    /// Rises with every election in a partition.
    LeaderEpoch(i32)
);
newtype!(
    /// Rises with every change to a partition, so that the controller can refuse a stale proposal.
    PartitionEpoch(i32)
);
newtype!(
    /// Rises with every registration, so that a broker's earlier life cannot speak for its present one.
    BrokerEpoch(i64)
);
newtype!(
    /// Wall-clock milliseconds since 1970. It can jump, so no timeout is measured with it.
    Timestamp(i64)
);
newtype!(
    /// Tells a topic from an earlier one of the same name.
    TopicId(Uuid)
);
newtype!(
    /// Tells a log directory from a replacement mounted at the same path.
    DirId(Uuid)
);

/// One partition of one topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartitionId {
    pub topic: TopicId,
    pub index: i32,
}

/// Where a leader epoch ends in a log: the offset after its last record. The more complete log compares higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EpochEnd {
    pub epoch: LeaderEpoch,
    pub end: Offset,
}

impl Add<i64> for Offset {
    type Output = Offset;

    fn add(self, records: i64) -> Offset {
        Offset(self.0 + records)
    }
}

impl Sub for Offset {
    type Output = i64;

    fn sub(self, earlier: Offset) -> i64 {
        self.0 - earlier.0
    }
}

impl Timestamp {
    /// The time since `earlier`, or zero if that lies ahead.
    pub fn since(self, earlier: Timestamp) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0) as u64)
    }
}
