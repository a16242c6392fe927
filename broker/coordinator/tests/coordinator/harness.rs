//! A shard with a log and a clock of its own, and short ways to talk to it.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use bytes::Bytes;
use klamm_coordinator::{
    Allowance, Assignor, Caller, Catalog, Commit, CommittedOffset, ConsumerSettings, Entry, Identity, Loader, Notice,
    Now, Outcome, Record, Reply, Settings, Shard, Ticket, TopicPartition, TopicShape, Usage,
};
use klamm_types::{Offset, PartitionId, Timestamp, TopicId, Uuid};
use klamm_wire::ErrorCode;
use klamm_wire::messages::join_group::{JoinGroupRequest, JoinGroupRequestProtocol, JoinGroupResponse};
use klamm_wire::messages::sync_group::{SyncGroupRequest, SyncGroupRequestAssignment};

pub const GROUP: &str = "group";
pub const SESSION: u64 = 10;
pub const REBALANCE: u64 = 30;
pub const RETENTION: u64 = 3600;
pub const RETENTION_CHECK: u64 = 60;
pub const ORDERS: PartitionId = PartitionId { topic: TopicId(Uuid(1)), index: 0 };
pub const PAYMENTS: PartitionId = PartitionId { topic: TopicId(Uuid(2)), index: 0 };

pub fn named(partition: PartitionId) -> TopicPartition {
    let topic = if partition.topic == ORDERS.topic { "orders" } else { "payments" };
    TopicPartition { topic: topic.to_owned(), index: partition.index }
}

/// Two topics of six partitions, until a test changes them.
#[derive(Clone)]
pub struct Topics {
    edition: u64,
    pub shapes: BTreeMap<&'static str, TopicShape>,
}

impl Topics {
    fn new() -> Topics {
        let mut topics = Topics { edition: 0, shapes: BTreeMap::new() };
        topics.set("orders", ORDERS.topic, 6);
        topics.set("payments", PAYMENTS.topic, 6);
        topics
    }

    pub fn set(&mut self, name: &'static str, id: TopicId, partitions: i32) {
        self.edition += 1;
        self.shapes.insert(name, TopicShape { id, partitions });
    }

    pub fn remove(&mut self, id: &TopicId) {
        self.edition += 1;
        self.shapes.retain(|_, shape| shape.id != *id);
    }
}

impl Catalog for Topics {
    fn edition(&self) -> u64 {
        self.edition
    }

    fn topic(&self, name: &str) -> Option<TopicShape> {
        self.shapes.get(name).copied()
    }

    fn name_of(&self, id: TopicId) -> Option<&str> {
        self.shapes.iter().find(|(_, shape)| shape.id == id).map(|(name, _)| *name)
    }
}

pub struct World {
    pub shard: Shard,
    pub settings: Settings,
    pub now: Now,
    pub topics: Topics,
    pub log: Vec<Record>,
    pub in_flight: VecDeque<Vec<Record>>,
    /// Whether writes wait for [`World::finish_write`] instead of committing at once.
    pub holds_writes: bool,
    pub replies: BTreeMap<Ticket, Reply>,
    pub notices: Vec<Notice>,
    pub tickets: u64,
}

/// What a client knows.
#[derive(Clone, Debug)]
pub struct Client {
    pub id: String,
    pub instance: Option<String>,
    pub generation: i32,
    pub version: i16,
    pub protocols: Vec<&'static str>,
    pub topics: Vec<&'static str>,
}

impl Client {
    /// Version 3 needs no invitation, which keeps the scripts short.
    pub fn new() -> Client {
        Client {
            id: String::new(),
            instance: None,
            generation: -1,
            version: 3,
            protocols: vec!["range"],
            topics: vec!["orders"],
        }
    }

    pub fn instance(name: &str, version: i16) -> Client {
        Client { instance: Some(name.to_owned()), version, ..Client::new() }
    }

    pub fn identity(&self) -> Identity<'_> {
        Identity { member: &self.id, instance: self.instance.as_deref() }
    }

    pub fn join_request(&self) -> JoinGroupRequest {
        let mut subscription = [&[0, 1][..], &(self.topics.len() as u32).to_be_bytes()].concat();
        for topic in &self.topics {
            subscription.extend((topic.len() as u16).to_be_bytes());
            subscription.extend(topic.as_bytes());
        }
        let offer =
            |name: &&str| JoinGroupRequestProtocol { name: name.to_string(), metadata: subscription.clone().into() };
        JoinGroupRequest {
            group_id: GROUP.to_owned(),
            session_timeout_ms: SESSION as i32 * 1000,
            rebalance_timeout_ms: REBALANCE as i32 * 1000,
            member_id: self.id.clone(),
            group_instance_id: self.instance.clone(),
            protocol_type: "consumer".to_owned(),
            protocols: self.protocols.iter().map(offer).collect(),
            reason: None,
        }
    }
}

impl World {
    pub fn new() -> World {
        World::with(|_| {})
    }

