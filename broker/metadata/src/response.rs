//! The controller's answers.

use klamm_types::{BrokerEpoch, TopicId};

use crate::access::Acl;

pub type Outcome<T = ()> = Result<T, Refusal>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    Done,
    /// Nothing in the request was done.
    Refused(Refusal),
    Registered(BrokerEpoch),
    ProducerIds {
        first: i64,
        count: i64,
    },
    TopicsCreated(Vec<Outcome<CreatedTopic>>),
    TopicsDeleted(Vec<Outcome<DeletedTopic>>),
    Each(Vec<Outcome>),
    AclsDeleted(Vec<Outcome<Vec<Acl>>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CreatedTopic {
    pub id: TopicId,
    pub partitions: i32,
    pub replication_factor: i16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeletedTopic {
    pub id: TopicId,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub kind: RefusalKind,
    /// For the user.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    InvalidRequest,
    UnknownBroker,
    /// The sender has registered again since, or was unregistered.
    StaleBrokerEpoch,
    UnsupportedFormat,
    /// The format level cannot become the one that was asked for.
    InvalidLevel,
    UnknownTopicOrPartition,
    UnknownTopicId,
    /// The sender does not lead the partition in that leader epoch.
    StaleLeaderEpoch,
    StalePartitionEpoch,
    IneligibleReplica,
    InvalidTopicName,
    TopicExists,
    InvalidPartitions,
    InvalidReplicationFactor,
    InvalidAssignment,
    InvalidConfig,
    OverLimit,
    ElectionNotNeeded,
    PreferredLeaderUnavailable,
    NoReplicaAvailable,
    NoReassignment,
    UnknownCredential,
}

impl RefusalKind {
    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { kind: self, message: message.into() }
    }
}
