use klamm_quorum::Fault;

use crate::world::{ELECTION, World, address};

#[test]
fn the_lowest_voter_founds_and_all_the_others_are_promoted() {
    for (seed, voters) in (0..20).zip([1, 2, 3, 5].into_iter().cycle()) {
        let mut world = World::founded(seed, voters);
        assert_eq!(world.leader(), Some(0));
        assert_eq!(world.voters().len(), voters);
        world.commit();
    }
}

#[test]
fn nothing_is_founded_until_every_voter_has_answered() {
    let mut world = World::new(1, 3);
    (0..2).for_each(|node| world.start(node));
    world.run(ELECTION * 10);
    assert!(world.quorum(0).membership().is_none());
    assert!(world.quorum(0).obstacle(world.now).unwrap().ends_with("these voters answer: 2"));
    world.start(2);
    world.settle();
}

#[test]
fn nothing_is_served_until_all_the_first_voters_are_promoted() {
    let mut world = World::new(1, 3);
    world.nodes[2].is_disk_stuck = true;
    (0..3).for_each(|node| world.start(node));
    world.run(ELECTION * 5);
    assert!(world.quorum(0).is_leader() && world.propose(0).is_none());
    world.nodes[2].is_disk_stuck = false;
    world.commit();
}

#[test]
fn founding_survives_power_loss_at_any_moment() {
    for seed in 0..60 {
        let mut world = World::new(seed, 3);
        (0..3).for_each(|node| world.start(node));
        world.run(ELECTION / 500 * seed as u32);
        let victims = if seed % 2 == 0 { 0..1 } else { 0..3 };
        victims.clone().for_each(|node| world.cut_power(node));
        victims.for_each(|node| world.start(node));
        world.settle();
        assert_eq!(world.voters(), [0, 1, 2]);
    }
}

#[test]
fn a_cluster_of_one_needs_no_voters_and_no_address() {
    let mut world = World::new(1, 0);
    let only = world.add([], None);
    world.start(only);
    let value = world.commit();
    world.cut_power(only);
    world.start(only);
    world.settle();
    assert!(world.ledger(only).holds(value));
}

#[test]
fn a_cluster_of_one_never_starts_over_beside_its_old_data() {
    let mut world = World::new(1, 0);
    let only = world.add([], None);
    world.nodes[only].settings.has_data = true;
    world.start(only);
    assert_eq!(world.nodes[only].fault, Some(Fault::LogMissing));
}

#[test]
fn a_cluster_id_configured_on_any_voter_is_the_one_that_is_used() {
    let mut world = World::new(1, 3);
    world.nodes[2].settings.cluster_id = Some("chosen".to_owned());
    (0..3).for_each(|node| world.start(node));
    world.settle();
    assert_eq!(world.membership().cluster_id, "chosen");
}

#[test]
fn a_node_of_another_cluster_stops_and_disturbs_nobody() {
    let mut world = World::founded(1, 3);
    let stray = world.add(0..3, None);
    world.nodes[stray].settings.cluster_id = Some("elsewhere".to_owned());
    world.start(stray);
    world.run(ELECTION);
    assert!(matches!(&world.nodes[stray].fault, Some(Fault::WrongCluster(why)) if why.contains("elsewhere")));
    assert_eq!((world.running().len(), world.membership().members.len()), (3, 3));
}

#[test]
fn a_wiped_founder_joins_and_does_not_found_again() {
    let mut world = World::founded(1, 3);
    let (value, cluster) = (world.commit(), world.membership().cluster_id.clone());
    (0..3).for_each(|node| world.kill(node));
    world.replace_disk(0);
    world.start(0);
    world.run(ELECTION * 5);
    assert!(world.quorum(0).membership().is_none());
    (1..3).for_each(|node| world.start(node));
    world.settle();
    assert!(world.ledger(0).holds(value) && world.membership().cluster_id == cluster);
}

#[test]
fn voters_with_different_lists_found_nothing() {
    let mut world = World::new(1, 0);
    world.add(0..2, Some(address(0)));
    world.add(0..3, Some(address(1)));
    (0..2).for_each(|node| world.start(node));
    world.run(ELECTION * 5);
    assert!(world.quorum(0).obstacle(world.now).unwrap().contains("node 1 has other ids"));
}

#[test]
fn a_sole_voter_that_lost_its_disk_founds_nothing_while_a_witness_is_silent_or_has_data() {
    let mut world = World::new(1, 1);
    let broker = world.add(0..1, None);
    world.nodes[0].settings.witnesses = vec![world.nodes[broker].id];
    [0, broker].into_iter().for_each(|node| world.start(node));
    world.settle();
    world.commit();
    world.run(ELECTION);
    [0, broker].into_iter().for_each(|node| world.kill(node));
    world.replace_disk(0);
    world.start(0);
    world.run(ELECTION * 5);
    assert!(world.quorum(0).obstacle(world.now).unwrap().ends_with("until these brokers answer: 1"));
    world.start(broker);
    assert!(!world.quorum(broker).hello().is_empty);
    world.run(ELECTION * 5);
    assert!(world.quorum(0).membership().is_none());
}
