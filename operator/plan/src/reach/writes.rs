//! The writes that go with a change of placement, of listeners, or of the claims' template.

use std::collections::BTreeSet;

use klamm_api::{DynamicObject, Group};
use serde_json::{Value, json};

use super::brokers;
use super::placement::{Found, Holds, Told};
use crate::build::{Object, hash};
use crate::model::{Cluster, Listener};
use crate::names::mark;
use crate::observed::name;
use crate::{ObjectKind, Observed, Write};

/// Puts this concern's writes around the others.
pub(crate) fn around(
    group: &Group,
    cluster: &Cluster,
    desired: &[Object],
    observed: &Observed,
    others: Vec<Write>,
) -> Vec<Write> {
    let is_entrance = |write: &Write| match write {
        Write::Create(object) | Write::Update(object) => {
            object.body["metadata"]["labels"][group.key(mark::LISTENER_TYPE)].is_string()
        }
        _ => false,
    };
    let (entrances, others): (Vec<_>, Vec<_>) = others.into_iter().partition(is_entrance);
    let (notes, refreshes) = annotate_pods(group, cluster, observed);
    // Entrances go last, since the API server may refuse one, as for a node port that is taken, and a pod that has
    // moved must get its file all the same.
    [notes, others, refreshes, label_claims(group, cluster, observed), prune(group, desired, observed), entrances]
        .concat()
}

/// The annotations that must be there before the brokers' files change, and those that follow.
fn annotate_pods(group: &Group, cluster: &Cluster, observed: &Observed) -> (Vec<Write>, Vec<Write>) {
    let (mut notes, mut refreshes) = (Vec::new(), Vec::new());
    for (pool, node) in brokers(cluster) {
        let Some(broker) = cluster.reach.brokers.get(&node) else { continue };
        let found = Found::of(&cluster.names, pool, node, observed);
        let Some(pod) = found.pod.filter(|_| found.machine.is_some()) else { continue };
        let annotate = |key, value: String| Write::PatchPod {
            name: name(&pod.metadata).to_owned(),
            patch: json!({ "metadata": { "annotations": { group.key(key): value } } }),
        };
        let outdated = broker.started_with.as_ref().filter(|told| **told != broker.placement.told);
        if let Some(told) = outdated.filter(|_| Told::noted_on(group, pod).is_none()) {
            notes.push(annotate(mark::STARTED_WITH, told.to_note()));
        }
        // The kubelet refreshes a pod's files when the pod changes. A pod that may be waiting is annotated even if
        // its file is current, since the pass that wrote the file may have died.
        let wanted = hash(&json!(Vec::from_iter(broker.placement.properties())));
        let may_be_waiting = match broker.placement.holds {
            Holds::Nowhere => false,
            Holds::Anywhere => found.usable().is_none() || cluster.listeners.iter().any(Listener::has_own_services),
            Holds::On(_) => true,
        };
        if may_be_waiting && group.annotation(&pod.metadata, mark::PLACEMENT) != Some(&wanted) {
            refreshes.push(annotate(mark::PLACEMENT, wanted));
        }
    }
    (notes, refreshes)
}

/// Removes the entrances of listeners and nodes that are gone. Routes go first, since their Services tell of them.
fn prune(group: &Group, desired: &[Object], observed: &Observed) -> Vec<Write> {
    let wanted: BTreeSet<_> = desired.iter().map(|object| (object.kind, &object.name)).collect();
    let mut unwanted: Vec<_> = (observed.objects.iter())
        .filter(|((kind, name), live)| is_entrance(group, live) && !wanted.contains(&(*kind, name)))
        .filter(|(_, live)| live.metadata.deletion_timestamp.is_none())
        .collect();
    unwanted.sort_by_key(|((kind, _), _)| *kind == ObjectKind::Service);
    let delete = |((kind, name), live): (&(ObjectKind, String), &DynamicObject)| Write::Delete {
        kind: *kind,
        name: name.clone(),
        uid: live.metadata.uid.clone().unwrap_or_default(),
        orphan: false,
    };
    unwanted.into_iter().map(delete).collect()
}

pub(crate) fn is_entrance(group: &Group, object: &DynamicObject) -> bool {
    group.label(&object.metadata, mark::LISTENER_TYPE).is_some()
}

/// A StatefulSet's claim templates are immutable, so the claims are patched. Each records which keys came from the
/// template, so that one that leaves the template leaves the claim.
fn label_claims(group: &Group, cluster: &Cluster, observed: &Observed) -> Vec<Write> {
    let mut writes = Vec::new();
    for (pool, node) in cluster.nodes() {
        let wanted = &cluster.templates.of_pool(&pool.name, "persistentVolumeClaim")["metadata"];
        for name in pool.volumes.iter().map(|volume| cluster.names.claim(&volume.name, &pool.name, node)) {
            let Some(live) = observed.claim(&name) else { continue };
            let recorded = group.annotation(live, mark::TEMPLATE).and_then(|text| serde_json::from_str(text).ok());
            let (recorded, live): (Value, _) = (recorded.unwrap_or_default(), json!(live));
            let mut patch = json!({});
            for map in ["labels", "annotations"] {
                let keys =
                    [&recorded[map], &wanted[map]].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
                for key in keys.filter(|key| live[map][key] != wanted[map][key]) {
                    patch[map][key] = wanted[map][key].clone();
                }
            }
            if recorded != *wanted {
                patch["annotations"][group.key(mark::TEMPLATE)] =
                    json!((!wanted.is_null()).then(|| wanted.to_string()));
            }
            if patch != json!({}) {
                writes.push(Write::PatchClaim { name, patch: json!({ "metadata": patch }) });
            }
        }
    }
    writes
}
