//! Reads a cluster from the Kubernetes API.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use klamm_api::Kind;
use klamm_plan::names::Names;
use klamm_plan::{Heard, ObjectKind, Observed};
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
        let found = found.doing(format_args!("list the {}", kind.resource().plural))?;
        Ok(found.into_iter().map(move |object| ((kind, object.name_any()), object)))
    };
    let claims = async {
        let api = Api::<PersistentVolumeClaim>::namespaced(context.client.clone(), &names.namespace);
        api.list(&ListParams::default()).await.doing("list the PersistentVolumeClaims")
    };
    let (objects, pods, claims) =
        tokio::try_join!(try_join_all(ObjectKind::ALL.map(list)), context.pods(names), claims)?;
    let claims = claims.items;
    let objects = objects.into_iter().flatten().collect();
    let mut observed = Observed {
        kafka,
        pools,
        objects,
        pods,
        claims,
        named_secrets: Default::default(),
        logging: None,
        heard: Heard::default(),
        surroundings: Default::default(),
    };
    super::surroundings::observe(context, &mut observed).await?;
    observed.named_secrets = super::certificates::named_secrets(context, names, &observed).await?;
    if let Some(name) = klamm_plan::logging_config_map(&observed) {
        let found = api(context, names, &ObjectKind::ConfigMap.resource()).get_opt(&name).await;
        observed.logging = found.doing(format_args!("read ConfigMap {name}"))?;
    }
    Ok(observed)
}

/// Asks the nodes what the plan depends on. Each concern decides whether it has anything to ask.
pub async fn nodes(context: &Context, observed: &Observed) -> Heard {
    Heard {
        certificates: super::certificates::loaded(context, observed).await,
        shortages: super::budget::shortages(context, observed).await,
    }
}

pub(super) fn api(context: &Context, names: &Names, kind: &ApiResource) -> Api<DynamicObject> {
    Api::namespaced_with(context.client.clone(), &names.namespace, kind)
}
