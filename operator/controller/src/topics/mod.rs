//! One pass over the `KafkaTopic`s of a cluster.

mod admin;
mod resources;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use klamm_api::Kind;
use klamm_plan::names::Names;
use klamm_plan::scale::{Moves, throttle};
use klamm_plan::status::State;
use klamm_plan::topic::{self, HeldTopic, LiveTopic, Synced, Task, WantedTopic, replicas};
use klamm_plan::{Problem, Reason};
use kube::api::DynamicObject;
use kube::runtime::reflector::Store;

use crate::context::{ApiError, Context};
use crate::queue::{Next, Round};
use crate::watch::cluster_of;
use admin::{Found, Topics};
use resources::Resources;

/// How many topics are described in one request, and how many resources are written at once.
const BATCH: usize = 64;
const RETRY_WHILE_MOVING: Duration = Duration::from_secs(2);
const RETRY_WHILE_UNREADY: Duration = Duration::from_secs(5);

/// The id that each cluster had at its last pass. One that lost all of its storage has a new id, and no topics.
pub type ClusterIds = RefCell<BTreeMap<Names, Option<String>>>;

/// What is left to do to a resource once the cluster has been dealt with.
enum Ending {
    Release,
    Detach(State),
    Report(State, Option<Synced>),
}

pub async fn pass(
    context: &Context,
    (store, ids): (&Store<DynamicObject>, &ClusterIds),
    names: &Names,
    round: Round,
) -> Result<Next, ApiError> {
    let group = context.group();
    let bound = store.state_filter(|topic| cluster_of(group, &topic.metadata) == *names);
    if bound.is_empty() {
        ids.borrow_mut().remove(names);
        return Ok(Next::Forget);
    }
    let bound: Vec<&DynamicObject> = bound.iter().map(|topic| &**topic).collect();
    // Read after the topics, so that a Kafka deleted before them is seen to be gone, and its volumes keep their data.
    let kafka = context.kafka(names).await?;
    let tasks = topic::triage(group, &bound, kafka.is_some());
    let rate = kafka.as_ref().and_then(throttle::rate);
    let id = kafka.as_ref().and_then(|kafka| kafka.data["status"]["clusterId"].as_str()).map(str::to_owned);
    let is_full = ids.borrow_mut().insert(names.clone(), id.clone()) != Some(id) || round == Round::Everything;
    let is_due = |(resource, task): &(&DynamicObject, Task)| {
        is_full || !matches!(task, Task::Sync(_)) || !topic::is_settled(group, resource)
    };
    let due: Vec<_> = bound.into_iter().zip(tasks).filter(is_due).collect();

    let resources = Resources::new(context, names);
    let mut topics = Topics::new(context, names);
    let mut next = Ok(Next::Resync);
    for batch in due.chunks(BATCH) {
        for outcome in run(context, &resources, &mut topics, batch, rate).await {
            match outcome {
                // Its change brings another pass.
                Err(error) if error.is_outdated() => {}
                Err(error) => next = Err(error),
                Ok(Next::Resync) => {}
                Ok(sooner) => next = next.map(|_| sooner),
            }
        }
    }
    resources.await_store(store).await;
    next
}

/// One resource's failure is its own.
async fn run(
    context: &Context,
    resources: &Resources<'_>,
    topics: &mut Topics<'_>,
    batch: &[(&DynamicObject, Task)],
    rate: Option<u64>,
) -> Vec<Result<Next, ApiError>> {
    let named: Vec<&str> = batch.iter().filter_map(|(_, task)| task.topic()).collect();
    let found = topics.describe(&named).await;
    // The finalizer goes on before a topic is made, and only where the cluster answers and can thus delete it again.
    let guarded = join_all(batch.iter().map(async |(resource, task)| match task {
        Task::Sync(_) if found.is_ok() => resources.set_finalizer(resource, true).await,
        _ => Ok(()),
    }));
    let mut outcomes = Vec::new();
    let mut endings = Vec::new();
    for ((resource, task), guarded) in batch.iter().zip(guarded.await) {
        if let Err(error) = guarded {
            outcomes.push(Err(error));
            continue;
        }
        let ending = match task {
            Task::Sync(wanted) => sync(context, topics, resource, wanted, live(&found, &wanted.name), rate).await,
            Task::Delete(held) => delete(topics, resource, held, live(&found, &held.name)).await,
            Task::Release => Ok(Ending::Release),
            Task::Detach(state) => Ok(Ending::Detach(state.clone())),
            Task::Report(state) => Ok(Ending::Report(state.clone(), None)),
        };
        // Only what the cluster refused, or could not be asked, may go another way with the resource unchanged.
        let next = match &ending {
            Ok(Ending::Report(State::NotReady(_), Some(_))) => Next::Retry(RETRY_WHILE_MOVING),
            Ok(_) => Next::Resync,
            Err(_) => Next::Retry(RETRY_WHILE_UNREADY),
        };
        let ending = ending.unwrap_or_else(|problem| Ending::Report(State::NotReady(problem), None));
        endings.push(async move { end(resources, resource, ending).await.map(|()| next) });
    }
    outcomes.extend(join_all(endings).await);
    outcomes
}

fn live(found: &Result<Found, Problem>, name: &str) -> Result<Option<LiveTopic>, Problem> {
    found.as_ref().map_err(Problem::clone)?.get(name).cloned().transpose()
}

async fn sync(
    context: &Context,
    topics: &mut Topics<'_>,
    resource: &DynamicObject,
    wanted: &WantedTopic,
    live: Result<Option<LiveTopic>, Problem>,
    rate: Option<u64>,
) -> Result<Ending, Problem> {
    let mut resizing = replicas::Work::default();
    let id = match live? {
        None => topics.create(wanted).await?,
        Some(live) => {
            let change = topic::change(wanted, &live)?;
            if replicas::needs_survey(resource, wanted, &live) {
                resizing = replicas::next(wanted, topics.survey().await?, replicas::is_announced(resource), rate)?;
                topics.move_replicas(&resizing.throttle, &resizing.moves).await?;
            }
            if !change.is_empty() {
                topics.change(&wanted.name, &change).await?;
                context.announce(Kind::KafkaTopic, resource, "TopicChanged", &change.to_string()).await;
            }
            live.id
        }
    };
    let held = HeldTopic { name: wanted.name.clone(), id };
    let waiting = resizing.status.as_ref().map(|change| Reason::Scaling.because(&change.message));
    let synced =
        Synced { held, unused_configs: topics.unused_configs(wanted).await?, replicas_change: resizing.status };
    Ok(Ending::Report(waiting.map_or(State::Ready, State::NotReady), Some(synced)))
}

async fn delete(
    topics: &mut Topics<'_>,
    resource: &DynamicObject,
    held: &HeldTopic,
    live: Result<Option<LiveTopic>, Problem>,
) -> Result<Ending, Problem> {
    if live?.is_some_and(|live| live.id == held.id) {
        if replicas::is_announced(resource) {
            let throttle = replicas::abandon(&held.name, topics.survey().await?);
            topics.move_replicas(&throttle, &Moves::new()).await?;
        }
        topics.delete(&held.name).await?;
    }
    Ok(Ending::Release)
}

async fn end(resources: &Resources<'_>, resource: &DynamicObject, ending: Ending) -> Result<(), ApiError> {
    match ending {
        Ending::Release => resources.set_finalizer(resource, false).await,
        Ending::Detach(state) => {
            resources.set_finalizer(resource, false).await?;
            resources.report(resource, &state, None).await
        }
        Ending::Report(state, synced) => resources.report(resource, &state, synced).await,
    }
}
