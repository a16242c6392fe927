//! What this node knows of the others: whether they are connected, may be listened to, and keep up.

use std::time::Instant;

use bytes::Bytes;
use raft::SnapshotStatus;
use raft::eraftpb::MessageType;

use super::{Fault, Quorum};
use crate::membership::{Member, RaftId};
use crate::{Hello, Malformed, message};

#[derive(Default)]
pub(super) struct Peer {
    /// `Some` while it is connected.
    pub hello: Option<Hello>,
    pub conflict: Option<String>,
    /// Its process is known to have ended.
    pub is_dead: bool,
    pub heard: Option<Instant>,
    /// When this node's log last was no longer than what the peer has confirmed.
    pub caught_up: Option<Instant>,
    /// This node's last index at some moment. Under steady writes a follower never holds the very latest.
    pub chasing: Option<(u64, Instant)>,
    pub snapshot_sent: Option<Instant>,
    pub was_warned_of_twin: bool,
}

/// A member as the leader sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    pub member: Member,
    /// The last entry known to be on its disk.
    pub matched: u64,
    pub heard: Option<Instant>,
    pub caught_up: Option<Instant>,
    /// It is connected, not stopping, and was caught up within an election timeout.
    pub is_in_sync: bool,
}

impl Quorum {
    /// Call this when a link to a peer opens, and when the peer sends a new hello.
    pub fn connected(&mut self, hello: Hello, now: Instant) {
        let id = hello.identity.id;
        if id == self.identity.id {
            return;
        }
        let peer = self.peers.entry(id).or_default();
        let is_new = peer.hello.replace(hello).is_none();
        peer.is_dead = false;
        self.judge_peers(&self.hello());
        if is_new {
            self.raw.ping();
            self.hurry(now);
        }
    }

    /// Call this when the last link to a peer closes.
    pub fn disconnected(&mut self, id: RaftId) {
        self.messages_lost(id);
        if let Some(peer) = self.peers.get_mut(&id) {
            (peer.hello, peer.conflict) = (None, None);
        }
    }

    /// Call this when messages for a peer may not have arrived.
    pub fn messages_lost(&mut self, id: RaftId) {
        self.raw.report_unreachable(id.0);
        self.raw.report_snapshot(id.0, SnapshotStatus::Failure);
    }

    /// Call this when a peer's process is known to have ended. A mistake costs an election at most.
    pub fn died(&mut self, id: RaftId, now: Instant) {
        self.disconnected(id);
        if let Some(peer) = self.peers.get_mut(&id) {
            peer.is_dead = true;
        }
        if self.raw.raft.leader_id == id.0 && id != self.identity.id {
            self.forget_leader(now);
        }
    }

    pub fn receive(&mut self, from: RaftId, bytes: Bytes, now: Instant) -> Result<(), Malformed> {
        let (message, branch) = message::decode(bytes, from, self.identity.id)?;
        let is_foreign = branch != 0 && self.membership.as_ref().is_some_and(|known| known.lineage.branch != branch);
        if is_foreign || self.friend(from).is_none() || self.fault.is_some() {
            return Ok(());
        }
        let (kind, last) = (message.msg_type, self.last_index());
        match kind {
            MessageType::MsgHeartbeat if message.term >= self.term() && message.commit > last => {
                self.fault = Some(Fault::LogRewound { last, confirmed: message.commit });
                return Ok(());
            }
            MessageType::MsgAppendResponse if message.term == self.term() && message.index > last => return Ok(()),
            MessageType::MsgTimeoutNow if !self.can_campaign() => return Ok(()),
            _ => {}
        }
        // The only error is an answer from a node that is no longer a member.
        let _ = self.raw.step(message);
        self.has_met_leader |= self.raw.raft.leader_id != raft::INVALID_ID;
        self.make_way(kind, from, now);
        self.track(from, now);
        Ok(())
    }

    /// Whether `id` is a connected member of this very quorum.
    pub fn is_connected_member(&self, id: RaftId) -> bool {
        self.friend(id).is_some() && self.membership.as_ref().is_some_and(|known| known.member(id).is_some())
    }

    /// Whether this node and the voters connected to it make a majority.
    pub fn is_majority_in_reach(&self) -> bool {
        self.membership.as_ref().is_some_and(|known| {
            let reached = |voter: &&Member| voter.identity == self.identity || self.friend(voter.identity.id).is_some();
            known.voters().filter(reached).count() >= known.majority()
        })
    }

    /// Every member's progress. Only a leader knows it.
    pub fn progress(&self, now: Instant) -> Vec<Progress> {
        let members = self.membership.iter().flat_map(|known| known.members.values());
        let progress = members.map(|member| {
            let id = member.identity.id;
            let (heard, caught_up) = match self.peers.get(&id) {
                _ if id == self.identity.id => (Some(now), Some(now)),
                Some(peer) => (peer.heard, peer.caught_up),
                None => (None, None),
            };
            let is_in_sync = self.is_in_sync(id, now);
            Progress { member: member.clone(), matched: self.matched(id), heard, caught_up, is_in_sync }
        });
        progress.collect()
    }

    pub(super) fn matched(&self, id: RaftId) -> u64 {
        self.raw.raft.prs().get(id.0).map_or(0, |progress| progress.matched)
    }

    pub(super) fn is_in_sync(&self, id: RaftId, now: Instant) -> bool {
        if id == self.identity.id {
            return !self.is_stopping;
        }
        self.friend(id).is_some_and(|hello| !hello.is_stopping)
            && self.peers[&id].caught_up.is_some_and(|at| now - at <= self.settings.election_timeout)
    }

    /// The hello of a peer that is connected and has no conflict with this node.
    pub(super) fn friend(&self, id: RaftId) -> Option<&Hello> {
        self.peers.get(&id).filter(|peer| peer.conflict.is_none())?.hello.as_ref()
    }

    pub(super) fn friends(&self) -> impl Iterator<Item = &Hello> {
        self.peers.values().filter(|peer| peer.conflict.is_none()).filter_map(|peer| peer.hello.as_ref())
    }

    pub(super) fn judge_peers(&mut self, ours: &Hello) {
        let mut objections = Vec::new();
        for peer in self.peers.values_mut() {
            let Some(theirs) = &peer.hello else { continue };
            let node = theirs.identity.node;
            if ours.is_superseded_by(theirs) {
                self.fault = Some(Fault::Superseded { by: node });
            }
            let conflict = ours.conflict_with(theirs);
            if let Some(reason) = conflict.as_ref().filter(|_| peer.conflict.is_none()) {
                tracing::warn!("ignoring a peer: {reason}");
            }
            if self.settings.voters.contains_key(&node) && !theirs.is_superseded_by(ours) {
                objections.extend(conflict.clone());
            }
            peer.conflict = conflict;
        }
        // A stray node must not stop a working one, so only a newcomer stops, and only when it is outnumbered.
        if !self.has_met_leader && objections.len() > self.settings.voters.len() / 2 {
            self.fault.get_or_insert(Fault::WrongCluster(objections.swap_remove(0)));
        }
    }

    fn track(&mut self, id: RaftId, now: Instant) {
        let (is_leader, matched, last) = (self.is_leader(), self.matched(id), self.last_index());
        let peer = self.peers.entry(id).or_default();
        peer.heard = Some(now);
        match peer.chasing {
            _ if !is_leader => {}
            _ if matched >= last => (peer.caught_up, peer.chasing) = (Some(now), None),
            Some((index, at)) if matched >= index => (peer.caught_up, peer.chasing) = (Some(at), Some((last, now))),
            Some(_) => {}
            None => peer.chasing = Some((last, now)),
        }
    }
}
