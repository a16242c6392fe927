//! The `KafkaNodePool` resource.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Quantity, Storage, Template};

/// The nodes of a pool share one ConfigMap and one Secret, and each of those holds at most 1 MiB.
pub const MAX_POOL_SIZE: i32 = 500;

/// The nodes that are wanted.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaNodePoolSpec {
    /// The number of nodes. Those with the highest ids go first, once they have given up their replicas and votes.
    #[schemars(range(min = 0, max = MAX_POOL_SIZE))]
    pub replicas: i32,
    /// A broker holds partitions; a controller votes in the metadata quorum. A node can be both.
    #[schemars(length(min = 1, max = 2))]
    pub roles: Vec<Role>,
    /// The storage of each node.
    pub storage: Storage,
    /// The CPU and memory of each node. The default is the Kafka's `spec.kafka.resources`.
    pub resources: Option<Resources>,
    /// What to add to the pool's pods and objects. Each part takes the place of that part of the Kafka's template.
    pub template: Option<Template>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Broker,
    Controller,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Resources {
    /// What the scheduler sets aside for the node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<BTreeMap<String, Quantity>>,
    /// The most that the node may use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<BTreeMap<String, Quantity>>,
}
