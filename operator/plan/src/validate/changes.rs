//! Changes that a running cluster cannot take. What it was made with is read from its StatefulSets.

use klamm_api::{Group, Quantity};
use serde::Deserialize;
use serde_json::Value;

use crate::model::{ClaimRequest, Cluster, VolumeSource};
use crate::names::mark;
use crate::observed::roles;
use crate::{ObjectKind, Observed, Problem, Reason, Warning, WarningReason};

pub(super) fn refuse_unsafe(group: &Group, cluster: &Cluster, observed: &Observed) -> Result<(), Problem> {
    for set in observed.stateful_sets() {
        let name = group.label(&set.metadata, mark::POOL).unwrap_or_default();
        let refuse = |change: String| Err(Reason::UnsafeChange.because(format!("pool {name} {change}")));
        let running = set.data["spec"]["replicas"].as_i64().unwrap_or(0);
        let Some(pool) = cluster.pools.iter().find(|pool| pool.name == name) else {
            return refuse(
                "cannot be removed or emptied: its nodes' data is not moved to others; restore it".to_owned(),
            );
        };
        if i64::from(pool.replicas) < running {
            return refuse(format!(
                "cannot shrink from {running} to {} nodes: their data is not moved to others; restore replicas",
                pool.replicas
            ));
        }
        if let Some(roles) = roles(group, &set.metadata).filter(|roles| *roles != pool.roles) {
            return refuse(format!("cannot change its roles from {roles} to {}; restore them", pool.roles));
        }
        let wanted = pool.storage_layout();
        if let Some(layout) = group.annotation(&set.metadata, mark::STORAGE).filter(|layout| *layout != wanted) {
            return refuse(format!("cannot change its volumes from {layout} to {wanted}; restore its storage"));
        }
    }
    Ok(())
}

pub(super) fn refuse_new_voters(group: &Group, cluster: &Cluster, observed: &Observed) -> Result<(), Problem> {
    let wanted = cluster.voter_ids();
    let mut recorded = observed.stateful_sets().filter_map(|set| group.annotation(&set.metadata, mark::VOTERS));
    match recorded.find(|voters| *voters != wanted) {
        None => Ok(()),
        Some(voters) => Err(Reason::NotSupported.because(format!(
            "the controllers cannot change from nodes {voters} to {wanted}; \
             to grow the cluster, add a KafkaNodePool with only the broker role"
        ))),
    }
}

/// A StatefulSet's claim templates are immutable: applying others would fail, and hold up every other change.
pub(super) fn keep_claim_requests(cluster: &mut Cluster, observed: &Observed) -> Option<Warning> {
    let mut kept = Vec::new();
    for pool in &mut cluster.pools {
        let Some(set) = observed.object(ObjectKind::StatefulSet, &cluster.names.stateful_set(&pool.name)) else {
            continue;
        };
        let templates = set.data["spec"]["volumeClaimTemplates"].as_array().into_iter().flatten();
        for volume in &mut pool.volumes {
            let template = templates.clone().find(|template| template["metadata"]["name"] == volume.name);
            if let VolumeSource::Claim { request, .. } = &mut volume.source
                && let Some(running) = template.and_then(|template| claim_request(&template["spec"]))
                && running != *request
            {
                kept.push(format!("{} of pool {} stays at {}", volume.name, pool.name, running.size.0));
                *request = running;
            }
        }
    }
    WarningReason::KafkaStorage.about("a new size, class or selector is not applied to a pool's claims", &kept)
}

fn claim_request(spec: &Value) -> Option<ClaimRequest> {
    Some(ClaimRequest {
        size: Quantity::deserialize(&spec["resources"]["requests"]["storage"]).ok()?,
        class: spec["storageClassName"].as_str().map(str::to_owned),
        selector: Deserialize::deserialize(&spec["selector"]["matchLabels"]).unwrap_or_default(),
    })
}
