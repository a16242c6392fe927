use klamm_coordinator::CommittedOffset;
use klamm_types::{LeaderEpoch, Timestamp};
use klamm_wire::ErrorCode;
use klamm_wire::messages::join_group::JoinGroupRequest;

use crate::harness::{Client, GROUP, ORDERS, PAYMENTS, RETENTION, RETENTION_CHECK, World, named};

#[test]
fn a_commit_without_a_member_founds_a_group_and_keeps_its_metadata() {
    let mut world = World::new();
    let position =
        CommittedOffset { leader_epoch: Some(LeaderEpoch(0)), metadata: "nöte".to_owned(), ..world.position(7) };
    let ticket = world.commit_all(&Client::new(), vec![(ORDERS, position.clone())]);
    assert_eq!(world.code(ticket), Some(ErrorCode::NONE));
    world.move_coordinator();
    assert_eq!((&world.shard.offsets(GROUP)[&named(ORDERS)], world.state().as_str()), (&position, "Empty"));
}

#[test]
fn only_members_of_the_present_generation_commit() {
    let mut world = World::new();
    let ticket = world.commit(&Client { generation: 1, ..Client::new() }, ORDERS, 1);
    assert_eq!(world.code(ticket), Some(ErrorCode::GROUP_ID_NOT_FOUND));

    let [member] = world.form([Client::new()]);
    let tool = world.commit(&Client::new(), ORDERS, 2);
    let stale = world.commit(&Client { generation: 0, ..member.clone() }, ORDERS, 3);
    world.join(&Client::new());
    let while_joining = world.commit(&member, ORDERS, 4);
    world.join(&member);
    let while_assigning = world.commit(&Client { generation: 2, ..member }, ORDERS, 5);
    assert_eq!(
        [tool, stale, while_joining, while_assigning].map(|ticket| world.code(ticket).unwrap()),
        [
            ErrorCode::UNKNOWN_MEMBER_ID,
            ErrorCode::ILLEGAL_GENERATION,
            ErrorCode::NONE,
            ErrorCode::REBALANCE_IN_PROGRESS
        ]
    );
    assert_eq!(world.offset(ORDERS), Some(4));
}

#[test]
fn offsets_expire_only_in_topics_that_no_member_reads() {
    let mut world = World::new();
    let [member] = world.form([Client::new()]);
    world.commit(&member, ORDERS, 1);
    world.commit(&member, PAYMENTS, 2);
    world.wait_with(RETENTION + RETENTION_CHECK, &[&member]);
    assert_eq!([world.offset(ORDERS), world.offset(PAYMENTS)], [Some(1), None]);

    world.leave(&member);
    world.wait(RETENTION - 1);
    assert_eq!(world.offset(ORDERS), Some(1));
    world.move_coordinator();
    world.wait(RETENTION_CHECK);
    assert_eq!((world.state().as_str(), world.shard.next_deadline()), ("Dead", None));
    assert_eq!(world.load().list().count(), 0);
}

#[test]
fn offsets_reset_in_a_long_empty_group_get_their_full_retention() {
    let mut world = World::new();
    let [member] = world.form([Client::new()]);
    world.commit(&member, ORDERS, 1);
    world.leave(&member);
    world.wait(RETENTION - 1);
    world.commit(&Client::new(), ORDERS, 0);
    world.wait(RETENTION - 1);
    assert_eq!(world.offset(ORDERS), Some(0));
}

#[test]
fn a_retention_chosen_by_the_client_holds() {
    let mut world = World::new();
    let expires_at = Some(Timestamp(world.now.wall.0 + 1000));
    world.commit_all(
        &Client::new(),
        vec![(ORDERS, CommittedOffset { expires_at, ..world.position(1) }), (PAYMENTS, world.position(2))],
    );
    world.wait(RETENTION_CHECK);
    assert_eq!([world.offset(ORDERS), world.offset(PAYMENTS)], [None, Some(2)]);
}

#[test]
fn offsets_of_a_deleted_topic_are_dropped_even_while_it_is_subscribed() {
    let mut world = World::new();
    let [member] = world.form([Client::new()]);
    world.commit(&member, ORDERS, 1);
    world.topics.remove(&ORDERS.topic);
    world.wait_with(RETENTION_CHECK, &[&member]);
    assert_eq!((world.offset(ORDERS), world.load().offsets(GROUP).len()), (None, 0));
}

#[test]
fn offsets_of_subscribed_topics_cannot_be_deleted() {
    let mut world = World::new();
    let (ticket, _) = world.delete_offsets(&[ORDERS]);
    assert_eq!(world.code(ticket), Some(ErrorCode::GROUP_ID_NOT_FOUND));

    let [member] = world.form([Client::new()]);
    world.commit(&member, ORDERS, 1);
    world.commit(&member, PAYMENTS, 2);
    let (ticket, kept) = world.delete_offsets(&[ORDERS, PAYMENTS]);
    assert_eq!((world.code(ticket), kept), (Some(ErrorCode::NONE), vec!["orders".to_owned()]));
    assert_eq!([world.offset(ORDERS), world.offset(PAYMENTS)], [Some(1), None]);
}

#[test]
fn offsets_of_an_active_group_of_another_kind_cannot_be_deleted() {
    let mut world = World::new();
    world.join_with(&JoinGroupRequest { protocol_type: "connect".to_owned(), ..Client::new().join_request() }, 3);
    let (ticket, _) = world.delete_offsets(&[ORDERS]);
    assert_eq!(world.code(ticket), Some(ErrorCode::NON_EMPTY_GROUP));
}

#[test]
fn only_an_empty_group_can_be_deleted() {
    let mut world = World::new();
    let [member] = world.form([Client::new()]);
    world.commit(&member, ORDERS, 1);
    let active = world.delete_group();
    world.leave(&member);
    let tickets = [active, world.delete_group(), world.delete_group()];
    assert_eq!(
        tickets.map(|ticket| world.code(ticket).unwrap()),
        [ErrorCode::NON_EMPTY_GROUP, ErrorCode::NONE, ErrorCode::GROUP_ID_NOT_FOUND]
    );
    assert_eq!((world.offset(ORDERS), world.load().list().count()), (None, 0));
}
