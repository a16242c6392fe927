//! Why a resource is not ready, and what in it has no effect. The variants' names are the conditions' reasons.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Creating,
    RollingUpdate,
    /// Nodes, replicas or volumes are being added or removed.
    Scaling,
    NodesNotReady,
    Hibernating,
    Hibernated,
    /// The pools, or the Kafka itself, may yet arrive.
    NoNodes,
    ClusterNotFound,
    ClusterNotReady,
    NamespaceTerminating,
    /// A listener waits for a load balancer, a router or a gateway.
    AddressPending,
    /// A request met a conflict, or an API server that is busy or away.
    Retrying,

    InvalidSpec,
    NotSupported,
    /// The Kafka does not allow this to the resource's namespace.
    NotAllowed,
    /// Going on would lose data.
    UnsafeChange,
    ResourceConflict,
    InvalidCertificate,
    SecretNotFound,
    PodCannotStart,
    RouteRejected,
    Unreachable,
    KafkaError,
    KubernetesError,
}

impl Reason {
    pub fn because(self, message: impl Into<String>) -> Problem {
        Problem { reason: self, message: message.into() }
    }

    /// Whether it waits for the nodes, of whose progress no watch tells.
    pub fn is_polled(self) -> bool {
        matches!(self, Reason::Scaling | Reason::RollingUpdate)
    }

    /// Whether the spec, or what it names, must change. Any other failure may pass by itself, as when a Secret arrives.
    pub fn is_refusal(self) -> bool {
        use Reason::*;
        self.is_failure() && !matches!(self, SecretNotFound | PodCannotStart | Unreachable | KubernetesError)
    }

    /// Whether somebody should look, as opposed to wait.
    pub fn is_failure(self) -> bool {
        use Reason::*;
        !matches!(
            self,
            Creating
                | RollingUpdate
                | Scaling
                | NodesNotReady
                | Hibernating
                | Hibernated
                | NoNodes
                | ClusterNotFound
                | ClusterNotReady
                | NamespaceTerminating
                | AddressPending
                | Retrying
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}: {message}")]
pub struct Problem {
    pub reason: Reason,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarningReason {
    NoEffect,
    ForbiddenConfig,
    UnusedConfig,
    MetadataVersion,
    DisruptionBudgetClosed,
    KafkaStorage,
    PvcResizingWarning,
    NoRack,
    CertificateExpiring,
    DamagedCertificate,
    ListenerCertificate,
    RetiredAuthority,
    Logging,
    ManagedByStrimzi,
    StrimziVolumes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub reason: WarningReason,
    pub message: String,
}

impl Warning {
    /// For the settings that a broker says it does not act on.
    pub fn unused_config(names: &[String]) -> Option<Warning> {
        WarningReason::UnusedConfig.about("the brokers do not act on these settings", names)
    }
}

impl WarningReason {
    /// One warning that lists all of `items`, if there are any.
    pub fn about(self, lead: &str, items: &[String]) -> Option<Warning> {
        (!items.is_empty()).then(|| Warning { reason: self, message: format!("{lead}: {}", items.join(", ")) })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Display for WarningReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
