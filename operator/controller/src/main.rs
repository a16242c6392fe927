//! The Klamm operator: it watches, observes, applies and reports. `klamm-plan` makes every decision.

mod cluster;
mod context;
mod http;
mod leader;
mod metrics;
mod moves;
mod nodes;
mod options;
mod queue;
mod secrets;
mod session;
mod topics;
mod unused;
mod users;
mod watch;

use std::sync::Arc;

use anyhow::{Context as _, anyhow};
use clap::Parser;
use futures::future::join_all;
use klamm_api::Kind;
use kube::{Client, Config};
use tokio::signal::unix::{SignalKind, signal};
use tracing::info;

use crate::context::Context;
use crate::leader::Election;
use crate::metrics::Metrics;
use crate::options::Options;
use crate::queue::Timing;
use crate::watch::Scope;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(options.log_level).with_target(false).init();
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
    let work = async {
        info!("leading as {}, for the API group {}", options.identity, options.api_group);
        context.metrics.leader.set(1);
        join_all(options.scopes().iter().map(|scope| manage(&context, scope, Timing::new(options.resync())))).await;
    };
    let outcome = tokio::select! {
        lost = election.lead(work) => Err(anyhow!("{lost}")),
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    };
    // The work has been dropped, so a successor never runs beside it.
    election.resign().await;
    outcome
}

async fn manage(context: &Context, scope: &Scope, timing: Timing) {
    let wakes = futures::stream::select(watch::clusters(context, scope), context.sentries.alarms(scope));
    let clusters = queue::run(wakes, timing, async |names, _| {
        context.measure(Kind::Kafka, names, cluster::pass(context, names)).await
    });
    let ids = topics::ClusterIds::default();
    let (store, wakes) = watch::topics(context, scope);
    let topics = queue::run(wakes, timing, async |names, round| {
        context.measure(Kind::KafkaTopic, names, topics::pass(context, (&store, &ids), names, round)).await
    });
    let ((store, wakes), memories) = (watch::users(context, scope), users::Memories::default());
    let users = queue::run(wakes, timing, async |names, round| {
        context.measure(Kind::KafkaUser, names, users::pass(context, (&store, &memories), names, round)).await
    });
    tokio::join!(clusters, topics, users);
}
