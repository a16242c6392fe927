//! The settings that change with no restart.
//!
//! They are kept only as the dynamic defaults of all brokers. A copy in the properties file would come back into force
//! when the setting is removed, and stay until the next restart.

use std::collections::BTreeMap;

use crate::model::Cluster;

type Settings = BTreeMap<String, String>;

/// New values by name. `None` removes one.
pub type Changes = BTreeMap<String, Option<String>>;

/// A test holds this to the broker's table. Throttles are left out, since reassignments set and clear them.
pub const NAMES: &[&str] = &[
    "background.threads",
    "compression.gzip.level",
    "compression.lz4.level",
    "compression.type",
    "compression.zstd.level",
    "log.cleaner.backoff.ms",
    "log.cleaner.dedupe.buffer.size",
    "log.cleaner.delete.retention.ms",
    "log.cleaner.io.buffer.load.factor",
    "log.cleaner.io.buffer.size",
    "log.cleaner.max.compaction.lag.ms",
    "log.cleaner.min.cleanable.ratio",
    "log.cleaner.min.compaction.lag.ms",
    "log.cleaner.threads",
    "log.cleanup.policy",
    "log.flush.interval.messages",
    "log.flush.interval.ms",
    "log.index.interval.bytes",
    "log.index.size.max.bytes",
    "log.local.retention.bytes",
    "log.local.retention.ms",
    "log.message.timestamp.after.max.ms",
    "log.message.timestamp.before.max.ms",
    "log.message.timestamp.type",
    "log.preallocate",
    "log.remote.copy.lag.bytes",
    "log.remote.copy.lag.ms",
    "log.retention.bytes",
    "log.retention.ms",
    "log.roll.jitter.ms",
    "log.roll.ms",
    "log.segment.bytes",
    "log.segment.delete.delay.ms",
    "max.decompressed.message.bytes",
    "message.max.bytes",
    "min.insync.replicas",
    "num.io.threads",
    "num.recovery.threads.per.data.dir",
    "num.replica.fetchers",
    "producer.id.expiration.ms",
    "unclean.leader.election.enable",
];

pub(crate) fn is_live(name: &str) -> bool {
    NAMES.contains(&name)
}

fn wanted(cluster: &Cluster) -> impl Iterator<Item = (&String, &String)> {
    cluster.settings.iter().filter(|(name, _)| is_live(name))
}

/// The properties with which a new cluster has these settings, and its format level, before any client reaches it.
pub(crate) fn founding(cluster: &Cluster) -> impl Iterator<Item = (String, String)> {
    let settings = wanted(cluster).map(|(name, value)| (format!("klamm.founding.config.{name}"), value.clone()));
    settings.chain(cluster.format_hold.map(|level| ("klamm.founding.format.level".to_owned(), level.to_string())))
}

/// What turns the dynamic defaults of all brokers into the spec's.
pub fn of_defaults(cluster: &Cluster, present: &Settings) -> Changes {
    let set = wanted(cluster).filter(|(name, value)| present.get(*name) != Some(*value));
    let removed = present.keys().filter(|name| is_live(name) && !cluster.settings.contains_key(*name));
    set.map(|(name, value)| (name.clone(), Some(value.clone())))
        .chain(removed.map(|name| (name.clone(), None)))
        .collect()
}

/// Removes those of one broker's own settings that hide the spec's. The spec has no say in the others.
pub fn of_broker(cluster: &Cluster, present: &Settings) -> Changes {
    wanted(cluster).filter(|(name, _)| present.contains_key(*name)).map(|(name, _)| (name.clone(), None)).collect()
}
