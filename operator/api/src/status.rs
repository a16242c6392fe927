//! What the operator reports.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ReplicasChange, Role, ScalingStatus};

/// One fact about the resource. There can be several of type Warning.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// Ready, NotReady, Reconciling, Stalled, Warning, Hibernated, Unmanaged or ReconciliationPaused.
    #[serde(rename = "type")]
    pub kind: String,
    /// True or False.
    pub status: String,
    /// The cause, as one word for programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The cause, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// When `status` last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<String>,
}

/// The cluster as the operator last saw it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaStatus {
    /// Whether the cluster is ready, why not, and what in the spec has no effect.
    pub conditions: Option<Vec<Condition>>,
    /// The `metadata.generation` that this status describes.
    pub observed_generation: Option<i64>,
    /// The id that the metadata quorum gave the cluster.
    pub cluster_id: Option<String>,
    /// When the first certificate of each kind ends.
    pub certificate_expirations: Option<Vec<CertificateExpiration>>,
    /// What a change of certificates still waits for. Absent once every node uses the newest.
    pub certificate_rotation: Option<String>,
    /// The image that all nodes ran when the cluster was last ready.
    pub image: Option<String>,
    /// The finalized format level. An image that does not support it cannot run this cluster.
    pub kafka_metadata_version: Option<String>,
    /// The highest format level that the nodes support.
    pub supported_metadata_version: Option<String>,
    /// The version of the operator that last found the cluster ready.
    pub operator_last_successful_version: Option<String>,
    /// Where clients connect.
    pub listeners: Option<Vec<ListenerStatus>>,
    /// The KafkaNodePools of this cluster.
    pub kafka_node_pools: Option<Vec<PoolReference>>,
    /// How far the adding and removing of brokers has come.
    pub scaling: Option<ScalingStatus>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListenerStatus {
    /// The listener's name.
    pub name: String,
    /// The bootstrap addresses.
    pub addresses: Vec<ListenerAddress>,
    /// The same, as a client's `bootstrap.servers`.
    pub bootstrap_servers: String,
    /// The certificates, in PEM, that a client of a TLS listener must trust.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificates: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct ListenerAddress {
    /// A DNS name or an IP address.
    pub host: String,
    /// A TCP port.
    pub port: i32,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CertificateExpiration {
    /// cluster-ca, clients-ca, nodes or listeners.
    pub kind: String,
    /// The last moment at which it is valid.
    pub not_after: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct PoolReference {
    /// The KafkaNodePool's name.
    pub name: String,
}

/// The pool as the operator last saw it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaNodePoolStatus {
    /// Whether the pool's cluster is ready, and why not.
    pub conditions: Option<Vec<Condition>>,
    /// The `metadata.generation` that this status describes.
    pub observed_generation: Option<i64>,
    /// The id that the metadata quorum gave the cluster.
    pub cluster_id: Option<String>,
    /// The ids of the pool's nodes.
    pub node_ids: Option<Vec<i32>>,
    /// The roles that those nodes have.
    pub roles: Option<Vec<Role>>,
    /// The number of those nodes.
    pub replicas: Option<i32>,
    /// Selects the pool's pods.
    pub label_selector: Option<String>,
}

/// The topic as the operator last saw it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaTopicStatus {
    /// Whether the topic matches the spec, and why not.
    pub conditions: Option<Vec<Condition>>,
    /// The `metadata.generation` that this status describes.
    pub observed_generation: Option<i64>,
    /// The name of the topic that this resource manages.
    pub topic_name: Option<String>,
    /// The id of that topic. Deleting the resource deletes no topic but this one.
    pub topic_id: Option<String>,
    /// How far a change of `spec.replicas` has come.
    pub replicas_change: Option<ReplicasChange>,
}
