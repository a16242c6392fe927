//! When a group may change its protocol. `ownership` moves live groups back and forth.

use klamm_coordinator::Reply;
use klamm_wire::ErrorCode;
use klamm_wire::messages::join_group::JoinGroupRequest;
use klamm_wire::messages::sync_group::{SyncGroupRequest, SyncGroupRequestAssignment};

use crate::harness::{Client, GROUP, ORDERS, World};
use crate::peers::{Peer, assigned_in, assignment, ids, subscription};

/// A stable classic group whose one member has all of `orders`.
fn classic_group(world: &mut World, client: Client, user_data: &[u8]) -> Client {
    let [client] = world.gather([client]);
    let plain = assignment(&ids(ORDERS.topic, 0..6).collect(), &world.topics);
    let bytes = [&plain[..plain.len() - 4], &(user_data.len() as u32).to_be_bytes(), user_data].concat();
    let request = SyncGroupRequest {
        group_id: GROUP.to_owned(),
        generation_id: client.generation,
        member_id: client.id.clone(),
        assignments: vec![SyncGroupRequestAssignment { member_id: client.id.clone(), assignment: bytes.into() }],
        ..Default::default()
    };
    world.ask(|shard, ticket, now| shard.sync(ticket, &request, now));
    client
}

fn kind(world: &World) -> String {
    world.shard.list().next().unwrap().group_type
}

#[test]
fn a_classic_member_keeps_its_generation_and_its_right_to_commit_in_both_directions() {
    let mut world = World::new();
    let mut classic = classic_group(&mut world, Client::new(), b"");
    let mut modern = Peer::new("modern");
    assert_eq!(
        (world.beat(&mut modern), modern.assigned.len(), kind(&world).as_str()),
        (ErrorCode::NONE, 0, "consumer")
    );
    let still_commits = |world: &mut World, classic: &Client| {
        let ticket = world.commit(classic, ORDERS, 1);
        assert_eq!(world.code(ticket), Some(ErrorCode::NONE));
        assert_eq!(world.heartbeat(classic), ErrorCode::REBALANCE_IN_PROGRESS);
    };
    still_commits(&mut world, &classic);
    let join = world.join(&classic);
    assert_eq!(world.joined(&mut classic, join).leader, "");
    world.sync(&classic, &[]);
    let [modern] = world.settle([modern]);
    assert_eq!((modern.owned.len(), world.heartbeat(&classic)), (3, ErrorCode::NONE));

    world.depart(&modern, -1);
    assert_eq!(kind(&world), "classic");
    still_commits(&mut world, &classic);
    let join = world.join(&classic);
    assert_eq!(world.joined(&mut classic, join).leader, classic.id);
    world.sync(&classic, &[]);
    world.move_coordinator();
    assert_eq!((world.state().as_str(), world.offset(ORDERS)), ("Stable", Some(1)));
}

#[test]
fn a_static_member_changes_its_protocol_by_restarting() {
    let mut world = World::new();
    classic_group(&mut world, Client::instance("one", 5), b"");
    let [modern] = world.settle([Peer::instance("modern", "one")]);
    assert_eq!((modern.owned.len(), world.consumers().members.len()), (6, 1));

    world.depart(&modern, -2);
    let mut classic = Client::instance("one", 5);
    let join = world.join(&classic);
    world.joined(&mut classic, join);
    world.sync(&classic, &[]);
    assert_eq!((kind(&world).as_str(), world.member_count()), ("classic", 1));
}

#[test]
fn a_group_that_needs_its_own_assignor_stays_classic() {
    let mut streams = World::new();
    classic_group(&mut streams, Client { protocols: vec!["stream"], ..Client::new() }, b"tasks");
    let mut connect = World::new();
    connect.join_with(&JoinGroupRequest { protocol_type: "connect".to_owned(), ..Client::new().join_request() }, 3);
    connect.wait(3);
    for mut world in [streams, connect] {
        assert_eq!(world.beat(&mut Peer::new("a")), ErrorCode::GROUP_ID_NOT_FOUND);
        assert_eq!(world.member_count(), 1);
    }
}

