//! One pass over the `KafkaTopic`s of a cluster. Its work follows the resources that changed, not those that exist.

mod admin;
mod batch;
mod resources;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use klamm_api::Kind;
use klamm_plan::names::Names;
use klamm_plan::scale::throttle;
use klamm_plan::status::is_ready;
use klamm_plan::topic::{self, Task};
use kube::api::DynamicObject;

use crate::cache::{Cache, Entry};
use crate::context::{ApiError, Context};
use crate::queue::{self, Next, Round};
use crate::teardown;
use admin::Topics;
use batch::Batch;

/// How many topics one request to the cluster is about.
const BATCH: usize = 128;

/// Each Kafka as it was at the last pass.
#[derive(Default)]
pub struct Memories(RefCell<BTreeMap<Names, Seen>>);

#[derive(Default, PartialEq)]
struct Seen {
    /// A cluster that lost all of its storage has a new one, and no topics.
    cluster_id: Option<String>,
    /// With the generation, it stands for the namespaces that are allowed.
    uid: Option<String>,
    generation: Option<i64>,
    /// If a write failed, a resource that counts as settled may have work left.
    has_failed: bool,
}

type Job<'a> = (&'a DynamicObject, Task);

pub async fn pass(
    context: &Context,
    (cache, memories): (&Cache, &Memories),
    names: &Names,
    round: Round,
) -> Result<Next, ApiError> {
    let group = context.group();
    let is_early = cache.unlisted().includes(&names.namespace);
    let bound = cache.bound(names);
    context.metrics.count_resources(Kind::KafkaTopic, names, bound.iter().map(|entry| &entry.resource));
    let before = memories.0.borrow_mut().remove(names);
    if bound.is_empty() {
        return Ok(Next::Forget);
    }
    // Read after the topics, so that a Kafka deleted before them is seen to be gone, and its volumes keep their data.
    let kafka = cache.kafka(context, names).await?;
    if kafka.as_ref().is_some_and(|kafka| klamm_plan::strimzi::runs(group, kafka)) {
        return Ok(Next::Resync);
    }
    let has_deletions = bound.iter().any(|entry| entry.resource.metadata.deletion_timestamp.is_some());
    let is_doomed = kafka.is_some() && has_deletions && teardown::spares_topics(context, names).await?;
    let kafka = kafka.filter(|_| !is_doomed);
    if kafka.is_some() && is_early {
        // Another namespace could be given a topic that the Kafka's own holds.
        return Ok(Next::WHILE_LISTING);
    }
    let seen = kafka.as_ref().map(Seen::of).unwrap_or_default();
    let is_full = round == Round::Everything || before.as_ref().is_none_or(|it| it.cluster_id != seen.cluster_id);
    let open = if is_full || before.as_ref() != Some(&seen) { bound } else { unsettled(bound) };

    let resources: Vec<&DynamicObject> = open.iter().map(|entry| &entry.resource).collect();
    let mut due: Vec<Job> = Vec::new();
    for (entry, task) in open.iter().zip(topic::triage(group, &resources, kafka.as_ref())) {
        if let Task::Sync(wanted) = &task
            && topic::is_settled(group, &entry.resource)
        {
            entry.settled.get_or_init(|| wanted.name.clone());
            if !is_full {
                continue;
            }
        }
        due.push((&entry.resource, task));
    }

    let mut topics = Topics::new(context, names, kafka.as_ref().is_some_and(is_ready));
    let rate = kafka.as_ref().and_then(throttle::rate);
    let mut next = Ok(Next::Resync);
    for jobs in due.chunks(BATCH) {
        next = queue::soonest(next, Batch { context, cache, topics: &mut topics, rate }.run(jobs).await);
    }
    memories.0.borrow_mut().insert(names.clone(), Seen { has_failed: next.is_err(), ..seen });
    next
}

/// With the settled ones that hold a topic which one of them is after.
fn unsettled(mut bound: Vec<Rc<Entry>>) -> Vec<Rc<Entry>> {
    let open = bound.iter().filter(|entry| entry.settled.get().is_none());
    let claimed: BTreeSet<String> = open.flat_map(|entry| topic::claims(&entry.resource)).map(str::to_owned).collect();
    bound.retain(|entry| entry.settled.get().is_none_or(|topic| claimed.contains(topic)));
    bound
}

impl Seen {
    fn of(kafka: &DynamicObject) -> Seen {
        Seen {
            cluster_id: kafka.data["status"]["clusterId"].as_str().map(str::to_owned),
            uid: kafka.metadata.uid.clone(),
            generation: kafka.metadata.generation,
            has_failed: false,
        }
    }
}
