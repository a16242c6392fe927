use std::io::IoSlice;
use std::time::Duration;

use klamm_disk::Disk;
use klamm_log::{LogConfig, LogError};
use klamm_types::{LeaderEpoch, Offset};

use crate::harness::*;

#[test]
fn appends_rolls_and_a_short_truncation_never_sync() {
    let mut node = Node::new(segments_of(1000));
    let before = node.disk.counts().syncs;
    node.fill(48, 100);
    node.log.truncate_to(Offset(47)).unwrap();
    node.fill(5, 100);
    assert_eq!((node.log.segment_count(), node.disk.counts().syncs), (10, before));
}

#[test]
fn recovery_reads_only_what_follows_the_checkpoint() {
    let mut node = Node::new(segments_of(500_000));
    node.fill(130, 10_000);
    node.checkpoint();
    node.fill(3, 10_000);
    assert!((30_000..35_000).contains(&node.bytes_read_by(Node::kill_and_restart)));
    node.shut_down();
    assert!(node.bytes_read_by(Node::kill_and_restart) < 2000);
    assert_eq!(node.offsets(), Vec::from_iter(0..133));
}

#[test]
fn a_bad_batch_in_the_tail_ends_the_log_for_good() {
    let mut node = Node::new(segments_of(1000));
    node.fill(12, 100);
    node.disk.flip_byte(&node.files(".log")[1], 250).unwrap();
    node.kill_and_restart();
    node.fill(1, 100);
    node.kill_and_restart();
    assert_eq!(node.offsets(), Vec::from_iter(0..7));
}

/// Segments of three batches. The checkpoint ends within the third.
fn twelve_batches() -> Node {
    let mut node = Node::new(segments_of(600));
    node.fill(7, 100);
    node.checkpoint();
    node.fill(5, 100);
    assert_eq!(node.files(".log").len(), 4);
    node
}

fn misplace(node: &Node, batch: usize, offset: i64) {
    let position = node.batches()[batch - batch % 3..batch].iter().map(|batch| batch.size() as u64).sum();
    let file = node.disk.open(&node.files(".log")[batch / 3]).unwrap();
    file.write_at(&mut [IoSlice::new(&offset.to_be_bytes())], position).unwrap();
}

#[test]
fn a_wrong_offset_in_a_synced_segment_costs_no_other_batch() {
    for (batch, offset) in (0..6).flat_map(|batch| (0..14).map(move |offset| (batch, offset))) {
        let mut node = twelve_batches();
        misplace(&node, batch, offset);
        // With a size that the checkpoint does not know, the segment has to be read.
        let file = node.disk.open(&node.files(".log")[batch / 3]).unwrap();
        let size = file.size().unwrap();
        file.write_at(&mut [IoSlice::new(&[0xd8; 70])], size).unwrap();
        for end in [12, 13] {
            node.kill_and_restart();
            assert_eq!((node.log.end_offset(), node.batches_from(Offset(6)).len()), (Offset(end), end as usize - 6));
            assert!(node.files("003.log").len() == 1 && node.files("000.log").len() == 1);
            assert!(node.disk.open(&node.files(".log")[batch / 3]).unwrap().size().unwrap() >= size);
            node.fill(1, 100);
        }
    }
}

#[test]
fn a_synced_segment_cannot_claim_to_have_replaced_the_one_that_the_checkpoint_ends_in() {
    let mut node = twelve_batches();
    misplace(&node, 5, 8);
    node.kill_and_restart();
    assert_eq!((node.files(".log").len(), node.batches_from(Offset(6)).len()), (4, 6));
}

#[test]
fn a_damaged_segment_covers_no_other_even_if_the_checkpoint_has_them_merged() {
    let mut node = Node::new(LogConfig { compact: true, min_cleanable_ratio: 0.0, ..segments_of(250) });
    (0..10).for_each(|_| _ = node.append(&Sent::of("k", "v")).unwrap());
    node.checkpoint();
    let originals = Vec::from_iter(node.files(".log").into_iter().map(|path| (node.disk.read(&path), path)));
    node.log.set_config(LogConfig { segment_bytes: 1 << 20, ..(*node.config).clone() }.into());
    let job = node.log.compaction(END, END, NOW);
    node.log.complete(job).unwrap();
    node.checkpoint();
    assert_eq!((originals.len(), node.files(".log").len()), (4, 2));
    // A power loss keeps the checkpoint's new name, and not that of the merged segment.
    originals.into_iter().for_each(|(content, path)| node.disk.replace(&path, &content.unwrap().unwrap()).unwrap());
    node.disk.flip_byte(&node.files(".log")[0], 65).unwrap();
    node.kill_and_restart();
    assert_eq!(node.batches_from(Offset(3)).len(), 7);
}

