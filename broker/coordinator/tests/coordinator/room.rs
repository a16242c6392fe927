//! Groups on a node that is short of memory. The harness compares the running sums with a recount after every call.

use klamm_coordinator::{
    Allowance, Commit, CommittedOffset, Identity, Notice, Outcome, Ticket, TopicPartition, Usage, transactions,
};
use klamm_types::{LeaderEpoch, Marker, PartitionId, Producer, Verdict};
use klamm_wire::ErrorCode;
use klamm_wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest;
use klamm_wire::messages::join_group::{JoinGroupRequest, JoinGroupRequestProtocol};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::harness::{Client, GROUP, ORDERS, PAYMENTS, RETENTION, RETENTION_CHECK, World};
use crate::heap::bytes_held_by;
use crate::peers::Peer;

const KIB: usize = 1 << 10;
const SMALL: usize = 256 * KIB;
const NONE: Option<ErrorCode> = Some(ErrorCode::NONE);
const REFUSED: Option<ErrorCode> = Some(ErrorCode::POLICY_VIOLATION);

/// What a greedy client may send. The numbers are lengths, or pick a name.
#[derive(Clone, Copy, Debug)]
enum Grab {
    Join { version: i16, protocols: usize, metadata: usize, instance: Option<usize> },
    Subscribe { member: usize, id: usize, topics: usize, pattern: bool },
    Commit { first: i32, count: i32, metadata: usize, producer: Option<i64> },
}

impl World {
    fn within(bytes: usize) -> World {
        World::with(|settings| settings.allowance = Allowance::of(bytes))
    }

    /// The node's other shards take all that is left, and more.
    fn fill(&mut self) {
        self.settings.allowance.elsewhere.lasting = self.settings.allowance.bytes;
        self.shard.set_allowance(self.settings.allowance);
    }

    fn grab(&mut self, group: &str, grab: Grab) -> Ticket {
        let group_id = group.to_owned();
        match grab {
            Grab::Join { version, protocols, metadata, instance } => {
                let mut request = JoinGroupRequest { group_id, ..Client::new().join_request() };
                let offer = |n| JoinGroupRequestProtocol { name: format!("{n}"), metadata: vec![0; metadata].into() };
                request.protocols.extend((0..protocols).map(offer));
                request.group_instance_id = instance.map(|len| "i".repeat(1 + len));
                self.join_with(&request, version)
            }
            Grab::Subscribe { member, id, topics, pattern } => {
                let names = (0..topics).map(|n| format!("{member}-{n}")).chain(["orders".to_owned()]);
                self.send(&ConsumerGroupHeartbeatRequest {
                    group_id,
                    subscribed_topic_names: Some(names.collect()),
                    subscribed_topic_regex: pattern.then(|| "pay.*".to_owned()),
                    ..Peer::new(&format!("{member}{}", "m".repeat(id))).request()
                })
            }
            Grab::Commit { first, count, metadata, producer } => {
                let offset = CommittedOffset { metadata: "m".repeat(metadata), ..self.position(1) };
                let offsets = (first..first + count).map(|index| TopicPartition { topic: "orders".to_owned(), index });
                let (member, offsets) =
                    (Identity { member: "", instance: None }, offsets.map(|it| (it, offset.clone())));
                let commit = Commit { group, member, generation: None, offsets: offsets.collect() };
                self.ask(|shard, ticket, now| match producer {
                    Some(id) => shard.commit_in_transaction(ticket, commit, (Producer { id, epoch: 0 }, None), now),
                    None => shard.commit(ticket, commit, now),
                })
            }
        }
    }

    fn try_to(&mut self, group: &str, grab: Grab) -> Option<ErrorCode> {
        let ticket = self.grab(group, grab);
        self.code(ticket)
    }

    fn end_transaction(&mut self, id: i64, verdict: Verdict) -> Ticket {
        let marker =
            Marker { producer: Producer { id, epoch: 0 }, verdict, coordinator: LeaderEpoch(0), is_bumped: false };
        self.ask(|shard, ticket, now| shard.end_transaction(ticket, marker, now))
    }
}

fn offsets(first: i32, count: i32) -> Grab {
    Grab::Commit { first, count, metadata: 0, producer: None }
}

