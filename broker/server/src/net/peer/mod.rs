//! Links between nodes.
//!
//! A link opens with a hello that is framed like a Kafka request, so that nodes can share a listener with clients.
//! The answer is a hello too. After that both sides send plain frames, whose meaning depends on the lane.

mod hello;
mod link;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use klamm_types::{Address, NodeId};
use tokio::time::timeout;

use super::buffers::BufferPool;
use super::frames::FrameReader;
use super::login::Wire;
use super::node_login::log_in;
use crate::config::NodeLogin;
use crate::env::{Env, Stream};
use crate::tls::Connector;
pub use hello::{Hello, Lane};
pub use link::{Link, LinkReader, LinkWriter};
use link::{halves, linked};

pub const MAX_HELLO: usize = 4 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const HELLO_TIMEOUT: Duration = Duration::from_secs(3);

fn refused(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, cause)
}

/// A connection whose first frame was a hello.
pub struct Caller {
    pub hello: Hello,
    pub stream: Box<dyn Stream>,
    pub frames: FrameReader,
}

#[derive(Clone)]
pub struct Dialer {
    pub env: Env,
    pub node: NodeId,
    pub pool: BufferPool,
    pub control_tls: Option<Arc<Connector>>,
    pub replication_tls: Option<Arc<Connector>>,
    pub control_login: Option<NodeLogin>,
    pub replication_login: Option<NodeLogin>,
}

impl Dialer {
    /// Fails with `PermissionDenied`, and the reason, if either side objects to the other: a foreign cluster, say.
    pub async fn connect(&self, address: &Address, lane: Lane, cluster_id: Option<String>) -> io::Result<Link> {
        let stream = timeout(CONNECT_TIMEOUT, self.env.connect(address.clone())).await??;
        let own = Hello::new(lane.into(), self.node, cluster_id);
        timeout(HELLO_TIMEOUT, self.greet(stream, &address.host, own)).await?
    }

    async fn greet(&self, mut stream: Box<dyn Stream>, host: &str, own: Hello) -> io::Result<Link> {
        let (tls, login) = match own.lane() {
            Lane::Control => (&self.control_tls, &self.control_login),
            Lane::Replication | Lane::Transactions | Lane::Watermarks => {
                (&self.replication_tls, &self.replication_login)
            }
        };
        if let Some(tls) = tls {
            stream = tls.connect(host, stream).await?;
        }
        let mut frames = FrameReader::new(self.pool.clone(), MAX_HELLO);
        if let Some(login) = login {
            log_in(&self.env, Wire { stream: &mut *stream, frames: &mut frames }, login).await?;
        }
        let (mut reader, mut writer) = halves(stream, frames, self.pool.clone());
        writer.send(&own.to_frame()).await?;
        let not_a_node = || io::Error::new(io::ErrorKind::InvalidData, "what answered is not a Klamm node");
        let theirs = Hello::parse(&reader.next().await?).ok_or_else(not_a_node)?;
        match theirs.refusal.clone().or_else(|| own.objection_to(&theirs)) {
            Some(cause) => Err(refused(cause)),
            None => Ok(linked(theirs, reader, writer)),
        }
    }

    /// Answers a hello that arrived on a listener which serves `lane`, or no lane at all.
    pub async fn answer(&self, caller: Caller, lane: Option<Lane>, cluster_id: Option<String>) -> io::Result<Link> {
        let Caller { hello: theirs, stream, frames } = caller;
        let (reader, mut writer) = halves(stream, frames, self.pool.clone());
        let mut own = Hello::new(theirs.lane, self.node, cluster_id);
        own.refusal = match lane {
            Some(lane) if theirs.lane == i32::from(lane) => own.objection_to(&theirs),
            _ => Some(format!("this listener of node {} does not serve that traffic between nodes", self.node)),
        };
        timeout(HELLO_TIMEOUT, writer.send(&own.to_frame())).await??;
        match own.refusal {
            Some(cause) => Err(refused(cause)),
            None => Ok(linked(theirs, reader, writer)),
        }
    }

    /// Answers a hello from somebody who may not link at all, and tells it nothing about the cluster.
    pub async fn turn_away(&self, caller: Caller, cause: String) -> io::Error {
        let (_, mut writer) = halves(caller.stream, caller.frames, self.pool.clone());
        let mut own = Hello::new(caller.hello.lane, self.node, None);
        own.refusal = Some(cause.clone());
        let _ = timeout(HELLO_TIMEOUT, writer.send(&own.to_frame())).await;
        refused(cause)
    }

    /// Whether the host is up and nothing listens there. A host that is silent may still hold a live node.
    pub async fn is_refused(&self, address: &Address) -> bool {
        let attempt = timeout(CONNECT_TIMEOUT, self.env.connect(address.clone())).await;
        matches!(attempt, Ok(Err(error)) if error.kind() == io::ErrorKind::ConnectionRefused)
    }
}
