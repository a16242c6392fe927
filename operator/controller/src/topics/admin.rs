//! Topics as the cluster has them.

use std::collections::{BTreeMap, BTreeSet};

use klamm_client::{ErrorCode, NewTopic, PerTopic, Refusal, Setting, Topic};
use klamm_plan::names::Names;
use klamm_plan::scale::{Moves, Survey, throttle};
use klamm_plan::topic::{Change, LiveTopic, WantedTopic};
use klamm_plan::{Problem, Reason};

use crate::context::Context;
use crate::nodes::Nodes;
use crate::session::Session;
use crate::{moves, unused};

/// By name. A topic that does not exist is left out.
pub type Found = BTreeMap<String, Result<LiveTopic, Problem>>;

pub struct Topics<'a> {
    context: &'a Context,
    names: &'a Names,
    session: Session<'a>,
    /// The same for every topic, and so asked once.
    unused_configs: Option<BTreeSet<String>>,
    /// Taken at its first use, and then kept up with what this pass does.
    survey: Option<Survey>,
}

impl<'a> Topics<'a> {
    pub fn new(context: &'a Context, names: &'a Names) -> Topics<'a> {
        Topics { context, names, session: Session::new(context, names), unused_configs: None, survey: None }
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
            let topic = topic.map_err(refused).and_then(|topic| Ok(live(&topic, outcome(&mut configs, &name)?)));
            (name, topic)
        });
        Ok(found.collect())
    }

    /// Gives the new topic's id.
    pub async fn create(&mut self, wanted: &WantedTopic) -> Result<String, Problem> {
        let WantedTopic { name, partitions, replicas, configs } = wanted.clone();
        let topic = [NewTopic { name, partitions, replicas, configs }];
        let mut created = self.session.call(async |admin| admin.create_topics(&topic, false).await).await?;
        let id = outcome(&mut created, &wanted.name)?;
        id.map(|id| id.to_string()).ok_or_else(|| Reason::KafkaError.because("the new topic has no id yet"))
    }

    /// All of it or none: partitions cannot be taken back, so they are checked first and added last.
    pub async fn change(&mut self, name: &str, change: &Change) -> Result<(), Problem> {
        if !change.configs.is_empty() {
            self.grow(name, change, true).await?;
            let configs = [(name, change.configs.clone())];
            outcome(
                &mut self.session.call(async |admin| admin.alter_topic_configs(&configs, false).await).await?,
                name,
            )?;
        }
        self.grow(name, change, false).await
    }

    async fn grow(&mut self, name: &str, change: &Change, validate_only: bool) -> Result<(), Problem> {
        let Some(total) = change.partitions else { return Ok(()) };
        outcome(
            &mut self
                .session
                .call(async |admin| admin.create_partitions(&[(name, total)], validate_only).await)
                .await?,
            name,
        )
    }

    /// Those of an existing topic's settings that the brokers accept and do not act on.
    pub async fn unused_configs(&mut self, wanted: &WantedTopic) -> Result<Vec<String>, Problem> {
        if self.unused_configs.is_none() {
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

    pub async fn delete(&mut self, name: &str) -> Result<(), Problem> {
        outcome(&mut self.session.call(async |admin| admin.delete_topics(&[name]).await).await?, name)
    }
}

fn refused(refusal: Refusal) -> Problem {
    Reason::KafkaError.because(refusal.to_string())
}

fn outcome<T>(outcomes: &mut PerTopic<T>, name: &str) -> Result<T, Problem> {
    let missing = || Reason::KafkaError.because(format!("the answer leaves out topic {name}"));
    outcomes.remove(name).ok_or_else(missing)?.map_err(refused)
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
