//! What brokers tell the controller about their replicas.

use klamm_types::{BrokerEpoch, NodeId, PartitionId};

use super::{Draft, election, repeated};
use crate::{DirAssignment, Image, IsrChange, IsrMember, LogEndReport, Outcome, Partition, Refusal, RefusalKind};

pub(super) fn change_isrs(
    draft: &mut Draft,
    node: NodeId,
    epoch: BrokerEpoch,
    changes: &[IsrChange],
) -> Outcome<Vec<Outcome>> {
    draft.broker_in(node, epoch)?;
    Ok(changes.iter().map(|change| change_isr(draft, node, change)).collect())
}

fn change_isr(draft: &mut Draft, leader: NodeId, change: &IsrChange) -> Outcome {
    let image = draft.image();
    let unknown = || RefusalKind::UnknownTopicId.because("The partition no longer exists.");
    let partition = image.partition(change.partition).ok_or_else(unknown)?;
    if partition.leader != Some(leader) || partition.leader_epoch != change.leader_epoch {
        let message = format!("Broker {leader} does not lead the partition in epoch {}.", change.leader_epoch);
        return Err(RefusalKind::StaleLeaderEpoch.because(message));
    }
    if partition.partition_epoch != change.partition_epoch {
        let message = format!("The partition has changed since epoch {}.", change.partition_epoch);
        return Err(RefusalKind::StalePartitionEpoch.because(message));
    }
    let isr: Vec<_> = change.isr.iter().map(|member| member.node).collect();
    let has_strangers = isr.iter().any(|node| !partition.replicas.contains(node));
    if has_strangers || !isr.contains(&leader) || !repeated(&isr).is_empty() {
        return Err(RefusalKind::InvalidRequest.because("An ISR holds the leader, only replicas, and none twice."));
    }
    // Those already in the ISR need no check: fencing or a restart would have changed the partition epoch.
    let mut joining = change.isr.iter().filter(|member| !partition.isr.contains(&member.node));
    let refusal = joining.find_map(|member| objection_to(image, partition, member));
    draft.update(change.partition, |partition| {
        // Spent even by a refusal. The leader then stops waiting for the refused replica, so a delayed copy of this
        // proposal must not succeed once that replica is back.
        partition.partition_epoch.0 += 1;
        if refusal.is_none() {
            election::set_isr(partition, isr);
        }
    });
    refusal.map_or(Ok(()), Err)
}

fn objection_to(image: &Image, partition: &Partition, member: &IsrMember) -> Option<Refusal> {
    let reason = if !election::is_available(image, partition, member.node) {
        "it is fenced, shutting down or offline"
    } else if image.broker(member.node).map(|broker| broker.epoch) != member.epoch {
        "it has restarted since it caught up"
    } else {
        return None;
    };
    Some(RefusalKind::IneligibleReplica.because(format!("Replica {} cannot join the ISR: {reason}.", member.node)))
}

pub(super) fn report_log_ends(
    draft: &mut Draft,
    node: NodeId,
    epoch: BrokerEpoch,
    reports: &[LogEndReport],
) -> Outcome {
    draft.broker_in(node, epoch)?;
    for report in reports {
        draft.update(report.partition, |partition| {
            // A report from an earlier leaderless period describes a log that has since grown or been cut.
            if partition.leader_epoch == report.leader_epoch && partition.awaits_log_end_of(node) {
                partition.log_ends.insert(node, report.log_end);
            }
        });
    }
    Ok(())
}

pub(super) fn assign_dirs(
    draft: &mut Draft,
    node: NodeId,
    epoch: BrokerEpoch,
    assignments: &[DirAssignment],
) -> Outcome {
    let broker = draft.broker_in(node, epoch)?;
    if let Some(stray) = assignments.iter().find(|assignment| !broker.dirs.contains(&assignment.dir)) {
        let message = format!("Broker {node} has not registered the log directory {}.", stray.dir);
        return Err(RefusalKind::InvalidRequest.because(message));
    }
    for assignment in assignments {
        draft.update(assignment.partition, |partition| {
            if partition.replicas.contains(&node) {
                partition.dirs.insert(node, assignment.dir);
            }
        });
    }
    Ok(())
}

pub(super) fn take_offline(draft: &mut Draft, node: NodeId, epoch: BrokerEpoch, ids: &[PartitionId]) -> Outcome {
    draft.broker_in(node, epoch)?;
    for &id in ids {
        draft.update(id, |partition| {
            if partition.replicas.contains(&node) && !partition.offline.contains(&node) {
                // After a failed write or fsync, the kernel may have dropped what it had accepted.
                election::doubt(partition, node);
                partition.offline.push(node);
            }
        });
    }
    Ok(())
}

pub(super) fn distrust(draft: &mut Draft, node: NodeId, epoch: BrokerEpoch, ids: &[PartitionId]) -> Outcome {
    draft.broker_in(node, epoch)?;
    ids.iter().for_each(|&id| draft.update(id, |partition| election::doubt(partition, node)));
    Ok(())
}
