//! Where the pods go. Spreading is a preference, so that a cluster also starts on one machine.

use serde_json::{Value, json};

use super::{Builder, labels};
use crate::model::{Pool, Rack};
use crate::names::mark;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

impl Builder<'_> {
    /// Adds to a pod's spec the defaults for which its template has nothing of its own.
    pub(super) fn schedule(&self, pool: &Pool, spec: &mut Value) {
        let roles = [(mark::BROKER_ROLE, pool.roles.is_broker()), (mark::CONTROLLER_ROLE, pool.roles.is_controller())];
        // By role, not by pool: three pools of one broker each must not share a machine either.
        let peers = roles.into_iter().filter(|(_, has)| *has).map(|(role, _)| {
            let mut selector = labels::of_cluster(self.group, &self.cluster.names);
            selector.insert(self.group.key(role), "true".to_owned());
            json!({ "matchLabels": selector })
        });
        let peers: Vec<Value> = peers.collect();
        if spec["affinity"]["podAntiAffinity"].is_null() {
            let apart = |peers| json!({ "weight": 100, "podAffinityTerm": { "topologyKey": "kubernetes.io/hostname", "labelSelector": peers } });
            let terms: Vec<Value> = peers.iter().map(apart).collect();
            spec["affinity"]["podAntiAffinity"] = json!({ "preferredDuringSchedulingIgnoredDuringExecution": terms });
        }
        let Some(Rack::Label(key)) = &self.cluster.rack else { return };
        if spec["topologySpreadConstraints"].is_null() {
            spec["topologySpreadConstraints"] = json!([{
                "maxSkew": 1,
                "topologyKey": key,
                "whenUnsatisfiable": "ScheduleAnyway",
                "labelSelector": peers.first(),
            }]);
        }
        if pool.roles.is_broker() {
            require_label(&mut spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"], key);
        }
    }
}

/// A machine needs to match only one of the terms, so each of them must ask for the label.
fn require_label(terms: &mut Value, key: &str) {
    if terms.as_array().is_none_or(Vec::is_empty) {
        *terms = json!([{}]);
    }
    for term in terms.as_array_mut().into_iter().flatten() {
        let mut expressions = term["matchExpressions"].as_array().cloned().unwrap_or_default();
        expressions.push(json!({ "key": key, "operator": "Exists" }));
        term["matchExpressions"] = json!(expressions);
    }
}
