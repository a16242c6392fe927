//! Moving a partition: the new replicas are added at once, and the old ones dropped when the new are in sync.

use klamm_types::NodeId;

use super::{Draft, cordon, election, placement, room};
use crate::topic::without;
use crate::{Image, Move, Outcome, Partition, PartitionName, Reassignment, RefusalKind, Topic};

pub(super) fn alter(draft: &mut Draft, step: &Move, may_resize: bool) -> Outcome {
    let (id, topic, partition) = draft.partition_named(&step.partition)?;
    let mut moved = partition.clone();
    match &step.target {
        Some(target) => start(draft.image(), &mut moved, &step.partition, target, may_resize)?,
        None => cancel(draft.image(), topic, &mut moved, &step.partition)?,
    }
    draft.update(id, |partition| *partition = moved);
    Ok(())
}

fn start(
    image: &Image,
    partition: &mut Partition,
    name: &PartitionName,
    target: &[NodeId],
    may_resize: bool,
) -> Outcome {
    placement::check_replicas(image, target)?;
    cordon::check_open(image, &without(target, &partition.replicas))?;
    let size = partition.reassignment.as_ref().map_or(&partition.replicas, |moving| &moving.target).len();
    if !may_resize && target.len() != size {
        let message =
            format!("The move would change the replication factor of {name} from {size} to {}.", target.len());
        return Err(RefusalKind::InvalidReplicationFactor.because(message));
    }
    room::check_replicas(image, &without(target, &partition.replicas))?;
    let original = partition.reassignment.take().map_or_else(|| partition.replicas.clone(), |moving| moving.original);
    for node in without(target, &partition.replicas) {
        partition.dirs.extend(image.broker(node).and_then(|broker| broker.only_dir()).map(|dir| (node, dir)));
    }
    // The replicas of a move that this one supersedes stay for now: one of them may be the only complete copy.
    let removing = without(&partition.replicas, target);
    partition.replicas = [target, &removing].concat();
    let is_only_reordered = removing.is_empty() && without(target, &original).is_empty();
    if !is_only_reordered {
        partition.reassignment = Some(Reassignment { original, target: target.to_vec() });
    }
    Ok(())
}

fn cancel(image: &Image, topic: &Topic, partition: &mut Partition, name: &PartitionName) -> Outcome {
    let Some(Reassignment { original, .. }) = partition.reassignment.clone() else {
        return Err(RefusalKind::NoReassignment.because(format!("Partition {name} is not being reassigned.")));
    };
    let stays = |node: &NodeId| original.contains(node);
    let keeps_a_complete_copy = partition.isr.iter().chain(&partition.eligible).any(stays)
        || [&partition.isr, &partition.eligible, &partition.last_eligible].into_iter().flatten().all(stays);
    if !keeps_a_complete_copy && !image.allows_unclean_election(topic) {
        return Err(RefusalKind::InvalidAssignment.because(format!(
            "Cancelling the move of {name} could lose records, because none of its original replicas is in sync. \
             Wait for one to catch up, or set unclean.leader.election.enable."
        )));
    }
    keep_only(partition, original);
    Ok(())
}

pub(super) fn finish_if_ready(image: &Image, topic: &Topic, partition: &mut Partition) {
    let Some(Reassignment { target, .. }) = &partition.reassignment else { return };
    let in_sync = |node: &&NodeId| partition.isr.contains(node);
    // Dropping the old replicas must not stop acks=all writes that work now, nor leave fewer copies than were asked for.
    let shrinks = target.len() < partition.replication_factor();
    let required = if shrinks { target.len() } else { image.configured_min_isr(topic).min(target.len()) };
    if partition.adding().iter().all(|node| in_sync(&node)) && target.iter().filter(in_sync).count() >= required {
        keep_only(partition, target.clone());
    }
}

/// Ends the move with `replicas`. The others delete their logs, so nothing may go on counting on them.
fn keep_only(partition: &mut Partition, replicas: Vec<NodeId>) {
    let Partition { isr, eligible, last_eligible, offline, wiped, dirs, log_ends, .. } = partition;
    for nodes in [isr, eligible, last_eligible, offline, wiped] {
        nodes.retain(|node| replicas.contains(node));
    }
    dirs.retain(|node, _| replicas.contains(node));
    log_ends.retain(|node, _| replicas.contains(node));
    partition.replicas = replicas;
    partition.reassignment = None;
    if partition.leader.is_some_and(|leader| !partition.isr.contains(&leader)) {
        partition.leader = election::first_in_sync(partition, |_| true);
    }
}
