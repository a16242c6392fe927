//! What the Kubernetes API held when a pass began.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use klamm_api::{ApiResource, DynamicObject, Group, ObjectMeta};

use crate::model::Roles;
use crate::names::{Names, mark};
use crate::reach::Surroundings;

#[derive(Clone, Debug)]
pub struct Observed {
    pub kafka: DynamicObject,
    /// Those that are bound to this Kafka.
    pub pools: Vec<DynamicObject>,
    /// Those that match [`crate::selector`], by name.
    pub objects: BTreeMap<(ObjectKind, String), DynamicObject>,
    /// Those that match [`crate::selector`].
    pub pods: Vec<Pod>,
    /// All in the namespace, since a StatefulSet mounts a claim by its name, whoever made it.
    pub claims: Vec<PersistentVolumeClaim>,
    /// Those of [`crate::security::secrets_to_read`] that exist, by name.
    pub named_secrets: BTreeMap<String, DynamicObject>,
    /// The ConfigMap of [`crate::logging_config_map`], if it exists.
    pub logging: Option<DynamicObject>,
    pub heard: Heard,
    pub surroundings: Surroundings,
}

/// What the nodes said before the plan was made. A part stays empty if nobody asked, or nobody answered.
#[derive(Clone, Debug, Default)]
pub struct Heard {
    pub certificates: crate::security::Loaded,
    /// The partitions that have no in-sync replica to spare.
    pub shortages: Option<Vec<String>>,
}

/// The kinds of object that the operator makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectKind {
    Secret,
    ConfigMap,
    ServiceAccount,
    Service,
    PodDisruptionBudget,
    StatefulSet,
    NetworkPolicy,
    Ingress,
    Route,
    TlsRoute,
}

impl ObjectKind {
    /// What stands before a listener's Services. Not every Kubernetes has all of these.
    pub const ROUTES: [ObjectKind; 3] = [ObjectKind::Ingress, ObjectKind::Route, ObjectKind::TlsRoute];

    /// Those that every cluster has.
    pub const ALL: [ObjectKind; 7] = {
        use ObjectKind::*;
        [Secret, ConfigMap, ServiceAccount, Service, PodDisruptionBudget, NetworkPolicy, StatefulSet]
    };

    pub fn resource(self) -> ApiResource {
        let group = match self {
            ObjectKind::StatefulSet => "apps",
            ObjectKind::PodDisruptionBudget => "policy",
            ObjectKind::NetworkPolicy | ObjectKind::Ingress => "networking.k8s.io",
            ObjectKind::Route => "route.openshift.io",
            ObjectKind::TlsRoute => "gateway.networking.k8s.io",
            _ => "",
        };
        let plural = match self {
            ObjectKind::NetworkPolicy => "networkpolicies".to_owned(),
            ObjectKind::Ingress => "ingresses".to_owned(),
            _ => format!("{self}s").to_lowercase(),
        };
        ApiResource {
            group: group.to_owned(),
            version: "v1".to_owned(),
            api_version: if group.is_empty() { "v1".to_owned() } else { format!("{group}/v1") },
            kind: self.to_string(),
            plural,
        }
    }
}

impl fmt::Display for ObjectKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ObjectKind::TlsRoute => f.write_str("TLSRoute"),
            _ => fmt::Debug::fmt(self, f),
        }
    }
}

impl Observed {
    pub fn names(&self) -> Names {
        let metadata = &self.kafka.metadata;
        Names { namespace: metadata.namespace.clone().unwrap_or_default(), cluster: name(metadata).to_owned() }
    }

    pub(crate) fn object(&self, kind: ObjectKind, name: &str) -> Option<&DynamicObject> {
        self.objects.get(&(kind, name.to_owned()))
    }

    pub(crate) fn stateful_sets(&self) -> impl Iterator<Item = &DynamicObject> {
        self.objects.iter().filter(|((kind, _), _)| *kind == ObjectKind::StatefulSet).map(|(_, set)| set)
    }

    pub(crate) fn claim(&self, wanted: &str) -> Option<&ObjectMeta> {
        self.whole_claim(wanted).map(|claim| &claim.metadata)
    }

    pub(crate) fn whole_claim(&self, wanted: &str) -> Option<&PersistentVolumeClaim> {
        self.claims.iter().find(|claim| name(&claim.metadata) == wanted)
    }

    /// Whether this Kafka has ever reported its cluster's id.
    pub fn has_been_ready(&self) -> bool {
        self.kafka.data["status"]["clusterId"].is_string()
    }

    /// The cluster's own, or anybody's that was read by name.
    pub(crate) fn secret(&self, name: &str) -> Option<&DynamicObject> {
        self.object(ObjectKind::Secret, name).or_else(|| self.named_secrets.get(name))
    }

    pub fn secret_bytes(&self, secret: &str, key: &str) -> Option<Vec<u8>> {
        crate::secret::bytes(self.object(ObjectKind::Secret, secret)?, key)
    }
}

pub(crate) fn name(metadata: &ObjectMeta) -> &str {
    metadata.name.as_deref().unwrap_or_default()
}

pub(crate) fn label<'a>(metadata: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    metadata.labels.as_ref()?.get(key).map(String::as_str)
}

/// The roles that a StatefulSet or a pod was made with.
pub(crate) fn roles(group: &Group, metadata: &ObjectMeta) -> Option<Roles> {
    let has = |role| group.label(metadata, role) == Some("true");
    Roles::new(has(mark::BROKER_ROLE), has(mark::CONTROLLER_ROLE))
}
