use klamm_coordinator::{CommittedOffset, Notice, Outcome};
use klamm_wire::ErrorCode;

use crate::harness::{Client, GROUP, ORDERS, PAYMENTS, RETENTION, SESSION, World};

#[test]
fn a_stable_group_survives_a_move_of_its_coordinator() {
    let mut world = World::new();
    let [leader, follower] = world.form([Client::new(), Client::new()]);
    let before = world.shard.describe(GROUP);
    world.wait(SESSION - 1);
    world.move_coordinator();
    world.wait(SESSION - 1);
    assert_eq!(world.shard.describe(GROUP), before);
    assert_eq!([world.heartbeat(&leader), world.heartbeat(&follower)], [ErrorCode::NONE; 2]);
    world.wait(SESSION);
    assert_eq!(world.state(), "Empty");
}

#[test]
fn a_commit_is_neither_acknowledged_nor_visible_before_the_log_commits_it() {
    let mut world = World::new();
    world.holds_writes = true;
    let tickets = [world.commit(&Client::new(), ORDERS, 1), world.commit(&Client::new(), ORDERS, 2)];
    assert_eq!((world.code(tickets[0]), world.offset(ORDERS)), (None, None));
    world.finish_write(Outcome::Committed);
    world.finish_write(Outcome::Refused);
    assert_eq!(
        tickets.map(|ticket| world.code(ticket).unwrap()),
        [ErrorCode::NONE, ErrorCode::COORDINATOR_NOT_AVAILABLE]
    );
    assert_eq!(world.offset(ORDERS), Some(1));
}

#[test]
fn a_commit_that_timed_out_still_counts_if_the_log_commits_it() {
    let mut world = World::new();
    world.holds_writes = true;
    let slow = world.commit(&Client::new(), ORDERS, 1);
    world.wait(5);
    let behind = world.commit(&Client::new(), ORDERS, 2);
    assert_eq!([world.code(slow), world.code(behind)], [Some(ErrorCode::COORDINATOR_NOT_AVAILABLE); 2]);
    assert_eq!(world.in_flight.len(), 1);

    world.finish_write(Outcome::Committed);
    assert_eq!(world.offset(ORDERS), Some(1));
    world.holds_writes = false;
    let later = world.commit(&Client::new(), ORDERS, 3);
    assert_eq!(world.code(later), Some(ErrorCode::NONE));
}

#[test]
fn an_assignment_that_cannot_be_stored_reaches_nobody() {
    let mut world = World::new();
    let [leader, follower] = world.gather([Client::new(), Client::new()]);
    world.holds_writes = true;
    let tickets = [world.sync(&leader, &[(&follower.id, "b")]), world.sync(&follower, &[])];
    assert_eq!(tickets.map(|ticket| world.code(ticket)), [None; 2]);
    world.finish_write(Outcome::Refused);
    assert_eq!(tickets.map(|ticket| world.code(ticket)), [Some(ErrorCode::COORDINATOR_NOT_AVAILABLE); 2]);
    assert_eq!(world.state(), "PreparingRebalance");
}

#[test]
fn an_assignment_stored_late_does_not_settle_the_next_generation() {
    let mut world = World::new();
    let [leader] = world.gather([Client::new()]);
    world.holds_writes = true;
    world.sync(&leader, &[(&leader.id, "old")]);
    world.join(&Client::new());
    world.join(&leader);
    let ticket = world.sync(&Client { generation: 2, ..leader.clone() }, &[(&leader.id, "new")]);
    world.finish_write(Outcome::Committed);
    assert_eq!(world.code(ticket), None);
    world.finish_write(Outcome::Committed);
    assert_eq!(world.share(ticket), "new");
}

#[test]
fn what_is_too_large_to_store_is_refused_with_the_reason() {
    let mut world = World::with(|settings| settings.max_write_bytes = 1000);
    let large = CommittedOffset { metadata: "x".repeat(1000), ..world.position(1) };
    let commit = world.commit_all(&Client::new(), vec![(ORDERS, world.position(1)), (PAYMENTS, large)]);
    let [leader] = world.gather([Client::new()]);
    let sync = world.sync(&leader, &[(&leader.id, &"x".repeat(1000))]);
    assert_eq!(
        [commit, sync].map(|ticket| world.code(ticket).unwrap()),
        [ErrorCode::INVALID_COMMIT_OFFSET_SIZE, ErrorCode::MESSAGE_TOO_LARGE]
    );
    assert_eq!(world.notices.iter().filter(|notice| matches!(notice, Notice::TooLarge { limit: 1000, .. })).count(), 2);
    assert_eq!(world.log, []);
}

#[test]
fn expiry_spares_an_offset_that_is_being_renewed() {
    let mut world = World::new();
    world.commit(&Client::new(), ORDERS, 1);
    world.wait(RETENTION - 1);
    world.holds_writes = true;
    world.commit(&Client::new(), ORDERS, 2);
    world.wait(2);
    world.holds_writes = false;
    world.finish_write(Outcome::Committed);
    assert_eq!(world.offset(ORDERS), Some(2));
}

#[test]
fn deleting_a_group_takes_the_commits_in_flight_along() {
    let mut world = World::new();
    world.holds_writes = true;
    world.commit(&Client::new(), ORDERS, 1);
    world.delete_group();
    world.holds_writes = false;
    world.finish_write(Outcome::Committed);
    assert_eq!((world.state().as_str(), world.load().list().count()), ("Dead", 0));
}

#[test]
fn a_member_that_joins_during_a_deletion_founds_the_group_anew() {
    let mut world = World::new();
    world.commit(&Client::new(), ORDERS, 1);
    world.holds_writes = true;
    world.delete_group();
    let ticket = world.join(&Client::new());
    world.finish_write(Outcome::Committed);
    world.wait(3);
    assert_eq!((world.code(ticket), world.offset(ORDERS)), (Some(ErrorCode::NONE), None));
}
