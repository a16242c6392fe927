//! Accepts connections, and hands each to whatever its first frame asks for: the quorum, replication or the APIs.

use std::future::poll_fn;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tracing::{debug, info, warn};

use super::connection::Connection;
use super::frames::FrameReader;
use super::peer::{Caller, Hello, Lane};
use crate::api::{Client, Hangup};
use crate::config::ListenerConfig;
use crate::env::{Listener, Stream};
use crate::node::Node;
use crate::tls::Acceptor;

/// The first frame is read outside the memory budget. Clients open with a small request, or with a single batch.
const MAX_FIRST_FRAME: usize = 2 << 20;
/// How long a client waits for a starting broker before it is sent to try another.
const STARTUP_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Endpoint {
    pub node: Arc<Node>,
    pub config: Arc<ListenerConfig>,
    pub tls: Option<Acceptor>,
}

impl Endpoint {
    pub async fn accept_from(self, mut listener: Box<dyn Listener>) {
        loop {
            match listener.accept().await {
                Ok((stream, peer)) => drop(tokio::spawn(self.clone().serve(stream, peer))),
                Err(error) => {
                    // Out of descriptors, most likely. Trying again at once would only spin.
                    warn!(listener = self.config.name, %error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    async fn serve(self, stream: Box<dyn Stream>, peer: IpAddr) {
        use io::ErrorKind::{InvalidData, PermissionDenied};
        let listener = self.config.name.as_str();
        match self.route(stream, peer).await {
            Ok(()) => {}
            Err(Hangup::Io(error)) if !matches!(error.kind(), InvalidData | PermissionDenied) => {
                debug!(listener, %peer, %error, "a connection ended");
            }
            Err(cause) => info!(listener, %peer, %cause, "closed a connection"),
        }
    }

    async fn route(&self, mut stream: Box<dyn Stream>, peer: IpAddr) -> Result<(), Hangup> {
        let node = &self.node;
        if let Some(tls) = &self.tls {
            stream = tls.accept(stream).await?;
        }
        let mut frames = FrameReader::new(node.pool.clone(), node.config.max_request_bytes.min(MAX_FIRST_FRAME));
        let first = timeout(node.config.idle_timeout, poll_fn(|cx| frames.poll_frame(cx, &mut *stream)));
        let first = first.await.map_err(io::Error::from)??;
        if let Some(hello) = Hello::parse(&first) {
            drop(first);
            return Ok(self.link(Caller { hello, stream, frames }).await?);
        }
        if !self.config.is_controller {
            // Until then the metadata may be old or empty, and would tell the client that its topics are gone.
            timeout(STARTUP_PATIENCE, node.partitions.has_joined().wait_for(|&joined| joined))
                .await
                .map_err(io::Error::from)?;
        }
        frames.set_max_frame(node.config.max_request_bytes);
        let client = Client { node: node.clone(), listener: self.config.clone(), peer };
        Err(Connection::new(client, stream, frames).serve(first).await)
    }

    async fn link(&self, caller: Caller) -> io::Result<()> {
        let node = &self.node;
        if self.config.is_controller {
            // The quorum compares cluster ids itself, since it alone knows what a mismatch means for this node.
            node.control.accept(node.dialer.answer(caller, Some(Lane::Control), None).await?);
            return Ok(());
        }
        let lane = self.config.is_inter_broker.then_some(Lane::Replication);
        let link = node.dialer.answer(caller, lane, node.image().cluster_id().map(str::to_owned)).await?;
        node.replication.feed(link).await
    }
}
