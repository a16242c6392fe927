//! Takes some topics through their tasks together, with one request for each kind of change. One's failure is its own.

use std::time::Duration;

use futures::{StreamExt, stream};
use klamm_api::{Kind, ReplicasChange};
use klamm_plan::scale::Moves;
use klamm_plan::status::State;
use klamm_plan::topic::{self, Change, HeldTopic, LiveTopic, Synced, Task, WantedTopic, replicas};
use klamm_plan::{Problem, Reason};
use kube::api::DynamicObject;

use super::Job;
use super::admin::{Found, Orders, Receipts, Topics};
use super::resources::{report, set_finalizer};
use crate::cache::Cache;
use crate::context::{ApiError, Context};
use crate::queue::Next;
use crate::teardown;

/// Each write that is under way holds a connection to the API server.
const WRITES_AT_ONCE: usize = 32;
const RETRY_WHILE_MOVING: Duration = Duration::from_secs(2);
const RETRY_WHILE_UNREADY: Duration = Duration::from_secs(5);

pub(super) struct Batch<'a, 'b> {
    pub context: &'a Context,
    pub cache: &'a Cache,
    pub topics: &'a mut Topics<'b>,
    pub rate: Option<u64>,
}

/// What a resource asks of the cluster, now that its topic has been described.
enum Step<'a> {
    Create(&'a WantedTopic),
    Keep { wanted: &'a WantedTopic, id: String, change: Change, resizing: Option<ReplicasChange> },
    Delete(&'a str),
    End(Ending),
}

/// What is left to do to a resource once the cluster has been dealt with.
enum Ending {
    Release,
    Detach(State),
    Report(State),
    Synced(Synced, Change),
}

impl Batch<'_, '_> {
    pub async fn run(mut self, jobs: &[Job<'_>]) -> Vec<Result<Next, ApiError>> {
        let (context, cache) = (self.context, self.cache);
        let named: Vec<&str> = jobs.iter().filter_map(|(_, task)| task.topic()).collect();
        let found = self.topics.describe(&named).await;
        // The finalizer goes on before a topic is made, and only where the cluster answers and can thus delete it again.
        let guarded = stream::iter(jobs).map(async |(resource, task)| match task {
            Task::Sync(_) if found.is_ok() => set_finalizer(context, resource, true).await,
            _ => Ok(()),
        });
        let guarded: Vec<_> = guarded.buffered(WRITES_AT_ONCE).collect().await;

        let (mut outcomes, mut steps) = (Vec::new(), Vec::new());
        for ((resource, task), guarded) in jobs.iter().zip(guarded) {
            match guarded {
                Ok(()) => steps.push((*resource, self.step(resource, task, &found).await)),
                Err(error) => outcomes.push(Err(error)),
            }
        }
        let mut receipts = self.topics.make(orders(steps.iter().filter_map(|(_, step)| step.as_ref().ok()))).await;
        let mut endings = Vec::new();
        for (resource, step) in steps {
            let ending = async { self.conclude(step?, &mut receipts).await }.await;
            endings.push((resource, ending));
        }
        let ended = stream::iter(endings).map(|(resource, ending)| end((context, cache), resource, ending));
        outcomes.extend(ended.buffer_unordered(WRITES_AT_ONCE).collect::<Vec<_>>().await);
        outcomes
    }

    /// Replicas are moved here, one topic at a time, since each move counts against the limits of the next.
    async fn step<'t>(
        &mut self,
        resource: &DynamicObject,
        task: &'t Task,
        found: &Result<Found, Problem>,
    ) -> Result<Step<'t>, Problem> {
        let topics = &mut *self.topics;
        Ok(match task {
            Task::Sync(wanted) => {
                let Some(live) = live(found, &wanted.name)? else { return Ok(Step::Create(wanted)) };
                let change = topic::change(wanted, live)?;
                let mut work = replicas::Work::default();
                if replicas::needs_survey(resource, wanted, live) {
                    work = replicas::next(wanted, topics.survey().await?, replicas::is_announced(resource), self.rate)?;
                    topics.move_replicas(&work.throttle, &work.moves).await?;
                }
                Step::Keep { wanted, id: live.id.clone(), change, resizing: work.status }
            }
            Task::Delete(held) if live(found, &held.name)?.is_some_and(|live| live.id == held.id) => {
                if replicas::is_announced(resource) {
                    let throttle = replicas::abandon(&held.name, topics.survey().await?);
                    topics.move_replicas(&throttle, &Moves::new()).await?;
                }
                Step::Delete(&held.name)
            }
            Task::Delete(_) | Task::Release => Step::End(Ending::Release),
            Task::Detach(state) => Step::End(Ending::Detach(state.clone())),
            Task::Report(state) => Step::End(Ending::Report(state.clone())),
        })
    }

    async fn conclude(&mut self, step: Step<'_>, receipts: &mut Receipts) -> Result<Ending, Problem> {
        let (wanted, id, change, replicas_change) = match step {
            Step::Create(wanted) => (wanted, receipts.id(&wanted.name)?, Change::default(), None),
            Step::Keep { wanted, id, change, resizing } => {
                receipts.check(&wanted.name)?;
                (wanted, id, change, resizing)
            }
            Step::Delete(name) => return receipts.check(name).map(|()| Ending::Release),
            Step::End(ending) => return Ok(ending),
        };
        let held = HeldTopic { name: wanted.name.clone(), id };
        let unused_configs = self.topics.unused_configs(wanted).await?;
        Ok(Ending::Synced(Synced { held, unused_configs, replicas_change }, change))
    }
}

fn live<'a>(found: &'a Result<Found, Problem>, name: &str) -> Result<Option<&'a LiveTopic>, Problem> {
    found.as_ref().and_then(|found| found.get(name).map(Result::as_ref).transpose()).map_err(Problem::clone)
}

