//! The membership APIs, on every version. Real clients each speak only one.

use bytes::Bytes;
use klamm_wire::messages::describe_groups::{DescribeGroupsRequest, DescribedGroup};
use klamm_wire::messages::find_coordinator::FindCoordinatorRequest;
use klamm_wire::messages::heartbeat::HeartbeatRequest;
use klamm_wire::messages::join_group::{JoinGroupRequest, JoinGroupRequestProtocol, JoinGroupResponse};
use klamm_wire::messages::leave_group::{LeaveGroupRequest, MemberIdentity};
use klamm_wire::messages::list_groups::ListGroupsRequest;
use klamm_wire::messages::sync_group::{SyncGroupRequest, SyncGroupRequestAssignment};
use klamm_wire::{ErrorCode, Request};

use crate::node::{Node, eventually};
use crate::raw::Raw;

/// A consumer's subscription to `orders`.
const SUBSCRIPTION: Bytes = Bytes::from_static(b"\0\0\0\0\0\x01\0\x06orders\xff\xff\xff\xff");
const SHARE: Bytes = Bytes::from_static(b"share");

fn at_most<R: Request>(version: i16) -> i16 {
    version.min(*R::VERSIONS.end())
}

fn join_request(group: &str, member: &str) -> JoinGroupRequest {
    JoinGroupRequest {
        group_id: group.into(),
        member_id: member.into(),
        session_timeout_ms: 600_000,
        rebalance_timeout_ms: 600_000,
        protocol_type: "consumer".into(),
        protocols: vec![JoinGroupRequestProtocol { name: "range".into(), metadata: SUBSCRIPTION }],
        ..Default::default()
    }
}

/// Founds a group of one, and leaves it stable.
pub fn found_group(client: &mut Raw, version: i16, group: &str) -> JoinGroupResponse {
    let mut joined = client.call(version, join_request(group, ""));
    if version >= 4 {
        assert_eq!(joined.error_code, ErrorCode::MEMBER_ID_REQUIRED);
        joined = client.call(version, join_request(group, &joined.member_id));
    }
    assert_eq!((joined.error_code, joined.generation_id, &joined.leader), (ErrorCode::NONE, 1, &joined.member_id));
    assert_eq!((joined.protocol_name.as_deref(), &joined.members[0].metadata), (Some("range"), &SUBSCRIPTION));
    let sync = SyncGroupRequest {
        group_id: group.into(),
        generation_id: 1,
        member_id: joined.member_id.clone(),
        protocol_type: Some("consumer".into()),
        protocol_name: Some("range".into()),
        assignments: vec![SyncGroupRequestAssignment { member_id: joined.member_id.clone(), assignment: SHARE }],
        ..Default::default()
    };
    let synced = client.call(at_most::<SyncGroupRequest>(version), sync);
    assert_eq!((synced.error_code, synced.assignment), (ErrorCode::NONE, SHARE));
    joined
}

fn heartbeat(client: &mut Raw, version: i16, group: &str, member: &str, generation_id: i32) -> ErrorCode {
    let request =
        HeartbeatRequest { group_id: group.into(), member_id: member.into(), generation_id, ..Default::default() };
    client.call(at_most::<HeartbeatRequest>(version), request).error_code
}

/// The request's code, and then the members'.
fn leave(client: &mut Raw, version: i16, group: &str, member: &str) -> Vec<ErrorCode> {
    let members = vec![MemberIdentity { member_id: member.into(), ..Default::default() }];
    let request = LeaveGroupRequest { group_id: group.into(), member_id: member.into(), members };
    let left = client.call(at_most::<LeaveGroupRequest>(version), request);
    [left.error_code].into_iter().chain(left.members.iter().map(|member| member.error_code)).collect()
}

pub fn describe(client: &mut Raw, version: i16, group: &str) -> DescribedGroup {
    let request = DescribeGroupsRequest { groups: vec![group.into()], include_authorized_operations: true };
    client.call(at_most::<DescribeGroupsRequest>(version), request).groups.remove(0)
}

fn list(client: &mut Raw, version: i16, states: &[&str], types: &[&str]) -> Vec<String> {
    let owned = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let listed = client.call(version, ListGroupsRequest { states_filter: owned(states), types_filter: owned(types) });
    assert_eq!(listed.error_code, ErrorCode::NONE);
    let mut ids: Vec<String> = listed.groups.into_iter().map(|group| group.group_id).collect();
    ids.sort();
    ids
}

