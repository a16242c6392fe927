//! Describing, creating, growing and deleting topics.

use std::collections::BTreeMap;

use klamm_types::{NodeId, TopicId, Uuid};
use klamm_wire::Request;
use klamm_wire::messages::create_partitions::{CreatePartitionsRequest, CreatePartitionsTopic};
use klamm_wire::messages::create_topics::{CreatableTopic, CreatableTopicConfig, CreateTopicsRequest};
use klamm_wire::messages::delete_topics::{DeleteTopicState, DeleteTopicsRequest};
use klamm_wire::messages::metadata::{MetadataRequest, MetadataRequestTopic, MetadataResponseTopic};

use crate::cluster::known_node;
use crate::{Admin, Error, Refusal};

/// An outcome for every topic that was named in the request.
pub type PerTopic<T> = BTreeMap<String, Result<T, Refusal>>;

/// The first version of Metadata that has topic ids. It can also ask without creating.
const METADATA_WITH_IDS: i16 = 10;
/// The first version of CreateTopics in which -1 means the broker's default.
const CREATE_WITH_DEFAULTS: i16 = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topic {
    pub id: TopicId,
    pub internal: bool,
    /// In the order of their indexes.
    pub partitions: Vec<Partition>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    pub index: i32,
    pub leader: Option<NodeId>,
    pub replicas: Vec<NodeId>,
    pub in_sync: Vec<NodeId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NewTopic {
    pub name: String,
    /// `None`, here and for the replicas, takes the broker's default.
    pub partitions: Option<i32>,
    pub replicas: Option<i16>,
    pub configs: BTreeMap<String, String>,
}

impl Admin {
    /// Never creates a topic. A missing one is refused with `UNKNOWN_TOPIC_OR_PARTITION`.
    pub async fn describe_topics(&mut self, names: &[&str]) -> Result<PerTopic<Topic>, Error> {
        let topic = |name: &&str| MetadataRequestTopic { name: Some(name.to_string()), topic_id: Uuid::ZERO };
        let request = MetadataRequest {
            topics: Some(names.iter().map(topic).collect()),
            allow_auto_topic_creation: false,
            ..Default::default()
        };
        let response = self.send_at_least(METADATA_WITH_IDS, request).await?;
        Refusal::check(response.error_code, None)?;
        let outcomes = response.topics.into_iter().map(|mut topic| {
            (topic.name.take().unwrap_or_default(), Refusal::check(topic.error_code, None).map(|()| described(topic)))
        });
        self.per_topic::<MetadataRequest, _>(names.iter().copied(), outcomes)
    }

    /// Every topic, the internal ones included, by name.
    pub async fn all_topics(&mut self) -> Result<BTreeMap<String, Topic>, Error> {
        let request = MetadataRequest { topics: None, allow_auto_topic_creation: false, ..Default::default() };
        let response = self.send_at_least(METADATA_WITH_IDS, request).await?;
        Refusal::check(response.error_code, None)?;
        let named = |mut topic: MetadataResponseTopic| {
            Refusal::check(topic.error_code, None)?;
            Ok((topic.name.take().unwrap_or_default(), described(topic)))
        };
        response.topics.into_iter().map(named).collect()
    }

    /// Gives each new topic's id, or `None` where there is none, as under `validate_only`.
    pub async fn create_topics(
        &mut self,
        topics: &[NewTopic],
        validate_only: bool,
    ) -> Result<PerTopic<Option<TopicId>>, Error> {
        let request = CreateTopicsRequest {
            topics: topics.iter().map(creatable).collect(),
            timeout_ms: self.node_timeout_ms(),
            validate_only,
        };
        let outcomes = self.send_at_least(CREATE_WITH_DEFAULTS, request).await?.topics.into_iter().map(|topic| {
            let id = (!validate_only && topic.topic_id != Uuid::ZERO).then_some(TopicId(topic.topic_id));
            (topic.name, Refusal::check(topic.error_code, topic.error_message).map(|()| id))
        });
        self.per_topic::<CreateTopicsRequest, _>(topics.iter().map(|topic| topic.name.as_str()), outcomes)
    }

    /// Grows each topic to the given total.
    pub async fn create_partitions(
        &mut self,
        totals: &[(&str, i32)],
        validate_only: bool,
    ) -> Result<PerTopic<()>, Error> {
        let topic =
            |&(name, count): &(&str, i32)| CreatePartitionsTopic { name: name.to_owned(), count, assignments: None };
        let topics = totals.iter().map(topic).collect();
        let request = CreatePartitionsRequest { topics, timeout_ms: self.node_timeout_ms(), validate_only };
        let results = self.send(request).await?.results.into_iter();
        let outcomes = results.map(|topic| (topic.name, Refusal::check(topic.error_code, topic.error_message)));
        self.per_topic::<CreatePartitionsRequest, _>(totals.iter().map(|(name, _)| *name), outcomes)
    }

    pub async fn delete_topics(&mut self, names: &[&str]) -> Result<PerTopic<()>, Error> {
        let topic = |name: &&str| DeleteTopicState { name: Some(name.to_string()), topic_id: Uuid::ZERO };
        // Each version carries one of the two lists.
        let request = DeleteTopicsRequest {
            topics: names.iter().map(topic).collect(),
            topic_names: names.iter().map(ToString::to_string).collect(),
            timeout_ms: self.node_timeout_ms(),
        };
        let results = self.send(request).await?.responses.into_iter();
        let outcomes = results
            .map(|topic| (topic.name.unwrap_or_default(), Refusal::check(topic.error_code, topic.error_message)));
        self.per_topic::<DeleteTopicsRequest, _>(names.iter().copied(), outcomes)
    }

    /// A topic that the response leaves out must not pass for a success, or for a topic that does not exist.
    pub(crate) fn per_topic<'a, R: Request, T>(
        &self,
        mut asked: impl Iterator<Item = &'a str>,
        outcomes: impl Iterator<Item = (String, Result<T, Refusal>)>,
    ) -> Result<PerTopic<T>, Error> {
        let outcomes: PerTopic<T> = outcomes.collect();
        match asked.find(|name| !outcomes.contains_key(*name)) {
            Some(name) => Err(self.bad_answer::<R>(format!("the response leaves out topic `{name}`"))),
            None => Ok(outcomes),
        }
    }
}

fn described(mut topic: MetadataResponseTopic) -> Topic {
    topic.partitions.sort_by_key(|partition| partition.partition_index);
    let partitions = topic.partitions.into_iter().map(|partition| Partition {
        index: partition.partition_index,
        leader: known_node(partition.leader_id),
        replicas: partition.replica_nodes.into_iter().map(NodeId).collect(),
        in_sync: partition.isr_nodes.into_iter().map(NodeId).collect(),
    });
    Topic { id: TopicId(topic.topic_id), internal: topic.is_internal, partitions: partitions.collect() }
}

fn creatable(topic: &NewTopic) -> CreatableTopic {
    let configs = topic.configs.clone().into_iter();
    CreatableTopic {
        name: topic.name.clone(),
        num_partitions: topic.partitions.unwrap_or(-1),
        replication_factor: topic.replicas.unwrap_or(-1),
        assignments: Vec::new(),
        configs: configs.map(|(name, value)| CreatableTopicConfig { name, value: Some(value) }).collect(),
    }
}
