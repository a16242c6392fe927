//! The `group.consumer.*` properties.

use std::ops::RangeInclusive;
use std::time::Duration;

use klamm_coordinator::{Assignor, ConsumerSettings};

use super::ConfigError;
use super::values::Values;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConsumerGroups {
    pub rules: ConsumerSettings,
    pub session_timeout: Adjustable,
    pub heartbeat_interval: Adjustable,
}

/// A default that single groups may override.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Adjustable {
    pub default: Duration,
    pub allowed: RangeInclusive<Duration>,
}

pub(super) fn read(values: Values) -> Result<ConsumerGroups, ConfigError> {
    let session_timeout = adjustable(values, "session.timeout.ms")?;
    let heartbeat_interval = adjustable(values, "heartbeat.interval.ms")?;
    if heartbeat_interval.default >= session_timeout.default {
        let problem = "must be less than group.consumer.session.timeout.ms";
        return Err(ConfigError::new("group.consumer.heartbeat.interval.ms", problem));
    }
    let policy = values.text("group.consumer.migration.policy");
    let (may_upgrade, may_downgrade) = match policy.to_ascii_lowercase().as_str() {
        "bidirectional" => (true, true),
        "upgrade" => (true, false),
        "downgrade" => (false, true),
        "disabled" => (false, false),
        _ => {
            let problem = format!("`{policy}` is not bidirectional, upgrade, downgrade or disabled");
            return Err(ConfigError::new("group.consumer.migration.policy", problem));
        }
    };
    let max_size = values.number("group.consumer.max.size")?;
    let rules = ConsumerSettings { max_size, assignors: assignors(values)?, may_upgrade, may_downgrade };
    Ok(ConsumerGroups { rules, session_timeout, heartbeat_interval })
}

fn adjustable(values: Values, suffix: &str) -> Result<Adjustable, ConfigError> {
    let [name, min, max] = ["", "min.", "max."].map(|bound| format!("group.consumer.{bound}{suffix}"));
    let (default, allowed) = (values.millis(&name)?, values.millis(&min)?..=values.millis(&max)?);
    if !allowed.contains(&default) {
        let (least, most) = (allowed.start().as_millis(), allowed.end().as_millis());
        return Err(ConfigError::new(&name, format!("must be from {min} ({least}) to {max} ({most})")));
    }
    Ok(Adjustable { default, allowed })
}

/// Kafka also takes its assignors' class names.
fn assignors(values: Values) -> Result<Vec<Assignor>, ConfigError> {
    const NAME: &str = "group.consumer.assignors";
    let find = |name: &str| {
        let class = name.strip_prefix("org.apache.kafka.coordinator.group.assignor.");
        let short = class.and_then(|class| class.strip_suffix("Assignor")).unwrap_or(name).to_ascii_lowercase();
        Assignor::named(&short).ok_or_else(|| ConfigError::new(NAME, format!("`{name}` is neither uniform nor range")))
    };
    match values.list(NAME) {
        names if names.is_empty() => Err(ConfigError::new(NAME, "must name at least one assignor")),
        names => names.into_iter().map(find).collect(),
    }
}
