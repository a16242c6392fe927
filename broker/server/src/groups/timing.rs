//! A consumer group's session timeout and heartbeat interval: its own settings, within this broker's bounds.

use std::time::Duration;

use klamm_coordinator::Timing;
use klamm_metadata::settings::{GROUP_HEARTBEAT, GROUP_SESSION};
use klamm_metadata::{ConfigChange, ConfigOp, ConfigResource, Configs, Image};

use crate::config::{Adjustable, ConsumerGroups};

/// The bounds may have changed since the group's settings were checked.
pub fn timing(limits: &ConsumerGroups, own: &Configs) -> Timing {
    let pick = |name, Adjustable { default, allowed }: &Adjustable| {
        millis(own, name).map_or(*default, |value| value.clamp(*allowed.start(), *allowed.end()))
    };
    Timing {
        session_timeout: pick(GROUP_SESSION.name, &limits.session_timeout),
        heartbeat_interval: pick(GROUP_HEARTBEAT.name, &limits.heartbeat_interval),
    }
}

/// Says why a change to a group's settings is out of bounds. The controller checks their names and types.
pub fn check_timing(limits: &ConsumerGroups, image: &Image, change: &ConfigChange) -> Result<(), String> {
    let ConfigResource::Group(id) = &change.resource else { return Ok(()) };
    let mut own = if change.replace { Configs::new() } else { image.group_configs(id).clone() };
    for edit in &change.edits {
        match &edit.op {
            ConfigOp::Set(value) => own.insert(edit.name.clone(), value.clone()),
            _ => own.remove(&edit.name),
        };
    }
    let (session, heartbeat) = (GROUP_SESSION.name, GROUP_HEARTBEAT.name);
    for (name, allowed) in [(session, &limits.session_timeout.allowed), (heartbeat, &limits.heartbeat_interval.allowed)]
    {
        if millis(&own, name).is_some_and(|value| !allowed.contains(&value)) {
            let (least, most) = (allowed.start().as_millis(), allowed.end().as_millis());
            return Err(format!("{name} must be from {least} to {most}, as group.consumer.min.* and max.* say."));
        }
    }
    let Timing { session_timeout, heartbeat_interval } = timing(limits, &own);
    if heartbeat_interval < session_timeout { Ok(()) } else { Err(format!("{heartbeat} must be less than {session}.")) }
}

fn millis(own: &Configs, name: &str) -> Option<Duration> {
    own.get(name)?.trim().parse().ok().map(Duration::from_millis)
}