#[test]
fn each_kind_of_state_ends_at_the_allowance_and_takes_no_more_than_it_weighs() {
    let join = |version, protocols, metadata, instance| Grab::Join { version, protocols, metadata, instance };
    let grabs: [&dyn Fn(usize) -> Grab; 12] = [
        &|_| join(3, 0, 0, None),
        &|_| join(9, 0, 0, None),
        &|_| join(3, 100, 1, None),
        &|_| join(3, 1, 10 * KIB, None),
        &|n| join(9, 0, 0, Some(KIB + n)),
        &|member| Grab::Subscribe { member, id: 0, topics: 0, pattern: false },
        &|member| Grab::Subscribe { member, id: 2 * KIB, topics: 0, pattern: true },
        &|member| Grab::Subscribe { member, id: 0, topics: 50, pattern: false },
        &|n| offsets(n as i32, 1),
        &|n| offsets(20 * n as i32, 20),
        &|n| Grab::Commit { first: n as i32, count: 1, metadata: 4 * KIB, producer: None },
        &|n| Grab::Commit { first: 0, count: 3, metadata: 0, producer: Some(n as i64) },
    ];
    let groups: [&dyn Fn(usize) -> String; 3] = [&|_| "one".to_owned(), &|n| n.to_string(), &|n| format!("{n:4000}")];
    for (grab, group) in grabs.iter().flat_map(|grab| groups.map(|group| (grab, group))) {
        let mut world = World::within(SMALL);
        world.topics.set("orders", ORDERS.topic, 100);
        let taken = (0..5000).find(|&n| world.try_to(&group(n), grab(n)) == REFUSED);
        assert!(taken > Some(0), "{:?}", grab(0));
        assert!(matches!(world.notices.last(), Some(Notice::NoRoom { .. })));
        let (charged, held) = (world.shard.usage().lasting, bytes_held_by(world.shard));
        // The shard's own maps have their first nodes too.
        assert!(held <= charged + 8 * KIB && charged <= SMALL, "{:?} holds {held} of {charged}", grab(0));
    }
}

#[test]
fn transactional_ids_end_at_the_allowance_and_take_no_more_than_they_weigh() {
    let (allowance, now) = (Allowance::of(SMALL), World::new().now);
    let timeout = std::time::Duration::from_secs(60);
    for width in [10, 4000] {
        let settings = transactions::Settings { id_expiry: timeout, allowance, max_write_bytes: usize::MAX };
        let mut shard = transactions::Loader::default().finish(settings, now);
        for n in 0..1000 {
            shard.ask(
                Ticket(0),
                &format!("{n:width$}"),
                transactions::Ask::Init { timeout, resuming: None },
                Some(n),
                now,
            );
            shard.take_work().writes.iter().for_each(|_| shard.finish_write(Outcome::Committed, now));
        }
        shard.take_work();
        let (charged, count) = (shard.usage().lasting, shard.list().count());
        assert!((1..1000).contains(&count) && charged <= SMALL / 2 && bytes_held_by(shard) <= charged);
    }
}

#[test]
fn one_greedy_group_leaves_room_for_others_and_many_leave_room_for_those_that_exist() {
    let mut world = World::within(SMALL);
    assert!((0..1000).any(|n| world.try_to("greedy", offsets(n, 1)) == REFUSED));
    assert_eq!(world.try_to(GROUP, offsets(0, 1)), NONE);
    let mut world = World::within(SMALL);
    assert!((0..1000).any(|n| world.try_to(&n.to_string(), offsets(0, 1)) == REFUSED));
    assert_eq!(world.try_to("0", offsets(0, 30)), NONE);
    world.ask(|shard, ticket, now| shard.delete_group(ticket, "0", now));
    assert_eq!(world.try_to("another", offsets(0, 1)), NONE);
}

#[test]
fn a_classic_group_goes_on_when_the_node_is_full() {
    let mut world = World::within(SMALL);
    let [mut leader, mut other] = world.form([Client::new(), Client::new()]);
    world.commit(&leader, ORDERS, 0);
    world.fill();
    for round in 1..20 {
        // A restart, a longer subscription, and at times a new coordinator.
        assert_eq!(world.leave(&other), ErrorCode::NONE);
        (other, leader.topics) = (Client::new(), vec!["orders", "payments"]);
        let tickets = [world.join(&other), world.join(&leader)];
        world.joined(&mut other, tickets[0]);
        world.joined(&mut leader, tickets[1]);
        let sync = world.sync(&leader, &[(&leader.id, "first"), (&other.id, "second")]);
        world.sync(&other, &[]);
        let commit = world.commit(&leader, ORDERS, round);
        assert_eq!((world.share(sync), world.code(commit)), ("first", NONE));
        world.wait_with(RETENTION_CHECK / 2, &[&leader, &other]);
        if round % 5 == 0 {
            world.move_coordinator();
        }
    }
    let large = Grab::Join { version: 3, protocols: 1, metadata: 8 * KIB, instance: None };
    assert_eq!((world.try_to(GROUP, large), world.state().as_str()), (REFUSED, "Stable"));
}

#[test]
fn an_assignment_without_room_is_refused_and_a_smaller_one_is_taken() {
    let mut world = World::within(SMALL);
    let [leader] = world.gather([Client::new()]);
    let tickets = [SMALL, 10].map(|len| world.sync(&leader, &[(&leader.id, &"x".repeat(len))]));
    assert_eq!(tickets.map(|ticket| world.code(ticket)), [REFUSED, NONE]);
}

