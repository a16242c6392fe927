//! The steps that grow volumes, fill and drain brokers, and change the voters.

use std::collections::BTreeSet;
use std::slice;
use std::time::Duration;

use klamm_api::ScalingStatus;
use klamm_client::{Admin, ConfigChanges, Error, Quorum};
use klamm_plan::model::{NodeId, Roles};
use klamm_plan::scale::brokers::{self, Stage, Work};
use klamm_plan::scale::voters::{self, MemberView, QuorumView};
use klamm_plan::scale::{Roster, list, release, throttle};
use klamm_plan::{Phase, Plan, Problem, Progress, Reason, WarningReason, volumes};

use super::apply;
use super::pass::{Pass, Stepped};
use crate::moves;
use crate::nodes::Nodes;

const CORDONED: &str = "cordoned.log.dirs";
const REQUEST_LIMIT: Duration = Duration::from_secs(8);
/// The active controller judges again, and more strictly, before it changes a vote.
const MAX_LAG_MS: u64 = 2000;

/// Why the step ends early.
enum Halt {
    NoAnswer(String),
    Failed(Problem),
}

pub async fn grow_volumes(pass: &mut Pass<'_>) -> Stepped {
    let mut errors = Vec::new();
    for write in volumes::growth(&pass.plan.cluster, pass.observed) {
        errors.extend(apply::writes(pass.context, pass.names, slice::from_ref(&write)).await.err());
    }
    let errors: Vec<String> = errors.into_iter().map(|problem| problem.message).collect();
    pass.plan.warnings.extend(volumes::refused_growth(&errors));
    Ok(None)
}

pub async fn step(pass: &mut Pass<'_>) -> Stepped {
    let group = pass.context.group();
    let roster = Roster::of(group, &pass.plan.cluster, pass.observed);
    let absent: Vec<String> = roster.absent.iter().map(NodeId::to_string).collect();
    let lead = "these nodes have volumes and no pool; apply their pool again, or delete their claims to give them up";
    pass.plan.warnings.extend(WarningReason::KafkaStorage.about(lead, &absent));

    let unstarted = release::never_started(group, &pass.plan, pass.observed);
    if !unstarted.is_empty() {
        apply::writes(pass.context, pass.names, &unstarted).await?;
        return Ok(Some(working("removing nodes that have never run".to_owned())));
    }
    let is_in_motion = roster.is_in_motion() || pass.plan.cluster.pools.iter().any(|pool| pool.is_shrinking());
    let outcome = if !pass.plan.nodes.iter().any(|node| node.phase == Phase::Ready) {
        return Ok(None);
    } else if is_in_motion || may_have_news(&pass.plan) {
        advance(pass, &roster).await
    } else {
        return Ok(None);
    };
    match outcome {
        Ok(progress) => Ok(progress),
        Err(Halt::Failed(problem)) => Err(problem),
        Err(Halt::NoAnswer(error)) => Ok(is_in_motion.then(|| working(format!("waiting for the cluster: {error}")))),
    }
}

/// Whether to look for brokers to unregister and controllers to seat. In an outage that would only cost timeouts.
fn may_have_news(plan: &Plan) -> bool {
    plan.nodes.iter().all(|node| node.phase == Phase::Ready)
        || plan.nodes.iter().any(|node| node.roles == Roles::Controller && node.phase == Phase::Unready)
}

async fn advance(pass: &mut Pass<'_>, roster: &Roster) -> Result<Option<Progress>, Halt> {
    let group = pass.context.group();
    let nodes = pass.nodes().map_err(Halt::Failed)?;
    let (_, mut admin) = nodes.broker().await.map_err(Halt::NoAnswer)?;
    admin.set_timeout(REQUEST_LIMIT);
    let quorum = admin.describe_quorum().await?;
    let registered = admin.describe_cluster().await?.brokers.into_iter().map(|broker| NodeId(broker.id.0));
    let mut strays: BTreeSet<NodeId> = registered.filter(|node| roster.is_stray(*node)).collect();

    let mut stage = Stage::Done;
    if roster.is_in_motion() || !strays.is_empty() {
        let mut sealed = BTreeSet::new();
        loop {
            let work = move_replicas(pass, &nodes, &mut admin, roster, &sealed).await?;
            strays.retain(|node| !work.unregister.contains(node));
            stage = work.stage;
            // Only a survey that was taken after the cordon can show a broker to be drained.
            if work.cordon.is_empty() || !sealed.is_empty() {
                break;
            }
            sealed.extend(work.cordon);
        }
    }
    let is_drained = stage == Stage::Done;
    let brokers = report(pass, roster, stage);
    pass.plan.agenda.add(brokers);

    let view = view(&quorum);
    let voters = voters::next(group, &pass.plan, pass.observed, &view, is_drained);
    let voters = change_voters(pass, &mut admin, &quorum, voters).await;
    pass.plan.agenda.add(voters);

    let settled = release::settle(group, &pass.plan, pass.observed, &view, is_drained);
    apply::writes(pass.context, pass.names, &settled).await.map_err(Halt::Failed)?;
    if !settled.is_empty() {
        return Ok(Some(working("recording the pools' new sizes".to_owned())));
    }
    Ok((!strays.is_empty()).then(|| working(format!("waiting for brokers {} to stop", list(&strays)))))
}

