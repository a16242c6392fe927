use std::path::{Path, PathBuf};

use klamm_disk::Disk;
use klamm_quorum::{Fault, StorageError, inspect};
use klamm_types::NodeId;

use crate::node::{DIR, Ledger};
use crate::world::{ELECTION, World};

fn log_path() -> PathBuf {
    Path::new(DIR).join("quorum.log")
}

fn commit_many(world: &mut World, count: usize) {
    (0..count).for_each(|_| _ = world.commit());
}

/// A stopped cluster of one with a few entries.
fn stopped() -> World {
    let mut world = World::founded(1, 1);
    commit_many(&mut world, 5);
    world.run(ELECTION);
    world.kill(0);
    world
}

#[test]
fn a_restart_replays_only_what_followed_the_last_snapshot() {
    let mut world = World::founded(1, 1);
    commit_many(&mut world, 300);
    world.kill(0);
    world.start(0);
    world.settle();
    assert_eq!(world.ledger(0).values.len(), 300);
    assert!(world.ledger(0).replayed < 50, "{}", world.ledger(0).replayed);
}

#[test]
fn a_voter_that_was_away_for_long_catches_up_from_a_snapshot() {
    let mut world = World::founded(1, 3);
    world.kill(2);
    commit_many(&mut world, 100);
    world.start(2);
    world.settle();
    assert_eq!((world.ledger(2).values.len(), world.ledger(2).replayed), (100, 0));
}

#[test]
fn what_was_committed_survives_power_loss_on_every_node() {
    for seed in 0..30 {
        let mut world = World::founded(seed, 3);
        commit_many(&mut world, seed as usize + 1);
        let committed = world.committed.clone();
        (0..3).for_each(|node| world.cut_power(node));
        (1..3).for_each(|node| world.start(node));
        world.settle();
        assert_eq!(world.ledger(1).values, committed, "seed {seed}");
    }
}

#[test]
fn entries_are_still_committed_once_other_files_have_filled_the_disk() {
    let mut world = World::founded(1, 1);
    world.run(ELECTION);
    let disk = world.nodes[0].disk.clone();
    disk.set_capacity(Some(disk.used()));
    commit_many(&mut world, 100);
    world.cut_power(0);
    world.start(0);
    world.settle();
    assert_eq!(world.ledger(0).values.len(), 100);
}

#[test]
fn a_flipped_byte_is_refused_or_costs_no_entry() {
    let world = stopped();
    let disk = &world.nodes[0].disk;
    let used = disk.read(&log_path()).unwrap().unwrap().iter().rposition(|byte| *byte != 0).unwrap();
    let mut refused = 0;
    for position in (0..used as u64).step_by(7) {
        disk.flip_byte(&log_path(), position).unwrap();
        match inspect(&**disk, Path::new(DIR), &mut Ledger::default()) {
            Ok(found) => assert_eq!(found.last_index, world.committed.last().unwrap().0, "byte {position}"),
            Err(_) => refused += 1,
        }
        disk.flip_byte(&log_path(), position).unwrap();
    }
    assert!(refused > used / 8);
}

#[test]
fn a_log_of_an_unknown_version_or_another_node_is_refused() {
    let mut world = stopped();
    let node = &mut world.nodes[0];
    node.id = NodeId(7);
    assert!(matches!(node.open_log(1), Err(StorageError::Foreign { .. })));
    node.disk.flip_byte(&log_path(), 11).unwrap();
    assert!(matches!(node.open_log(1), Err(StorageError::UnknownVersion { .. })));
}

#[test]
fn a_log_in_use_cannot_be_opened_again() {
    let world = World::founded(1, 1);
    assert!(matches!(world.nodes[0].open_log(1), Err(StorageError::Locked { .. })));
}

#[test]
fn a_log_of_another_cluster_id_stops_the_start() {
    let mut world = stopped();
    world.nodes[0].settings.cluster_id = Some("other".to_owned());
    world.start(0);
    assert!(matches!(world.nodes[0].fault, Some(Fault::WrongCluster(_))));
}

#[test]
fn a_voter_restored_from_an_old_copy_stops() {
    let mut world = World::founded(1, 3);
    let copy = world.nodes[2].disk.read(&log_path()).unwrap().unwrap();
    commit_many(&mut world, 3);
    world.run(ELECTION);
    world.kill(2);
    world.nodes[2].disk.replace(&log_path(), &copy).unwrap();
    world.start(2);
    world.run(ELECTION);
    assert!(matches!(world.nodes[2].fault, Some(Fault::LogRewound { .. })));
}
