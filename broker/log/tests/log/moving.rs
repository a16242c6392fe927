use std::sync::Arc;

use klamm_disk::MemoryDisk;
use klamm_log::{FileCache, LogConfig, LogDir, LogError};
use klamm_types::{DirId, NodeId, Offset, Uuid};

use crate::compaction::compact;
use crate::harness::*;

fn other_dir(disk: &MemoryDisk) -> LogDir {
    LogDir::open(Arc::new(disk.clone()), FileCache::new(4), "/other", NodeId(1), DirId(Uuid(2))).unwrap()
}

#[test]
fn a_copy_follows_every_change_and_is_durable_once_taken_over() {
    for seed in 0..40 {
        let config = LogConfig { compact: true, min_cleanable_ratio: 0.0, ..segments_of(400) };
        let (mut node, mut dice, disk) = (Node::new(config), Dice(seed), MemoryDisk::new());
        let target = other_dir(&disk);
        let (mut mirror, mut outline) = (target.begin_mirror().unwrap(), node.log.outline());
        for step in 0..60 {
            let (start, end) = (node.log.start_offset(), node.log.end_offset());
            match dice.below(10) {
                0 => node.log.truncate_to(dice.between(start, end)).unwrap(),
                1 => drop(compact(&mut node, END, END, NOW)),
                2 => {
                    node.log.advance_start(dice.between(start, end));
                    node.retain(END, NOW);
                }
                3 => outline = node.log.outline(),
                // By an outline that may be out of date.
                4 | 5 => drop(mirror.advance(&outline, dice.below(600) as u64).unwrap()),
                _ => drop(node.append(&Sent::of(&dice.below(5).to_string(), &step.to_string())).unwrap()),
            }
        }
        let last = Sent::of("last", "v").by(9, 0, 0);
        node.append(&last).unwrap();
        let (records, start) = (node.records(), node.log.start_offset());
        target.take_over(&partition(0), &mut node.log, mirror, NOW).unwrap();
        disk.lose_power(seed);
        node.log = other_dir(&disk).open_log(&partition(0), node.config.clone(), NOW).unwrap();
        assert_eq!((node.records(), node.log.start_offset()), (records, start), "seed {seed}");
        assert!(node.append(&last).unwrap().duplicate);
    }
}

#[test]
fn a_copy_that_fails_or_is_cut_short_leaves_nothing_and_harms_nothing() {
    let (mut node, disk) = (Node::new(segments_of(1000)), MemoryDisk::new());
    node.fill(30, 100);
    let target = other_dir(&disk);
    let empty = disk.used();
    disk.set_capacity(Some(empty + 2000));
    let outcome = target.take_over(&partition(0), &mut node.log, target.begin_mirror().unwrap(), NOW);
    assert!(matches!(outcome, Err(LogError::Full { .. })));
    assert_eq!(disk.used(), empty);

    assert_eq!(target.begin_mirror().unwrap().advance(&node.log.outline(), 1500).unwrap(), 1500);
    disk.end_process();
    assert_eq!((other_dir(&disk).partitions(), disk.used()), (vec![], empty));
    node.fill(1, 1);
    assert_eq!(node.log.end_offset(), Offset(31));
}
