//! What a cluster's certificates need from outside the plan: Secrets that others made, and the nodes' word.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use k8s_openapi::jiff::Timestamp;
use klamm_api::Kind;
use klamm_plan::names::Names;
use klamm_plan::security::{self, Loaded, LoadedFile};
use klamm_plan::{Observed, Problem, Reason, RunningPod};
use kube::api::DynamicObject;
use tokio::time::timeout;
use tracing::warn;

use super::apply;
use crate::context::{ApiError, Context};
use crate::nodes::Nodes;
use crate::secrets;

/// A node that is down must not slow the pass that would replace it.
const QUESTION_LIMIT: Duration = Duration::from_secs(3);

type Expirations = BTreeMap<&'static str, Timestamp>;

pub async fn named_secrets(
    context: &Context,
    names: &Names,
    observed: &Observed,
) -> Result<BTreeMap<String, DynamicObject>, ApiError> {
    let wanted = security::secrets_to_read(observed);
    context.followed.set(
        Kind::Kafka,
        names,
        wanted.iter().map(|name| (names.namespace.clone(), name.clone())).collect(),
    );
    secrets::read(context, &names.namespace, wanted.iter().map(String::as_str)).await
}

/// Asks every running node what it has loaded, while a change is under way.
pub async fn loaded(context: &Context, observed: &Observed) -> Loaded {
    let nodes = security::is_rotating(context.group(), observed).then(|| Nodes::of(context, observed));
    let Some(Ok(nodes)) = nodes else { return Loaded::new() };
    let ask = async |pod: &RunningPod| {
        let answer = timeout(QUESTION_LIMIT, async { nodes.dial(pod).await?.describe_certificates().await }).await;
        let stores = answer.map_err(|_| "no answer".to_owned())?.map_err(|error| error.to_string())?.into_iter();
        Ok(stores.map(|store| LoadedFile { path: store.path, sha256: store.sha256, problem: store.problem }).collect())
    };
    join_all(nodes.running().iter().map(async |pod| (pod.id, ask(pod).await))).await.into_iter().collect()
}

/// For a pass that `problem` has kept from making a plan, or its writes. Gives when the certificates end.
pub async fn renew_unplanned(
    context: &Context,
    names: &Names,
    observed: &Observed,
    problem: &Problem,
) -> Option<Expirations> {
    if matches!(problem.reason, Reason::Retrying | Reason::NamespaceTerminating) {
        return None;
    }
    let renew = async {
        let renewal = security::renewal(context.group(), observed, Timestamp::now())?;
        apply::writes(context, names, &renewal.writes).await.map(|()| renewal)
    };
    let renewal = renew.await.inspect_err(|error| warn!("{names}: cannot renew the certificates: {error}")).ok()?;
    report(context, names, observed, &renewal.expirations, &renewal.events).await;
    Some(renewal.expirations).filter(|ends| !ends.is_empty())
}

/// Once the writes are made.
pub async fn report(
    context: &Context,
    names: &Names,
    observed: &Observed,
    expirations: &Expirations,
    events: &[(&str, String)],
) {
    for kind in security::EXPIRING {
        context.metrics.set_expiration(names, kind, expirations.get(kind).copied());
    }
    for (reason, note) in events {
        context.announce(Kind::Kafka, &observed.kafka, reason, note).await;
    }
}
