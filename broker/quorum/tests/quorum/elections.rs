use crate::world::{ELECTION, World};

fn has_other_leader(old: usize) -> impl Fn(&World) -> bool {
    move |world| world.leader().is_some_and(|leader| leader != old)
}

#[test]
fn a_dead_leader_is_replaced_without_waiting_for_a_timeout() {
    for (seed, voters) in (0..100).zip([3, 5].into_iter().cycle()) {
        let mut world = World::founded(seed, voters);
        world.commit();
        world.run(ELECTION / 100 * seed as u32);
        world.kill(0);
        let took = world.until("a new leader", has_other_leader(0));
        assert!(took < ELECTION * 6 / 10, "seed {seed} took {took:?}");
    }
}

#[test]
fn a_silent_leader_is_replaced_and_can_confirm_nothing() {
    for seed in 0..20 {
        let mut world = World::founded(seed, 3);
        world.process(0).quorum.confirm(1);
        world.run(ELECTION / 10);
        world.isolate(0);
        world.process(0).quorum.confirm(2);
        let lost = world.propose(0).unwrap();
        assert!(world.until("a new leader", has_other_leader(0)) < ELECTION * 3, "seed {seed}");
        world.blocked.clear();
        world.settle();
        assert_eq!(world.process(0).confirmed, [1]);
        assert!(!world.ledger(0).holds(lost));
    }
}

#[test]
fn a_voter_that_returns_from_isolation_or_a_restart_forces_no_election() {
    let mut world = World::founded(1, 3);
    let term = world.quorum(0).term();
    world.isolate(2);
    world.run(ELECTION * 10);
    world.blocked.clear();
    world.settle();
    world.kill(1);
    world.start(1);
    world.settle();
    assert_eq!((world.leader(), world.quorum(0).term()), (Some(0), term));
}

#[test]
fn the_lead_is_passed_to_a_voter_that_is_not_stopping() {
    for seed in 0..20 {
        let mut world = World::founded(seed, 3);
        (0..2).for_each(|node| world.process(node).quorum.begin_stopping());
        world.run(ELECTION / 2);
        let now = world.now;
        assert!(world.process(0).quorum.pass_lead(now));
        assert!(world.until("a new leader", has_other_leader(0)) < ELECTION / 2, "seed {seed}");
        assert_eq!(world.leader(), Some(2));
    }
}

#[test]
fn a_leader_whose_disk_is_stuck_makes_way() {
    let mut world = World::founded(1, 3);
    world.nodes[0].is_disk_stuck = true;
    let value = world.propose(0).unwrap();
    world.until("a new leader", has_other_leader(0));
    assert!(world.ledger(world.leader().unwrap()).holds(value));
}

#[test]
fn slow_disks_everywhere_cost_no_election() {
    let mut world = World::founded(1, 3);
    let term = world.quorum(0).term();
    world.nodes.iter_mut().for_each(|node| node.is_disk_stuck = true);
    world.propose(0).unwrap();
    world.run(ELECTION * 10);
    assert!(world.committed.is_empty());
    world.nodes.iter_mut().for_each(|node| node.is_disk_stuck = false);
    world.settle();
    assert_eq!((world.committed.len(), world.quorum(0).term()), (1, term));
}
