//! Random faults under writes. The world checks on every step that histories agree and that a term has one leader.

use std::hash::Hasher;
use std::time::Duration;

use crate::voters::seat;
use crate::world::{World, address};

const NODES: usize = 5;

/// A disk may be lost only while every node runs with its present one and at least three vote.
fn can_spare_a_disk(world: &World) -> bool {
    world.running().len() == NODES
        && (0..NODES).all(|node| {
            world.quorum(node).membership().is_some_and(|known| {
                known.seats.len() >= 3
                    && known.voters().count() == known.seats.len()
                    && (0..NODES).all(|other| known.member(world.quorum(other).identity().id).is_some())
                    && Some(known) == world.quorum(0).membership()
                    && world.quorum(node).applied_index() == world.quorum(node).last_index()
            })
        })
}

fn strike(world: &mut World) {
    let (node, other) = (world.below(NODES), world.below(NODES));
    let node = world.leader().filter(|_| other < 2).unwrap_or(node);
    let is_running = world.nodes[node].process.is_some();
    match world.below(12) {
        0 if is_running => world.kill(node),
        1 if is_running => world.cut_power(node),
        2 => world.isolate(node),
        3 => _ = world.blocked.insert((node, other)),
        4 => world.nodes[node].is_disk_stuck = true,
        5 | 6 => _ = seat(world, node, other % 2 == 0),
        7 if is_running => {
            let now = world.now;
            world.process(node).quorum.pass_lead(now);
        }
        8 | 9 if can_spare_a_disk(world) => {
            world.cut_power(node);
            world.replace_disk(node);
        }
        _ => heal(world),
    }
}

fn heal(world: &mut World) {
    world.blocked.clear();
    for node in 0..NODES {
        world.nodes[node].is_disk_stuck = false;
        assert_eq!(world.nodes[node].fault, None, "seed {}", world.seed);
        if world.nodes[node].process.is_none() {
            world.start(node);
        }
    }
}

fn run(seed: u64) -> World {
    let mut world = World::founded(seed, 3);
    world.add(0..4, Some(address(3)));
    world.add(0..3, None);
    for _ in 0..40 {
        strike(&mut world);
        for _ in 0..world.below(5) {
            world.running().into_iter().for_each(|node| _ = world.propose(node));
            let longest = if world.below(3) == 0 { 1500 } else { 20 };
            let pause = world.below(longest);
            world.run(Duration::from_millis(pause as u64));
        }
    }
    heal(&mut world);
    world.run(Duration::from_secs(5));
    world.settle();
    world.commit();
    world.settle();
    world
}

/// `KLAMM_SEEDS` asks for a longer search.
#[test]
fn after_any_faults_every_node_holds_all_that_was_committed() {
    for seed in 0..std::env::var("KLAMM_SEEDS").map_or(25, |count| count.parse().unwrap()) {
        let world = run(seed);
        assert!((0..NODES).all(|node| world.ledger(node).values == world.committed), "seed {seed}");
    }
}

#[test]
fn one_seed_replays_one_run() {
    assert_eq!(run(7).trace.finish(), run(7).trace.finish());
    assert_ne!(run(7).trace.finish(), run(8).trace.finish());
}
