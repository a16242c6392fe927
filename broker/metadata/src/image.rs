//! The cluster's metadata at one point in the log.

use std::collections::BTreeMap;
use std::sync::Arc;

use klamm_types::{BrokerEpoch, NodeId, PartitionId, TopicId};

use crate::access::Access;
use crate::controller::PRODUCER_ID_BLOCK;
use crate::settings::{MIN_ISR, UNCLEAN_ELECTION, is_true};
use crate::shared_map::SharedMap;
use crate::{Broker, BrokerDefaults, Changes, ConfigResource, Configs, Partition, Record, Topic};

/// Cheap to clone: clones share every topic, and most partitions of one that changes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Image {
    pub(crate) cluster_id: Option<String>,
    pub(crate) format_level: u32,
    pub(crate) last_broker_epoch: BrokerEpoch,
    pub(crate) next_producer_id: i64,
    pub(crate) brokers: Arc<BTreeMap<NodeId, Broker>>,
    pub(crate) cluster_configs: Arc<Configs>,
    pub(crate) broker_configs: Arc<BTreeMap<NodeId, Configs>>,
    pub(crate) access: Arc<Access>,
    pub(crate) group_configs: SharedMap<String, Configs>,
    pub(crate) weight: usize,
    topics: SharedMap<TopicId, Arc<Topic>>,
    names: SharedMap<Arc<str>, TopicId>,
    /// By name with `.` written as `_`, as in Kafka's metric names.
    metric_names: SharedMap<Arc<str>, TopicId>,
    loads: BTreeMap<NodeId, Load>,
}

/// What is assigned to a broker. Kept up to date so that placing a topic need not visit the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Load {
    pub replicas: usize,
    /// Partitions that prefer it as their leader.
    pub leaders: usize,
}

impl Image {
    pub fn cluster_id(&self) -> Option<&str> {
        self.cluster_id.as_deref()
    }

    /// The finalized level of stored formats; 0 until the cluster is founded.
    pub fn format_level(&self) -> u32 {
        self.format_level
    }

    pub fn next_producer_id(&self) -> i64 {
        self.next_producer_id
    }

    pub fn access(&self) -> &Arc<Access> {
        &self.access
    }

    pub fn broker(&self, node: NodeId) -> Option<&Broker> {
        self.brokers.get(&node)
    }

    /// Every registered broker, by id.
    pub fn brokers(&self) -> impl Iterator<Item = &Broker> {
        self.brokers.values()
    }

    pub fn is_active(&self, node: NodeId) -> bool {
        self.broker(node).is_some_and(Broker::is_active)
    }

    pub fn topic(&self, name: &str) -> Option<&Arc<Topic>> {
        self.topics.get(self.names.get(name)?)
    }

    pub fn topic_by_id(&self, id: TopicId) -> Option<&Arc<Topic>> {
        self.topics.get(&id)
    }

    /// Every topic, by name.
    pub fn topics(&self) -> impl Iterator<Item = &Arc<Topic>> {
        self.names.iter().filter_map(|(_, id)| self.topics.get(id))
    }

    pub fn topic_count(&self) -> usize {
        self.topics.len()
    }

    pub fn partition(&self, id: PartitionId) -> Option<&Partition> {
        self.topic_by_id(id.topic)?.partition(id.index)
    }

    /// Every partition, by id.
    pub fn partitions(&self) -> impl Iterator<Item = (PartitionId, &Arc<Topic>, &Partition)> {
        self.topics
            .iter()
            .flat_map(|(_, topic)| topic.partitions_with_ids().map(move |(id, partition)| (id, topic, partition)))
    }

    pub fn partition_count(&self) -> usize {
        self.loads.values().map(|load| load.leaders).sum()
    }

    /// The dynamic defaults of every broker.
    pub fn cluster_configs(&self) -> &Configs {
        &self.cluster_configs
    }

    /// The dynamic settings of one broker.
    pub fn broker_configs(&self, node: NodeId) -> &Configs {
        static NONE: Configs = Configs::new();
        self.broker_configs.get(&node).unwrap_or(&NONE)
    }

