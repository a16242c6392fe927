//! Turns the settings that are in force for a topic into what its partitions act on.

use std::sync::Arc;
use std::time::Duration;

use klamm_log::{Codec, Levels, LogConfig};
use klamm_metadata::settings::{CLEANER_KEY_BYTES, Layers, PRODUCER_EXPIRY};
use klamm_metadata::{Image, ThrottledReplicas, Topic, TopicSettings};

use super::Shared;
use super::partition::{Partition, Replica};

/// Shared by a topic's partitions.
#[derive(Clone)]
pub(super) struct Tuning {
    pub config: Arc<LogConfig>,
    pub throttled: Arc<Throttled>,
}

/// The replicas that their brokers' replication rates apply to.
pub(super) struct Throttled {
    pub leaders: ThrottledReplicas,
    pub followers: ThrottledReplicas,
}

impl Tuning {
    pub fn resolve(image: &Image, topic: &Topic, shared: &Shared) -> Tuning {
        let node = &shared.config;
        let settings = TopicSettings::of(image, topic, node.node_id, &node.properties);
        let config = log_config(settings, Layers::new(image, node.node_id, &node.properties), shared);
        let throttled = Throttled { leaders: settings.leader_throttled(), followers: settings.follower_throttled() };
        Tuning { config: Arc::new(config), throttled: Arc::new(throttled) }
    }
}

fn log_config(topic: TopicSettings, broker: Layers, shared: &Shared) -> LogConfig {
    let allowances = &shared.config.allowances;
    let segment_bytes = topic.given("internal.segment.bytes").map_or("segment.bytes", |_| "internal.segment.bytes");
    LogConfig {
        delete: topic.lists("cleanup.policy", "delete"),
        compact: topic.lists("cleanup.policy", "compact"),
        compression: match topic.text("compression.type").as_str() {
            "uncompressed" => Some(Codec::None),
            "gzip" => Some(Codec::Gzip),
            "snappy" => Some(Codec::Snappy),
            "lz4" => Some(Codec::Lz4),
            "zstd" => Some(Codec::Zstd),
            _ => None,
        },
        levels: Levels {
            gzip: topic.limit("compression.gzip.level").map_or(Levels::default().gzip, |level| level as u32),
            zstd: topic.number("compression.zstd.level") as i32,
            zstd_window_log: (allowances.expanded_batch / 16)
                .max(1 << 17)
                .ilog2()
                .min(Levels::default().zstd_window_log),
        },
        max_message_bytes: topic.count("max.message.bytes") as usize,
        max_decompressed_record_bytes: topic.count("max.decompressed.message.bytes") as usize,
        max_expanded_bytes: allowances.expanded_batch,
        segment_bytes: topic.count(segment_bytes),
        segment_age: topic.time("segment.ms"),
        retention_bytes: topic.limit("retention.bytes"),
        retention_age: topic.time_limit("retention.ms"),
        log_append_time: topic.text("message.timestamp.type") == "LogAppendTime",
        timestamp_before_max: topic.time_limit("message.timestamp.before.max.ms"),
        timestamp_after_max: topic.time_limit("message.timestamp.after.max.ms"),
        flush_messages: topic.limit("flush.messages"),
        flush_age: topic.time_limit("flush.ms"),
        delete_retention: topic.time("delete.retention.ms"),
        min_compaction_lag: topic.time("min.compaction.lag.ms"),
        max_compaction_lag: topic.time_limit("max.compaction.lag.ms"),
        min_cleanable_ratio: topic.ratio("min.cleanable.dirty.ratio"),
        key_bytes: broker.broker_count_within(CLEANER_KEY_BYTES, allowances.compaction_keys as u64) as usize,
        producer_expiry: Duration::from_millis(broker.broker_count(PRODUCER_EXPIRY)),
        max_producers: allowances.producers_per_partition,
        census: shared.producers.clone(),
        recent_batches: allowances.recent_batches,
    }
}

impl Partition {
    pub(super) async fn tune(&self, tuning: &Tuning) {
        self.inbox.lock().config = tuning.config.clone();
        let apply = |replica: &mut Replica| {
            replica.log.set_config(tuning.config.clone());
            replica.throttled = tuning.throttled.clone();
        };
        self.when_at_hand(apply).await;
    }
}
