//! The topics or the users of all watched namespaces, by the Kafka that they are bound to. There can be thousands, so
//! a pass does not list them.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use futures::{Stream, StreamExt, stream};
use klamm_api::{Group, Kind};
use klamm_plan::names::Names;
use klamm_plan::tenancy::cluster_of;
use kube::ResourceExt;
use kube::api::DynamicObject;
use kube::runtime::watcher::{Config, Event};

use crate::context::{ApiError, Context};
use crate::watch::{self, Scope};

/// A page is in memory with all its managed fields, which take several times the room of what is kept.
const PAGE: u32 = 200;

/// A namespace and a name.
type Key = (String, String);

pub struct Cache {
    group: Group,
    kind: Kind,
    scopes: Vec<Scope>,
    state: RefCell<State>,
}

/// One version of a resource.
pub struct Entry {
    pub resource: DynamicObject,
    /// The topic that it manages, once a pass has found that this version leaves nothing to do.
    pub settled: OnceCell<String>,
    /// Whether a listing that is under way has yet to show it.
    is_doubtful: Cell<bool>,
}

/// The namespaces that may have resources which are not here yet. One that is gone for good stays among them.
pub struct Unlisted(Vec<Scope>);

#[derive(Default)]
struct State {
    clusters: BTreeMap<Names, BTreeMap<Key, Rc<Entry>>>,
    bindings: BTreeMap<Key, Names>,
    /// Those whose first listing is complete.
    listed: Vec<Scope>,
}

impl Cache {
    pub fn new(group: &Group, kind: Kind, scopes: &[Scope]) -> Cache {
        Cache { group: group.clone(), kind, scopes: scopes.to_vec(), state: RefCell::default() }
    }

    /// Keeps the cache current for as long as it is polled, and yields the clusters that need a pass.
    pub fn follow<'a>(&'a self, context: &'a Context) -> impl Stream<Item = Names> + 'a {
        stream::select_all(self.scopes.iter().flat_map(|scope| {
            let kind = self.group.resource(self.kind);
            let events = watch::events(context, scope, kind, Config::default().page_size(PAGE));
            let wakes = events.flat_map(move |event| stream::iter(self.take(scope, event)));
            [wakes.boxed_local(), watch::kafkas(context, scope)]
        }))
    }

    /// A namespace that is partly listed shows nothing, since the resource that holds a topic could be missing.
    pub fn bound(&self, names: &Names) -> Vec<Rc<Entry>> {
        let state = self.state.borrow();
        let is_complete = state.listed.len() == self.scopes.len();
        let entries = state.clusters.get(names).into_iter().flatten();
        let listed = entries.filter(|((namespace, _), _)| is_complete || includes(&state.listed, namespace));
        listed.map(|(_, entry)| entry.clone()).collect()
    }

    /// To be taken together with [`Cache::bound`], since a listing may end while a pass waits.
    pub fn unlisted(&self) -> Unlisted {
        Unlisted(self.scopes.iter().filter(|scope| !self.state.borrow().listed.contains(scope)).cloned().collect())
    }

    /// A label can name any namespace. A Kafka in one that is not watched may be another operator's.
    pub async fn kafka(&self, context: &Context, names: &Names) -> Result<Option<DynamicObject>, ApiError> {
        if !includes(&self.scopes, &names.namespace) {
            return Ok(None);
        }
        context.kafka(names).await
    }

    /// Takes the answer to a write without waiting for the watch. A pass that did not see which resource holds a topic
    /// could give it to a second.
    pub fn note_written(&self, resource: DynamicObject) {
        let mut state = self.state.borrow_mut();
        // One that is not here has been deleted since.
        if state.find(&key(&resource)).is_some_and(|known| version(&known.resource) < version(&resource)) {
            state.insert(&self.group, resource);
        }
    }

    /// The cluster that a resource has left gets a pass too.
    fn take(&self, scope: &Scope, event: Event<DynamicObject>) -> BTreeSet<Names> {
        let mut state = self.state.borrow_mut();
        let is_in_scope = |(namespace, _): &Key| includes(std::slice::from_ref(scope), namespace);
        match event {
            Event::Apply(resource) => {
                let mut woken = BTreeSet::from([cluster_of(&self.group, &resource.metadata)]);
                match state.find(&key(&resource)).map(|known| &known.resource) {
                    Some(known) if version(known).is_some() && version(known) >= version(&resource) => {
                        woken.insert(cluster_of(&self.group, &known.metadata));
                    }
                    _ => woken.extend(state.insert(&self.group, resource)),
                }
                woken
            }
            Event::Delete(resource) => state.remove(&key(&resource)).into_iter().collect(),
            Event::Init => {
                let entries = state.clusters.values().flatten().filter(|(key, _)| is_in_scope(key));
                entries.for_each(|(_, entry)| entry.is_doubtful.set(true));
                BTreeSet::new()
            }
            // In place: a second copy of all resources would double the operator's peak of memory.
            Event::InitApply(resource) => {
                let now = cluster_of(&self.group, &resource.metadata);
                state.insert(&self.group, resource).filter(|before| *before != now).into_iter().collect()
            }
            Event::InitDone => {
                let entries = || {
                    let all = state.clusters.iter().flat_map(|(names, all)| all.iter().map(move |one| (names, one)));
                    all.filter(|(_, (key, _))| is_in_scope(key))
                };
                let woken = entries().map(|(names, _)| names).collect::<BTreeSet<_>>().into_iter().cloned().collect();
                let gone = entries().filter(|(_, (_, entry))| entry.is_doubtful.get());
                for key in gone.map(|(_, (key, _))| key.clone()).collect::<Vec<_>>() {
                    state.remove(&key);
                }
                if !state.listed.contains(scope) {
                    state.listed.push(scope.clone());
                }
                woken
            }
        }
    }
}

