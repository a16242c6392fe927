//! What a `Kafka` allows to topics and users in other namespaces.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::UserQuotas;

/// A namespace whose KafkaTopics and KafkaUsers may bind to this cluster, and what they may claim.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AllowedNamespace {
    /// The namespace's name.
    #[schemars(length(max = 63), regex(pattern = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
    /// The namespace owns every topic, group and transactional id whose name starts with one of these. No two
    /// namespaces' prefixes may overlap. The default is its name and a dot.
    #[schemars(inner(length(max = 249), regex(pattern = r"^[a-zA-Z0-9][a-zA-Z0-9._-]*$")))]
    pub prefixes: Option<Vec<String>>,
    /// Other topics that its users may be given the right to read. A `*` at the end stands for any text.
    #[schemars(inner(length(min = 1, max = 250), regex(pattern = r"^[a-zA-Z0-9._-]*\*?$")))]
    pub readable_topics: Option<Vec<String>>,
    /// The quotas of each of its users, who may ask for less. They can set no quota that is missing here.
    pub user_quotas: Option<UserQuotas>,
}
