//! Annotations that ask for something, such as `force-renew`, and go once it is done.

use klamm_api::{Group, ObjectMeta};
use serde_json::{Map, Value};

pub(crate) fn is_asked(group: &Group, metadata: &ObjectMeta, annotation: &str) -> bool {
    group.annotation(metadata, annotation).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

/// The annotations of a merge patch that takes it off, under whichever prefixes it was given.
pub(crate) fn removal(metadata: &ObjectMeta, annotation: &str) -> Map<String, Value> {
    let keys = metadata.annotations.iter().flatten().map(|(key, _)| key);
    let given = keys.filter(|key| key.split_once('/').is_some_and(|(_, name)| name == annotation));
    given.map(|key| (key.clone(), Value::Null)).collect()
}
