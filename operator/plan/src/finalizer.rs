//! The operator's finalizers.

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use klamm_api::{DynamicObject, Group, Kind, ObjectMeta};
use serde_json::{Value, json};

use crate::{topic, user};

/// The kinds that get a finalizer, and its name.
pub const GUARDED: [(Kind, &str); 2] = [(Kind::KafkaTopic, topic::FINALIZER), (Kind::KafkaUser, user::FINALIZER)];

/// On the RoleBinding that lets the operator remove the others. It is the same in every API group, since the binding
/// outlasts a change of group.
const RIGHTS: &str = "klamm.io/operator-rights";

/// Long enough for an election or a restart, so that only a cluster which stays away keeps a deleted topic.
const PATIENCE: SignedDuration = SignedDuration::from_secs(30);

/// The merge patch that adds or removes a finalizer, if one is needed. It fails on a resource that has changed, so it
/// neither drops another's finalizer nor lets go of a resource on the strength of an old status.
pub fn patch(group: &Group, resource: &DynamicObject, name: &str, is_wanted: bool) -> Option<Value> {
    patch_of(&resource.metadata, &group.key(name), is_wanted)
}

/// Like [`patch`], for a finalizer's whole key.
pub fn patch_of(metadata: &ObjectMeta, key: &str, is_wanted: bool) -> Option<Value> {
    if bears(metadata, key) == is_wanted {
        return None;
    }
    let others = metadata.finalizers.iter().flatten().map(String::as_str).filter(|finalizer| *finalizer != key);
    let finalizers: Vec<&str> = others.chain(is_wanted.then_some(key)).collect();
    Some(json!({ "metadata": { "resourceVersion": metadata.resource_version, "finalizers": finalizers } }))
}

pub fn bears(metadata: &ObjectMeta, key: &str) -> bool {
    metadata.finalizers.iter().flatten().any(|finalizer| finalizer == key)
}

/// Keeps the RoleBinding for as long as a resource of its namespace needs the operator, and no longer: then nothing is
/// left to hang if the operator goes. Kubernetes takes no new finalizer on an object that is being deleted.
pub fn hold_rights(binding: &ObjectMeta, is_needed: bool) -> Option<Value> {
    patch_of(binding, RIGHTS, is_needed).filter(|_| !is_needed || binding.deletion_timestamp.is_none())
}

/// Whether a deletion has waited for its cluster for as long as a namespace may be held up.
pub fn is_overdue(metadata: &ObjectMeta, now: Timestamp) -> bool {
    metadata.deletion_timestamp.as_ref().is_some_and(|since| now.duration_since(since.0) >= PATIENCE)
}
