//! What the active controller can be asked to do.

use std::fmt;

use klamm_types::{BrokerEpoch, DirId, LeaderEpoch, NodeId, PartitionEpoch, PartitionId, TopicId};

use crate::access::AccessRequest;
use crate::{Configs, LogEnd, Registration};

/// Each variant names the [`crate::Response`] that it gets, unless it is `Refused` as a whole. Where a request holds a
/// list, the response has one outcome for each entry, in the same order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Gives a new cluster its id, and changes nothing if it has one. `Done`.
    Found { cluster_id: String, format_level: u32 },
    /// Raises the level of stored formats, if every registered broker supports the new one. `Done`.
    FinalizeFormat { level: u32, validate_only: bool },
    /// Begins a broker's new life, fenced, and ends its previous one. `Registered`.
    Register(Registration),
    /// `Done`.
    Fence { node: NodeId, epoch: BrokerEpoch },
    /// `Done`.
    Unfence { node: NodeId, epoch: BrokerEpoch },
    /// Takes the broker out of every ISR and moves its leaderships. `Done`.
    BeginShutdown { node: NodeId, epoch: BrokerEpoch },
    /// `Done`.
    UnregisterBroker { node: NodeId },
    /// A leader's proposals. `Each`. Whatever the outcome, the same proposal can never be accepted later.
    ChangeIsr { node: NodeId, epoch: BrokerEpoch, changes: Vec<IsrChange> },
    /// `Done`; reports that are not awaited are dropped.
    ReportLogEnds { node: NodeId, epoch: BrokerEpoch, reports: Vec<LogEndReport> },
    /// Says where replicas are stored. A broker with one log directory need not. `Done`.
    AssignDirs { node: NodeId, epoch: BrokerEpoch, assignments: Vec<DirAssignment> },
    /// The broker's logs of these partitions have failed. `Done`.
    ReplicasOffline { node: NodeId, epoch: BrokerEpoch, partitions: Vec<PartitionId> },
    /// These replicas must drop committed records to get past a corrupt batch, and may not lead meanwhile. `Done`.
    ReplicasDamaged { node: NodeId, epoch: BrokerEpoch, partitions: Vec<PartitionId> },
    /// A slow or full leader hands over to another in-sync replica, if there is one. A follower leaves the ISR. `Done`.
    Resign { node: NodeId, epoch: BrokerEpoch, partitions: Vec<PartitionId> },
    /// `ProducerIds`.
    AllocateProducerIds,
    /// `TopicsCreated`.
    CreateTopics { topics: Vec<NewTopic>, validate_only: bool },
    /// `TopicsDeleted`.
    DeleteTopics { topics: Vec<TopicRef> },
    /// `Each`.
    CreatePartitions { topics: Vec<Growth>, validate_only: bool },
    /// `Each`.
    AlterConfigs { changes: Vec<ConfigChange>, validate_only: bool },
    /// `Each`.
    ElectLeaders { kind: ElectionKind, partitions: Vec<PartitionName> },
    /// `Each`.
    Reassign { moves: Vec<Move>, allow_replication_factor_change: bool },
    /// Each of these names its own response.
    Access(AccessRequest),
}

impl Request {
    /// Whether a request that may already have taken effect can be sent again without a misleading answer.
    pub fn is_repeatable(&self) -> bool {
        match self {
            Request::Found { .. }
            | Request::FinalizeFormat { .. }
            | Request::Register(_)
            | Request::Fence { .. }
            | Request::Unfence { .. }
            | Request::BeginShutdown { .. }
            | Request::ChangeIsr { .. }
            | Request::ReportLogEnds { .. }
            | Request::AssignDirs { .. }
            | Request::ReplicasOffline { .. }
            | Request::ReplicasDamaged { .. }
            | Request::Resign { .. }
            | Request::AllocateProducerIds
            | Request::AlterConfigs { .. } => true,
            Request::CreateTopics { validate_only, .. } | Request::CreatePartitions { validate_only, .. } => {
                *validate_only
            }
            Request::Access(request) => request.is_repeatable(),
            Request::UnregisterBroker { .. }
            | Request::DeleteTopics { .. }
            | Request::ElectLeaders { .. }
            | Request::Reassign { .. } => false,
        }
    }
}

/// Replaces the ISR, provided that both epochs are still the partition's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IsrChange {
    pub partition: PartitionId,
    pub leader_epoch: LeaderEpoch,
    pub partition_epoch: PartitionEpoch,
    pub isr: Vec<IsrMember>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IsrMember {
    pub node: NodeId,
    /// The life in which the replica caught up. Needed only for a replica that joins.
    pub epoch: Option<BrokerEpoch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogEndReport {
    pub partition: PartitionId,
    /// The partition's leader epoch in the image that asked for the report. It names the leaderless period.
    pub leader_epoch: LeaderEpoch,
    pub log_end: LogEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DirAssignment {
    pub partition: PartitionId,
    pub dir: DirId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewTopic {
    pub name: String,
    pub layout: Layout,
    pub configs: Configs,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The controller places the replicas. The receiving broker has already filled in its defaults.
    Placed { partitions: i32, replication_factor: i16 },
    /// The replicas of each partition, from partition 0.
    Manual(Vec<Vec<NodeId>>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TopicRef {
    Name(String),
    Id(TopicId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Growth {
    pub topic: String,
    /// The partition count afterwards.
    pub count: i32,
    /// The replicas of each new partition, unless the controller is to place them.
    pub assignments: Option<Vec<Vec<NodeId>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConfigResource {
    Topic(String),
    Broker(NodeId),
    /// The defaults of every broker.
    Cluster,
    Group(String),
}

impl fmt::Display for ConfigResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ConfigResource::Topic(name) => write!(f, "topic {name}"),
            ConfigResource::Broker(node) => write!(f, "broker {node}"),
            ConfigResource::Cluster => f.write_str("all brokers"),
            ConfigResource::Group(id) => write!(f, "group {id}"),
        }
    }
}

/// Applied wholly or not at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigChange {
    pub resource: ConfigResource,
    /// Drops every setting that the edits do not name.
    pub replace: bool,
    pub edits: Vec<ConfigEdit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigEdit {
    pub name: String,
    pub op: ConfigOp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConfigOp {
    Set(String),
    Delete,
    Append(String),
    Subtract(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElectionKind {
    Preferred,
    Unclean,
}

/// A partition as users name it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartitionName {
    pub topic: String,
    pub index: i32,
}

impl fmt::Display for PartitionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.topic, self.index)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    pub partition: PartitionName,
    /// `None` cancels the move in progress.
    pub target: Option<Vec<NodeId>>,
}
