//! The node pools: those that are bound to the Kafka, or else the one that its own spec describes.

use klamm_api::{Group, KafkaNodePoolSpec, KafkaSpec, Role, spec_of};

use super::{invalid, storage};
use crate::model::{Cluster, NodeId, Pool, Roles};
use crate::observed::name;
use crate::scale::Scale;
use crate::scale::record::Records;
use crate::{ObjectKind, Observed, Problem, Reason, volumes};

pub(super) const IMPLICIT_POOL: &str = "kafka";

/// Beyond this, the revision label that Kubernetes gives each pod is too long, and no pod is ever made.
const MAX_STATEFUL_SET_NAME: usize = 52;

pub(super) struct PoolSpec {
    pub name: String,
    /// Leads a field's name in a message.
    pub path: String,
    pub spec: KafkaNodePoolSpec,
}

/// A pool that was deleted while it had nodes is among them, with no replicas.
pub(super) fn specs(
    group: &Group,
    kafka: &KafkaSpec,
    records: &Records,
    observed: &Observed,
) -> Result<Vec<PoolSpec>, Problem> {
    let mut pools = given(group, kafka, observed)?;
    for record in records.values().filter(|record| record.replicas > 0) {
        if pools.iter().all(|pool| pool.name != record.name) {
            let (name, spec) = (record.name.clone(), KafkaNodePoolSpec { replicas: 0, ..record.spec.clone() });
            pools.push(PoolSpec { path: format!("the deleted KafkaNodePool/{name} spec."), name, spec });
        }
    }
    Ok(pools)
}

fn given(group: &Group, kafka: &KafkaSpec, observed: &Observed) -> Result<Vec<PoolSpec>, Problem> {
    // A manifest that keeps `replicas` beside its pools must not get a wrong cluster because the Kafka arrived first.
    let expects_pools = group.annotation(&observed.kafka.metadata, "node-pools") == Some("enabled");
    if let Some(replicas) = kafka.kafka.replicas.filter(|_| observed.pools.is_empty() && !expects_pools) {
        let missing = || invalid("spec.kafka.storage is required with spec.kafka.replicas".to_owned());
        let spec = KafkaNodePoolSpec {
            replicas,
            roles: Roles::Both.list(),
            storage: kafka.kafka.storage.clone().ok_or_else(missing)?,
            resources: None,
            template: None,
        };
        return Ok(vec![PoolSpec { name: IMPLICIT_POOL.to_owned(), path: "spec.kafka.".to_owned(), spec }]);
    }
    let mut pools = Vec::new();
    for pool in &observed.pools {
        let name = name(&pool.metadata);
        let spec = spec_of(pool).map_err(|error| invalid(format!("KafkaNodePool {name}: {error}")))?;
        pools.push(PoolSpec { name: name.to_owned(), path: format!("KafkaNodePool/{name} spec."), spec });
    }
    pools.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(pools)
}

/// The pools that may have nodes, as their specs describe them. Their ids are yet to be assigned.
pub(super) fn pools(
    group: &Group,
    kafka: &KafkaSpec,
    specs: &[PoolSpec],
    records: &Records,
    observed: &Observed,
) -> Result<Vec<Pool>, Problem> {
    let names = observed.names();
    let has_run = |pool: &str| {
        records.contains_key(pool)
            || observed.object(ObjectKind::StatefulSet, &names.stateful_set(pool)).is_some()
            || volumes::in_use(group, observed).any(|claim| claim.pool == pool)
    };
    let mut pools = Vec::new();
    for PoolSpec { name, path, spec } in specs.iter().filter(|pool| pool.spec.replicas > 0 || has_run(&pool.name)) {
        let set = names.stateful_set(name);
        if set.len() > MAX_STATEFUL_SET_NAME || name.contains('.') {
            return Err(invalid(format!(
                "pool {name} makes the StatefulSet {set}, whose name must hold no dot \
                 and have at most {MAX_STATEFUL_SET_NAME} characters"
            )));
        }
        let roles = Roles::new(spec.roles.contains(&Role::Broker), spec.roles.contains(&Role::Controller));
        let roles = roles.ok_or_else(|| invalid(format!("{path}roles is empty")))?;
        pools.push(Pool {
            name: name.clone(),
            roles,
            scale: Scale::new(spec, roles),
            first_id: NodeId(0),
            replicas: spec.replicas,
            volumes: storage::volumes(&spec.storage).map_err(|error| invalid(format!("{path}storage: {error}")))?,
            resources: spec.resources.clone().or_else(|| kafka.kafka.resources.clone()).unwrap_or_default(),
        });
    }
    Ok(pools)
}

pub(super) fn require_both_roles(cluster: &Cluster) -> Result<(), Problem> {
    let has = |role: fn(&Pool, NodeId) -> bool| cluster.nodes().any(|(pool, node)| role(pool, node));
    let message = match (has(Pool::keeps_broker), has(Pool::keeps_controller)) {
        (true, true) => return Ok(()),
        (true, false) => "no KafkaNodePool of this cluster has a node with the controller role",
        (false, true) => "no KafkaNodePool of this cluster has a node with the broker role",
        (false, false) => "set spec.kafka.replicas, or add a KafkaNodePool whose cluster label names this Kafka",
    };
    Err(match cluster.pools.iter().find(|pool| pool.is_shrinking()) {
        Some(pool) => Reason::UnsafeChange.because(format!("pool {} keeps its nodes: {message}", pool.name)),
        None => Reason::NoNodes.because(message),
    })
}
