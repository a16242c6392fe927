//! What a group that assigns partitions must know about the cluster's topics.

use klamm_types::{PartitionId, TopicId};

pub trait Catalog {
    /// Changes whenever the topics may have, so that a group need not look at them on every heartbeat.
    fn edition(&self) -> u64;
    fn topic(&self, name: &str) -> Option<TopicShape>;
    fn name_of(&self, id: TopicId) -> Option<&str>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TopicShape {
    pub id: TopicId,
    pub partitions: i32,
}

impl TopicShape {
    pub(crate) fn partition_ids(self) -> impl Iterator<Item = PartitionId> {
        (0..self.partitions).map(move |index| PartitionId { topic: self.id, index })
    }
}

/// Gathers sorted partitions under their topics.
pub(crate) fn by_topic<'a>(partitions: impl IntoIterator<Item = &'a PartitionId>) -> Vec<(TopicId, Vec<i32>)> {
    let mut topics: Vec<(TopicId, Vec<i32>)> = Vec::new();
    for partition in partitions {
        match topics.last_mut() {
            Some((topic, indexes)) if *topic == partition.topic => indexes.push(partition.index),
            _ => topics.push((partition.topic, vec![partition.index])),
        }
    }
    topics
}
