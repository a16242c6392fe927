//! Reads a cluster from the Kubernetes API.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use klamm_api::Kind;
use klamm_plan::names::Names;
use klamm_plan::{ObjectKind, Observed};
use kube::ResourceExt;
use kube::api::{Api, ApiResource, DynamicObject, ListParams};

use crate::context::{ApiError, Context, Doing};
use crate::watch::cluster_of;

/// No selector can say "under any of these prefixes", so they are sorted out here.
pub async fn pools(context: &Context, names: &Names) -> Result<Vec<DynamicObject>, ApiError> {
    let pools = context.api(Kind::KafkaNodePool, names).list(&ListParams::default()).await.doing("list the pools")?;
    Ok(pools.into_iter().filter(|pool| cluster_of(context.group(), &pool.metadata) == *names).collect())
}

pub async fn cluster(
    context: &Context,
    names: &Names,
    kafka: DynamicObject,
    pools: Vec<DynamicObject>,
) -> Result<Observed, ApiError> {
    let list = async |kind: ObjectKind| {
        let found = api(context, names, &kind.resource()).list(&context.objects_of(names)).await;
        let found = found.doing(format_args!("list the {kind}s"))?;
        Ok(found.into_iter().map(move |object| ((kind, object.name_any()), object)))
    };
    let claims = async {
        let api = api(context, names, &ApiResource::erase::<PersistentVolumeClaim>(&()));
        api.list_metadata(&ListParams::default()).await.doing("list the PersistentVolumeClaims")
    };
    let (objects, pods, claims) =
        tokio::try_join!(try_join_all(ObjectKind::ALL.map(list)), context.pods(names), claims)?;
    let claims = claims.into_iter().map(|claim| claim.metadata).collect();
    Ok(Observed { kafka, pools, objects: objects.into_iter().flatten().collect(), pods, claims })
}

pub(super) fn api(context: &Context, names: &Names, kind: &ApiResource) -> Api<DynamicObject> {
    Api::namespaced_with(context.client.clone(), &names.namespace, kind)
}
