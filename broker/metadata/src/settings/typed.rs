//! The settings in force, as values that the data path can use.

use std::time::Duration;

use klamm_types::NodeId;

use super::{FOLLOWER_RATE, LEADER_RATE, LOG_DIRS_RATE, Layers, items, topic_setting};
use crate::{Configs, Image, Topic};

/// Reads a topic's settings by their names in the table. Min ISR is not read here: see [`Image::min_isr`].
#[derive(Clone, Copy)]
pub struct TopicSettings<'a> {
    layers: Layers<'a>,
    configs: &'a Configs,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ThrottledReplicas {
    All,
    /// Partition index and broker, sorted.
    Listed(Vec<(i32, NodeId)>),
}

/// A broker's limits on throttled replication, in bytes per second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplicationRates {
    pub leader: Option<u64>,
    pub follower: Option<u64>,
    /// For replicas that move from one of its log directories to another.
    pub between_dirs: Option<u64>,
}

impl<'a> TopicSettings<'a> {
    /// The settings of `topic` on broker `node`, whose properties file holds `properties`.
    pub fn of(image: &'a Image, topic: &'a Topic, node: NodeId, properties: &'a Configs) -> TopicSettings<'a> {
        TopicSettings { layers: Layers::new(image, node, properties), configs: &topic.configs }
    }

    /// `None` if the setting is unset and has no default.
    pub fn given(self, name: &str) -> Option<String> {
        let setting = topic_setting(name).expect("listed in the table");
        self.layers.topic_value(setting, self.configs).map(|value| value.trim().to_owned())
    }

    pub fn text(self, name: &str) -> String {
        self.given(name).expect("it has a default")
    }

    pub fn lists(self, name: &str, wanted: &str) -> bool {
        items(&self.text(name)).any(|item| item == wanted)
    }

    pub fn number(self, name: &str) -> i64 {
        self.text(name).parse().expect("the value was checked")
    }

    pub fn ratio(self, name: &str) -> f64 {
        self.text(name).parse().expect("the value was checked")
    }

    /// For a setting that cannot be negative.
    pub fn count(self, name: &str) -> u64 {
        self.number(name) as u64
    }

    pub fn time(self, name: &str) -> Duration {
        Duration::from_millis(self.count(name))
    }

    /// Kafka writes "no limit" as -1 in some settings and as the greatest number in others.
    pub fn limit(self, name: &str) -> Option<u64> {
        Some(self.number(name)).filter(|number| (0..i64::MAX).contains(number)).map(|number| number as u64)
    }

    pub fn time_limit(self, name: &str) -> Option<Duration> {
        self.limit(name).map(Duration::from_millis)
    }

    pub fn leader_throttled(self) -> ThrottledReplicas {
        ThrottledReplicas::parse(&self.text("leader.replication.throttled.replicas")).expect("the value was checked")
    }

    pub fn follower_throttled(self) -> ThrottledReplicas {
        ThrottledReplicas::parse(&self.text("follower.replication.throttled.replicas")).expect("the value was checked")
    }
}

impl ThrottledReplicas {
    pub(super) fn parse(text: &str) -> Option<ThrottledReplicas> {
        if text.trim() == "*" {
            return Some(ThrottledReplicas::All);
        }
        let id = |text: &str| text.parse::<i32>().ok().filter(|_| !text.starts_with(['+', '-']));
        let pair = |item: &str| item.split_once(':').and_then(|(index, node)| Some((id(index)?, NodeId(id(node)?))));
        let mut pairs = items(text).map(pair).collect::<Option<Vec<_>>>()?;
        pairs.sort_unstable();
        Some(ThrottledReplicas::Listed(pairs))
    }

    pub fn contains(&self, partition: i32, node: NodeId) -> bool {
        match self {
            ThrottledReplicas::All => true,
            ThrottledReplicas::Listed(pairs) => pairs.binary_search(&(partition, node)).is_ok(),
        }
    }
}

impl ReplicationRates {
    pub fn resolve(image: &Image, node: NodeId) -> ReplicationRates {
        let rate = |name| {
            let value = image.broker_configs(node).get(name).or_else(|| image.cluster_configs().get(name))?;
            value.trim().parse().ok().filter(|rate| *rate < i64::MAX as u64)
        };
        ReplicationRates { leader: rate(LEADER_RATE), follower: rate(FOLLOWER_RATE), between_dirs: rate(LOG_DIRS_RATE) }
    }
}
