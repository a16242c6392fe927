//! Klamm's custom resources. `crds/`, the chart's CRDs and `docs/reference.md` are generated from these types.
//!
//! The API group is chosen at run time, so no type here implements `kube::Resource`: objects are read as
//! `DynamicObject`s through [`Group::resource`] and parsed one at a time, which lets a malformed one fail alone.

pub mod crd;
mod group;
mod guarded;
mod kafka;
mod listener;
mod pool;
mod reference;
mod scaling;
mod security;
mod status;
mod storage;
pub mod strimzi;
mod telemetry;
mod template;
mod tenancy;
mod topic;
mod user;
mod value;
mod written;

pub use group::{Group, Kind};
pub use guarded::guarded_parts;
pub use kafka::{KafkaSpec, NodesSpec};
pub use kube::core::{ApiResource, DynamicObject, ObjectMeta};
pub use listener::{BrokerConfiguration, EntranceConfiguration, Listener, ListenerConfiguration, ListenerType};
pub use pool::{KafkaNodePoolSpec, MAX_POOL_SIZE, Resources, Role};
pub use scaling::{ReplicasChange, ReplicasChangeState, ScalingStatus};
pub use security::{
    Authorization, CertificateAuthority, ExpirationPolicy, ListenerAuthentication, SecretKeyPair, TrustedCertificates,
};
pub use status::{
    CertificateExpiration, Condition, KafkaNodePoolStatus, KafkaStatus, KafkaTopicStatus, ListenerAddress,
    ListenerStatus, PoolReference,
};
pub use storage::{MetadataPlacement, Storage, StorageType, Volume};
pub use telemetry::{ConfigMapKey, KafkaExporter, Logging, LoggingType, MetricsConfig, MetricsType};
pub use template::{Rack, RackType, Template};
pub use tenancy::AllowedNamespace;
pub use topic::KafkaTopicSpec;
pub use user::{
    AclOperation, AclPatternType, AclResourceType, AclRule, AclType, KafkaUserSpec, KafkaUserStatus,
    UserAuthenticationType, UserQuotas, UserSecretMetadata,
};
pub use value::{Formula, Opaque, Quantity, Settings};

use serde::de::DeserializeOwned;

/// An object's spec. An absent one reads as empty, since every field of a `KafkaTopic` is optional.
pub fn spec_of<T: DeserializeOwned>(object: &DynamicObject) -> Result<T, serde_json::Error> {
    let mut spec = object.data.get("spec").filter(|spec| !spec.is_null()).cloned().unwrap_or(serde_json::json!({}));
    written::normalize(&mut spec);
    serde_json::from_value(spec)
}

/// An object's status. An unreadable one reads as empty, and is replaced by the next report.
pub fn status_of<T: DeserializeOwned + Default>(object: &DynamicObject) -> T {
    object.data.get("status").and_then(|status| T::deserialize(status).ok()).unwrap_or_default()
}
