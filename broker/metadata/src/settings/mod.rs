//! Kafka's topic settings, and the broker settings that give their defaults.

mod group;
mod kind;
mod layers;
mod table;
mod typed;

pub(crate) use group::check_group_configs;
pub use group::{GROUP_HEARTBEAT, GROUP_SESSION, GROUP_SETTINGS};
pub use kind::Kind;
pub use layers::{Entry, Layers, Source};
pub use table::{BROKER_RATES, BROKER_TUNING, TOPIC_SETTINGS};
pub use typed::{ReplicationRates, ThrottledReplicas, TopicSettings};

use crate::{ConfigResource, Configs, Outcome, Refusal, RefusalKind};

pub const MIN_ISR: &str = "min.insync.replicas";
pub const UNCLEAN_ELECTION: &str = "unclean.leader.election.enable";
pub const CORDONED: &str = "cordoned.log.dirs";
pub const CLEANER_BACKOFF: &str = "log.cleaner.backoff.ms";
pub const CLEANER_KEY_BYTES: &str = "log.cleaner.dedupe.buffer.size";
pub const PRODUCER_EXPIRY: &str = "producer.id.expiration.ms";
pub const LEADER_RATE: &str = "leader.replication.throttled.rate";
pub const LOG_DIRS_RATE: &str = "replica.alter.log.dirs.io.max.bytes.per.second";
pub const FOLLOWER_RATE: &str = "follower.replication.throttled.rate";

/// The longest string that the protocol's older versions can carry, so a longer value could not be described.
const MAX_VALUE_BYTES: usize = i16::MAX as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    pub name: &'static str,
    pub kind: Kind,
    /// A setting without one is described only where it is set.
    pub default: Option<&'static str>,
    /// The broker settings that give a topic's default, strongest first. Only the first can be changed dynamically.
    pub broker_names: &'static [BrokerName],
    pub support: Support,
    /// What it does, if it is honoured.
    pub purpose: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BrokerName {
    pub name: &'static str,
    /// How many of the topic setting's units make one of this setting's: 60,000 for minutes.
    pub scale: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Honoured,
    /// Checked, stored and described, but not acted on, for this reason.
    NoEffect(&'static str),
    /// Any value but the default is refused, for this reason.
    Refused(&'static str),
}

impl Setting {
    /// What DescribeConfigs says about it. The operator looks for the words "Has no effect" at the start.
    pub fn documentation(&self) -> String {
        match self.support {
            Support::Honoured => self.purpose.to_owned(),
            Support::NoEffect(why) => format!("Has no effect: {why}."),
            Support::Refused(why) => format!("Cannot be turned on: {why}."),
        }
    }

    /// Whether the controller and every leader must see one value, so that no broker can have its own.
    fn is_cluster_wide(&self) -> bool {
        [MIN_ISR, UNCLEAN_ELECTION].contains(&self.name)
    }

    fn check(&self, value: &str) -> Result<(), String> {
        if value.len() > MAX_VALUE_BYTES {
            return Err(format!("the value has {} bytes; the most is {MAX_VALUE_BYTES}", value.len()));
        }
        self.kind.check(value.trim())?;
        match self.support {
            Support::Refused(why) if !self.default.is_some_and(|off| off.eq_ignore_ascii_case(value.trim())) => {
                Err(why.to_owned())
            }
            _ => Ok(()),
        }
    }
}

impl BrokerName {
    /// `value` in the topic setting's unit.
    fn convert(&self, value: &str) -> String {
        match value.trim().parse::<i64>() {
            Ok(number) if self.scale != 1 => number.saturating_mul(self.scale).max(-1).to_string(),
            _ => value.to_owned(),
        }
    }
}

pub fn topic_setting(name: &str) -> Option<&'static Setting> {
    TOPIC_SETTINGS.iter().find(|setting| setting.name == name)
}

/// The settings that a properties file can give a value.
fn in_files() -> impl Iterator<Item = &'static Setting> {
    TOPIC_SETTINGS.iter().chain(BROKER_TUNING)
}

/// Every broker setting that can be changed while the broker runs, with the setting that it follows.
pub fn dynamic_broker_settings() -> impl Iterator<Item = (&'static str, &'static Setting)> {
    let defaults = in_files().filter_map(|setting| Some((setting.broker_names.first()?.name, setting)));
    defaults.chain(BROKER_RATES.iter().map(|rate| (rate.name, rate)))
}

