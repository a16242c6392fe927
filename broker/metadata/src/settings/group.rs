//! The settings of single groups.

use super::{BrokerName, Kind, Setting, Support, invalid_value};
use crate::{Configs, Outcome, Refusal, RefusalKind};

pub const GROUP_SESSION: Setting = Setting {
    name: "consumer.session.timeout.ms",
    kind: Kind::Int { min: 1, max: i32::MAX },
    default: None,
    broker_names: &[BrokerName { name: "group.consumer.session.timeout.ms", scale: 1 }],
    support: Support::Honoured,
    purpose: "How long a member that speaks the consumer protocol may be silent before it is removed.",
};

pub const GROUP_HEARTBEAT: Setting = Setting {
    name: "consumer.heartbeat.interval.ms",
    broker_names: &[BrokerName { name: "group.consumer.heartbeat.interval.ms", scale: 1 }],
    purpose: "How often members that speak the consumer protocol are asked to send heartbeats.",
    ..GROUP_SESSION
};

pub static GROUP_SETTINGS: [Setting; 2] = [GROUP_HEARTBEAT, GROUP_SESSION];

pub(super) fn group_setting(name: &str) -> Option<&'static Setting> {
    GROUP_SETTINGS.iter().find(|setting| setting.name == name)
}

/// The bounds are in the brokers' files, so the broker that takes the request checks those.
pub(crate) fn check_group_configs(configs: &Configs) -> Outcome {
    configs.iter().try_for_each(|(name, value)| {
        let setting = group_setting(name).ok_or_else(|| unknown_group_setting(name))?;
        setting.check(value).map_err(|problem| invalid_value(name, &problem))
    })
}

pub(super) fn unknown_group_setting(name: &str) -> Refusal {
    let (heartbeat, session) = (GROUP_HEARTBEAT.name, GROUP_SESSION.name);
    RefusalKind::InvalidConfig
        .because(format!("Unknown group config name: {name}. Klamm has {heartbeat} and {session}."))
}
