//! The status of a `Kafka` and of its pools, and the conditions that every kind shares.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{
    CertificateExpiration, Condition, DynamicObject, Group, KafkaNodePoolStatus, KafkaStatus, ListenerAddress,
    ListenerStatus, PoolReference, status_of,
};
use serde::Deserialize;

use crate::build::labels;
use crate::formats::Levels;
use crate::observed::name;
use crate::{Observed, Plan, Problem, Reason, Warning};

const PAUSED: &str = "ReconciliationPaused";
const RECONCILING: &str = "Reconciling";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Ready,
    NotReady(Problem),
    Paused,
    Unmanaged,
}

/// What a pass found. Without a plan, what the status says about the cluster's shape stays as it was.
pub struct Outcome<'a> {
    pub state: State,
    pub plan: Option<&'a Plan>,
    pub findings: Findings,
}

/// What the steps of a pass learned for the status. Where they learned nothing, it keeps what it said.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Absent whenever no broker is joining or leaving.
    pub scaling: Option<klamm_api::ScalingStatus>,
    pub levels: Option<Levels>,
    pub cluster_id: Option<String>,
    /// When the certificates of a cluster with no plan end.
    pub expirations: Option<BTreeMap<&'static str, Timestamp>>,
}

pub fn of_kafka(observed: &Observed, outcome: &Outcome, now: Timestamp) -> KafkaStatus {
    let mut status: KafkaStatus = status_of(&observed.kafka);
    status.cluster_id = outcome.findings.cluster_id.clone().or(status.cluster_id);
    let state = match &outcome.state {
        State::NotReady(problem) if problem.reason == Reason::NodesNotReady && status.cluster_id.is_none() => {
            State::NotReady(Reason::Creating.because(&problem.message))
        }
        state => state.clone(),
    };
    let warnings = outcome.plan.map_or(&[][..], |plan| &plan.warnings);
    status.conditions = Some(conditions(&observed.kafka, &state, warnings, now));
    status.observed_generation = observed.kafka.metadata.generation;
    if let Some(levels) = outcome.findings.levels {
        status.kafka_metadata_version = Some(levels.finalized.to_string());
        status.supported_metadata_version = Some(levels.supported.to_string());
    }
    if let Some(plan) = outcome.plan.filter(|_| state == State::Ready) {
        status.image = Some(plan.cluster.image.clone());
        status.operator_last_successful_version = Some(env!("CARGO_PKG_VERSION").to_owned());
    }
    let planned = outcome.plan.map(|plan| &plan.certificates.expirations);
    if let Some(ends) = planned.or(outcome.findings.expirations.as_ref()).map(BTreeMap::iter) {
        let ends = ends.map(|(kind, end)| CertificateExpiration { kind: kind.to_string(), not_after: end.to_string() });
        status.certificate_expirations = Some(ends.collect());
    }
    if let Some(plan) = outcome.plan {
        let pools = observed.pools.iter().map(|pool| PoolReference { name: name(&pool.metadata).to_owned() });
        status.kafka_node_pools = Some(pools.collect::<Vec<_>>()).filter(|pools| !pools.is_empty());
        status.certificate_rotation = plan.certificates.rotation.clone();
        status.scaling = outcome.findings.scaling.clone();
        status.listeners = Some(listeners(plan));
    }
    status
}

fn listeners(plan: &Plan) -> Vec<ListenerStatus> {
    let listeners = plan.cluster.listeners.iter().map(|listener| (listener, plan.cluster.reach.bootstrap(listener)));
    let listeners =
        listeners.filter(|(_, addresses)| !addresses.is_empty()).map(|(listener, addresses)| ListenerStatus {
            name: listener.name.clone(),
            addresses: addresses.iter().map(|at| ListenerAddress { host: at.host.clone(), port: at.port }).collect(),
            bootstrap_servers: addresses.iter().map(ToString::to_string).collect::<Vec<_>>().join(","),
            certificates: listener.tls.then(|| vec![plan.certificates.trust_for(&listener.name).to_owned()]),
        });
    listeners.collect()
}

