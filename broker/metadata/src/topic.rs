//! What the cluster knows about a topic and its partitions.

use std::collections::BTreeMap;
use std::fmt;

use klamm_types::{DirId, LeaderEpoch, NodeId, Offset, PartitionEpoch, PartitionId, TopicId};

use crate::SharedList;

pub const OFFSETS_TOPIC: &str = "__consumer_offsets";
pub const TRANSACTIONS_TOPIC: &str = "__transaction_state";

/// Whether brokers write the topic themselves.
pub fn is_internal_topic(name: &str) -> bool {
    name == OFFSETS_TOPIC || name == TRANSACTIONS_TOPIC
}

/// Settings by name, as the user wrote them.
pub type Configs = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topic {
    pub name: String,
    pub id: TopicId,
    pub configs: Configs,
    pub partitions: SharedList<Partition>,
}

/// `isr`, `eligible` and `last_eligible` never overlap, and every list holds only members of `replicas`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Partition {
    /// In order of preference for leading.
    pub replicas: Vec<NodeId>,
    /// Holds only active brokers, and is empty exactly when there is no leader.
    pub isr: Vec<NodeId>,
    /// Out of the ISR, yet holding every committed record: the high watermark has been frozen since they left.
    pub eligible: Vec<NodeId>,
    /// Eligible until an unclean stop or an I/O error put their unsynced tail in doubt.
    pub last_eligible: Vec<NodeId>,
    pub leader: Option<NodeId>,
    pub leader_epoch: LeaderEpoch,
    pub partition_epoch: PartitionEpoch,
    pub reassignment: Option<Reassignment>,
    /// Where each replica is stored. One with no entry counts as lost when its broker loses any directory.
    pub dirs: BTreeMap<NodeId, DirId>,
    /// Replicas whose log failed. They stay out until their broker restarts.
    pub offline: Vec<NodeId>,
    /// Replicas that lost their disk and have not been in sync since.
    pub wiped: Vec<NodeId>,
    /// The directories that wiped replicas were last eligible in. Should one return, its replica counts again.
    pub lost_dirs: BTreeMap<NodeId, DirId>,
    /// Reports from the brokers' present lives, made since the partition lost its leader.
    pub log_ends: BTreeMap<NodeId, LogEnd>,
}

/// A move in progress. Until it ends, `replicas` is `target` followed by the replicas that will be dropped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reassignment {
    pub original: Vec<NodeId>,
    pub target: Vec<NodeId>,
}

/// How far a replica's log reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogEnd {
    /// The epoch of the last batch, if the log holds any.
    pub epoch: Option<LeaderEpoch>,
    pub end: Offset,
}

impl Topic {
    pub fn partition(&self, index: i32) -> Option<&Partition> {
        self.partitions.get(usize::try_from(index).ok()?)
    }

    pub fn partitions_with_ids(&self) -> impl Iterator<Item = (PartitionId, &Partition)> {
        (0..).map(|index| PartitionId { topic: self.id, index }).zip(&self.partitions)
    }

    pub fn is_internal(&self) -> bool {
        is_internal_topic(&self.name)
    }
}

impl Partition {
    /// The replica count, leaving out the extra copies of a move in progress.
    pub fn replication_factor(&self) -> usize {
        self.reassignment.as_ref().map_or(&self.replicas, |moving| &moving.original).len()
    }

    pub fn adding(&self) -> Vec<NodeId> {
        self.reassignment.as_ref().map_or_else(Vec::new, |moving| without(&moving.target, &moving.original))
    }

    pub fn removing(&self) -> Vec<NodeId> {
        self.reassignment.as_ref().map_or_else(Vec::new, |moving| without(&self.replicas, &moving.target))
    }

    /// Whether no replica is known to be complete, so that the next leader must be found by comparing logs.
    pub fn is_recovering(&self) -> bool {
        self.leader.is_none() && self.eligible.is_empty() && !self.last_eligible.is_empty()
    }

    /// Whether `node` should stop replicating this partition and send [`crate::Request::ReportLogEnds`].
    pub fn awaits_log_end_of(&self, node: NodeId) -> bool {
        self.is_recovering()
            && self.replicas.contains(&node)
            && !self.wiped.contains(&node)
            && !self.offline.contains(&node)
            && !self.log_ends.contains_key(&node)
    }
}

pub(crate) fn without(nodes: &[NodeId], others: &[NodeId]) -> Vec<NodeId> {
    nodes.iter().copied().filter(|node| !others.contains(node)).collect()
}

/// Prints node ids as Kafka's tools do: `[1, 2, 3]`.
pub(crate) struct Nodes<'a>(pub &'a [NodeId]);

impl fmt::Display for Nodes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|node| node.0)).finish()
    }
}
