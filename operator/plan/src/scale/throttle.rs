//! Kafka's replication throttles, kept in step with the moves that are under way.
//!
//! The operator sets the rates for all brokers at once, so those that `kafka-reassign-partitions` gives single brokers
//! stay as they are. What is wanted follows from the survey alone, so a pass finishes what a dead one left.

use std::collections::BTreeMap;

use klamm_api::{DynamicObject, Quantity};
use serde::Deserialize;

use super::{Moves, Survey};

/// Topic settings.
pub const LISTS: [&str; 2] = ["leader.replication.throttled.replicas", "follower.replication.throttled.replicas"];
/// Broker settings.
pub const RATES: [&str; 2] = ["leader.replication.throttled.rate", "follower.replication.throttled.rate"];

const DEFAULT_RATE: u64 = 50 << 20;
/// A setting holds at most 32,767 bytes.
const MAX_LISTED: usize = 1400;

type Values = BTreeMap<String, String>;
/// `None` removes a setting.
pub type Edits = BTreeMap<String, Option<String>>;

/// Those of [`RATES`] and [`LISTS`] that are set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Throttles {
    pub rates: Values,
    /// By topic.
    pub lists: BTreeMap<String, Values>,
}

/// The lists are to be changed first: a rate that is left over does no harm.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// By topic.
    pub lists: BTreeMap<String, Edits>,
    pub rates: Edits,
}

/// In bytes per second. `None` is no limit.
pub fn rate(kafka: &DynamicObject) -> Option<u64> {
    let given = Quantity::deserialize(&kafka.data["spec"]["kafka"]["replicationThrottle"]).ok();
    let bytes = given.and_then(|given| given.millis()).map(|millis| millis.div_ceil(1000).min(i64::MAX as u128) as u64);
    Some(bytes.unwrap_or(DEFAULT_RATE)).filter(|rate| *rate > 0)
}

/// What it takes to throttle exactly the copies that run or are `starting`, in the topics that `is_ours` accepts.
pub(crate) fn changes(survey: &Survey, starting: &Moves, rate: Option<u64>, is_ours: impl Fn(&str) -> bool) -> Changes {
    let mut wanted = BTreeMap::<&str, [Vec<String>; 2]>::new();
    for (name @ (topic, index), partition) in survey.partitions.iter().filter(|_| rate.is_some()) {
        let target = starting.get(name).cloned().flatten().unwrap_or_else(|| partition.target());
        let followers: Vec<_> = partition.copiers(&target).collect();
        if is_ours(topic) && !followers.is_empty() {
            let [leading, following] = wanted.entry(topic).or_default();
            let sources = partition.replicas.iter().filter(|node| !followers.contains(node));
            let mut sources: Vec<_> = sources.collect();
            sources.sort();
            leading.extend(sources.iter().map(|node| format!("{index}:{node}")));
            following.extend(followers.iter().map(|node| format!("{index}:{node}")));
        }
    }
    let live = &survey.throttles;
    let mut changes = Changes::default();
    let topics = live.lists.keys().map(String::as_str).filter(|topic| is_ours(topic)).chain(wanted.keys().copied());
    for topic in topics {
        for (side, setting) in LISTS.into_iter().enumerate() {
            let value = wanted.get(topic).map(|lists| lists[side][..lists[side].len().min(MAX_LISTED)].join(","));
            let present = live.lists.get(topic).and_then(|values| values.get(setting));
            // `*` is a standing choice of the topic's owner, and covers any move.
            if present != value.as_ref() && present.is_none_or(|present| present != "*") {
                changes.lists.entry(topic.to_owned()).or_default().insert(setting.to_owned(), value);
            }
        }
    }
    let mut others = live.lists.iter().filter(|(topic, _)| !is_ours(topic)).flat_map(|(_, values)| values.values());
    if !wanted.is_empty() || others.all(|list| list == "*") {
        let value = rate.filter(|_| !wanted.is_empty()).map(|rate| rate.to_string());
        let stale = RATES.into_iter().filter(|setting| live.rates.get(*setting) != value.as_ref());
        changes.rates = stale.map(|setting| (setting.to_owned(), value.clone())).collect();
    }
    changes
}

impl Throttles {
    /// Takes note of changes that this pass has made, for its later decisions.
    pub fn note(&mut self, changes: &Changes) {
        let edit = |values: &mut Values, edits: &Edits| {
            values.retain(|name, _| !edits.contains_key(name));
            values.extend(edits.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?))));
        };
        edit(&mut self.rates, &changes.rates);
        changes.lists.iter().for_each(|(topic, edits)| edit(self.lists.entry(topic.clone()).or_default(), edits));
        self.lists.retain(|_, values| !values.is_empty());
    }
}
