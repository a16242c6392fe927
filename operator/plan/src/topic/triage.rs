//! What each resource asks for, and which of several that name one topic gets it.

use std::collections::{BTreeMap, BTreeSet};

use klamm_api::{DynamicObject, Group, KafkaTopicSpec, spec_of};

use super::{HeldTopic, WantedTopic, held_by};
use crate::observed::name;
use crate::size::{MAX_TOPIC_CONFIG_BYTES, MAX_TOPIC_NAME};
use crate::status::State;
use crate::tenancy::{Standing, Tenancy, namespace_of, not_found};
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

/// The topics that a resource asks for or holds. [`triage`] must be given every resource with a claim on one of them.
pub fn claims(resource: &DynamicObject) -> impl Iterator<Item = &str> {
    let asked = resource.data["spec"]["topicName"].as_str().unwrap_or(name(&resource.metadata));
    [asked].into_iter().chain(held_by(resource))
}

/// One task for each of `resources`, which are bound to `kafka`. That is `None` if it does not exist.
pub fn triage(group: &Group, resources: &[&DynamicObject], kafka: Option<&DynamicObject>) -> Vec<Task> {
    let Some(kafka) = kafka else { return resources.iter().map(|resource| orphaned(group, resource)).collect() };
    let tenancy = Tenancy::of(kafka);
    let mut tasks: Vec<Task> = resources.iter().map(|resource| alone(group, resource, kafka, &tenancy)).collect();

    // One that holds a topic keeps it, even while it is paused or refused. Otherwise the oldest wins. Two namespaces
    // meet only over a topic that the Kafka's own held before it gave the prefix away.
    let mut order: Vec<usize> = (0..resources.len()).collect();
    order.sort_by_cached_key(|index| {
        let metadata = &resources[*index].metadata;
        let is_guest = metadata.namespace != kafka.metadata.namespace;
        (held_by(resources[*index]).is_none(), is_guest, &metadata.creation_timestamp, name(metadata))
    });
    let mut winners: BTreeMap<String, usize> = BTreeMap::new();
    let mut contested = BTreeSet::new();
    for index in order {
        let topic = match &tasks[index] {
            Task::Sync(wanted) => Some(wanted.name.as_str()),
            Task::Delete(_) | Task::Report(_) => held_by(resources[index]),
            Task::Release | Task::Detach(_) => None,
        };
        let Some(topic) = topic.map(str::to_owned) else { continue };
        let first = *winners.entry(topic.clone()).or_insert(index);
        if first == index {
            continue;
        }
        let winner = &resources[first].metadata;
        let is_beside = winner.namespace == resources[index].metadata.namespace;
        let rival =
            if is_beside { name(winner).to_owned() } else { format!("{}/{}", namespace_of(winner), name(winner)) };
        let conflict = Reason::ResourceConflict.because(format!("KafkaTopic {rival} manages topic {topic}"));
        match tasks[index] {
            Task::Sync(_) => tasks[index] = Task::Detach(State::NotReady(conflict)),
            Task::Delete(_) => tasks[index] = Task::Release,
            _ => {}
        }
        // Another namespace must not come by a topic's records just by waiting for its deletion.
        contested.extend(is_beside.then_some(topic));
    }

    // Deleting a topic that another resource wants would only bring it back empty.
    for task in &mut tasks {
        if matches!(task, Task::Delete(held) if contested.contains(&held.name)) {
            *task = Task::Release;
        }
    }
    tasks
}

fn is_unmanaged(group: &Group, resource: &DynamicObject) -> bool {
    group.annotation(&resource.metadata, "managed").is_some_and(|value| value.eq_ignore_ascii_case("false"))
}

/// With the cluster gone, waiting for it would leave the namespace Terminating for ever.
fn orphaned(group: &Group, resource: &DynamicObject) -> Task {
    match resource.metadata.deletion_timestamp {
        Some(_) => Task::Release,
        None if is_unmanaged(group, resource) => Task::Detach(State::Unmanaged),
        None => Task::Detach(State::NotReady(not_found(group, &resource.metadata))),
    }
}

fn alone(group: &Group, resource: &DynamicObject, kafka: &DynamicObject, tenancy: &Tenancy) -> Task {
    let metadata = &resource.metadata;
    let (is_unmanaged, is_paused) = (is_unmanaged(group, resource), group.is_paused(metadata));
    let standing = tenancy.standing(namespace_of(metadata));
    let refusal = refusal(&standing, held_by(resource));
    if let Some(deleted) = &metadata.deletion_timestamp {
        // A Kafka that is younger than the deletion was made again, perhaps over kept volumes.
        let is_successor = kafka.metadata.creation_timestamp.as_ref().is_some_and(|created| created >= deleted);
        let is_left = is_unmanaged || is_paused || is_successor || refusal.is_some();
        return HeldTopic::by(resource).filter(|_| !is_left).map_or(Task::Release, Task::Delete);
    }
    if is_unmanaged {
        return Task::Detach(State::Unmanaged);
    }
    // Before the pause, by which a namespace could otherwise hold on to what was taken from it.
    if let Some(task) = refusal {
        return task;
    }
    if is_paused {
        return Task::Report(State::Paused);
    }
    let wanted = match wanted(resource) {
        Ok(wanted) => wanted,
        Err(problem) => return Task::Report(State::NotReady(problem)),
    };
    let topic = &wanted.name;
    let refusal = match standing {
        Standing::Guest(allowance) if !allowance.owns(topic) => Some(allowance.refusal(&format!("topic {topic}"))),
        Standing::Home if held_by(resource).is_none() => tenancy.guest_that_owns(topic).map(|owner| {
            Reason::NotAllowed.because(format!("topic {topic} starts with a prefix that the Kafka gives to {owner}"))
        }),
        _ => None,
    };
    refusal.map_or(Task::Sync(wanted), |problem| Task::Detach(State::NotReady(problem)))
}

/// What becomes of a resource whose namespace may not act, or not on the topic that it holds.
fn refusal(standing: &Standing, held: Option<&str>) -> Option<Task> {
    match standing {
        Standing::Home => None,
        Standing::Stranger(problem) => Some(Task::Detach(State::NotReady(problem.clone()))),
        Standing::Guest(allowance) => match held.filter(|topic| !allowance.owns(topic)) {
            Some(topic) => Some(Task::Detach(State::NotReady(allowance.refusal(&format!("topic {topic}"))))),
            None => allowance.check().err().map(|problem| Task::Report(State::NotReady(problem))),
        },
    }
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
    if name.len() > MAX_TOPIC_NAME {
        let advice = format!("a topic's name has at most {MAX_TOPIC_NAME} characters, so set spec.topicName");
        return Err(invalid("metadata.name", advice));
    }
    let configs = spec.config.unwrap_or_default().to_strings().map_err(|error| invalid("spec.config", error))?;
    if configs.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MAX_TOPIC_CONFIG_BYTES {
        return Err(invalid("spec.config", format!("a topic's settings have at most {MAX_TOPIC_CONFIG_BYTES} bytes")));
    }
    let replicas = spec.replicas.map(i16::try_from).transpose();
    Ok(WantedTopic {
        name,
        partitions: spec.partitions,
        replicas: replicas.map_err(|error| invalid("spec.replicas", error.to_string()))?,
        configs,
    })
}
