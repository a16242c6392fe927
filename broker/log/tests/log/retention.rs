use klamm_log::{LogConfig, LogError};
use klamm_types::{LeaderEpoch, Offset};

use crate::harness::*;

/// Segments of five batches each.
fn filled(config: LogConfig) -> Node {
    let mut node = Node::new(LogConfig { segment_bytes: 1000, ..config });
    node.fill(23, 100);
    node
}

#[test]
fn size_retention_leaves_at_least_the_limit() {
    let mut node = filled(LogConfig { retention_bytes: Some(1500), ..LogConfig::default() });
    node.retain(END, NOW);
    assert_eq!((node.offsets(), node.files(".log").len()), (Vec::from_iter(10..23), 3));
}

#[test]
fn time_retention_goes_by_a_segments_newest_record_and_stops_at_the_high_watermark() {
    let mut node = filled(LogConfig::default());
    node.retain(END, after(7 * DAY + 9));
    assert_eq!(node.log.start_offset(), Offset(5));
    node.retain(Offset(19), after(8 * DAY));
    assert_eq!(node.log.start_offset(), Offset(15));
}

#[test]
fn a_log_that_expires_whole_keeps_its_end_and_its_last_epoch() {
    let mut node = filled(LogConfig::default());
    node.retain(END, after(8 * DAY));
    node.checkpoint();
    node.kill_and_restart();
    assert_eq!((node.log.start_offset(), node.log.end_offset(), node.log.size_bytes()), (Offset(23), Offset(23), 0));
    assert_eq!(node.log.last_epoch(), Some(LeaderEpoch(0)));
    node.log.truncate_to(Offset(23)).unwrap();
    assert_eq!(node.log.last_epoch(), None, "a follower would be told to truncate for ever");
}

#[test]
fn a_topic_that_only_compacts_loses_just_what_lies_below_its_start() {
    let mut node = filled(LogConfig { delete: false, compact: true, ..LogConfig::default() });
    node.log.advance_start(Offset(7));
    node.retain(END, after(100 * DAY));
    assert_eq!((node.offsets(), node.files(".log").len()), (Vec::from_iter(7..23), 4));
}

#[test]
fn a_segment_rolls_by_age() {
    let mut node = Node::new(LogConfig::default());
    for (now, segments) in [(0, 1), (7 * DAY - 1, 1), (7 * DAY, 2), (8 * DAY, 2)] {
        node.log.append_as_leader(&mut [Sent::of("k", "v").batch()], LeaderEpoch(0), after(now)).unwrap();
        assert_eq!(node.log.segment_count(), segments);
    }
}

#[test]
fn a_full_disk_still_serves_reads_restarts_and_retention() {
    let mut node = filled(LogConfig::default());
    node.disk.set_capacity(Some(node.disk.used() + 10));
    let refused = node.log.append_as_leader(&mut [Sent::of("k", "v").batch()], LeaderEpoch(0), NOW);
    assert!(matches!(refused, Err(LogError::Full { .. })));
    node.checkpoint();
    node.kill_and_restart();
    assert_eq!(node.offsets(), Vec::from_iter(0..23));
    node.retain(Offset(10), after(8 * DAY));
    node.fill(2, 100);
    assert_eq!(node.offsets(), Vec::from_iter(10..25));
}

#[test]
fn a_new_start_counts_as_durable_only_once_a_checkpoint_has_it() {
    let mut node = filled(LogConfig::default());
    node.log.advance_start(Offset(3));
    let job = node.log.background_flush(NOW);
    node.log.advance_start(Offset(4));
    assert_eq!(node.log.durable_start(), Offset(0));
    node.log.complete(job).unwrap();
    assert_eq!(node.log.durable_start(), Offset(3));
    node.disk.lose_all_unsynced();
    node.kill_and_restart();
    assert_eq!((node.log.start_offset(), node.log.durable_start()), (Offset(3), Offset(3)));
}

#[test]
fn the_offsets_of_an_undone_write_are_not_given_away_before_a_later_sync() {
    let mut node = Node::new(LogConfig::default());
    node.fill(1, 1);
    let earlier = node.log.flush().unwrap().run();
    let append = |node: &mut Node| {
        let mut batches = ["a", "b"].map(|key| Sent::of(key, "v").batch());
        node.log.append_as_leader(&mut batches, LeaderEpoch(0), NOW).map(drop)
    };
    node.disk.set_capacity(Some(node.disk.used() + 100));
    let syncs = node.disk.counts().syncs;
    assert!(matches!(append(&mut node), Err(LogError::Full { .. })));
    assert_eq!(node.disk.counts().syncs, syncs, "an append never waits for the device");
    node.disk.set_capacity(None);
    assert!(node.log.finish(earlier).unwrap().is_none());
    assert!(matches!(append(&mut node), Err(LogError::Full { .. })));
    let job = node.log.background_flush(NOW);
    node.log.complete(job).unwrap();
    append(&mut node).unwrap();
    assert_eq!(node.offsets(), [0, 1, 2]);
}
