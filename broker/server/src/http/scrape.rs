//! One scrape. Its page grows with the number of partitions, so it is written away from the data threads, and no
//! faster than it is read.
//!
//! Dashboards and alerts rely on the names: add new ones, and change none.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use futures::stream;
use parking_lot::Mutex;
use tokio::runtime::{Handle, RuntimeMetrics};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::exposition::Page;
use super::groups::Lags;
use super::window::Window;
use super::{Subject, access, broker, cluster, is_ready, process, quorum, requests, topics, volumes};
use crate::config::MetricNames;
use crate::control::QuorumFigures;
use crate::env;
use crate::node::Node;

/// Each takes a thread of the pool that the logs need for their syncs.
const AT_ONCE: usize = 2;
/// A scraper that stops reading loses its turn.
const READ_WITHIN: Duration = Duration::from_secs(5);

pub(super) struct Scraper {
    pub subject: Subject,
    names: MetricNames,
    turns: Semaphore,
    started: Instant,
    data_threads: RuntimeMetrics,
    busy: Mutex<Window<Duration>>,
    quorum: Mutex<Window<QuorumFigures>>,
}

impl Scraper {
    /// Call this on a data thread.
    pub fn new(subject: Subject, names: MetricNames) -> Scraper {
        let started = env::now();
        Scraper {
            subject,
            names,
            turns: Semaphore::new(AT_ONCE),
            started,
            data_threads: Handle::current().metrics(),
            busy: Mutex::new(Window::new(started)),
            quorum: Mutex::new(Window::new(started)),
        }
    }

    pub fn page(self: Arc<Self>) -> Body {
        let (sender, pieces) = mpsc::channel(1);
        tokio::spawn(self.send(sender));
        // A page that was cut short must fail the scrape, or its missing series would seem to have ended.
        Body::from_stream(stream::try_unfold(pieces, async |mut pieces| match pieces.recv().await {
            Some(piece) => Ok(piece.map(|piece| (piece, pieces))),
            None => Err(io::Error::from(io::ErrorKind::TimedOut)),
        }))
    }

    /// Sends `None` after the last piece.
    async fn send(self: Arc<Self>, body: mpsc::Sender<Option<String>>) -> Option<()> {
        let _turn = self.turns.acquire().await.ok().filter(|_| !body.is_closed())?;
        let node = self.subject.get();
        let lags = match &node {
            Some(node) => Lags::gather(node).await,
            None => None,
        };
        let ((sender, mut pieces), scraper) = (mpsc::channel(1), self.clone());
        spawn_blocking(move || {
            let mut page = Page::new(scraper.names, move |piece| drop(sender.blocking_send(piece)));
            scraper.write(&mut page, node.as_deref(), lags);
            page.finish();
        });
        loop {
            let piece = pieces.recv().await;
            let is_end = piece.is_none();
            timeout(READ_WITHIN, body.send(piece)).await.ok()?.ok().filter(|()| !is_end)?;
        }
    }

    fn write(&self, page: &mut Page, node: Option<&Node>, lags: Option<Lags>) {
        process::write(page);
        page.gauge("klamm_ready", "1 if /readyz succeeds.").value(u8::from(is_ready(&self.subject).is_ok()));
        let Some(node) = node else { return };
        let (image, status) = (node.image(), node.control.status().get());
        page.gauge("klamm_node_info", "This node's identity.").sample(
            &[
                ("node_id", &node.config.node_id),
                ("cluster_id", &image.cluster_id().unwrap_or_default()),
                ("roles", &node.config.roles),
                ("rack", &node.config.rack.as_deref().unwrap_or_default()),
            ],
            1,
        );
        quorum::write(page, node, &status, &self.quorum);
        access::write(page, node);
        volumes::write(page, &node.config);
        requests::latencies(page, node);
        let exporter = node.config.metrics.exporter.as_ref();
        // From one node only, so that a sum over all of them is right.
        if status.is_active_controller {
            cluster::write(page, &image);
            exporter.into_iter().for_each(|exporter| topics::layout(page, node, &image, exporter));
        }
        if node.config.roles.broker {
            requests::idleness(page, &self.data_threads, self.started, &self.busy);
            let replicas = node.partitions.stats();
            broker::write(page, node, &image, &replicas);
            if let Some((exporter, lags)) = exporter.zip(lags) {
                topics::offsets(page, &replicas, exporter);
                lags.write(page);
            }
        }
    }
}
