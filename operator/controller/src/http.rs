//! Health and metrics.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use tokio::net::TcpListener;

use crate::metrics::Metrics;

/// Binds the port, and returns the server for the caller to spawn.
pub async fn serve(port: u16, metrics: Arc<Metrics>, contact: Arc<AtomicBool>) -> io::Result<impl Future<Output = ()>> {
    // The first takes both families, and the second is for a kernel without IPv6.
    let addresses = [SocketAddr::from((Ipv6Addr::UNSPECIFIED, port)), SocketAddr::from((Ipv4Addr::UNSPECIFIED, port))];
    let listener = TcpListener::bind(&addresses[..]).await?;
    let readiness = async move || match contact.load(Ordering::Relaxed) {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the Lease cannot be reached\n"),
    };
    let scrape = async move || ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], metrics.page());
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(scrape));
    Ok(async move {
        if let Err(error) = axum::serve(listener, routes).await {
            tracing::error!("health and metrics are no longer served: {error}");
        }
    })
}