async fn move_replicas(
    pass: &Pass<'_>,
    nodes: &Nodes,
    admin: &mut Admin,
    roster: &Roster,
    sealed: &BTreeSet<NodeId>,
) -> Result<Work, Error> {
    let survey = moves::survey(nodes, admin).await?;
    let mut work = brokers::next(roster, &survey, sealed, throttle::rate(&pass.observed.kafka));
    for (brokers, value) in [(&work.cordon, Some("*".to_owned())), (&work.uncordon, None)] {
        for node in brokers {
            let changes = ConfigChanges::from([(CORDONED.to_owned(), value.clone())]);
            admin.alter_broker_configs(Some(klamm_client::NodeId(node.0)), &changes).await?;
        }
    }
    if let Some(refusal) = moves::start(admin, &work.throttle, &work.moves, false).await? {
        work.stage = Stage::Waiting(refusal);
    }
    if !work.elect.is_empty() {
        admin.elect_preferred(Some(&work.elect)).await?;
    }
    for node in &work.unregister {
        admin.unregister_broker(klamm_client::NodeId(node.0)).await?;
        pass.announce("BrokerRemoved", &format!("broker {node} held no replicas, and is unregistered")).await;
    }
    Ok(work)
}

fn report(pass: &mut Pass<'_>, roster: &Roster, stage: Stage) -> Option<Progress> {
    let ids = |nodes: &BTreeSet<NodeId>| nodes.iter().map(|node| node.0).collect();
    let mut status = ScalingStatus {
        adding_brokers: ids(&roster.joining),
        removing_brokers: ids(&roster.leaving),
        ..Default::default()
    };
    let progress = match stage {
        Stage::Done => return None,
        Stage::Waiting(why) => working(why),
        Stage::Refused(why) => Progress::Working(Reason::UnsafeChange.because(why)),
        Stage::Moving { partitions, bytes, obstacle } => {
            (status.partitions_left, status.bytes_left) = (partitions.try_into().ok(), bytes.try_into().ok());
            let (size, obstacle) = (brokers::size(bytes), obstacle.map(|why| format!("; {why}")).unwrap_or_default());
            working(format!("moving replicas: {partitions} partitions and {size} are left{obstacle}"))
        }
    };
    pass.findings.scaling = Some(status);
    Some(progress)
}

async fn change_voters(pass: &Pass<'_>, admin: &mut Admin, quorum: &Quorum, step: voters::Step) -> Option<Progress> {
    let (node, votes) = match step {
        voters::Step::Done => return None,
        voters::Step::Wait(why) => return Some(working(why)),
        _ if !pass.plan.agenda.may_disrupt() => return Some(working("waiting to change the voters".to_owned())),
        voters::Step::Add(node) => (node, true),
        voters::Step::Remove(node) => (node, false),
    };
    let member = quorum.members.iter().find(|member| member.id.0 == node.0)?;
    let (outcome, reason, note) = if votes {
        (admin.add_voter(member.id, member.dir).await, "VoterAdded", format!("giving controller {node} a vote"))
    } else {
        (admin.remove_voter(member.id, member.dir).await, "VoterRemoved", format!("taking the vote of node {node}"))
    };
    Some(match outcome {
        Ok(()) => {
            pass.announce(reason, &note).await;
            Progress::Disrupting(Reason::Scaling.because(note))
        }
        // Nothing has changed, and a roll may be what the node is waiting for.
        Err(Error::Refused(refusal)) if refusal.code != klamm_client::ErrorCode::REQUEST_TIMED_OUT => {
            working(format!("{note}: {refusal}"))
        }
        Err(error) => Progress::Disrupting(Reason::Scaling.because(format!("{note}: {error}"))),
    })
}

fn view(quorum: &Quorum) -> QuorumView {
    let members = quorum.members.iter().map(|member| {
        let is_caught_up = member.lag_ms.is_some_and(|lag| lag <= MAX_LAG_MS);
        (NodeId(member.id.0), MemberView { is_voter: member.is_voter, is_caught_up })
    });
    QuorumView { leader: NodeId(quorum.leader.0), members: members.collect() }
}

fn working(message: String) -> Progress {
    Progress::Working(Reason::Scaling.because(message))
}

impl From<Error> for Halt {
    fn from(error: Error) -> Halt {
        Halt::NoAnswer(error.to_string())
    }
}
