//! The Klamm operator: it watches, observes, applies and reports. `klamm-plan` makes every decision.

mod cache;
mod clients;
mod cluster;
mod context;
mod events;
mod http;
mod leader;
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

use std::convert::Infallible;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context as _;
use clap::Parser;
use futures::StreamExt;
use futures::stream::{select, select_all};
use klamm_api::Kind;
use tokio::signal::unix::{SignalKind, signal};
use tracing::{error, info, warn};

use crate::cache::Cache;
use crate::clients::Clients;
use crate::context::Context;
use crate::leader::Election;
use crate::metrics::Metrics;
use crate::options::Options;
use crate::queue::Timing;
use crate::watch::Scope;

fn main() -> ExitCode {
    let options = Options::parse();
    klamm_logging::start(options.log_format, options.log_level);
    run(options).inspect_err(|error| error!("{error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[tokio::main(flavor = "current_thread")]
async fn run(options: Options) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);

    let clients = Clients::connect().await?;
    let metrics = Arc::new(Metrics::new()?);
    let election = Election::new(clients.prompt.clone(), &options);
    let server = http::serve(options.http_port, metrics.clone(), election.contact()).await;
    tokio::spawn(server.with_context(|| format!("cannot listen on port {}", options.http_port))?);

    let new_context = || Context::new(clients.clone(), &options, metrics.clone());
    if let Some(deployment) = &options.uninstall {
        return teardown::uninstall(&new_context(), &options, &election, deployment).await;
    }
    tokio::select! {
        never = stand(&election, &options, new_context) => match never {},
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    // The work has been dropped, so a successor never runs beside it.
    if metrics.leader.get() == 1 {
        teardown::leave(&new_context(), &options).await;
    }
    election.resign().await;
    Ok(())
}

/// Works for as long as it holds the Lease, and then stands for it again. If the process ended instead, every outage of
/// the API server would be followed by the kubelet's growing pause before a restart.
async fn stand(election: &Election, options: &Options, new_context: impl Fn() -> Context) -> Infallible {
    loop {
        // Another replica may lead in between, so a term remembers nothing of the last.
        let context = new_context();
        let work = async {
            info!("leading as {}, for the API group {}", options.identity, options.api_group);
            context.metrics.leader.set(1);
            let (scopes, timing) = (options.scopes(), Timing::new(options.resync()));
            tokio::join!(manage(&context, &scopes, timing), teardown::hold_rights(&context, options));
        };
        let lost = election.lead(work).await;
        context.metrics.stand_by();
        warn!("standing by: {lost}");
    }
}

/// Topics and users can be in another namespace than their Kafka, so each kind has one queue for all namespaces.
async fn manage(context: &Context, scopes: &[Scope], timing: Timing) {
    let changes = select_all(scopes.iter().map(|scope| watch::clusters(context, scope).boxed_local()));
    let clusters = queue::run(select(changes, context.sentries.alarms()), timing, async |names, round| {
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