    pub fn with(adjust: impl FnOnce(&mut Settings)) -> World {
        let mut settings = Settings {
            min_session_timeout: Duration::from_secs(6),
            max_session_timeout: Duration::from_secs(1800),
            initial_rebalance_delay: Duration::from_secs(3),
            max_group_size: usize::MAX,
            allowance: Allowance::of(usize::MAX),
            consumer: ConsumerSettings {
                max_size: usize::MAX,
                assignors: vec![Assignor::Uniform, Assignor::Range],
                may_upgrade: true,
                may_downgrade: true,
            },
            offsets_retention: Duration::from_secs(RETENTION),
            retention_check_interval: Duration::from_secs(RETENTION_CHECK),
            commit_timeout: Duration::from_secs(5),
            max_write_bytes: 1 << 20,
        };
        adjust(&mut settings);
        #[expect(clippy::disallowed_methods, reason = "an Instant has no other origin, and only differences matter")]
        let now = Now { instant: Instant::now(), wall: Timestamp(1_700_000_000_000) };
        World {
            shard: Loader::default().finish(settings.clone(), now),
            settings,
            now,
            topics: Topics::new(),
            log: Vec::new(),
            in_flight: VecDeque::new(),
            holds_writes: false,
            replies: BTreeMap::new(),
            notices: Vec::new(),
            tickets: 0,
        }
    }

    pub fn ask(&mut self, act: impl FnOnce(&mut Shard, Ticket, Now)) -> Ticket {
        self.tickets += 1;
        let ticket = Ticket(self.tickets);
        act(&mut self.shard, ticket, self.now);
        self.collect();
        ticket
    }

    fn collect(&mut self) {
        assert_eq!(self.shard.usage(), self.shard.recount(), "a running sum has drifted");
        let work = self.shard.take_work();
        for (ticket, reply) in work.replies {
            assert_eq!(self.replies.insert(ticket, reply), None, "{ticket:?} was answered twice");
        }
        self.notices.extend(work.notices.into_iter().map(|(_, notice)| notice));
        self.in_flight.extend(work.writes.into_iter().map(|entry| match entry {
            Entry::Plain(records) | Entry::Transactional(records, ..) => records,
            Entry::Marker(_) => Vec::new(),
        }));
        if !self.holds_writes && !self.in_flight.is_empty() {
            self.finish_write(Outcome::Committed);
        }
    }

    pub fn finish_write(&mut self, outcome: Outcome) {
        let records = self.in_flight.pop_front().expect("a write is in flight");
        if outcome == Outcome::Committed {
            self.log.extend(records);
        }
        self.shard.finish_write(outcome, self.now);
        self.collect();
    }

    /// Lets time pass, waking the shard only when it asks to be woken.
    pub fn wait(&mut self, seconds: u64) {
        let end = self.now.instant + Duration::from_secs(seconds);
        while let Some(at) = self.shard.next_deadline().filter(|at| *at <= end) {
            self.set_clock(at.max(self.now.instant));
            self.shard.expire(self.now, |id| self.topics.name_of(id));
            self.collect();
        }
        self.set_clock(end);
    }

    /// Lets time pass while `clients` send heartbeats.
    pub fn wait_with(&mut self, seconds: u64, clients: &[&Client]) {
        for _ in 0..seconds {
            for client in clients {
                self.heartbeat(client);
            }
            self.wait(1);
        }
    }

    fn set_clock(&mut self, instant: Instant) {
        self.now = Now { instant, wall: Timestamp(self.now.wall.0 + (instant - self.now.instant).as_millis() as i64) };
    }

    /// What another broker would make of the log, once it has been compacted.
    pub fn load(&self) -> Shard {
        let last: BTreeMap<&Bytes, usize> = self.log.iter().map(|record| &record.key).zip(0..).collect();
        let mut loader = Loader::default();
        for (_, record) in self.log.iter().enumerate().filter(|(at, record)| last[&record.key] == *at) {
            loader.replay(record).unwrap();
        }
        loader.finish(self.settings.clone(), self.now)
    }

    pub fn move_coordinator(&mut self) {
        self.in_flight.clear();
        self.shard = self.load();
        self.collect();
    }

    /// `None` while the request waits.
    pub fn code(&self, ticket: Ticket) -> Option<ErrorCode> {
        self.replies.get(&ticket).map(Reply::code)
    }

    /// Left alone, the shard answers every request after the `abandoned` ones, and then forgets every group.
    pub fn check_that_it_empties(&mut self, abandoned: u64) {
        self.holds_writes = false;
        self.wait(2 * RETENTION);
        for ticket in (abandoned + 1..=self.tickets).map(Ticket) {
            assert!(self.code(ticket).is_some(), "{ticket:?} was never answered");
        }
        assert_eq!((self.shard.next_deadline(), self.load().list().count()), (None, 0));
        assert_eq!(self.shard.usage(), Usage::default());
    }

    pub fn state(&self) -> String {
        self.shard.describe(GROUP).map_or("Dead".to_owned(), |group| group.group_state)
    }

