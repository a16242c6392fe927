//! Consumers that own partitions: one for the consumer protocol, and the bytes that a classic one sends.

use std::collections::BTreeSet;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use klamm_coordinator::{Caller, Catalog, Heartbeat, Matched, Pattern, Reply, Ticket, Timing};
use klamm_types::{PartitionId, TopicId, Uuid};
use klamm_wire::ErrorCode;
use klamm_wire::messages::consumer_group_describe::DescribedGroup;
use klamm_wire::messages::consumer_group_heartbeat::{ConsumerGroupHeartbeatRequest, TopicPartitions};

use crate::harness::{Client, GROUP, REBALANCE, SESSION, Topics, World};

pub type Share = BTreeSet<PartitionId>;

#[derive(Clone, Debug)]
pub struct Peer {
    pub id: String,
    pub instance: Option<String>,
    pub epoch: i32,
    pub topics: Vec<&'static str>,
    pub pattern: Option<&'static str>,
    pub assignor: Option<&'static str>,
    /// What it was last told to have, and what it has.
    pub assigned: Share,
    pub owned: Share,
    /// What the coordinator knows that it owns. `None` makes it repeat everything.
    pub reported: Option<Share>,
}

impl Peer {
    pub fn new(id: &str) -> Peer {
        Peer {
            id: id.to_owned(),
            instance: None,
            epoch: 0,
            topics: vec!["orders"],
            pattern: None,
            assignor: None,
            assigned: Share::new(),
            owned: Share::new(),
            reported: None,
        }
    }

    pub fn instance(id: &str, instance: &str) -> Peer {
        Peer { instance: Some(instance.to_owned()), ..Peer::new(id) }
    }

    /// Leaves out what has not changed, as real clients do.
    pub fn request(&self) -> ConsumerGroupHeartbeatRequest {
        let is_full = self.reported.is_none();
        let owned = self.owned.iter().map(|id| TopicPartitions { topic_id: id.topic.0, partitions: vec![id.index] });
        ConsumerGroupHeartbeatRequest {
            group_id: GROUP.to_owned(),
            member_id: self.id.clone(),
            member_epoch: self.epoch,
            instance_id: self.instance.clone(),
            rack_id: None,
            rebalance_timeout_ms: if is_full { REBALANCE as i32 * 1000 } else { -1 },
            subscribed_topic_names: is_full.then(|| self.topics.iter().map(|name| name.to_string()).collect()),
            subscribed_topic_regex: is_full.then(|| self.pattern.unwrap_or_default().to_owned()),
            server_assignor: self.assignor.filter(|_| is_full).map(str::to_owned),
            topic_partitions: (self.reported.as_ref() != Some(&self.owned)).then(|| owned.collect()),
        }
    }

    pub fn hear(&mut self, reply: &Reply) {
        match reply {
            Reply::Heartbeat(response) if !response.error_code.is_error() => {
                self.epoch = response.member_epoch;
                if let Some(assignment) = &response.assignment {
                    let topics = assignment.topic_partitions.iter();
                    self.assigned =
                        topics.flat_map(|topic| ids(TopicId(topic.topic_id), topic.partitions.clone())).collect();
                }
            }
            _ if reply.code() == ErrorCode::COORDINATOR_NOT_AVAILABLE => self.reported = None,
            _ => (self.epoch, self.assigned, self.owned, self.reported) = Default::default(),
        }
    }

    pub fn obey(&mut self) {
        self.owned = self.assigned.clone();
    }

    /// For commits.
    pub fn client(&self) -> Client {
        Client { id: self.id.clone(), instance: self.instance.clone(), generation: self.epoch, ..Client::new() }
    }
}

