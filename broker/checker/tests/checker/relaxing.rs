//! Faults beyond the promise excuse the loss of a tail, and nothing else.

use klamm_checker::Rule::*;
use klamm_checker::{Event, check};

use crate::history::History;

#[test]
fn lost_tail_is_excused_and_counted() {
    let history = History::written(3).read(2, &[(2, 12)]).latest("a", 3).unsafe_from("t-0", 1);
    let report = check(&history.latest("a", 2).ending(0, &[(0, 10), (1, 11)]).0);
    assert_eq!((report.violations, report.at_risk, report.excused), (vec![], 2, 1));
}

#[test]
fn loss_below_the_stated_offset_is_not_excused() {
    History::written(3).unsafe_from("t-0", 2).ending(0, &[(0, 10)]).breaks(&[Lost]);
    let history = History::written(2).latest("a", 2).unsafe_from("t-0", 1).latest("a", 0);
    history.ending(0, &[(0, 10)]).breaks(&[LatestFell]);
}

#[test]
fn hole_is_not_excused() {
    History::written(3).unsafe_from("t-0", 0).ending(0, &[(0, 10), (2, 12)]).breaks(&[Lost]);
}

#[test]
fn duplicate_is_not_excused() {
    History::written(1).unsafe_from("t-0", 0).ending(0, &[(0, 10), (1, 10)]).breaks(&[Duplicated]);
}

#[test]
fn other_partitions_are_not_excused() {
    History::written(1).unsafe_from("t-1", 0).ending(0, &[]).breaks(&[Lost]);
}

#[test]
fn later_writes_are_not_excused() {
    let history = History::written(1).unsafe_from("t-0", 0).then(Event::Safe { scope: None });
    history.send(11).ack(11, 0).ending(0, &[]).breaks(&[Lost]);
}

#[test]
fn group_may_fall_back_only_to_an_offset_that_it_committed() {
    let history = History::default().committed(1).committed(2).unsafe_from("g", 0).ending(0, &[]);
    history.clone().fetched(Some(1)).passes();
    history.clone().fetched(Some(7)).breaks(&[CommitLost]);
    history.committed(3).fetched(Some(1)).breaks(&[CommitLost]);
}
