//! A cluster with no pods. Nothing else is done to it until it wakes, so it wakes as it went to sleep.

use klamm_api::{DynamicObject, Group};
use serde_json::json;

use crate::names::mark;
use crate::observed::name;
use crate::{ObjectKind, Observed, Problem, Progress, Reason, Write};

const SWITCH: &str = "hibernation";
/// On a StatefulSet: how many replicas it gets back.
const REPLICAS: &str = "hibernated-replicas";

/// All that a pass does.
pub struct Step {
    pub writes: Vec<Write>,
    pub state: Problem,
}

/// `None` if the cluster is awake and stays so for now, and has an ordinary pass.
pub fn step(group: &Group, observed: &Observed) -> Option<Step> {
    match is_wanted(group, observed) {
        // A pod whose StatefulSet is being made anew would not stop.
        Ok(true) if has_pod_without_set(group, observed) => None,
        Ok(true) => Some(sleep(group, observed)),
        Ok(false) => wake(group, observed),
        Err(problem) => is_asleep(group, observed).then(|| Step { writes: Vec::new(), state: problem }),
    }
}

/// Why a cluster that is asked to hibernate does not.
pub(crate) fn refusal(group: &Group, observed: &Observed) -> Option<Progress> {
    is_wanted(group, observed).err().map(Progress::Working)
}

fn is_wanted(group: &Group, observed: &Observed) -> Result<bool, Problem> {
    match group.annotation(&observed.kafka.metadata, SWITCH) {
        None | Some("off" | "false") => Ok(false),
        Some("on" | "true") => match observed.stateful_sets().find(|set| has_ephemeral_data(set)) {
            None => Ok(true),
            Some(set) => Err(Reason::UnsafeChange.because(format!(
                "cannot hibernate: the pods of {} have ephemeral storage, and would lose their data",
                name(&set.metadata)
            ))),
        },
        Some(other) => {
            Err(Reason::InvalidSpec.because(format!("the {SWITCH} annotation is `{other}`, and must be on or off")))
        }
    }
}

fn sleep(group: &Group, observed: &Observed) -> Step {
    let writes = observed.stateful_sets().filter(|set| replicas(set) > 0).map(|set| {
        let annotations = json!({ group.key(REPLICAS): replicas(set).to_string() });
        let patch = json!({ "metadata": { "annotations": annotations }, "spec": { "replicas": 0 } });
        Write::Patch { kind: ObjectKind::StatefulSet, name: name(&set.metadata).to_owned(), patch }
    });
    let writes: Vec<Write> = writes.collect();
    let state = match observed.pods.len() {
        0 if writes.is_empty() => Reason::Hibernated.because("the cluster has no pods, and keeps its volumes"),
        left => Reason::Hibernating.because(format!("waiting for {left} pods to stop")),
    };
    Step { writes, state }
}

fn wake(group: &Group, observed: &Observed) -> Option<Step> {
    let writes = observed.stateful_sets().filter_map(|set| {
        let before = group.annotation(&set.metadata, REPLICAS)?;
        let mut patch = json!({ "metadata": { "annotations": { group.key(REPLICAS): null } } });
        if let (0, Ok(before)) = (replicas(set), before.parse::<i32>()) {
            patch["spec"] = json!({ "replicas": before });
        }
        Some(Write::Patch { kind: ObjectKind::StatefulSet, name: name(&set.metadata).to_owned(), patch })
    });
    let writes: Vec<Write> = writes.collect();
    (!writes.is_empty()).then(|| Step { writes, state: Reason::NodesNotReady.because("waking from hibernation") })
}

fn is_asleep(group: &Group, observed: &Observed) -> bool {
    observed.stateful_sets().any(|set| group.annotation(&set.metadata, REPLICAS).is_some())
}

fn replicas(set: &DynamicObject) -> i64 {
    set.data["spec"]["replicas"].as_i64().unwrap_or_default()
}

fn has_ephemeral_data(set: &DynamicObject) -> bool {
    let is_data = |name: &str| name == "data" || name.strip_prefix("data-").is_some_and(|id| id.parse::<u32>().is_ok());
    let mut volumes = set.data["spec"]["template"]["spec"]["volumes"].as_array().into_iter().flatten();
    volumes.any(|volume| !volume["emptyDir"].is_null() && volume["name"].as_str().is_some_and(is_data))
}

fn has_pod_without_set(group: &Group, observed: &Observed) -> bool {
    let is_kept = |pool| observed.stateful_sets().any(|set| group.label(&set.metadata, mark::POOL) == Some(pool));
    let staying = observed.pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none());
    staying.filter_map(|pod| group.label(&pod.metadata, mark::POOL)).any(|pool| !is_kept(pool))
}
