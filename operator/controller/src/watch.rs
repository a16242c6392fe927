//! Turns changes in the Kubernetes API into the names of the clusters that need a pass.

use std::fmt::Debug;
use std::time::Duration;

use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, Stream, StreamExt};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use klamm_api::{Group, Kind};
use klamm_plan::ObjectKind;
use klamm_plan::names::{MANAGED_BY, MANAGER, Names};
use kube::api::{Api, ApiResource, DynamicObject, ObjectMeta, PartialObjectMeta};
use kube::core::DynamicResourceScope;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Client, Resource};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep};
use tracing::{debug, warn};

use crate::clients::WATCH_SECONDS;
use crate::context::Context;

const LOOK_FOR_API_EVERY: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// It is also the longest that a change goes unseen once the API server is back.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// For a right or a CRD that is missing, which may be for good.
const PAUSE_WHEN_DENIED: Duration = Duration::from_secs(15);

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
        sleep(LOOK_FOR_API_EVERY).await;
    }
}

fn changes(
    context: &Context,
    scope: &Scope,
    kind: ApiResource,
    config: watcher::Config,
) -> LocalBoxStream<'static, ObjectMeta> {
    let touched = |event| match event {
        Event::Apply(object) | Event::InitApply(object) | Event::Delete(object) => Some(object),
        Event::Init | Event::InitDone => None,
    };
    let events = events::<PartialObjectMeta<DynamicObject>>(context, scope, kind, config);
    events.flat_map(move |event| stream::iter(touched(event))).map(|object| object.metadata).boxed_local()
}

pub fn api<K: Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>>(
    client: &Client,
    scope: &Scope,
    kind: &ApiResource,
) -> Api<K> {
    match scope {
        Scope::All => Api::all_with(client.clone(), kind),
        Scope::Namespace(namespace) => Api::namespaced_with(client.clone(), namespace, kind),
    }
}

/// A watch that goes on after any error, with a new listing where it cannot be resumed.
pub fn events<K>(
    context: &Context,
    scope: &Scope,
    kind: ApiResource,
    config: watcher::Config,
) -> LocalBoxStream<'static, Event<K>>
where
    K: Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>
        + Clone
        + DeserializeOwned
        + Debug
        + Send
        + 'static,
{
    let (api, config) = (api::<K>(&context.prompt_client, scope, &kind), config.timeout(WATCH_SECONDS));
    let start = move || watcher(api.clone(), config.clone()).boxed_local();
    let state = (start(), start, kind, Backoff::default());
    let events = stream::unfold(state, |(mut watch, start, kind, mut backoff)| async move {
        loop {
            let error = match watch.next().await? {
                Ok(event) => return Some((event, (watch, start, kind, backoff))),
                Err(error) => error,
            };
            let code = code_of(&error);
            match code {
                Some(410) => debug!("the watch of {} has expired", kind.plural),
                _ => warn!("watching {} of {}: {error}", kind.plural, kind.api_version),
            }
            // After etcd is restored, a version from its future gets a 504. kube would ask for that one for ever.
            if matches!(code, Some(410 | 504)) {
                watch = start();
            }
            sleep(backoff.next(code, Instant::now())).await;
        }
    });
    events.boxed_local()
}

fn code_of(error: &watcher::Error) -> Option<u16> {
    use watcher::Error::{InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed};
    match error {
        WatchError(status) => Some(status.code),
        InitialListFailed(cause) | WatchStartFailed(cause) | WatchFailed(cause) => match cause {
            kube::Error::Api(status) => Some(status.code),
            _ => None,
        },
        NoResourceVersion => None,
    }
}

/// The last pause, and when it began.
#[derive(Default)]
struct Backoff(Option<(Duration, Instant)>);

impl Backoff {
    fn next(&mut self, code: Option<u16>, now: Instant) -> Duration {
        let longest = if matches!(code, Some(403 | 404)) { PAUSE_WHEN_DENIED } else { LONGEST_PAUSE };
        let recent = self.0.filter(|(pause, began)| now < *began + *pause + PAUSE_WHEN_DENIED);
        self.0.insert((recent.map_or(FIRST_PAUSE, |(pause, _)| longest.min(pause * 2)), now)).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_while_errors_last_and_start_anew_after_a_quiet_time() {
        let (mut backoff, mut now) = (Backoff::default(), Instant::now());
        let mut pause = |code, quiet| {
            now += Duration::from_secs(quiet);
            let pause = backoff.next(code, now);
            now += pause;
            pause.as_millis()
        };
        assert_eq!([(); 6].map(|()| pause(None, 0)), [500, 1000, 2000, 4000, 5000, 5000]);
        assert_eq!([(); 2].map(|()| pause(Some(403), 0)), [10_000, 15_000]);
        assert_eq!(pause(Some(410), 60), 500);
    }
}
