//! Only the operator removes its finalizers, so a namespace would stay Terminating wherever the operator cannot.
//!
//! | What would stop it | Answer |
//! |---|---|
//! | Its Role goes with the namespace | [`hold_rights`] |
//! | The cluster is in another namespace, and does not answer | [`gives_up`] |
//! | Its own pod goes with the namespace, or it is told to watch that no longer | [`leave`] |
//! | It is uninstalled | [`uninstall`] |

mod release;
mod rights;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::jiff::Timestamp;
use klamm_api::Kind;
use klamm_plan::finalizer;
use klamm_plan::names::Names;
use kube::api::{Api, DynamicObject};
use tokio::time::Instant;

use crate::context::{ApiError, Context, Doing};
pub use release::{leave, uninstall};
pub use rights::hold_rights;

/// Thousands of resources can wait for one cluster, and each asks about its namespace on every pass.
const ANSWER_LASTS: Duration = Duration::from_secs(2);

/// Whether each namespace was being deleted, and when that was asked.
#[derive(Default)]
pub struct Namespaces(RefCell<BTreeMap<String, (bool, Instant)>>);

/// Whether a resource whose deletion has failed is to be let go all the same.
pub async fn gives_up(context: &Context, resource: &DynamicObject) -> bool {
    let (Some(namespace), Namespaces(known)) = (&resource.metadata.namespace, &context.namespaces) else {
        return false;
    };
    if !finalizer::is_overdue(&resource.metadata, Timestamp::now()) {
        return false;
    }
    known.borrow_mut().retain(|_, (_, asked)| asked.elapsed() < ANSWER_LASTS);
    if let Some((answer, _)) = known.borrow().get(namespace) {
        return *answer;
    }
    let answer = is_terminating(context, namespace).await;
    known.borrow_mut().insert(namespace.clone(), (answer, Instant::now()));
    answer
}

/// Whether Kubernetes is deleting a Kafka's KafkaTopics wholesale, which says nothing about their data. It deletes a
/// namespace's kinds in no fixed order, so they can go before the Kafka, and it deletes all of them with their CRD.
pub async fn spares_topics(context: &Context, names: &Names) -> Result<bool, ApiError> {
    let is_going = match read_deletion(context, &names.namespace).await {
        // The operator's Role may have gone with the namespace, since the Kafka was read.
        Err(error) if error.is_forbidden() => context.kafka(names).await?.is_none(),
        other => other?,
    };
    // Discovery takes no rights, and lists no `create` for a CRD that is being deleted.
    let kind = context.group().resource(Kind::KafkaTopic);
    let served =
        context.client.list_api_group_resources(&kind.api_version).await.doing("look up the KafkaTopic CRD")?;
    let mut verbs = served.resources.iter().filter(|it| it.name == kind.plural).flat_map(|it| &it.verbs);
    Ok(is_going || !verbs.any(|verb| verb == "create"))
}

/// In doubt it is not.
async fn is_terminating(context: &Context, namespace: &str) -> bool {
    read_deletion(context, namespace).await.unwrap_or(false)
}

async fn read_deletion(context: &Context, namespace: &str) -> Result<bool, ApiError> {
    let found = Api::<Namespace>::all(context.client.clone()).get_metadata(namespace).await;
    Ok(found.doing(format_args!("read namespace {namespace}"))?.metadata.deletion_timestamp.is_some())
}
