//! One partition's leader, for one leader epoch.

use std::time::{Duration, Instant};

use klamm_types::{BrokerEpoch, LeaderEpoch, NodeId, Offset, PartitionEpoch};

use crate::isr::Isr;
use crate::progress::{Progress, Reached};

/// What the controller has committed about a partition.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub leader_epoch: LeaderEpoch,
    pub partition_epoch: PartitionEpoch,
    pub replicas: Vec<NodeId>,
    pub isr: Vec<NodeId>,
    pub min_isr: usize,
}

/// An ISR for the controller to set, if the partition is still at these epochs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    pub leader_epoch: LeaderEpoch,
    pub partition_epoch: PartitionEpoch,
    /// A member that joins comes with the life of the broker that caught up.
    pub members: Vec<(NodeId, Option<BrokerEpoch>)>,
}

#[derive(Debug)]
pub struct Leader {
    node: NodeId,
    epoch: LeaderEpoch,
    /// The log's end at the election. Anything below it may have been committed by an earlier leader.
    epoch_start: Offset,
    partition_epoch: PartitionEpoch,
    isr: Isr,
    min_isr: usize,
    followers: Vec<Progress>,
    log_end: Offset,
    /// How much of its own log the leader vouches for: all of it, unless writes must be synced first.
    stored: Offset,
    high_watermark: Offset,
}

impl Leader {
    /// Call [`Leader::stored`] next: until then nothing beyond `high_watermark` counts as stored.
    pub fn new(node: NodeId, assignment: Assignment, log_end: Offset, high_watermark: Offset, now: Instant) -> Leader {
        let mut leader = Leader {
            node,
            epoch: assignment.leader_epoch,
            epoch_start: log_end,
            partition_epoch: assignment.partition_epoch,
            isr: Isr::settled(assignment.isr.clone()),
            min_isr: assignment.min_isr,
            followers: Vec::new(),
            log_end,
            stored: high_watermark,
            high_watermark,
        };
        leader.reassign(assignment, now);
        leader
    }

    /// Takes a later assignment of the same leader epoch.
    pub fn reassign(&mut self, assignment: Assignment, now: Instant) {
        assert_eq!(assignment.leader_epoch, self.epoch, "a new epoch needs a new leader");
        if assignment.partition_epoch > self.partition_epoch {
            for follower in &mut self.followers {
                match (self.isr.members().contains(&follower.node), assignment.isr.contains(&follower.node)) {
                    (false, true) => follower.restart_timer(now),
                    // It may be dead: it must neither hold the high watermark nor rejoin on what it said before.
                    (true, false) => follower.is_close = false,
                    _ => {}
                }
            }
            self.partition_epoch = assignment.partition_epoch;
            self.isr = Isr::settled(assignment.isr);
        }
        self.min_isr = assignment.min_isr;
        self.followers.retain(|follower| assignment.replicas.contains(&follower.node));
        for node in assignment.replicas {
            if node != self.node && !self.has_follower(node) {
                self.followers.push(Progress::unknown(node, self.log_end, now));
            }
        }
        self.advance_high_watermark();
    }

    pub fn epoch(&self) -> LeaderEpoch {
        self.epoch
    }

    pub fn high_watermark(&self) -> Offset {
        self.high_watermark
    }

    /// Whether the high watermark is at least what any earlier leader has told a client.
    pub fn has_committed_its_inheritance(&self) -> bool {
        self.high_watermark >= self.epoch_start
    }

    pub fn in_sync(&self) -> &[NodeId] {
        self.isr.members()
    }

    pub fn replica_count(&self) -> usize {
        self.followers.len() + 1
    }

    pub fn min_isr(&self) -> usize {
        self.min_isr
    }

    pub fn has_enough_in_sync(&self) -> bool {
        self.in_sync().len() >= self.min_isr
    }

    /// Whether the high watermark waits for this follower.
    pub fn awaits(&self, node: NodeId) -> bool {
        self.isr.must_acknowledge(node)
            || self.followers.iter().any(|follower| follower.node == node && follower.is_close)
    }

    pub fn has_follower(&self, node: NodeId) -> bool {
        self.followers.iter().any(|follower| follower.node == node)
    }

    pub fn appended(&mut self, log_end: Offset, now: Instant) {
        if log_end > self.log_end {
            self.log_end = log_end;
            self.followers.iter_mut().for_each(|follower| follower.log_grew(log_end, now));
        }
    }

    pub fn stored(&mut self, end: Offset) {
        self.stored = end;
        self.advance_high_watermark();
    }

    /// Only for a follower whose log was matched in this epoch: a diverged log's end is no progress.
    pub fn follower_reached(&mut self, node: NodeId, broker_epoch: BrokerEpoch, end: Offset, now: Instant) {
        let log_end = self.log_end;
        if let Some(follower) = self.follower(node) {
            follower.advance(Reached { end, broker_epoch }, log_end, now);
            self.advance_high_watermark();
        }
    }

    /// The follower's stream broke. It stays in the ISR until it lags or is fenced, but cannot join one.
    pub fn follower_lost(&mut self, node: NodeId) {
        if let Some(follower) = self.follower(node) {
            follower.reached = None;
            follower.is_close = false;
            self.advance_high_watermark();
        }
    }

    /// The follower cannot store what it is sent. The next proposal drops it.
    pub fn follower_withdrew(&mut self, node: NodeId) {
        if let Some(follower) = self.follower(node) {
            follower.has_withdrawn = true;
        }
        self.follower_lost(node);
    }