impl Unlisted {
    pub fn includes(&self, namespace: &str) -> bool {
        includes(&self.0, namespace)
    }
}

impl State {
    fn find(&self, key: &Key) -> Option<&Entry> {
        Some(self.clusters.get(self.bindings.get(key)?)?.get(key)?)
    }

    /// Gives the cluster that it was bound to before.
    fn insert(&mut self, group: &Group, mut resource: DynamicObject) -> Option<Names> {
        // These two are most of a resource's size.
        resource.metadata.managed_fields = None;
        resource.annotations_mut().remove("kubectl.kubernetes.io/last-applied-configuration");
        resource.metadata.annotations.take_if(|annotations| annotations.is_empty());

        let (key, names) = (key(&resource), cluster_of(group, &resource.metadata));
        let before = self.remove(&key);
        let entry = Entry { resource, settled: OnceCell::new(), is_doubtful: Cell::new(false) };
        self.clusters.entry(names.clone()).or_default().insert(key.clone(), Rc::new(entry));
        self.bindings.insert(key, names);
        before
    }

    fn remove(&mut self, key: &Key) -> Option<Names> {
        let names = self.bindings.remove(key)?;
        let entries = self.clusters.get_mut(&names)?;
        entries.remove(key);
        if entries.is_empty() {
            self.clusters.remove(&names);
        }
        Some(names)
    }
}

fn includes(scopes: &[Scope], namespace: &str) -> bool {
    scopes.iter().any(|scope| match scope {
        Scope::All => true,
        Scope::Namespace(name) => name == namespace,
    })
}

fn key(resource: &DynamicObject) -> Key {
    (resource.namespace().unwrap_or_default(), resource.name_any())
}

fn version(resource: &DynamicObject) -> Option<u64> {
    resource.metadata.resource_version.as_ref()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn scope(namespace: &str) -> Scope {
        Scope::Namespace(namespace.to_owned())
    }

    fn cluster(name: &str) -> Names {
        Names { namespace: "kafka".to_owned(), cluster: name.to_owned() }
    }

    fn topic(namespace: &str, name: &str, cluster: &str, version: u64) -> DynamicObject {
        let labels = json!({ "klamm.io/cluster": cluster, "klamm.io/cluster-namespace": "kafka" });
        let version = version.to_string();
        let metadata = json!({ "namespace": namespace, "name": name, "labels": labels, "resourceVersion": version });
        serde_json::from_value(json!({ "metadata": metadata })).unwrap()
    }

    /// Of two namespaces, `a` is listed.
    fn cache() -> Cache {
        let cache = Cache::new(&Group::default(), Kind::KafkaTopic, &[scope("a"), scope("b")]);
        cache.take(&scope("a"), Event::InitApply(topic("a", "x", "c", 1)));
        cache.take(&scope("a"), Event::InitDone);
        cache
    }

    fn versions(cache: &Cache, name: &str) -> Vec<u64> {
        cache.bound(&cluster(name)).iter().filter_map(|entry| version(&entry.resource)).collect()
    }

    #[test]
    fn a_namespace_shows_once_it_is_listed_and_holds_up_no_other() {
        let cache = cache();
        cache.take(&scope("b"), Event::InitApply(topic("b", "x", "c", 2)));
        assert_eq!(versions(&cache, "c"), [1]);
        assert_eq!(["a", "b", "unwatched"].map(|namespace| cache.unlisted().includes(namespace)), [false, true, false]);
        assert_eq!(cache.take(&scope("b"), Event::InitDone), [cluster("c")].into());
        assert_eq!(versions(&cache, "c"), [1, 2]);
    }

    #[test]
    fn a_new_listing_drops_what_it_lacks_in_its_own_namespace() {
        let cache = cache();
        cache.take(&scope("b"), Event::InitApply(topic("b", "x", "c", 2)));
        cache.take(&scope("b"), Event::InitDone);
        cache.take(&scope("a"), Event::Init);
        cache.take(&scope("a"), Event::InitApply(topic("a", "y", "d", 3)));
        assert_eq!(versions(&cache, "c"), [1, 2]);
        assert_eq!(cache.take(&scope("a"), Event::InitDone), [cluster("c"), cluster("d")].into());
        assert_eq!((versions(&cache, "c"), versions(&cache, "d")), (vec![2], vec![3]));
    }

    #[test]
    fn a_resource_that_moves_wakes_both_clusters() {
        let cache = cache();
        let woken = cache.take(&scope("a"), Event::Apply(topic("a", "x", "d", 2)));
        assert_eq!(woken, [cluster("c"), cluster("d")].into());
        assert_eq!((versions(&cache, "c"), versions(&cache, "d")), (vec![], vec![2]));
    }

    #[test]
    fn a_write_is_not_undone_by_a_late_event_and_does_not_undo_a_deletion() {
        let cache = cache();
        cache.note_written(topic("a", "x", "c", 10));
        cache.take(&scope("a"), Event::Apply(topic("a", "x", "c", 9)));
        assert_eq!(versions(&cache, "c"), [10]);
        cache.take(&scope("a"), Event::Delete(topic("a", "x", "c", 12)));
        cache.note_written(topic("a", "x", "c", 11));
        assert!(versions(&cache, "c").is_empty());
    }
}
