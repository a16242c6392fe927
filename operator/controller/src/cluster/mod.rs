//! One pass over a `Kafka` and its pools: observe, plan, apply, take one step of a roll, report.

mod apply;
mod observe;

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{KafkaStatus, Kind, status_of};
use klamm_plan::names::Names;
use klamm_plan::roll::{self, Answers, Step};
use klamm_plan::status::{self, Outcome, State, ready_condition};
use klamm_plan::{Drift, Observed, Plan, Problem, Reason, Warning};
use kube::api::DynamicObject;

use crate::context::{ApiError, Context};
use crate::nodes::Nodes;
use crate::queue::Next;
use apply::Eviction;

/// What a roll waits for, a replica catching up, changes nothing that is watched.
const RETRY_WHILE_ROLLING: Duration = Duration::from_secs(1);
const RETRY_WHILE_UNREADY: Duration = Duration::from_secs(5);

pub async fn pass(context: &Context, names: &Names) -> Result<Next, ApiError> {
    let (kafka, pools) = tokio::try_join!(context.kafka(names), observe::pools(context, names))?;
    let Some(kafka) = kafka else {
        context.metrics.forget(names);
        let state = State::NotReady(status::cluster_not_found(context.group(), &names.cluster));
        report_pools(context, names, &pools, &Outcome { state, plan: None, cluster_id: None }).await?;
        return Ok(Next::Forget);
    };
    let observed = observe::cluster(context, names, kafka, pools).await?;
    let is_paused = context.group().is_paused(&observed.kafka.metadata);
    let mut applied = if is_paused { None } else { Some(plan_and_apply(context, names, &observed).await) };
    let (state, cluster_id) = match &mut applied {
        None => (State::Paused, None),
        Some(Err(problem)) => (State::NotReady(problem.clone()), None),
        Some(Ok(plan)) => match advance(context, &observed, plan).await {
            Ok(cluster_id) => (State::Ready, Some(cluster_id)),
            Err(problem) => (State::NotReady(problem), None),
        },
    };
    let outcome = Outcome { state, plan: applied.as_ref().and_then(|plan| plan.as_ref().ok()), cluster_id };
    report(context, names, &observed, &outcome).await?;
    Ok(match outcome.state {
        State::NotReady(problem) if problem.reason == Reason::RollingUpdate => Next::Retry(RETRY_WHILE_ROLLING),
        State::NotReady(_) => Next::Retry(RETRY_WHILE_UNREADY),
        State::Ready | State::Paused | State::Unmanaged => Next::Resync,
    })
}

async fn plan_and_apply(context: &Context, names: &Names, observed: &Observed) -> Result<Plan, Problem> {
    let plan = klamm_plan::plan(&context.platform, observed, Timestamp::now())?;
    apply::writes(context, names, &plan.writes).await?;
    context.metrics.set_ca_expiration(names, plan.authority.expires);
    if let Some(cause) = plan.authority.issued_because {
        let note = format!("the cluster CA has a new certificate, valid until {}: {cause}", plan.authority.expires);
        context.announce(Kind::Kafka, &observed.kafka, "CertificateAuthorityIssued", &note).await;
    }
    Ok(plan)
}

/// Takes the next step of a roll. With none left, the cluster is ready once it answers with its id.
async fn advance(context: &Context, observed: &Observed, plan: &mut Plan) -> Result<String, Problem> {
    let nodes = async || Nodes::new(context, &plan.cluster.names, &observed.pods).await;
    let mut answers = Answers::new();
    loop {
        match roll::next_step(&plan.nodes, &answers) {
            Step::Ask(node) => drop(answers.insert(node, nodes().await?.may_stop(node).await)),
            Step::Wait(problem) => return Err(problem),
            Step::Restart { pod, uid, because } => {
                return Err(restart(context, &plan.cluster.names, &observed.kafka, (&pod, &uid), because).await);
            }
            Step::Done => {
                let unreachable = |error| Reason::Unreachable.because(format!("the operator gets no answer: {error}"));
                let description = nodes().await?.describe().await.map_err(unreachable)?;
                let given = plan.cluster.settings.keys();
                let unused: Vec<_> = given.filter(|name| description.unused_configs.contains(*name)).cloned().collect();
                plan.warnings.extend(Warning::unused_config(&unused));
                return Ok(description.cluster_id);
            }
        }
    }
}

async fn restart(
    context: &Context,
    names: &Names,
    kafka: &DynamicObject,
    (pod, uid): (&str, &str),
    because: Drift,
) -> Problem {
    match apply::evict(context, names, pod, uid).await {
        Err(error) if error.is_outdated() => roll::waiting_to_restart(pod, "it has just changed"),
        Err(error) => error.into(),
        Ok(Eviction::Refused) => roll::waiting_to_restart(pod, "the PodDisruptionBudget allows no disruption now"),
        Ok(Eviction::Accepted) => {
            context.metrics.count_restart(names);
            let note = format!("restarting pod {pod} because {because}");
            context.announce(Kind::Kafka, kafka, "PodRestart", &note).await;
            Reason::RollingUpdate.because(note)
        }
    }
}

/// The pools go first, so that whoever has waited for the Kafka finds their status current.
async fn report(context: &Context, names: &Names, observed: &Observed, outcome: &Outcome<'_>) -> Result<(), ApiError> {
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
