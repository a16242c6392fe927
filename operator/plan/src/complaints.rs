//! Why a pod is missing or does not start, where Kubernetes says so only in an Event.

use k8s_openapi::api::core::v1::Event;
use k8s_openapi::jiff::Timestamp;

use crate::observed::name;
use crate::pods::{SETTLING, quote};
use crate::{NodeState, Observed, Phase};

/// Whether Events could say more than the pod does.
pub fn is_unexplained(node: &NodeState, observed: &Observed, now: Timestamp) -> bool {
    let mut pods = observed.pods.iter().filter(|pod| name(&pod.metadata) == node.pod);
    let created = pods.find_map(|pod| pod.metadata.creation_timestamp.as_ref());
    match node.phase {
        Phase::Missing => true,
        Phase::NotRunning => node.trouble.is_none() && created.is_some_and(|at| now.duration_since(at.0) >= SETTLING),
        _ => false,
    }
}

/// The kind and name of the object whose Events are wanted.
pub fn subject(node: &NodeState) -> (&'static str, &str) {
    match node.phase {
        Phase::Missing => ("StatefulSet", node.pod.rsplit_once('-').map_or("", |(set, _)| set)),
        _ => ("Pod", &node.pod),
    }
}

/// `events` are those of the node's [`subject`]. Only the latest counts, since they outlast their causes by an hour.
pub fn trouble(node: &NodeState, events: &[Event]) -> Option<String> {
    let is_about_it = |event: &&Event| match node.phase {
        Phase::Missing => event.message.iter().flat_map(|text| text.split(' ')).any(|word| word == node.pod),
        _ => event.involved_object.uid.as_ref() == Some(&node.uid),
    };
    let is_normal = |event: &Event| event.type_.as_deref() != Some("Warning");
    let latest =
        events.iter().filter(is_about_it).max_by_key(|event| (event.last_timestamp.clone(), is_normal(event)))?;
    let reason = latest.reason.as_deref().filter(|reason| !is_normal(latest) && reason.starts_with("Failed"))?;
    // The StatefulSet's controller waits for a claim that is being deleted, as after `delete-pod-and-pvc`.
    let message = latest.message.as_deref().filter(|text| !text.contains("is being deleted"))?;
    Some(quote(reason, Some(message)))
}
