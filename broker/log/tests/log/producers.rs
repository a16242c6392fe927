use klamm_log::{Appended, LogConfig, LogError, ProducerCensus, Rejected};
use klamm_types::{LeaderEpoch, Offset};

use crate::harness::*;

fn numbered(sequence: i32) -> Sent {
    Sent::of("k", "v").by(9, 0, sequence)
}

fn wrote(batches: i32) -> Node {
    let mut node = Node::new(segments_of(200));
    (0..batches).for_each(|sequence| assert!(!node.append(&numbered(sequence)).unwrap().duplicate));
    node
}

fn retry_of(offset: i64) -> Result<Appended, Rejected> {
    Ok(Appended { base: Offset(offset), next: Offset(offset + 1), duplicate: true })
}

fn expects(expected: i32, sent: i32) -> Result<Appended, Rejected> {
    Err(Rejected::OutOfOrder { producer: 9, expected, sent })
}

#[test]
fn the_last_five_batches_are_recognised_and_a_gap_is_refused() {
    let mut node = wrote(8);
    assert_eq!(
        [3, 7, 2, 9].map(|it| node.append(&numbered(it))),
        [retry_of(3), retry_of(7), expects(8, 2), expects(8, 9)]
    );
    assert_eq!(node.log.end_offset(), Offset(8));
}

#[test]
fn an_unknown_producer_starts_anywhere_and_sequences_wrap() {
    let mut node = wrote(0);
    node.append(&numbered(i32::MAX).record(None, None, 0)).unwrap();
    assert_eq!(node.append(&numbered(0)), expects(1, 0));
    assert!(!node.append(&numbered(1)).unwrap().duplicate);
}

#[test]
fn a_new_epoch_starts_at_zero_and_fences_the_old() {
    let mut node = wrote(2);
    assert_eq!(node.append(&numbered(2).by(9, 1, 2)), expects(0, 2));
    assert!(!node.append(&numbered(0).by(9, 1, 0)).unwrap().duplicate);
    assert_eq!(node.append(&numbered(1)).unwrap_err().code(), 47);
}

#[test]
fn gathered_batches_are_checked_against_each_other_and_written_in_one_call() {
    let mut node = wrote(0);
    let (before, mut batches) = (node.disk.counts(), [0, 1, 0, 3, 2].map(|sequence| numbered(sequence).batch()));
    let outcomes = node.log.append_as_leader(&mut batches, LeaderEpoch(0), NOW).unwrap();
    assert_eq!(outcomes[2..4], [retry_of(0), expects(2, 3)]);
    assert_eq!(node.batches(), [0, 1, 4].map(|index| batches[index].clone()));
    assert_eq!(node.disk.counts().writes, before.writes + 1);
}

#[test]
fn a_retry_after_a_full_disk_is_written() {
    let mut node = wrote(1);
    let mut batches = [1, 2].map(|sequence| numbered(sequence).batch());
    node.disk.set_capacity(Some(node.disk.used() + 100));
    assert!(matches!(node.log.append_as_leader(&mut batches, LeaderEpoch(0), NOW), Err(LogError::Full { .. })));
    node.disk.set_capacity(None);
    node.checkpoint();
    assert!(!node.append(&numbered(1)).unwrap().duplicate);
    assert_eq!(node.offsets(), [0, 1]);
}

#[test]
fn state_survives_a_restart_with_or_without_a_checkpoint() {
    let mut node = wrote(3);
    node.checkpoint();
    node.append(&numbered(3)).unwrap();
    node.kill_and_restart();
    assert_eq!([1, 3, 5].map(|it| node.append(&numbered(it))), [retry_of(1), retry_of(3), expects(4, 5)]);
}

#[test]
fn a_follower_that_takes_over_recognises_a_retry() {
    let mut follower = wrote(0);
    follower.copy_from(&wrote(3));
    assert_eq!(follower.append_in(1, &numbered(2)), retry_of(2));
}

#[test]
fn a_truncated_batch_is_expected_again_and_in_order() {
    for (kept, restart) in [(3, false), (6, false), (3, true), (6, true)] {
        let mut node = wrote(8);
        node.checkpoint();
        node.log.truncate_to(Offset(kept.into())).unwrap();
        if restart {
            node.kill_and_restart();
        }
        assert_eq!(node.append(&numbered(kept + 1)), expects(kept, kept + 1));
        assert!(!node.append(&numbered(kept)).unwrap().duplicate);
    }
}

#[test]
fn state_outlives_the_records_until_it_expires() {
    let mut node = wrote(3);
    node.log.set_config(LogConfig { retention_bytes: Some(0), ..LogConfig::default() }.into());
    node.retain(END, after(DAY - 1));
    assert_eq!((node.log.size_bytes(), node.append(&numbered(2))), (0, retry_of(2)));
    node.retain(END, after(DAY));
    assert_eq!(node.append(&numbered(50)).unwrap().base, Offset(3));
}

#[test]
fn a_crowded_log_refuses_new_producers_until_idle_ones_are_forgotten() {
    let mut node = wrote(1);
    node.log.set_config(LogConfig { max_producers: 2, ..LogConfig::default() }.into());
    let first_of = |id| numbered(0).by(id, 0, 0);
    node.append(&first_of(10)).unwrap();
    node.retain(END, after(14 * 60_000));
    assert_eq!(node.append(&first_of(11)), Err(Rejected::TooManyProducers { max: 2 }));
    assert_eq!(node.append(&numbered(0)), retry_of(0));
    node.retain(END, after(15 * 60_000));
    assert_eq!(node.append(&first_of(11)).unwrap().base, Offset(2));
}

#[test]
fn a_crowded_node_refuses_new_producers_only_as_a_leader_of_more_than_a_few() {
    let census = ProducerCensus::new(6);
    let config = LogConfig { census: census.clone(), ..LogConfig::default() };
    let [mut flooded, mut quiet, mut follower] = [(); 3].map(|()| Node::new(config.clone()));
    let (first_of, full) = (|id| numbered(0).by(id, 0, 0), Err(Rejected::TooManyProducersOnNode { max: 6 }));
    (10..16).for_each(|id| _ = flooded.append(&first_of(id)).unwrap());
    assert_eq!(flooded.append(&first_of(16)), full);
    assert_eq!(flooded.append(&numbered(1).by(10, 0, 1)).unwrap().base, Offset(6));
    (20..24).for_each(|id| _ = quiet.append(&first_of(id)).unwrap());
    assert_eq!(quiet.append(&first_of(24)), full);

    follower.log.append_as_follower(&flooded.batches_from(Offset(0)), NOW).unwrap();
    follower.kill_and_restart();
    assert_eq!(census.count(), 16);
    follower.log.reset_to(Offset(100)).unwrap();
    assert_eq!(census.count(), 10);
    flooded.retain(END, after(15 * 60_000));
    assert_eq!(census.count(), 4);
    quiet.append(&first_of(24)).unwrap();
}
