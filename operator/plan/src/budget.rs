//! The disruption budget, which is all that stands between `kubectl drain` and the partitions.
//!
//! It lets one ready pod go while all are ready. A broker stays ready when it falls out of sync, so the budget is also
//! closed for as long as the controller says that some partition has no in-sync replica to spare.

use klamm_api::Group;
use serde_json::{Value, json};

use crate::build::labels;
use crate::model::Cluster;
use crate::observed::name;
use crate::{ObjectKind, Observed, Warning, WarningReason, Write, pods};

/// On the budget.
pub(crate) const CLOSED: &str = "closed";
/// On a pod that the operator is about to evict with the controller's leave, though the budget is closed.
const EXEMPT: &str = "budget-exempt";

/// Whether the controller is worth asking. With a pod down, the budget allows nothing anyway.
pub fn depends_on_replicas(observed: &Observed) -> bool {
    let wanted: i64 = observed.stateful_sets().filter_map(|set| set.data["spec"]["replicas"].as_i64()).sum();
    let is_complete = usize::try_from(wanted).is_ok_and(|wanted| (1..=observed.pods.len()).contains(&wanted));
    is_complete && observed.pods.iter().all(pods::is_serving)
}

/// As Kubernetes had it when the pass began.
pub fn was_closed(group: &Group, observed: &Observed) -> bool {
    let live = observed.object(ObjectKind::PodDisruptionBudget, &observed.names().kafka());
    live.is_some_and(|live| group.annotation(&live.metadata, CLOSED).is_some())
}

/// Once the pass's writes are made. Without word from the controller it stays as it was.
pub fn is_closed(group: &Group, observed: &Observed) -> bool {
    observed.heard.shortages.as_ref().map_or_else(|| was_closed(group, observed), |shortages| !shortages.is_empty())
}

pub(crate) fn spec(group: &Group, cluster: &Cluster, observed: &Observed, is_closed: bool) -> Value {
    // A node that has been let go counts for as long as it serves, or it would make room for a second eviction.
    let is_node = |pod: &str| cluster.nodes().any(|(pool, node)| cluster.names.pod(&pool.name, node) == pod);
    let surplus = observed.pods.iter().filter(|pod| pods::is_serving(pod) && !is_node(name(&pod.metadata))).count();
    json!({
        "selector": {
            "matchLabels": labels::of_cluster(group, &cluster.names),
            "matchExpressions": [{ "key": group.key(EXEMPT), "operator": "DoesNotExist" }],
        },
        // `maxUnavailable` counts only the StatefulSets that have a pod, so it would miss a pool of one.
        "minAvailable": cluster.nodes().count() + surplus - usize::from(!is_closed),
        // Otherwise no pod could be replaced in a cluster where two cannot start.
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    })
}

pub(crate) fn warning(observed: &Observed) -> Option<Warning> {
    let lead = "no pod may be evicted until these have caught up";
    WarningReason::DisruptionBudgetClosed.about(lead, observed.heard.shortages.as_ref()?)
}

/// A restart may be just what the lagging broker needs, and the closed budget would forbid it for ever.
pub fn exempt(group: &Group, pod: &str, uid: &str) -> Write {
    let patch = json!({ "metadata": { "uid": uid, "labels": { group.key(EXEMPT): "true" } } });
    Write::PatchPod { name: pod.to_owned(), patch }
}

/// The controller's leave held for a moment only, so a pod that was not evicted in that pass returns to the budget.
pub(crate) fn end_exemptions(group: &Group, observed: &Observed) -> Vec<Write> {
    let pods = observed.pods.iter().map(|pod| &pod.metadata);
    let exempt = pods.filter(|pod| pod.deletion_timestamp.is_none() && group.label(pod, EXEMPT).is_some());
    let patch = json!({ "metadata": { "labels": { group.key(EXEMPT): null } } });
    exempt.map(|pod| Write::PatchPod { name: name(pod).to_owned(), patch: patch.clone() }).collect()
}