fn orders<'a>(steps: impl Iterator<Item = &'a Step<'a>>) -> Orders<'a> {
    let mut orders = Orders::default();
    for step in steps {
        match step {
            Step::Create(wanted) => orders.creations.push(wanted),
            Step::Keep { wanted, change, .. } => orders.changes.push((&wanted.name, change)),
            Step::Delete(name) => orders.deletions.push(name),
            Step::End(_) => {}
        }
    }
    orders
}

async fn end(
    (context, cache): (&Context, &Cache),
    resource: &DynamicObject,
    ending: Result<Ending, Problem>,
) -> Result<Next, ApiError> {
    let report = async |state: &State, synced| report((context, cache), resource, state, synced).await;
    match ending {
        Ok(Ending::Release) => set_finalizer(context, resource, false).await?,
        Ok(Ending::Detach(state)) => {
            set_finalizer(context, resource, false).await?;
            report(&state, None).await?;
        }
        Ok(Ending::Report(state)) => report(&state, None).await?,
        Ok(Ending::Synced(synced, change)) => {
            if !change.is_empty() {
                context.announce(Kind::KafkaTopic, resource, "TopicChanged", &change.to_string()).await;
            }
            let waiting = synced.replicas_change.as_ref().map(|change| Reason::Scaling.because(&change.message));
            let next = if waiting.is_some() { Next::Retry(RETRY_WHILE_MOVING) } else { Next::Resync };
            return report(&waiting.map_or(State::Ready, State::NotReady), Some(synced)).await.map(|()| next);
        }
        Err(_) if teardown::gives_up(context, resource).await => set_finalizer(context, resource, false).await?,
        // Only what the cluster refused, or could not be asked, may go another way with the resource unchanged.
        Err(problem) => {
            return report(&State::NotReady(problem), None).await.map(|()| Next::Retry(RETRY_WHILE_UNREADY));
        }
    }
    Ok(Next::Resync)
}