impl World {
    pub fn send(&mut self, request: &ConsumerGroupHeartbeatRequest) -> Ticket {
        let topics = self.topics.clone();
        self.ask(|shard, ticket, now| {
            let matched = shard.pattern_to_match(request, topics.edition()).map(|pattern| {
                let mut pattern = Pattern::new(&pattern).unwrap();
                let names = topics.shapes.keys().filter(|name| pattern.matches(name).unwrap());
                Matched { edition: topics.edition(), topics: names.map(|name| name.to_string()).collect() }
            });
            let caller =
                Caller { client_id: "client".into(), client_host: "/10.0.0.1".into(), version: 1, random: Uuid(1) };
            let timing =
                Timing { session_timeout: Duration::from_secs(SESSION), heartbeat_interval: Duration::from_secs(1) };
            shard.consumer_heartbeat(ticket, Heartbeat { request, caller: &caller, timing, matched }, &topics, now);
        })
    }

    pub fn start_beat(&mut self, peer: &mut Peer) -> Ticket {
        let ticket = self.send(&peer.request());
        peer.reported = Some(peer.owned.clone());
        ticket
    }

    /// One heartbeat and its reply. The peer does not act on a new assignment yet.
    #[track_caller]
    pub fn beat(&mut self, peer: &mut Peer) -> ErrorCode {
        let ticket = self.start_beat(peer);
        peer.hear(&self.replies[&ticket]);
        self.replies[&ticket].code()
    }

    #[track_caller]
    pub fn settle<const N: usize>(&mut self, mut peers: [Peer; N]) -> [Peer; N] {
        for _ in 0..4 {
            for peer in &mut peers {
                assert_eq!(self.beat(peer), ErrorCode::NONE);
                peer.obey();
            }
        }
        assert_eq!(self.consumers().group_state, "Stable");
        peers
    }

    pub fn depart(&mut self, peer: &Peer, member_epoch: i32) -> Ticket {
        self.send(&ConsumerGroupHeartbeatRequest { member_epoch, ..peer.request() })
    }

    #[track_caller]
    pub fn consumers(&self) -> DescribedGroup {
        self.shard.describe_consumers(GROUP, &self.topics).expect("it is a consumer group")
    }
}

pub fn ids(topic: TopicId, indexes: impl IntoIterator<Item = i32>) -> impl Iterator<Item = PartitionId> {
    indexes.into_iter().map(move |index| PartitionId { topic, index })
}

/// Version 1.
pub fn subscription(topic: &str, owned: &Share, topics: &Topics) -> Bytes {
    let mut bytes = vec![0, 1, 0, 0, 0, 1];
    bytes.put_u16(topic.len() as u16);
    bytes.put_slice(topic.as_bytes());
    bytes.put_i32(-1);
    put_share(&mut bytes, owned, topics);
    bytes.into()
}

pub fn owned_in(mut subscription: &[u8], topics: &Topics) -> Share {
    subscription.advance(6);
    let len = subscription.get_u16();
    take_share(&subscription[usize::from(len) + 4..], topics)
}

pub fn assignment(share: &Share, topics: &Topics) -> Bytes {
    let mut bytes = vec![0, 1];
    put_share(&mut bytes, share, topics);
    bytes.put_i32(-1);
    bytes.into()
}

pub fn assigned_in(assignment: &[u8], topics: &Topics) -> Share {
    take_share(&assignment[2..], topics)
}

fn put_share(bytes: &mut Vec<u8>, share: &Share, topics: &Topics) {
    bytes.put_u32(share.len() as u32);
    for id in share {
        let name = topics.name_of(id.topic).unwrap();
        bytes.put_u16(name.len() as u16);
        bytes.put_slice(name.as_bytes());
        bytes.put_u32(1);
        bytes.put_i32(id.index);
    }
}

fn take_share(mut bytes: &[u8], topics: &Topics) -> Share {
    let mut share = Share::new();
    for _ in 0..bytes.get_u32() {
        let len = bytes.get_u16();
        let name = str::from_utf8(bytes.split_off(..usize::from(len)).unwrap()).unwrap();
        share.extend(ids(topics.shapes[name].id, (0..bytes.get_u32()).map(|_| bytes.get_i32())));
    }
    share
}
