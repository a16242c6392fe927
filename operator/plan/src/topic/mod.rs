//! `KafkaTopic`s: [`triage`] decides from the resources alone, and [`change`] once the topic has been described.

mod change;
pub mod replicas;
mod triage;

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{DynamicObject, Group, KafkaTopicStatus, ReplicasChange, status_of};
use serde_json::Value;

pub use change::{Change, LiveTopic, change};
pub use triage::{Task, claims, triage};

use crate::status::{State, conditions, is_ready};
use crate::{Problem, Reason, Warning};

pub const FINALIZER: &str = "topic-operator";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WantedTopic {
    pub name: String,
    pub partitions: Option<i32>,
    pub replicas: Option<i16>,
    pub configs: BTreeMap<String, String>,
}

/// The topic that a resource has created or adopted, and so the only one that it may delete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeldTopic {
    pub name: String,
    pub id: String,
}

/// A topic that matches its resource, or will once its replicas have been changed.
pub struct Synced {
    pub held: HeldTopic,
    pub unused_configs: Vec<String>,
    pub replicas_change: Option<ReplicasChange>,
}

impl HeldTopic {
    fn by(resource: &DynamicObject) -> Option<HeldTopic> {
        let id = resource.data["status"]["topicId"].as_str()?;
        Some(HeldTopic { name: held_by(resource)?.to_owned(), id: id.to_owned() })
    }
}

/// The name of the topic that a resource's status says it holds.
pub fn held_by(resource: &DynamicObject) -> Option<&str> {
    let status = &resource.data["status"];
    status["topicId"].as_str().and(status["topicName"].as_str())
}

/// Whether only a change in the cluster itself could leave anything to do.
pub fn is_settled(group: &Group, resource: &DynamicObject) -> bool {
    is_ready(resource) && finalizer_patch(group, resource, true).is_none()
}

/// Unless `synced`, the resource goes on holding what it did, if it has not given that up or lost it.
pub fn status(resource: &DynamicObject, state: &State, synced: Option<Synced>, now: Timestamp) -> KafkaTopicStatus {
    let warning = synced.as_ref().and_then(|synced| Warning::unused_config(&synced.unused_configs));
    let previous: KafkaTopicStatus = status_of(resource);
    let replicas_change = synced.as_ref().map_or(&previous.replicas_change, |synced| &synced.replicas_change).clone();
    let held = match state {
        State::Unmanaged => None,
        State::NotReady(Problem { reason: Reason::ResourceConflict | Reason::NotAllowed, .. }) => None,
        _ => synced.map(|synced| synced.held).or_else(|| HeldTopic::by(resource)),
    };
    let replicas_change = replicas_change.filter(|_| held.is_some());
    let (topic_name, topic_id) = held.map(|held| (held.name, held.id)).unzip();
    KafkaTopicStatus {
        conditions: Some(conditions(resource, state, warning.as_slice(), now)),
        observed_generation: resource.metadata.generation,
        topic_name,
        topic_id,
        replicas_change,
    }
}

pub fn finalizer_patch(group: &Group, resource: &DynamicObject, is_wanted: bool) -> Option<Value> {
    crate::finalizer::patch(group, resource, FINALIZER, is_wanted)
}
