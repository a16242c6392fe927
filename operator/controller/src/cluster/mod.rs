//! One pass over a `Kafka` and its pools: observe, plan, apply, let each concern take a step, report.

mod apply;
mod budget;
mod certificates;
mod describe;
mod formats;
mod leadership;
mod observe;
mod pass;
mod roll;
mod scale;
mod settings;
mod strimzi;
mod surroundings;

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{KafkaStatus, Kind, status_of};
use klamm_plan::names::Names;
use klamm_plan::status::{self, Findings, Outcome, State, ready_condition};
use klamm_plan::{Observed, Plan, Problem, Reason, hibernation};
use kube::api::DynamicObject;

use crate::context::{ApiError, Context};
use crate::queue::Next;
pub use budget::Sentries;
use pass::Pass;
pub use strimzi::Told;

/// What a roll waits for, a replica catching up, changes nothing that is watched.
const RETRY_WHILE_POLLING: Duration = Duration::from_secs(1);
const RETRY_WHILE_UNREADY: Duration = Duration::from_secs(5);
const RETRY_WHILE_DENIED: Duration = Duration::from_secs(15);

pub async fn pass(context: &Context, names: &Names) -> Result<Next, ApiError> {
    context.sentries.dismiss(names);
    let unplanned = |state| Outcome { state, plan: None, findings: Findings::default() };
    let (kafka, pools, if_gone) = match tokio::join!(context.kafka(names), observe::pools(context, names)) {
        // The namespace is gone, and the operator's Role with it. If only the Role is, no event tells of its return.
        (Ok(None), Err(error)) if error.is_forbidden() => (None, Vec::new(), Next::Retry(RETRY_WHILE_DENIED)),
        (kafka, pools) => (kafka?, pools?, Next::Forget),
    };
    let Some(kafka) = kafka else {
        context.metrics.forget(names);
        context.told.forget(names);
        context.followed.set(Kind::Kafka, names, Default::default());
        let state = State::NotReady(status::cluster_not_found(context.group(), &names.cluster));
        report_pools(context, names, &pools, &unplanned(state)).await?;
        return Ok(if_gone);
    };
    let mut observed = observe::cluster(context, names, kafka, pools).await?;
    if strimzi::leaves_alone(context, names, &observed).await? {
        return Ok(Next::Retry(RETRY_WHILE_UNREADY));
    }
    if context.group().is_paused(&observed.kafka.metadata) {
        report(context, names, &observed, &unplanned(State::Paused)).await?;
        return Ok(Next::Resync);
    }
    if let Some(hibernation::Step { writes, state }) = hibernation::step(context.group(), &observed) {
        let state = apply::writes(context, names, &writes).await.err().unwrap_or(state);
        let next = if state.reason.is_failure() { Next::Retry(RETRY_WHILE_UNREADY) } else { Next::Resync };
        report(context, names, &observed, &unplanned(State::NotReady(state))).await?;
        return Ok(next);
    }
    observed.heard = observe::nodes(context, &observed).await;
    let plan = match plan_and_apply(context, names, &observed).await {
        Ok(plan) => plan,
        Err(problem) => {
            let expirations = certificates::renew_unplanned(context, names, &observed, &problem).await;
            let findings = Findings { expirations, ..Findings::default() };
            report(context, names, &observed, &Outcome { findings, ..unplanned(State::NotReady(problem)) }).await?;
            return Ok(Next::Retry(RETRY_WHILE_UNREADY));
        }
    };
    let mut pass = Pass { context, names, observed: &observed, plan, findings: Findings::default() };
    pass.take_steps().await;
    let Pass { plan, findings, .. } = pass;
    let state = plan.agenda.headline().cloned().map_or(State::Ready, State::NotReady);
    report(context, names, &observed, &Outcome { state, plan: Some(&plan), findings }).await?;
    Ok(match plan.agenda.headline() {
        _ if plan.certificates.rotation.is_some() => Next::Retry(RETRY_WHILE_POLLING),
        None => Next::Resync,
        _ if plan.agenda.iter().any(|progress| progress.problem().reason.is_polled()) => {
            Next::Retry(RETRY_WHILE_POLLING)
        }
        Some(_) => Next::Retry(RETRY_WHILE_UNREADY),
    })
}

async fn plan_and_apply(context: &Context, names: &Names, observed: &Observed) -> Result<Plan, Problem> {
    let plan = klamm_plan::plan(&context.platform, observed, Timestamp::now())?;
    // Deleting a Kafka with its objects orphaned takes their owner off. Putting it back would have them all collected.
    let uid = &observed.kafka.metadata.uid;
    if !plan.writes.is_empty() && context.kafka(names).await?.is_none_or(|kafka| kafka.metadata.uid != *uid) {
        return Err(Reason::Retrying.because("the Kafka was deleted during the pass"));
    }
    apply::writes(context, names, &plan.writes).await?;
    certificates::report(context, names, observed, &plan.certificates.expirations, &plan.certificates.events).await;
    Ok(plan)
}

/// The pools go first, so that whoever has waited for the Kafka finds their status current.
async fn report(context: &Context, names: &Names, observed: &Observed, outcome: &Outcome<'_>) -> Result<(), ApiError> {
    context.metrics.note_kafka(names, &outcome.state);
    context.metrics.count_resources(Kind::KafkaNodePool, names, &observed.pools);
    report_pools(context, names, &observed.pools, outcome).await?;
    let kafka = &observed.kafka;
    let status = status::of_kafka(observed, outcome, Timestamp::now());
    if context.set_status(Kind::Kafka, names, kafka, &status).await?.is_none() {
        return Ok(());
    }
    let before = status_of::<KafkaStatus>(kafka).conditions;
    context.announce_failure(Kind::Kafka, kafka, &before, &outcome.state).await;
    if outcome.state == State::Ready && ready_condition(&before).is_none_or(|ready| ready.status != "True") {
        context.announce(Kind::Kafka, kafka, "Ready", "all nodes are ready and current").await;
    }
    Ok(())
}

async fn report_pools(
    context: &Context,
    names: &Names,
    pools: &[DynamicObject],
    outcome: &Outcome<'_>,
) -> Result<(), ApiError> {
    for pool in pools {
        let status = status::of_pool(context.group(), pool, outcome, Timestamp::now());
        context.set_status(Kind::KafkaNodePool, names, pool, &status).await?;
    }
    Ok(())
}
