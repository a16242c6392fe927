//! Links between nodes.
//!
//! A link opens with a hello that is framed like a Kafka request, so that nodes can share a listener with clients.
//! The answer is a hello too. After that both sides send plain frames, whose meaning depends on the lane.

use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use klamm_types::{Address, NodeId};
use parking_lot::Mutex;
use prost::Message;
use tokio::time::timeout;

use super::buffers::BufferPool;
use super::frames::FrameReader;
use super::login::Wire;
use super::node_login::log_in;
use super::output::{Output, Part};
use crate::config::NodeLogin;
use crate::env::{Env, Stream};
use crate::tls::Connector;

/// Stands where a Kafka request has its API key.
const HELLO_KEY: [u8; 2] = *b"KL";
/// The one version of the protocol between nodes that this build speaks.
const VERSION: u32 = 1;
const MAX_FRAME: usize = 1 << 30;
pub const MAX_HELLO: usize = 4 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const HELLO_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, prost::Enumeration)]
pub enum Lane {
    Control = 0,
    Replication = 1,
    Transactions = 2,
    Watermarks = 3,
}

#[derive(Clone, PartialEq, Message)]
pub struct Hello {
    #[prost(uint32, tag = "1")]
    oldest_version: u32,
    #[prost(uint32, tag = "2")]
    newest_version: u32,
    #[prost(enumeration = "Lane", tag = "3")]
    lane: i32,
    #[prost(int32, tag = "4")]
    node: i32,
    /// Absent until the node has learnt it from the quorum.
    #[prost(string, optional, tag = "5")]
    cluster_id: Option<String>,
    /// Why the link is refused, in an answer.
    #[prost(string, optional, tag = "6")]
    refusal: Option<String>,
}

impl Hello {
    fn new(lane: i32, node: NodeId, cluster_id: Option<String>) -> Hello {
        Hello { oldest_version: VERSION, newest_version: VERSION, lane, node: node.0, cluster_id, refusal: None }
    }

    /// `None` if the frame is something else, such as a client's request.
    pub fn parse(frame: &[u8]) -> Option<Hello> {
        Hello::decode(frame.strip_prefix(&HELLO_KEY)?).ok()
    }

    fn to_frame(&self) -> Vec<u8> {
        [&HELLO_KEY[..], &self.encode_to_vec()].concat()
    }

    fn objection_to(&self, theirs: &Hello) -> Option<String> {
        if !(theirs.oldest_version..=theirs.newest_version).contains(&VERSION) {
            return Some(format!(
                "node {} speaks versions {} to {} of the protocol between nodes, and node {} only {VERSION}",
                theirs.node, theirs.oldest_version, theirs.newest_version, self.node
            ));
        }
        match (&self.cluster_id, &theirs.cluster_id) {
            (Some(own), Some(other)) if own != other => {
                Some(format!("node {} is in cluster {other}, and node {} in cluster {own}", theirs.node, self.node))
            }
            (None, _) | (_, None) if self.lane() != Lane::Control => {
                Some("replication needs both nodes to know their cluster".to_owned())
            }
            _ => None,
        }
    }
}

pub struct Link {
    pub peer: NodeId,
    pub peer_cluster: Option<String>,
    pub reader: LinkReader,
    pub writer: LinkWriter,
}

type SharedStream = Arc<Mutex<Box<dyn Stream>>>;

pub struct LinkReader {
    stream: SharedStream,
    frames: FrameReader,
}

pub struct LinkWriter {
    stream: SharedStream,
    output: Output,
}

impl LinkReader {
    /// Gives up only when nothing at all arrives for this long: a large cluster's snapshot may take longer.
    pub async fn next_unless_silent(&mut self, patience: Duration) -> io::Result<Bytes> {
        loop {
            let arrived = self.frames.unfinished();
            match timeout(patience, self.next()).await {
                Err(_) if self.frames.unfinished() > arrived => {}
                outcome => return outcome?,
            }
        }
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> io::Result<Bytes> {
        poll_fn(|cx| self.frames.poll_frame(cx, &mut **self.stream.lock())).await
    }
}

impl LinkWriter {
    /// Sends one frame. If this is cancelled, the next call sends the rest first.
    pub async fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        let mut framed = Vec::with_capacity(4 + frame.len());
        framed.put_u32(frame.len() as u32);
        framed.put_slice(frame);
        self.output.push(Part::Bytes(framed.into()));
        self.flush().await
    }

