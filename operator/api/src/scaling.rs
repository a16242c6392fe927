//! What the operator reports about replicas that it moves.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScalingStatus {
    /// The brokers that are being given their share of the replicas.
    pub adding_brokers: Vec<i32>,
    /// The brokers that are being drained.
    pub removing_brokers: Vec<i32>,
    /// The partitions that have yet to move.
    pub partitions_left: Option<i64>,
    /// The bytes that have yet to be copied, rounded up.
    pub bytes_left: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplicasChange {
    /// The number of replicas that each partition is to have.
    pub target_replicas: i32,
    /// `pending` until the first replica moves, and then `ongoing`.
    pub state: ReplicasChangeState,
    /// What is left to do.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReplicasChangeState {
    Pending,
    Ongoing,
}
