//! Which pod to restart next, if any. A pass takes at most one such step.

use std::collections::BTreeMap;

use crate::model::NodeId;
use crate::{Drift, NodeState, Phase, Problem, Reason};

/// What the active controller said, during this pass, about stopping a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The node may stop if nothing blocks it.
    Given { is_active_controller: bool, blockers: Vec<String> },
    /// No node reached a controller. Holds the last error.
    NoQuorum(String),
}

pub type Answers = BTreeMap<NodeId, Answer>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Every pod is ready and current.
    Done,
    /// Add the answer for this node, and call again.
    Ask(NodeId),
    Wait(Problem),
    Restart {
        pod: String,
        uid: String,
        because: Drift,
    },
}

pub fn next_step(nodes: &[NodeState], answers: &Answers) -> Step {
    let stale = |phase| nodes.iter().filter(move |node| node.drift.is_some() && node.phase == phase);
    // Pods that serve nothing go first, or a bad setting could block its own correction.
    if let Some(node) = stale(Phase::NotRunning).next() {
        return restart(node);
    }
    if let Some(node) = stale(Phase::Unready).next() {
        return replace_unready(node, nodes, answers);
    }
    if let Some(problem) = unready(nodes) {
        return Step::Wait(problem);
    }
    let mut queue: Vec<&NodeState> = stale(Phase::Ready).collect();
    // The active controller goes last, so that a roll costs one election.
    let is_active =
        |node: &NodeState| matches!(answers.get(&node.id), Some(Answer::Given { is_active_controller: true, .. }));
    queue.sort_by_key(|node| (is_active(node), node.roles.is_broker(), node.id));
    match queue.first() {
        None => Step::Done,
        Some(node) => match answers.get(&node.id) {
            None => Step::Ask(node.id),
            Some(Answer::Given { blockers, .. }) => restart_unless(node, blockers),
            Some(Answer::NoQuorum(error)) => held(node, &format!("no controller says whether it may stop: {error}")),
        },
    }
}

/// An unready node may still vote, or be the last in-sync replica of a partition.
fn replace_unready(node: &NodeState, nodes: &[NodeState], answers: &Answers) -> Step {
    let is_changing = |other: &&NodeState| match other.phase {
        Phase::Missing | Phase::Stopping => true,
        Phase::NotRunning => other.trouble.is_none(),
        Phase::StuckStopping | Phase::Unready | Phase::Ready => false,
    };
    if let Some(other) = nodes.iter().find(is_changing) {
        return held(node, &format!("pod {} is being replaced", other.pod));
    }
    match answers.get(&node.id) {
        None => Step::Ask(node.id),
        Some(Answer::Given { blockers, .. }) => restart_unless(node, blockers),
        // No replaced pod turns ready until a majority has been replaced.
        Some(Answer::NoQuorum(_)) => restart(node),
    }
}

fn restart_unless(node: &NodeState, blockers: &[String]) -> Step {
    if blockers.is_empty() { restart(node) } else { held(node, &blockers.join("; ")) }
}

fn restart(node: &NodeState) -> Step {
    match node.drift.filter(|_| node.is_replaceable) {
        Some(because) => Step::Restart { pod: node.pod.clone(), uid: node.uid.clone(), because },
        None => held(node, "its StatefulSet is being updated"),
    }
}

fn held(node: &NodeState, why: &str) -> Step {
    Step::Wait(waiting_to_restart(&node.pod, why))
}

pub fn waiting_to_restart(pod: &str, why: &str) -> Problem {
    Reason::RollingUpdate.because(format!("waiting to restart pod {pod}: {why}"))
}

fn unready(nodes: &[NodeState]) -> Option<Problem> {
    let troubled = nodes.iter().find_map(|node| Some((&node.pod, node.trouble.as_ref()?)));
    if let Some((pod, trouble)) = troubled {
        return Some(Reason::PodCannotStart.because(format!("pod {pod} is down: {trouble}")));
    }
    let first = nodes.iter().find(|node| node.phase != Phase::Ready)?;
    let ready = nodes.iter().filter(|node| node.phase == Phase::Ready).count();
    let is_rolling = nodes.iter().any(|node| node.drift.is_some());
    let reason = if is_rolling { Reason::RollingUpdate } else { Reason::NodesNotReady };
    Some(reason.because(format!("{ready} of {} nodes are ready; waiting for pod {}", nodes.len(), first.pod)))
}