    pub fn follower_compacted(&mut self, node: NodeId, to: Offset) {
        if let Some(follower) = self.follower(node) {
            follower.compacted_to = to;
        }
    }

    pub fn follower_starts_at(&mut self, node: NodeId, start: Offset) {
        if let Some(follower) = self.follower(node) {
            follower.start = start;
        }
    }

    /// Below this, no replica that could be the next leader has a record.
    pub fn low_watermark(&self, own_start: Offset) -> Offset {
        let successors = self.followers.iter().filter(|follower| self.isr.must_acknowledge(follower.node));
        successors.map(|follower| follower.start).fold(own_start, Offset::min)
    }

    /// The most advanced of `candidates` that is in sync and can serve a read from `offset`.
    pub fn best_reader_among(&self, candidates: &[NodeId], offset: Offset) -> Option<NodeId> {
        let able = self.followers.iter().filter_map(|follower| {
            let end = follower.reached.filter(|_| candidates.contains(&follower.node))?.end;
            let has_it = self.in_sync().contains(&follower.node) && (follower.start..=end).contains(&offset);
            has_it.then_some((end, follower.node))
        });
        able.max().map(|(_, node)| node)
    }

    /// Below this every replica has compacted. A tombstone above it must stay, or the key that it deleted would
    /// return with a replica that never saw it.
    pub fn tombstone_floor(&self, own_compacted_to: Offset) -> Offset {
        self.followers.iter().map(|follower| follower.compacted_to).fold(own_compacted_to, Offset::min)
    }

    /// The leader itself stood still, so the time that passed says nothing about its followers.
    pub fn restart_timers(&mut self, now: Instant) {
        self.followers.iter_mut().for_each(|follower| follower.restart_timer(now));
    }

    /// Whether [`Leader::propose`] will find nothing to do, however much time passes and whichever brokers are active.
    pub fn is_at_rest(&self) -> bool {
        let is_at_rest = |follower: &Progress| {
            if self.in_sync().contains(&follower.node) { follower.has_everything() } else { follower.reached.is_none() }
        };
        self.isr.is_settled() && self.followers.iter().all(is_at_rest)
    }

    /// Whether [`Leader::propose`] may find that this follower can join.
    pub fn may_admit(&self, node: NodeId) -> bool {
        !self.isr.must_acknowledge(node)
            && !self.isr.awaits_controller()
            && self.followers.iter().any(|follower| follower.node == node && self.caught_up(follower).is_some())
    }

    /// The ISR to ask the controller for, if it should change. `is_active` tells whether a broker's life is the
    /// present one, and neither fenced nor shutting down.
    pub fn propose(
        &mut self,
        now: Instant,
        max_lag: Duration,
        is_active: impl Fn(NodeId, BrokerEpoch) -> bool,
    ) -> Option<Proposal> {
        self.followers.iter_mut().for_each(|follower| follower.age(now));
        self.advance_high_watermark();
        let is_lagging = |follower: &Progress| follower.has_withdrawn || follower.lag(now) > max_lag;
        let lags = |node| self.followers.iter().any(|follower| follower.node == node && is_lagging(follower));
        let staying = self.in_sync().iter().filter(|&&node| !lags(node)).map(|&node| (node, None));
        let joining = self.followers.iter().filter_map(|follower| {
            let outside = !self.in_sync().contains(&follower.node) && !lags(follower.node);
            let life = self.caught_up(follower).filter(|&life| outside && is_active(follower.node, life))?;
            Some((follower.node, Some(life)))
        });
        let members: Vec<_> = staying.chain(joining).collect();
        let target: Vec<_> = members.iter().map(|&(node, _)| node).collect();
        let proposal = Proposal { leader_epoch: self.epoch, partition_epoch: self.partition_epoch, members };
        self.isr.propose(&target).then_some(proposal)
    }

    /// The controller refused a proposal, or its answer never came.
    pub fn proposal_failed(&mut self, proposal: &Proposal) {
        if (proposal.leader_epoch, proposal.partition_epoch) == (self.epoch, self.partition_epoch) {
            self.isr.doubt();
        }
    }

    /// A new leader's high watermark may be stale, so reaching it does not prove that a follower has all that is
    /// committed. Reaching the start of the epoch too does.
    fn caught_up(&self, follower: &Progress) -> Option<BrokerEpoch> {
        let reached = follower.reached?;
        (reached.end >= self.high_watermark.max(self.epoch_start)).then_some(reached.broker_epoch)
    }

    fn follower(&mut self, node: NodeId) -> Option<&mut Progress> {
        self.followers.iter_mut().find(|follower| follower.node == node)
    }

    fn advance_high_watermark(&mut self) {
        // Replicas that left below the minimum stay eligible to lead, on the promise that they have all that is
        // committed.
        if !self.has_enough_in_sync() {
            return;
        }
        // A follower that is close is waited for, or under steady load it would never reach the high watermark.
        let awaited =
            self.followers.iter().filter(|follower| follower.is_close || self.isr.must_acknowledge(follower.node));
        let ends = awaited.map(|follower| follower.reached.map_or(self.high_watermark, |reached| reached.end));
        self.high_watermark = self.high_watermark.max(ends.fold(self.stored, Offset::min));
    }
}

#[cfg(test)]
mod tests;
