//! Secrets that are found by name and not by label: reading them, and hearing when they change.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use futures::{Stream, StreamExt, stream};
use klamm_api::Kind;
use klamm_plan::ObjectKind;
use klamm_plan::names::Names;
use kube::api::{Api, DynamicObject, ObjectMeta};
use tokio::sync::Notify;

use crate::context::{ApiError, Context, Doing};

/// A namespace and a name.
pub type SecretName = (String, String);

/// The Secrets on which the passes of each kind depend. A pass names them before it reads them, so no change is lost.
#[derive(Default)]
pub struct Followed {
    interests: RefCell<BTreeMap<(&'static str, Names), Interest>>,
    /// The clusters whose users have yet to hear of a change. One watch serves both kinds.
    due_for_users: RefCell<BTreeSet<Names>>,
    bell: Notify,
}

#[derive(Default)]
struct Interest {
    secrets: BTreeSet<SecretName>,
    changed: BTreeSet<SecretName>,
}

impl Followed {
    /// Gives those that have changed since the last call.
    pub fn set(&self, kind: Kind, names: &Names, secrets: BTreeSet<SecretName>) -> BTreeSet<SecretName> {
        let (key, mut all) = ((kind.name(), names.clone()), self.interests.borrow_mut());
        let before = all.remove(&key).unwrap_or_default();
        if !secrets.is_empty() {
            all.insert(key, Interest { secrets, changed: BTreeSet::new() });
        }
        before.changed
    }

    /// Notes a change, and gives the Kafkas that need a pass for it.
    pub fn touch(&self, secret: ObjectMeta) -> Vec<Names> {
        let secret = (secret.namespace.unwrap_or_default(), secret.name.unwrap_or_default());
        let mut woken = Vec::new();
        let mut interests = self.interests.borrow_mut();
        for ((kind, names), interest) in interests.iter_mut().filter(|(_, it)| it.secrets.contains(&secret)) {
            interest.changed.insert(secret.clone());
            if *kind == Kind::KafkaUser.name() {
                self.due_for_users.borrow_mut().insert(names.clone());
                self.bell.notify_one();
            } else {
                woken.push(names.clone());
            }
        }
        woken
    }

    /// The clusters whose users need a pass for a change. It has one reader.
    pub fn wakes_for_users(&self) -> impl Stream<Item = Names> + '_ {
        stream::repeat(()).then(|()| self.bell.notified()).flat_map(|()| stream::iter(self.due_for_users.take()))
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
