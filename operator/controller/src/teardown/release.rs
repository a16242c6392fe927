//! Takes the finalizers off everything that the operator is about to lose. The topics and users themselves stay in
//! their clusters, and the next operator puts the finalizers back. No pass may run meanwhile, or it would do that.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{anyhow, bail};
use futures::future::join_all;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::rbac::v1::RoleBinding;
use klamm_api::Kind;
use klamm_plan::finalizer::{self, GUARDED};
use klamm_plan::names::Names;
use klamm_plan::strimzi;
use kube::api::{Api, DynamicObject, ListParams, ObjectMeta, Patch, PatchParams};
use serde_json::json;
use tokio::sync::oneshot;
use tokio::time::timeout;
use tracing::{info, warn};

use super::{is_terminating, rights};
use crate::context::{ApiError, Context, Doing};
use crate::leader::Election;
use crate::options::Options;
use crate::watch::{Scope, api, cluster_of};

/// How many resources are listed, and then written at once.
const PAGE: u32 = 64;
/// Less than a pod's grace period.
const LEAVE_LIMIT: Duration = Duration::from_secs(25);

/// For a leader that has been told to stop. An ordinary restart changes nothing.
pub async fn leave(context: &Context, options: &Options) {
    let leave = async {
        let (mut scopes, home) = (options.scopes(), Scope::Namespace(options.namespace.clone()));
        let is_last = is_terminating(context, &options.namespace).await;
        // If time runs out, the namespace that is waiting must have had its turn.
        if scopes == [Scope::All] && is_last {
            scopes.push(home.clone());
        }
        scopes.sort_by_key(|scope| *scope != home);
        for scope in &scopes {
            if let Err(error) = leave_scope(context, options, scope, is_last).await {
                warn!("while stopping: {error}");
            }
        }
    };
    if timeout(LEAVE_LIMIT, leave).await.is_err() {
        warn!("finalizers may be left: removing them took more than {LEAVE_LIMIT:?}");
    }
}

/// For the chart's hook: stops the operator, and takes its place.
pub async fn uninstall(context: &Context, options: &Options, election: &Election, name: &str) -> anyhow::Result<()> {
    let deployments = Api::<Deployment>::namespaced(context.client.clone(), &options.namespace);
    let none = Patch::Merge(json!({ "spec": { "replicas": 0 } }));
    match deployments.patch_scale(name, &PatchParams::default(), &none).await {
        Err(kube::Error::Api(status)) if status.is_not_found() => {}
        scaled => drop(scaled.doing(format_args!("stop Deployment {name}")).map_err(|error| anyhow!("{error}"))?),
    }
    let (done, ended) = oneshot::channel();
    let work = async {
        let mut errors = Vec::new();
        for scope in &options.scopes() {
            errors.extend(leave_scope(context, options, scope, true).await.err().map(|error| error.to_string()));
        }
        let _ = done.send(errors);
    };
    let errors = tokio::select! {
        lost = election.lead(work) => bail!("{lost}"),
        errors = ended => errors?,
    };
    election.resign().await;
    if errors.is_empty() { Ok(()) } else { Err(anyhow!(errors.join("; "))) }
}

/// Unless this is the last operator, only a namespace whose RoleBinding is being deleted may have no other.
async fn leave_scope(context: &Context, options: &Options, scope: &Scope, is_last: bool) -> Result<(), ApiError> {
    let binding = async || {
        let (Scope::Namespace(namespace), Some(name)) = (scope, &options.rights_binding) else { return Ok(None) };
        let found = Api::<RoleBinding>::namespaced(context.client.clone(), namespace).get_metadata(name).await;
        within_reach(found.map(|binding| binding.metadata).doing(format_args!("read RoleBinding {name}")))
    };
    if !is_last && binding().await?.is_none_or(|binding| binding.deletion_timestamp.is_none()) {
        return Ok(());
    }
    let mut release = Release { context, is_strimzis: BTreeMap::new() };
    for (kind, name) in GUARDED {
        let key = context.group().key(name);
        while within_reach(release.sweep(scope, kind, &key).await)? == Some(Sweep::Outdated) {}
    }
    match binding().await? {
        Some(binding) => rights::set_hold(context, &binding, false).await.map(drop),
        None => Ok(()),
    }
}

/// `None` where the namespace, the CRD or the object is gone already.
fn within_reach<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(error) if error.is_forbidden() || error.is_not_found() => Ok(None),
        result => result.map(Some),
    }
}

struct Release<'a> {
    context: &'a Context,
    /// In its own API group, Strimzi's finalizers have the names of ours.
    is_strimzis: BTreeMap<Names, bool>,
}

#[derive(PartialEq, Eq)]
enum Sweep {
    Clean,
    /// A resource changed between the listing and its write.
    Outdated,
}

impl Release<'_> {
    async fn sweep(&mut self, scope: &Scope, kind: Kind, key: &str) -> Result<Sweep, ApiError> {
        let all = api::<DynamicObject>(&self.context.client, scope, &self.context.group().resource(kind));
        let (mut params, mut sweep, mut released) = (ListParams::default().limit(PAGE), Sweep::Clean, 0);
        loop {
            let page = all.list_metadata(&params).await.doing(format_args!("list the {}", kind.plural()))?;
            let mut ours = Vec::new();
            for metadata in page.items.iter().map(|resource| &resource.metadata) {
                if finalizer::bears(metadata, key) && !self.is_strimzis(metadata).await? {
                    ours.push(metadata);
                }
            }
            for outcome in join_all(ours.into_iter().map(|metadata| self.release(kind, key, metadata))).await {
                match outcome {
                    Ok(()) => released += 1,
                    Err(error) if error.is_outdated() => sweep = Sweep::Outdated,
                    Err(error) => return Err(error),
                }
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                info!("removed {key} from {released} {}", kind.plural());
                return Ok(sweep);
            }
        }
    }

    async fn is_strimzis(&mut self, resource: &ObjectMeta) -> Result<bool, ApiError> {
        let group = self.context.group();
        let names = cluster_of(group, resource);
        if let Some(known) = self.is_strimzis.get(&names) {
            return Ok(*known);
        }
        let kafka = self.context.kafka(&names).await?;
        Ok(*self.is_strimzis.entry(names).or_insert(kafka.is_some_and(|kafka| strimzi::runs(group, &kafka))))
    }

    async fn release(&self, kind: Kind, key: &str, resource: &ObjectMeta) -> Result<(), ApiError> {
        let Some(patch) = finalizer::patch_of(resource, key, false) else { return Ok(()) };
        let scope = Scope::Namespace(resource.namespace.clone().unwrap_or_default());
        let api = api::<DynamicObject>(&self.context.client, &scope, &self.context.group().resource(kind));
        let name = resource.name.as_deref().unwrap_or_default();
        let patched = api.patch_metadata(name, &PatchParams::default(), &Patch::Merge(patch)).await;
        patched.map(drop).doing(format_args!("set the finalizers of {} {name}", kind.name()))
    }
}
