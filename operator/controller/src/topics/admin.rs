//! Topics as the cluster has them.

use std::collections::{BTreeMap, BTreeSet};

use klamm_client::{Admin, Error, ErrorCode, NewTopic, PerTopic, Refusal, Setting, Topic};
use klamm_plan::names::Names;
use klamm_plan::scale::{Moves, Survey, throttle};
use klamm_plan::topic::{Change, LiveTopic, WantedTopic};
use klamm_plan::{Problem, Reason};

use crate::context::Context;
use crate::nodes::Nodes;
use crate::session::{Session, refused};
use crate::{moves, unused};

/// By name. A topic that does not exist is left out.
pub type Found = BTreeMap<String, Result<LiveTopic, Problem>>;

pub struct Topics<'a> {
    context: &'a Context,
    names: &'a Names,
    session: Session<'a>,
    /// If not, brokers may still be arriving.
    is_cluster_ready: bool,
    /// The same for every topic, and so asked once.
    unused_configs: Option<BTreeSet<String>>,
    /// Taken at its first use, and then kept up with what this pass does.
    survey: Option<Survey>,
}

#[derive(Default)]
pub struct Orders<'a> {
    pub creations: Vec<&'a WantedTopic>,
    pub changes: Vec<(&'a str, &'a Change)>,
    pub deletions: Vec<&'a str>,
}

/// What became of [`Orders`], by the topics' names.
#[derive(Default)]
pub struct Receipts {
    ids: BTreeMap<String, String>,
    failures: BTreeMap<String, Problem>,
}

