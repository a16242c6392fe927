//! The settings in force, as values that the data path can use.

use std::time::Duration;

use klamm_types::NodeId;

use super::{FOLLOWER_RATE, LEADER_RATE, Layers, items, topic_setting};
use crate::{Configs, Image, Topic};

/// Min ISR is not here: see [`Image::min_isr`].
#[derive(Clone, Debug, PartialEq)]
pub struct TopicSettings {
    /// `cleanup.policy` holds `delete`.
    pub delete: bool,
    /// `cleanup.policy` holds `compact`.
    pub compact: bool,
    pub compression: CompressionType,
    pub max_message_bytes: usize,
    pub segment_bytes: u64,
    pub segment_age: Duration,
    pub retention_bytes: Option<u64>,
    pub retention_age: Option<Duration>,
    pub timestamp_type: TimestampType,
    /// How far a record's own timestamp may lie behind the broker's clock.
    pub timestamp_before_max: Option<Duration>,
    pub timestamp_after_max: Option<Duration>,
    pub flush_messages: Option<u64>,
    pub flush_age: Option<Duration>,
    pub delete_retention: Duration,
    pub min_compaction_lag: Duration,
    pub max_compaction_lag: Option<Duration>,
    pub min_cleanable_ratio: f64,
    pub leader_throttled: ThrottledReplicas,
    pub follower_throttled: ThrottledReplicas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompressionType {
    /// Batches stay as they were sent.
    Producer,
    Uncompressed,
    Gzip,
    Snappy,
    Lz4,
    Zstd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimestampType {
    CreateTime,
    LogAppendTime,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ThrottledReplicas {
    All,
    /// Partition index and broker, sorted.
    Listed(Vec<(i32, NodeId)>),
}

/// A broker's limits on throttled replication, in bytes per second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplicationRates {
    pub leader: Option<u64>,
    pub follower: Option<u64>,
}

impl TopicSettings {
    /// The settings of `topic` on broker `node`, whose properties file holds `properties`.
    pub fn resolve(image: &Image, topic: &Topic, node: NodeId, properties: &Configs) -> TopicSettings {
        let layers = Layers::new(image, node, properties);
        let given = |name| layers.topic_value(topic_setting(name).expect("listed in the table"), &topic.configs);
        let text = |name| given(name).expect("it has a default");
        let number = |name| text(name).trim().parse::<i64>().expect("the value was checked");
        let count = |name| number(name) as u64;
        let time = |name| Duration::from_millis(count(name));
        // Kafka writes "no limit" as -1 in some settings and as the greatest number in others.
        let limit = |name| Some(number(name)).filter(|n| (0..i64::MAX).contains(n)).map(|n| n as u64);
        let time_limit = |name| limit(name).map(Duration::from_millis);
        let throttled = |name| ThrottledReplicas::parse(&text(name)).expect("the value was checked");
        let policy = text("cleanup.policy");
        TopicSettings {
            delete: items(&policy).any(|item| item == "delete"),
            compact: items(&policy).any(|item| item == "compact"),
            compression: match text("compression.type").trim() {
                "uncompressed" => CompressionType::Uncompressed,
                "gzip" => CompressionType::Gzip,
                "snappy" => CompressionType::Snappy,
                "lz4" => CompressionType::Lz4,
                "zstd" => CompressionType::Zstd,
                _ => CompressionType::Producer,
            },
            max_message_bytes: count("max.message.bytes") as usize,
            segment_bytes: count(given("internal.segment.bytes").map_or("segment.bytes", |_| "internal.segment.bytes")),
            segment_age: time("segment.ms"),
            retention_bytes: limit("retention.bytes"),
            retention_age: time_limit("retention.ms"),
            timestamp_type: match text("message.timestamp.type").trim() {
                "LogAppendTime" => TimestampType::LogAppendTime,
                _ => TimestampType::CreateTime,
            },
            timestamp_before_max: time_limit("message.timestamp.before.max.ms"),
            timestamp_after_max: time_limit("message.timestamp.after.max.ms"),
            flush_messages: limit("flush.messages"),
            flush_age: time_limit("flush.ms"),
            delete_retention: time("delete.retention.ms"),
            min_compaction_lag: time("min.compaction.lag.ms"),
            max_compaction_lag: time_limit("max.compaction.lag.ms"),
            min_cleanable_ratio: text("min.cleanable.dirty.ratio").trim().parse().expect("the value was checked"),
            leader_throttled: throttled("leader.replication.throttled.replicas"),
            follower_throttled: throttled("follower.replication.throttled.replicas"),
        }
    }
}

impl ThrottledReplicas {
    pub(super) fn parse(text: &str) -> Option<ThrottledReplicas> {
        if text.trim() == "*" {
            return Some(ThrottledReplicas::All);
        }
        let id = |text: &str| text.parse::<i32>().ok().filter(|id| *id >= 0);
        let pair = |item: &str| item.split_once(':').and_then(|(index, node)| Some((id(index)?, NodeId(id(node)?))));
        let mut pairs = items(text).map(pair).collect::<Option<Vec<_>>>()?;
        pairs.sort_unstable();
        Some(ThrottledReplicas::Listed(pairs))
    }

    pub fn contains(&self, partition: i32, node: NodeId) -> bool {
        match self {
            ThrottledReplicas::All => true,
            ThrottledReplicas::Listed(pairs) => pairs.binary_search(&(partition, node)).is_ok(),
        }
    }
}

impl ReplicationRates {
    pub fn resolve(image: &Image, node: NodeId) -> ReplicationRates {
        let rate = |name| {
            let value = image.broker_configs(node).get(name).or_else(|| image.cluster_configs().get(name))?;
            value.trim().parse().ok().filter(|rate| *rate < i64::MAX as u64)
        };
        ReplicationRates { leader: rate(LEADER_RATE), follower: rate(FOLLOWER_RATE) }
    }
}
