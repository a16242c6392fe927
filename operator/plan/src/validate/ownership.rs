//! Objects that have the names this cluster needs, and are not its own to use.

use klamm_api::{Group, ObjectMeta};

use crate::model::{Cluster, VolumeSource};
use crate::names::{MANAGED_BY, MANAGER, Names};
use crate::observed::{label, name};
use crate::reach::writes::is_entrance;
use crate::{ObjectKind, Observed, Problem, Reason, strimzi};

pub(crate) fn is_ours(group: &Group, names: &Names, metadata: &ObjectMeta) -> bool {
    label(metadata, MANAGED_BY) == Some(MANAGER) && label(metadata, &group.key("cluster")) == Some(&names.cluster)
}

pub(super) fn check(group: &Group, cluster: &Cluster, observed: &Observed) -> Result<(), Problem> {
    for ((kind, _), object) in &observed.objects {
        // A load balancer can take minutes to go, or have a finalizer that nobody removes.
        let is_deleting = object.metadata.deletion_timestamp.is_some() && !is_entrance(group, object);
        // A StatefulSet is deleted to change its claim templates, and the rest of the pass goes on meanwhile.
        let is_deleting = is_deleting && *kind != ObjectKind::StatefulSet;
        await_deletion(cluster, &kind.to_string(), &object.metadata, is_deleting)?;
    }
    for (pool, node) in cluster.nodes() {
        let is_new = observed.object(ObjectKind::StatefulSet, &cluster.names.stateful_set(&pool.name)).is_none();
        let volumes = pool.volumes.iter().filter(|volume| matches!(volume.source, VolumeSource::Claim { .. }));
        for claim in volumes.filter_map(|volume| observed.claim(&cluster.names.claim(&volume.name, &pool.name, node))) {
            if strimzi::made(claim) {
                return Err(Reason::ResourceConflict.because(format!(
                    "Strimzi made PersistentVolumeClaim {}, and Klamm never takes over Strimzi's objects or volumes",
                    name(claim)
                )));
            }
            // One with no manager was made by hand for this node, as from a snapshot.
            if let Some(manager) = label(claim, MANAGED_BY).filter(|_| !is_ours(group, &cluster.names, claim)) {
                let whose = if manager == MANAGER { "another Kafka" } else { manager };
                let message = format!("PersistentVolumeClaim {} belongs to {whose}, and is never mounted", name(claim));
                return Err(Reason::ResourceConflict.because(message));
            }
            await_deletion(cluster, "PersistentVolumeClaim", claim, is_new && claim.deletion_timestamp.is_some())?;
        }
    }
    Ok(())
}

/// Racing the garbage collector for an earlier Kafka's objects could save some volumes of a quorum and lose the rest.
fn await_deletion(cluster: &Cluster, kind: &str, metadata: &ObjectMeta, is_deleting: bool) -> Result<(), Problem> {
    let mut owners = metadata.owner_references.iter().flatten();
    if is_deleting || owners.any(|owner| owner.kind == cluster.owner.kind && owner.uid != cluster.owner.uid) {
        return Err(Reason::Creating.because(format!("waiting for the old {kind} {} to be deleted", name(metadata))));
    }
    Ok(())
}
