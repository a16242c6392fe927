//! What Strimzi made, and Klamm leaves alone. Under Strimzi's API group the names, the labels, the finalizers and even
//! the owners are the same for both, and the formats on a volume are not.

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use klamm_api::{Condition, DynamicObject, Group, ObjectMeta, status_of};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::names::{MANAGED_BY, MANAGER, Names};
use crate::observed::{label, name};
use crate::status::{State, conditions};
use crate::{Observed, Problem, Reason, Warning, WarningReason};

const CLUSTER: &str = "strimzi.io/cluster";
const KIND: &str = "strimzi.io/kind";
/// Of the Kafka's status. Klamm writes none of these.
const STATUS_FIELDS: [&str; 5] =
    ["autoRebalance", "clusterSecurity", "kafkaMetadataState", "kafkaVersion", "registeredNodeIds"];
/// Longer than `kubectl apply` or Helm takes to get from a Kafka to its pools.
const WAIT_FOR_POOLS: SignedDuration = SignedDuration::from_secs(10);

/// The only part of such a Kafka's status that is written. The rest may be in a form that Klamm cannot read.
#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub conditions: Option<Vec<Condition>>,
    observed_generation: Option<i64>,
}

/// Whether the Kafka is one that Strimzi runs, or ran. Nothing is then written to its pools, topics and users: each
/// operator would undo the other's status, and without its finalizer Strimzi would not delete a topic.
pub fn runs(group: &Group, kafka: &DynamicObject) -> bool {
    group.is_strimzis() && (has_its_status(kafka) || is_marked(kafka))
}

/// Selects the pods that [`leave_alone`] wants to see, if it wants any.
pub fn pods_to_list(observed: &Observed) -> Option<String> {
    let cluster = name(&observed.kafka.metadata);
    let selector = || format!("{CLUSTER}={cluster},{KIND}=Kafka,{MANAGED_BY}!={MANAGER}");
    (cluster.len() <= crate::size::MAX_LABEL && observed.stateful_sets().next().is_none()).then(selector)
}

/// Why nothing may be done for this Kafka, if Strimzi has it or its name.
pub fn leave_alone(group: &Group, observed: &Observed, pods: &[ObjectMeta]) -> Option<Problem> {
    if observed.stateful_sets().next().is_some() {
        return None;
    }
    let (kafka, uid) = (&observed.kafka, &observed.kafka.metadata.uid);
    let is_owned = |made: &&ObjectMeta| made.owner_references.iter().flatten().any(|it| Some(&it.uid) == uid.as_ref());
    let secrets = observed.named_secrets.values().map(|secret| &secret.metadata);
    let secrets = secrets.filter(is_owned).map(|secret| ("Secret", secret));
    let claims = observed.claims.iter().map(|claim| &claim.metadata);
    let claims = claims.filter(is_owned).map(|claim| ("PersistentVolumeClaim", claim));
    let mut objects = pods.iter().map(|pod| ("Pod", pod)).chain(secrets).chain(claims);
    let evidence = match objects.find(|(_, metadata)| made(metadata)) {
        Some((kind, metadata)) => format!("Strimzi made {kind} {}", name(metadata)),
        // Starting an empty cluster here would look as if Strimzi's had lost its data.
        None if is_reported(group, kafka) => "Strimzi has run this Kafka".to_owned(),
        None => return None,
    };
    Some(Reason::ResourceConflict.because(format!(
        "{evidence}, and Klamm never takes over Strimzi's objects or volumes; \
         mirror the data to a Kafka with another name, or delete this one with all that Strimzi made, and apply it again"
    )))
}

/// What Strimzi has said stays, since Argo CD and Flux go by it, and its cluster is no worse for Klamm's presence.
pub fn status(group: &Group, kafka: &DynamicObject, problem: &Problem, now: Timestamp) -> Verdict {
    let mut status: Verdict = status_of(kafka);
    let warning = Warning { reason: WarningReason::ManagedByStrimzi, message: problem.message.clone() };
    let mut ours = conditions(kafka, &State::NotReady(problem.clone()), &[warning], now);
    if is_reported(group, kafka) {
        let kept = status.conditions.get_or_insert_default();
        kept.retain(|condition| condition.reason != Some(WarningReason::ManagedByStrimzi.to_string()));
        kept.extend(ours.pop());
    } else {
        (status.conditions, status.observed_generation) = (Some(ours), kafka.metadata.generation);
    }
    status
}

/// Whether Strimzi made this object. Its templates can change the manager, but no label under `strimzi.io/`.
pub fn made(metadata: &ObjectMeta) -> bool {
    match label(metadata, MANAGED_BY) {
        Some(manager) if manager.starts_with("strimzi-") => true,
        Some(manager) if manager.starts_with("klamm-") => false,
        _ => label(metadata, KIND).is_some() && label(metadata, "strimzi.io/name").is_some(),
    }
}

/// Whoever has kept Strimzi's volumes may expect to find their data in the new cluster.
pub(crate) fn kept_volumes(names: &Names, observed: &Observed) -> Option<Warning> {
    let claims = observed.claims.iter().map(|claim| &claim.metadata);
    let kept = claims.filter(|claim| made(claim) && label(claim, CLUSTER) == Some(&names.cluster));
    let kept: Vec<String> = kept.map(|claim| name(claim).to_owned()).collect();
    WarningReason::StrimziVolumes.about("Strimzi made these claims, whose data is not in this cluster", &kept)
}

/// Without ZooKeeper, Strimzi runs no Kafka but with pools. So `replicas` is most likely a leftover, and its nodes
/// would have to be drained again, and their volumes be left behind, once the pools are here.
pub(crate) fn await_pools(group: &Group, observed: &Observed, now: Timestamp) -> Result<(), Problem> {
    let (spec, created) = (&observed.kafka.data["spec"], &observed.kafka.metadata.creation_timestamp);
    let is_new = created.as_ref().is_some_and(|created| now.duration_since(created.0) < WAIT_FOR_POOLS);
    let has_none = observed.pools.is_empty() && observed.stateful_sets().next().is_none();
    if group.is_strimzis() && is_new && has_none && spec["zookeeper"].is_null() && !spec["kafka"]["replicas"].is_null()
    {
        return Err(Reason::Creating.because("waiting a moment for pools, before spec.kafka.replicas is used"));
    }
    Ok(())
}

/// Whether the status is Strimzi's. That of a paused Kafka has little but the cluster's id.
fn is_reported(group: &Group, kafka: &DynamicObject) -> bool {
    runs(group, kafka) && (has_its_status(kafka) || kafka.data["status"]["clusterId"].is_string())
}

fn has_its_status(kafka: &DynamicObject) -> bool {
    let status = &kafka.data["status"];
    STATUS_FIELDS.iter().any(|field| !status[field].is_null())
        || items(&status["listeners"]).any(|listener| !listener["type"].is_null())
}

fn is_marked(kafka: &DynamicObject) -> bool {
    let mark = WarningReason::ManagedByStrimzi.to_string();
    items(&kafka.data["status"]["conditions"]).any(|condition| condition["reason"] == mark)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
