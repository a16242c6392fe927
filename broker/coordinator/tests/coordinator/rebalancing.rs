use klamm_wire::ErrorCode;
use klamm_wire::messages::join_group::JoinGroupRequest;

use crate::harness::{Client, GROUP, REBALANCE, SESSION, World};

#[test]
fn a_new_member_is_told_its_id_before_it_joins() {
    let mut world = World::new();
    let mut client = Client { version: 4, ..Client::new() };
    let ticket = world.join(&client);
    assert_eq!(world.joined(&mut client, ticket).error_code, ErrorCode::MEMBER_ID_REQUIRED);
    assert_eq!((client.id.as_str(), world.member_count()), ("client-00000000-0000-0000-0000-000000000001", 0));

    let [joined] = world.form([client.clone()]);
    assert_eq!((joined.id, joined.generation), (client.id, 1));
}

#[test]
fn an_unused_member_id_lapses_and_leaves_nothing_behind() {
    let mut world = World::new();
    let mut client = Client { version: 4, ..Client::new() };
    let ticket = world.join(&client);
    world.joined(&mut client, ticket);
    world.wait(SESSION);
    let ticket = world.join(&client);
    assert_eq!(world.code(ticket), Some(ErrorCode::UNKNOWN_MEMBER_ID));
    assert_eq!((world.state().as_str(), world.shard.next_deadline(), world.log.len()), ("Dead", None, 0));
}

#[test]
fn a_rebalance_waits_for_a_member_that_was_just_told_its_id() {
    let mut world = World::new();
    let [mut leader] = world.form([Client::new()]);
    world.join(&Client { version: 4, ..Client::new() });
    let ticket = world.join(&leader);
    world.wait(SESSION - 1);
    assert_eq!(world.code(ticket), None);
    world.wait(1);
    assert_eq!(world.joined(&mut leader, ticket).generation_id, 2);
}

#[test]
fn the_first_rebalance_waits_while_members_keep_coming_but_not_forever() {
    let mut world = World::new();
    let first = world.join(&Client::new());
    for _ in 0..REBALANCE / 2 {
        assert_eq!(world.code(first), None);
        world.join(&Client::new());
        world.wait(2);
    }
    assert_eq!(world.joined(&mut Client::new(), first).members.len(), 16);
}

#[test]
fn followers_get_their_shares_when_the_leader_has_assigned_them() {
    let mut world = World::new();
    let [leader, follower, forgotten] = world.gather([Client::new(), Client::new(), Client::new()]);
    let early = world.sync(&follower, &[(&follower.id, "a follower cannot assign")]);
    assert_eq!((world.code(early), world.state().as_str()), (None, "CompletingRebalance"));

    let own = world.sync(&leader, &[(&leader.id, "a"), (&follower.id, "b"), ("stranger", "c")]);
    let late = world.sync(&forgotten, &[]);
    assert_eq!([world.share(own), world.share(early), world.share(late)], ["a", "b", ""]);
    let group = world.shard.describe(GROUP).unwrap();
    assert_eq!((group.group_state.as_str(), group.protocol_data.as_str()), ("Stable", "range"));
    assert_eq!(group.members[1].member_assignment, "b");
}

