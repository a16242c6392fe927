//! What the data APIs share: finding a partition, and pointing a client to its leader.

use std::collections::BTreeMap;
use std::sync::Arc;

use klamm_metadata::{Image, Topic};
use klamm_types::{Address, LeaderEpoch, NodeId, PartitionId, TopicId, Uuid};
use klamm_wire::ErrorCode;

use super::Call;
use crate::partitions::{Isolation, Partition};

/// Of both Produce and Fetch.
pub const FIRST_WITH_TOPIC_IDS: i16 = 13;

pub type FoundTopic<'a> = Result<&'a Arc<Topic>, ErrorCode>;

pub fn by_name<'a>(image: &'a Image, name: &str) -> FoundTopic<'a> {
    image.topic(name).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
}

pub fn by_name_or_id<'a>(call: &Call, image: &'a Image, name: &str, id: Uuid) -> FoundTopic<'a> {
    if call.version < FIRST_WITH_TOPIC_IDS {
        by_name(image, name)
    } else {
        image.topic_by_id(TopicId(id)).ok_or(ErrorCode::UNKNOWN_TOPIC_ID)
    }
}

pub fn replica(call: &Call, topic: FoundTopic<'_>, index: i32) -> Result<Arc<Partition>, ErrorCode> {
    let topic = topic?;
    topic.partition(index).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)?;
    call.node.partitions.get(PartitionId { topic: topic.id, index }).ok_or(ErrorCode::NOT_LEADER_OR_FOLLOWER)
}

pub fn epoch(on_wire: i32) -> Option<LeaderEpoch> {
    (on_wire >= 0).then_some(LeaderEpoch(on_wire))
}

pub fn isolation(on_wire: i8) -> Isolation {
    if on_wire == 0 { Isolation::Uncommitted } else { Isolation::Committed }
}

/// Leaders named in a response, which spare the client a metadata request after a failover.
#[derive(Default)]
pub struct Hints(BTreeMap<NodeId, (Address, Option<String>)>);

impl Hints {
    /// The leader's id and epoch, if `error` is one that they help with.
    pub fn leader(&mut self, call: &Call, topic: FoundTopic<'_>, index: i32, error: ErrorCode) -> Option<(i32, i32)> {
        if ![ErrorCode::NOT_LEADER_OR_FOLLOWER, ErrorCode::FENCED_LEADER_EPOCH].contains(&error) {
            return None;
        }
        let partition = topic.ok()?.partition(index)?;
        let image = call.node.image();
        let leader = image.broker(partition.leader?)?;
        self.0.insert(leader.id, (leader.listeners.get(&call.listener.name)?.clone(), leader.rack.clone()));
        Some((leader.id.0, partition.leader_epoch.0))
    }

    pub fn endpoints<T>(self, endpoint: impl Fn(i32, String, i32, Option<String>) -> T) -> Vec<T> {
        self.0.into_iter().map(|(id, (at, rack))| endpoint(id.0, at.host, at.port.into(), rack)).collect()
    }
}
