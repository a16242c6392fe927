//! Takes the next step of a roll.

use std::time::Duration;

use k8s_openapi::api::core::v1::Event;
use k8s_openapi::jiff::Timestamp;
use klamm_plan::roll::{self, Answers, Step};
use klamm_plan::{Drift, Progress, Reason, budget, complaints, requests};
use kube::api::{Api, ListParams};
use tokio::time::Instant;
use tracing::warn;

use super::apply::{self, Eviction};
use super::pass::{Pass, Stepped};
use crate::context::{ApiError, Doing};

/// For how long the controller's word that a node may stop is good. The writes before an eviction can be throttled.
const ANSWER_LASTS: Duration = Duration::from_secs(10);

pub async fn step(pass: &mut Pass<'_>) -> Stepped {
    if let Err(error) = explain(pass).await {
        warn!("{}: {error}", pass.names);
    }
    let (mut answers, mut last) = (Answers::new(), None);
    loop {
        match roll::next_step_of(&pass.plan, &answers) {
            Step::Done => return Ok(None),
            Step::Ask(node) => {
                answers.insert(node, pass.nodes()?.may_stop(node).await);
                last = Some(node);
            }
            Step::Wait(problem) => return Ok(Some(Progress::Working(problem))),
            Step::Restart { pod, uid, because } => {
                match roll::outdated_answer(&pass.plan.nodes, &pod, &answers, last) {
                    Some(node) => drop(answers.remove(&node)),
                    None => return restart(pass, &pod, &uid, because).await,
                }
            }
        }
    }
}

/// The status names one pod, so one is looked into.
async fn explain(pass: &mut Pass<'_>) -> Result<(), ApiError> {
    let mut nodes = pass.plan.nodes.iter_mut();
    let Some(node) = nodes.find(|node| complaints::is_unexplained(node, pass.observed, Timestamp::now())) else {
        return Ok(());
    };
    let (kind, name) = complaints::subject(node);
    let about = ListParams::default().fields(&format!("involvedObject.kind={kind},involvedObject.name={name}"));
    let api = Api::<Event>::namespaced(pass.context.client.clone(), &pass.names.namespace);
    let events = api.list(&about).await.doing("list the Events")?;
    node.trouble = complaints::trouble(node, &events.items);
    Ok(())
}

async fn restart(pass: &Pass<'_>, pod: &str, uid: &str, because: Drift) -> Stepped {
    let Pass { context, names, observed, plan, .. } = pass;
    let answered = Instant::now();
    // No drain can take a ready pod past a budget that was closed all along, so this is still the only disruption.
    if budget::was_closed(context.group(), observed) && budget::is_closed(context.group(), observed) {
        apply::writes(context, names, &[budget::exempt(context.group(), pod, uid)]).await?;
    }
    if because == Drift::Wipe {
        // The deletion of a claim cannot be called off, so it waits until the pod can follow.
        if let Some(waiting) = evict(pass, pod, uid, true).await? {
            return Ok(Some(waiting));
        }
        // First, since the request is on the pod, and goes with it.
        apply::writes(context, names, &requests::wipe(&plan.cluster, observed, pod)).await?;
    }
    if answered.elapsed() > ANSWER_LASTS {
        return Ok(Some(Progress::Working(roll::waiting_to_restart(pod, "the API server is slow"))));
    }
    if let Some(waiting) = evict(pass, pod, uid, false).await? {
        return Ok(Some(waiting));
    }
    context.metrics.count_restart(names);
    let note = format!("restarting pod {pod} because {because}");
    pass.announce("PodRestart", &note).await;
    Ok(Some(Progress::Disrupting(Reason::RollingUpdate.because(note))))
}

/// `None` if the eviction is accepted.
async fn evict(pass: &Pass<'_>, pod: &str, uid: &str, is_dry_run: bool) -> Stepped {
    let waiting = |why| Ok(Some(Progress::Working(roll::waiting_to_restart(pod, why))));
    match apply::evict(pass.context, pass.names, (pod, uid), is_dry_run).await {
        Err(error) if error.is_outdated() => waiting("it has just changed"),
        Err(error) => Err(error.into()),
        Ok(Eviction::Refused) => waiting("the PodDisruptionBudget allows no disruption now"),
        Ok(Eviction::Throttled) => waiting("the API server is busy"),
        Ok(Eviction::Accepted) => Ok(None),
    }
}