#[test]
fn a_member_that_could_never_be_stored_is_refused_without_a_rebalance() {
    let mut world = World::with(|settings| settings.max_write_bytes = KIB);
    world.form([Client::new()]);
    let code = world.try_to(GROUP, Grab::Join { version: 3, protocols: 1, metadata: KIB, instance: None });
    assert_eq!((code, world.state().as_str()), (Some(ErrorCode::MESSAGE_TOO_LARGE), "Stable"));
}

#[test]
fn a_consumer_group_goes_on_when_the_node_is_full() {
    let mut world = World::within(SMALL);
    let patterned = Peer { topics: vec![], pattern: Some(".*"), ..Peer::new("a") };
    let [mut first, mut second] = world.settle([patterned, Peer::new("b")]);
    world.fill();
    for round in 0..10 {
        world.depart(&second, -1);
        [first, second] = world.settle([first, Peer::new(&format!("b{round}"))]);
        assert_eq!(first.owned.len() + second.owned.len(), 12);
        world.move_coordinator();
    }
    let code = world.try_to(GROUP, Grab::Subscribe { member: 0, id: 0, topics: 100, pattern: false });
    assert_eq!((code, world.consumers().members.len()), (REFUSED, 2));
}

#[test]
fn a_group_whose_topics_outgrow_the_room_keeps_its_partitions_until_there_is_more() {
    let mut world = World::within(4 * SMALL);
    let mut peers = world.settle([Peer { topics: vec![], pattern: Some("o.*"), ..Peer::new("a") }, Peer::new("b")]);
    let owned = |peers: &[Peer; 2]| peers.iter().map(|peer| peer.owned.len()).sum::<usize>();
    world.fill();
    world.topics.set("orders", ORDERS.topic, 500);
    world.topics.set("other", klamm_types::TopicId(klamm_types::Uuid(3)), 500);
    for _ in 0..2 {
        peers = world.settle(peers);
        assert_eq!(owned(&peers), 6);
        world.move_coordinator();
    }
    assert!(world.notices.contains(&Notice::NoRoom { what: "more partitions" }));
    world.shard.set_allowance(Allowance::of(4 * SMALL));
    assert_eq!(owned(&world.settle(peers)), 1000);
}

#[test]
fn a_classic_group_without_room_to_change_its_protocol_stays_as_it_is() {
    let mut world = World::within(SMALL);
    world.topics.set("orders", ORDERS.topic, 5000);
    let [leader] = world.gather([Client::new()]);
    world.sync(&leader, &[]);
    let mut newcomer = Peer { topics: vec!["payments"], ..Peer::new("a") };
    assert_eq!((world.beat(&mut newcomer), world.state().as_str()), (ErrorCode::GROUP_ID_NOT_FOUND, "Stable"));
}

#[test]
fn a_node_that_takes_on_more_than_its_allowance_serves_all_of_it() {
    let mut world = World::new();
    world.grab(GROUP, offsets(0, 500));
    world.settings.allowance = Allowance::of(KIB);
    world.move_coordinator();
    assert_eq!(world.shard.offsets(GROUP).len(), 500);
    assert_eq!([offsets(0, 500), offsets(500, 1)].map(|grab| world.try_to(GROUP, grab)), [NONE, REFUSED]);
    let within = |first, producer| Grab::Commit { first, count: 500, metadata: 0, producer: Some(producer) };
    for producer in 0..3 {
        let grabs = [within(1, producer), within(0, producer), within(0, 9)];
        assert_eq!(grabs.map(|grab| world.try_to(GROUP, grab)), [REFUSED, NONE, REFUSED]);
        world.end_transaction(producer, Verdict::Commit);
    }
    let (offsets, _) = world.delete_offsets(&[ORDERS]);
    let group = world.delete_group();
    assert_eq!(([offsets, group].map(|it| world.code(it)), world.shard.usage()), ([NONE; 2], Usage::default()));
}

#[test]
fn a_group_that_never_reached_the_log_can_be_deleted() {
    let mut world = World::new();
    world.holds_writes = true;
    let mut peer = Peer::new("a");
    world.start_beat(&mut peer);
    world.depart(&peer, -1);
    world.finish_write(Outcome::Refused);
    world.holds_writes = false;
    let deleted = world.delete_group();
    assert_eq!((world.code(deleted), world.shard.usage()), (NONE, Usage::default()));
}

