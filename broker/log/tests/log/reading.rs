use klamm_disk::Disk;
use klamm_log::{Batch, LogConfig, LogError, Read};
use klamm_types::{EpochEnd, LeaderEpoch, Offset};

use crate::harness::*;

/// Three segments of several index chunks each.
fn large() -> Node {
    let mut node = Node::new(segments_of(900_000));
    node.fill(250, 10_000);
    node
}

#[test]
fn a_tail_read_touches_no_file() {
    let mut node = large();
    let read = node.bytes_read_by(|node| {
        for (from, max_bytes) in [(249, 1), (240, 1 << 20), (200, 50_000)] {
            assert!(matches!(node.log.read(Offset(from), END, max_bytes, true), Ok(Read::Ready(_))));
        }
        assert!(matches!(node.log.read(Offset(249), END, 100, false), Ok(Read::Empty)));
    });
    assert_eq!(read, 0);
}

#[test]
fn any_read_returns_whole_batches_within_its_limits() {
    let (mut node, mut dice) = (large(), Dice(3));
    let all = node.batches();
    for restart in [false, true] {
        if restart {
            node.shut_down();
            node.kill_and_restart();
        }
        for _ in 0..150 {
            let from = dice.between(Offset(0), Offset(250));
            let (upto, max) = (dice.between(from, Offset(260)), [5000, 25_000, 400_000][dice.below(3)]);
            let one = dice.below(2) == 0;
            let Some(slice) = node.slice(from, upto, max, one).unwrap() else {
                assert!(from >= upto.min(Offset(250)) || (max == 5000 && !one));
                continue;
            };
            assert!(slice.next_offset <= upto && (slice.len <= max || (one && slice.next_offset == from + 1)));
            let expected: Vec<_> = all[from.0 as usize..slice.next_offset.0 as usize].iter().map(stored).collect();
            assert!(slice.len > 0 && slice.read().unwrap() == expected.concat());
        }
    }
}

#[test]
fn a_lost_or_damaged_index_is_rebuilt() {
    let mut node = large();
    node.shut_down();
    let indexes = node.files(".klamm-index");
    let contents = |node: &Node| indexes.iter().map(|path| node.disk.read(path).unwrap()).collect::<Vec<_>>();
    let before = contents(&node);
    node.disk.flip_byte(&indexes[0], 40).unwrap();
    node.disk.remove_file(&indexes[1]).unwrap();
    node.kill_and_restart();
    for offset in [30, 120].map(Offset) {
        let slice = node.slice(offset, END, 1, true).unwrap().unwrap();
        assert_eq!(Batch::split(slice.read().unwrap()).unwrap()[0].base_offset(), offset);
    }
    assert_eq!(contents(&node), before);
}

#[test]
fn a_search_by_time_agrees_with_reading_everything() {
    let (mut node, mut dice, value) = (Node::new(segments_of(700_000)), Dice(5), "v".repeat(8000));
    for index in 0..80 {
        let add = |sent: Sent, _| sent.record(None, Some(&value), index * 5 + dice.below(200) as i64);
        node.append_in(index as i32 / 10, &(0..3).fold(Sent::default(), add)).unwrap();
    }
    for start in [0, 40, 100] {
        node.log.advance_start(Offset(start));
        node.shut_down();
        node.kill_and_restart();
        let records = node.records();
        for _ in 0..12 {
            let (target, upto) = (after(dice.below(650) as i64), dice.between(Offset(0), Offset(240)));
            let visible = || records.iter().filter(|record| record.offset < upto);
            let first_from = |target| visible().find(|it| it.timestamp >= target).map(|it| (it.offset, it.timestamp));
            let found = node.log.find_timestamp(target, upto).unwrap().run().unwrap();
            assert_eq!(found.map(|it| (it.offset, it.timestamp)), first_from(target));
            assert!(found.is_none_or(|it| i64::from(it.epoch.0) == it.offset.0 / 30));
            let found = node.log.find_max_timestamp(upto).unwrap().run().unwrap();
            assert_eq!(
                found.map(|it| (it.offset, it.timestamp)),
                visible().map(|it| it.timestamp).max().and_then(first_from)
            );
        }
    }
}

#[test]
fn the_end_of_an_epoch_is_that_of_the_largest_one_at_or_below_it() {
    let mut node = Node::new(LogConfig::default());
    for epoch in [1, 1, 4, 6] {
        node.append_in(epoch, &Sent::of("k", "v")).unwrap();
    }
    let end =
        |node: &Node, asked| node.log.end_of_epoch(LeaderEpoch(asked)).map(|EpochEnd { epoch, end }| (epoch.0, end.0));
    assert_eq!(
        [0, 1, 3, 4, 9].map(|asked| end(&node, asked)),
        [None, Some((1, 2)), Some((1, 2)), Some((4, 3)), Some((6, 4))]
    );
    node.log.truncate_to(Offset(3)).unwrap();
    assert_eq!(end(&node, 9), Some((4, 3)));
}

#[test]
fn a_follower_refuses_batches_that_do_not_follow_its_log() {
    let (mut leader, mut follower) = (Node::new(LogConfig::default()), Node::new(LogConfig::default()));
    leader.fill(2, 1);
    follower.append_in(3, &Sent::of("k", "v")).unwrap();
    for batch in leader.batches() {
        assert!(matches!(follower.log.append_as_follower(&[batch], NOW), Err(LogError::Corrupt { .. })));
    }
    assert_eq!(follower.log.end_offset(), Offset(1));
}

#[test]
fn an_empty_follower_takes_a_batch_that_straddles_its_start() {
    let (mut leader, mut follower) = (Node::new(LogConfig::default()), Node::new(LogConfig::default()));
    leader.fill(3, 1);
    leader.append(&Sent::of("a", "1").record(None, None, 0).record(None, None, 0)).unwrap();
    follower.log.reset_to(Offset(4)).unwrap();
    follower.copy_from(&leader);
    assert_eq!((follower.log.start_offset(), follower.offsets()), (Offset(4), vec![4, 5]));
}

#[test]
fn a_lookup_that_a_truncation_overtakes_finds_nothing() {
    let mut node = large();
    node.shut_down();
    node.kill_and_restart();
    let Ok(Read::Lookup(lookup)) = node.log.read(Offset(245), END, 1, true) else { panic!("the read is not cold") };
    node.log.truncate_to(Offset(240)).unwrap();
    assert!(lookup.run().unwrap().is_none());
    assert_eq!(node.offsets(), Vec::from_iter(0..240));
}
