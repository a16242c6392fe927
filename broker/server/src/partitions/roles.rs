//! Gives a replica the role and the settings that the metadata prescribes.

use std::sync::Arc;
use std::time::Instant;

use klamm_log::{Codec, LogConfig};
use klamm_metadata::{CompressionType, Image, LogEnd, LogEndReport, TimestampType, Topic, TopicSettings};
use klamm_replica::{Assignment, Leader};
use klamm_types::BrokerEpoch;

use super::errands::Errand;
use super::following::Following;
use super::leading::Leading;
use super::partition::{Partition, Replica, Role};
use crate::config::Config;
use crate::env;

/// A topic's settings, shared by its partitions.
#[derive(Clone)]
pub(super) struct Tuning {
    pub settings: Arc<TopicSettings>,
    pub config: Arc<LogConfig>,
}

impl Tuning {
    pub fn resolve(image: &Image, topic: &Topic, node: &Config) -> Tuning {
        let settings = TopicSettings::resolve(image, topic, node.node_id, &node.properties);
        let config = LogConfig {
            delete: settings.delete,
            compact: settings.compact,
            compression: match settings.compression {
                CompressionType::Producer => None,
                CompressionType::Uncompressed => Some(Codec::None),
                CompressionType::Gzip => Some(Codec::Gzip),
                CompressionType::Snappy => Some(Codec::Snappy),
                CompressionType::Lz4 => Some(Codec::Lz4),
                CompressionType::Zstd => Some(Codec::Zstd),
            },
            max_message_bytes: settings.max_message_bytes,
            segment_bytes: settings.segment_bytes,
            segment_age: settings.segment_age,
            retention_bytes: settings.retention_bytes,
            retention_age: settings.retention_age,
            log_append_time: settings.timestamp_type == TimestampType::LogAppendTime,
            timestamp_before_max: settings.timestamp_before_max,
            timestamp_after_max: settings.timestamp_after_max,
            flush_messages: settings.flush_messages,
            flush_age: settings.flush_age,
            delete_retention: settings.delete_retention,
            min_compaction_lag: settings.min_compaction_lag,
            max_compaction_lag: settings.max_compaction_lag,
            min_cleanable_ratio: settings.min_cleanable_ratio,
            ..LogConfig::default()
        };
        Tuning { settings: Arc::new(settings), config: Arc::new(config) }
    }
}

impl Partition {
    pub(super) async fn tune(&self, tuning: &Tuning) {
        self.inbox.lock().config = tuning.config.clone();
        let apply = |replica: &mut Replica| {
            replica.log.set_config(tuning.config.clone());
            replica.settings = tuning.settings.clone();
        };
        self.when_at_hand(apply).await;
    }

    pub(super) async fn stand_down(&self) {
        self.when_at_hand(|replica| replica.role = Role::Idle).await;
    }

    pub(super) async fn take_role(self: &Arc<Self>, image: &Image, topic: &Topic, life: BrokerEpoch) {
        self.when_at_hand(|replica| self.assign(replica, image, topic, life, env::now())).await;
    }

    fn assign(self: &Arc<Self>, replica: &mut Replica, image: &Image, topic: &Topic, life: BrokerEpoch, now: Instant) {
        let Some(partition) = topic.partition(self.id.index) else { return };
        let (node, leader_epoch) = (self.shared.config.node_id, partition.leader_epoch);
        match (partition.leader, &mut replica.role) {
            (Some(leader), role) if leader == node => {
                let assignment = Assignment {
                    leader_epoch,
                    partition_epoch: partition.partition_epoch,
                    replicas: partition.replicas.clone(),
                    isr: partition.isr.clone(),
                    min_isr: image.min_isr(topic, partition),
                };
                match role {
                    Role::Leading(leading) if leading.rules.epoch() == leader_epoch => {
                        leading.feeds.retain(|feed| partition.replicas.contains(&feed.follower()));
                        leading.rules.reassign(assignment, now);
                    }
                    _ => {
                        let rules =
                            Leader::new(node, assignment, replica.log.end_offset(), replica.high_watermark, now);
                        *role = Role::Leading(Leading::new(rules, now));
                    }
                }
                self.review_isr(replica, now);
            }
            (Some(_), Role::Following(following)) if following.is_under(leader_epoch, life) => {}
            (Some(leader), role) => {
                *role = Role::Following(Following::new(self.shared.inlet(leader), leader_epoch, life));
                self.follow(replica);
            }
            (None, role) => *role = Role::Idle,
        }
        self.flush_if_required(replica);
        if partition.awaits_log_end_of(node) {
            let log_end = LogEnd { epoch: replica.log.last_epoch(), end: replica.log.end_offset() };
            self.shared.errands.push(Errand::ReportLogEnd(LogEndReport { partition: self.id, leader_epoch, log_end }));
        }
    }
}