#[test]
fn room_that_a_group_no_longer_needs_is_given_back() {
    let mut world = World::within(SMALL);
    world.grab(GROUP, offsets(0, 300));
    world.delete_offsets(&Vec::from_iter((1..300).map(|index| PartitionId { index, ..ORDERS })));
    assert_eq!(world.try_to("another", offsets(0, 300)), REFUSED);
    world.wait(2 * RETENTION_CHECK);
    assert_eq!(world.try_to("another", offsets(0, 300)), NONE);
}

#[test]
fn writes_queue_only_so_far_and_small_ones_pass_large_ones() {
    let mut world = World::within(16 * SMALL);
    let large = Grab::Commit { first: 0, count: 20, metadata: 4 * KIB, producer: None };
    world.grab("large", large);
    let [member] = world.form([Client::instance("static", 9)]);
    world.holds_writes = true;
    let retry = Some(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
    assert!((0..10).any(|_| world.try_to("large", large) == retry));
    let small = world.commit(&member, PAYMENTS, 1);
    for _ in 0..2000 {
        world.join(&Client::instance("static", 9));
        world.ask(|shard, ticket, now| shard.delete_group(ticket, "large", now));
    }
    assert!(world.shard.usage().passing < 4 * SMALL + 4 * KIB, "{:?}", world.shard.usage());
    world.holds_writes = false;
    world.finish_write(Outcome::Committed);
    assert_eq!((world.code(small), world.shard.usage().passing), (NONE, 0));
}

#[test]
fn a_large_group_fits_the_allowance_of_a_container_of_128_mib() {
    let (members, partitions) = (200, 2000);
    let mut world = World::within(8 << 20);
    world.topics.set("orders", ORDERS.topic, partitions);
    assert_eq!(world.try_to(GROUP, offsets(0, partitions)), NONE);
    for n in 0..members {
        assert_eq!(world.beat(&mut Peer::new(&format!("{n:036}"))), ErrorCode::NONE);
    }
    assert_eq!(world.try_to("another", offsets(0, partitions)), NONE);
}

#[derive(Clone, Debug)]
enum Event {
    Grab(usize, Grab),
    End(i64, Verdict),
    Delete(usize),
    Grow,
    FinishWrite(Outcome),
    Wait(u64),
}

fn event() -> impl Strategy<Value = Event> {
    let join = (3..10i16, 0..4usize, 0..4 * KIB, prop::option::of(0..3usize))
        .prop_map(|(version, protocols, metadata, instance)| Grab::Join { version, protocols, metadata, instance });
    let subscribe = (0..4usize, 0..2usize, 0..60usize, prop::bool::weighted(0.1))
        .prop_map(|(member, id, topics, pattern)| Grab::Subscribe { member, id, topics, pattern });
    let commit = (0..40, 1..10, 0..KIB, prop::option::of(0..3i64))
        .prop_map(|(first, count, metadata, producer)| Grab::Commit { first, count, metadata, producer });
    let verdict = prop::sample::select(vec![Verdict::Commit, Verdict::Abort]);
    prop_oneof![
        20 => (0..8usize, prop_oneof![join, subscribe, commit]).prop_map(|(group, grab)| Event::Grab(group, grab)),
        2 => (0..3i64, verdict).prop_map(|(id, it)| Event::End(id, it)),
        2 => (0..8usize).prop_map(Event::Delete),
        1 => Just(Event::Grow),
        16 => Just(Event::FinishWrite(Outcome::Committed)),
        1 => Just(Event::FinishWrite(Outcome::Refused)),
        2 => prop::sample::select(vec![1, 1, 4, RETENTION_CHECK]).prop_map(Event::Wait),
    ]
}

fn config() -> Config {
    Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_history_stays_near_the_allowance_and_gives_all_of_it_back(events in prop::collection::vec(event(), 0..300)) {
        let mut world = World::within(SMALL);
        world.holds_writes = true;
        let name = |group: usize| "g".repeat(1 + 50 * group);
        for event in events {
            match event {
                Event::Grab(group, grab) => _ = world.grab(&name(group), grab),
                Event::End(producer, verdict) => _ = world.end_transaction(producer, verdict),
                Event::Delete(at) => _ = world.ask(|shard, ticket, now| shard.delete_group(ticket, &name(at), now)),
                Event::Grow => world.topics.set("orders", ORDERS.topic, world.topics.shapes["orders"].partitions + 100),
                Event::FinishWrite(_) if world.in_flight.is_empty() => {}
                Event::FinishWrite(outcome) => world.finish_write(outcome),
                Event::Wait(seconds) => world.wait(seconds),
            }
            prop_assert!(world.shard.usage().lasting <= SMALL, "{:?}", world.shard.usage());
        }
        world.holds_writes = false;
        world.wait(10);
        world.ask(|_, _, _| ());
        (0..3).for_each(|producer| _ = world.end_transaction(producer, Verdict::Abort));
        world.wait(2 * RETENTION);
        prop_assert_eq!(world.shard.usage(), Usage::default());
    }
}
