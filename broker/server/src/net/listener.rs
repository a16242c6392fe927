//! Accepts connections, and hands each to whatever its first frame asks for: the quorum, replication or the APIs.

use std::future::poll_fn;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tracing::{debug, info, warn};

use super::connection::Connection;
use super::frames::FrameReader;
use super::peer::{Caller, Hello, Lane, MAX_HELLO};
use crate::api::{Client, Hangup};
use crate::config::ListenerConfig;
use crate::env::{Listener, Stream};
use crate::node::Node;
use crate::tls::Acceptor;

/// Descriptors that clients cannot take: half for other nodes, and half for files outside the segment cache.
const RESERVED_SOCKETS: usize = 128;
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
                Ok(_) if !self.config.is_controller && self.lacks_sockets(RESERVED_SOCKETS / 2) => {}
                Ok((stream, peer)) => drop(tokio::spawn(self.clone().serve(stream, peer))),
                Err(error) => {
                    // Out of descriptors, most likely. Trying again at once would only spin.
                    warn!(listener = self.config.name, %error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    /// Without a descriptor to open its next segment, a log would go offline.
    fn lacks_sockets(&self, reserve: usize) -> bool {
        Arc::strong_count(&self.node.connections) + reserve > self.node.socket_budget
    }

    async fn serve(self, stream: Box<dyn Stream>, peer: IpAddr) {
        use io::ErrorKind::{InvalidData, PermissionDenied};
        let _counted = self.node.connections.clone();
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
        if !self.config.is_controller {
            // Until then the metadata may be old or empty, and would tell the client that its topics are gone.
            // Nothing is read first, so that giving up resets the connection: franz-go takes an orderly close for a
            // wrong security setting, and fails all its buffered records.
            timeout(STARTUP_PATIENCE, node.partitions.has_joined().wait_for(|&joined| joined))
                .await
                .map_err(io::Error::from)?;
        }
        if let Some(tls) = &self.tls {
            stream = tls.accept(stream).await?;
        }
        let mut frames = FrameReader::new(node.pool.clone(), node.config.max_request_bytes);
        let first = poll_fn(|cx| match ready!(frames.poll_size(cx, &mut *stream))? {
            ..=MAX_HELLO => frames.poll_frame(cx, &mut *stream).map_ok(Some),
            // A client's, which must wait for its share of the memory budget.
            _ => Poll::Ready(Ok(None)),
        });
        let first = timeout(node.config.idle_timeout, first).await.map_err(io::Error::from)??;
        if let Some(hello) = first.as_deref().and_then(Hello::parse) {
            drop(first);
            return Ok(self.link(Caller { hello, stream, frames }).await?);
        }
        if self.lacks_sockets(RESERVED_SOCKETS) {
            return Err(Hangup::TooManyConnections);
        }
        let session = Arc::new(crate::access::Session::new(klamm_auth::Principal::anonymous()));
        let client = Client { node: node.clone(), listener: self.config.clone(), peer, session };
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
