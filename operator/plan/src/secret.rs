//! Reading Secrets, and the rules for those that the operator did not make.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use klamm_api::{DynamicObject, Group};
use serde_json::{Map, Value};

use crate::names::{MANAGED_BY, MANAGER, USER_MANAGER, is_reserved_secret, mark};
use crate::observed::label;
use crate::pki::store::Store;
use crate::{Problem, Reason};

/// What a Secret holds, by key.
pub(crate) type Entries = BTreeMap<String, Vec<u8>>;

pub(crate) fn bytes(secret: &DynamicObject, key: &str) -> Option<Vec<u8>> {
    STANDARD.decode(secret.data["data"][key].as_str()?).ok()
}

/// Empty if there is no such Secret or key.
pub(crate) fn text(secret: Option<&DynamicObject>, key: &str) -> String {
    String::from_utf8_lossy(&secret.and_then(|secret| bytes(secret, key)).unwrap_or_default()).into_owned()
}

pub(crate) fn keys(secret: &DynamicObject) -> impl Iterator<Item = &str> {
    secret.data["data"].as_object().into_iter().flat_map(|data| data.keys().map(String::as_str))
}

pub(crate) fn encode(entries: &Entries) -> Map<String, Value> {
    entries.iter().map(|(key, content)| (key.clone(), STANDARD.encode(content).into())).collect()
}

pub(crate) fn store(group: &Group, secret: Option<&DynamicObject>, (content, password): (&str, &str)) -> Store {
    secret.map_or_else(Store::default, |secret| Store {
        content: bytes(secret, content).unwrap_or_default(),
        password: text(Some(secret), password),
        seal: group.annotation(&secret.metadata, mark::STORE_SEAL).unwrap_or_default().to_owned(),
    })
}

/// Whether an annotation such as `force-renew` asks for something.
pub(crate) fn is_asked(group: &Group, secret: Option<&DynamicObject>, annotation: &str) -> bool {
    secret.is_some_and(|secret| crate::annotation::is_asked(group, &secret.metadata, annotation))
}

/// The Secret that a resource names. Whoever may write the resource gets to use its content, so the operator does not
/// lend its own access to keys that it guards, nor to a service account's token.
pub(crate) fn referenced<'a>(name: &str, found: Option<&'a DynamicObject>) -> Result<&'a DynamicObject, Problem> {
    let is_guarded = found.is_some_and(|secret| {
        matches!(label(&secret.metadata, MANAGED_BY), Some(MANAGER | USER_MANAGER))
            || secret.data["type"] == "kubernetes.io/service-account-token"
    });
    if is_guarded || is_reserved_secret(name) {
        let message =
            format!("Secret {name} belongs to a CA, a node, a user or a service account, and cannot be named");
        return Err(Reason::InvalidSpec.because(message));
    }
    found.ok_or_else(|| Reason::SecretNotFound.because(format!("there is no Secret named {name} in this namespace")))
}

/// An entry that is there, and is not empty.
pub(crate) fn required(secret: &DynamicObject, key: &str) -> Result<Vec<u8>, Problem> {
    let name = crate::observed::name(&secret.metadata);
    let missing = || Reason::SecretNotFound.because(format!("Secret {name} has nothing under the key {key}"));
    bytes(secret, key).filter(|content| !content.is_empty()).ok_or_else(missing)
}

/// Refuses to adopt a Secret that another object owns, or that is labelled as managed by none of `managers`.
pub(crate) fn require_unowned(secret: &DynamicObject, uid: &str, managers: &[&str]) -> Result<(), Problem> {
    let metadata = &secret.metadata;
    let owner = metadata.owner_references.iter().flatten().find(|owner| owner.uid != uid);
    let owner = owner.map(|owner| format!("another {} named {}", owner.kind, owner.name));
    let manager = label(metadata, MANAGED_BY).filter(|manager| !managers.contains(manager));
    match owner.as_deref().or(manager) {
        None => Ok(()),
        Some(other) => {
            let name = crate::observed::name(metadata);
            Err(Reason::ResourceConflict.because(format!("Secret {name} exists, and belongs to {other}")))
        }
    }
}

/// Whether the Kubernetes API could hold a Secret of this name. Any other would become part of a request's path.
pub(crate) fn is_name(name: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_part = |part: &str| {
        part.starts_with(is_edge) && part.ends_with(is_edge) && part.chars().all(|c| is_edge(c) || c == '-')
    };
    name.len() <= 253 && name.split('.').all(is_part)
}
