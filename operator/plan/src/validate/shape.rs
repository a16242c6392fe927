//! Checks the pieces of Kubernetes objects that users write into a resource, whose schema lets anything through.

use klamm_api::{DynamicObject, Group, Kind, guarded_parts, spec_of};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::invalid;
use crate::Problem;
use crate::names::MANAGED_BY;

/// Labels of Kubernetes' own by which a Service or a node finds a pod.
const POD_LABELS: [&str; 3] =
    ["apps.kubernetes.io/pod-index", "controller-revision-hash", "statefulset.kubernetes.io/pod-name"];

/// The value as Kubernetes would store it. A misspelt field is refused: it may be the one that keeps somebody out.
pub(super) fn checked<T: DeserializeOwned + Serialize>(path: &str, given: &Value) -> Result<Value, Problem> {
    let read =
        T::deserialize(given).and_then(serde_json::to_value).map_err(|error| invalid(format!("{path}: {error}")))?;
    match first_unknown(given, &read) {
        Some(field) => Err(invalid(format!("{path}{field} is no field of Kubernetes"))),
        None => Ok(read),
    }
}

/// Refuses what the CRD keeps in the guarded parts, and `spec` has not read.
pub(crate) fn refuse_unread(kind: Kind, resource: &DynamicObject, spec: &impl Serialize) -> Result<(), Problem> {
    let (given, read) = (json!({ "spec": spec_of::<Value>(resource).unwrap_or_default() }), json!({ "spec": spec }));
    for path in guarded_parts(kind) {
        let [given, read] = [&given, &read].map(|root| path.split('.').fold(root, |value, name| &value[name]));
        if let Some(field) = first_unknown(given, read) {
            return Err(invalid(format!("{path}{field} is an unknown field")));
        }
    }
    Ok(())
}

/// The path, from its leading dot or bracket, of a field that was lost in reading.
pub(crate) fn first_unknown(given: &Value, read: &Value) -> Option<String> {
    match given {
        Value::Object(fields) => fields.iter().filter(|(_, value)| !value.is_null()).find_map(|(name, value)| {
            let below = read.get(name).map_or(Some(String::new()), |read| first_unknown(value, read))?;
            Some(format!(".{name}{below}"))
        }),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| first_unknown(item, &read[index]).map(|below| format!("[{index}]{below}"))),
        _ => None,
    }
}

/// The operator selects on its labels and acts on its annotations: `manual-rolling-update` in a pod template would
/// restart the pods for ever.
pub(super) fn refuse_own_keys<'a>(
    group: &Group,
    path: &str,
    keys: impl IntoIterator<Item = &'a String>,
) -> Result<(), Problem> {
    match keys.into_iter().find(|key| group.is_own_key(key) || *key == MANAGED_BY || POD_LABELS.contains(&key.as_str()))
    {
        Some(key) => Err(invalid(format!("{path} cannot set {key}, which the operator relies on"))),
        None => Ok(()),
    }
}
