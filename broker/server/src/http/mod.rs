//! Health and metrics over HTTP, at `klamm.http.listener`.

mod access;
mod broker;
mod cluster;
mod exposition;
mod groups;
mod process;
mod quorum;
mod requests;
mod scrape;
mod topics;
mod volumes;
mod window;

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use klamm_types::Address;

use crate::config::MetricNames;
use crate::env::{Watch, bind};
use crate::node::Node;
use scrape::Scraper;

/// Empty until the logs are recovered, which must not count against liveness however long it takes.
type Subject = Watch<Option<Arc<Node>>>;

/// Binds the address, and returns the server for the caller to spawn.
pub async fn serve(
    address: Address,
    node: Subject,
    names: MetricNames,
) -> io::Result<impl Future<Output = ()> + Send + 'static> {
    let listener = bind(&address).await?;
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(scrape))
        .with_state(Arc::new(Scraper::new(node, names)));
    Ok(async move {
        if let Err(error) = axum::serve(listener, routes).await {
            tracing::error!("health and metrics are no longer served: {error}");
        }
    })
}

/// The same for a process that has no node yet: it is alive, and says why it is not ready.
pub async fn serve_waiting(
    address: &Address,
    reason: String,
) -> io::Result<impl Future<Output = io::Result<()>> + Send + use<>> {
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get((StatusCode::SERVICE_UNAVAILABLE, reason + "\n")));
    Ok(axum::serve(bind(address).await?, routes).into_future())
}

fn is_ready(node: &Subject) -> Result<(), String> {
    node.get().map_or_else(|| Err("recovering logs".to_owned()), |node| node.readiness())
}

async fn readiness(State(scraper): State<Arc<Scraper>>) -> (StatusCode, String) {
    match is_ready(&scraper.subject) {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(reason) => (StatusCode::SERVICE_UNAVAILABLE, reason + "\n"),
    }
}

async fn scrape(State(scraper): State<Arc<Scraper>>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, exposition::CONTENT_TYPE)], scraper.page())
}
