//! Whether the operator would act on a request. One that nobody acts on would lie in wait, and restart the pod at some
//! later surprise.

use klamm_api::{DynamicObject, Group, KafkaStatus, status_of};
use klamm_plan::Reason;
use klamm_plan::names::Names;
use klamm_plan::status::ready_condition;

use crate::failure::Failure;

/// With these the operator may have no plan, and then takes no step until somebody removes the cause.
const DEAD_ENDS: &[Reason] = &[
    Reason::Hibernated,
    Reason::Hibernating,
    Reason::InvalidCertificate,
    Reason::InvalidSpec,
    Reason::NamespaceTerminating,
    Reason::NoNodes,
    Reason::NotSupported,
    Reason::ResourceConflict,
    Reason::SecretNotFound,
    Reason::UnsafeChange,
];

pub fn require(group: &Group, names: &Names, kafka: &DynamicObject) -> Result<(), Failure> {
    let idle = |why: &str| Err(Failure::Final(format!("Kafka {names} cannot be restarted now: {why}")));
    if group.is_paused(&kafka.metadata) {
        return idle("it has the pause-reconciliation annotation");
    }
    let status: KafkaStatus = status_of(kafka);
    let ready = ready_condition(&status.conditions);
    match ready.filter(|_| status.observed_generation == kafka.metadata.generation) {
        Some(ready) if DEAD_ENDS.iter().any(|reason| Some(reason.to_string()) == ready.reason) => {
            idle(ready.message.as_deref().unwrap_or_default())
        }
        _ => Ok(()),
    }
}

/// Once the requests are made.
pub fn require_still(group: &Group, names: &Names, kafka: &DynamicObject) -> Result<(), Failure> {
    require(group, names, kafka).map_err(|why| Failure::Final(format!("{why}; the requests stay on the pods")))
}

#[cfg(test)]
mod tests {
    use klamm_plan::Reason::*;
    use serde_json::json;

    use super::*;

    const REFUSAL: &str = "Kafka ns/c cannot be restarted now: the cause";

    fn unready(reason: Reason) -> DynamicObject {
        let ready = json!({ "type": "Ready", "status": "False", "reason": reason.to_string(), "message": "the cause" });
        let status = json!({ "observedGeneration": 1, "conditions": [ready] });
        serde_json::from_value(json!({ "metadata": { "generation": 1 }, "status": status })).unwrap()
    }

    /// Before the requests are made, and after.
    fn refusals(kafka: &DynamicObject) -> [Option<String>; 2] {
        let (group, names) = ("kafka.klamm.io".parse().unwrap(), Names { namespace: "ns".into(), cluster: "c".into() });
        [require, require_still].map(|check| check(&group, &names, kafka).err().map(|failure| failure.to_string()))
    }

    #[test]
    fn a_kafka_for_which_the_operator_has_no_plan_is_refused_with_the_cause() {
        let of_the_spec = [InvalidSpec, NotSupported, UnsafeChange, NoNodes, Hibernating, Hibernated];
        let from_outside = [InvalidCertificate, SecretNotFound, ResourceConflict, NamespaceTerminating];
        let expected = [REFUSAL.to_owned(), format!("{REFUSAL}; the requests stay on the pods")].map(Some);
        for reason in of_the_spec.into_iter().chain(from_outside) {
            assert_eq!(refusals(&unready(reason)), expected, "{reason}");
        }
    }

    #[test]
    fn a_kafka_that_is_only_busy_or_unwell_may_be_restarted() {
        for reason in [RollingUpdate, Scaling, NodesNotReady, PodCannotStart, Unreachable, Retrying, KubernetesError] {
            assert_eq!(refusals(&unready(reason)), [None, None], "{reason}");
        }
    }

    #[test]
    fn the_refusal_of_an_earlier_spec_does_not_count_but_a_pause_does() {
        let mut kafka = unready(InvalidSpec);
        kafka.metadata.generation = Some(2);
        assert_eq!(refusals(&kafka), [None, None]);
        kafka.metadata.annotations = Some([("klamm.io/pause-reconciliation".into(), "true".into())].into());
        assert!(refusals(&kafka).iter().all(|it| it.as_ref().is_some_and(|it| it.contains("pause-reconciliation"))));
    }
}
