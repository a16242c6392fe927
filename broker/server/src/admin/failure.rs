//! An error as an admin client gets it: Kafka's code and a message.

use klamm_metadata::{Refusal, RefusalKind};
use klamm_wire::ErrorCode;

/// Messages quote the request, and one that quoted without limit might not fit the response's string.
const MAX_MESSAGE_BYTES: usize = 1000;

pub type Verdict<T = ()> = Result<T, Failure>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Failure {
        let mut message = message.into();
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        Failure { code, message }
    }

    pub fn invalid_request(message: impl Into<String>) -> Failure {
        Failure::new(ErrorCode::INVALID_REQUEST, message)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Failure {
        let code = match refusal.kind {
            RefusalKind::InvalidRequest => ErrorCode::INVALID_REQUEST,
            RefusalKind::UnknownBroker => ErrorCode::BROKER_ID_NOT_REGISTERED,
            RefusalKind::StaleBrokerEpoch => ErrorCode::STALE_BROKER_EPOCH,
            RefusalKind::UnsupportedFormat => ErrorCode::UNSUPPORTED_VERSION,
            RefusalKind::InvalidLevel => ErrorCode::INVALID_UPDATE_VERSION,
            RefusalKind::UnknownTopicOrPartition => ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
            RefusalKind::UnknownTopicId => ErrorCode::UNKNOWN_TOPIC_ID,
            RefusalKind::StaleLeaderEpoch => ErrorCode::FENCED_LEADER_EPOCH,
            RefusalKind::StalePartitionEpoch => ErrorCode::INVALID_UPDATE_VERSION,
            RefusalKind::IneligibleReplica => ErrorCode::INELIGIBLE_REPLICA,
            RefusalKind::InvalidTopicName => ErrorCode::INVALID_TOPIC_EXCEPTION,
            RefusalKind::TopicExists => ErrorCode::TOPIC_ALREADY_EXISTS,
            RefusalKind::InvalidPartitions => ErrorCode::INVALID_PARTITIONS,
            RefusalKind::InvalidReplicationFactor => ErrorCode::INVALID_REPLICATION_FACTOR,
            RefusalKind::InvalidAssignment => ErrorCode::INVALID_REPLICA_ASSIGNMENT,
            RefusalKind::InvalidConfig => ErrorCode::INVALID_CONFIG,
            RefusalKind::OverLimit => ErrorCode::POLICY_VIOLATION,
            RefusalKind::ElectionNotNeeded => ErrorCode::ELECTION_NOT_NEEDED,
            RefusalKind::PreferredLeaderUnavailable => ErrorCode::PREFERRED_LEADER_NOT_AVAILABLE,
            RefusalKind::NoReplicaAvailable => ErrorCode::ELIGIBLE_LEADERS_NOT_AVAILABLE,
            RefusalKind::NoReassignment => ErrorCode::NO_REASSIGNMENT_IN_PROGRESS,
            RefusalKind::UnknownCredential => ErrorCode::RESOURCE_NOT_FOUND,
        };
        Failure::new(code, refusal.message)
    }
}

/// The `error_code` and `error_message` of a response.
pub fn status<T>(verdict: &Verdict<T>) -> (ErrorCode, Option<String>) {
    match verdict {
        Ok(_) => (ErrorCode::NONE, None),
        Err(failure) => (failure.code, Some(failure.message.clone())),
    }
}