    pub fn member_count(&self) -> usize {
        self.shard.describe(GROUP).map_or(0, |group| group.members.len())
    }

    pub fn join(&mut self, client: &Client) -> Ticket {
        self.join_with(&client.join_request(), client.version)
    }

    pub fn join_with(&mut self, request: &JoinGroupRequest, version: i16) -> Ticket {
        let topics = self.topics.clone();
        self.ask(|shard, ticket, now| {
            let caller = Caller {
                client_id: "client".into(),
                client_host: "/10.0.0.1".into(),
                version,
                random: Uuid(ticket.0.into()),
            };
            shard.join(ticket, request, &caller, &topics, now);
        })
    }

    /// Has the client take its id and generation from the reply.
    #[track_caller]
    pub fn joined(&self, client: &mut Client, ticket: Ticket) -> JoinGroupResponse {
        let Some(Reply::Join(response)) = self.replies.get(&ticket) else { panic!("got {:?}", self.code(ticket)) };
        client.id = response.member_id.clone();
        client.generation = response.generation_id;
        response.clone()
    }

    pub fn sync(&mut self, client: &Client, shares: &[(&str, &str)]) -> Ticket {
        let share = |(id, share): &(&str, &str)| SyncGroupRequestAssignment {
            member_id: id.to_string(),
            assignment: share.to_string().into(),
        };
        let request = SyncGroupRequest {
            group_id: GROUP.to_owned(),
            generation_id: client.generation,
            member_id: client.id.clone(),
            group_instance_id: client.instance.clone(),
            assignments: shares.iter().map(share).collect(),
            ..Default::default()
        };
        self.ask(|shard, ticket, now| shard.sync(ticket, &request, now))
    }

    #[track_caller]
    pub fn share(&self, ticket: Ticket) -> &str {
        let Some(Reply::Sync(response)) = self.replies.get(&ticket) else { panic!("got {:?}", self.code(ticket)) };
        str::from_utf8(&response.assignment).unwrap()
    }

    pub fn heartbeat(&mut self, client: &Client) -> ErrorCode {
        let heard = self.shard.heartbeat(GROUP, client.identity(), client.generation, &self.topics, self.now);
        self.collect();
        heard.err().unwrap_or_default()
    }

    pub fn leave(&mut self, client: &Client) -> ErrorCode {
        let codes = self.shard.leave(GROUP, &[client.identity()], self.now).unwrap();
        self.collect();
        codes[0]
    }

    pub fn commit(&mut self, client: &Client, partition: PartitionId, offset: i64) -> Ticket {
        self.commit_all(client, vec![(partition, self.position(offset))])
    }

    pub fn position(&self, offset: i64) -> CommittedOffset {
        CommittedOffset {
            topic_id: ORDERS.topic,
            offset: Offset(offset),
            leader_epoch: None,
            metadata: String::new(),
            committed_at: self.now.wall,
            expires_at: None,
        }
    }

    pub fn commit_all(&mut self, client: &Client, offsets: Vec<(PartitionId, CommittedOffset)>) -> Ticket {
        let generation = Some(client.generation).filter(|generation| *generation >= 0);
        let offsets = offsets.into_iter().map(|(id, at)| (named(id), CommittedOffset { topic_id: id.topic, ..at }));
        let commit = Commit { group: GROUP, member: client.identity(), generation, offsets: offsets.collect() };
        self.ask(|shard, ticket, now| shard.commit(ticket, commit, now))
    }

    pub fn offset(&self, partition: PartitionId) -> Option<i64> {
        self.shard.offsets(GROUP).get(&named(partition)).map(|committed| committed.offset.0)
    }

    pub fn delete_group(&mut self) -> Ticket {
        self.ask(|shard, ticket, now| shard.delete_group(ticket, GROUP, now))
    }

    pub fn delete_offsets(&mut self, partitions: &[PartitionId]) -> (Ticket, Vec<String>) {
        let (partitions, mut kept) = (Vec::from_iter(partitions.iter().copied().map(named)), Vec::new());
        let ticket = self.ask(|shard, ticket, now| kept.extend(shard.delete_offsets(ticket, GROUP, &partitions, now)));
        (ticket, kept)
    }

    /// Founds the group, as far as the replies to the joins. The first client leads.
    pub fn gather<const N: usize>(&mut self, mut clients: [Client; N]) -> [Client; N] {
        let tickets = clients.each_ref().map(|client| self.join(client));
        self.wait(if N == 1 { 3 } else { 6 });
        for (client, ticket) in clients.iter_mut().zip(tickets) {
            self.joined(client, ticket);
        }
        clients
    }

    /// Founds a stable group in which each client's share is its first member id.
    pub fn form<const N: usize>(&mut self, clients: [Client; N]) -> [Client; N] {
        let clients = self.gather(clients);
        let shares = clients.each_ref().map(|client| (client.id.as_str(), client.id.as_str()));
        for client in &clients {
            let ticket = self.sync(client, &shares);
            assert_eq!(self.share(ticket), client.id);
        }
        clients
    }
}
