//! Brings the settings that change with no restart in line with the spec.

use klamm_client::{Admin, Error, ErrorCode, NodeId};
use klamm_plan::live::{self, Changes};
use klamm_plan::{Phase, Problem, Progress, Reason};

use super::pass::{Pass, Stepped};

/// Runs during a roll too, since a lower `min.insync.replicas` may be what lets it go on.
pub async fn step(pass: &mut Pass<'_>) -> Stepped {
    let is_settled = pass.plan.nodes.iter().all(|node| node.phase == Phase::Ready && node.drift.is_none());
    if !pass.plan.nodes.iter().any(|node| node.phase == Phase::Ready && node.roles.is_broker()) {
        return Ok(None);
    }
    match align(pass, is_settled).await {
        Ok(()) => Ok(None),
        // A node that has just been stopped does not answer, and the roll says so better.
        Err(problem) if problem.reason != Reason::InvalidSpec && !is_settled => Ok(None),
        Err(problem) => Ok(Some(Progress::Working(problem))),
    }
}

async fn align(pass: &Pass<'_>, with_each_broker: bool) -> Result<(), Problem> {
    let (nodes, cluster) = (pass.nodes()?, &pass.plan.cluster);
    let (_, mut admin) = nodes.broker().await.map_err(super::describe::unreachable)?;
    let present = admin.dynamic_broker_configs(None).await.map_err(failure)?;
    alter(pass, &mut admin, None, live::of_defaults(cluster, &present)).await?;
    for pod in nodes.running().iter().filter(|pod| with_each_broker && pod.is_broker && pod.is_ready) {
        let (broker, mut admin) = (Some(NodeId(pod.id.0)), nodes.dial(pod).await.map_err(failure)?);
        let present = admin.dynamic_broker_configs(broker).await.map_err(failure)?;
        alter(pass, &mut admin, broker, live::of_broker(cluster, &present)).await?;
    }
    Ok(())
}

async fn alter(pass: &Pass<'_>, admin: &mut Admin, broker: Option<NodeId>, changes: Changes) -> Result<(), Problem> {
    if changes.is_empty() {
        return Ok(());
    }
    admin.alter_broker_configs(broker, &changes).await.map_err(failure)?;
    let whose = broker.map_or("all brokers".to_owned(), |broker| format!("broker {broker}"));
    let names: Vec<String> = changes.into_keys().collect();
    pass.announce("ConfigChanged", &format!("changed on {whose}, with no restart: {}", names.join(", "))).await;
    Ok(())
}

fn failure(error: Error) -> Problem {
    match error {
        Error::Refused(refusal) if [ErrorCode::INVALID_CONFIG, ErrorCode::INVALID_REQUEST].contains(&refusal.code) => {
            let why = refusal.message.unwrap_or_else(|| refusal.code.to_string());
            Reason::InvalidSpec.because(format!("spec.kafka.config is refused, and the brokers keep theirs: {why}"))
        }
        error => super::describe::unreachable(error),
    }
}
