//! The next steps in filling the brokers that join and emptying those that leave.

use std::collections::BTreeSet;

use super::balance::{Misfit, Part, balance};
use super::{Moves, PartitionName, PartitionView, Roster, Survey, list, throttle};
use crate::model::NodeId;

/// To be done in the order of the fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub cordon: Vec<NodeId>,
    pub uncordon: Vec<NodeId>,
    pub throttle: throttle::Changes,
    pub moves: Moves,
    /// Partitions to hand to their preferred leader.
    pub elect: Vec<PartitionName>,
    /// They stay cordoned, so that one which returns takes nothing before the operator wants it to.
    pub unregister: Vec<NodeId>,
    /// Once all of that is done.
    pub stage: Stage,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// The leaving brokers hold nothing and can be given nothing, and the joining ones have their share.
    #[default]
    Done,
    Waiting(String),
    Moving {
        partitions: usize,
        bytes: u64,
        /// Why a move cannot go on, if one cannot.
        obstacle: Option<String>,
    },
    /// The leaving brokers go on serving.
    Refused(String),
}

/// `sealed` holds the brokers that this pass cordoned before it took the survey.
pub fn next(roster: &Roster, survey: &Survey, sealed: &BTreeSet<NodeId>, rate: Option<u64>) -> Work {
    let holders: BTreeSet<NodeId> = survey.partitions.values().flat_map(|it| it.replicas.iter().copied()).collect();
    let strays = holders.iter().copied().filter(|node| roster.is_stray(*node));
    let leaving: BTreeSet<NodeId> = roster.leaving.iter().copied().chain(strays).collect();
    let gone = survey.brokers.iter().filter(|(node, broker)| broker.is_fenced && roster.is_stray(**node));
    let unregister: Vec<_> = gone.map(|(node, _)| *node).filter(|node| !holders.contains(node)).collect();
    if leaving.is_empty() && roster.joining.is_empty() {
        // No record marks the drain of a stray, so its registration is the last sign that throttles may be left.
        let is_over = !unregister.is_empty() && !survey.partitions.values().any(PartitionView::is_moving);
        let throttle = is_over.then(|| throttle::changes(survey, &Moves::new(), rate, |_| true));
        return Work { throttle: throttle.unwrap_or_default(), unregister, ..Work::default() };
    }

    let is_cordoned = |node: &NodeId| {
        sealed.contains(node) || survey.brokers.get(node).and_then(|it| it.disks).is_some_and(|it| it.is_cordoned)
    };
    let (moves, stage) = moves(roster, survey, &leaving);
    let is_refused = matches!(stage, Stage::Refused(_));
    let cordon: Vec<_> = leaving.iter().copied().filter(|node| !is_refused && !is_cordoned(node)).collect();
    let reopened = roster.joining.iter().chain(leaving.iter().filter(|_| is_refused));
    let stage = match stage {
        // A topic may have been created on them since the survey.
        Stage::Done if !cordon.is_empty() => Stage::Waiting(format!("cordoning brokers {}", list(&cordon))),
        stage => stage,
    };
    let is_led_by_another = |partition: &PartitionView| {
        let preferred = partition.replicas.first();
        preferred.is_some_and(|first| partition.leader != Some(*first) && partition.in_sync.contains(first))
    };
    let elect = survey.partitions.iter().filter(|(_, partition)| stage == Stage::Done && is_led_by_another(partition));
    Work {
        cordon,
        uncordon: reopened.copied().filter(is_cordoned).collect(),
        throttle: throttle::changes(survey, &moves, rate, |_| true),
        moves,
        elect: elect.map(|(name, _)| name.clone()).collect(),
        unregister,
        stage,
    }
}

fn moves(roster: &Roster, survey: &Survey, leaving: &BTreeSet<NodeId>) -> (Moves, Stage) {
    let is_regretted = |partition: &PartitionView| {
        partition.adding.iter().any(|node| leaving.contains(node))
            || partition.removing.iter().any(|node| roster.joining.contains(node))
    };
    let regretted = survey.partitions.iter().filter(|(_, partition)| is_regretted(partition));
    let cancels: Moves = regretted.map(|(name, _)| (name.clone(), None)).collect();
    if !cancels.is_empty() {
        let stage = Stage::Waiting(format!("cancelling {} moves that are no longer wanted", cancels.len()));
        return (cancels, stage);
    }
    match wanted(roster, survey, leaving) {
        Ok(wanted) => {
            let stage = progress(survey, &wanted);
            (survey.next_batch(wanted), stage)
        }
        Err(stage) => (Moves::new(), stage),
    }
}

