//! Everything that the server takes from its surroundings: disk, network, clocks, randomness and threads.
//!
//! The simulation replaces [`Host`] and runs all the rest unchanged. Timers are tokio's, which it also controls.

mod cgroup;
mod memory;
mod os;
mod turns;
mod watch;

use std::io::{self, IoSlice};
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Instant;

use futures::future::BoxFuture;
use klamm_disk::{Disk, File};
use klamm_types::{Address, Timestamp, Uuid};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::oneshot;

pub use memory::{scarcity, watch_memory};
pub use os::{OsHost, bind, memory_limit};
pub use turns::{Turn, let_others_go, resume_later};
pub use watch::{Watch, Watcher};

pub trait Host: Send + Sync + 'static {
    fn disk(&self) -> Arc<dyn Disk>;
    /// How many segments may be open at a time.
    fn open_file_budget(&self) -> usize;
    /// How many descriptors that leaves for everything else.
    fn socket_budget(&self) -> usize {
        usize::MAX
    }
    /// The listener and its streams belong to the thread that calls this.
    fn listen(&self, address: Address) -> BoxFuture<'static, io::Result<Box<dyn Listener>>>;
    /// Fails with `ConnectionRefused` only if the host is up and nothing listens.
    fn connect(&self, address: Address) -> BoxFuture<'static, io::Result<Box<dyn Stream>>>;
    fn wall_clock(&self) -> Timestamp;
    fn random(&self) -> u64;
    /// Runs `job` where it may wait for a disk.
    fn spawn_blocking(&self, job: Box<dyn FnOnce() + Send>);
    /// Runs `task` on the thread that Raft and heartbeats have to themselves. What it spawns stays there.
    fn spawn_control(&self, task: BoxFuture<'static, ()>);
}

pub trait Listener: Send + 'static {
    fn accept(&mut self) -> BoxFuture<'_, io::Result<(Box<dyn Stream>, IpAddr)>>;
}

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {
    /// Makes the end of this connection a reset, which every client takes as a reason to try again.
    fn reset_when_closed(&mut self) {}

    /// Has the kernel take only about this much that it cannot send yet. It would take megabytes, which count against
    /// a container's memory and cannot be reclaimed.
    fn limit_unsent(&mut self, _bytes: usize) {}

    /// Sends part of a file range without copying it through the process. `None` if this stream cannot.
    fn poll_send_file(
        &mut self,
        _cx: &mut Context<'_>,
        _file: &dyn File,
        _position: u64,
        _len: usize,
    ) -> Option<Poll<io::Result<usize>>> {
        None
    }

    /// Writes bytes that a file range follows, so that they may wait to share a packet with it.
    fn poll_write_before_file(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, parts)
    }
}

/// A cheap handle on the [`Host`].
#[derive(Clone)]
pub struct Env(Arc<dyn Host>);

impl Env {
    pub fn new(host: impl Host) -> Env {
        Env(Arc::new(host))
    }

    pub fn random_uuid(&self) -> Uuid {
        Uuid::from_random(u128::from(self.random()) << 64 | u128::from(self.random()))
    }

    /// Runs `job` where it may wait for a disk. It starts at once, and runs even if the result is dropped.
    pub fn blocking<T, F>(&self, job: F) -> impl Future<Output = T> + Send + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce() -> T + Send + 'static,
    {
        let (done, result) = oneshot::channel();
        self.spawn_blocking(Box::new(move || drop(done.send(job()))));
        async move {
            match result.await {
                Ok(value) => value,
                // Jobs are dropped only when the process is going down.
                Err(_) => std::future::pending().await,
            }
        }
    }
}

impl std::ops::Deref for Env {
    type Target = dyn Host;

    fn deref(&self) -> &dyn Host {
        &*self.0
    }
}

/// The monotonic clock, as the crates that only decide take it.
pub fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}
