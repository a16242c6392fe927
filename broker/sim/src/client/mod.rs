//! Clients that speak Kafka's protocol, and write down what they see.

mod admin;
mod committer;
mod consumer;
mod member;
mod producer;
pub mod records;
mod transactor;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use klamm_wire::messages::metadata::{MetadataRequest, MetadataRequestTopic};
use klamm_wire::{ErrorCode, Request, decode_response, encode_request};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

pub use self::committer::GROUP;
pub use self::member::{GroupProtocol, Member, SESSION};
pub use self::producer::{Entry, Producer};
pub use self::transactor::{Protocol, Transactor};
use crate::cluster::Cluster;
use crate::rng::Rng;
use crate::world::{CLIENTS, Lane, MachineId, Millis, Socket};

/// No answer is older than this when a client acts on it.
pub const PATIENCE: Millis = 2_500;
/// Stands for every way in which no answer comes.
pub const NO_ANSWER: ErrorCode = ErrorCode::NETWORK_EXCEPTION;

pub type Outcome<T = ()> = Result<T, ErrorCode>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leader {
    pub node: MachineId,
    pub epoch: i32,
}

/// Each client has metadata of its own, so some still write to an old leader while others use the new.
pub struct Client {
    cluster: Cluster,
    rng: Rng,
    connection: Option<(MachineId, Socket)>,
    /// With whether the last request to it worked.
    leaders: BTreeMap<&'static str, (Leader, bool)>,
    backoff: Millis,
}

fn checked(code: ErrorCode) -> Outcome {
    if code.is_error() { Err(code) } else { Ok(()) }
}

async fn patiently<T>(io: impl Future<Output = io::Result<T>>) -> Outcome<T> {
    timeout(Duration::from_millis(PATIENCE), io).await.ok().and_then(Result::ok).ok_or(NO_ANSWER)
}

impl Client {
    pub fn new(cluster: &Cluster) -> Client {
        let rng = cluster.world.enter().rng.fork();
        Client { cluster: cluster.clone(), rng, connection: None, leaders: BTreeMap::new(), backoff: 0 }
    }

    async fn send<R: Request>(&mut self, node: MachineId, version: i16, request: &R) -> Outcome {
        let open = self.connection.take().filter(|(to, _)| *to == node);
        let socket = patiently(async {
            let mut socket = match open {
                Some((_, socket)) => socket,
                None => {
                    Socket::connect(self.cluster.world.clone(), Arc::default(), CLIENTS, (node, Lane::Client)).await?
                }
            };
            socket.write_all(&encode_request(0, "sim", version, request)).await.map(|()| socket)
        });
        self.connection = Some((node, socket.await?));
        Ok(())
    }

    async fn receive<R: Request>(&mut self, version: i16) -> Outcome<R::Response> {
        let (node, mut socket) = self.connection.take().ok_or(NO_ANSWER)?;
        let frame = patiently(async {
            let mut frame = vec![0; socket.read_u32().await? as usize];
            socket.read_exact(&mut frame).await.map(|_| frame)
        });
        let (_, response) = decode_response::<R>(frame.await?.into(), version).expect("a well-formed response");
        self.connection = Some((node, socket));
        Ok(response)
    }

    async fn call<R: Request>(&mut self, node: MachineId, version: i16, request: R) -> Outcome<R::Response> {
        self.send(node, version, &request).await?;
        self.receive::<R>(version).await
    }

    fn any_broker(&mut self) -> MachineId {
        self.rng.pick(&self.cluster.setup.brokers())
    }

    /// Like a real client, it never goes back to an older epoch.
    pub async fn leader(&mut self, topic: &'static str) -> Leader {
        loop {
            let known = self.leaders.get(topic).copied();
            if let Some((leader, true)) = known {
                return leader;
            }
            self.back_off().await;
            let topics = Some(vec![MetadataRequestTopic { name: Some(topic.into()), ..Default::default() }]);
            let request = MetadataRequest { topics, allow_auto_topic_creation: false, ..Default::default() };
            let node = self.any_broker();
            if let Ok(response) = self.call(node, 12, request).await
                && let Some(partition) = response.topics.first().and_then(|topic| topic.partitions.first())
                && let Ok(node) = usize::try_from(partition.leader_id)
                && known.is_none_or(|(leader, _)| leader.epoch <= partition.leader_epoch)
            {
                self.leaders.insert(topic, (Leader { node, epoch: partition.leader_epoch }, true));
            }
        }
    }

    async fn back_off(&mut self) {
        let pause = self.rng.within(self.backoff / 2..=self.backoff);
        self.backoff = (self.backoff * 3 + 10).min(1_200);
        self.cluster.world.sleep(pause).await;
    }

    /// After a failure, the leader is looked up again.
    fn note<T>(&mut self, topic: &'static str, outcome: Outcome<T>) -> Outcome<T> {
        match &outcome {
            Ok(_) => self.backoff = 0,
            Err(_) => drop(self.leaders.entry(topic).and_modify(|(_, works)| *works = false)),
        }
        outcome
    }

    async fn rest(&mut self, longest: Millis) {
        let pause = self.rng.within(0..=longest);
        self.cluster.rest(pause).await;
    }
}
