//! The leader's care of the membership. It moves one voter at a time towards the seats, so that any two successive
//! majorities overlap.

use std::collections::btree_map::Entry;
use std::time::{Duration, Instant};

use klamm_types::{DirId, NodeId};
use raft::eraftpb::ConfChange;

use super::Quorum;
use crate::membership::{Identity, Member, Membership, RaftId};

/// A learner that has been gone for this long is dropped. It is admitted again if it returns.
const FORGET_LEARNER_AFTER: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SeatError {
    #[error("the quorum is changing; try again")]
    Busy,
    #[error("node {0} is already a voter")]
    AlreadyVoter(NodeId),
    #[error("node {0} is not a voter with that directory id")]
    NotVoter(NodeId),
    #[error("node {0} is not a running, caught-up controller with that directory id")]
    NotReady(NodeId),
    #[error("without node {0}, too few voters would be running and caught up")]
    Needed(NodeId),
}

impl Quorum {
    /// Proposes a seat for an observing controller, and returns the entry's index. Its promotion follows.
    pub fn add_voter(&mut self, node: NodeId, dir: DirId, now: Instant) -> Result<u64, SeatError> {
        let mut next = self.changeable().filter(|known| known.is_established).ok_or(SeatError::Busy)?.clone();
        match next.members.get(&node) {
            Some(member) if member.is_voter => return Err(SeatError::AlreadyVoter(node)),
            Some(member) if member.identity.dir == dir && self.is_promotable(member, now) => next.seats.insert(node),
            _ => return Err(SeatError::NotReady(node)),
        };
        Ok(self.propose_membership(&next))
    }

    /// Proposes to take a node's seat, and returns the entry's index. Its demotion to an observer follows.
    pub fn remove_voter(&mut self, node: NodeId, dir: DirId, now: Instant) -> Result<u64, SeatError> {
        let mut next = self.changeable().filter(|known| known.is_established).ok_or(SeatError::Busy)?.clone();
        let is_other_disk = next.members.get(&node).is_some_and(|member| member.identity.dir != dir);
        if is_other_disk || !next.seats.remove(&node) {
            return Err(SeatError::NotVoter(node));
        }
        if !self.has_working_majority(&next, |voter| next.seats.contains(&voter.identity.node), now) {
            return Err(SeatError::Needed(node));
        }
        Ok(self.propose_membership(&next))
    }

    /// Why the quorum cannot spare `node` now, if so. Only a leader knows.
    ///
    /// One or two seats have none to spare even at full health. They block only until the others are in sync, or the
    /// cluster could never be restarted.
    pub fn stop_blocker(&self, node: NodeId, now: Instant) -> Option<String> {
        let known = self.membership.as_ref()?;
        known.members.get(&node).filter(|member| member.is_voter)?;
        let needed = known.majority().min(known.seats.len().max(known.voters().count()) - 1);
        let others = known.voters().map(|voter| voter.identity).filter(|voter| voter.node != node);
        let working = others.filter(|voter| self.is_in_sync(voter.id, now)).count();
        (working < needed).then(|| {
            format!("the metadata quorum needs {needed} caught-up voters besides node {node}, and has {working}")
        })
    }

    pub(super) fn tend_membership(&mut self, now: Instant) {
        let Some(known) = self.changeable() else { return };
        let Some((_, since)) = self.timers.leading else { return };
        let twins: Vec<_> =
            self.claimants(known).filter(|(_, holder)| self.may_be_alive(*holder, since, now)).collect();
        let next =
            self.with_learners_updated(known, since, now).or_else(|| self.with_one_voter_moved(known, since, now));
        let is_unseated = !known.seats.contains(&self.identity.node);
        if let Some(next) = next {
            self.propose_membership(&next);
        } else if is_unseated {
            // A leader never demotes itself: its successor does.
            self.pass_lead(now);
        }
        for (twin, _) in twins {
            if !std::mem::replace(&mut self.peers.entry(twin.id).or_default().was_warned_of_twin, true) {
                tracing::warn!(
                    "a process with directory {} claims node id {}; it is kept out while the holder may be alive",
                    twin.dir,
                    twin.node
                );
            }
        }
    }

    /// The membership, if this node may propose the next one.
    fn changeable(&self) -> Option<&Membership> {
        let raft = &self.raw.raft;
        let is_settled = self.applied_term() == self.term() && !raft.has_pending_conf();
        self.membership.as_ref().filter(|_| self.is_leader() && is_settled && raft.lead_transferee.is_none())
    }

