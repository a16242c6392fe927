//! Topics as the cluster has them.

use std::collections::{BTreeMap, BTreeSet};

use klamm_client::{Admin, Error, ErrorCode, NewTopic, PerTopic, Refusal, Setting, Topic};
use klamm_plan::names::Names;
use klamm_plan::topic::{Change, LiveTopic, WantedTopic};
use klamm_plan::{Problem, Reason};

use crate::context::Context;
use crate::nodes::Nodes;
use crate::unused;

/// By name. A topic that does not exist is left out.
pub type Found = BTreeMap<String, Result<LiveTopic, Problem>>;

pub struct Topics<'a> {
    context: &'a Context,
    names: &'a Names,
    /// Opened at its first use. A failure stands for the rest of the pass, or each topic would wait for a timeout.
    connection: Option<Result<Admin, Problem>>,
    /// The same for every topic, and so asked once.
    unused_configs: Option<BTreeSet<String>>,
}

impl<'a> Topics<'a> {
    pub fn new(context: &'a Context, names: &'a Names) -> Topics<'a> {
        Topics { context, names, connection: None, unused_configs: None }
    }

    pub async fn describe(&mut self, names: &[&str]) -> Result<Found, Problem> {
        if names.is_empty() {
            return Ok(Found::new());
        }
        let described = self.call(async |admin| admin.describe_topics(names).await).await?;
        let existing: Vec<&str> =
            names.iter().copied().filter(|name| matches!(described.get(*name), Some(Ok(_)))).collect();
        let mut configs = match existing[..] {
            [] => PerTopic::new(),
            _ => self.call(async |admin| admin.topic_configs(&existing).await).await?,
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
        let mut created = self.call(async |admin| admin.create_topics(&topic, false).await).await?;
        let id = outcome(&mut created, &wanted.name)?;
        id.map(|id| id.to_string()).ok_or_else(|| Reason::KafkaError.because("the new topic has no id yet"))
    }

    /// All of it or none: partitions cannot be taken back, so they are checked first and added last.
    pub async fn change(&mut self, name: &str, change: &Change) -> Result<(), Problem> {
        if !change.configs.is_empty() {
            self.grow(name, change, true).await?;
            let configs = [(name, change.configs.clone())];
            outcome(&mut self.call(async |admin| admin.alter_topic_configs(&configs, false).await).await?, name)?;
        }
        self.grow(name, change, false).await
    }

    async fn grow(&mut self, name: &str, change: &Change, validate_only: bool) -> Result<(), Problem> {
        let Some(total) = change.partitions else { return Ok(()) };
        outcome(
            &mut self.call(async |admin| admin.create_partitions(&[(name, total)], validate_only).await).await?,
            name,
        )
    }

    /// Those of an existing topic's settings that the brokers accept and do not act on.
    pub async fn unused_configs(&mut self, wanted: &WantedTopic) -> Result<Vec<String>, Problem> {
        if self.unused_configs.is_none() {
            self.unused_configs = Some(self.call(async |admin| unused::of_topic(admin, &wanted.name).await).await?);
        }
        let unused = self.unused_configs.iter().flatten();
        Ok(unused.filter(|name| wanted.configs.contains_key(*name)).cloned().collect())
    }

    pub async fn delete(&mut self, name: &str) -> Result<(), Problem> {
        outcome(&mut self.call(async |admin| admin.delete_topics(&[name]).await).await?, name)
    }

    async fn call<T>(&mut self, request: impl AsyncFnOnce(&mut Admin) -> Result<T, Error>) -> Result<T, Problem> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            unopened => unopened.insert(connect(self.context, self.names).await),
        };
        match request(connection.as_mut().map_err(|problem| problem.clone())?).await {
            Ok(answer) => Ok(answer),
            Err(Error::Refused(refusal)) => Err(refused(refusal)),
            Err(error) => {
                let problem = not_ready(self.names, &error.to_string());
                *connection = Err(problem.clone());
                Err(problem)
            }
        }
    }
}

async fn connect(context: &Context, names: &Names) -> Result<Admin, Problem> {
    let pods = context.pods(names).await?;
    if pods.is_empty() {
        return Err(not_ready(names, "it has no pods"));
    }
    Nodes::new(context, names, &pods)
        .await?
        .broker()
        .await
        .map(|(_, admin)| admin)
        .map_err(|error| not_ready(names, &error))
}

fn not_ready(names: &Names, why: &str) -> Problem {
    Reason::ClusterNotReady.because(format!("waiting for Kafka {}: {why}", names.cluster))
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
        replicas: topic.partitions.iter().map(|partition| partition.replicas.len()).min().unwrap_or(0),
        configs: own.map(|(name, setting)| (name, setting.value.unwrap_or_default())).collect(),
    }
}
