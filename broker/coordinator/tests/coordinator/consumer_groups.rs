//! Groups that speak the consumer protocol.

use klamm_coordinator::{Commit, Outcome, Reply};
use klamm_types::{PartitionId, Producer, TopicId, Uuid};
use klamm_wire::ErrorCode;
use klamm_wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest as Request;

use crate::harness::{Client, GROUP, ORDERS, PAYMENTS, REBALANCE, RETENTION, RETENTION_CHECK, SESSION, World, named};
use crate::peers::{Peer, Share, ids};

const NONE: ErrorCode = ErrorCode::NONE;

fn pair() -> (World, Peer, Peer) {
    let mut world = World::new();
    let [a, b] = world.settle([Peer::new("a"), Peer::new("b")]);
    (world, a, b)
}

fn commit(world: &mut World, client: &Client, partition: PartitionId) -> ErrorCode {
    let ticket = world.commit(client, partition, 1);
    world.code(ticket).unwrap()
}

fn first(share: &Share) -> PartitionId {
    *share.first().unwrap()
}

fn wait_beating(world: &mut World, seconds: u64, peer: &mut Peer) {
    for _ in 0..seconds {
        assert_eq!(world.beat(peer), NONE);
        world.wait(1);
    }
}

#[test]
fn a_partition_moves_only_after_its_owner_has_let_go() {
    let mut world = World::new();
    let ([mut a], mut b) = (world.settle([Peer::new("a")]), Peer::new("b"));
    world.beat(&mut b);
    world.beat(&mut a);
    world.beat(&mut b);
    assert_eq!((a.assigned.len(), b.assigned.len(), a.epoch, b.epoch), (3, 0, 2, 3));
    assert_eq!(world.consumers().group_state, "Reconciling");
    a.obey();
    world.beat(&mut a);
    world.beat(&mut b);
    assert_eq!((a.epoch, &a.assigned | &b.assigned), (3, ids(ORDERS.topic, 0..6).collect()));
}

#[test]
fn a_steady_group_writes_nothing_and_repeats_no_assignment() {
    let (mut world, mut a, _) = pair();
    let records = world.log.len();
    world.topics.set("other", TopicId(Uuid(9)), 1);
    let ticket = world.start_beat(&mut a);
    let Reply::Heartbeat(response) = &world.replies[&ticket] else { panic!() };
    assert_eq!((&response.assignment, response.heartbeat_interval_ms, world.log.len()), (&None, 1000, records));
}

#[test]
fn a_member_that_is_silent_or_keeps_its_partitions_is_removed() {
    let (mut world, mut a, mut b) = pair();
    wait_beating(&mut world, SESSION + 1, &mut a);
    assert_eq!((a.assigned.len(), world.beat(&mut b)), (6, ErrorCode::UNKNOWN_MEMBER_ID));

    a.obey();
    for _ in 0..REBALANCE {
        assert_eq!((world.beat(&mut b), world.beat(&mut a), b.assigned.len()), (NONE, NONE, 0));
        world.wait(1);
    }
    assert_eq!((world.beat(&mut b), world.beat(&mut a), b.assigned.len()), (NONE, ErrorCode::UNKNOWN_MEMBER_ID, 6));
}

#[test]
fn a_member_that_missed_replies_catches_up_and_one_with_a_wrong_epoch_is_fenced() {
    let (mut world, mut a, b) = pair();
    world.depart(&b, -1);
    world.start_beat(&mut a);
    world.topics.set("orders", ORDERS.topic, 7);
    for _ in 0..2 {
        a.reported = None;
        world.start_beat(&mut a);
    }
    a.reported = None;
    assert_eq!((world.beat(&mut a), a.assigned.len()), (NONE, 7));
    for epoch in [1, a.epoch + 1] {
        assert_eq!(world.beat(&mut Peer { epoch, reported: None, ..a.clone() }), ErrorCode::FENCED_MEMBER_EPOCH);
    }
}

#[test]
fn a_pattern_follows_topics_that_come_grow_and_go() {
    let mut world = World::new();
    let [a] = world.settle([Peer { topics: vec!["payments"], pattern: Some("ord.*"), ..Peer::new("a") }]);
    assert_eq!(a.owned.len(), 12);
    world.topics.set("ordinals", TopicId(Uuid(3)), 2);
    world.topics.set("payments", PAYMENTS.topic, 7);
    world.topics.remove(&ORDERS.topic);
    let [a] = world.settle([a]);
    assert_eq!(a.owned, ids(PAYMENTS.topic, 0..7).chain(ids(TopicId(Uuid(3)), 0..2)).collect());
    let [a] = world.settle([Peer { pattern: None, reported: None, ..a }]);
    assert_eq!(a.owned, ids(PAYMENTS.topic, 0..7).collect());
}