    fn propose_membership(&mut self, next: &Membership) -> u64 {
        // raft-rs only needs to know that this entry is a change; what changes is worked out when it is applied.
        let proposed = self.raw.propose_conf_change(next.encode().to_vec(), ConfChange::default());
        proposed.expect("a leader that is not passing the lead accepts proposals");
        self.last_index()
    }

    /// Connected peers whose node id belongs to another identity, each with that identity.
    fn claimants<'a>(&'a self, known: &'a Membership) -> impl Iterator<Item = (Identity, RaftId)> + 'a {
        self.friends().filter_map(|peer| {
            let holder = known.members.get(&peer.identity.node)?.identity.id;
            (holder != peer.identity.id).then_some((peer.identity, holder))
        })
    }

    fn silence(&self, id: RaftId, leading_since: Instant, now: Instant) -> Duration {
        let heard = self.peers.get(&id).and_then(|peer| peer.heard);
        if id == self.identity.id {
            Duration::ZERO
        } else {
            now - heard.map_or(leading_since, |at| at.max(leading_since))
        }
    }

    fn may_be_alive(&self, id: RaftId, leading_since: Instant, now: Instant) -> bool {
        let is_dead = self.peers.get(&id).is_some_and(|peer| peer.is_dead);
        !is_dead && self.silence(id, leading_since, now) < self.settings.takeover_after
    }

    fn is_promotable(&self, member: &Member, now: Instant) -> bool {
        member.address.is_some() && self.matched(member.identity.id) > 0 && self.is_in_sync(member.identity.id, now)
    }

    fn has_working_majority(&self, known: &Membership, stays: impl Fn(&Member) -> bool, now: Instant) -> bool {
        let staying: Vec<_> = known.voters().filter(|voter| stays(voter)).collect();
        staying.iter().filter(|voter| self.is_in_sync(voter.identity.id, now)).count() > staying.len() / 2
    }

    /// Admits newcomers, records changed addresses, and drops learners that are gone or replaced.
    fn with_learners_updated(&self, known: &Membership, since: Instant, now: Instant) -> Option<Membership> {
        let mut next = known.clone();
        next.members.retain(|_, member| {
            let id = member.identity.id;
            let is_claimed = || self.claimants(known).any(|(_, holder)| holder == id);
            let is_gone = self.friend(id).is_none() && self.silence(id, since, now) > FORGET_LEARNER_AFTER;
            member.is_voter || !(is_gone || (!self.may_be_alive(id, since, now) && is_claimed()))
        });
        let peers = self.friends().map(|peer| (peer.identity, &peer.address));
        for (identity, address) in peers.chain([(self.identity, &self.settings.address)]) {
            match next.members.entry(identity.node) {
                Entry::Occupied(mut held) if held.get().identity == identity => {
                    held.get_mut().address = address.clone()
                }
                Entry::Vacant(vacant) if known.member(identity.id).is_none() => {
                    vacant.insert(Member { identity, address: address.clone(), is_voter: false });
                }
                _ => {}
            }
        }
        (next != *known).then_some(next)
    }

    fn with_one_voter_moved(&self, known: &Membership, since: Instant, now: Instant) -> Option<Membership> {
        let is_replaced =
            |id| !self.may_be_alive(id, since, now) && self.claimants(known).any(|(_, holder)| holder == id);
        let leaving = known.voters().map(|voter| voter.identity).find(|voter| {
            (is_replaced(voter.id) || (!known.seats.contains(&voter.node) && *voter != self.identity))
                && self.has_working_majority(known, |other| other.identity != *voter, now)
        });
        if let Some(voter) = leaving {
            let mut next = known.clone();
            next.members.get_mut(&voter.node)?.is_voter = false;
            return Some(next);
        }

        let is_voting = |node: &NodeId| known.members.get(node).is_some_and(|member| member.is_voter);
        let is_ready = |node: &NodeId| known.members.get(node).is_some_and(|member| self.is_promotable(member, now));
        let vacant: Vec<_> = known.seats.iter().copied().filter(|node| !is_voting(node)).collect();
        // Two voters survive no loss, so the founder passes through that stage only when it can go straight on.
        if !known.is_established && !vacant.iter().all(is_ready) {
            return None;
        }
        let joining = vacant.iter().find(|node| is_ready(node))?;
        let mut next = known.clone();
        next.members.get_mut(joining)?.is_voter = true;
        next.is_established |= vacant.len() == 1;
        Some(next)
    }
}
