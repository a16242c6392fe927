//! The names, ports and keys that users and their tools rely on. They are Strimzi's wherever it has the same thing.

use crate::model::NodeId;

pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const MANAGER: &str = "klamm-operator";
pub const CONTAINER: &str = "kafka";

pub const CONTROL_PORT: u16 = 9090;
pub const REPLICATION_PORT: u16 = 9091;
pub const HTTP_PORT: u16 = 9404;
pub(crate) const CONTROL_PORT_NAME: &str = "tcp-ctrlplane";
pub(crate) const REPLICATION_PORT_NAME: &str = "tcp-replication";
pub(crate) const HTTP_PORT_NAME: &str = "tcp-prometheus";

/// The keys of Secrets.
pub mod key {
    pub const CA_KEY: &str = "ca.key";
    pub const CA_CERTIFICATE: &str = "ca.crt";
    pub const CA_STORE: &str = "ca.p12";
    pub const CA_STORE_PASSWORD: &str = "ca.password";
    pub const OPERATOR_CERTIFICATE: &str = "cluster-operator.crt";
    pub const OPERATOR_KEY: &str = "cluster-operator.key";
}

/// The labels and annotations that the operator writes and reads back, without the group's prefix.
pub(crate) mod mark {
    pub const POOL: &str = "pool-name";
    pub const BROKER_ROLE: &str = "broker-role";
    pub const CONTROLLER_ROLE: &str = "controller-role";
    /// On a pod template: a hash of the rest of it.
    pub const REVISION: &str = "revision";
    pub const CONFIGURATION: &str = "configuration-hash";
    pub const CERTIFICATES: &str = "server-cert-hash";
    pub const CA_GENERATION: &str = "ca-cert-generation";
    /// On every object: a hash of what was last applied.
    pub const APPLIED: &str = "applied-hash";
    /// On a StatefulSet: what cannot change without losing data.
    pub const STORAGE: &str = "storage";
    pub const VOTERS: &str = "voters";
}

/// Names a cluster, and so everything in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Names {
    pub namespace: String,
    pub cluster: String,
}

impl Names {
    /// The ServiceAccount and the PodDisruptionBudget.
    pub fn kafka(&self) -> String {
        format!("{}-kafka", self.cluster)
    }

    pub fn bootstrap_service(&self) -> String {
        format!("{}-kafka-bootstrap", self.cluster)
    }

    pub fn headless_service(&self) -> String {
        format!("{}-kafka-brokers", self.cluster)
    }

    pub fn ca_key_secret(&self) -> String {
        format!("{}-cluster-ca", self.cluster)
    }

    pub fn ca_certificate_secret(&self) -> String {
        format!("{}-cluster-ca-cert", self.cluster)
    }

    pub fn operator_secret(&self) -> String {
        format!("{}-cluster-operator-certs", self.cluster)
    }

    pub fn stateful_set(&self, pool: &str) -> String {
        format!("{}-{pool}", self.cluster)
    }

    pub fn config_map(&self, pool: &str) -> String {
        format!("{}-{pool}-config", self.cluster)
    }

    /// The suffix keeps a pool named `cluster-ca` from taking the place of the CA's key.
    pub fn node_secret(&self, pool: &str) -> String {
        format!("{}-{pool}-node-certs", self.cluster)
    }

    pub fn pod(&self, pool: &str, node: NodeId) -> String {
        format!("{}-{pool}-{node}", self.cluster)
    }

    pub fn claim(&self, volume: &str, pool: &str, node: NodeId) -> String {
        format!("{volume}-{}", self.pod(pool, node))
    }

    pub fn service_host(&self, service: &str) -> String {
        format!("{service}.{}.svc", self.namespace)
    }

    pub fn pod_host(&self, pod: &str) -> String {
        format!("{pod}.{}", self.service_host(&self.headless_service()))
    }
}

impl std::fmt::Display for Names {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.cluster)
    }
}