#[test]
fn most_members_choose_the_assignor() {
    let mut world = World::new();
    let both = |id, assignor| Peer { topics: vec!["orders", "payments"], assignor, ..Peer::new(id) };
    let [a, _] = world.settle([both("a", None), both("b", Some("range"))]);
    assert_eq!(world.consumers().assignor_name, "range");
    assert_eq!(a.owned, ids(ORDERS.topic, 0..3).chain(ids(PAYMENTS.topic, 0..3)).collect());
    assert_eq!(world.beat(&mut both("c", Some("sticky"))), ErrorCode::UNSUPPORTED_ASSIGNOR);
}

#[test]
fn range_serves_static_members_first_and_in_the_order_of_their_instance_ids() {
    let mut world = World::new();
    world.topics.set("orders", ORDERS.topic, 3);
    let peer = |id, instance| Peer { assignor: Some("range"), ..Peer::instance(id, instance) };
    let peers = [peer("z", "pod-0"), peer("y", "pod-1"), peer("x", "pod-2"), peer("w", "pod-3"), Peer::new("a")];
    let shares = world.settle(peers).map(|peer| Vec::from_iter(peer.owned.iter().map(|id| id.index)));
    assert_eq!(shares, [vec![0], vec![1], vec![2], vec![], vec![]]);
}

#[test]
fn a_static_member_keeps_its_share_over_a_restart_and_a_move_of_the_coordinator() {
    let mut world = World::new();
    let [mut a, old] = world.settle([Peer::new("a"), Peer::instance("old", "two")]);
    assert_eq!(world.beat(&mut Peer::instance("twin", "two")), ErrorCode::UNRELEASED_INSTANCE_ID);
    world.depart(&old, -2);
    world.move_coordinator();
    wait_beating(&mut world, 3, &mut a);
    let [a, new] = world.settle([a, Peer::instance("new", "two")]);
    assert_eq!((&new.owned, new.epoch, a.epoch), (&old.owned, old.epoch, old.epoch));
    assert_eq!(world.beat(&mut old.clone()), ErrorCode::FENCED_INSTANCE_ID);

    world.depart(&new, -2);
    let mut a = a;
    wait_beating(&mut world, SESSION + 1, &mut a);
    assert_eq!(a.assigned.len(), 6);
}

#[test]
fn a_stable_group_is_the_same_after_a_move_of_its_coordinator() {
    for assignor in ["uniform", "range"] {
        let mut world = World::new();
        let peer = |id, pattern| Peer { assignor: Some(assignor), pattern, ..Peer::new(id) };
        let peers = world.settle([peer("a", None), peer("b", Some("p.*")), peer("c", Some(".*"))]);
        let (before, records) = (world.consumers(), world.log.len());
        world.move_coordinator();
        world.settle(peers);
        assert_eq!((world.consumers(), world.log.len()), (before, records));
    }
}

#[test]
fn only_members_with_news_wait_for_the_log() {
    let (mut world, mut a, _) = pair();
    world.holds_writes = true;
    let mut c = Peer { topics: vec!["payments"], ..Peer::new("c") };
    a.reported = None;
    assert_eq!(world.beat(&mut a), NONE);
    let join = world.start_beat(&mut c);
    assert_eq!(world.code(join), None);
    world.finish_write(Outcome::Refused);
    assert_eq!(world.code(join), Some(ErrorCode::COORDINATOR_NOT_AVAILABLE));

    c.reported = None;
    let join = world.start_beat(&mut c);
    world.wait(1);
    world.finish_write(Outcome::Committed);
    c.hear(&world.replies[&join]);
    assert_eq!(c.assigned.len(), 6);
}

#[test]
fn a_stuck_log_is_not_given_more_writes() {
    let (mut world, a, _) = pair();
    world.holds_writes = true;
    world.depart(&a, -1);
    world.wait(600);
    assert_eq!(world.in_flight.len(), 1);
}

