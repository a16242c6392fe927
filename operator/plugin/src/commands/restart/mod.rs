//! `restart`: annotates pods, and watches the operator replace them by the rules of a roll. It deletes none itself.

mod attention;
mod targets;

use std::time::Duration;

use clap::{ArgAction, ArgGroup, Args};
use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use klamm_api::ApiResource;
use klamm_plan::requests;
use klamm_plan::status::ready_condition;
use serde::Serialize;

use super::{Session, fail_on};
use crate::cli;
use crate::failure::{BRIEFLY, Failure, PATIENTLY, retry};
use crate::kubernetes::Cluster;
use crate::output::Progress;
use targets::{State, Target, choose};

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
const PATCHES_AT_ONCE: usize = 16;

#[derive(Args)]
#[command(group(ArgGroup::new("which").required(true).multiple(true)))]
pub struct Options {
    /// A node's id, or its pod's name
    #[arg(value_name = "NODE", group = "which")]
    nodes: Vec<String>,
    /// The nodes of this pool; may be repeated
    #[arg(long = "pool", value_name = "NAME", group = "which")]
    pools: Vec<String>,
    /// Every node
    #[arg(long, group = "which", conflicts_with_all = ["nodes", "pools"])]
    all: bool,
    /// Follow the restart to its end
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, default_value_t = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    wait: bool,
    /// Fail if it is not over after this long, while the operator goes on; 0 is no limit
    #[arg(long, value_name = "DURATION", value_parser = cli::limit, default_value = "0")]
    timeout: Duration,
}

#[derive(Serialize)]
struct Outcome<'a> {
    namespace: &'a str,
    kafka: &'a str,
    nodes: Vec<Target>,
    errors: Vec<String>,
}

pub async fn run(session: &Session, options: Options) -> Result<(), Failure> {
    let (cluster, progress) = (session.choice.one(&session.api).await?, &session.progress);
    attention::require(&cluster.group, &cluster.names, &cluster.resource)?;
    let mut targets = choose(&options, &cluster.nodes().await?).map_err(Failure::Final)?;
    request(&cluster, progress, &targets).await?;
    let mut errors = Vec::new();
    if options.wait {
        let pods: Vec<&str> = targets.iter().map(|target| target.pod.as_str()).collect();
        progress.say(&format!("The operator restarts {}, one at a time. Ctrl-C does not stop it.", pods.join(", ")));
        match tokio::time::timeout(options.timeout, follow(&cluster, progress, &mut targets)).await {
            Ok(followed) => errors.extend(followed.err().map(|failure| failure.to_string())),
            Err(_) => errors.push(format!("the restart is not over after {:?}, and goes on", options.timeout)),
        }
    }
    let outcome =
        Outcome { namespace: &cluster.names.namespace, kafka: &cluster.names.cluster, nodes: targets, errors };
    let line = |target: &Target| format!("pod/{} {}\n", target.pod, target.state.words());
    session.print("Restart", &outcome, || outcome.nodes.iter().map(line).collect())?;
    fail_on(&outcome.errors)
}

/// Side by side, so that the operator sees the whole roll early and can leave the active controller for last.
async fn request(cluster: &Cluster, progress: &Progress, targets: &[Target]) -> Result<(), Failure> {
    let annotate = async |target: &Target| {
        let mut patch = requests::restart_patch(&cluster.group);
        // A pod that has been replaced since it was read has had its restart.
        patch["metadata"]["uid"] = target.uid.clone().into();
        cluster.api.merge(&ApiResource::erase::<Pod>(&()), &cluster.names.namespace, &target.pod, &patch).await
    };
    let persist = async |target| {
        let attempt = async || match annotate(target).await {
            Err(Failure::Passing(_)) if target.state_among(&cluster.nodes().await?) != State::Requested => Ok(()),
            outcome => outcome,
        };
        retry(BRIEFLY, progress, attempt).await
    };
    let present = targets.iter().filter(|target| !target.uid.is_empty());
    let outcomes: Vec<_> = stream::iter(present).map(persist).buffered(PATCHES_AT_ONCE).collect().await;
    match (outcomes.iter().filter(|outcome| outcome.is_ok()).count(), outcomes.into_iter().find_map(Result::err)) {
        (_, None) => Ok(()),
        (0, Some(failure)) => Err(failure),
        (asked, Some(failure)) => Err(Failure::Final(format!("{failure}; {asked} of the pods restart all the same"))),
    }
}

async fn follow(cluster: &Cluster, progress: &Progress, targets: &mut [Target]) -> Result<(), Failure> {
    loop {
        let look =
            async || tokio::try_join!(Cluster::read(&cluster.api, &cluster.group, &cluster.names), cluster.nodes());
        let (now, nodes) = retry(PATIENTLY, progress, look).await?;
        attention::require_still(&now.group, &now.names, &now.resource)?;
        for target in targets.iter_mut().filter(|target| !target.state.is_over()) {
            if let Some(state) = target.advance(&nodes)? {
                progress.say(&format!("pod {} {}", target.pod, state.words()));
            }
        }
        let done = targets.iter().filter(|target| target.state.is_over()).count();
        if done == targets.len() {
            return Ok(());
        }
        let status = now.status();
        let doing = ready_condition(&status.conditions).and_then(|ready| ready.message.as_deref());
        progress.count(done, targets.len());
        progress.set(doing.unwrap_or("waiting for the operator"));
        tokio::time::sleep(BETWEEN_LOOKS).await;
    }
}
