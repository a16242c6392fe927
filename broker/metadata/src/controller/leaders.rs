//! Elections that someone asks for.

use klamm_types::{BrokerEpoch, NodeId, PartitionId};

use super::{Draft, UncleanElection, election};
use crate::{ElectionKind, Image, Outcome, PartitionName, RefusalKind};

/// Bounds how many clients one round of rebalancing disturbs.
const MAX_AUTOMATIC_ELECTIONS: usize = 1000;

/// The partitions whose preferred replica could lead and does not.
pub fn preferred_elections(image: &Image) -> Vec<PartitionName> {
    image
        .partitions()
        .filter(|(_, _, partition)| {
            partition
                .replicas
                .first()
                .is_some_and(|first| partition.leader != Some(*first) && partition.isr.contains(first))
        })
        .map(|(id, topic, _)| PartitionName { topic: topic.name.clone(), index: id.index })
        .take(MAX_AUTOMATIC_ELECTIONS)
        .collect()
}

pub(super) fn elect(draft: &mut Draft, kind: ElectionKind, name: &PartitionName) -> Outcome {
    let (id, _, partition) = draft.partition_named(name)?;
    let mut elected = partition.clone();
    match kind {
        ElectionKind::Preferred => {
            let preferred = partition.replicas[0];
            if partition.leader == Some(preferred) {
                return Err(RefusalKind::ElectionNotNeeded.because(format!("The preferred replica leads {name}.")));
            }
            if !partition.isr.contains(&preferred) {
                let message = format!("Broker {preferred}, the preferred replica of {name}, is not in sync.");
                return Err(RefusalKind::PreferredLeaderUnavailable.because(message));
            }
            elected.leader = Some(preferred);
        }
        ElectionKind::Unclean => {
            if partition.leader.is_some() {
                return Err(RefusalKind::ElectionNotNeeded.because(format!("Partition {name} has a leader.")));
            }
            let Some((leader, is_wiped)) = election::elect_uncleanly(draft.image(), &mut elected) else {
                return Err(RefusalKind::NoReplicaAvailable.because(format!("No replica of {name} is running.")));
            };
            draft.note_unclean(UncleanElection { partition: name.clone(), leader, is_wiped });
        }
    }
    draft.update(id, |partition| *partition = elected);
    Ok(())
}

pub(super) fn resign(draft: &mut Draft, node: NodeId, epoch: BrokerEpoch, ids: &[PartitionId]) -> Outcome {
    draft.broker_in(node, epoch)?;
    for &id in ids {
        draft.update(id, |partition| {
            if partition.leader == Some(node) {
                partition.leader = election::first_in_sync(partition, |other| other != node).or(Some(node));
            } else {
                // A follower with no room for its log has no stream to withdraw on, and every write would wait for it.
                election::leave_isr(partition, node);
            }
        });
    }
    Ok(())
}