#[test]
fn the_policy_binds_only_groups_with_members() {
    let mut world = World::with(|settings| settings.consumer.may_upgrade = false);
    let classic = classic_group(&mut world, Client::new(), b"");
    assert_eq!(world.beat(&mut Peer::new("a")), ErrorCode::GROUP_ID_NOT_FOUND);
    world.leave(&classic);
    world.settle([Peer::new("a")]);

    let mut world = World::with(|settings| settings.consumer.may_downgrade = false);
    let classic = classic_group(&mut world, Client::new(), b"");
    let mut modern = Peer::new("a");
    world.beat(&mut modern);
    world.depart(&modern, -1);
    assert_eq!(kind(&world), "consumer");
    world.leave(&classic);
    world.form([Client::new()]);
    assert_eq!(kind(&world), "classic");
}

#[test]
fn no_classic_member_joins_a_live_consumer_group_if_migration_is_disabled() {
    let mut world =
        World::with(|settings| (settings.consumer.may_upgrade, settings.consumer.may_downgrade) = (false, false));
    let [modern] = world.settle([Peer::new("a")]);
    let join = world.join(&Client::new());
    assert_eq!(world.code(join), Some(ErrorCode::INCONSISTENT_GROUP_PROTOCOL));
    world.depart(&modern, -1);
    world.form([Client::new()]);
    assert_eq!(kind(&world), "classic");
}

/// As franz-go does, when it learns of its removal from a JoinGroup.
#[test]
fn a_removed_member_that_goes_on_claiming_its_partitions_can_join_again() {
    let mut world = World::new();
    let [modern] = world.settle([Peer::new("modern")]);
    let mut request = JoinGroupRequest { member_id: "removed".to_owned(), ..Client::new().join_request() };
    request.protocols[0].metadata = subscription("orders", &modern.owned, &world.topics);
    let join = world.join_with(&request, 9);
    assert_eq!(world.code(join), Some(ErrorCode::UNKNOWN_MEMBER_ID));

    request.member_id.clear();
    let mut classic = Client::new();
    let join = world.join_with(&request, 9);
    assert_eq!(world.joined(&mut classic, join).error_code, ErrorCode::MEMBER_ID_REQUIRED);
    request.member_id.clone_from(&classic.id);
    world.join_with(&request, 9);
    let join = world.join_with(&request, 9);
    assert_eq!((world.code(join), world.consumers().members.len()), (Some(ErrorCode::NONE), 2), "a retry adds nobody");
    world.joined(&mut classic, join);
    let sync = world.sync(&classic, &[]);
    let Some(Reply::Sync(synced)) = world.replies.get(&sync) else { panic!("got {:?}", world.code(sync)) };
    assert_eq!(assigned_in(&synced.assignment, &world.topics), [].into(), "they are still the other's");
}

#[test]
fn classic_members_alone_in_a_consumer_group_get_what_was_released_before_the_coordinator_moved() {
    fn rejoin(world: &mut World, client: &mut Client) -> usize {
        let join = world.join(client);
        world.joined(client, join);
        let sync = world.sync(client, &[]);
        let Some(Reply::Sync(synced)) = world.replies.get(&sync) else { panic!("got {:?}", world.code(sync)) };
        assigned_in(&synced.assignment, &world.topics).len()
    }
    let mut world = World::with(|settings| settings.consumer.may_downgrade = false);
    let [modern] = world.settle([Peer::new("modern")]);
    let (mut first, mut second) = (Client::new(), Client::new());
    rejoin(&mut world, &mut first);
    world.depart(&modern, -1);
    assert_eq!(rejoin(&mut world, &mut first), 6);
    assert_eq!([rejoin(&mut world, &mut second), rejoin(&mut world, &mut first)], [0, 3]);

    world.move_coordinator();
    assert_eq!(world.heartbeat(&second), ErrorCode::REBALANCE_IN_PROGRESS);
    assert_eq!(rejoin(&mut world, &mut second), 3);
}
