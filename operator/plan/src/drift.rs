//! How each node's pod differs from the one that is wanted.

use std::fmt;

use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use klamm_api::Group;
use serde_json::Value;

use crate::annotation::is_asked;
use crate::build::Object;
use crate::model::{Cluster, NodeId, Roles, VolumeSource};
use crate::names::mark;
use crate::observed::name;
use crate::pods::{has_been_ready, phase, trouble};
use crate::requests::{RESTART, WIPE, may_wipe};
use crate::{ObjectKind, Observed, Phase, Platform};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeState {
    pub id: NodeId,
    pub roles: Roles,
    pub pod: String,
    /// Empty while the pod is missing.
    pub uid: String,
    pub phase: Phase,
    /// Why the pod is to be replaced.
    pub drift: Option<Drift>,
    /// Whether its replacement would come from the wanted template, which the StatefulSet's controller must have seen.
    pub is_replaceable: bool,
    /// It has served from ephemeral storage, so its data lasts through a crash and goes with the pod.
    pub has_ephemeral_data: bool,
    /// Why it does not start, where Kubernetes knows.
    pub trouble: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drift {
    Configuration,
    Template,
    Storage,
    Placement,
    Requested,
    /// Its claims are to be deleted with it.
    Wipe,
}

pub(crate) fn states(
    platform: &Platform,
    cluster: &Cluster,
    desired: &[Object],
    observed: &Observed,
    now: Timestamp,
) -> Vec<NodeState> {
    let group = &platform.group;
    let mut states = Vec::new();
    for pool in &cluster.pools {
        let set = cluster.names.stateful_set(&pool.name);
        let wanted = desired.iter().find(|object| object.kind == ObjectKind::StatefulSet && object.name == set);
        let wanted = wanted.map_or(&Value::Null, |set| template_annotations(&set.body));
        let revision = group.key(mark::REVISION);
        let is_replaceable = observed.object(ObjectKind::StatefulSet, &set).is_some_and(|live| {
            template_annotations(&live.data)[&revision] == wanted[&revision]
                && live.data["status"]["observedGeneration"].as_i64() >= live.metadata.generation
        });
        let is_ephemeral = pool.volumes.iter().any(|volume| matches!(volume.source, VolumeSource::Ephemeral { .. }));
        for id in pool.ids() {
            let pod_name = cluster.names.pod(&pool.name, id);
            let pod = observed.pods.iter().find(|pod| name(&pod.metadata) == pod_name);
            states.push(NodeState {
                id,
                roles: pool.roles,
                pod: pod_name,
                uid: pod.and_then(|pod| pod.metadata.uid.clone()).unwrap_or_default(),
                phase: pod.map_or(Phase::Missing, |pod| phase(pod, now)),
                drift: pod.and_then(|pod| {
                    drift(group, pod, wanted, may_wipe(cluster, pool))
                        .or(cluster.reach.is_outdated(id).then_some(Drift::Placement))
                }),
                is_replaceable,
                has_ephemeral_data: is_ephemeral && pod.is_some_and(has_been_ready),
                trouble: pod.and_then(|pod| trouble(pod, now)),
            });
        }
    }
    states
}

fn template_annotations(set: &Value) -> &Value {
    &set["spec"]["template"]["metadata"]["annotations"]
}

fn drift(group: &Group, pod: &Pod, wanted: &Value, may_wipe: bool) -> Option<Drift> {
    let differs = |mark| group.annotation(&pod.metadata, mark) != wanted[group.key(mark)].as_str();
    if may_wipe && is_asked(group, &pod.metadata, WIPE) {
        Some(Drift::Wipe)
    } else if differs(mark::CONFIGURATION) {
        Some(Drift::Configuration)
    } else if differs(mark::REVISION) {
        Some(Drift::Template)
    } else {
        is_asked(group, &pod.metadata, RESTART).then_some(Drift::Requested)
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Drift::Configuration => "its configuration changed",
            Drift::Placement => "its address or its rack changed",
            Drift::Storage => "its volumes changed",
            Drift::Template => "its pod template changed",
            Drift::Requested => "it has the manual-rolling-update annotation",
            Drift::Wipe => "it has the delete-pod-and-pvc annotation",
        })
    }
}