#[test]
fn the_protocol_is_the_most_preferred_of_those_that_all_offer() {
    let offering = |protocols: &[&'static str]| Client { protocols: protocols.to_vec(), ..Client::new() };
    let mut world = World::new();
    world.form([offering(&["a", "b", "c"]), offering(&["d", "c", "b"]), offering(&["a", "c", "c", "b"])]);
    assert_eq!(world.shard.describe(GROUP).unwrap().protocol_data, "c");

    let outsider = world.join(&offering(&["a", "d"]));
    assert_eq!(
        (world.code(outsider), world.state().as_str()),
        (Some(ErrorCode::INCONSISTENT_GROUP_PROTOCOL), "Stable")
    );
}

#[test]
fn malformed_joins_are_refused_and_found_no_group() {
    let good = Client::new().join_request();
    for (request, code) in [
        (JoinGroupRequest { group_id: String::new(), ..good.clone() }, ErrorCode::INVALID_GROUP_ID),
        (JoinGroupRequest { session_timeout_ms: 5_999, ..good.clone() }, ErrorCode::INVALID_SESSION_TIMEOUT),
        (JoinGroupRequest { session_timeout_ms: i32::MAX, ..good.clone() }, ErrorCode::INVALID_SESSION_TIMEOUT),
        (JoinGroupRequest { session_timeout_ms: -1, ..good.clone() }, ErrorCode::INVALID_SESSION_TIMEOUT),
        (JoinGroupRequest { protocols: Vec::new(), ..good.clone() }, ErrorCode::INCONSISTENT_GROUP_PROTOCOL),
        (JoinGroupRequest { protocol_type: String::new(), ..good.clone() }, ErrorCode::INCONSISTENT_GROUP_PROTOCOL),
        (JoinGroupRequest { member_id: "made-up".to_owned(), ..good.clone() }, ErrorCode::UNKNOWN_MEMBER_ID),
    ] {
        let mut world = World::new();
        let ticket = world.join_with(&request, 5);
        assert_eq!((world.code(ticket), world.shard.list().count()), (Some(code), 0));
    }
}

#[test]
fn a_leaving_leader_hands_the_group_to_the_others() {
    let mut world = World::new();
    let [leader, mut follower] = world.form([Client::new(), Client::new()]);
    assert_eq!(world.leave(&leader), ErrorCode::NONE);
    assert_eq!(world.leave(&leader), ErrorCode::UNKNOWN_MEMBER_ID);
    assert_eq!(world.heartbeat(&follower), ErrorCode::REBALANCE_IN_PROGRESS);

    let (stale, ticket) = (follower.clone(), world.join(&follower));
    assert_eq!(world.joined(&mut follower, ticket).leader, follower.id);
    assert_eq!(world.heartbeat(&stale), ErrorCode::ILLEGAL_GENERATION);
    world.leave(&follower);
    assert_eq!(world.state(), "Empty");
}

#[test]
fn a_silent_member_is_dropped_when_its_session_ends() {
    let mut world = World::new();
    let [alive, silent] = world.form([Client::new(), Client::new()]);
    world.wait_with(SESSION - 1, &[&alive]);
    assert_eq!(world.state(), "Stable");
    world.wait(1);
    assert_eq!(world.heartbeat(&alive), ErrorCode::REBALANCE_IN_PROGRESS);
    assert_eq!(world.heartbeat(&silent), ErrorCode::UNKNOWN_MEMBER_ID);
}

#[test]
fn a_member_that_does_not_rejoin_is_dropped_and_one_that_waits_is_not() {
    let mut world = World::new();
    let [mut waiting, busy] = world.form([Client::new(), Client::new()]);
    let ticket = world.join(&waiting);
    world.wait_with(REBALANCE - 1, &[&busy]);
    assert_eq!(world.code(ticket), None);
    world.wait(1);
    assert_eq!(world.joined(&mut waiting, ticket).members.len(), 1);
    assert_eq!(world.heartbeat(&busy), ErrorCode::UNKNOWN_MEMBER_ID);
}

#[test]
fn a_leader_that_never_assigns_is_dropped() {
    let mut world = World::new();
    let [leader, follower] = world.gather([Client::new(), Client::new()]);
    let ticket = world.sync(&follower, &[]);
    world.wait_with(REBALANCE, &[&leader]);
    assert_eq!(world.code(ticket), Some(ErrorCode::REBALANCE_IN_PROGRESS));
    assert_eq!(world.heartbeat(&leader), ErrorCode::UNKNOWN_MEMBER_ID);
}

#[test]
fn a_follower_that_never_fetches_its_share_is_dropped() {
    let mut world = World::new();
    let [leader, follower] = world.gather([Client::new(), Client::new()]);
    world.sync(&leader, &[]);
    world.wait_with(REBALANCE, &[&leader, &follower]);
    assert_eq!(world.heartbeat(&leader), ErrorCode::REBALANCE_IN_PROGRESS);
    assert_eq!(world.heartbeat(&follower), ErrorCode::UNKNOWN_MEMBER_ID);
}

/// A cooperative consumer gives up partitions and then joins again with metadata that says so.
#[test]
fn a_follower_starts_a_rebalance_only_with_new_metadata() {
    let mut world = World::new();
    let [leader, mut follower] = world.form([Client::new(), Client::new()]);
    let repeated = world.join(&follower);
    assert_eq!((world.joined(&mut follower, repeated).generation_id, world.state().as_str()), (1, "Stable"));

    follower.topics.push("payments");
    world.join(&follower);
    let ticket = world.join(&leader);
    let response = world.joined(&mut leader.clone(), ticket);
    assert_eq!(
        (response.generation_id, &response.members[1].metadata),
        (2, &follower.join_request().protocols[0].metadata)
    );
}

#[test]
fn a_repeated_join_answers_the_one_that_it_replaces() {
    let mut world = World::new();
    let [leader, _] = world.form([Client::new(), Client::new()]);
    let [first, second] = [world.join(&leader), world.join(&leader)];
    assert_eq!([world.code(first), world.code(second)], [Some(ErrorCode::REBALANCE_IN_PROGRESS), None]);
}

#[test]
fn a_full_group_turns_members_away_and_shrinks_to_a_lowered_limit() {
    let mut world = World::with(|settings| settings.max_group_size = 2);
    let [slow, mut quick] = world.form([Client::new(), Client::new()]);
    let third = world.join(&Client::new());
    assert_eq!((world.code(third), world.state().as_str()), (Some(ErrorCode::GROUP_MAX_SIZE_REACHED), "Stable"));

    world.settings.max_group_size = 1;
    world.move_coordinator();
    let [kept, dropped] = [world.join(&quick), world.join(&slow)];
    assert_eq!(world.code(dropped), Some(ErrorCode::GROUP_MAX_SIZE_REACHED));
    assert_eq!(world.joined(&mut quick, kept).members.len(), 1);
}
