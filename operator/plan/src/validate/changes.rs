//! From the nodes that the specs ask for to those that must run for now, and the changes that no drain makes safe.

use std::collections::BTreeSet;

use k8s_openapi::jiff::SignedDuration;
use klamm_api::{DynamicObject, Group, KafkaSpec};

use super::pools::IMPLICIT_POOL;
use super::storage;
use crate::model::{Cluster, NodeId, Pool, Roles, Volume, VolumeSource};
use crate::names::mark;
use crate::observed::roles;
use crate::scale::record::Records;
use crate::{ObjectKind, Observed, Problem, Reason, volumes};

/// How far apart the resources of one commit may be created.
const ONE_ARRIVAL: SignedDuration = SignedDuration::from_mins(5);

/// Raises each pool to the size and roles that it runs with, and leaves out those that have no nodes.
pub(super) fn hold_nodes(group: &Group, cluster: &mut Cluster, records: &Records, observed: &Observed) {
    // In a new cluster there is nothing to share out. Over kept volumes, a cordon or a throttle may be left.
    let is_new = !observed.has_been_ready() && volumes::own(group, observed).next().is_none();
    for pool in &mut cluster.pools {
        let record = records.get(&pool.name).filter(|record| record.replicas > 0);
        let (replicas, roles) = match record {
            Some(record) => (record.replicas, record.roles()),
            None if records.contains_key(&pool.name) => (0, None),
            None => unrecorded(group, &cluster.names.stateful_set(&pool.name), pool, observed),
        };
        pool.replicas = pool.replicas.max(replicas);
        let has = |role: fn(Roles) -> bool| role(pool.roles) || roles.is_some_and(role);
        pool.roles = Roles::new(has(Roles::is_broker), has(Roles::is_controller)).unwrap_or(pool.roles);

        let is_settled = |node: &NodeId| match record {
            Some(record) => {
                let was_broker = roles.is_some_and(Roles::is_broker) && node.0 - pool.first_id.0 < record.replicas;
                was_broker && !record.unsettled.contains(&node.0)
            }
            None => is_new,
        };
        let brokers = pool.ids().filter(|_| pool.roles.is_broker());
        let unsettled: BTreeSet<NodeId> =
            brokers.filter(|node| !is_settled(node) || !pool.keeps_broker(*node)).collect();
        pool.scale.unsettled = unsettled;
    }
    cluster.pools.retain(|pool| pool.replicas > 0);
    let voters = cluster.voter_ids();
    for pool in &mut cluster.pools {
        let record = records.get(&pool.name).filter(|_| observed.has_been_ready());
        pool.scale.founders = record.map_or(&voters, |record| &record.founders).clone();
    }
}

/// A Kafka that is created over kept volumes starts all of their nodes: fewer might lack a majority, or some data.
fn unrecorded(group: &Group, set: &str, pool: &Pool, observed: &Observed) -> (i32, Option<Roles>) {
    let set = observed.object(ObjectKind::StatefulSet, set);
    let running = set.and_then(|set| i32::try_from(set.data["spec"]["replicas"].as_i64()?).ok());
    let kept = volumes::in_use(group, observed).filter(|claim| claim.pool == pool.name);
    let kept = kept.map(|claim| claim.node.0.saturating_sub(pool.first_id.0).saturating_add(1));
    let replicas = kept.chain(running).filter(|count| *count <= klamm_api::MAX_POOL_SIZE).max().unwrap_or(0);
    (replicas, set.and_then(|set| roles(group, &set.metadata)))
}

pub(super) fn refuse_unsafe(
    group: &Group,
    kafka: &KafkaSpec,
    cluster: &Cluster,
    records: &Records,
    observed: &Observed,
) -> Result<(), Problem> {
    let refuse = |pool: &str, why: &str| Err(Reason::UnsafeChange.because(format!("pool {pool} {why}")));
    for set in observed.stateful_sets() {
        let name = group.label(&set.metadata, mark::POOL).unwrap_or_default();
        if !records.contains_key(name) && cluster.pools.iter().all(|pool| pool.name != name) {
            return refuse(name, "cannot be removed, since nothing records what it runs; restore it first");
        }
    }
    for pool in &cluster.pools {
        let is_listed = observed.pools.iter().any(|other| other.metadata.name.as_ref() == Some(&pool.name));
        let is_displaced = pool.name == IMPLICIT_POOL && !pool.keeps(pool.first_id) && !is_listed;
        if is_displaced && kafka.kafka.replicas.is_some() && !pools_came_with_kafka(observed) {
            let why = "cannot be removed by adding another; to keep its nodes add a KafkaNodePool named kafka, \
                       and to drain them remove spec.kafka.replicas";
            return refuse(&pool.name, why);
        }
        let is_dropped = |claim: &volumes::OwnClaim| {
            claim.pool == pool.name && !pool.volumes.iter().any(|it| it.name == claim.volume && is_claim(it))
        };
        if let Some(claim) = volumes::in_use(group, observed).find(is_dropped) {
            let why = "which holds data; restore its storage, or move the nodes to a new pool";
            return refuse(&pool.name, &format!("cannot do without its persistent volume {}, {why}", claim.volume));
        }
        let record = records.get(&pool.name).filter(|record| record.replicas > 0 && observed.has_been_ready());
        let before = record.and_then(|record| storage::volumes(&record.spec.storage).ok());
        let before = before.as_deref().and_then(metadata_volume);
        if let Some((before, after)) = before.zip(metadata_volume(&pool.volumes)).filter(|(one, other)| one != other) {
            let why = "keep that volume and give it `kraftMetadata: shared`, or move the nodes to a new pool";
            return refuse(&pool.name, &format!("cannot move its metadata from the {before} to the {after}; {why}"));
        }
    }
    Ok(())
}

/// Then `spec.kafka.replicas` is a leftover, and its nodes were started only because the Kafka arrived first.
fn pools_came_with_kafka(observed: &Observed) -> bool {
    let born = |resource: &DynamicObject| resource.metadata.creation_timestamp.as_ref().map(|time| time.0);
    let first_pool = observed.pools.iter().filter_map(born).min();
    first_pool.zip(born(&observed.kafka)).is_some_and(|(pool, kafka)| pool.duration_since(kafka) <= ONE_ARRIVAL)
}

fn is_claim(volume: &Volume) -> bool {
    matches!(volume.source, VolumeSource::Claim { .. })
}

fn metadata_volume(volumes: &[Volume]) -> Option<String> {
    let volume = volumes.iter().find(|volume| volume.holds_metadata)?;
    Some(format!("{} volume {}", if is_claim(volume) { "persistent" } else { "ephemeral" }, volume.name))
}