    /// Sends `parts` as one frame, without copying them.
    pub async fn send_parts(&mut self, parts: Vec<Bytes>) -> io::Result<()> {
        let size = parts.iter().map(Buf::remaining).sum::<usize>() as u32;
        self.output.push(Part::Bytes(Bytes::copy_from_slice(&size.to_be_bytes())));
        parts.into_iter().for_each(|part| self.output.push(Part::Bytes(part)));
        self.flush().await
    }

    async fn flush(&mut self) -> io::Result<()> {
        poll_fn(|cx| self.output.poll_flush(cx, &mut **self.stream.lock())).await
    }
}

fn halves(stream: Box<dyn Stream>, frames: FrameReader, pool: BufferPool) -> (LinkReader, LinkWriter) {
    let stream = Arc::new(Mutex::new(stream));
    (LinkReader { stream: stream.clone(), frames }, LinkWriter { stream, output: Output::new(pool) })
}

fn linked(theirs: Hello, mut reader: LinkReader, writer: LinkWriter) -> Link {
    reader.frames.set_max_frame(MAX_FRAME);
    Link { peer: NodeId(theirs.node), peer_cluster: theirs.cluster_id, reader, writer }
}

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
        let own = Hello { refusal: Some(cause.clone()), ..Hello::new(caller.hello.lane, self.node, None) };
        let _ = timeout(HELLO_TIMEOUT, writer.send(&own.to_frame())).await;
        refused(cause)
    }

    /// Whether the host is up and nothing listens there. A host that is silent may still hold a live node.
    pub async fn is_refused(&self, address: &Address) -> bool {
        let attempt = timeout(CONNECT_TIMEOUT, self.env.connect(address.clone())).await;
        matches!(attempt, Ok(Err(error)) if error.kind() == io::ErrorKind::ConnectionRefused)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_frame_may_take_any_time_as_long_as_it_keeps_arriving() {
        let (patience, (near, mut far)) = (Duration::from_secs(3), tokio::io::duplex(64));
        let frames = FrameReader::new(BufferPool::default(), MAX_FRAME);
        let mut reader = LinkReader { stream: Arc::new(Mutex::new(Box::new(near))), frames };
        let trickle = async {
            for byte in [0, 0, 0, 3, 7, 8, 9, 0, 0, 0, 2, 1] {
                tokio::time::sleep(Duration::from_secs(2)).await;
                far.write_u8(byte).await.unwrap();
            }
        };
        let read = async { (reader.next_unless_silent(patience).await, reader.next_unless_silent(patience).await) };
        let ((), (whole, cut_off)) = futures::future::join(trickle, read).await;
        assert_eq!((&whole.unwrap()[..], cut_off.unwrap_err().kind()), (&[7, 8, 9][..], io::ErrorKind::TimedOut));
    }

    fn hello(lane: Lane, node: i32, cluster: Option<&str>) -> Hello {
        Hello::new(lane.into(), NodeId(node), cluster.map(str::to_owned))
    }

    #[test]
    fn a_foreign_cluster_is_refused_by_name() {
        let objection = hello(Lane::Control, 1, Some("ours")).objection_to(&hello(Lane::Control, 2, Some("theirs")));
        assert_eq!(objection.unwrap(), "node 2 is in cluster theirs, and node 1 in cluster ours");
    }

    #[test]
    fn an_empty_node_may_join_the_quorum_but_not_replicate() {
        assert!(hello(Lane::Control, 1, Some("ours")).objection_to(&hello(Lane::Control, 2, None)).is_none());
        assert!(hello(Lane::Replication, 1, Some("ours")).objection_to(&hello(Lane::Replication, 2, None)).is_some());
    }

    #[test]
    fn a_node_with_no_common_version_is_refused() {
        let newer = Hello { oldest_version: 2, newest_version: 3, ..hello(Lane::Control, 2, None) };
        assert!(hello(Lane::Control, 1, None).objection_to(&newer).unwrap().contains("versions 2 to 3"));
    }
}
