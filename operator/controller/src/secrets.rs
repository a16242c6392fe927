//! Secrets that are found by name and not by label: reading them, and hearing when they change.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use klamm_api::Kind;
use klamm_plan::ObjectKind;
use klamm_plan::names::Names;
use kube::api::{Api, DynamicObject, ObjectMeta};

use crate::context::{ApiError, Context, Doing};

/// A namespace and a name.
pub type SecretName = (String, String);

/// The Secrets on which the passes of each kind depend. A pass names them before it reads them, so no change is lost.
#[derive(Default)]
pub struct Followed(RefCell<BTreeMap<(&'static str, Names), Interest>>);

#[derive(Default)]
struct Interest {
    secrets: BTreeSet<SecretName>,
    changed: BTreeSet<SecretName>,
}

impl Followed {
    /// Gives those that have changed since the last call.
    pub fn set(&self, kind: Kind, names: &Names, secrets: BTreeSet<SecretName>) -> BTreeSet<SecretName> {
        let (key, mut all) = ((kind.name(), names.clone()), self.0.borrow_mut());
        let before = all.remove(&key).unwrap_or_default();
        if !secrets.is_empty() {
            all.insert(key, Interest { secrets, changed: BTreeSet::new() });
        }
        before.changed
    }

    /// Notes a change, and gives the clusters that need a pass for it.
    pub fn touch(&self, kind: Kind, secret: ObjectMeta) -> Vec<Names> {
        let secret = (secret.namespace.unwrap_or_default(), secret.name.unwrap_or_default());
        let mut woken = Vec::new();
        for ((of, names), interest) in self.0.borrow_mut().iter_mut() {
            if *of == kind.name() && interest.secrets.contains(&secret) {
                interest.changed.insert(secret.clone());
                woken.push(names.clone());
            }
        }
        woken
    }
}

pub fn api(context: &Context, namespace: &str) -> Api<DynamicObject> {
    Api::namespaced_with(context.client.clone(), namespace, &ObjectKind::Secret.resource())
}

/// Those that exist, by name.
pub async fn read(
    context: &Context,
    namespace: &str,
    names: impl IntoIterator<Item = &str>,
) -> Result<BTreeMap<String, DynamicObject>, ApiError> {
    let api = api(context, namespace);
    let read = async |name: &str| {
        let found = api.get_opt(name).await.doing(format_args!("read Secret {name}"))?;
        Ok(found.map(|secret| (name.to_owned(), secret)))
    };
    Ok(try_join_all(names.into_iter().map(read)).await?.into_iter().flatten().collect())
}
