//! Which pod to restart next, if any. A pass takes at most one such step.

use std::collections::BTreeMap;

use crate::model::NodeId;
use crate::{Drift, NodeState, Phase, Plan, Problem, Reason};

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

/// Like [`next_step`], but gives way to the plan's other concerns.
pub fn next_step_of(plan: &Plan, answers: &Answers) -> Step {
    let step = next_step(&plan.nodes, answers);
    let node = plan.nodes.iter().find(|node| match &step {
        Step::Ask(id) => node.id == *id,
        Step::Restart { pod, .. } => node.pod == *pod,
        Step::Done | Step::Wait(_) => false,
    });
    match node.zip(plan.agenda.hold()) {
        Some((node, hold)) if node.phase == Phase::Ready || !plan.agenda.may_disrupt() => held(node, &hold.message),
        _ => step,
    }
}

pub fn next_step(nodes: &[NodeState], answers: &Answers) -> Step {
    let stale = |phase| nodes.iter().filter(move |node| node.drift.is_some() && node.phase == phase);
    // Pods that serve nothing go first, or a bad setting could block its own correction.
    if let Some(node) = stale(Phase::NotRunning).find(|node| !is_erased(node, nodes)) {
        return restart(node);
    }
    let down: Vec<&NodeState> = stale(Phase::NotRunning).chain(stale(Phase::Unready)).collect();
    if let Some(first) = down.first() {
        let is_changing = |other: &&NodeState| match other.phase {
            Phase::Stopping => true,
            Phase::Missing | Phase::NotRunning => other.trouble.is_none() && other.drift.is_none(),
            Phase::StuckStopping | Phase::Unready | Phase::Ready => false,
        };
        return match nodes.iter().find(is_changing) {
            Some(other) => held(first, &format!("pod {} is being replaced", other.pod)),
            None => first_allowed(&down, nodes, answers),
        };
    }
    if let Some(problem) = unready(nodes) {
        return Step::Wait(problem);
    }
    let mut queue: Vec<&NodeState> = stale(Phase::Ready).collect();
    // The active controller goes last, so that a roll costs one election.
    let is_active =
        |node: &NodeState| matches!(answers.get(&node.id), Some(Answer::Given { is_active_controller: true, .. }));
    queue.sort_by_key(|node| (is_active(node), node.roles.is_broker(), node.id));
    first_allowed(&queue, nodes, answers)
}

/// The node of a pod that is to be restarted, if it was asked about before `last`. Each question can take many seconds.
pub fn outdated_answer(nodes: &[NodeState], pod: &str, answers: &Answers, last: Option<NodeId>) -> Option<NodeId> {
    let node = nodes.iter().find(|node| node.pod == pod)?.id;
    (answers.contains_key(&node) && last != Some(node)).then_some(node)
}

/// A node that is needed does not hold up the others: one of them may be the lagging one, which a restart would cure.
/// Even an unready node is asked about, since it may still vote, or be the last in-sync replica of a partition.
fn first_allowed(queue: &[&NodeState], nodes: &[NodeState], answers: &Answers) -> Step {
    let mut wait = None;
    for node in queue {
        match answers.get(&node.id) {
            None => return Step::Ask(node.id),
            Some(Answer::Given { blockers, .. }) if blockers.is_empty() => return restart(node),
            Some(Answer::Given { blockers, .. }) => drop(wait.get_or_insert(held(node, &blockers.join("; ")))),
            // No replaced pod turns ready until a majority has been replaced.
            Some(Answer::NoQuorum(_)) if node.phase != Phase::Ready && !is_erased(node, nodes) => {
                return restart(node);
            }
            // Without a quorum, a pod whose data goes with it may hold the last copy of the metadata.
            Some(Answer::NoQuorum(error)) => {
                wait.get_or_insert(held(node, &format!("no controller says whether it may stop: {error}")));
                if node.phase == Phase::Ready {
                    break;
                }
            }
        }
    }
    wait.unwrap_or(Step::Done)
}

/// Whether its replacement starts empty. A lone node on ephemeral storage has nobody to ask, and no other cure.
fn is_erased(node: &NodeState, nodes: &[NodeState]) -> bool {
    node.drift == Some(Drift::Wipe) || (node.has_ephemeral_data && nodes.len() > 1)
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
    let remark = if first.phase == Phase::StuckStopping { ", which has outlasted its grace period" } else { "" };
    Some(reason.because(format!("{ready} of {} nodes are ready; waiting for pod {}{remark}", nodes.len(), first.pod)))
}
