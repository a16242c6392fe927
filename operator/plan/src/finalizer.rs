//! The operator's finalizers.

use klamm_api::{DynamicObject, Group};
use serde_json::{Value, json};

/// The merge patch that adds or removes a finalizer, if one is needed. It fails on a resource that has changed, so it
/// neither drops another's finalizer nor lets go of a resource on the strength of an old status.
pub fn patch(group: &Group, resource: &DynamicObject, name: &str, is_wanted: bool) -> Option<Value> {
    let ours = group.key(name);
    let mut finalizers = resource.metadata.finalizers.clone().unwrap_or_default();
    if finalizers.contains(&ours) == is_wanted {
        return None;
    }
    finalizers.retain(|finalizer| *finalizer != ours);
    finalizers.extend(is_wanted.then_some(ours));
    Some(json!({ "metadata": { "resourceVersion": resource.metadata.resource_version, "finalizers": finalizers } }))
}
