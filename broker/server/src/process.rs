//! Runs a node as a process of the real machine: its threads, its signals and its HTTP endpoint.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};

use crate::config::Config;
use crate::env::{self, Env, OsHost, Watch};
use crate::http;
use crate::node::{self, NodeError};

/// Enough to keep several disks busy with syncs and cold reads.
const DISK_THREADS: usize = 32;

pub fn run_process(mut config: Config) -> Result<(), NodeError> {
    raise_descriptor_limit();
    refuse_huge_pages();
    if let Some(limit) = env::memory_limit() {
        tracing::info!(mib = limit >> 20, "the limits that are not set follow this container's memory");
        config.fit_into(limit);
        klamm_log::limit_large_expansions(config.allowances.large_expansions);
        env::watch_memory(limit);
    }
    let runtime = |name, threads| {
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(threads).max_blocking_threads(DISK_THREADS).thread_name(name).enable_all().build()
    };
    let data = runtime("data", config.network_threads).map_err(NodeError::System)?;
    let control = runtime("control", 1).map_err(NodeError::System)?;
    let env = Env::new(OsHost { data: data.handle().clone(), control: control.handle().clone() });
    let ended = data.block_on(async {
        let stop = stop_signal().map_err(NodeError::System)?;
        let published = Watch::new(None);
        if let Some(address) = config.http.clone() {
            let server = http::serve(address.clone(), published.clone(), config.metrics.names).await;
            let property = "klamm.http.listener";
            tokio::spawn(server.map_err(|source| NodeError::Listen { property, address, source })?);
        }
        node::run(env, Arc::new(config), published, stop).await
    });
    // What matters is synced by now, and a job stuck on a dead disk must not keep the process alive.
    control.shutdown_timeout(Duration::from_millis(200));
    data.shutdown_background();
    ended
}

pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()> + Send> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            biased;
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Where the kernel hands them out unasked, each corner of the heap and each stack takes 2 MiB. That more than doubles
/// a node's memory, and clearing one holds a thread up.
fn refuse_huge_pages() {
    if let Err(error) = rustix::thread::disable_transparent_huge_pages(true) {
        tracing::debug!(%error, "transparent huge pages stay as they were");
    }
}

/// The soft limit is often 1024, which a few hundred clients and segments would use up.
fn raise_descriptor_limit() {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    if let Err(error) = setrlimit(Resource::Nofile, limit) {
        tracing::debug!(%error, "the limit on open files stays as it was");
    }
}
