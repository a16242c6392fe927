//! The ways to the Kubernetes API.

use std::time::Duration;

use anyhow::Context as _;
use kube::{Client, Config};

/// After how long the API server ends a watch, which is then resumed.
pub const WATCH_SECONDS: u32 = 60;
/// An API server whose machine is gone closes no connection. A quiet watch must end before this does.
const SILENCE_LIMIT: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 15);

#[derive(Clone)]
pub struct Clients {
    /// Repeats a request that meets a 429, 503 or 504, after the time that the server asks for. That can take minutes.
    pub patient: Client,
    /// Sends each request once, for what goes stale while it waits or has a backoff of its own: an eviction, the Lease,
    /// a watch.
    pub prompt: Client,
}

impl Clients {
    pub async fn connect() -> anyhow::Result<Clients> {
        let mut config = Config::infer().await.context("cannot find the Kubernetes API")?;
        (config.read_timeout, config.reset_reader_on_write) = (Some(SILENCE_LIMIT), true);
        let client = |default_retry| {
            let mut config = config.clone();
            config.default_retry = default_retry;
            Client::try_from(config)
        };
        Ok(Clients { patient: client(true)?, prompt: client(false)? })
    }
}
