//! The cluster as a client on one listener sees it.

use std::sync::Arc;

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_metadata::{Broker, Image, Partition, Topic, check_topic_name};
use klamm_types::{Address, NodeId};
use klamm_wire::ErrorCode;

use crate::api::Call;

pub struct View<'a> {
    pub image: Arc<Image>,
    call: &'a Call,
}

impl View<'_> {
    pub fn of(call: &Call) -> View<'_> {
        View { image: call.node.image(), call }
    }

    /// The topics that the client may describe, by name.
    pub fn topics(&self) -> impl Iterator<Item = &Arc<Topic>> {
        self.image.topics().filter(|topic| self.call.may(Describe, Resource::Topic(&topic.name)))
    }

    pub fn cluster_operations(&self) -> i32 {
        if self.call.may(Describe, Resource::Cluster) { self.call.operations(Resource::Cluster) } else { 0 }
    }

    /// The brokers that have this listener, fenced ones too.
    pub fn brokers(&self) -> impl Iterator<Item = (&Broker, &Address)> {
        self.image.brokers().filter_map(|broker| Some((broker, broker.listeners.get(&self.call.listener.name)?)))
    }

    pub fn is_reachable(&self, node: NodeId) -> bool {
        let is_reachable =
            |broker: &Broker| !broker.is_fenced() && broker.listeners.contains_key(&self.call.listener.name);
        self.image.broker(node).is_some_and(is_reachable)
    }

    /// Where clients send admin writes. Any broker would do, and this one is known to be up and will see its own.
    pub fn controller_id(&self) -> i32 {
        let rank = |broker: &&Broker| (!broker.is_active(), broker.id != self.call.node.config.node_id);
        let reachable = self.brokers().map(|(broker, _)| broker).filter(|broker| !broker.is_fenced());
        reachable.min_by_key(rank).map_or(-1, |broker| broker.id.0)
    }

    pub fn leader_id(&self, partition: &Partition) -> i32 {
        partition.leader.filter(|&leader| self.is_reachable(leader)).map_or(-1, |leader| leader.0)
    }

    pub fn offline_replicas(&self, partition: &Partition) -> Vec<i32> {
        let is_offline = |node: &&NodeId| !self.is_reachable(**node) || partition.offline.contains(node);
        partition.replicas.iter().filter(is_offline).map(|node| node.0).collect()
    }
}

/// The error for a name that no topic has.
pub fn missing_topic(name: &str) -> ErrorCode {
    match check_topic_name(name) {
        Ok(()) => ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
        Err(_) => ErrorCode::INVALID_TOPIC_EXCEPTION,
    }
}
