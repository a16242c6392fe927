//! What the Kubernetes API held when a pass began.

use std::collections::BTreeMap;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::api::core::v1::Pod;
use klamm_api::{ApiResource, DynamicObject, Group, ObjectMeta};

use crate::model::Roles;
use crate::names::{Names, mark};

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
    pub claims: Vec<ObjectMeta>,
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
}

impl ObjectKind {
    pub const ALL: [ObjectKind; 6] = {
        use ObjectKind::*;
        [Secret, ConfigMap, ServiceAccount, Service, PodDisruptionBudget, StatefulSet]
    };

    pub fn resource(self) -> ApiResource {
        let group = match self {
            ObjectKind::StatefulSet => "apps",
            ObjectKind::PodDisruptionBudget => "policy",
            _ => "",
        };
        ApiResource {
            group: group.to_owned(),
            version: "v1".to_owned(),
            api_version: if group.is_empty() { "v1".to_owned() } else { format!("{group}/v1") },
            kind: self.to_string(),
            plural: format!("{self}s").to_lowercase(),
        }
    }
}

impl fmt::Display for ObjectKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl Observed {
    pub(crate) fn names(&self) -> Names {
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
        self.claims.iter().find(|claim| name(claim) == wanted)
    }

    pub(crate) fn secret_bytes(&self, secret: &str, key: &str) -> Option<Vec<u8>> {
        STANDARD.decode(self.object(ObjectKind::Secret, secret)?.data["data"][key].as_str()?).ok()
    }

    pub(crate) fn secret_text(&self, secret: &str, key: &str) -> Option<String> {
        self.secret_bytes(secret, key).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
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
