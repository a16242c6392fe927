//! Keeps the operator's rights in a namespace until its finalizers there are gone.
//!
//! A RoleBinding counts for as long as it exists, so a finalizer on it outlasts the namespace's deletion. It refers to
//! a ClusterRole: of a Role and its binding, whichever was let go first would take the right to let go of the other.

use std::collections::BTreeSet;
use std::future::ready;
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::{self, LocalBoxStream};
use k8s_openapi::api::rbac::v1::RoleBinding;
use klamm_plan::finalizer::{self, GUARDED};
use kube::api::{Api, ApiResource, DynamicObject, ObjectMeta, PartialObjectMeta, Patch, PatchParams};
use kube::runtime::watcher::{self, Event};
use tokio::time::timeout;
use tracing::warn;

use crate::context::{ApiError, Context, Doing};
use crate::options::Options;
use crate::watch::{self, Scope};

const RETRY_EVERY: Duration = Duration::from_secs(2);

enum Sighting {
    Binding(Option<Box<ObjectMeta>>),
    /// Whether any resource of the kind at this place in [`GUARDED`] has its finalizer.
    Guarded(usize, bool),
}

/// Runs for as long as the operator leads. Rights in all namespaces go with none of them, and need no holding.
pub async fn hold_rights(context: &Context, options: &Options) {
    join_all(options.scopes().iter().map(|scope| hold(context, scope, options.rights_binding.as_deref()))).await;
}

async fn hold(context: &Context, scope: &Scope, binding: Option<&str>) {
    let (Scope::Namespace(namespace), Some(name)) = (scope, binding) else { return };
    let kinds = (0..GUARDED.len()).map(|place| guarded(context, scope, place));
    let mut sightings = stream::select_all(kinds.chain([bindings(context, scope, name)]));
    let (mut binding, mut guarded) = (None, [None; GUARDED.len()]);
    loop {
        match timeout(RETRY_EVERY, sightings.next()).await {
            Ok(Some(Sighting::Binding(seen))) => binding = seen,
            Ok(Some(Sighting::Guarded(place, is_guarded))) => guarded[place] = Some(is_guarded),
            Ok(None) => return,
            Err(_) => {}
        }
        let is_needed = guarded.contains(&Some(true));
        // A kind that is yet to be listed may need it.
        let Some(seen) = binding.as_ref().filter(|_| is_needed || !guarded.contains(&None)) else { continue };
        match set_hold(context, seen, is_needed).await {
            Ok(false) => {}
            // The watch tells what it is now.
            Ok(true) => binding = None,
            Err(error) if error.is_outdated() => binding = None,
            Err(error) => warn!("namespace {namespace}: {error}"),
        }
    }
}

/// Gives whether there was anything to write.
pub(super) async fn set_hold(context: &Context, binding: &ObjectMeta, is_needed: bool) -> Result<bool, ApiError> {
    let Some(patch) = finalizer::hold_rights(binding, is_needed) else { return Ok(false) };
    let api = Api::<RoleBinding>::namespaced(context.client.clone(), binding.namespace.as_deref().unwrap_or_default());
    let name = binding.name.as_deref().unwrap_or_default();
    let patched = api.patch_metadata(name, &PatchParams::default(), &Patch::Merge(patch)).await;
    patched.map(|_| true).doing(format_args!("set the finalizers of RoleBinding {name}"))
}

fn bindings(context: &Context, scope: &Scope, name: &str) -> LocalBoxStream<'static, Sighting> {
    let config = watcher::Config::default().fields(&format!("metadata.name={name}"));
    let sightings = events(context, scope, ApiResource::erase::<RoleBinding>(&()), config).filter_map(|event| {
        ready(match event {
            Event::InitApply(binding) | Event::Apply(binding) => Some(Some(Box::new(binding.metadata))),
            Event::Init | Event::Delete(_) => Some(None),
            Event::InitDone => None,
        })
    });
    sightings.map(Sighting::Binding).boxed_local()
}

fn guarded(context: &Context, scope: &Scope, place: usize) -> LocalBoxStream<'static, Sighting> {
    let (kind, finalizer) = GUARDED[place];
    let (key, mut bearers) = (context.group().key(finalizer), BTreeSet::new());
    let events = events(context, scope, context.group().resource(kind), watcher::Config::default());
    let sightings = events.filter_map(move |event| {
        let is_whole = !matches!(event, Event::Init | Event::InitApply(_));
        match event {
            Event::Init => bearers.clear(),
            Event::InitApply(one) | Event::Apply(one) if finalizer::bears(&one.metadata, &key) => {
                bearers.insert(one.metadata.name);
            }
            Event::InitApply(one) | Event::Apply(one) | Event::Delete(one) => {
                bearers.remove(&one.metadata.name);
            }
            Event::InitDone => {}
        }
        ready(is_whole.then_some(Sighting::Guarded(place, !bearers.is_empty())))
    });
    sightings.boxed_local()
}

fn events(
    context: &Context,
    scope: &Scope,
    kind: ApiResource,
    config: watcher::Config,
) -> LocalBoxStream<'static, Event<PartialObjectMeta<DynamicObject>>> {
    watch::events(context, scope, kind, config)
}
