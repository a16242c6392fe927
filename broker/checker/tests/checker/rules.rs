use klamm_checker::Event;
use klamm_checker::Rule::*;

use crate::history::{History, RESUMED};

#[test]
fn acknowledged_write_must_be_at_its_offset() {
    History::written(2).ending(0, &[(0, 10), (1, 11)]).passes();
    History::written(2).ending(0, &[(0, 10)]).breaks(&[Lost]);
    History::written(2).ending(0, &[(1, 11)]).breaks(&[Lost]);
    History::written(1).ending(0, &[(1, 10)]).breaks(&[Lost, Duplicated]);
}

#[test]
fn write_with_no_outcome_may_be_there_or_not() {
    History::written(1).send(11).ending(0, &[(0, 10), (1, 11)]).passes();
    History::written(1).send(11).ending(0, &[(0, 10)]).passes();
}

#[test]
fn what_was_read_must_stay() {
    History::written(1).send(11).read(1, &[(1, 11)]).ending(0, &[(0, 10)]).breaks(&[TakenBack]);
}

#[test]
fn write_must_be_there_once() {
    History::written(1).ending(0, &[(0, 10), (1, 10)]).breaks(&[Duplicated]);
}

#[test]
fn producer_order_must_be_kept() {
    History::default().send(1).send(2).ack(1, 1).ack(2, 0).ending(0, &[(0, 2), (1, 1)]).breaks(&[Reordered]);
    History::written(2).read(0, &[(1, 11), (0, 10)]).ending(0, &[(0, 10), (1, 11)]).breaks(&[Reordered]);
}

#[test]
fn unsent_or_refused_write_must_not_be_read() {
    History::default().ending(0, &[(0, 7)]).breaks(&[Phantom]);
    History::default().send(7).refused(7).ending(0, &[(0, 7)]).breaks(&[Phantom]);
}

#[test]
fn read_must_not_pass_over_a_record() {
    History::written(2).read(0, &[(1, 11)]).ending(0, &[(0, 10), (1, 11)]).breaks(&[Skipped]);
}

#[test]
fn retention_may_take_only_what_the_policy_allows() {
    History::written(2).policy(false, Some(2)).ending(1, &[(1, 11)]).passes();
    History::written(2).policy(false, Some(3)).ending(1, &[(1, 11)]).breaks(&[Expired]);
    History::written(2).ending(1, &[(1, 11)]).breaks(&[Expired]);
}

#[test]
fn offset_that_retention_took_had_only_one_value() {
    let history = History::written(2).policy(false, Some(1)).send(12).read(0, &[(0, 12)]);
    history.ending(1, &[(1, 11)]).breaks(&[Lost]);
}

#[test]
fn compaction_must_keep_the_newest_value_of_a_key() {
    let history = History::default().policy(true, None).put(1, 10, 0, false).put(1, 11, 1, false).put(2, 12, 2, false);
    history.clone().ending(0, &[(1, 11), (2, 12)]).passes();
    history.ending(0, &[(0, 10), (2, 12)]).breaks(&[Lost]);
}

#[test]
fn deleted_key_must_not_return() {
    let history = History::default().policy(true, None).put(1, 10, 0, false).put(1, 11, 1, true).put(2, 12, 2, false);
    history.clone().ending(0, &[(2, 12)]).replica(0, &[(0, 10), (1, 11), (2, 12), (3, RESUMED)]).passes();
    history.clone().ending(0, &[(2, 12)]).replica(0, &[(0, 10), (2, 12), (3, RESUMED)]).breaks(&[Resurrected]);
    history.ending(0, &[(0, 10), (2, 12)]).breaks(&[Resurrected]);
}

#[test]
fn latest_offset_must_not_fall() {
    let log = [(0, 10), (1, 11)];
    History::written(2).latest("a", 2).latest("a", 1).ending(0, &log).breaks(&[LatestFell]);
    History::written(2).latest("a", 9).ending(0, &log).breaks(&[LatestFell]);
    History::written(2).latest("a", 2).latest("b", 1).ending(0, &log).passes();
}

#[test]
fn committed_offset_must_survive() {
    let history = History::default().committed(1).committed(2).commit(3).ending(0, &[]);
    history.clone().fetched(Some(2)).passes();
    history.clone().fetched(Some(3)).passes();
    history.clone().fetched(Some(1)).breaks(&[CommitLost]);
    history.clone().fetched(None).breaks(&[CommitLost]);
    history.fetched(Some(3)).fetched(Some(2)).breaks(&[CommitLost]);
}

#[test]
fn replicas_must_match() {
    let history = History::written(1).send(11).ending(0, &[(0, 10)]);
    history.clone().replica(0, &[(0, 10), (1, RESUMED)]).passes();
    history.clone().replica(0, &[(0, 10)]).breaks(&[ReplicasDiffer]);
    history.clone().replica(0, &[(0, 11), (1, RESUMED)]).breaks(&[ReplicasDiffer]);
    history.replica(0, &[(0, 10), (1, RESUMED), (2, 11)]).breaks(&[ReplicasDiffer]);
}

#[test]
fn writes_must_resume() {
    History::written(1).then(Event::Healed).last(0, &[(0, 10)]).breaks(&[Stalled]);
}

#[test]
fn history_that_proves_nothing_does_not_pass() {
    History::default().breaks(&[Incomplete]);
    History::written(1).then(Event::Healed).breaks(&[Incomplete]);
    History::written(1).last(0, &[(0, 10)]).breaks(&[Incomplete]);
    History::default().committed(1).ending(0, &[]).breaks(&[Incomplete]);
}