/// A pool shares its cluster's state.
pub fn of_pool(group: &Group, pool: &DynamicObject, outcome: &Outcome, now: Timestamp) -> KafkaNodePoolStatus {
    let mut status: KafkaNodePoolStatus = status_of(pool);
    status.conditions = Some(conditions(pool, &outcome.state, &[], now));
    status.observed_generation = pool.metadata.generation;
    status.cluster_id = outcome.findings.cluster_id.clone().or(status.cluster_id);
    if let Some(Plan { cluster, .. }) = outcome.plan {
        let name = name(&pool.metadata);
        let planned = cluster.pools.iter().find(|planned| planned.name == name);
        status.node_ids = Some(planned.iter().flat_map(|pool| pool.ids()).map(|id| id.0).collect());
        status.replicas = Some(planned.map_or(0, |pool| pool.replicas));
        status.roles = planned.map(|pool| pool.roles.list());
        status.label_selector = Some(labels::to_selector(&labels::of_pool(group, &cluster.names, name)));
    }
    status
}

/// `Ready` serves `kubectl wait`. Argo CD's checks for Strimzi read `NotReady`, and take it for a failure unless its
/// reason is `Creating`. Flux waits while `Reconciling` holds, and gives up at once on `Stalled`.
pub(crate) fn conditions(
    resource: &DynamicObject,
    state: &State,
    warnings: &[Warning],
    now: Timestamp,
) -> Vec<Condition> {
    let previous = Vec::<Condition>::deserialize(&resource.data["status"]["conditions"]).unwrap_or_default();
    let condition = |kind: &str, holds: bool, cause: Option<(String, &String)>| {
        let status = if holds { "True" } else { "False" };
        let (reason, message) = cause.map(|(reason, message)| (reason, crate::size::message(message))).unzip();
        let same = previous.iter().find(|previous| {
            previous.kind == kind && previous.status == status && (kind != "Warning" || previous.reason == reason)
        });
        let since = same.and_then(|same| same.last_transition_time.clone());
        let last_transition_time = Some(since.unwrap_or_else(|| format!("{now:.0}")));
        Condition { kind: kind.to_owned(), status: status.to_owned(), reason, message, last_transition_time }
    };
    let mut conditions = match state {
        State::Ready => vec![condition("Ready", true, None)],
        State::Paused if was_achieved(resource, &previous) => vec![condition(PAUSED, true, None)],
        // Flux takes a resource with no Ready condition for healthy, even one that was paused from the start.
        State::Paused => {
            let message = "paused before this spec was ready".to_owned();
            vec![condition(PAUSED, true, None), condition(RECONCILING, true, Some((PAUSED.to_owned(), &message)))]
        }
        State::Unmanaged => vec![condition("Unmanaged", true, None)],
        State::NotReady(Problem { reason, message }) => {
            let cause = Some((reason.to_string(), message));
            let is_shown_to_argo = reason.is_failure() || *reason == Reason::Creating;
            let not_ready = is_shown_to_argo.then(|| condition("NotReady", true, cause.clone()));
            let outlook = match reason {
                Reason::Hibernated => condition("Hibernated", true, None),
                _ if reason.is_refusal() => condition("Stalled", true, cause.clone()),
                _ => condition(RECONCILING, true, cause.clone()),
            };
            [condition("Ready", false, cause)].into_iter().chain(not_ready).chain([outlook]).collect()
        }
    };
    let warnings = warnings.iter().map(|warning| Some((warning.reason.to_string(), &warning.message)));
    conditions.extend(warnings.map(|cause| condition("Warning", true, cause)));
    conditions
}

/// Whether the present spec was ready when it was last acted on.
fn was_achieved(resource: &DynamicObject, previous: &[Condition]) -> bool {
    let holds = |kind: &str| previous.iter().any(|condition| condition.kind == kind && condition.status == "True");
    resource.data["status"]["observedGeneration"].as_i64() == resource.metadata.generation
        && (holds("Ready") || holds(PAUSED) && !holds(RECONCILING))
}

/// The `Ready` condition, of which a paused or unmanaged resource has none.
pub fn ready_condition(conditions: &Option<Vec<Condition>>) -> Option<&Condition> {
    conditions.iter().flatten().find(|condition| condition.kind == "Ready")
}

/// Whether the status of any kind says that its present spec is ready.
pub fn is_ready(resource: &DynamicObject) -> bool {
    let status = &resource.data["status"];
    let mut conditions = status["conditions"].as_array().into_iter().flatten();
    status["observedGeneration"].as_i64() == resource.metadata.generation
        && conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

/// For a pool or a topic whose cluster label has the value `cluster`, which is empty if there is no such label.
pub fn cluster_not_found(group: &Group, cluster: &str) -> Problem {
    Reason::ClusterNotFound.because(match cluster {
        "" => format!("the label {} must name a Kafka", group.key("cluster")),
        _ => format!("there is no Kafka named {cluster} in this namespace"),
    })
}
