//! Replication: each follower dials each other broker once, and that leader pushes all their partitions down it.

mod callers;
mod feed;
mod follow;
mod inlet;
pub mod message;
mod outlet;
mod throttle;

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use callers::Callers;
pub use inlet::Inlet;
pub use outlet::Outlet;
use throttle::Pace;

use crate::config::Config;
use crate::control::Control;
use crate::net::peer::Dialer;
use crate::partitions::Partitions;

const PING_INTERVAL: Duration = Duration::from_secs(1);
const MAX_UNANSWERED_PINGS: u32 = 5;

pub struct Replication {
    config: Arc<Config>,
    control: Control,
    partitions: Arc<Partitions>,
    dialer: Dialer,
    /// The most that may wait in memory for one follower.
    max_queued: usize,
    /// Shared by the streams to all followers, since the leader's throttle is the broker's.
    throttled_out: Pace,
    callers: Callers,
}

impl Replication {
    pub fn start(
        config: Arc<Config>,
        control: Control,
        partitions: Arc<Partitions>,
        dialer: Dialer,
        max_queued: usize,
    ) -> Arc<Self> {
        let replication = Arc::new(Replication {
            config,
            control,
            partitions,
            dialer,
            max_queued,
            throttled_out: Pace::default(),
            callers: Callers::default(),
        });
        if replication.config.roles.broker {
            tokio::spawn(replication.clone().follow_every_broker());
        }
        replication
    }

    /// Whether the other brokers have found this one.
    pub fn readiness(&self) -> Result<(), String> {
        self.callers.readiness(&self.control.image(), self.config.node_id, self.config.reach_wait, crate::env::now())
    }

    /// Streams are opened before they are needed, so that a failover does not wait for a handshake.
    async fn follow_every_broker(self: Arc<Self>) {
        let mut known = BTreeSet::from([self.config.node_id]);
        let mut images = self.control.images().watcher();
        loop {
            for broker in images.next().await.brokers().filter(|broker| known.insert(broker.id)) {
                tokio::spawn(self.clone().follow(broker.id));
            }
        }
    }
}

/// Notices a stream whose other end is gone without a word. It counts pings and not time, so that this node's own
/// pause is not blamed on its peer.
#[derive(Default)]
struct Liveness(AtomicU32);

impl Liveness {
    fn heard(&self) {
        self.0.store(0, Ordering::Relaxed);
    }

    async fn watch(&self, ping: impl Fn()) -> io::Result<()> {
        while self.0.fetch_add(1, Ordering::Relaxed) < MAX_UNANSWERED_PINGS {
            tokio::time::sleep(PING_INTERVAL).await;
            ping();
        }
        Err(io::Error::new(io::ErrorKind::TimedOut, "the other node went silent"))
    }
}
