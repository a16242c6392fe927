//! Turns changes in the Kubernetes API into the names of the clusters that need a pass.

use std::time::Duration;

use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, Stream, StreamExt};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use klamm_api::{Group, Kind};
use klamm_plan::ObjectKind;
use klamm_plan::names::{MANAGED_BY, MANAGER, Names};
use kube::api::{Api, ApiResource, DynamicObject, ObjectMeta, PartialObjectMeta};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Client, Resource};
use tracing::warn;

use crate::context::Context;

const LOOK_FOR_API_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    Namespace(String),
}

/// Nothing is cached: a pass over a cluster reads what it needs afresh, so that it never takes one step twice.
pub fn clusters<'a>(context: &'a Context, scope: &Scope) -> impl Stream<Item = Names> + use<'a> {
    let group = context.group();
    let owned = watcher::Config::default().labels(&format!("{MANAGED_BY}={MANAGER},{}", group.key("cluster")));
    let others = [ApiResource::erase::<Pod>(&()), ApiResource::erase::<PersistentVolumeClaim>(&())];
    let routes = ObjectKind::ROUTES.map(|kind| {
        let changes = changes(context, scope, kind.resource(), owned.clone());
        let changes = served(context.client.clone(), kind.resource()).map(|()| changes).flatten_stream();
        changes.map(|metadata| cluster_of(group, &metadata)).boxed_local()
    });
    let owned = ObjectKind::ALL.map(ObjectKind::resource).into_iter().chain(others).map(|kind| (kind, owned.clone()));
    let bound = owned.chain([(group.resource(Kind::KafkaNodePool), watcher::Config::default())]);
    let bound = bound.map(|(kind, config)| {
        changes(context, scope, kind, config).map(|metadata| cluster_of(group, &metadata)).boxed_local()
    });
    stream::select_all(bound.chain(routes).chain([kafkas(context, scope), followed(context, scope)]))
}

/// Always in the object's own namespace. One with no cluster label has the empty name for it, which never exists.
pub fn cluster_of(group: &Group, metadata: &ObjectMeta) -> Names {
    let cluster = group.cluster_of(metadata).unwrap_or_default().to_owned();
    Names { namespace: metadata.namespace.clone().unwrap_or_default(), cluster }
}

/// No selector finds the Secrets that resources name, so the metadata of all are watched. None is kept.
fn followed<'a>(context: &'a Context, scope: &Scope) -> LocalBoxStream<'a, Names> {
    let secrets = changes(context, scope, ObjectKind::Secret.resource(), watcher::Config::default());
    secrets.flat_map(move |secret| stream::iter(context.followed.touch(secret))).boxed_local()
}

pub fn kafkas(context: &Context, scope: &Scope) -> LocalBoxStream<'static, Names> {
    let kafkas = changes(context, scope, context.group().resource(Kind::Kafka), watcher::Config::default());
    let names = |kafka: ObjectMeta| Names {
        namespace: kafka.namespace.unwrap_or_default(),
        cluster: kafka.name.unwrap_or_default(),
    };
    kafkas.map(names).boxed_local()
}

/// Ends once the API has this kind, which may be never. A watch would fail and log until then.
async fn served(client: Client, kind: ApiResource) {
    loop {
        // Asking for a group that is not there is logged as a warning, too.
        let groups = client.list_api_groups().await.map(|list| list.groups).unwrap_or_default();
        if groups.iter().flat_map(|group| &group.versions).any(|version| version.group_version == kind.api_version)
            && let Ok(list) = client.list_api_group_resources(&kind.api_version).await
            && list.resources.iter().any(|resource| resource.name == kind.plural)
        {
            return;
        }
        tokio::time::sleep(LOOK_FOR_API_EVERY).await;
    }
}

fn changes(
    context: &Context,
    scope: &Scope,
    kind: ApiResource,
    config: watcher::Config,
) -> LocalBoxStream<'static, ObjectMeta> {
    let events = watcher(api::<PartialObjectMeta<DynamicObject>>(context, scope, &kind), config).default_backoff();
    let touched = events.touched_objects().flat_map(move |object| stream::iter(logged(&kind, object)));
    touched.map(|object| object.metadata).boxed_local()
}

pub fn api<K: Resource<DynamicType = ApiResource, Scope = kube::core::DynamicResourceScope>>(
    context: &Context,
    scope: &Scope,
    kind: &ApiResource,
) -> Api<K> {
    match scope {
        Scope::All => Api::all_with(context.client.clone(), kind),
        Scope::Namespace(namespace) => Api::namespaced_with(context.client.clone(), namespace, kind),
    }
}

/// The watch starts again by itself.
pub fn logged<T>(kind: &ApiResource, item: watcher::Result<T>) -> Option<T> {
    item.inspect_err(|error| warn!("watching {} of {}: {error}", kind.plural, kind.api_version)).ok()
}