/// The setting behind a name that can be set on `resource`.
pub fn setting_of(resource: &ConfigResource, name: &str) -> Option<&'static Setting> {
    match resource {
        ConfigResource::Topic(_) => topic_setting(name),
        ConfigResource::Group(_) => group::group_setting(name),
        ConfigResource::Broker(_) | ConfigResource::Cluster => {
            dynamic_broker_settings().find(|(other, _)| *other == name).map(|(_, setting)| setting)
        }
    }
}

/// The setting to which the broker property `name` gives a default.
pub fn defaulted_by(name: &str) -> Option<(&'static Setting, &'static BrokerName)> {
    let find = |setting: &'static Setting| Some((setting, setting.broker_names.iter().find(|it| it.name == name)?));
    in_files().find_map(find)
}

/// Judges one line of a properties file. `None` if it is none of this table's business.
pub fn check_property(name: &str, value: &str) -> Option<Result<Support, String>> {
    if BROKER_RATES.iter().any(|rate| rate.name == name) {
        return Some(Ok(Support::NoEffect("it is set with kafka-configs, not in this file")));
    }
    let (setting, broker_name) = defaulted_by(name)?;
    Some(setting.check(&broker_name.convert(value)).map(|()| setting.support))
}

pub fn check_topic_configs(configs: &Configs) -> Outcome {
    for (name, value) in configs {
        let setting = topic_setting(name).ok_or_else(|| unknown_topic_setting(name))?;
        setting.check(value).map_err(|problem| invalid_value(name, &problem))?;
    }
    check_compaction_lags(configs, "min.compaction.lag.ms", "max.compaction.lag.ms")
}

/// Takes only what the table holds. Anything else might be a secret, and the metadata log is not encrypted.
pub fn check_broker_configs(configs: &Configs, resource: &ConfigResource) -> Outcome {
    for (name, value) in configs {
        let setting = setting_of(resource, name).ok_or_else(|| not_dynamic(name))?;
        if setting.is_cluster_wide() && *resource != ConfigResource::Cluster {
            let message = format!("{name} cannot differ between brokers. Set it on a topic, or for all brokers.");
            return Err(RefusalKind::InvalidConfig.because(message));
        }
        if name == CORDONED && *resource == ConfigResource::Cluster {
            return Err(RefusalKind::InvalidRequest.because(format!("{name} can only be set for one broker.")));
        }
        // Kafka gives a broker's bad value another code than a topic's.
        let invalid = |problem: String| Refusal { kind: RefusalKind::InvalidRequest, ..invalid_value(name, &problem) };
        setting.check(value).map_err(invalid)?;
    }
    check_compaction_lags(configs, "log.cleaner.min.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms")
}

fn check_compaction_lags(configs: &Configs, min: &str, max: &str) -> Outcome {
    let number = |name| configs.get(name)?.trim().parse::<i64>().ok();
    match (number(min), number(max)) {
        (Some(least), Some(most)) if least > most => Err(invalid_value(min, &format!("it exceeds {max} ({most})"))),
        _ => Ok(()),
    }
}

/// What APPEND and SUBTRACT start from where the list is not set.
pub(crate) fn list_default(resource: &ConfigResource, name: &str) -> Outcome<&'static str> {
    match setting_of(resource, name) {
        Some(setting) if setting.kind.is_list() => Ok(setting.default.unwrap_or_default()),
        Some(_) => Err(RefusalKind::InvalidConfig.because(format!("{name} is not a list, so it can only be set."))),
        None if matches!(resource, ConfigResource::Topic(_)) => Err(unknown_topic_setting(name)),
        None if matches!(resource, ConfigResource::Group(_)) => Err(group::unknown_group_setting(name)),
        None => Err(not_dynamic(name)),
    }
}

fn unknown_topic_setting(name: &str) -> Refusal {
    RefusalKind::InvalidConfig.because(format!("Unknown topic config name: {name}"))
}

fn not_dynamic(name: &str) -> Refusal {
    RefusalKind::InvalidRequest.because(format!("{name} is not a setting that can be changed while a broker runs."))
}

fn invalid_value(name: &str, problem: &str) -> Refusal {
    RefusalKind::InvalidConfig.because(format!("Invalid value for {name}: {problem}."))
}

pub(crate) fn is_true(value: &str) -> bool {
    value.trim().eq_ignore_ascii_case("true")
}

pub(crate) fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}
