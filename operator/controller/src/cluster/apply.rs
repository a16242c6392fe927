//! Carries out a plan's writes, and evictions.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use klamm_plan::names::{MANAGER, Names};
use klamm_plan::{Object, Problem, Reason, Write};
use kube::api::{ApiResource, Patch, PatchParams, PostParams};
use serde_json::{Value, json};
use tracing::debug;

use super::observe::api;
use crate::context::{ApiError, Context, Doing};

const TOO_MANY_REQUESTS: u16 = 429;

pub enum Eviction {
    Accepted,
    /// By the disruption budget.
    Refused,
}

pub async fn writes(context: &Context, names: &Names, writes: &[Write]) -> Result<(), Problem> {
    let new = writes.iter().filter_map(|write| match write {
        Write::Create(object) => Some(require_absent(context, names, object)),
        _ => None,
    });
    try_join_all(new).await?;
    for write in writes {
        match write {
            Write::Create(object) | Write::Update(object) => apply(context, names, object).await?,
            Write::PatchClaim { name, patch } => {
                merge(context, names, ApiResource::erase::<PersistentVolumeClaim>(&()), name, patch).await?;
            }
            Write::PatchPod { name, patch } => {
                merge(context, names, ApiResource::erase::<Pod>(&()), name, patch).await?
            }
        }
    }
    Ok(())
}

/// A server-side apply would take over whatever has the name.
async fn require_absent(context: &Context, names: &Names, Object { kind, name, .. }: &Object) -> Result<(), Problem> {
    let found = api(context, names, &kind.resource()).get_metadata_opt(name).await;
    match found.doing(format_args!("look for {kind} {name}"))? {
        None => Ok(()),
        Some(_) => {
            Err(Reason::ResourceConflict.because(format!("{kind} {name} exists, and was not made for this Kafka")))
        }
    }
}

async fn apply(context: &Context, names: &Names, Object { kind, name, body }: &Object) -> Result<(), ApiError> {
    debug!("{names}: applying {kind} {name}");
    let (params, patch) = (PatchParams::apply(MANAGER).force(), Patch::Apply(body));
    let applied = api(context, names, &kind.resource()).patch_metadata(name, &params, &patch).await;
    applied.map(drop).doing(format_args!("apply {kind} {name}"))
}

async fn merge(context: &Context, names: &Names, kind: ApiResource, name: &str, patch: &Value) -> Result<(), ApiError> {
    let patched = api(context, names, &kind).patch_metadata(name, &PatchParams::default(), &Patch::Merge(patch)).await;
    match patched.map(drop).doing(format_args!("patch {} {name}", kind.kind)) {
        // Its change brings another pass.
        Err(error) if error.is_outdated() => Ok(()),
        other => other,
    }
}

/// The uid keeps this from taking down a pod that has already been replaced.
pub async fn evict(context: &Context, names: &Names, pod: &str, uid: &str) -> Result<Eviction, ApiError> {
    let eviction = json!({
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": { "name": pod, "namespace": names.namespace },
        "deleteOptions": { "preconditions": { "uid": uid } },
    });
    let pods = kube::Api::<Pod>::namespaced(context.client.clone(), &names.namespace);
    match pods.create_subresource::<_, Value>("eviction", pod, &PostParams::default(), &eviction).await {
        Err(kube::Error::Api(status)) if status.code == TOO_MANY_REQUESTS => Ok(Eviction::Refused),
        other => other.map(|_| Eviction::Accepted).doing(format_args!("evict pod {pod}")),
    }
}
