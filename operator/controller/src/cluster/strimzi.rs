//! Says of a Kafka that Strimzi runs that it is left alone.

use std::cell::RefCell;
use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use klamm_api::Kind;
use klamm_plan::names::Names;
use klamm_plan::status::State;
use klamm_plan::{Observed, Problem, strimzi};
use kube::api::{Api, ListParams};

use crate::context::{ApiError, Context, Doing};

/// What was last said of each such Kafka. Strimzi writes its own status back, which wakes this operator, so saying it
/// whenever it is missing would keep both busy for ever.
#[derive(Default)]
pub struct Told(RefCell<BTreeMap<Names, Notice>>);

#[derive(PartialEq)]
struct Notice {
    uid: Option<String>,
    generation: Option<i64>,
    problem: Problem,
}

impl Told {
    pub fn forget(&self, names: &Names) {
        self.0.borrow_mut().remove(names);
    }
}

/// Whether the pass must end here.
pub async fn leaves_alone(context: &Context, names: &Names, observed: &Observed) -> Result<bool, ApiError> {
    let mut pods = Vec::new();
    if let Some(selector) = strimzi::pods_to_list(observed) {
        let api = Api::<Pod>::namespaced(context.client.clone(), &names.namespace);
        let listed = api.list_metadata(&ListParams::default().labels(&selector)).await.doing("list Strimzi's pods")?;
        pods.extend(listed.into_iter().map(|pod| pod.metadata));
    }
    let Some(problem) = strimzi::leave_alone(context.group(), observed, &pods) else {
        context.told.forget(names);
        return Ok(false);
    };
    let kafka = &observed.kafka;
    let notice = Notice { uid: kafka.metadata.uid.clone(), generation: kafka.metadata.generation, problem };
    if context.told.0.borrow().get(names) != Some(&notice) {
        let status = strimzi::status(context.group(), kafka, &notice.problem, Timestamp::now());
        if context.set_status(Kind::Kafka, names, kafka, &status).await?.is_some() {
            context.announce_failure(Kind::Kafka, kafka, &None, &State::NotReady(notice.problem.clone())).await;
        }
        context.told.0.borrow_mut().insert(names.clone(), notice);
    }
    Ok(true)
}
