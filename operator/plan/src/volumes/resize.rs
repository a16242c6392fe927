//! Claims whose size, class or selector is not what their pool asks for.

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use klamm_api::Quantity;
use serde_json::json;

use super::{Mounted, is_bound, mounted};
use crate::model::{Cluster, VolumeSource};
use crate::observed::name;
use crate::{Observed, Warning, WarningReason, Write};

/// A volume cannot shrink, so a pool goes on asking for the size that all of its claims have.
pub(crate) fn keep_sizes(cluster: &mut Cluster, observed: &Observed) -> Vec<Warning> {
    let named = |test: fn(&Mounted) -> bool| -> Vec<String> {
        mounted(cluster, observed).filter(test).map(|it| name(&it.claim.metadata).to_owned()).collect()
    };
    let warnings = [
        WarningReason::KafkaStorage.about(
            "a volume cannot shrink, so these claims keep a size above the one in the spec",
            &named(|it| is_bound(it.claim) && requested(it.claim) > it.request.size.millis()),
        ),
        WarningReason::KafkaStorage.about(
            "a new class or selector holds only for new claims, and not for these",
            &named(|it| is_bound(it.claim) && has_other_source(it)),
        ),
        WarningReason::KafkaStorage.about(
            "these claims have no volume yet and cannot be changed; delete them and their pods to have them made anew",
            &named(|it| {
                !is_bound(it.claim) && (has_other_source(it) || requested(it.claim) > it.request.size.millis())
            }),
        ),
        WarningReason::PvcResizingWarning.about(
            "waiting for Kubernetes to grow these volumes",
            &named(|it| capacity(it.claim).is_some_and(|capacity| Some(capacity) < requested(it.claim))),
        ),
    ];
    let names = &cluster.names;
    for pool in &mut cluster.pools {
        let nodes: Vec<_> = pool.ids().collect();
        for volume in &mut pool.volumes {
            let claims =
                nodes.iter().filter_map(|node| observed.whole_claim(&names.claim(&volume.name, &pool.name, *node)));
            let least = claims.filter(|claim| is_bound(claim)).filter_map(size).min_by_key(Quantity::millis);
            if let VolumeSource::Claim { request, .. } = &mut volume.source
                && let Some(least) = least.filter(|least| least.millis() > request.size.millis())
            {
                request.size = least;
            }
        }
    }
    warnings.into_iter().flatten().collect()
}

/// Patches that Kubernetes may refuse, as for a class that cannot expand. That must hold up nothing else, and nothing
/// may hold these up: a full disk can be the very reason why the cluster is not ready.
pub fn growth(cluster: &Cluster, observed: &Observed) -> Vec<Write> {
    let small = mounted(cluster, observed).filter(|it| requested(it.claim) < it.request.size.millis());
    let small = small.filter(|it| is_bound(it.claim) && it.claim.metadata.deletion_timestamp.is_none());
    let grow = |it: Mounted| Write::PatchClaim {
        name: name(&it.claim.metadata).to_owned(),
        patch: json!({ "spec": { "resources": { "requests": { "storage": it.request.size } } } }),
    };
    small.map(grow).collect()
}

pub fn refused_growth(errors: &[String]) -> Option<Warning> {
    let lead = format!("{} volumes cannot grow, the first of them because", errors.len());
    WarningReason::PvcResizingWarning.about(&lead, errors.get(..1)?)
}

/// Whether the volume has grown, and its file system will follow when it is next mounted. A pod that is younger than
/// that news has had its turn, so a volume that never follows cannot keep a node restarting.
pub(super) fn awaits_restart(claim: &PersistentVolumeClaim, pod: &Pod) -> bool {
    let mut conditions = claim.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| {
        condition.type_ == "FileSystemResizePending"
            && condition.status == "True"
            && condition.last_transition_time >= pod.metadata.creation_timestamp
    })
}

fn size(claim: &PersistentVolumeClaim) -> Option<Quantity> {
    Some(Quantity(claim.spec.as_ref()?.resources.as_ref()?.requests.as_ref()?.get("storage")?.0.clone()))
}

fn requested(claim: &PersistentVolumeClaim) -> Option<u128> {
    size(claim)?.millis()
}

fn capacity(claim: &PersistentVolumeClaim) -> Option<u128> {
    Quantity(claim.status.as_ref()?.capacity.as_ref()?.get("storage")?.0.clone()).millis()
}

/// With no class in the spec, any will do: Kubernetes fills in its default.
fn has_other_source(Mounted { request, claim, .. }: &Mounted) -> bool {
    let Some(spec) = &claim.spec else { return false };
    let selector = spec.selector.as_ref().and_then(|selector| selector.match_labels.clone()).unwrap_or_default();
    (request.class.is_some() && request.class != spec.storage_class_name) || selector != request.selector
}
