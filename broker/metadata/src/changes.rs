//! What differs between two images, so that a broker's work follows what changed and not what exists.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use klamm_types::{NodeId, PartitionId, TopicId};

use crate::{Image, Topic};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// Created or changed. All of them exist in the new image.
    pub partitions: BTreeSet<PartitionId>,
    /// Each deleted topic as it last was.
    pub removed_topics: BTreeMap<TopicId, Arc<Topic>>,
    /// Topics whose own settings changed.
    pub topic_configs: BTreeSet<TopicId>,
    /// Registered, unregistered, or in another state.
    pub brokers: BTreeSet<NodeId>,
    /// A dynamic broker setting or a registered default changed, so any topic's settings and min ISR may have.
    pub broker_configs: bool,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        *self == Changes::default()
    }

    /// For an image that was replaced by a snapshot, not built by records.
    pub fn between(old: &Image, new: &Image) -> Changes {
        let mut changes = Changes::default();
        for topic in new.topics() {
            let before = old.topic_by_id(topic.id);
            if before.is_some_and(|before| before.configs != topic.configs) {
                changes.topic_configs.insert(topic.id);
            }
            for (id, partition) in topic.partitions_with_ids() {
                if before.and_then(|before| before.partition(id.index)) != Some(partition) {
                    changes.partitions.insert(id);
                }
            }
        }
        let removed = old.topics().filter(|topic| new.topic_by_id(topic.id).is_none());
        changes.removed_topics = removed.map(|topic| (topic.id, topic.clone())).collect();
        let nodes = old.brokers().chain(new.brokers()).map(|broker| broker.id);
        changes.brokers = nodes.filter(|&node| old.broker(node) != new.broker(node)).collect();
        changes.broker_configs = old.cluster_configs != new.cluster_configs
            || old.broker_configs != new.broker_configs
            || old.registered_defaults() != new.registered_defaults();
        changes
    }
}
