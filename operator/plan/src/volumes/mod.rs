//! The life of a pool's claims: who owns them, how they grow, and when they go.

mod resize;
mod templates;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use klamm_api::Group;
use serde_json::json;

pub(crate) use resize::keep_sizes;
pub use resize::{growth, refused_growth};
pub(crate) use templates::{Replacements, order_restarts};

use crate::model::{ClaimRequest, Cluster, NodeId, Pool, VolumeSource};
use crate::names::mark;
use crate::observed::name;
use crate::validate::is_ours;
use crate::{Observed, Write};

const KEEP: &str = "keep";
const DELETE: &str = "delete";

/// A claim that one of this cluster's StatefulSets made, now or under an earlier Kafka of the same name.
pub(crate) struct OwnClaim<'a> {
    pub pool: &'a str,
    pub volume: &'a str,
    pub node: NodeId,
    pub claim: &'a PersistentVolumeClaim,
}

/// The claim behind a volume of a node that runs.
struct Mounted<'a> {
    pool: &'a Pool,
    node: NodeId,
    request: &'a ClaimRequest,
    is_deleted_with_node: bool,
    claim: &'a PersistentVolumeClaim,
}

pub(crate) fn is_bound(claim: &PersistentVolumeClaim) -> bool {
    claim.spec.as_ref().is_some_and(|spec| spec.volume_name.is_some())
}

pub(crate) fn own<'a>(group: &'a Group, observed: &'a Observed) -> impl Iterator<Item = OwnClaim<'a>> {
    let names = observed.names();
    observed.claims.iter().filter_map(move |claim| {
        let pool = group.label(&claim.metadata, mark::POOL).filter(|_| is_ours(group, &names, &claim.metadata))?;
        let (stem, node) = name(&claim.metadata).rsplit_once('-')?;
        let volume = stem.strip_suffix(&format!("-{}", names.stateful_set(pool)))?;
        Some(OwnClaim { pool, volume, node: NodeId(node.parse().ok()?), claim })
    })
}

/// The claims that may hold data which the cluster still counts on.
pub(crate) fn in_use<'a>(group: &'a Group, observed: &'a Observed) -> impl Iterator<Item = OwnClaim<'a>> {
    own(group, observed).filter(|OwnClaim { claim, .. }| {
        let metadata = &claim.metadata;
        is_bound(claim) && metadata.deletion_timestamp.is_none() && group.annotation(metadata, mark::RETIRED).is_none()
    })
}

fn mounted<'a>(cluster: &'a Cluster, observed: &'a Observed) -> impl Iterator<Item = Mounted<'a>> {
    cluster.nodes().flat_map(move |(pool, node)| {
        pool.volumes.iter().filter_map(move |volume| {
            let VolumeSource::Claim { request, delete_with_cluster } = &volume.source else { return None };
            let claim = observed.whole_claim(&cluster.names.claim(&volume.name, &pool.name, node))?;
            Some(Mounted { pool, node, request, is_deleted_with_node: *delete_with_cluster, claim })
        })
    })
}

/// Marks the claims of a node that has been drained.
pub(crate) fn retire(group: &Group, cluster: &Cluster, observed: &Observed, pool: &Pool, node: NodeId) -> Vec<Write> {
    let claims = mounted(cluster, observed).filter(|it| it.pool.name == pool.name && it.node == node);
    claims.map(|it| set_retired(group, it.claim, Some(if it.is_deleted_with_node { DELETE } else { KEEP }))).collect()
}

fn set_retired(group: &Group, claim: &PersistentVolumeClaim, fate: Option<&str>) -> Write {
    let patch = json!({ "metadata": { "annotations": { group.key(mark::RETIRED): fate } } });
    Write::PatchClaim { name: name(&claim.metadata).to_owned(), patch }
}

pub(crate) fn claim_writes(group: &Group, cluster: &Cluster, observed: &Observed) -> Vec<Write> {
    let mut writes = Vec::new();
    for it in mounted(cluster, observed) {
        writes.extend(set_owner(cluster, &it));
        if it.pool.keeps(it.node) && group.annotation(&it.claim.metadata, mark::RETIRED).is_some() {
            writes.push(set_retired(group, it.claim, None));
        }
    }
    // By its mark, and never because no pod was found for it: a listing that misses the pods must not cost the data.
    for OwnClaim { pool, node, claim, .. } in own(group, observed) {
        let (metadata, pod) = (&claim.metadata, cluster.names.pod(pool, node));
        if group.annotation(metadata, mark::RETIRED) == Some(DELETE)
            && metadata.deletion_timestamp.is_none()
            && cluster.nodes().all(|(_, other)| other != node)
            && observed.pods.iter().all(|other| name(&other.metadata) != pod)
        {
            let uid = metadata.uid.clone().unwrap_or_default();
            writes.push(Write::DeleteClaim { name: name(metadata).to_owned(), uid });
        }
    }
    writes
}

/// `deleteClaim` makes the Kafka a claim's owner. The StatefulSet must not be: deleting it by hand would lose the data.
fn set_owner(cluster: &Cluster, mounted: &Mounted) -> Option<Write> {
    let (metadata, is_owned) = (&mounted.claim.metadata, mounted.is_deleted_with_node);
    let owners = metadata.owner_references.iter().flatten().cloned();
    let (ours, mut owners): (Vec<_>, Vec<_>) = owners.partition(|owner| owner.uid == cluster.owner.uid);
    owners.extend(is_owned.then(|| OwnerReference { controller: None, ..cluster.owner.clone() }));
    let patch = json!({ "metadata": { "resourceVersion": metadata.resource_version, "ownerReferences": owners } });
    (ours.is_empty() == is_owned).then(|| Write::PatchClaim { name: name(metadata).to_owned(), patch })
}
