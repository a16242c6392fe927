//! Turns changes in the Kubernetes API into the names of the clusters that need a pass.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, Stream, StreamExt};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use klamm_api::{Group, Kind};
use klamm_plan::ObjectKind;
use klamm_plan::names::{MANAGED_BY, MANAGER, Names};
use kube::api::{Api, ApiResource, DynamicObject, ObjectMeta, PartialObjectMeta};
use kube::runtime::reflector::Store;
use kube::runtime::reflector::store::Writer;
use kube::runtime::watcher::{self, Event};
use kube::runtime::{WatchStreamExt, watcher as watch};
use kube::{Client, Resource, ResourceExt};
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
    stream::select_all(bound.chain(routes).chain([kafkas(context, scope), followed(context, scope, Kind::Kafka)]))
}

pub fn topics<'a>(context: &'a Context, scope: &Scope) -> (Store<DynamicObject>, impl Stream<Item = Names> + use<'a>) {
    cached(context, scope, Kind::KafkaTopic)
}

pub fn users<'a>(context: &'a Context, scope: &Scope) -> (Store<DynamicObject>, impl Stream<Item = Names> + use<'a>) {
    let (store, wakes) = cached(context, scope, Kind::KafkaUser);
    (store, stream::select(wakes, followed(context, scope, Kind::KafkaUser)))
}

/// Topics and users are cached, because there can be thousands.
fn cached<'a>(
    context: &'a Context,
    scope: &Scope,
    kind: Kind,
) -> (Store<DynamicObject>, impl Stream<Item = Names> + use<'a>) {
    let group = context.group();
    let kind = group.resource(kind);
    let writer = Writer::new(kind.clone());
    let store = writer.as_reader();
    let listed = store.clone();
    let events = watch(api::<DynamicObject>(context, scope, &kind), watcher::Config::default()).default_backoff();
    let mut bound = BTreeMap::new();
    let wakes = events.modify(slim).reflect(writer).flat_map(move |event| {
        let entry = |resource: &DynamicObject| (resource.uid(), cluster_of(group, &resource.metadata));
        // The cluster that a resource has left gets a pass too.
        stream::iter(match logged(&kind, event) {
            Some(Event::Apply(resource)) => {
                let (uid, cluster) = entry(&resource);
                bound.insert(uid, cluster.clone()).into_iter().chain([cluster]).collect()
            }
            Some(Event::Delete(resource)) => bound.remove(&resource.uid()).into_iter().collect(),
            // The store shows a new listing only once that is complete.
            Some(Event::InitDone) => {
                let before = std::mem::replace(&mut bound, listed.state().iter().map(|one| entry(one)).collect());
                before.into_values().chain(bound.values().cloned()).collect()
            }
            Some(Event::Init | Event::InitApply(_)) | None => BTreeSet::new(),
        })
    });
    (store, stream::select(wakes, kafkas(context, scope)))
}

/// A resource with no cluster label belongs to the cluster with the empty name, which never exists.
pub fn cluster_of(group: &Group, metadata: &ObjectMeta) -> Names {
    let cluster = group.cluster_of(metadata).unwrap_or_default().to_owned();
    Names { namespace: metadata.namespace.clone().unwrap_or_default(), cluster }
}

/// No selector finds the Secrets that resources name, so the metadata of all are watched. None is kept.
fn followed<'a>(context: &'a Context, scope: &Scope, kind: Kind) -> LocalBoxStream<'a, Names> {
    let secrets = changes(context, scope, ObjectKind::Secret.resource(), watcher::Config::default());
    secrets.flat_map(move |secret| stream::iter(context.followed.touch(kind, secret))).boxed_local()
}

fn kafkas(context: &Context, scope: &Scope) -> LocalBoxStream<'static, Names> {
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
    let events = watch(api::<PartialObjectMeta<DynamicObject>>(context, scope, &kind), config).default_backoff();
    let touched = events.touched_objects().flat_map(move |object| stream::iter(logged(&kind, object)));
    touched.map(|object| object.metadata).boxed_local()
}

fn api<K: Resource<DynamicType = ApiResource, Scope = kube::core::DynamicResourceScope>>(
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
fn logged<T>(kind: &ApiResource, item: watcher::Result<T>) -> Option<T> {
    item.inspect_err(|error| warn!("watching {} of {}: {error}", kind.plural, kind.api_version)).ok()
}

/// These two are most of a resource's size.
fn slim(resource: &mut DynamicObject) {
    resource.metadata.managed_fields = None;
    resource.annotations_mut().remove("kubectl.kubernetes.io/last-applied-configuration");
}
