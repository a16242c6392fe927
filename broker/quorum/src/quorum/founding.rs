//! The birth of a cluster: the lowest configured voter founds it alone, once every other says that it is empty.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klamm_types::NodeId;

use super::Quorum;
use crate::membership::{Lineage, Member, Membership};
use crate::record::Snapshot;
use crate::{Hello, Machine, message};

/// A sole configured voter has nobody to ask, but voters that were added later keep dialling its address. It waits
/// for them for longer than they wait between attempts.
const LONE_FOUNDER_WAIT: Duration = Duration::from_millis(700);

impl Quorum {
    /// What this node waits for, if it is not part of a working quorum.
    pub fn obstacle(&self, now: Instant) -> Option<String> {
        let Some(known) = &self.membership else {
            return Some(self.obstacle_to_founding(now).unwrap_or_else(|| "founding the cluster".to_owned()));
        };
        if !known.is_established {
            let is_voting = |node: &&NodeId| known.members.get(*node).is_some_and(|member| member.is_voter);
            let missing = list(known.seats.iter().filter(|node| !is_voting(node)));
            return Some(format!("waiting for the first voters to join: {missing}"));
        }
        if self.leader().is_none() {
            let absent = known.voters().map(|voter| &voter.identity);
            let absent = absent.filter(|voter| **voter != self.identity && self.friend(voter.id).is_none());
            let absent = list(absent.map(|voter| &voter.node));
            return Some(format!("the metadata quorum has no leader; voters out of reach: {absent}"));
        }
        (!self.is_current()).then(|| "catching up with the metadata quorum".to_owned())
    }

    fn obstacle_to_founding(&self, now: Instant) -> Option<String> {
        let voters = &self.settings.voters;
        if let Some(conflict) = self.peers.values().find_map(|peer| peer.conflict.clone()) {
            return Some(conflict);
        }
        if let Some(peer) = self.friends().find(|peer| !peer.is_empty) {
            let node = peer.identity.node;
            return Some(format!("waiting for a leader to admit this node to the cluster of node {node}"));
        }
        if self.settings.has_data {
            return Some("the metadata log is missing; waiting for a leader to send it".to_owned());
        }
        if let Some(founder) = voters.keys().next().filter(|lowest| **lowest != self.identity.node) {
            return Some(format!("waiting to be admitted by a leader, or for node {founder} to found the cluster"));
        }
        let answer = |node: NodeId| self.friends().find(|peer| peer.identity.node == node && peer.address.is_some());
        let others = || voters.keys().filter(|node| **node != self.identity.node);
        if others().any(|node| answer(*node).is_none()) {
            let silent = list(others().filter(|node| answer(**node).is_none()));
            return Some(format!("waiting to found the cluster until these voters answer: {silent}"));
        }
        // When every voter has lost its disk, only the brokers can tell that there is a cluster already.
        let is_unheard = |node: &&NodeId| self.friends().all(|peer| peer.identity.node != **node);
        let unheard = || self.settings.witnesses.iter().filter(|node| **node != self.identity.node).filter(is_unheard);
        if unheard().next().is_some() {
            return Some(format!("waiting to found the cluster until these brokers answer: {}", list(unheard())));
        }
        // With different lists, two nodes could each be the lowest of their own.
        let differs = |peer: &&Hello| !peer.voters.keys().eq(voters.keys());
        if let Some(peer) = others().filter_map(|node| answer(*node)).find(differs) {
            return Some(format!("node {} has other ids in controller.quorum.voters", peer.identity.node));
        }
        (voters.len() == 1 && now - self.started < LONE_FOUNDER_WAIT)
            .then(|| "listening for an existing cluster before founding one".to_owned())
    }

    pub(super) fn found_if_due(&mut self, machine: &impl Machine, now: Instant) {
        if self.membership.is_some() || self.raw.snap().is_some() || self.obstacle_to_founding(now).is_some() {
            return;
        }
        let node = self.identity.node;
        let voters = self.friends().filter(|peer| self.settings.voters.contains_key(&peer.identity.node));
        let theirs = voters.filter_map(|peer| peer.cluster_id.as_ref()).next();
        let cluster_id = self
            .settings
            .cluster_id
            .as_ref()
            .or(theirs)
            .map_or_else(|| self.settings.random.to_string(), String::clone);
        tracing::info!("founding cluster {cluster_id}");
        let origin = self.timers.draw().max(1);
        let founder = Member { identity: self.identity, address: self.settings.address.clone(), is_voter: true };
        let membership = Membership {
            cluster_id,
            lineage: Lineage { origin, generation: 0, branch: origin },
            is_established: self.settings.voters.len() <= 1,
            seats: self.settings.voters.keys().copied().chain([node]).collect(),
            members: BTreeMap::from([(node, founder)]),
        };
        // The log starts after a snapshot, so every other node learns the membership from one.
        let snapshot = Snapshot { index: 1, term: 1, membership: membership.encode(), machine: machine.snapshot() };
        self.raw.raft.become_follower(self.term().max(1), raft::INVALID_ID);
        let is_restored = self.raw.raft.restore(message::wrap_snapshot(&snapshot).expect("it was built just above"));
        assert!(is_restored, "a node without a membership has an empty log");
        self.hurry(now);
    }
}

fn list<'a>(nodes: impl Iterator<Item = &'a NodeId>) -> String {
    let nodes: Vec<_> = nodes.map(NodeId::to_string).collect();
    if nodes.is_empty() { "none".to_owned() } else { nodes.join(", ") }
}
