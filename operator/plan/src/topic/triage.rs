//! What each resource asks for, and which of several that name one topic gets it.

use std::collections::{BTreeMap, BTreeSet};

use klamm_api::{DynamicObject, Group, KafkaTopicSpec, spec_of};

use super::{HeldTopic, WantedTopic};
use crate::observed::name;
use crate::status::{State, cluster_not_found};
use crate::{Problem, Reason};

const INTERNAL_TOPICS: &[&str] =
    &["__cluster_metadata", "__consumer_offsets", "__share_group_state", "__transaction_state"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Task {
    /// Add the finalizer, then make the topic match.
    Sync(WantedTopic),
    /// Delete the topic, then release the resource.
    Delete(HeldTopic),
    /// The resource is being deleted: remove the finalizer, and leave the topic.
    Release,
    /// Remove the finalizer, and report.
    Detach(State),
    /// Only report.
    Report(State),
}

impl Task {
    /// The topic that must be described first.
    pub fn topic(&self) -> Option<&str> {
        match self {
            Task::Sync(WantedTopic { name, .. }) | Task::Delete(HeldTopic { name, .. }) => Some(name),
            Task::Release | Task::Detach(_) | Task::Report(_) => None,
        }
    }
}

/// One task for each of `resources`, which are all that are bound to one cluster.
pub fn triage(group: &Group, resources: &[&DynamicObject], cluster_exists: bool) -> Vec<Task> {
    let mut tasks: Vec<Task> = resources.iter().map(|resource| alone(group, resource, cluster_exists)).collect();

    // One that holds a topic keeps it, even while it is paused or refused. Otherwise the oldest wins.
    let mut order: Vec<usize> = (0..resources.len()).collect();
    order.sort_by_cached_key(|index| {
        let metadata = &resources[*index].metadata;
        (HeldTopic::by(resources[*index]).is_none(), metadata.creation_timestamp.clone(), name(metadata))
    });
    let mut winners: BTreeMap<String, &str> = BTreeMap::new();
    let mut contested = BTreeSet::new();
    for index in order {
        let resource = resources[index];
        let topic = match &tasks[index] {
            Task::Sync(wanted) => Some(wanted.name.clone()),
            Task::Delete(_) | Task::Report(_) => HeldTopic::by(resource).map(|held| held.name),
            Task::Release | Task::Detach(_) => None,
        };
        let Some(topic) = topic else { continue };
        let winner = *winners.entry(topic.clone()).or_insert(name(&resource.metadata));
        if winner != name(&resource.metadata) {
            if matches!(tasks[index], Task::Sync(_)) {
                let conflict = Reason::ResourceConflict.because(format!("KafkaTopic {winner} manages topic {topic}"));
                tasks[index] = Task::Detach(State::NotReady(conflict));
            }
            contested.insert(topic);
        }
    }

    // Deleting a topic that another resource wants would only bring it back empty.
    for task in &mut tasks {
        if matches!(task, Task::Delete(held) if contested.contains(&held.name)) {
            *task = Task::Release;
        }
    }
    tasks
}

fn alone(group: &Group, resource: &DynamicObject, cluster_exists: bool) -> Task {
    let metadata = &resource.metadata;
    let is_unmanaged = group.annotation(metadata, "managed").is_some_and(|value| value.eq_ignore_ascii_case("false"));
    let is_paused = group.is_paused(metadata);
    if metadata.deletion_timestamp.is_some() {
        // With the cluster gone, waiting for it would leave the namespace Terminating for ever.
        let held = HeldTopic::by(resource).filter(|_| cluster_exists && !is_unmanaged && !is_paused);
        return held.map_or(Task::Release, Task::Delete);
    }
    if is_unmanaged {
        return Task::Detach(State::Unmanaged);
    }
    if !cluster_exists {
        return Task::Detach(State::NotReady(cluster_not_found(group, group.cluster_of(metadata).unwrap_or_default())));
    }
    if is_paused {
        return Task::Report(State::Paused);
    }
    wanted(resource).map_or_else(|problem| Task::Report(State::NotReady(problem)), Task::Sync)
}

fn wanted(resource: &DynamicObject) -> Result<WantedTopic, Problem> {
    let invalid = |field: &str, error: String| Reason::InvalidSpec.because(format!("{field}: {error}"));
    let spec: KafkaTopicSpec = spec_of(resource).map_err(|error| invalid("spec", error.to_string()))?;
    let name = spec.topic_name.unwrap_or_else(|| name(&resource.metadata).to_owned());
    if INTERNAL_TOPICS.contains(&name.as_str()) {
        return Err(Reason::NotSupported.because(format!("topic {name} is internal to the cluster")));
    }
    if let Some(held) = HeldTopic::by(resource).filter(|held| held.name != name) {
        return Err(Reason::NotSupported.because(format!("topic {} cannot be renamed to {name}", held.name)));
    }
    let replicas = spec.replicas.map(i16::try_from).transpose();
    Ok(WantedTopic {
        name,
        partitions: spec.partitions,
        replicas: replicas.map_err(|error| invalid("spec.replicas", error.to_string()))?,
        configs: spec.config.unwrap_or_default().to_strings().map_err(|error| invalid("spec.config", error))?,
    })
}
