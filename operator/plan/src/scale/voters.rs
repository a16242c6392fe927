//! The next change to the quorum's voters. Voters are added before any is removed, and one at a time.

use std::collections::BTreeMap;

use klamm_api::Group;

use super::{Roster, list};
use crate::model::{NodeId, Roles};
use crate::observed::{name, roles};
use crate::{Observed, Phase, Plan};

/// The quorum as its leader described it during this pass.
#[derive(Clone, Debug)]
pub struct QuorumView {
    pub leader: NodeId,
    pub members: BTreeMap<NodeId, MemberView>,
}

#[derive(Clone, Copy, Debug)]
pub struct MemberView {
    pub is_voter: bool,
    pub is_caught_up: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Done,
    Wait(String),
    Add(NodeId),
    Remove(NodeId),
}

impl QuorumView {
    pub fn is_voter(&self, node: NodeId) -> bool {
        self.members.get(&node).is_some_and(|member| member.is_voter)
    }

    fn is_caught_up(&self, node: NodeId) -> bool {
        self.members.get(&node).is_some_and(|member| member.is_caught_up)
    }
}

/// A pool that loses brokers keeps its votes until `is_drained`, since the drain may yet be refused.
pub fn next(group: &Group, plan: &Plan, observed: &Observed, quorum: &QuorumView, is_drained: bool) -> Step {
    let cluster = &plan.cluster;
    let wanted = || cluster.nodes().filter(|(pool, node)| pool.keeps_controller(*node));
    let wanted_ids: Vec<NodeId> = wanted().map(|(_, node)| node).collect();
    let is_plain_broker = |pod: String| {
        let mut pods = observed.pods.iter().filter(|other| name(&other.metadata) == pod);
        pods.any(|pod| roles(group, &pod.metadata) == Some(Roles::Broker))
    };
    // Those that get their role from a roll are not waited for: the roll itself waits for the others to vote.
    let missing = wanted().filter(|(_, node)| !quorum.is_voter(*node));
    let (rolling, starting): (Vec<_>, Vec<_>) =
        missing.partition(|(pool, node)| is_plain_broker(cluster.names.pod(&pool.name, *node)));
    let [rolling, starting] = [rolling, starting].map(|nodes| Vec::from_iter(nodes.into_iter().map(|(_, node)| node)));
    // Two voters survive no loss, so nobody is added until the quorum can go straight on to its new size.
    let behind: Vec<NodeId> = starting.iter().copied().filter(|node| !quorum.is_caught_up(*node)).collect();
    if !behind.is_empty() {
        return Step::Wait(format!("waiting for controllers {} to catch up before they get a vote", list(&behind)));
    } else if let Some(node) = starting.first() {
        return Step::Add(*node);
    } else if !rolling.is_empty() {
        return Step::Wait(format!("waiting for nodes {} to restart as controllers", list(&rolling)));
    }

    let absent = Roster::of(group, cluster, observed).absent;
    let is_held = |node: &NodeId| cluster.nodes().any(|(pool, id)| id == *node && pool.loses_brokers() && !is_drained);
    let surplus = quorum.members.keys().copied().filter(|node| quorum.is_voter(*node) && !wanted_ids.contains(node));
    let surplus = surplus.filter(|node| !absent.contains(node) && !is_held(node));
    // One that is down goes first, since it counts against every majority. The leader goes last, for one election.
    let Some(node) = surplus.min_by_key(|node| (quorum.is_caught_up(*node), *node == quorum.leader)) else {
        return Step::Done;
    };
    let is_stopping = |id: NodeId| plan.nodes.iter().any(|other| other.id == id && other.phase == Phase::Stopping);
    let staying = wanted_ids.iter().copied().filter(|id| !quorum.is_caught_up(*id));
    let stopping = quorum.members.keys().copied().filter(|id| *id != node && quorum.is_voter(*id) && is_stopping(*id));
    match staying.chain(stopping).next() {
        Some(other) if quorum.is_caught_up(node) || is_stopping(other) => {
            Step::Wait(format!("waiting for controller {other} before node {node} loses its vote"))
        }
        _ => Step::Remove(node),
    }
}
