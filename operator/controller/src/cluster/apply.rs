//! Carries out a plan's writes, and evictions.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use klamm_api::Kind;
use klamm_plan::names::{MANAGER, Names};
use klamm_plan::{Object, ObjectKind, Problem, Reason, Write};
use kube::api::{ApiResource, DeleteParams, Patch, PatchParams, PostParams, Preconditions};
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
            Write::Delete { kind, name, uid, orphan } => {
                delete(context, names, kind.resource(), (name, uid), *orphan).await?;
            }
            Write::DeleteClaim { name, uid } => {
                delete(context, names, ApiResource::erase::<PersistentVolumeClaim>(&()), (name, uid), false).await?;
            }
            Write::Patch { kind, name, patch } => merge(context, names, kind.resource(), name, patch).await?,
            Write::PatchClaim { name, patch } => {
                merge(context, names, ApiResource::erase::<PersistentVolumeClaim>(&()), name, patch).await?;
            }
            Write::PatchSecret { name, patch } => {
                let (api, params) = (api(context, names, &ObjectKind::Secret.resource()), PatchParams::default());
                api.patch_metadata(name, &params, &Patch::Merge(patch))
                    .await
                    .doing(format_args!("patch Secret {name}"))?;
            }
            Write::PatchPool { name, patch } => {
                merge(context, names, context.group().resource(Kind::KafkaNodePool), name, patch).await?;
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
        Some(found) if klamm_plan::strimzi::made(&found.metadata) => Err(Reason::ResourceConflict
            .because(format!("Strimzi made {kind} {name}, and Klamm never takes over Strimzi's objects or volumes"))),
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

async fn delete(
    context: &Context,
    names: &Names,
    kind: ApiResource,
    (name, uid): (&str, &str),
    orphan: bool,
) -> Result<(), ApiError> {
    debug!("{names}: deleting {} {name}", kind.kind);
    let params = if orphan { DeleteParams::orphan() } else { DeleteParams::background() };
    let params = params.preconditions(Preconditions { uid: Some(uid.to_owned()), resource_version: None });
    match api(context, names, &kind).delete(name, &params).await.doing(format_args!("delete {} {name}", kind.kind)) {
        Err(error) if error.is_outdated() => Ok(()),
        other => other.map(drop),
    }
}

/// The uid keeps this from taking down a pod that has already been replaced.
pub async fn evict(
    context: &Context,
    names: &Names,
    (pod, uid): (&str, &str),
    is_dry_run: bool,
) -> Result<Eviction, ApiError> {
    let params = PostParams { dry_run: is_dry_run, ..PostParams::default() };
    let eviction = json!({
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": { "name": pod, "namespace": names.namespace },
        "deleteOptions": { "preconditions": { "uid": uid } },
    });
    // A refused eviction must not be repeated, long after the controller said that the node may stop.
    let pods = kube::Api::<Pod>::namespaced(context.prompt_client.clone(), &names.namespace);
    match pods.create_subresource::<_, Value>("eviction", pod, &params, &eviction).await {
        Err(kube::Error::Api(status)) if status.code == TOO_MANY_REQUESTS => Ok(Eviction::Refused),
        other => other.map(|_| Eviction::Accepted).doing(format_args!("evict pod {pod}")),
    }
}