#[test]
fn a_wrong_offset_in_the_tail_does_not_pass_for_a_gap() {
    let mut node = twelve_batches();
    misplace(&node, 10, 1000);
    node.kill_and_restart();
    assert_eq!((node.offsets(), node.log.end_offset()), (Vec::from_iter(0..10), Offset(10)));
}

#[test]
fn a_missing_synced_segment_is_reported_and_nothing_is_deleted() {
    let mut node = Node::new(segments_of(1000));
    node.fill(12, 100);
    node.shut_down();
    node.disk.remove_file(&node.files(".log")[1]).unwrap();
    node.disk.end_process();
    let refusal = Node::start(node.disk.clone(), node.config.clone()).err().unwrap();
    assert!(refusal.to_string().contains("no segment holds offsets 5 to 10"), "{refusal}");
    assert_eq!(node.files(".log").len(), 2);
}

#[test]
fn a_damaged_checkpoint_costs_only_a_full_scan() {
    let mut node = Node::new(segments_of(1000));
    node.fill(12, 100);
    node.shut_down();
    node.disk.flip_byte(&node.files(".checkpoint")[0], 9).unwrap();
    node.kill_and_restart();
    assert_eq!(node.offsets(), Vec::from_iter(0..12));
}

#[test]
fn a_failed_write_or_sync_takes_the_log_offline_for_good() {
    for fail_sync in [false, true] {
        let mut node = Node::new(LogConfig::default());
        node.fill(1, 1);
        node.disk.fail_under("/data");
        let append =
            |node: &mut Node| node.log.append_as_leader(&mut [Sent::of("k", "v").batch()], LeaderEpoch(0), NOW);
        let flush = |node: &mut Node| node.log.flush().map(|job| node.log.complete(Some(job))).unwrap();
        assert!(if fail_sync { flush(&mut node).is_err() } else { append(&mut node).is_err() });
        node.disk.heal();
        assert!(matches!((append(&mut node), flush(&mut node)), (Err(LogError::Io { .. }), Err(LogError::Io { .. }))));
        assert!(node.dir.shut_down([], None).is_err());
        node.kill_and_restart();
        let recovered = node.offsets();
        node.disk.lose_power(0);
        node.kill_and_restart();
        assert_eq!(node.offsets(), recovered, "recovery took for durable what only the cache held");
    }
}

#[test]
fn a_flush_is_one_sync_and_comes_when_the_topic_asks() {
    let config = LogConfig { flush_messages: Some(3), flush_age: Some(Duration::from_secs(5)), ..LogConfig::default() };
    let mut node = Node::new(config);
    let mut tick = |batches, now| {
        node.fill(batches, 1);
        let (before, job) = (node.disk.counts().syncs, node.log.background_flush(after(now)));
        node.log.complete(job).unwrap();
        (node.log.synced_offset().0, node.disk.counts().syncs - before)
    };
    assert_eq!(tick(2, 0), (0, 0));
    assert_eq!(tick(1, 0).0, 3);
    assert_eq!([tick(1, 4999), tick(0, 5000), tick(0, 9000)], [(3, 0), (4, 1), (4, 0)]);
}

#[test]
fn a_quiet_log_is_checkpointed_once() {
    let mut node = Node::new(LogConfig::default());
    assert!(node.log.background_flush(after(DAY)).is_none());
    node.fill(1, 1);
    assert!(node.log.background_flush(after(60_000)).is_none());
    let job = node.log.background_flush(after(600_000));
    node.log.complete(job).unwrap();
    assert_eq!(node.log.synced_offset(), Offset(1));
    assert!(node.log.background_flush(after(DAY)).is_none());
}

#[test]
fn a_log_knows_how_long_it_can_be_left_alone() {
    let mut node = Node::new(LogConfig { flush_age: Some(Duration::from_secs(5)), ..LogConfig::default() });
    assert_eq!(node.log.until_background_flush(NOW), None);
    node.fill(1, 100);
    for (asked, due) in [(1_000, 5_000), (5_000, 600_000)] {
        assert_eq!(node.log.until_background_flush(after(asked)), Some(after(due).since(after(asked))));
        assert!(node.log.background_flush(after(due - 1)).is_none());
        let job = node.log.background_flush(after(due));
        assert!(job.is_some());
        node.log.complete(job).unwrap();
    }
    assert_eq!(node.log.until_background_flush(after(600_000)), None);
}
