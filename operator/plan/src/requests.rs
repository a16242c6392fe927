//! The annotations by which an owner asks for a restart.

use klamm_api::{Group, ObjectMeta};
use serde_json::{Value, json};

use crate::annotation::{self, is_asked};
use crate::model::{Cluster, Pool, VolumeSource};
use crate::names::mark;
use crate::observed::name;
use crate::{ObjectKind, Observed, Progress, Reason, Write};

pub(crate) const RESTART: &str = "manual-rolling-update";
pub(crate) const WIPE: &str = "delete-pod-and-pvc";

/// The merge patch that asks for a pod's restart.
pub fn restart_patch(group: &Group) -> Value {
    json!({ "metadata": { "annotations": { group.key(RESTART): "true" } } })
}

/// Moves a request from a pool or a StatefulSet onto each of its pods, where it ends with the pod.
///
/// The pods go first and nothing restarts in this pass, so a pass that is cut short restarts no pod twice or never.
pub(crate) fn hand_down(group: &Group, observed: &Observed) -> (Vec<Write>, Option<Progress>) {
    let (mut pools, mut removals) = (Vec::new(), Vec::new());
    for pool in observed.pools.iter().filter(|pool| is_asked(group, &pool.metadata, RESTART)) {
        pools.push(name(&pool.metadata));
        removals.push(Write::PatchPool { name: name(&pool.metadata).to_owned(), patch: removal(&pool.metadata) });
    }
    for set in observed.stateful_sets().filter(|set| is_asked(group, &set.metadata, RESTART)) {
        pools.extend(group.label(&set.metadata, mark::POOL));
        removals.push(Write::Patch {
            kind: ObjectKind::StatefulSet,
            name: name(&set.metadata).to_owned(),
            patch: removal(&set.metadata),
        });
    }
    let is_meant = |pod: &&ObjectMeta| group.label(pod, mark::POOL).is_some_and(|pool| pools.contains(&pool));
    let patch = restart_patch(group);
    let pods = observed.pods.iter().map(|pod| &pod.metadata).filter(is_meant);
    let marks = pods.map(|pod| Write::PatchPod { name: name(pod).to_owned(), patch: patch.clone() });
    let note = format!("the pods of {} are due for a restart, as the {RESTART} annotation asks", pools.join(", "));
    let progress = (!removals.is_empty()).then(|| Progress::Holding(Reason::RollingUpdate.because(note)));
    (marks.chain(removals).collect(), progress)
}

fn removal(metadata: &ObjectMeta) -> Value {
    json!({ "metadata": { "annotations": annotation::removal(metadata, RESTART) } })
}

/// A wiped voter returns under a new identity, which only a majority of the others can admit.
pub(crate) fn may_wipe(cluster: &Cluster, pool: &Pool) -> bool {
    !pool.roles.is_controller() || cluster.voters().count() >= 3 || cluster.nodes().count() == 1
}

pub(crate) fn refused_wipe(group: &Group, cluster: &Cluster, observed: &Observed) -> Option<Progress> {
    let is_needed = |name: &str| cluster.pools.iter().any(|pool| pool.name == name && !may_wipe(cluster, pool));
    let mut pods = observed.pods.iter().map(|pod| &pod.metadata);
    let pod = pods.find(|pod| is_asked(group, pod, WIPE) && group.label(pod, mark::POOL).is_some_and(is_needed))?;
    Some(Progress::Working(Reason::UnsafeChange.because(format!(
        "pod {} keeps its volumes despite {WIPE}: with fewer than three controllers, the quorum would be lost for good",
        name(pod)
    ))))
}

/// Deletes the claims of a pod's own storage. Kubernetes keeps them until the pod is gone.
pub fn wipe(cluster: &Cluster, observed: &Observed, pod: &str) -> Vec<Write> {
    let nodes = cluster.nodes().filter(|(pool, id)| cluster.names.pod(&pool.name, *id) == pod);
    let claims = nodes.flat_map(|(pool, id)| {
        let volumes = pool.volumes.iter().filter(|volume| matches!(volume.source, VolumeSource::Claim { .. }));
        volumes.map(move |volume| cluster.names.claim(&volume.name, &pool.name, id))
    });
    let delete = |name: String| {
        let uid = observed.claim(&name)?.uid.clone().unwrap_or_default();
        Some(Write::DeleteClaim { name, uid })
    };
    claims.filter_map(delete).collect()
}
