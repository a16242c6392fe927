//! The names, ports and keys that users and their tools rely on. They are Strimzi's wherever it has the same thing.

use crate::model::NodeId;

pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const MANAGER: &str = "klamm-operator";
/// Of the users' Secrets, which a pass over their cluster would otherwise have to list.
pub const USER_MANAGER: &str = "klamm-user-operator";
pub const CONTAINER: &str = "kafka";
pub(crate) const NODE_SECRET_SUFFIX: &str = "-node-certs";

/// The variables that the operator sets in the container. A node takes the last for the name of its machine.
pub(crate) const NODE_ID_VARIABLE: &str = "NODE_ID";
pub(crate) const MACHINE_VARIABLES: [&str; 3] = ["KLAMM_MACHINE_NAME", "KLAMM_MACHINE_IP", "KLAMM_MACHINE"];

/// Its name in the brokers' settings.
pub(crate) const REPLICATION_LISTENER: &str = "REPLICATION-9091";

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
    /// Beside a replaced cluster CA's key: that key, as certified by the one before.
    pub const CA_VOUCHER: &str = "ca-cross-signed.crt";
    pub const CLIENTS_CA: &str = "clients-ca.crt";
    pub const USER_CERTIFICATE: &str = "user.crt";
    pub const USER_KEY: &str = "user.key";
    pub const USER_STORE: &str = "user.p12";
    pub const USER_STORE_PASSWORD: &str = "user.password";
    pub const PASSWORD: &str = "password";
    pub const JAAS: &str = "sasl.jaas.config";
    /// For a user in another namespace than its Kafka. With a dot and a listener's name, the first two are that one's.
    pub const BOOTSTRAP: &str = "bootstrap.servers";
    pub const PROTOCOL: &str = "security.protocol";
    pub const TRUST: &str = "cluster-ca.crt";
    pub const TRUST_STORE: &str = "cluster-ca.p12";
    pub const TRUST_STORE_PASSWORD: &str = "cluster-ca.password";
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
    pub const CA_KEY_GENERATION: &str = "ca-key-generation";
    pub const FORCE_RENEW: &str = "force-renew";
    pub const FORCE_REPLACE: &str = "force-replace";
    /// On a Secret with a PKCS#12 store: a hash that shows the store to be current.
    pub const STORE_SEAL: &str = "store-hash";
    /// The same for the trust store in a user's Secret.
    pub const TRUST_STORE_SEAL: &str = "trust-store-hash";
    /// On the operator's Secret, until every node has confirmed its newest certificates.
    pub const ROTATION: &str = "certificate-rotation";
    /// On the operator's Secret: the newest clients CA that every node trusts.
    pub const CLIENTS_CA_LOADED: &str = "clients-ca-loaded";
    /// On a pod whose certificates are behind. Each change has the kubelet refresh its files.
    pub const REMINDER: &str = "certificate-reminder";
    /// On what leads to the brokers through a listener that is not `internal`.
    pub const LISTENER: &str = "listener";
    pub const LISTENER_TYPE: &str = "listener-type";
    /// On a pod: a hash of the addresses and the rack that its file should have.
    pub const PLACEMENT: &str = "placement-hash";
    /// On a pod whose addresses or rack have changed: those that it runs with.
    pub const STARTED_WITH: &str = "started-with";
    /// On a claim or a CA's Secret: the labels and annotations that it has from a template.
    pub const TEMPLATE: &str = "template";
    /// On every object: a hash of what was last applied.
    pub const APPLIED: &str = "applied-hash";
    /// On a pool's ConfigMap and StatefulSet: what it runs.
    pub const RECORD: &str = "pool";
    /// On the claim of a node that has been drained: whether it is kept or deleted.
    pub const RETIRED: &str = "retired";
}

/// Whether a Secret is named like that of a CA, of nodes or of the operator, in whichever cluster.
pub(crate) fn is_reserved_secret(name: &str) -> bool {
    let authority = name.strip_suffix("-cert").unwrap_or(name);
    ["-cluster-ca", "-clients-ca"].iter().any(|suffix| authority.ends_with(suffix))
        || [NODE_SECRET_SUFFIX, "-cluster-operator-certs"].iter().any(|suffix| name.ends_with(suffix))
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

    pub fn network_policy(&self) -> String {
        format!("{}-network-policy-kafka", self.cluster)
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
        format!("{}-{pool}{NODE_SECRET_SUFFIX}", self.cluster)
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