impl<'a> Topics<'a> {
    pub fn new(context: &'a Context, names: &'a Names, is_cluster_ready: bool) -> Topics<'a> {
        let session = Session::new(context, names);
        Topics { context, names, session, is_cluster_ready, unused_configs: None, survey: None }
    }

    pub async fn describe(&mut self, names: &[&str]) -> Result<Found, Problem> {
        if names.is_empty() {
            return Ok(Found::new());
        }
        let described = self.session.call(async |admin| admin.describe_topics(names).await).await?;
        let existing: Vec<&str> =
            names.iter().copied().filter(|name| matches!(described.get(*name), Some(Ok(_)))).collect();
        let mut configs = match existing[..] {
            [] => PerTopic::new(),
            _ => self.session.call(async |admin| admin.topic_configs(&existing).await).await?,
        };
        let is_missing = |topic: &Result<Topic, Refusal>| {
            topic.as_ref().is_err_and(|refusal| refusal.code == ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
        };
        let found = described.into_iter().filter(|(_, topic)| !is_missing(topic)).map(|(name, topic)| {
            let settings = configs.remove(&name).unwrap_or_else(|| Ok(BTreeMap::new()));
            (name, topic.and_then(|topic| Ok(live(&topic, settings?))).map_err(|refusal| refused(&refusal)))
        });
        Ok(found.collect())
    }

    pub async fn make(&mut self, orders: Orders<'_>) -> Receipts {
        let mut receipts = Receipts::default();
        let deletions = orders.deletions.into_iter().map(|name| (name, name));
        self.send(&mut receipts, deletions, async |admin, names| admin.delete_topics(names).await).await;

        let creations = orders.creations.into_iter().map(|wanted| {
            let WantedTopic { name, partitions, replicas, configs } = wanted.clone();
            (wanted.name.as_str(), NewTopic { name, partitions, replicas, configs })
        });
        let ids = self.send(&mut receipts, creations, async |admin, new| admin.create_topics(new, false).await).await;
        receipts.ids.extend(ids.into_iter().filter_map(|(name, id)| Some((name, id?.to_string()))));

        // A topic gets all of its change or none: partitions cannot be taken back, so they are checked first and added
        // last.
        let growth = |(name, change): &(&'_ str, &Change)| change.partitions.map(|total| (name.to_string(), total));
        let with_settings = || orders.changes.iter().filter(|(_, change)| !change.configs.is_empty());
        self.grow(&mut receipts, with_settings().filter_map(growth).collect(), true).await;
        let settings = with_settings().map(|(name, change)| (*name, (*name, change.configs.clone())));
        self.send(&mut receipts, settings, async |admin, all| admin.alter_topic_configs(all, false).await).await;
        self.grow(&mut receipts, orders.changes.iter().filter_map(growth).collect(), false).await;
        receipts
    }

    async fn grow(&mut self, receipts: &mut Receipts, totals: Vec<(String, i32)>, validate_only: bool) {
        let totals = totals.iter().map(|(name, total)| (name.as_str(), (name.as_str(), *total)));
        self.send(receipts, totals, async |admin, totals| admin.create_partitions(totals, validate_only).await).await;
    }

    /// One request for all topics that no earlier step has failed for. Gives the answers that are no refusals.
    async fn send<'n, Item, Answer>(
        &mut self,
        receipts: &mut Receipts,
        items: impl Iterator<Item = (&'n str, Item)>,
        request: impl AsyncFn(&mut Admin, &[Item]) -> Result<PerTopic<Answer>, Error>,
    ) -> BTreeMap<String, Answer> {
        let (names, items): (Vec<_>, Vec<_>) = items.filter(|(name, _)| !receipts.failures.contains_key(*name)).unzip();
        let mut answers = BTreeMap::new();
        let mut parts = Vec::from_iter((!items.is_empty()).then_some(0..items.len()));
        while let Some(part) = parts.pop() {
            let outcomes = match self.session.call(async |admin| request(admin, &items[part.clone()]).await).await {
                Ok(outcomes) => outcomes,
                Err(problem) => {
                    receipts.failures.extend(names[part].iter().map(|name| (name.to_string(), problem.clone())));
                    continue;
                }
            };
            // A request with too many partitions is refused whole, so one huge topic would hold back all beside it.
            let is_too_large = |outcome: &Result<Answer, Refusal>| {
                outcome.as_ref().is_err_and(|refusal| refusal.code == ErrorCode::POLICY_VIOLATION)
            };
            if part.len() > 1 && outcomes.values().all(is_too_large) {
                let middle = part.start + part.len() / 2;
                parts.extend([middle..part.end, part.start..middle]);
                continue;
            }
            for (name, outcome) in outcomes {
                match outcome {
                    Ok(answer) => drop(answers.insert(name, answer)),
                    Err(refusal) => drop(receipts.failures.insert(name, self.problem(&refusal))),
                }
            }
        }
        answers
    }

    fn problem(&self, refusal: &Refusal) -> Problem {
        if refusal.code == ErrorCode::INVALID_REPLICATION_FACTOR && !self.is_cluster_ready {
            return Reason::ClusterNotReady.because(format!("waiting for Kafka {}: {refusal}", self.names.cluster));
        }
        refused(refusal)
    }

    /// Those of an existing topic's settings that the brokers accept and do not act on.
    pub async fn unused_configs(&mut self, wanted: &WantedTopic) -> Result<Vec<String>, Problem> {
        if self.unused_configs.is_none() && !wanted.configs.is_empty() {
            self.unused_configs =
                Some(self.session.call(async |admin| unused::of_topic(admin, &wanted.name).await).await?);
        }
        let unused = self.unused_configs.iter().flatten();
        Ok(unused.filter(|name| wanted.configs.contains_key(*name)).cloned().collect())
    }

    pub async fn survey(&mut self) -> Result<&Survey, Problem> {
        let survey = match self.survey.take() {
            Some(survey) => survey,
            None => {
                let nodes = Nodes::new(self.context, self.names, &self.context.pods(self.names).await?).await?;
                self.session.call(async |admin| moves::survey(&nodes, admin).await).await?
            }
        };
        Ok(self.survey.insert(survey))
    }

    pub async fn move_replicas(&mut self, throttle: &throttle::Changes, moves: &Moves) -> Result<(), Problem> {
        let refusal = self.session.call(async |admin| moves::start(admin, throttle, moves, true).await).await?;
        if let Some(survey) = &mut self.survey {
            survey.throttles.note(throttle);
            survey.note_started(moves);
        }
        refusal.map_or(Ok(()), |refusal| Err(Reason::KafkaError.because(refusal)))
    }
}

impl Receipts {
    pub fn check(&self, name: &str) -> Result<(), Problem> {
        self.failures.get(name).cloned().map_or(Ok(()), Err)
    }

    /// Of a topic that was to be created.
    pub fn id(&mut self, name: &str) -> Result<String, Problem> {
        self.check(name)?;
        self.ids.remove(name).ok_or_else(|| Reason::ClusterNotReady.because("the new topic has no id yet"))
    }
}

fn live(topic: &Topic, settings: BTreeMap<String, Setting>) -> LiveTopic {
    let own = settings.into_iter().filter(|(_, setting)| setting.overridden);
    LiveTopic {
        id: topic.id.to_string(),
        is_internal: topic.internal,
        partitions: topic.partitions.len(),
        replicas: topic.partitions.iter().map(|partition| partition.replicas.len()).collect(),
        configs: own.map(|(name, setting)| (name, setting.value.unwrap_or_default())).collect(),
    }
}
