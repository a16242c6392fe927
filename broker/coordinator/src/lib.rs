//! Consumer groups and their offsets, and [`transactions`].
//!
//! A [`Shard`] holds the groups that hash to one partition of `__consumer_offsets`. It only decides: requests and
//! the time go in, and replies and records to write come out as [`Work`].
//!
//! Offsets change only when their records are committed, in log order. Membership runs ahead of the log, but no
//! member learns its assignment before the log holds it, so a stable group outlives its coordinator.

mod allowance;
mod assign;
mod catalog;
mod classic;
mod consumer;
mod embedded;
mod group;
mod load;
mod members;
mod membership;
mod offset_record;
mod offsets;
mod pattern;
mod pending;
mod record;
mod room;
mod shard;
pub mod transactions;
mod weight;
mod work;

use std::time::{Duration, Instant};

use klamm_types::Timestamp;

pub use allowance::{Allowance, Usage};
pub use assign::Assignor;
pub use catalog::{Catalog, TopicShape};
pub use classic::{Caller, Identity};
pub use consumer::{ConsumerSettings, Heartbeat, Matched, Timing};
pub use embedded::assigned_partitions;
pub use load::Loader;
pub use offsets::{Commit, CommittedOffset, TopicPartition};
pub use pattern::{Pattern, PatternError};
pub use record::{Record, RecordError};
pub use shard::Shard;
pub use work::{Entry, Notice, Outcome, Reply, Ticket, Work};

#[derive(Clone, Debug)]
pub struct Settings {
    pub min_session_timeout: Duration,
    pub max_session_timeout: Duration,
    /// How long an empty group waits for more members before its first assignment.
    pub initial_rebalance_delay: Duration,
    pub max_group_size: usize,
    pub allowance: Allowance,
    pub consumer: ConsumerSettings,
    pub offsets_retention: Duration,
    pub retention_check_interval: Duration,
    /// How long a request waits for its records to be committed.
    pub commit_timeout: Duration,
    /// The most that one commit or one group's membership may take, counted by [`Record::size`].
    pub max_write_bytes: usize,
}

/// The present on both clocks: timeouts follow the monotonic one, and what is stored carries the wall's.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub instant: Instant,
    pub wall: Timestamp,
}

/// The partition of `__consumer_offsets` that holds `group`. It is Kafka's choice, from Java's string hash.
pub fn partition_for(group: &str, partitions: usize) -> usize {
    let hash = group.encode_utf16().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(i32::from(unit)));
    hash.checked_abs().unwrap_or(0) as usize % partitions.max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_hash_as_in_kafka() {
        assert_eq!(partition_for("hello", 50), 99_162_322 % 50);
        // A negative hash counts by its magnitude, and the least integer as zero.
        assert_eq!(partition_for("Hello World", 50), 862_545_276 % 50);
        assert_eq!(partition_for("polygenelubricants", 50), 0);
        assert_eq!(partition_for("\u{1f600}", 50), (0xd83d * 31 + 0xde00) % 50);
    }
}
