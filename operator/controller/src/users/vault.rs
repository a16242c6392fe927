//! Reads and writes the users' Secrets.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use klamm_api::Kind;
use klamm_plan::names::{MANAGER, Names};
use klamm_plan::user::{self, ClientsCa, Proof, Realm, SecretWrite, Task, WantedUser};
use klamm_plan::{Problem, Reason};
use kube::ResourceExt;
use kube::api::{Api, DeleteParams, DynamicObject, ListParams, Patch, PatchParams, Preconditions};
use tokio::sync::Mutex;
use tokio::task::yield_now;

use super::{BATCH, Job};
use crate::context::{ApiError, Context, Doing};
use crate::secrets::{self, SecretName};

pub(super) struct Vault<'a> {
    context: &'a Context,
    realm: Option<&'a Realm>,
    clients_ca: Result<ClientsCa, Problem>,
    /// The users' own, where one listing is cheaper than reading each.
    listed: BTreeMap<SecretName, DynamicObject>,
    /// The Lease is renewed on this thread, and a whole batch of signatures in one go could outlast it.
    turn: Mutex<()>,
}

impl<'a> Vault<'a> {
    /// What cannot be read fails the users that need it, and holds up no deletion.
    pub async fn open(context: &'a Context, names: &Names, realm: Option<&'a Realm>, due: &[&Job<'_>]) -> Vault<'a> {
        let unread = Reason::ClusterNotReady.because("the clients CA has not been read");
        let mut vault =
            Vault { context, realm, clients_ca: Err(unread), listed: BTreeMap::new(), turn: Mutex::new(()) };
        let Some(realm) = realm else { return vault };
        if due.iter().any(|(_, task)| matches!(task, Task::Sync(wanted) if wanted.needs_clients_ca())) {
            let found = secrets::read(context, &names.namespace, realm.secrets().iter().map(String::as_str)).await;
            vault.clients_ca = found
                .map_err(Problem::from)
                .and_then(|found| realm.clients_ca(|name| found.get(name), Timestamp::now()));
        }
        let mut counts = BTreeMap::<String, usize>::new();
        for (resource, _) in due.iter().filter(|(_, task)| matches!(task, Task::Sync(_))) {
            *counts.entry(resource.namespace().unwrap_or_default()).or_default() += 1;
        }
        for (namespace, _) in counts.into_iter().filter(|(_, count)| *count > BATCH) {
            let listed = secrets::api(context, &namespace).list(&ListParams::default().labels(&realm.selector())).await;
            // Without the listing, each is read by itself, and that reports the error.
            for mut secret in listed.into_iter().flatten() {
                secret.metadata.managed_fields = None;
                vault.listed.insert((namespace.clone(), secret.name_any()), secret);
            }
        }
        vault
    }

    /// Brings a user's Secret up to date, and gives what it then holds.
    pub async fn settle(&self, resource: &DynamicObject, user: &WantedUser) -> Result<Proof, Problem> {
        let realm = self.realm.ok_or_else(|| Reason::ClusterNotReady.because("the Kafka's spec is refused"))?;
        let namespace = resource.namespace().unwrap_or_default();
        let listed = |name: &str| self.listed.get(&(namespace.clone(), name.to_owned()));
        let read =
            secrets::read(self.context, &namespace, user.secrets().filter(|name| listed(name).is_none())).await?;
        let find = |name: &str| listed(name).or_else(|| read.get(name));
        let turn = self.turn.lock().await;
        yield_now().await;
        let credentials = user::credentials(realm, user, find, &self.clients_ca, Timestamp::now())?;
        drop(turn);
        let api = secrets::api(self.context, &namespace);
        for write in credentials.writes {
            make(&api, write, find(&user.secret)).await?;
        }
        if let Some(note) = credentials.renewal {
            self.context.announce(Kind::KafkaUser, resource, "CertificateIssued", &note).await;
        }
        Ok(credentials.proof)
    }
}

async fn make(api: &Api<DynamicObject>, write: SecretWrite, live: Option<&DynamicObject>) -> Result<(), ApiError> {
    match write {
        SecretWrite::Apply(mut object) => {
            // A password that somebody stored since the Secret was read must not be overwritten with the old one.
            if let Some(version) = live.and_then(ResourceExt::resource_version) {
                object.body["metadata"]["resourceVersion"] = version.into();
            }
            let (params, patch) = (PatchParams::apply(MANAGER).force(), Patch::Apply(&object.body));
            let applied = api.patch_metadata(&object.name, &params, &patch).await;
            applied.map(drop).doing(format_args!("apply Secret {}", object.name))
        }
        SecretWrite::Patch { name, patch } => {
            let patched = api.patch_metadata(&name, &PatchParams::default(), &Patch::Merge(patch)).await;
            patched.map(drop).doing(format_args!("patch Secret {name}"))
        }
        SecretWrite::Delete { name, uid } => {
            let params =
                DeleteParams::default().preconditions(Preconditions { uid: Some(uid), resource_version: None });
            api.delete(&name, &params).await.map(drop).doing(format_args!("delete Secret {name}"))
        }
    }
}