#[test]
fn a_member_joins_syncs_and_leaves_on_every_version() {
    let node = Node::start("");
    let client = &mut node.connect();
    client.wait_for_coordinators();
    for version in JoinGroupRequest::VERSIONS {
        let group = &format!("v{version}");
        let member = &found_group(client, version, group).member_id;
        assert_eq!(heartbeat(client, version, group, member, 1), ErrorCode::NONE);
        assert_eq!(heartbeat(client, version, group, member, 2), ErrorCode::ILLEGAL_GENERATION);
        let refused = client.call(version, join_request(group, "stranger"));
        assert_eq!((refused.error_code, refused.member_id.as_str()), (ErrorCode::UNKNOWN_MEMBER_ID, "stranger"));
        assert_eq!(refused.protocol_name, (version < 7).then(String::new));

        let described = describe(client, version, group);
        assert_eq!((described.group_state.as_str(), described.protocol_data.as_str()), ("Stable", "range"));
        assert_eq!(described.authorized_operations, if version < 3 { i32::MIN } else { 0b1101_0100_1000 });
        let shown = &described.members[0];
        assert_eq!((&*shown.client_id, &*shown.client_host, &shown.member_assignment), ("raw", "/127.0.0.1", &SHARE));

        let codes = |code| if version < 3 { vec![code] } else { vec![ErrorCode::NONE, code] };
        assert_eq!(leave(client, version, group, member), codes(ErrorCode::NONE));
        assert_eq!(leave(client, version, group, member), codes(ErrorCode::UNKNOWN_MEMBER_ID));
        assert_eq!(describe(client, version, group).group_state, "Empty");
        let missing = describe(client, version, "missing");
        let code = if version < 6 { ErrorCode::NONE } else { ErrorCode::GROUP_ID_NOT_FOUND };
        assert_eq!((missing.error_code, missing.group_state.as_str()), (code, "Dead"));
    }
}

#[test]
fn a_join_waits_until_the_other_members_have_joined_again() {
    let node = Node::start("");
    let (first, second) = (&mut node.connect(), &mut node.connect());
    first.wait_for_coordinators();
    let member = &found_group(first, 3, "pair").member_id;
    second.send(3, join_request("pair", ""));
    eventually("a rebalance", || {
        (heartbeat(first, 3, "pair", member, 1) == ErrorCode::REBALANCE_IN_PROGRESS).then_some(())
    });
    let joined = [first.call(3, join_request("pair", member)), second.receive::<JoinGroupRequest>(3)];
    assert_eq!(joined.map(|joined| (joined.generation_id, joined.members.len())), [(2, 2), (2, 0)]);
}

#[test]
fn groups_are_listed_by_state_and_type_and_outlive_a_kill() {
    let mut node = Node::start("");
    let client = &mut node.connect();
    client.wait_for_coordinators();
    let [busy, idle] = ["busy", "idle"].map(|group| found_group(client, 9, group).member_id);
    leave(client, 5, "idle", &idle);
    for version in ListGroupsRequest::VERSIONS {
        assert_eq!(list(client, version, &[], &[]), ["busy", "idle"]);
    }
    assert_eq!(list(client, 4, &["STABLE"], &[]), ["busy"]);
    assert_eq!(list(client, 5, &["Empty", "Dead"], &["Classic"]), ["idle"]);
    assert_eq!(list(client, 5, &[], &["consumer"]), [""; 0]);

    let before = describe(client, 6, "busy");
    node.kill_and_restart();
    let client = &mut node.connect();
    client.wait_for_coordinators();
    assert_eq!(describe(client, 6, "busy"), before);
    assert_eq!(heartbeat(client, 4, "busy", &busy, 1), ErrorCode::NONE);
}

/// The code, node and port, and the message.
fn find(client: &mut Raw, version: i16, key_type: i8) -> ((ErrorCode, i32, i32), Option<String>) {
    let request = FindCoordinatorRequest { key: "a".into(), key_type, coordinator_keys: vec!["a".into(), "b".into()] };
    let mut found = client.call(version, request);
    if version < 4 {
        return ((found.error_code, found.node_id, found.port), found.error_message);
    }
    assert_eq!(found.coordinators.iter().map(|each| each.key.as_str()).collect::<Vec<_>>(), ["a", "b"]);
    let found = found.coordinators.remove(1);
    ((found.error_code, found.node_id, found.port), found.error_message)
}

#[test]
fn the_coordinator_is_found_on_every_version_and_only_for_groups() {
    let node = Node::start("");
    let client = &mut node.connect();
    assert_eq!(heartbeat(client, 4, "early", "member", 1), ErrorCode::NOT_COORDINATOR);
    for version in FindCoordinatorRequest::VERSIONS {
        assert_eq!(find(client, version, 0).0, (ErrorCode::NONE, 1, node.address.port.into()));
    }
    assert_eq!(find(client, 4, 1).0, (ErrorCode::NONE, 1, node.address.port.into()));
    let (found, message) = find(client, 4, 2);
    assert_eq!(found, (ErrorCode::UNSUPPORTED_VERSION, -1, -1));
    assert!(message.unwrap().contains("share groups"));
    assert_eq!(find(client, 3, 9).0.0, ErrorCode::INVALID_REQUEST);
}

#[test]
fn too_few_brokers_for_the_offsets_topic_is_explained() {
    let node = Node::start("offsets.topic.replication.factor=3");
    let (found, message) = find(&mut node.connect(), 6, 0);
    assert_eq!(found.0, ErrorCode::COORDINATOR_NOT_AVAILABLE);
    assert!(message.unwrap().contains("offsets.topic.replication.factor"));
    assert!(node.log().contains("offsets.topic.replication.factor"));
}
