use std::path::Path;

use klamm_quorum::{Fault, OfflineError, Recovery, StorageError, inspect, recover};

use crate::node::{DIR, Ledger};
use crate::voters::seat;
use crate::world::{ELECTION, World, address};

fn recover_on(world: &mut World, node: usize) -> Result<Recovery, OfflineError> {
    let (random, mut ledger) = (world.draw(), Ledger::default());
    let recovery = recover(world.nodes[node].disk.clone(), Path::new(DIR), random, &mut ledger, |_| ())?;
    world.committed = ledger.values;
    Ok(recovery)
}

#[test]
fn a_stopped_node_shows_what_was_committed() {
    let mut world = World::founded(1, 3);
    let value = world.commit();
    world.run(ELECTION);
    world.cut_power(1);
    let mut ledger = Ledger::default();
    let found = inspect(&*world.nodes[1].disk, Path::new(DIR), &mut ledger).unwrap();
    assert!(ledger.holds(value) && found.membership == *world.membership());
}

#[test]
fn one_survivor_recovers_the_quorum_and_replaced_voters_return() {
    let mut world = World::founded(1, 3);
    let (value, cluster) = (world.commit(), world.membership().cluster_id.clone());
    world.settle();
    for node in 0..2 {
        world.kill(node);
        world.replace_disk(node);
        world.start(node);
    }
    world.run(ELECTION * 10);
    assert_eq!(world.leader(), None);
    assert!(matches!(recover_on(&mut world, 2), Err(OfflineError::Storage(StorageError::Locked { .. }))));

    world.kill(2);
    assert_eq!(recover_on(&mut world, 2).unwrap().dropped_voters.len(), 2);
    world.start(2);
    world.settle();
    assert_eq!((world.voters(), &world.membership().cluster_id), (vec![0, 1, 2], &cluster));
    assert!(world.ledger(0).holds(value));
}

#[test]
fn a_voter_from_before_the_recovery_gives_up_its_longer_log() {
    let mut world = World::founded(1, 3);
    let kept = world.commit();
    world.settle();
    world.kill(2);
    let lost = world.commit();
    (0..2).for_each(|node| world.kill(node));
    recover_on(&mut world, 2).unwrap();
    world.start(2);
    world.start(0);
    world.run(ELECTION);
    assert!(matches!(world.nodes[0].fault, Some(Fault::Superseded { .. })));

    world.nodes[0].settings.has_data = true;
    world.start(0);
    world.settle();
    assert!(world.ledger(0).holds(kept) && !world.ledger(0).holds(lost));
}

#[test]
fn a_plain_broker_can_recover_the_quorum_and_drop_the_lost_seats() {
    let mut world = World::founded(1, 3);
    let (value, broker) = (world.commit(), world.add(0..3, None));
    world.start(broker);
    world.settle();
    world.run(ELECTION);
    (0..4).for_each(|node| world.kill(node));
    recover_on(&mut world, broker).unwrap();
    world.nodes[broker].settings.address = Some(address(broker));
    world.start(broker);
    for lost in 0..3 {
        world.settle();
        seat(&mut world, lost, false).unwrap();
    }
    world.settle();
    assert!(world.ledger(broker).holds(value));
    assert_eq!(world.quorum(broker).stop_blocker(world.nodes[broker].id, world.now), None);
}

#[test]
fn an_empty_node_has_nothing_to_recover() {
    assert!(matches!(recover_on(&mut World::new(1, 3), 0), Err(OfflineError::Empty(_))));
}
