//! What it takes to make an existing topic match its resource.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::WantedTopic;
use crate::scale::throttle;
use crate::{Problem, Reason};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveTopic {
    pub id: String,
    pub is_internal: bool,
    pub partitions: usize,
    /// The lengths of the partitions' replica lists. One that is being moved has a longer one.
    pub replicas: BTreeSet<usize>,
    /// Those that are set on the topic itself.
    pub configs: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change {
    /// The new total.
    pub partitions: Option<i32>,
    /// `None` removes a setting.
    pub configs: BTreeMap<String, Option<String>>,
}

/// A resource that asks for one impossible thing gets none of the others either.
pub fn change(wanted: &WantedTopic, live: &LiveTopic) -> Result<Change, Problem> {
    let refuse = |why: String| Err(Reason::NotSupported.because(format!("topic {} {why}", wanted.name)));
    let count = i32::try_from(live.partitions).unwrap_or(i32::MAX);
    if live.is_internal {
        return refuse("is internal to the cluster".to_owned());
    }
    if let Some(fewer) = wanted.partitions.filter(|wanted| *wanted < count) {
        return refuse(format!("has {count} partitions, which cannot be reduced to {fewer}"));
    }
    let set = wanted.configs.iter().filter(|(name, value)| live.configs.get(*name) != Some(value));
    let removed = live.configs.keys().filter(|name| !wanted.configs.contains_key(*name));
    // A move sets these for as long as it lasts, and removing them would let it run unthrottled.
    let removed = removed.filter(|name| !throttle::LISTS.contains(&name.as_str())).map(|name| (name.clone(), None));
    Ok(Change {
        partitions: wanted.partitions.filter(|wanted| *wanted > count),
        configs: set.map(|(name, value)| (name.clone(), Some(value.clone()))).chain(removed).collect(),
    })
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.partitions.is_none() && self.configs.is_empty()
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grown = self.partitions.map(|total| format!("grew to {total} partitions"));
        let configs = self.configs.iter().map(|(name, value)| match value {
            Some(value) => format!("set {name}={value}"),
            None => format!("removed {name}"),
        });
        f.write_str(&grown.into_iter().chain(configs).collect::<Vec<_>>().join(", "))
    }
}
