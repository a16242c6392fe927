//! Carries out a plan's writes, and evictions.

use std::time::Duration;

use axum::http::Uri;
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use klamm_api::Kind;
use klamm_plan::names::{MANAGER, Names};
use klamm_plan::{Object, ObjectKind, Problem, Reason, Write};
use kube::Resource;
use kube::api::{ApiResource, DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use serde_json::{Value, json};
use tracing::debug;

use super::observe::api;
use crate::context::{ApiError, Context, Doing};

/// The API server would otherwise queue an eviction, or retry it, for up to a minute.
const EVICTION_LIMIT: Duration = Duration::from_secs(10);

pub enum Eviction {
    Accepted,
    /// By the disruption budget.
    Refused,
    Throttled,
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
            Write::Rehearse(object) => rehearse(context, names, object).await?,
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

/// The API server finds that the name is taken only after validation and admission have passed.
async fn rehearse(context: &Context, names: &Names, Object { kind, name, body }: &Object) -> Result<(), ApiError> {
    let params = PostParams { dry_run: true, ..PostParams::default() };
    let create = async {
        let object = serde_json::from_value(body.clone()).map_err(kube::Error::SerdeError)?;
        api(context, names, &kind.resource()).create(&params, &object).await
    };
    match create.await {
        // The quota has room once the object that has the name is gone.
        Err(kube::Error::Api(status)) if status.is_already_exists() || status.message.contains("exceeded quota") => {
            Ok(())
        }
        other => other.map(drop).doing(format_args!("make {kind} {name} anew")),
    }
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
    // It must neither wait nor be repeated, and so take place long after the controller said that the node may stop.
    let send = async {
        let pods = kube::core::Request::new(Pod::url_path(&(), Some(&names.namespace)));
        let request = pods.create_subresource("eviction", pod, &params, eviction.to_string().into_bytes());
        let mut request = request.map_err(kube::Error::BuildRequest)?;
        let limited = format!("{}&timeout={}s", request.uri(), EVICTION_LIMIT.as_secs()).parse::<Uri>();
        *request.uri_mut() = limited.map_err(|error| kube::Error::HttpError(error.into()))?;
        context.prompt_client.request::<Value>(request).await
    };
    match send.await.doing(format_args!("evict pod {pod}")) {
        Err(error) if error.is_too_many_requests() && error.has_cause("DisruptionBudget") => Ok(Eviction::Refused),
        Err(error) if error.is_too_many_requests() => Ok(Eviction::Throttled),
        other => other.map(|_| Eviction::Accepted),
    }
}
