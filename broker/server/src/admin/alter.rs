//! What AlterConfigs, IncrementalAlterConfigs and CreateTopics share.

use klamm_auth::{Operation, Resource};
use klamm_metadata::settings::{self, Support};
use klamm_metadata::{ConfigChange, ConfigOp, ConfigResource, Request, check_topic_name};
use klamm_types::NodeId;
use klamm_wire::ErrorCode;

use super::{DEFAULT_PATIENCE, Failure, Verdict, ask_each};
use crate::api::Call;
use crate::groups::check_timing;
use crate::node::Node;

/// Kafka's codes for the kinds of things that have settings.
pub mod resource_type {
    pub const TOPIC: i8 = 2;
    pub const BROKER: i8 = 4;
    pub const BROKER_LOGGER: i8 = 8;
    pub const CLIENT_METRICS: i8 = 16;
    pub const GROUP: i8 = 32;
}

pub fn resource(kind: i8, name: &str) -> Verdict<ConfigResource> {
    let message = match kind {
        resource_type::TOPIC => return Ok(ConfigResource::Topic(name.to_owned())),
        resource_type::BROKER if name.is_empty() => return Ok(ConfigResource::Cluster),
        resource_type::BROKER => match name.parse() {
            Ok(id @ 0..) => return Ok(ConfigResource::Broker(NodeId(id))),
            _ => format!("A broker is named by its id, and `{name}` is not one."),
        },
        resource_type::BROKER_LOGGER => "Klamm has no loggers to configure. Set klamm.log.level instead.".to_owned(),
        resource_type::CLIENT_METRICS => "Klamm does not collect client metrics.".to_owned(),
        resource_type::GROUP if name.is_empty() => "A group is named by its id, which cannot be empty.".to_owned(),
        resource_type::GROUP => return Ok(ConfigResource::Group(name.to_owned())),
        _ => format!("Unknown resource type {kind}."),
    };
    Err(Failure::invalid_request(message))
}

pub fn permit(call: &Call, operation: Operation, kind: i8, name: &str) -> Verdict {
    match kind {
        resource_type::TOPIC => call.require(operation, Resource::Topic(name)),
        resource_type::GROUP => call.require(operation, Resource::Group(name)),
        _ => call.require(operation, Resource::Cluster),
    }
}

pub async fn apply(node: &Node, changes: Vec<Verdict<ConfigChange>>, validate_only: bool) -> Vec<Verdict> {
    let in_bounds = |change: ConfigChange| match check_timing(&node.config.groups.consumer, &node.image(), &change) {
        Ok(()) => Ok(change),
        Err(message) => Err(Failure::new(ErrorCode::INVALID_CONFIG, message)),
    };
    let changes: Vec<_> = changes.into_iter().map(|change| change.and_then(well_named).and_then(in_bounds)).collect();
    let request = |changes| Request::AlterConfigs { changes, validate_only };
    let verdicts = ask_each(node, changes.clone(), DEFAULT_PATIENCE, request).await;
    for (change, verdict) in changes.iter().zip(&verdicts) {
        if let (Ok(change), Ok(()), false) = (change, verdict, validate_only) {
            let kept = change.edits.iter().filter(|edit| edit.op != ConfigOp::Delete);
            warn_of_idle_settings(&change.resource, kept.map(|edit| &edit.name));
        }
    }
    verdicts
}

fn well_named(change: ConfigChange) -> Verdict<ConfigChange> {
    match &change.resource {
        ConfigResource::Topic(name) if name.is_empty() => Err(Failure::invalid_request("The topic has no name.")),
        ConfigResource::Topic(name) => check_topic_name(name).map(|()| change).map_err(Failure::from),
        _ => Ok(change),
    }
}

/// Kafka's responses have no place for a warning, so it goes to the log of the broker that took the request.
pub fn warn_of_idle_settings<'a>(resource: &ConfigResource, names: impl Iterator<Item = &'a String>) {
    for name in names {
        if let Some(Support::NoEffect(why)) = settings::setting_of(resource, name).map(|setting| setting.support) {
            tracing::warn!("{name} is set on {resource}, and has no effect: {why}");
        }
    }
}
