//! The `Kafka` resource. Doc comments here become the descriptions that `kubectl explain` shows.

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{MAX_POOL_SIZE, Opaque, Resources, Settings, Storage};

/// The cluster that is wanted.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaSpec {
    pub kafka: NodesSpec,
    /// The certificate authority that signs the nodes' certificates.
    pub cluster_ca: Option<CertificateAuthority>,
    /// Topics are always managed, so an empty `topicOperator` is honoured. Anything else raises a warning.
    pub entity_operator: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub clients_ca: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub cruise_control: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub jmx_trans: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub kafka_exporter: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub maintenance_time_windows: Option<Vec<String>>,
    /// Accepted with a warning; has no effect. The nodes keep their metadata in a quorum of their own.
    pub zookeeper: Option<Opaque>,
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
    /// The number of nodes, each both broker and controller, of a cluster that has no KafkaNodePool. It cannot change.
    #[schemars(range(min = 1, max = MAX_POOL_SIZE))]
    pub replicas: Option<i32>,
    /// The storage of each node of a cluster that has no KafkaNodePool.
    pub storage: Option<Storage>,
    /// The CPU and memory of each node whose pool sets none.
    pub resources: Option<Resources>,
    /// Broker settings, by Apache Kafka's names. Those that the operator owns are dropped with a warning.
    pub config: Option<Settings>,
    /// The nodes' container image. The default is the operator's own.
    pub image: Option<String>,
    /// Not supported: a cluster that sets this is refused.
    pub authorization: Option<Opaque>,
    /// Accepted with a warning; has no effect. The image decides what the nodes run.
    pub version: Option<String>,
    /// Accepted with a warning; has no effect.
    pub metadata_version: Option<String>,
    /// Accepted with a warning; has no effect.
    pub broker_rack_init_image: Option<String>,
    /// Accepted with a warning; has no effect.
    pub jmx_options: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub jvm_options: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub liveness_probe: Option<Opaque>,
    /// Accepted with a warning; has no effect. Set `klamm.log.level` in `config`.
    pub logging: Option<Opaque>,
    /// Accepted with a warning; has no effect. Metrics are always served on port 9404.
    pub metrics_config: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub quotas: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub rack: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub readiness_probe: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub template: Option<Opaque>,
    /// Accepted with a warning; has no effect.
    pub tiered_storage: Option<Opaque>,
}

/// A port that clients connect to.
#[derive(Clone, Debug, Deserialize, Serialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("self.port != 9404 && self.port != 9999").message("ports 9404 and 9999 are reserved"))]
pub struct Listener {
    /// Up to 11 lower-case letters and digits.
    #[schemars(length(max = 11), regex(pattern = r"^[a-z0-9]{1,11}$"))]
    pub name: String,
    /// 9092 or above, except 9404 and 9999.
    #[schemars(range(min = 9092, max = 65535))]
    pub port: i32,
    /// From where the listener is reached. Only `internal` is supported; a cluster with another type is refused.
    #[serde(rename = "type")]
    pub kind: ListenerType,
    /// Whether connections are encrypted, with a certificate from the cluster CA.
    pub tls: bool,
    /// Not supported: a cluster that sets this is refused.
    pub authentication: Option<Opaque>,
    /// A cluster that sets `brokerCertChainAndKey` is refused. Anything else is accepted with a warning.
    pub configuration: Option<Opaque>,
    /// Not supported: a cluster that sets this is refused.
    pub network_policy_peers: Option<Vec<Opaque>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ListenerType {
    Internal,
    #[serde(rename = "cluster-ip")]
    ClusterIp,
    NodePort,
    LoadBalancer,
    Ingress,
    Route,
    TlsRoute,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new(
    "(has(self.renewalDays) ? self.renewalDays : 30) < (has(self.validityDays) ? self.validityDays : 365)"
).message("renewalDays (default 30) must be less than validityDays (default 365)"))]
pub struct CertificateAuthority {
    /// For how many days new certificates are valid. The default is 365.
    #[schemars(range(min = 1, max = 36500))]
    pub validity_days: Option<i32>,
    /// How many days before its end a certificate is renewed. The default is 30.
    #[schemars(range(min = 1, max = 36500))]
    pub renewal_days: Option<i32>,
    /// Whether the CA's Secrets are deleted with the Kafka. The default is true.
    pub generate_secret_owner_reference: Option<bool>,
    /// Only true, the default, is supported; a cluster that brings its own CA is refused.
    pub generate_certificate_authority: Option<bool>,
    /// Only `renew-certificate`, the default, is supported; a cluster that asks for `replace-key` is refused.
    pub certificate_expiration_policy: Option<ExpirationPolicy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ExpirationPolicy {
    RenewCertificate,
    ReplaceKey,
}
