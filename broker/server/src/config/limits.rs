//! Limits on connections, and the windows of quotas.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use super::ConfigError;
use super::values::{CENTURY, Values};

const COUNT: &str = "max.connections";
const RATE: &str = "max.connection.creation.rate";
const OVERRIDES: &str = "max.connections.per.ip.overrides";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConnectionLimit {
    pub count: usize,
    /// For each second.
    pub rate: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectionLimits {
    pub all: ConnectionLimit,
    pub per_address: usize,
    pub by_address: BTreeMap<IpAddr, usize>,
}

/// How long an allowance can be saved up for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QuotaWindows {
    pub sample: Duration,
    pub clients: Duration,
    pub mutations: Duration,
}

pub(super) fn connections(values: Values) -> Result<ConnectionLimits, ConfigError> {
    let entry = |entry: &str| {
        let parsed = entry.rsplit_once(':').and_then(|(address, count)| {
            let address: IpAddr = address.trim().trim_matches(['[', ']']).parse().ok()?;
            Some((address.to_canonical(), count.trim().parse().ok()?))
        });
        parsed.ok_or_else(|| ConfigError::new(OVERRIDES, format!("`{entry}` is not <IP address>:<count>")))
    };
    let limits = ConnectionLimits {
        all: limit(values, "")?,
        per_address: values.number("max.connections.per.ip")?,
        by_address: values.list(OVERRIDES).into_iter().map(entry).collect::<Result<_, _>>()?,
    };
    if limits.per_address == 0 && limits.by_address.is_empty() {
        return Err(ConfigError::new("max.connections.per.ip", format!("is 0, so {OVERRIDES} must let somebody in")));
    }
    Ok(limits)
}

/// It holds besides the limit of the whole node, and not in its place.
pub(super) fn of_listener(values: Values, listener: &str) -> Result<ConnectionLimit, ConfigError> {
    limit(values, &format!("listener.name.{}.", listener.to_ascii_lowercase()))
}

fn limit(values: Values, prefix: &str) -> Result<ConnectionLimit, ConfigError> {
    let rate = Some(values.number(&format!("{prefix}{RATE}"))?).filter(|&rate| rate < i32::MAX as u32);
    Ok(ConnectionLimit { count: values.number(&format!("{prefix}{COUNT}"))?, rate })
}

pub(super) fn quota_windows(values: Values) -> Result<QuotaWindows, ConfigError> {
    let window = |prefix: &str| {
        let sample = values.seconds(&format!("{prefix}quota.window.size.seconds"))?;
        Ok(sample.saturating_mul(values.number(&format!("{prefix}quota.window.num"))?).min(CENTURY))
    };
    let sample = values.seconds("quota.window.size.seconds")?;
    Ok(QuotaWindows { sample, clients: window("")?, mutations: window("controller.")? })
}
