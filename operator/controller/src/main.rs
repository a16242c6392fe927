//! The Klamm operator: it watches, observes, applies and reports. `klamm-plan` makes every decision.

mod cache;
mod cluster;
mod context;
mod http;
mod leader;
mod logging;
mod metrics;
mod moves;
mod nodes;
mod options;
mod queue;
mod secrets;
mod session;
mod teardown;
mod topics;
mod unused;
mod users;
mod watch;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, anyhow};
use clap::Parser;
use futures::StreamExt;
use futures::stream::{select, select_all};
use klamm_api::Kind;
use kube::{Client, Config};
use tokio::signal::unix::{SignalKind, signal};
use tracing::{error, info};

use crate::cache::Cache;
use crate::context::Context;
use crate::leader::Election;
use crate::metrics::Metrics;
use crate::options::Options;
use crate::queue::Timing;
use crate::watch::Scope;

fn main() -> ExitCode {
    let options = Options::parse();
    logging::start(options.log_format, options.log_level);
    run(options).inspect_err(|error| error!("{error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[tokio::main(flavor = "current_thread")]
async fn run(options: Options) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);

    let mut config = Config::infer().await.context("cannot find the Kubernetes API")?;
    // kube would repeat a refused eviction for minutes, long after the controller said that the node may stop.
    config.default_retry = false;
    let client = Client::try_from(config)?;
    let metrics = Arc::new(Metrics::new()?);
    let election = Election::new(client.clone(), &options);
    let server = http::serve(options.http_port, metrics.clone(), election.contact()).await;
    tokio::spawn(server.with_context(|| format!("cannot listen on port {}", options.http_port))?);

    let context = Context::new(client, &options, metrics);
    if let Some(deployment) = &options.uninstall {
        return teardown::uninstall(&context, &options, &election, deployment).await;
    }
    let work = async {
        info!("leading as {}, for the API group {}", options.identity, options.api_group);
        context.metrics.leader.set(1);
        let (scopes, timing) = (options.scopes(), Timing::new(options.resync()));
        tokio::join!(manage(&context, &scopes, timing), teardown::hold_rights(&context, &options));
    };
    let outcome = tokio::select! {
        lost = election.lead(work) => Err(anyhow!("{lost}")),
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    };
    // The work has been dropped, so a successor never runs beside it.
    if outcome.is_ok() && context.metrics.leader.get() == 1 {
        teardown::leave(&context, &options).await;
    }
    election.resign().await;
    outcome
}

/// Topics and users can be in another namespace than their Kafka, so each kind has one queue for all namespaces.
async fn manage(context: &Context, scopes: &[Scope], timing: Timing) {
    let of_scope = |scope| select(watch::clusters(context, scope), context.sentries.alarms(scope)).boxed_local();
    let clusters = queue::run(select_all(scopes.iter().map(of_scope)), timing, async |names, round| {
        context.measure(Kind::Kafka, names, round, cluster::pass(context, names)).await
    });
    let [topics, users] = [Kind::KafkaTopic, Kind::KafkaUser].map(|kind| Cache::new(context.group(), kind, scopes));
    let memories = topics::Memories::default();
    let for_topics = queue::run(topics.follow(context), timing, async |names, round| {
        context.measure(Kind::KafkaTopic, names, round, topics::pass(context, (&topics, &memories), names, round)).await
    });
    let (wakes, memories) =
        (select(users.follow(context), context.followed.wakes_for_users()), users::Memories::default());
    let for_users = queue::run(wakes, timing, async |names, round| {
        let pass = users::pass(context, (&users, &topics, &memories), names, round);
        context.measure(Kind::KafkaUser, names, round, pass).await
    });
    tokio::join!(clusters, for_topics, for_users);
}
