//! Letting go of nodes that hold nothing any more, and of the objects of a pool that has no nodes left.

use klamm_api::Group;
use serde_json::json;

use super::record::{self, Record};
use super::voters::QuorumView;
use crate::model::{Cluster, NodeId, Pool};
use crate::names::mark;
use crate::observed::name;
use crate::{ObjectKind, Observed, Phase, Plan, Write, volumes};

/// Records what the pools have achieved. `is_drained` says that the brokers' work is done.
pub fn settle(group: &Group, plan: &Plan, observed: &Observed, quorum: &QuorumView, is_drained: bool) -> Vec<Write> {
    let mut writes = Vec::new();
    for pool in &plan.cluster.pools {
        let has_vote_to_lose = pool.ids().any(|node| quorum.is_voter(node) && !pool.keeps_controller(node));
        let mut next = pool.clone();
        if pool.is_shrinking() && !has_vote_to_lose && (is_drained || !pool.loses_brokers()) {
            (next.replicas, next.roles) = (pool.scale.wanted_replicas, pool.scale.wanted_roles);
        }
        if is_drained {
            next.scale.unsettled.clear();
        }
        writes.extend(lower(group, &plan.cluster, observed, pool, &next));
    }
    writes
}

/// Before a cluster has ever been ready there may be nobody to ask, as when it was given more controllers than can be
/// scheduled. Nodes that have never run can go all the same.
pub fn never_started(group: &Group, plan: &Plan, observed: &Observed) -> Vec<Write> {
    let cluster = &plan.cluster;
    let mut writes = Vec::new();
    for pool in cluster.pools.iter().filter(|_| !observed.has_been_ready()) {
        let may_have_run = |node: &NodeId| {
            let claims = pool.volumes.iter().map(|volume| cluster.names.claim(&volume.name, &pool.name, *node));
            let pod = observed.pods.iter().find(|pod| name(&pod.metadata) == cluster.names.pod(&pool.name, *node));
            claims.filter_map(|claim| observed.whole_claim(&claim)).any(volumes::is_bound)
                || pod.and_then(|pod| pod.spec.as_ref()).is_some_and(|spec| spec.node_name.is_some())
                || plan.nodes.iter().any(|it| it.id == *node && matches!(it.phase, Phase::Unready | Phase::Ready))
        };
        let last = pool.ids().filter(|node| pool.keeps(*node) || may_have_run(node)).last();
        let next = Pool { replicas: last.map_or(0, |last| last.0 - pool.first_id.0 + 1), ..pool.clone() };
        writes.extend(lower(group, cluster, observed, pool, &next));
    }
    writes
}

/// The claims are marked first. Unmarked ones would make a Kafka that is created again start their nodes.
fn lower(group: &Group, cluster: &Cluster, observed: &Observed, pool: &Pool, next: &Pool) -> Vec<Write> {
    let record = Record::of(next).encode();
    if record == Record::of(pool).encode() {
        return Vec::new();
    }
    let gone = pool.ids().skip(next.ids().count());
    let mut writes: Vec<Write> = gone.flat_map(|node| volumes::retire(group, cluster, observed, pool, node)).collect();
    let patch = json!({ "metadata": { "annotations": { group.key(mark::RECORD): record } } });
    writes.push(Write::Patch { kind: ObjectKind::ConfigMap, name: cluster.names.config_map(&pool.name), patch });
    writes
}

/// Only a record of no nodes removes a pool's objects. The record goes last, once the pods have.
pub(crate) fn prune(group: &Group, cluster: &Cluster, observed: &Observed) -> Vec<Write> {
    let names = &cluster.names;
    let mut writes = Vec::new();
    for pool in record::read(group, observed).unwrap_or_default().into_values().map(|record| record.name) {
        if cluster.pools.iter().any(|other| other.name == pool) {
            continue;
        }
        let set = (ObjectKind::StatefulSet, names.stateful_set(&pool));
        let has_pods = observed.pods.iter().any(|pod| group.label(&pod.metadata, mark::POOL) == Some(&pool));
        let doomed = if has_pods || observed.objects.contains_key(&set) {
            vec![set]
        } else {
            vec![(ObjectKind::Secret, names.node_secret(&pool)), (ObjectKind::ConfigMap, names.config_map(&pool))]
        };
        for (kind, name) in doomed {
            let uid = observed.object(kind, &name).map(|object| object.metadata.uid.clone().unwrap_or_default());
            writes.extend(uid.map(|uid| Write::Delete { kind, name, uid, orphan: false }));
        }
    }
    writes
}
