use klamm_disk::Disk;
use klamm_log::{Damage, LogConfig, LogError};
use klamm_types::Offset;

use crate::compaction::compact;
use crate::harness::*;

fn replicas(config: LogConfig, batches: i64, value_bytes: usize) -> (Node, Node) {
    let (mut node, mut replica) = (Node::new(config.clone()), Node::new(config));
    node.fill(batches, value_bytes);
    replica.copy_from(&node);
    node.checkpoint();
    (node, replica)
}

fn scrub(node: &mut Node) -> Option<Damage> {
    while let Some(job) = node.log.scrub(END, 300_000) {
        node.log.complete(Some(job)).unwrap();
    }
    node.log.damage()
}

fn repair(node: &mut Node, replica: &Node) {
    let damage = scrub(node).expect("the damage is found");
    for _attempt in 0..2 {
        let job = node.log.repair(&replica.batches_from(damage.from)).unwrap();
        node.log.complete(job).unwrap();
        node.checkpoint();
    }
    assert_eq!(node.log.damage(), None);
}

#[test]
fn any_flipped_byte_in_an_old_segment_is_found_and_repaired() {
    for position in 0..3 * Sent::of("k", "v").bytes().len() as u64 {
        let (mut node, replica) = replicas(segments_of(230), 8, 1);
        node.disk.flip_byte(&node.files(".log")[1], position).unwrap();
        if position % 2 == 0 {
            node.kill_and_restart();
        }
        repair(&mut node, &replica);
        node.disk.lose_power(position);
        node.kill_and_restart();
        assert_eq!((scrub(&mut node), node.batches()), (None, replica.batches()), "byte {position}");
    }
}

#[test]
fn damage_is_found_in_a_chunk_that_reaches_past_the_high_watermark() {
    for forgets_its_batches in [false, true] {
        let (mut node, replica) = replicas(LogConfig::default(), 10, 100);
        node.disk.flip_byte(&node.files(".log")[0], 100).unwrap();
        if forgets_its_batches {
            node.kill_and_restart();
        }
        while let Some(job) = node.log.scrub(Offset(7), 300_000) {
            node.log.complete(Some(job)).unwrap();
        }
        assert_eq!(node.log.damage(), Some(Damage { from: Offset(0), to: Offset(7) }));
        let job = node.log.repair(&replica.batches()[..7]).unwrap();
        node.log.complete(job).unwrap();
        assert!(node.batches() == replica.batches());
    }
}

#[test]
fn only_the_damaged_chunk_is_fetched_and_written() {
    let (mut node, replica) = replicas(LogConfig::default(), 100, 10_000);
    assert_eq!(scrub(&mut node), None);
    node.disk.flip_byte(&node.files(".log")[0], 400_000).unwrap();
    assert_eq!(scrub(&mut node), Some(Damage { from: Offset(27), to: Offset(54) }));
    let (copy, before) = (replica.batches(), node.disk.counts().writes);
    assert!(matches!(node.log.repair(&copy[..40]), Err(LogError::Corrupt { .. })));
    let job = node.log.repair(&copy[27..54]).unwrap();
    node.log.complete(job).unwrap();
    assert_eq!((node.disk.counts().writes, node.log.damage()), (before + 1, None));
    assert!(node.batches() == copy);
}

#[test]
fn one_round_finds_every_damaged_chunk() {
    let (mut node, replica) = replicas(segments_of(230), 12, 1);
    node.files(".log").iter().for_each(|path| node.disk.flip_byte(path, 70).unwrap());
    scrub(&mut node);
    while let Some(damage) = node.log.damage() {
        let job = node.log.repair(&replica.batches_from(damage.from)).unwrap();
        assert!(job.is_some());
        node.log.complete(job).unwrap();
    }
    assert_eq!(node.batches(), replica.batches());
}

#[test]
fn a_reader_that_meets_damage_sends_the_scrub_there() {
    let (mut node, _) = replicas(segments_of(230), 12, 1);
    node.kill_and_restart();
    node.disk.flip_byte(&node.files(".log")[2], 16).unwrap();
    assert!(matches!(node.slice(Offset(7), END, 1, true), Err(LogError::Corrupt { .. })));
    let job = node.log.scrub(END, 1);
    node.log.complete(job).unwrap();
    assert_eq!(node.log.damage(), Some(Damage { from: Offset(6), to: Offset(9) }));
}

#[test]
fn a_segment_that_lost_its_end_is_repaired() {
    for size in [0, Sent::of("k", "v").bytes().len() as u64, 100] {
        let (mut node, replica) = replicas(segments_of(230), 8, 1);
        node.disk.open(&node.files(".log")[1]).unwrap().set_size(size).unwrap();
        node.kill_and_restart();
        repair(&mut node, &replica);
        assert_eq!(node.batches(), replica.batches());
    }
}

#[test]
fn a_replica_that_has_compacted_further_repairs_one_that_has_not() {
    let config = LogConfig { compact: true, min_cleanable_ratio: 0.0, ..segments_of(230) };
    let (mut node, mut replica) = (Node::new(config.clone()), Node::new(config));
    for key in "a b c d e f e f g h".split(' ') {
        node.append(&Sent::of(key, "v")).unwrap();
    }
    replica.copy_from(&node);
    compact(&mut replica, END, END, NOW);
    node.disk.flip_byte(&node.files(".log")[1], 70).unwrap();
    compact(&mut node, END, END, NOW);
    assert_eq!(node.log.compacted_to(), Offset(0), "compaction waits for the repair");
    repair(&mut node, &replica);
    node.kill_and_restart();
    assert_eq!(node.records(), replica.records());
}

#[test]
fn a_truncation_drops_a_damaged_segment_only_if_it_is_allowed_to() {
    let (mut node, _) = replicas(segments_of(230), 12, 1);
    node.kill_and_restart();
    node.disk.flip_byte(&node.files(".log")[2], 16).unwrap();
    assert!(matches!(node.log.truncate_to(Offset(8)), Err(LogError::Corrupt { .. })));
    assert_eq!(node.log.end_offset(), Offset(12));
    node.log.truncate_to_or_before(Offset(8)).unwrap();
    assert_eq!(node.log.end_offset(), Offset(6));
}
