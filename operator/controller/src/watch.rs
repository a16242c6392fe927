//! Turns changes in the Kubernetes API into the names of the clusters that need a pass.

use std::collections::BTreeSet;

use futures::stream::{self, LocalBoxStream};
use futures::{Stream, StreamExt};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use klamm_api::{Group, Kind};
use klamm_plan::ObjectKind;
use klamm_plan::names::{MANAGED_BY, MANAGER, Names};
use kube::api::{Api, ApiResource, DynamicObject, ObjectMeta, PartialObjectMeta};
use kube::runtime::reflector::Store;
use kube::runtime::reflector::store::Writer;
use kube::runtime::watcher::{self, Event};
use kube::runtime::{WatchStreamExt, watcher as watch};
use kube::{Resource, ResourceExt};
use tracing::warn;

use crate::context::Context;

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
    let owned = ObjectKind::ALL.map(ObjectKind::resource).into_iter().chain(others).map(|kind| (kind, owned.clone()));
    let bound = owned.chain([(group.resource(Kind::KafkaNodePool), watcher::Config::default())]);
    let bound = bound.map(|(kind, config)| {
        changes(context, scope, kind, config).map(|metadata| cluster_of(group, &metadata)).boxed_local()
    });
    stream::select_all(bound.chain([kafkas(context, scope)]))
}

/// Topics are cached, because there can be thousands.
pub fn topics<'a>(context: &'a Context, scope: &Scope) -> (Store<DynamicObject>, impl Stream<Item = Names> + use<'a>) {
    let group = context.group();
    let kind = group.resource(Kind::KafkaTopic);
    let writer = Writer::new(kind.clone());
    let store = writer.as_reader();
    let listed = store.clone();
    let events = watch(api::<DynamicObject>(context, scope, &kind), watcher::Config::default()).default_backoff();
    let wakes = events.modify(slim).reflect(writer).flat_map(move |event| {
        stream::iter(match logged(&kind, event) {
            Some(Event::Apply(topic) | Event::Delete(topic)) => BTreeSet::from([cluster_of(group, &topic.metadata)]),
            // The store shows a new listing only once that is complete.
            Some(Event::InitDone) => listed.state().iter().map(|topic| cluster_of(group, &topic.metadata)).collect(),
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

fn kafkas(context: &Context, scope: &Scope) -> LocalBoxStream<'static, Names> {
    let kafkas = changes(context, scope, context.group().resource(Kind::Kafka), watcher::Config::default());
    let names = |kafka: ObjectMeta| Names {
        namespace: kafka.namespace.unwrap_or_default(),
        cluster: kafka.name.unwrap_or_default(),
    };
    kafkas.map(names).boxed_local()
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

/// These two are most of a topic's size.
fn slim(topic: &mut DynamicObject) {
    topic.metadata.managed_fields = None;
    topic.annotations_mut().remove("kubectl.kubernetes.io/last-applied-configuration");
}
