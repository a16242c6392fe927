use std::time::Duration;

use klamm_log::{Batch, Codec, LogConfig};
use klamm_types::{LeaderEpoch, Offset, Timestamp};

use crate::harness::*;

/// Every batch gets a segment of its own.
fn compacted() -> LogConfig {
    LogConfig { compact: true, delete: false, segment_bytes: 1, min_cleanable_ratio: 0.0, ..LogConfig::default() }
}

fn with_keys(config: LogConfig, keys: &str) -> Node {
    let mut node = Node::new(config);
    for key in keys.split_whitespace() {
        let value = Some("v").filter(|_| !key.starts_with('-'));
        node.append(&Sent::default().record(Some(key.trim_start_matches('-')), value, 0)).unwrap();
    }
    node
}

/// Merges all that it cleans. Returns whether a pass was due.
pub fn compact(node: &mut Node, high_watermark: Offset, floor: Offset, now: Timestamp) -> bool {
    node.checkpoint();
    node.log.set_config(LogConfig { segment_bytes: 1 << 20, ..(*node.config).clone() }.into());
    let job = node.log.compaction(high_watermark, floor, now);
    let was_due = job.is_some();
    node.log.complete(job).unwrap();
    node.log.set_config(node.config.clone());
    was_due
}

#[test]
fn the_last_committed_value_of_each_key_stays() {
    let mut node = with_keys(compacted(), "a b a c b a c");
    assert!(compact(&mut node, Offset(5), END, NOW));
    assert_eq!((node.offsets(), node.log.compacted_to()), (vec![2, 3, 4, 5, 6], Offset(5)));
    assert!(!compact(&mut node, Offset(5), END, NOW));
    assert!(compact(&mut node, END, END, NOW));
    node.kill_and_restart();
    assert_eq!((node.offsets(), node.files(".log").len()), (vec![3, 4, 5, 6], 2));
}

#[test]
fn a_tombstone_stays_until_it_has_aged_and_every_replica_has_passed_it() {
    let mut node = with_keys(compacted(), "a b -a z");
    compact(&mut node, END, END, after(5 * DAY));
    node.shut_down();
    node.kill_and_restart();
    assert!(!compact(&mut node, END, END, after(6 * DAY - 1)));
    assert!(!compact(&mut node, END, Offset(2), after(6 * DAY)));
    assert_eq!(node.offsets(), [1, 2, 3]);
    assert!(compact(&mut node, END, Offset(3), after(6 * DAY)));
    assert_eq!(node.offsets(), [1, 3]);
    assert!(!compact(&mut node, END, END, after(6 * DAY)));
}

#[test]
fn a_new_replica_learns_the_epochs_and_producers_whose_records_are_gone() {
    let mut leader = Node::new(compacted());
    for (epoch, sent) in [(1, None), (1, Some(0)), (2, None), (2, None), (3, None), (3, None)] {
        leader.append_in(epoch, &Sent { producer: sent.map(|it| (9, 0, it)), ..Sent::of("k", "v") }).unwrap();
    }
    compact(&mut leader, END, END, NOW);
    let mut follower = Node::new(compacted());
    follower.copy_from(&leader);
    follower.kill_and_restart();
    assert_eq!(follower.offsets(), [4, 5]);
    for epoch in [1, 2, 3].map(LeaderEpoch) {
        assert_eq!(follower.log.end_of_epoch(epoch), leader.log.end_of_epoch(epoch));
    }
    assert!(follower.append(&Sent::of("k", "v").by(9, 0, 0)).unwrap().duplicate);
}

#[test]
fn a_thinned_batch_keeps_its_codec_offsets_and_timestamps() {
    for codec in Codec::ALL {
        let mut node = Node::new(LogConfig { compression: Some(codec), ..compacted() });
        let sent = Sent::default().record(Some("a"), Some("old"), 50).record(Some("b"), Some("kept"), 7);
        let batch = Batch::from_producer(sent.record(Some("a"), Some("new"), 3).bytes(), &node.config, NOW).unwrap();
        node.log.append_as_leader(&mut [batch], LeaderEpoch(0), NOW).unwrap();
        node.fill(1, 1);
        let before = node.records();
        compact(&mut node, END, END, NOW);
        assert_eq!(node.records(), before[1..]);
        assert_eq!((node.batches()[0].codec(), node.batches()[0].max_timestamp()), (codec, after(7)));
    }
}

#[test]
fn the_lags_and_the_dirty_ratio_decide_when_a_pass_is_due() {
    let (min, max) = (Duration::from_secs(1), Some(Duration::from_secs(9)));
    let config =
        LogConfig { min_compaction_lag: min, max_compaction_lag: max, min_cleanable_ratio: 0.5, ..compacted() };
    let mut node = with_keys(config, "a b c d e");
    assert!(!compact(&mut node, END, END, after(999)));
    assert!(compact(&mut node, END, END, after(1000)));
    node.append(&Sent::of("a", "v")).unwrap();
    assert!(!compact(&mut node, END, END, after(9000)));
    assert!(compact(&mut node, END, END, after(9001)));
    assert!(compact(&mut node, END, END, after(9001)), "the overdue active segment was rolled");
    assert_eq!(node.offsets(), [1, 2, 3, 4, 5]);
}

#[test]
fn one_pass_runs_at_a_time_and_a_dropped_one_leaves_nothing() {
    let mut node = with_keys(compacted(), "a a a");
    node.checkpoint();
    let done = node.log.compaction(END, END, NOW).unwrap().run();
    assert!(node.log.compaction(END, END, NOW).is_none());
    drop(done);
    assert!(node.files("draft").is_empty() && node.log.compaction(END, END, NOW).is_some());
}

#[test]
fn a_pass_that_runs_out_of_room_for_keys_is_continued_by_the_next() {
    let mut node = Node::new(LogConfig { segment_bytes: 100 << 20, ..compacted() });
    let mut key = vec![0; 1 << 20];
    for index in (0..34).chain([0]) {
        key[0] = index;
        node.log
            .append_as_leader(&mut [Batch::build(NOW, [(Some(&key[..]), Some(&b"v"[..]))])], LeaderEpoch(0), NOW)
            .unwrap();
    }
    assert!(!compact(&mut node, END, END, after(7 * DAY)));
    for (reached, size_in_keys) in [(32, 35), (35, 34)] {
        assert!(compact(&mut node, END, END, after(7 * DAY)));
        assert_eq!((node.log.compacted_to(), node.log.size_bytes() >> 20), (Offset(reached), size_in_keys));
    }
}