/// Every move that is yet to start.
fn wanted(roster: &Roster, survey: &Survey, leaving: &BTreeSet<NodeId>) -> Result<Moves, Stage> {
    let refuse = |why: String| Stage::Refused(format!("brokers {} cannot be removed: {why}", list(leaving)));
    let affected = survey.partitions.iter().filter(|(_, it)| it.target().iter().any(|node| leaving.contains(node)));
    let remaining = roster.brokers.len();
    if let Some(((topic, _), partition)) = affected.clone().find(|(_, it)| it.target().len() > remaining) {
        let replicas = partition.target().len();
        return Err(refuse(format!("topic {topic} has {replicas} replicas, and {remaining} brokers would remain")));
    }
    let disks = |node: &NodeId| survey.brokers.get(node).and_then(|broker| broker.disks);
    let down: Vec<NodeId> = roster.brokers.iter().copied().filter(|node| disks(node).is_none()).collect();
    let wait = || Stage::Waiting(format!("waiting for brokers {} to serve", list(&down)));
    if down.iter().any(|node| roster.joining.contains(node)) {
        return Err(wait());
    }
    let part = |node| match disks(&node) {
        _ if leaving.contains(&node) => Part::Leaves,
        _ if roster.joining.contains(&node) => Part::Joins,
        Some(disks) if !disks.is_cordoned && roster.brokers.contains(&node) => Part::Stays,
        _ => Part::Closed,
    };
    let mut pieces = survey.pieces();
    let name = |index| survey.partitions.keys().nth(index).map(|(topic, index)| format!("{topic}-{index}"));
    match balance(survey.hosts(part), &mut pieces) {
        Ok(()) => {}
        Err(_) if !down.is_empty() => return Err(wait()),
        Err(Misfit::TooFewBrokers(index)) => {
            let name = name(index).unwrap_or_default();
            return Err(refuse(format!("every broker that could take a replica of {name} is cordoned")));
        }
        Err(Misfit::NoRoom(index)) => {
            let (name, size) = (name(index).unwrap_or_default(), size(pieces[index].bytes));
            return Err(refuse(format!("the others' disks would have no room left for partition {name} ({size})")));
        }
    }
    let changed = survey.partitions.iter().zip(pieces).filter(|((_, partition), it)| it.replicas != partition.target());
    Ok(changed.map(|((name, _), piece)| (name.clone(), Some(piece.replicas))).collect())
}

fn progress(survey: &Survey, wanted: &Moves) -> Stage {
    let (mut partitions, mut bytes, mut obstacle) = (0, 0_u64, None);
    for (name @ (topic, index), partition) in &survey.partitions {
        let target = wanted.get(name).cloned().flatten();
        let Some(target) = target.or_else(|| partition.is_moving().then(|| partition.target())) else { continue };
        partitions += 1;
        bytes = partition.copiers(&target).fold(bytes, |bytes, node| bytes.saturating_add(partition.lacking_on(node)));
        let is_down = |node: &&NodeId| survey.brokers.get(*node).is_none_or(|broker| broker.is_fenced);
        obstacle = obstacle.or_else(|| match partition.adding.iter().find(is_down) {
            _ if partition.leader.is_none() => Some(format!("partition {topic}-{index} has no leader to copy from")),
            down => down.map(|node| format!("partition {topic}-{index} waits for broker {node}")),
        });
    }
    if partitions == 0 { Stage::Done } else { Stage::Moving { partitions, bytes: rounded(bytes), obstacle } }
}

/// Up, to two digits. A status that changed on every pass would itself bring the next pass at once.
fn rounded(bytes: u64) -> u64 {
    let unit = 10_u64.pow(bytes.checked_ilog10().unwrap_or(0).saturating_sub(1)).max(100_000);
    bytes.div_ceil(unit).saturating_mul(unit)
}

pub fn size(bytes: u64) -> String {
    let (unit, name) = [(1e12, "TB"), (1e9, "GB")].into_iter().find(|it| bytes as f64 >= it.0).unwrap_or((1e6, "MB"));
    format!("{:.1} {name}", bytes as f64 / unit)
}
