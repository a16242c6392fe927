//! Who may lead a partition. Every change to one ends in [`settle`], so the rules are all here.

use klamm_types::{DirId, LeaderEpoch, NodeId, Offset};

use super::reassignment;
use crate::{BrokerState, Image, Partition, Topic};

/// Elects a leader if one is missing and can be had, finishes a move that is ready, and drops what is out of date.
/// Gives the result of [`elect_uncleanly`], if it came to that.
pub(super) fn settle(image: &Image, topic: &Topic, partition: &mut Partition) -> Option<(NodeId, bool)> {
    let mut unclean = None;
    if partition.leader.is_none() {
        if let Some(leader) = clean_candidate(image, partition) {
            lead(partition, leader);
        } else if partition.replicas.len() == 1 || image.allows_unclean_election(topic) {
            // When an only replica has lost its disk, there is nobody to wait for.
            unclean = elect_uncleanly(image, partition);
        }
    }
    reassignment::finish_if_ready(image, topic, partition);
    // The high watermark moves again, so the replicas outside the ISR may fall behind it.
    if partition.isr.len() >= image.min_isr(topic, partition) {
        partition.eligible.clear();
        partition.last_eligible.clear();
        partition.lost_dirs.clear();
    }
    partition.lost_dirs.retain(|node, _| partition.wiped.contains(node));
    if !partition.is_recovering() {
        partition.log_ends.clear();
    }
    unclean
}

pub(super) fn is_available(image: &Image, partition: &Partition, node: NodeId) -> bool {
    image.is_active(node) && !partition.offline.contains(&node)
}

/// Those that leave the ISR become eligible; [`settle`] undoes that if enough remain for commits to go on.
pub(super) fn set_isr(partition: &mut Partition, isr: Vec<NodeId>) {
    partition.eligible.extend(&partition.isr);
    for others in [&mut partition.eligible, &mut partition.last_eligible, &mut partition.wiped] {
        others.retain(|node| !isr.contains(node));
    }
    partition.leader = partition.leader.filter(|leader| isr.contains(leader));
    partition.isr = isr;
}

/// The replica has stopped, and as far as is known its log is whole.
pub(super) fn leave_isr(partition: &mut Partition, node: NodeId) {
    set_isr(partition, partition.isr.iter().copied().filter(|&member| member != node).collect());
}

/// The replica may have lost the end of its log.
pub(super) fn doubt(partition: &mut Partition, node: NodeId) {
    leave_isr(partition, node);
    if partition.eligible.contains(&node) {
        partition.eligible.retain(|&other| other != node);
        partition.last_eligible.push(node);
    }
    partition.log_ends.remove(&node);
}

/// The replica has lost all of its log.
pub(super) fn wipe(partition: &mut Partition, node: NodeId) {
    doubt(partition, node);
    if let Some(dir) = partition.dirs.remove(&node).filter(|_| partition.last_eligible.contains(&node)) {
        partition.lost_dirs.insert(node, dir);
    }
    partition.last_eligible.retain(|&other| other != node);
    if !partition.wiped.contains(&node) {
        partition.wiped.push(node);
    }
}

/// Undoes [`wipe`] if the lost directory is among `dirs`: it had only failed to open, or was not mounted.
pub(super) fn restore(partition: &mut Partition, node: NodeId, dirs: &[DirId]) -> bool {
    let Some(&dir) = partition.lost_dirs.get(&node).filter(|dir| dirs.contains(dir)) else { return false };
    partition.wiped.retain(|&other| other != node);
    partition.dirs.insert(node, dir);
    partition.last_eligible.push(node);
    true
}

/// The first in-sync replica, in order of preference, that `accept` takes.
pub(super) fn first_in_sync(partition: &Partition, accept: impl Fn(NodeId) -> bool) -> Option<NodeId> {
    partition.replicas.iter().copied().find(|&node| partition.isr.contains(&node) && accept(node))
}

/// Elects the most promising replica that is up, whatever it lacks. Gives it, and whether it had lost its disk.
pub(super) fn elect_uncleanly(image: &Image, partition: &mut Partition) -> Option<(NodeId, bool)> {
    let adding = partition.adding();
    let promise = |node: &NodeId| {
        let whole = (!partition.wiped.contains(node), !adding.contains(node));
        (partition.last_eligible.contains(node), whole, reach(partition, *node))
    };
    // Reversed, because the last of equals wins.
    let leader = available(image, partition).rev().max_by_key(promise)?;
    let is_wiped = partition.wiped.contains(&leader);
    lead(partition, leader);
    // The new leader's log is the truth from now on, and the others will be cut to match it.
    partition.eligible.clear();
    partition.last_eligible.clear();
    partition.lost_dirs.clear();
    Some((leader, is_wiped))
}

fn lead(partition: &mut Partition, leader: NodeId) {
    if !partition.isr.contains(&leader) {
        set_isr(partition, vec![leader]);
    }
    partition.leader = Some(leader);
}

fn available<'a>(image: &'a Image, partition: &'a Partition) -> impl DoubleEndedIterator<Item = NodeId> + 'a {
    partition.replicas.iter().copied().filter(|&node| is_available(image, partition, node))
}

fn clean_candidate(image: &Image, partition: &Partition) -> Option<NodeId> {
    // Whatever tail an only replica has lost, nobody else has it. The loss of its whole disk is counted, though.
    let is_alone = partition.replicas.len() == 1 && partition.wiped.is_empty();
    first_in_sync(partition, |_| true)
        .or_else(|| available(image, partition).find(|node| is_alone || partition.eligible.contains(node)))
        .or_else(|| most_complete(image, partition))
}

/// Recovery after every eligible replica stopped uncleanly: the one that lost least has all that any of them has.
fn most_complete(image: &Image, partition: &Partition) -> Option<NodeId> {
    if !partition.is_recovering() || available(image, partition).any(|node| partition.awaits_log_end_of(node)) {
        return None;
    }
    // It may hold the longest log, and will soon be either active or fenced.
    if partition.replicas.iter().any(|&node| image.broker(node).is_some_and(|it| it.state == BrokerState::Starting)) {
        return None;
    }
    let reaches = partition.last_eligible.iter().map(|&node| Some((reach(partition, node)?, node)));
    let (furthest, holder) = reaches.collect::<Option<Vec<_>>>()?.into_iter().max()?;
    let best = partition.log_ends[&holder];
    // When all nodes crash together, the first to return leaves an ISR that still looks healthy, and so is not among
    // the last eligible. Its log may be the longest. It is safe to prefer only if it continues the best one, which
    // the same last epoch proves; under a later epoch it could hold an uncommitted fork.
    let is_complete = |node: &NodeId| match partition.log_ends.get(node) {
        Some(_) if partition.last_eligible.contains(node) => reach(partition, *node) == Some(furthest),
        Some(log) => log.end > best.end && (best.end == Offset(0) || (best.epoch.is_some() && log.epoch == best.epoch)),
        None => false,
    };
    available(image, partition).filter(is_complete).rev().max_by_key(|&node| reach(partition, node))
}

/// Orders the reported logs. One that retention has emptied has no epoch, and must compete by its end offset alone.
fn reach(partition: &Partition, node: NodeId) -> Option<(Option<LeaderEpoch>, Offset)> {
    let log = partition.log_ends.get(&node)?;
    let latest = || partition.last_eligible.iter().filter_map(|node| partition.log_ends.get(node)?.epoch).max();
    Some((log.epoch.or_else(latest), log.end))
}
