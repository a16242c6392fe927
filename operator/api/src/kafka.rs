//! The `Kafka` resource. Doc comments here become the descriptions that `kubectl explain` shows.

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Authorization, CertificateAuthority, KafkaExporter, Listener, Logging, MAX_POOL_SIZE, MetricsConfig, Opaque,
    Quantity, Rack, Resources, Settings, Storage, Template,
};

/// The cluster that is wanted.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaSpec {
    pub kafka: NodesSpec,
    /// The other namespaces whose topics and users may bind to this cluster. The default is none.
    pub allowed_namespaces: Option<Vec<crate::AllowedNamespace>>,
    /// The certificate authority that signs the nodes' certificates.
    pub cluster_ca: Option<CertificateAuthority>,
    /// Topics and users are always managed. `userOperator.secretPrefix` is honoured, and other fields raise a warning.
    pub entity_operator: Option<Opaque>,
    /// The certificate authority that signs the users' certificates.
    pub clients_ca: Option<CertificateAuthority>,
    /// Has the brokers serve the metrics of topics, groups and lag that Kafka Exporter would. No pod is made for it.
    pub kafka_exporter: Option<KafkaExporter>,
    /// When certificates that are due may be renewed: Quartz cron expressions, in UTC. The default is at any time.
    pub maintenance_time_windows: Option<Vec<String>>,
}

/// What all nodes of the cluster share.
#[derive(Clone, Debug, Deserialize, Serialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodesSpec {
    /// The ports that clients connect to.
    #[schemars(length(min = 1, max = 32))]
    #[x_kube(
        validation = Rule::new("self.all(a, self.exists_one(b, a.name == b.name))").message("listener names must be unique"),
        validation = Rule::new("self.all(a, self.exists_one(b, a.port == b.port))").message("listener ports must be unique")
    )]
    pub listeners: Vec<Listener>,
    /// The number of nodes, each both broker and controller, of a cluster that has no KafkaNodePool.
    #[schemars(range(min = 1, max = MAX_POOL_SIZE))]
    pub replicas: Option<i32>,
    /// The bytes per second that a broker may send, and receive, for replicas that the operator moves. The default is
    /// 50Mi, and 0 is no limit.
    pub replication_throttle: Option<Quantity>,
    /// The storage of each node of a cluster that has no KafkaNodePool.
    pub storage: Option<Storage>,
    /// The CPU and memory of each node whose pool sets none.
    pub resources: Option<Resources>,
    /// Broker settings, by Apache Kafka's names. Those that the operator owns are dropped with a warning.
    pub config: Option<Settings>,
    /// The nodes' container image. The default, which also replaces Strimzi's, is the operator's own.
    pub image: Option<String>,
    /// What clients may do. Without this, everything.
    pub authorization: Option<Authorization>,
    /// Holds the format level at this number, so that an upgrade can be rolled back. Any of Kafka's versions, such as
    /// 4.1-IV1, stands for level 1. The default is the highest level that all nodes support.
    pub metadata_version: Option<String>,
    /// The nodes have one log level, which is that of the root logger here.
    pub logging: Option<Logging>,
    /// Chooses the names of the metrics, which are always served on port 9404.
    pub metrics_config: Option<MetricsConfig>,
    /// Spreads the pods, and the replicas of each partition, over zones.
    pub rack: Option<Rack>,
    /// What to add to the pods and to the other objects of the cluster.
    pub template: Option<Template>,
}
