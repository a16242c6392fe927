//! Changing how many replicas a topic's partitions have.

use klamm_api::{DynamicObject, ReplicasChange, ReplicasChangeState};

use super::{LiveTopic, WantedTopic};
use crate::scale::balance::{Balancer, Misfit, Part};
use crate::scale::{Moves, Survey, throttle};
use crate::{Problem, Reason};

/// To be done in the order of the fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    pub throttle: throttle::Changes,
    pub moves: Moves,
    /// `None` once the topic has what its resource asks for.
    pub status: Option<ReplicasChange>,
}

/// Whether the status says that a change has begun. It is what has a later pass remove the throttles.
pub fn is_announced(resource: &DynamicObject) -> bool {
    resource.data["status"]["replicasChange"].is_object()
}

/// Whether [`next`] may have anything to say. A replica that is being added is in the list already.
pub fn needs_survey(resource: &DynamicObject, wanted: &WantedTopic, live: &LiveTopic) -> bool {
    let differs = |wanted: i16| live.replicas.iter().any(|count| usize::try_from(wanted) != Ok(*count));
    is_announced(resource) || wanted.replicas.is_some_and(differs)
}

pub fn next(wanted: &WantedTopic, survey: &Survey, is_announced: bool, rate: Option<u64>) -> Result<Work, Problem> {
    let (moves, left) = match wanted.replicas.and_then(|count| usize::try_from(count).ok()) {
        Some(count) => moves(&wanted.name, count, survey)?,
        None => (Moves::new(), 0),
    };
    let status = |state| ReplicasChange {
        target_replicas: wanted.replicas.unwrap_or_default().into(),
        state,
        message: format!("{left} partitions are left to change"),
    };
    if !is_announced {
        return Ok(Work { status: (left > 0).then(|| status(ReplicasChangeState::Pending)), ..Work::default() });
    }
    let (moves, rate) = (survey.next_batch(moves), rate.filter(|_| left > 0));
    let throttle = throttle::changes(survey, &moves, rate, |topic| topic == wanted.name);
    Ok(Work { throttle, moves, status: (left > 0).then(|| status(ReplicasChangeState::Ongoing)) })
}

/// For a topic that is deleted during a change: its lists go with it, and the rates would stay.
pub fn abandon(topic: &str, survey: &Survey) -> throttle::Changes {
    throttle::changes(survey, &Moves::new(), None, |other| other == topic)
}

/// The moves that are yet to start, and the number of partitions that are not done.
fn moves(topic: &str, count: usize, survey: &Survey) -> Result<(Moves, usize), Problem> {
    let part = |node| match survey.brokers.get(&node).and_then(|broker| broker.disks) {
        Some(disks) if !disks.is_cordoned => Part::Stays,
        _ => Part::Closed,
    };
    let pieces = survey.pieces();
    let mut balancer = Balancer::new(survey.hosts(part), &pieces);
    let (mut moves, mut left) = (Moves::new(), 0);
    for ((name, partition), mut piece) in survey.partitions.iter().zip(pieces).filter(|((it, _), _)| it.0 == topic) {
        let is_resizing = partition.adding.len() != partition.removing.len();
        let differs = piece.replicas.len() != count;
        left += usize::from(is_resizing || differs);
        if is_resizing && differs {
            moves.insert(name.clone(), None);
        } else if differs && !partition.is_moving() {
            while piece.replicas.len() < count {
                balancer.add(&mut piece, 0).map_err(|misfit| refusal(topic, count, misfit, survey))?;
            }
            while piece.replicas.len() > count {
                balancer.remove(&mut piece, |node| !partition.in_sync.contains(&node));
            }
            moves.insert(name.clone(), Some(piece.replicas));
        }
    }
    Ok((moves, left))
}

fn refusal(topic: &str, count: usize, misfit: Misfit, survey: &Survey) -> Problem {
    let brokers = || survey.brokers.values();
    let open = brokers().filter(|broker| !broker.disks.is_some_and(|disks| disks.is_cordoned)).count();
    let (reason, why) = match misfit {
        _ if open < count => (Reason::NotSupported, format!("only {open} brokers take replicas")),
        _ if brokers().any(|broker| broker.disks.is_none()) => (Reason::ClusterNotReady, "a broker is down".to_owned()),
        Misfit::TooFewBrokers(_) => (Reason::NotSupported, "too few brokers take replicas".to_owned()),
        Misfit::NoRoom(_) => (Reason::UnsafeChange, "the brokers' disks have no room for them".to_owned()),
    };
    reason.because(format!("topic {topic} cannot have {count} replicas: {why}"))
}
