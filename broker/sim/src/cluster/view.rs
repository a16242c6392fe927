//! What the nodes believe. Scripts steer by this; the checker never sees it.

use std::sync::Arc;

use klamm_broker::control::Status;
use klamm_broker::node::Node;
use klamm_broker::partitions::PartitionStats;
use klamm_metadata::{Image, Partition};
use klamm_types::NodeId;

use super::Cluster;
use crate::client::Leader;
use crate::world::MachineId;

fn id(node: MachineId) -> NodeId {
    NodeId(node as i32)
}

impl Cluster {
    pub fn node(&self, node: MachineId) -> Option<Arc<Node>> {
        self.world.enter().node(node)
    }

    pub fn status(&self, node: MachineId) -> Status {
        self.node(node).map(|node| node.control.status().get()).unwrap_or_default()
    }

    /// The newest metadata that any running node has.
    pub fn image(&self) -> Arc<Image> {
        let nodes = self.setup.nodes().into_iter().filter_map(|node| self.node(node));
        nodes.max_by_key(|node| node.control.status().get().applied_index).map(|node| node.image()).unwrap_or_default()
    }

    pub fn partition(&self, topic: &str) -> Partition {
        self.image().topic(topic).map(|topic| topic.partitions[0].clone()).unwrap_or_default()
    }

    pub fn leader(&self, topic: &str) -> Option<Leader> {
        let partition = self.partition(topic);
        Some(Leader { node: partition.leader?.0 as MachineId, epoch: partition.leader_epoch.0 })
    }

    pub fn isr(&self, topic: &str) -> Vec<MachineId> {
        self.setup.nodes().into_iter().filter(|&node| self.partition(topic).isr.contains(&id(node))).collect()
    }

    pub fn replica(&self, node: MachineId, topic: &str) -> Option<PartitionStats> {
        self.node(node)?.partitions.stats().into_iter().find(|stats| stats.topic == topic)
    }

    pub fn controller(&self) -> Option<MachineId> {
        let active = self.setup.nodes().into_iter().filter(|&node| self.status(node).is_active_controller);
        active.max_by_key(|&node| self.status(node).term)
    }

    /// Whether the node's present life is registered, and not fenced.
    pub fn is_active(&self, node: MachineId) -> bool {
        let life = self.status(node).broker_epoch;
        self.image().broker(id(node)).is_some_and(|broker| broker.is_active() && Some(broker.epoch) == life)
    }

    pub fn is_fenced(&self, node: MachineId) -> bool {
        self.image().broker(id(node)).is_some_and(|broker| broker.is_fenced())
    }

    /// Whether the node's present life has its vote back, and has been in sync wherever it is a replica.
    pub(super) fn has_recovered(&self, node: MachineId) -> bool {
        self.node(node).is_some_and(|it| {
            let has_all = |partition: &Partition| {
                partition.leader.is_some()
                    && partition.replicas.contains(&id(node)) == partition.isr.contains(&id(node))
            };
            it.readiness().is_ok() && it.image().partitions().all(|(.., partition)| has_all(partition))
        })
    }

    /// Whether every node is ready, and all agree that every replica is in sync and none is moving.
    pub fn is_whole(&self) -> bool {
        let Some(nodes) = self.setup.nodes().into_iter().map(|node| self.node(node)).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let applied = |node: &Arc<Node>| node.control.status().get().applied_index;
        let is_whole = |it: &Partition| it.isr.len() == it.replicas.len() && it.reassignment.is_none();
        nodes.iter().all(|node| applied(node) == applied(&nodes[0]) && node.readiness().is_ok())
            && nodes[0].image().partitions().all(|(.., partition)| is_whole(partition))
    }

    pub(super) fn describe(&self) -> String {
        let mut lines = Vec::new();
        for id in self.setup.nodes() {
            let Some(node) = self.node(id) else {
                lines.push(format!("node {id} is down"));
                continue;
            };
            let Status { term, leader, applied_index, voters, .. } = self.status(id);
            let (readiness, voters) = (node.readiness(), voters.keys());
            lines
                .push(format!("node {id}: {readiness:?}, term {term} of {leader:?} in {voters:?}, at {applied_index}"));
            let offsets =
                |it: PartitionStats| format!("  {} {}..{}..{}", it.topic, it.start, it.high_watermark, it.end);
            lines.push(node.partitions.stats().into_iter().map(offsets).collect());
        }
        for (_, topic, it) in self.image().partitions() {
            let Partition { leader, replicas, isr, eligible, last_eligible, offline, wiped, .. } = it;
            lines.push(format!(
                "{}: {leader:?} leads {replicas:?}, in sync {isr:?}, eligible {eligible:?} and last {last_eligible:?}, \
                 offline {offline:?}, wiped {wiped:?}",
                topic.name
            ));
        }
        lines.join("\n").replace("NodeId", "")
    }
}
