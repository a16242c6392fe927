//! Handing leadership back. A broker gives it up by itself when it stops, and would get it back only minutes later.

use klamm_api::Group;
use serde_json::json;

use crate::observed::name;
use crate::{NodeState, Observed, Phase, Plan, Write};

/// On a pod: an election was held after it became ready.
const RESTORED: &str = "leadership-restored";

/// The writes that record an election. Empty if none is due.
pub fn due(group: &Group, plan: &Plan, observed: &Observed) -> Vec<Write> {
    let setting = plan.cluster.settings.get("auto.leader.rebalance.enable");
    if setting.is_some_and(|value| value.trim().eq_ignore_ascii_case("false")) {
        return Vec::new();
    }
    let is_restored = |node: &NodeState| {
        let mut pods = observed.pods.iter().map(|pod| &pod.metadata);
        pods.any(|pod| name(pod) == node.pod && group.annotation(pod, RESTORED).is_some())
    };
    let new =
        plan.nodes.iter().filter(|node| node.phase == Phase::Ready && node.roles.is_broker() && !is_restored(node));
    let patch = json!({ "metadata": { "annotations": { group.key(RESTORED): "true" } } });
    new.map(|node| Write::PatchPod { name: node.pod.clone(), patch: patch.clone() }).collect()
}
