//! A StatefulSet's claim templates are immutable, so it is deleted without its pods and made again.
//!
//! Kubernetes then tries, and fails, to add a new volume to each old pod, and goes no further than the batch that it
//! fails in. It might thus not replace a missing pod with a higher ordinal. So pods get a new volume in the order of
//! their ordinals, and for as long as one is missing out of turn, the StatefulSet does without the new volume.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::Pod;
use klamm_api::{Group, Quantity};
use serde::Deserialize;
use serde_json::Value;

use super::{mounted, resize};
use crate::build::Object;
use crate::model::{ClaimRequest, Cluster, NodeId, Pool, VolumeSource};
use crate::names::mark;
use crate::observed::name;
use crate::{Drift, NodeState, ObjectKind, Observed, Phase, Progress, Reason, Write};

/// The StatefulSets that cannot be updated in this pass, each with its deletion unless that has begun.
pub(crate) struct Replacements(BTreeMap<String, Vec<Write>>);

impl Replacements {
    /// Takes the new volumes out of a desired StatefulSet, if it has to do without them for now.
    pub fn find(group: &Group, cluster: &Cluster, desired: &mut [Object], observed: &Observed) -> Replacements {
        let mut replacements = BTreeMap::new();
        for pool in &cluster.pools {
            let name = cluster.names.stateful_set(&pool.name);
            let set = desired.iter_mut().find(|object| object.kind == ObjectKind::StatefulSet && object.name == name);
            let Some(set) = set else { continue };
            leave_out(group, set, &in_the_way(cluster, pool, observed));
            let Some(live) = observed.object(ObjectKind::StatefulSet, &name) else { continue };
            if live.metadata.deletion_timestamp.is_some() {
                replacements.insert(name, Vec::new());
            } else if requests(&live.data) != requests(&set.body) {
                let (kind, uid) = (ObjectKind::StatefulSet, live.metadata.uid.clone().unwrap_or_default());
                // If its successor were refused, as for a class with no valid name, nothing would replace a lost pod.
                let writes =
                    [Write::Rehearse(set.clone()), Write::Delete { kind, name: name.clone(), uid, orphan: true }];
                replacements.insert(name, writes.into());
            }
        }
        Replacements(replacements)
    }

    pub fn progress(&self) -> Option<Progress> {
        let name = self.0.keys().next()?;
        Some(Progress::Holding(Reason::Scaling.because(format!("making StatefulSet {name} anew for its volumes"))))
    }

    /// Puts each deletion in the place of the update, which the API server would refuse.
    pub fn rewrite(self, writes: &mut Vec<Write>) {
        writes.retain(|write| match write {
            Write::Update(object) => object.kind != ObjectKind::StatefulSet || !self.0.contains_key(&object.name),
            _ => true,
        });
        writes.extend(self.0.into_values().flatten());
    }
}

/// Marks the pods that have to restart for their volumes, and keeps those that lack one from going out of turn.
pub(crate) fn order_restarts(cluster: &Cluster, observed: &Observed, nodes: &mut [NodeState]) {
    for it in mounted(cluster, observed) {
        let is_due = pod(cluster, it.pool, it.node, observed).is_some_and(|pod| resize::awaits_restart(it.claim, pod));
        let due = nodes.iter_mut().filter(|node| is_due && node.id == it.node);
        due.for_each(|node| node.drift = node.drift.or(Some(Drift::Storage)));
    }
    for pool in &cluster.pools {
        let live = observed.object(ObjectKind::StatefulSet, &cluster.names.stateful_set(&pool.name));
        let live = live.filter(|live| live.metadata.deletion_timestamp.is_none()).map(|live| requests(&live.data));
        let is_complete = live.is_some_and(|live| claimed(pool).all(|volume| live.contains_key(volume)));
        let lacking = lacking(cluster, pool, observed);
        let first = lacking.keys().next().copied();
        for node in nodes.iter_mut().filter(|node| first.is_some() && pool.ids().any(|id| id == node.id)) {
            if Some(node.id) == first {
                node.drift = node.drift.filter(|drift| *drift == Drift::Wipe).or(Some(Drift::Storage));
                node.is_replaceable &= is_complete;
            } else if lacking.contains_key(&node.id) && node.phase == Phase::Ready {
                node.drift = None;
            }
        }
    }
}

fn claimed(pool: &Pool) -> impl Iterator<Item = &str> {
    let claims = pool.volumes.iter().filter(|volume| matches!(volume.source, VolumeSource::Claim { .. }));
    claims.map(|volume| volume.name.as_str())
}

fn pod<'a>(cluster: &Cluster, pool: &Pool, node: NodeId, observed: &'a Observed) -> Option<&'a Pod> {
    let wanted = cluster.names.pod(&pool.name, node);
    observed.pods.iter().find(|pod| name(&pod.metadata) == wanted)
}

/// The pods that lack any of the pool's claims, with the names of those volumes.
fn lacking<'a>(cluster: &Cluster, pool: &'a Pool, observed: &Observed) -> BTreeMap<NodeId, Vec<&'a str>> {
    let lacks = |node| {
        let volumes = pod(cluster, pool, node, observed)?.spec.as_ref()?.volumes.as_deref().unwrap_or_default();
        let has = |name: &str| volumes.iter().any(|it| it.name == name && it.persistent_volume_claim.is_some());
        Some((node, Vec::from_iter(claimed(pool).filter(|name| !has(name))))).filter(|(_, names)| !names.is_empty())
    };
    pool.ids().filter_map(lacks).collect()
}

/// The volumes that keep a missing pod from being made.
fn in_the_way<'a>(cluster: &Cluster, pool: &'a Pool, observed: &Observed) -> BTreeSet<&'a str> {
    let last_missing = pool.ids().filter(|node| pod(cluster, pool, *node, observed).is_none()).last();
    let earlier = lacking(cluster, pool, observed).into_iter().filter(|(node, _)| Some(*node) < last_missing);
    earlier.flat_map(|(_, volumes)| volumes).collect()
}

/// The revision stays, or the pod would at once be replaced again. Its node finds the directory offline, and goes on.
fn leave_out(group: &Group, set: &mut Object, volumes: &BTreeSet<&str>) {
    if volumes.is_empty() {
        return;
    }
    let stays = |name: &Value| !name.as_str().is_some_and(|name| volumes.contains(name));
    let spec = &mut set.body["spec"];
    if let Some(templates) = spec["volumeClaimTemplates"].as_array_mut() {
        templates.retain(|template| stays(&template["metadata"]["name"]));
    }
    for container in spec["template"]["spec"]["containers"].as_array_mut().into_iter().flatten() {
        container["volumeMounts"].as_array_mut().into_iter().for_each(|all| all.retain(|it| stays(&it["name"])));
    }
    set.body["metadata"]["annotations"][group.key(mark::APPLIED)] = crate::build::hash(&set.body).into();
}

fn requests(set: &Value) -> BTreeMap<&str, Option<ClaimRequest>> {
    let request = |spec: &Value| {
        Some(ClaimRequest {
            size: Quantity::deserialize(&spec["resources"]["requests"]["storage"]).ok()?,
            class: spec["storageClassName"].as_str().map(str::to_owned),
            selector: Deserialize::deserialize(&spec["selector"]["matchLabels"]).unwrap_or_default(),
        })
    };
    let templates = set["spec"]["volumeClaimTemplates"].as_array().into_iter().flatten();
    templates.map(|it| (it["metadata"]["name"].as_str().unwrap_or_default(), request(&it["spec"]))).collect()
}
