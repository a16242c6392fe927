//! The `KafkaTopic` resource.

use kube::KubeSchema;
use serde::{Deserialize, Serialize};

use crate::Settings;

/// The topic that is wanted.
#[derive(Clone, Debug, Default, Deserialize, Serialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaTopicSpec {
    /// The topic's name, where the resource's own cannot be. It cannot change once the topic is managed.
    #[schemars(length(max = 249))]
    #[x_kube(validation = Rule::new("self.matches('^[a-zA-Z0-9._-]+$') && self != '.' && self != '..'")
        .message("a topic's name is made of letters, digits, '.', '_' and '-'"))]
    pub topic_name: Option<String>,
    /// The number of partitions, which can only grow. The default is the brokers' `num.partitions`.
    #[schemars(range(min = 1))]
    pub partitions: Option<i32>,
    /// The copies of each partition. The default is the brokers' `default.replication.factor`.
    #[schemars(range(min = 1, max = 32767))]
    pub replicas: Option<i32>,
    /// Topic settings, by Apache Kafka's names. A setting that is missing here is removed from the topic.
    pub config: Option<Settings>,
}