    /// One group's own settings. They outlive the group, as in Kafka.
    pub fn group_configs(&self, id: &str) -> &Configs {
        static NONE: Configs = Configs::new();
        self.group_configs.get(id).unwrap_or(&NONE)
    }

    pub fn configured_groups(&self) -> impl Iterator<Item = &String> {
        self.group_configs.iter().map(|(id, _)| id)
    }

    /// The ISR size below which the high watermark is frozen. Leaders and the controller must both take it from here:
    /// a leader with a lower number would commit records that the eligible replicas lack.
    pub fn min_isr(&self, topic: &Topic, partition: &Partition) -> usize {
        self.configured_min_isr(topic).min(partition.replication_factor())
    }

    /// `min.insync.replicas` before it is capped by the replica count.
    pub fn configured_min_isr(&self, topic: &Topic) -> usize {
        let dynamic = self.agreed_setting(topic, MIN_ISR).and_then(|value| value.trim().parse().ok());
        dynamic.unwrap_or_else(|| self.registered_defaults().min_isr as usize).max(1)
    }

    pub fn allows_unclean_election(&self, topic: &Topic) -> bool {
        let dynamic = self.agreed_setting(topic, UNCLEAN_ELECTION).map(is_true);
        dynamic.unwrap_or_else(|| self.registered_defaults().unclean_election)
    }

    fn agreed_setting<'a>(&'a self, topic: &'a Topic, name: &str) -> Option<&'a str> {
        topic.configs.get(name).or_else(|| self.cluster_configs.get(name)).map(String::as_str)
    }

    /// Where the brokers' properties files disagree, the safest value holds.
    pub fn registered_defaults(&self) -> BrokerDefaults {
        let safest = |a: BrokerDefaults, b: BrokerDefaults| BrokerDefaults {
            min_isr: a.min_isr.max(b.min_isr),
            unclean_election: a.unclean_election && b.unclean_election,
        };
        self.brokers().map(|broker| broker.defaults).reduce(safest).unwrap_or_default()
    }

    pub(crate) fn load(&self, node: NodeId) -> Load {
        self.loads.get(&node).copied().unwrap_or_default()
    }

    /// The topic whose name differs from `name` at most in `.` against `_`.
    pub(crate) fn topic_resembling(&self, name: &str) -> Option<&Arc<Topic>> {
        self.topics.get(self.metric_names.get(metric_name(name).as_str())?)
    }

    /// Replays a committed record, and notes in `changes` what it touched.
    pub fn apply(&mut self, record: &Record, changes: &mut Changes) {
        self.weight = self.weight_after(record);
        match record {
            Record::ClusterFounded { cluster_id, format_level } => {
                self.cluster_id = Some(cluster_id.clone());
                self.format_level = *format_level;
            }
            Record::FormatFinalized { level } => self.format_level = *level,
            Record::BrokerChanged(broker) => self.set_broker(broker.id, Some(broker), changes),
            Record::BrokerUnregistered(node) => self.set_broker(*node, None, changes),
            Record::TopicCreated(topic) => {
                changes.partitions.extend(topic.partitions_with_ids().map(|(id, _)| id));
                self.add_topic(Arc::new(topic.clone()));
            }
            Record::TopicDeleted(id) => self.remove_topic(*id, changes),
            Record::PartitionsAdded { topic, partitions } => self.add_partitions(*topic, partitions, changes),
            Record::PartitionChanged { id, partition } => self.set_partition(*id, partition, changes),
            Record::ConfigsChanged { resource, configs } => self.set_configs(resource, configs.clone(), changes),
            Record::ProducerIdsAllocated { next } => self.next_producer_id = *next,
            Record::AccessChanged(record) => Arc::make_mut(&mut self.access).apply(record),
        }
    }

    /// For a quorum recovered from a minority: the lost part of the log may have given out epochs and producer ids
    /// that brokers and clients still hold, so numbering goes on well above them.
    pub fn skip_epochs(&mut self, gap: i32) {
        self.last_broker_epoch.0 += i64::from(gap);
        self.next_producer_id += i64::from(gap) * PRODUCER_ID_BLOCK;
        let ids: Vec<_> = self.topics().map(|topic| topic.id).collect();
        for id in ids {
            for partition in self.topic_mut(id).into_iter().flat_map(|topic| topic.partitions.iter_mut()) {
                partition.leader_epoch.0 = partition.leader_epoch.0.saturating_add(gap);
                partition.partition_epoch.0 = partition.partition_epoch.0.saturating_add(gap);
                partition.log_ends.clear();
            }
        }
    }

