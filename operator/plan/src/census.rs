//! A cluster's nodes as their pods and StatefulSets show them, for onlookers who cannot make a plan.

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use klamm_api::{Group, ObjectMeta};

use crate::annotation::is_asked;
use crate::model::{NodeId, Roles};
use crate::names::mark;
use crate::observed::{name, roles};
use crate::requests::RESTART;
use crate::{Phase, pods};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub id: NodeId,
    pub pool: String,
    pub roles: Roles,
    pub pod: String,
    /// Empty while the pod is missing.
    pub uid: String,
    pub phase: Phase,
    /// Why it does not start, where Kubernetes knows.
    pub trouble: Option<String>,
    pub machine: Option<String>,
    pub created: Option<Timestamp>,
    pub container_restarts: i32,
    pub is_asked_to_restart: bool,
}

/// By id. A pod that a StatefulSet lacks is [`Phase::Missing`].
pub fn nodes(group: &Group, sets: &[StatefulSet], pods: &[Pod], now: Timestamp) -> Vec<Node> {
    let mut nodes: Vec<Node> = pods.iter().filter_map(|pod| present(group, pod, now)).collect();
    for (set, spec) in sets.iter().filter_map(|set| Some((name(&set.metadata), set.spec.as_ref()?))) {
        let first = spec.ordinals.as_ref().and_then(|ordinals| ordinals.start).unwrap_or(0);
        for id in (first..).take(spec.replicas.unwrap_or(1).max(0) as usize) {
            if nodes.iter().all(|node| node.id.0 != id) {
                let labelled = spec.template.metadata.as_ref();
                nodes.extend(labelled.and_then(|labelled| missing(group, labelled, &format!("{set}-{id}"))));
            }
        }
    }
    nodes.sort_by_key(|node| node.id);
    nodes
}

fn missing(group: &Group, labelled: &ObjectMeta, pod: &str) -> Option<Node> {
    Some(Node {
        id: pods::node_id(pod)?,
        pool: group.label(labelled, mark::POOL)?.to_owned(),
        roles: roles(group, labelled)?,
        pod: pod.to_owned(),
        uid: String::new(),
        phase: Phase::Missing,
        trouble: None,
        machine: None,
        created: None,
        container_restarts: 0,
        is_asked_to_restart: false,
    })
}

fn present(group: &Group, pod: &Pod, now: Timestamp) -> Option<Node> {
    Some(Node {
        uid: pod.metadata.uid.clone()?,
        phase: pods::phase(pod, now),
        trouble: pods::trouble(pod, now),
        machine: pod.spec.as_ref().and_then(|spec| spec.node_name.clone()),
        created: pod.metadata.creation_timestamp.as_ref().map(|time| time.0),
        container_restarts: pods::container(pod).map_or(0, |container| container.restart_count),
        is_asked_to_restart: is_asked(group, &pod.metadata, RESTART),
        ..missing(group, &pod.metadata, name(&pod.metadata))?
    })
}