#[test]
fn an_old_epoch_commits_only_what_the_member_has_held_since() {
    let (mut world, a, b) = pair();
    world.depart(&b, -1);
    let [later] = world.settle([a.clone()]);
    assert_eq!(commit(&mut world, &a.client(), first(&a.owned)), NONE);
    assert_eq!(commit(&mut world, &a.client(), first(&b.owned)), ErrorCode::STALE_MEMBER_EPOCH);
    assert_eq!(commit(&mut world, &later.client(), first(&b.owned)), NONE);
    let early = Client { generation: later.epoch + 1, ..later.client() };
    assert_eq!(commit(&mut world, &early, first(&a.owned)), ErrorCode::STALE_MEMBER_EPOCH);
    for stranger in [b.client(), Client::new()] {
        assert_eq!(commit(&mut world, &stranger, ORDERS), ErrorCode::UNKNOWN_MEMBER_ID);
    }

    let fetch = |member, epoch| world.shard.admit_fetch(GROUP, member, epoch).err().unwrap_or_default();
    assert_eq!([fetch(None, -1), fetch(Some("a"), later.epoch)], [NONE; 2]);
    assert_eq!(fetch(Some("a"), a.epoch), ErrorCode::STALE_MEMBER_EPOCH);
    assert_eq!(fetch(Some("b"), b.epoch), ErrorCode::UNKNOWN_MEMBER_ID);

    for (client, code) in [(a.client(), ErrorCode::ILLEGAL_GENERATION), (later.client(), NONE), (Client::new(), NONE)] {
        let commit = Commit {
            group: GROUP,
            member: client.identity(),
            generation: Some(client.generation).filter(|epoch| *epoch >= 0),
            offsets: [(named(first(&b.owned)), world.position(2))].into(),
        };
        let producer = (Producer { id: 1, epoch: 0 }, None);
        let ticket = world.ask(|shard, ticket, now| shard.commit_in_transaction(ticket, commit, producer, now));
        assert_eq!(world.code(ticket), Some(code));
    }
}

#[test]
fn offsets_expire_outside_the_subscription_and_then_with_the_group() {
    let mut world = World::new();
    let [mut a] = world.settle([Peer { topics: vec![], pattern: Some("ord.*"), ..Peer::new("a") }]);
    commit(&mut world, &a.client(), ORDERS);
    commit(&mut world, &a.client(), PAYMENTS);
    assert_eq!(world.delete_offsets(&[ORDERS]).1, ["orders"]);
    let deletion = world.delete_group();
    assert_eq!(world.code(deletion), Some(ErrorCode::NON_EMPTY_GROUP));
    wait_beating(&mut world, RETENTION + RETENTION_CHECK, &mut a);
    assert_eq!((world.offset(ORDERS), world.offset(PAYMENTS)), (Some(1), None));

    world.depart(&a, -1);
    world.move_coordinator();
    world.wait(RETENTION - 1);
    assert_eq!((world.offset(ORDERS), world.consumers().group_state.as_str()), (Some(1), "Empty"));
    world.wait(RETENTION_CHECK + 1);
    assert_eq!((world.shard.list().count(), world.load().list().count()), (0, 0));
}

#[test]
fn bad_heartbeats_are_refused_and_found_no_group() {
    let mut world = World::with(|settings| settings.consumer.max_size = 1);
    let join = || Peer::new("a").request();
    let invalid = [
        Request { group_id: String::new(), ..join() },
        Request { member_id: " ".into(), ..join() },
        Request { instance_id: Some(String::new()), ..join() },
        Request { rack_id: Some(String::new()), ..join() },
        Request { rebalance_timeout_ms: -1, ..join() },
        Request { topic_partitions: None, ..join() },
        Request { subscribed_topic_names: None, subscribed_topic_regex: None, ..join() },
        Request { subscribed_topic_names: Some(vec!["x".repeat(1000); 1000]), ..join() },
        Request { member_epoch: -2, ..join() },
        Request { member_epoch: -3, ..join() },
    ];
    for (index, request) in invalid.iter().enumerate() {
        let ticket = world.send(request);
        assert_eq!(world.code(ticket), Some(ErrorCode::INVALID_REQUEST), "{index}");
    }
    assert_eq!(world.beat(&mut Peer { epoch: 1, ..Peer::new("a") }), ErrorCode::GROUP_ID_NOT_FOUND);
    assert_eq!(world.shard.list().count(), 0);
    world.settle([Peer::new("a")]);
    assert_eq!(world.beat(&mut Peer::new("b")), ErrorCode::GROUP_MAX_SIZE_REACHED);
}