    fn set_broker(&mut self, node: NodeId, broker: Option<&Broker>, changes: &mut Changes) {
        let defaults = self.registered_defaults();
        let brokers = Arc::make_mut(&mut self.brokers);
        if let Some(broker) = broker {
            self.last_broker_epoch = self.last_broker_epoch.max(broker.epoch);
            brokers.insert(node, broker.clone());
        } else {
            brokers.remove(&node);
        }
        changes.brokers.insert(node);
        changes.broker_configs |= defaults != self.registered_defaults();
    }

    pub(crate) fn add_topic(&mut self, topic: Arc<Topic>) {
        topic.partitions.iter().for_each(|partition| self.count(&partition.replicas, 1));
        self.names.insert(topic.name.as_str().into(), topic.id);
        self.metric_names.insert(metric_name(&topic.name).into(), topic.id);
        self.topics.insert(topic.id, topic);
    }

    fn remove_topic(&mut self, id: TopicId, changes: &mut Changes) {
        let Some(topic) = self.topics.remove(&id) else { return };
        self.names.remove(topic.name.as_str());
        self.metric_names.remove(metric_name(&topic.name).as_str());
        for (id, partition) in topic.partitions_with_ids() {
            self.count(&partition.replicas, -1);
            changes.partitions.remove(&id);
        }
        changes.topic_configs.remove(&id);
        changes.removed_topics.insert(id, topic);
    }

    fn add_partitions(&mut self, id: TopicId, added: &[Partition], changes: &mut Changes) {
        let Some(topic) = self.topic_mut(id) else { return };
        let existing = topic.partitions.len();
        topic.partitions.extend(added.iter().cloned());
        changes.partitions.extend(topic.partitions_with_ids().skip(existing).map(|(id, _)| id));
        added.iter().for_each(|partition| self.count(&partition.replicas, 1));
    }

    fn set_partition(&mut self, id: PartitionId, partition: &Partition, changes: &mut Changes) {
        let Some(slot) = self.topic_mut(id.topic).and_then(|topic| topic.partitions.get_mut(id.index as usize)) else {
            return;
        };
        let before = std::mem::replace(slot, partition.clone());
        if before.replicas != partition.replicas {
            self.count(&before.replicas, -1);
            self.count(&partition.replicas, 1);
        }
        changes.partitions.insert(id);
    }

    fn set_configs(&mut self, resource: &ConfigResource, configs: Configs, changes: &mut Changes) {
        match resource {
            ConfigResource::Topic(name) => {
                if let Some(topic) = self.names.get(name.as_str()).copied().and_then(|id| self.topic_mut(id)) {
                    topic.configs = configs;
                    changes.topic_configs.insert(topic.id);
                }
            }
            ConfigResource::Broker(node) => {
                let all = Arc::make_mut(&mut self.broker_configs);
                _ = if configs.is_empty() { all.remove(node) } else { all.insert(*node, configs) };
                changes.broker_configs = true;
            }
            ConfigResource::Group(id) if configs.is_empty() => _ = self.group_configs.remove(id),
            ConfigResource::Group(id) => self.group_configs.insert(id.clone(), configs),
            ConfigResource::Cluster => {
                self.cluster_configs = Arc::new(configs);
                changes.broker_configs = true;
            }
        }
    }

    fn topic_mut(&mut self, id: TopicId) -> Option<&mut Topic> {
        self.topics.get_mut(&id).map(Arc::make_mut)
    }

    fn count(&mut self, replicas: &[NodeId], step: isize) {
        for (place, node) in replicas.iter().enumerate() {
            let load = self.loads.entry(*node).or_default();
            load.replicas = load.replicas.saturating_add_signed(step);
            if place == 0 {
                load.leaders = load.leaders.saturating_add_signed(step);
            }
            if load.replicas == 0 {
                self.loads.remove(node);
            }
        }
    }
}

fn metric_name(topic: &str) -> String {
    topic.replace('.', "_")
}
