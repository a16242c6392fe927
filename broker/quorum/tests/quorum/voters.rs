use klamm_quorum::SeatError;
use klamm_types::{DirId, NodeId};

use crate::world::{ELECTION, World, address};

/// Gives or takes a seat through the leader.
pub fn seat(world: &mut World, node: usize, votes: bool) -> Result<u64, SeatError> {
    let (id, dir, now) = (world.nodes[node].id, world.nodes[node].dir, world.now);
    let leader = world.leader().ok_or(SeatError::Busy)?;
    let quorum = &mut world.process(leader).quorum;
    if votes { quorum.add_voter(id, dir, now) } else { quorum.remove_voter(id, dir, now) }
}

fn rest(world: &mut World) {
    world.settle();
    world.run(ELECTION / 2);
}

fn blocker(world: &World, node: i32) -> Option<String> {
    world.quorum(world.leader().unwrap()).stop_blocker(NodeId(node), world.now)
}

#[test]
fn a_replaced_disk_regains_its_vote_under_a_new_identity() {
    for seed in 0..12 {
        let mut world = World::founded(seed, 3);
        let (node, value) = (seed as usize % 3, world.commit());
        let old = world.quorum(node).identity();
        world.cut_power(node);
        world.replace_disk(node);
        world.start(node);
        world.settle();
        assert!(world.ledger(node).holds(value) && world.membership().member(old.id).is_none());
        assert_eq!(world.voters(), [0, 1, 2]);
    }
}

#[test]
fn a_wiped_voter_cannot_help_a_stale_one_to_the_lead() {
    let mut world = World::founded(1, 3);
    world.kill(2);
    let value = world.commit();
    (0..2).for_each(|node| world.kill(node));
    world.replace_disk(1);
    (1..3).for_each(|node| world.start(node));
    world.run(ELECTION * 20);
    assert_eq!(world.leader(), None);
    world.start(0);
    world.settle();
    assert!(world.ledger(2).holds(value));
}

#[test]
fn a_second_process_with_a_running_nodes_id_is_kept_out() {
    let mut world = World::founded(1, 3);
    let twin = world.add(0..3, Some(address(2)));
    world.nodes[twin].id = NodeId(2);
    world.start(twin);
    world.run(ELECTION * 10);
    assert!(world.quorum(twin).membership().is_none() && world.quorum(2).is_voter());
}

#[test]
fn a_plain_broker_follows_the_log_and_can_never_vote() {
    let mut world = World::founded(1, 3);
    let (value, broker) = (world.commit(), world.add(0..3, None));
    world.start(broker);
    rest(&mut world);
    assert!(world.ledger(broker).holds(value));
    assert_eq!(seat(&mut world, broker, true), Err(SeatError::NotReady(NodeId(3))));
}

#[test]
fn a_quorum_grows_from_one_voter_and_then_loses_its_founder() {
    for seed in 0..10 {
        let mut world = World::founded(seed, 1);
        let value = world.commit();
        for node in 1..4 {
            world.add([0, node], Some(address(node)));
            world.start(node);
            rest(&mut world);
            assert!(!world.quorum(node).is_voter());
            seat(&mut world, node, true).unwrap();
            rest(&mut world);
        }
        seat(&mut world, 0, false).unwrap();
        rest(&mut world);
        assert_eq!(world.voters(), [1, 2, 3]);
        (0..2).for_each(|node| world.kill(node));
        world.commit();
        assert!(world.ledger(3).holds(value));
    }
}

#[test]
fn changes_that_are_pointless_or_unsafe_are_refused() {
    let mut world = World::founded(1, 3);
    rest(&mut world);
    assert_eq!(seat(&mut world, 1, true), Err(SeatError::AlreadyVoter(NodeId(1))));
    let now = world.now;
    let wrong_disk = world.process(0).quorum.remove_voter(NodeId(1), DirId::default(), now);
    assert_eq!(wrong_disk, Err(SeatError::NotVoter(NodeId(1))));
    world.kill(2);
    assert_eq!(seat(&mut world, 1, false), Err(SeatError::Needed(NodeId(1))));
    seat(&mut world, 2, false).unwrap();
    rest(&mut world);
    assert_eq!(world.voters(), [0, 1]);

    let mut alone = World::founded(1, 1);
    assert_eq!(seat(&mut alone, 0, false), Err(SeatError::Needed(NodeId(0))));
}

#[test]
fn a_voter_may_stop_only_while_a_majority_of_others_is_caught_up() {
    let mut world = World::founded(1, 3);
    rest(&mut world);
    assert_eq!((0..3).filter_map(|node| blocker(&world, node)).count(), 0);
    world.isolate(2);
    world.run(ELECTION * 2);
    assert!(blocker(&world, 0).is_some() && blocker(&world, 1).is_some());
    assert_eq!(blocker(&world, 2), None);
}

#[test]
fn a_healthy_quorum_of_one_or_two_can_still_be_restarted() {
    for voters in [1, 2] {
        let mut world = World::founded(1, voters);
        rest(&mut world);
        assert_eq!(blocker(&world, 0), None);
    }
}
