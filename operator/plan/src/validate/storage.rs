//! A pool's `storage`.

use klamm_api::{Storage, StorageType};

use crate::model::{ClaimRequest, Cluster, Volume, VolumeSource};
use crate::{Warning, WarningReason};

pub(super) fn volumes(storage: &Storage) -> Result<Vec<Volume>, String> {
    if storage.volume.kind != StorageType::Jbod {
        return Ok(vec![Volume { name: "data".to_owned(), holds_metadata: true, source: source(&storage.volume)? }]);
    }
    let mut listed: Vec<_> = storage.volumes.iter().flatten().collect();
    listed.sort_by_key(|volume| volume.id);
    let marked: Vec<_> = listed.iter().filter(|volume| volume.kraft_metadata.is_some()).collect();
    let metadata = match marked[..] {
        [] => listed.first().ok_or("jbod needs a volume")?.id,
        [only] => only.id,
        _ => return Err("only one volume can have kraftMetadata".to_owned()),
    };
    let volume = |given: &klamm_api::Volume| {
        let id = given.id.ok_or("each volume needs an id")?;
        Ok(Volume { name: format!("data-{id}"), holds_metadata: given.id == metadata, source: source(given)? })
    };
    listed.into_iter().map(volume).collect()
}

/// A node alone just starts over. Where others keep their data, a quorum that has lost its majority stays down.
pub(super) fn fragile_quorum(cluster: &Cluster) -> Option<Warning> {
    let is_lost = |volume: &Volume| volume.holds_metadata && matches!(volume.source, VolumeSource::Ephemeral { .. });
    let is_fragile = cluster.voters().count() < 3 && cluster.nodes().count() > 1;
    let voters = cluster.voters().filter(|(pool, _)| is_fragile && pool.volumes.iter().any(is_lost));
    let pods: Vec<String> = voters.map(|(pool, node)| cluster.names.pod(&pool.name, node)).collect();
    let lead = "with fewer than three controllers, the quorum is lost when one of these ephemeral pods is replaced";
    WarningReason::KafkaStorage.about(lead, &pods)
}

fn source(volume: &klamm_api::Volume) -> Result<VolumeSource, String> {
    match volume.kind {
        StorageType::Ephemeral => Ok(VolumeSource::Ephemeral { size_limit: volume.size_limit.clone() }),
        StorageType::PersistentClaim => Ok(VolumeSource::Claim {
            request: ClaimRequest {
                size: volume.size.clone().ok_or("a persistent-claim needs a size")?,
                class: volume.class.clone(),
                selector: volume.selector.clone().unwrap_or_default(),
            },
            delete_with_cluster: volume.delete_claim.unwrap_or(false),
        }),
        StorageType::Jbod => Err("a jbod volume is ephemeral or persistent-claim".to_owned()),
    }
}
