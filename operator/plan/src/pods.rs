//! What a pod's status says about its node.

use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodCondition};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use klamm_api::Group;

use crate::model::NodeId;
use crate::names::{CONTAINER, CONTROL_PORT, Names, REPLICATION_PORT};
use crate::observed::{name, roles};

const MAX_QUOTED_CHARS: usize = 400;
/// The exit code after SIGKILL.
const KILLED: i32 = 137;

/// A new pod may wait this long for its volumes, and a crash is forgotten once the next start has lasted this long.
pub(crate) const SETTLING: SignedDuration = SignedDuration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Missing,
    Stopping,
    /// Past its grace period, as on a machine that is gone.
    StuckStopping,
    /// No process runs: the pod is unscheduled, lacks its image, or has crashed.
    NotRunning,
    Unready,
    Ready,
}

/// A node that the operator can dial. It never uses the bootstrap Service, which is empty in an outage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunningPod {
    pub id: NodeId,
    /// The name in its certificate.
    pub host: String,
    pub ip: String,
    pub port: u16,
    pub is_broker: bool,
    pub is_ready: bool,
}

/// Ready ones first.
pub fn running_pods(group: &Group, names: &Names, pods: &[Pod]) -> Vec<RunningPod> {
    let running = pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none() && is_running(pod));
    let mut running: Vec<RunningPod> = running
        .filter_map(|pod| {
            let is_broker = roles(group, &pod.metadata)?.is_broker();
            Some(RunningPod {
                id: node_id(name(&pod.metadata))?,
                host: names.pod_host(name(&pod.metadata)),
                ip: pod.status.as_ref()?.pod_ip.clone()?,
                port: if is_broker { REPLICATION_PORT } else { CONTROL_PORT },
                is_broker,
                is_ready: is_ready(pod),
            })
        })
        .collect();
    running.sort_by_key(|pod| (!pod.is_ready, pod.id));
    running
}

/// A pod's ordinal is its node's id.
pub(crate) fn node_id(pod: &str) -> Option<NodeId> {
    pod.rsplit('-').next()?.parse().ok().map(NodeId)
}

pub(crate) fn phase(pod: &Pod, now: Timestamp) -> Phase {
    match &pod.metadata.deletion_timestamp {
        Some(deadline) if deadline.0 < now => Phase::StuckStopping,
        Some(_) => Phase::Stopping,
        None if !is_running(pod) => Phase::NotRunning,
        None if is_ready(pod) => Phase::Ready,
        None => Phase::Unready,
    }
}

/// Why a pod that is down does not start.
pub(crate) fn trouble(pod: &Pod, now: Timestamp) -> Option<String> {
    if !matches!(phase(pod, now), Phase::NotRunning | Phase::Unready) {
        return None;
    }
    let is_recent = |time: &Option<Time>| time.as_ref().is_some_and(|time| now.duration_since(time.0) < SETTLING);
    if let Some(scheduled) = condition(pod, "PodScheduled").filter(|condition| condition.status == "False") {
        let trouble = quote("it is not scheduled", scheduled.message.as_deref());
        return Some(trouble).filter(|_| !is_recent(&pod.metadata.creation_timestamp));
    }
    let container = container(pod)?;
    let state = container.state.as_ref()?;
    if let Some(waiting) = &state.waiting
        && let Some(reason) = waiting.reason.as_deref()
        && !["ContainerCreating", "PodInitializing", "CrashLoopBackOff"].contains(&reason)
    {
        return Some(quote(reason, waiting.message.as_deref()));
    }
    let earlier = container.last_state.as_ref().and_then(|state| state.terminated.as_ref());
    let earlier = earlier.filter(|exit| state.running.is_none() || is_recent(&exit.finished_at));
    let exit = state.terminated.as_ref().or(earlier).filter(|exit| exit.exit_code != 0)?;
    match (exit.reason.as_deref(), exit.exit_code) {
        (Some("OOMKilled"), _) => Some("it ran out of memory".to_owned()),
        // Its last line has nothing to do with it, and it starts again unless the kubelet is backing off.
        (_, KILLED) => state.waiting.as_ref().map(|_| "it was killed".to_owned()),
        (_, code) => Some(quote(&format!("it exited with code {code}"), exit.message.as_deref())),
    }
}

pub(crate) fn quote(lead: &str, text: Option<&str>) -> String {
    match text.and_then(|text| text.trim().lines().next_back()) {
        Some(line) => format!("{lead}: {}", line.chars().take(MAX_QUOTED_CHARS).collect::<String>()),
        None => lead.to_owned(),
    }
}

pub(crate) fn container(pod: &Pod) -> Option<&ContainerStatus> {
    pod.status.as_ref()?.container_statuses.as_ref()?.iter().find(|container| container.name == CONTAINER)
}

fn condition<'a>(pod: &'a Pod, kind: &str) -> Option<&'a PodCondition> {
    pod.status.as_ref()?.conditions.as_ref()?.iter().find(|condition| condition.type_ == kind)
}

pub(crate) fn is_serving(pod: &Pod) -> bool {
    pod.metadata.deletion_timestamp.is_none() && is_running(pod) && is_ready(pod)
}

fn is_running(pod: &Pod) -> bool {
    container(pod).and_then(|container| container.state.as_ref()).is_some_and(|state| state.running.is_some())
}

/// A pod that has never been ready has had that condition, unchanged, since about the second in which it started.
pub(crate) fn has_been_ready(pod: &Pod) -> bool {
    let started = pod.status.as_ref().and_then(|status| status.start_time.as_ref());
    let changed = condition(pod, "Ready").and_then(|condition| condition.last_transition_time.as_ref());
    is_ready(pod)
        || started.zip(changed).is_some_and(|(started, changed)| changed.0.duration_since(started.0).as_secs() > 1)
}

fn is_ready(pod: &Pod) -> bool {
    condition(pod, "Ready").is_some_and(|condition| condition.status == "True")
}
