//! The offset APIs, on every version.

use klamm_types::Uuid;
use klamm_wire::messages::delete_groups::DeleteGroupsRequest;
use klamm_wire::messages::delete_topics::DeleteTopicsRequest;
use klamm_wire::messages::describe_log_dirs::DescribeLogDirsRequest;
use klamm_wire::messages::offset_commit::{
    OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use klamm_wire::messages::offset_delete::{
    OffsetDeleteRequest, OffsetDeleteRequestPartition, OffsetDeleteRequestTopic,
};
use klamm_wire::messages::offset_fetch::{
    OffsetFetchRequest, OffsetFetchRequestGroup, OffsetFetchRequestTopic, OffsetFetchRequestTopics,
};
use klamm_wire::{ErrorCode, Request};

use crate::groups::{describe, found_group};
use crate::node::{Node, eventually};
use crate::raw::Raw;

type Topic = (&'static str, Uuid);
/// Partition, offset, leader epoch, metadata and code.
type Fetched = (i32, i64, i32, String, ErrorCode);

const MISSING: Topic = ("missing", Uuid(77));

fn start(properties: &str) -> (Node, Raw, Topic) {
    let node = Node::start(properties);
    let mut client = node.connect();
    let orders = ("orders", client.create_topic("orders"));
    client.wait_for_coordinators();
    (node, client, orders)
}

/// Each entry is a partition, an offset and its metadata.
fn commit_request(group: &str, (name, topic_id): Topic, offsets: &[(i32, i64, &str)]) -> OffsetCommitRequest {
    let partitions =
        offsets.iter().map(|&(partition_index, committed_offset, metadata)| OffsetCommitRequestPartition {
            partition_index,
            committed_offset,
            committed_leader_epoch: 0,
            committed_metadata: Some(metadata.into()),
        });
    let topic = OffsetCommitRequestTopic { name: name.into(), topic_id, partitions: partitions.collect() };
    OffsetCommitRequest { group_id: group.into(), topics: vec![topic], ..Default::default() }
}

fn commit(client: &mut Raw, version: i16, request: OffsetCommitRequest) -> Vec<ErrorCode> {
    let mut partitions = client.call(version, request).topics.remove(0).partitions;
    partitions.sort_by_key(|partition| partition.partition_index);
    partitions.iter().map(|partition| partition.error_code).collect()
}

/// Asks for `wanted`, or for everything. Returns the group's code too.
fn fetch(client: &mut Raw, version: i16, group: &str, wanted: Option<(Topic, &[i32])>) -> (ErrorCode, Vec<Fetched>) {
    let by_id = wanted.map(|((name, topic_id), indexes)| {
        vec![OffsetFetchRequestTopics { name: name.into(), topic_id, partition_indexes: indexes.to_vec() }]
    });
    let request = OffsetFetchRequest {
        group_id: group.into(),
        topics: wanted.map(|((name, _), indexes)| {
            vec![OffsetFetchRequestTopic { name: name.into(), partition_indexes: indexes.to_vec() }]
        }),
        groups: vec![OffsetFetchRequestGroup { group_id: group.into(), topics: by_id, ..Default::default() }],
        require_stable: true,
    };
    macro_rules! flattened {
        ($answer:expr) => {{
            let partitions = $answer.topics.into_iter().flat_map(|topic| topic.partitions);
            let partitions = partitions.map(|p| {
                (p.partition_index, p.committed_offset, p.committed_leader_epoch, p.metadata.unwrap(), p.error_code)
            });
            ($answer.error_code, partitions.collect())
        }};
    }
    let mut response = client.call(version, request);
    match response.groups.pop() {
        Some(group) => flattened!(group),
        None => flattened!(response),
    }
}

fn offsets(client: &mut Raw, group: &str) -> Vec<(i32, i64)> {
    let (code, fetched) = fetch(client, 9, group, None);
    assert_eq!(code, ErrorCode::NONE);
    let mut offsets: Vec<_> = fetched.into_iter().map(|(partition, offset, ..)| (partition, offset)).collect();
    offsets.sort_unstable();
    offsets
}

fn no_offset(partition: i32, code: ErrorCode) -> Fetched {
    (partition, -1, -1, String::new(), code)
}

#[test]
fn what_any_version_commits_every_version_fetches() {
    let (_node, mut client, orders) = start("");
    let metadata = "m".repeat(4096);
    for committer in OffsetCommitRequest::VERSIONS {
        let offset = 100 + i64::from(committer);
        let request = commit_request("everyone", orders, &[(0, offset, &metadata)]);
        assert_eq!(commit(&mut client, committer, request), [ErrorCode::NONE]);
        for fetcher in OffsetFetchRequest::VERSIONS {
            let epoch = if committer >= 6 && fetcher >= 5 { 0 } else { -1 };
            let stored = (0, offset, epoch, metadata.clone(), ErrorCode::NONE);
            let named = fetch(&mut client, fetcher, "everyone", Some((orders, &[0, 1])));
            assert_eq!(named, (ErrorCode::NONE, vec![stored.clone(), no_offset(1, ErrorCode::NONE)]));
            if fetcher >= 2 {
                assert_eq!(fetch(&mut client, fetcher, "everyone", None), (ErrorCode::NONE, vec![stored]));
            }
        }
    }
}

#[test]
fn a_bad_partition_is_refused_alone() {
    let (_node, mut client, orders) = start("");
    let request = commit_request("partly", orders, &[(0, 1, &"m".repeat(4097)), (1, 2, ""), (2, 3, "")]);
    let expected = [ErrorCode::OFFSET_METADATA_TOO_LARGE, ErrorCode::NONE, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION];
    assert_eq!(commit(&mut client, 8, request), expected);
    assert_eq!(offsets(&mut client, "partly"), [(1, 2)]);

    for (version, on_commit, on_fetch) in [
        (9, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, ErrorCode::NONE),
        (10, ErrorCode::UNKNOWN_TOPIC_ID, ErrorCode::UNKNOWN_TOPIC_ID),
    ] {
        assert_eq!(commit(&mut client, version, commit_request("partly", MISSING, &[(0, 1, "")])), [on_commit]);
        assert_eq!(fetch(&mut client, version, "partly", Some((MISSING, &[0]))).1, [no_offset(0, on_fetch)]);
    }
}

#[test]
fn only_a_current_member_commits_for_a_group_that_has_members() {
    let (_node, mut client, orders) = start("");
    let member = found_group(&mut client, 9, "active").member_id;
    let mut commit_as = |version, group, member: &str, generation| {
        let request = OffsetCommitRequest {
            member_id: member.into(),
            generation_id_or_member_epoch: generation,
            ..commit_request(group, orders, &[(0, 1, "")])
        };
        commit(&mut client, version, request)[0]
    };
    assert_eq!(commit_as(9, "active", &member, 1), ErrorCode::NONE);
    assert_eq!(commit_as(9, "active", &member, 0), ErrorCode::ILLEGAL_GENERATION);
    assert_eq!(commit_as(9, "active", "", -1), ErrorCode::UNKNOWN_MEMBER_ID);
    assert_eq!(commit_as(9, "unknown", &member, 1), ErrorCode::GROUP_ID_NOT_FOUND);
    assert_eq!(commit_as(8, "unknown", &member, 1), ErrorCode::ILLEGAL_GENERATION);
}

#[test]
fn a_node_that_is_not_the_coordinator_never_says_no_offset() {
    let node = Node::start("");
    let mut ask = |version| fetch(&mut node.connect(), version, "elsewhere", Some((MISSING, &[0])));
    assert_eq!(ask(1).1, [no_offset(0, ErrorCode::NOT_COORDINATOR)]);
    assert_eq!([2, 7, 8, 10].map(&mut ask), [0; 4].map(|_| (ErrorCode::NOT_COORDINATOR, Vec::new())));
}

#[test]
fn repeating_a_partition_does_not_repeat_its_metadata() {
    let (_node, mut client, orders) = start("");
    commit(&mut client, 9, commit_request("repeated", orders, &[(0, 1, "long")]));
    assert_eq!(fetch(&mut client, 9, "repeated", Some((orders, &[0; 100]))).1.len(), 1);
}

#[test]
fn offsets_and_groups_are_deleted_for_good_unless_in_use() {
    let (mut node, mut client, orders) = start("");
    found_group(&mut client, 9, "reading");
    commit(&mut client, 9, commit_request("trimmed", orders, &[(0, 1, ""), (1, 2, "")]));
    let mut delete_offsets = |group: &str| {
        let partitions = [0, 5].map(|partition_index| OffsetDeleteRequestPartition { partition_index }).into();
        let topics = vec![OffsetDeleteRequestTopic { name: "orders".into(), partitions }];
        let response = client.call(0, OffsetDeleteRequest { group_id: group.into(), topics });
        let mut partitions: Vec<_> = response.topics.into_iter().flat_map(|topic| topic.partitions).collect();
        partitions.sort_by_key(|partition| partition.partition_index);
        (response.error_code, partitions.iter().map(|partition| partition.error_code).collect::<Vec<_>>())
    };
    let unknown = ErrorCode::UNKNOWN_TOPIC_OR_PARTITION;
    assert_eq!(delete_offsets("trimmed"), (ErrorCode::NONE, vec![ErrorCode::NONE, unknown]));
    assert_eq!(delete_offsets("reading"), (ErrorCode::NONE, vec![ErrorCode::GROUP_SUBSCRIBED_TO_TOPIC, unknown]));
    assert_eq!(delete_offsets("nobody"), (ErrorCode::GROUP_ID_NOT_FOUND, vec![]));

    for version in DeleteGroupsRequest::VERSIONS {
        commit(&mut client, 9, commit_request("doomed", orders, &[(0, 1, "")]));
        let groups_names = ["doomed", "nobody", "reading"].map(String::from).into();
        let mut results = client.call(version, DeleteGroupsRequest { groups_names }).results;
        results.sort_by(|a, b| a.group_id.cmp(&b.group_id));
        let codes: Vec<_> = results.iter().map(|result| result.error_code).collect();
        assert_eq!(codes, [ErrorCode::NONE, ErrorCode::GROUP_ID_NOT_FOUND, ErrorCode::NON_EMPTY_GROUP]);
    }

    node.kill_and_restart();
    let mut client = node.connect();
    client.wait_for_coordinators();
    assert_eq!([offsets(&mut client, "trimmed"), offsets(&mut client, "doomed")], [vec![(1, 2)], vec![]]);
}

#[test]
fn a_group_goes_once_its_offsets_have_expired_or_lost_their_topic() {
    let (_node, mut client, orders) = start("offsets.retention.check.interval.ms=50");
    let short_lived = ("short-lived", client.create_topic("short-lived"));
    let expiring = OffsetCommitRequest { retention_time_ms: 1, ..commit_request("expiring", orders, &[(0, 1, "")]) };
    let (orphaned, kept) =
        (commit_request("orphaned", short_lived, &[(0, 1, "")]), commit_request("kept", orders, &[(0, 1, "")]));
    for request in [kept, expiring, orphaned] {
        assert_eq!(commit(&mut client, 2, request), [ErrorCode::NONE]);
    }
    client.call(
        5,
        DeleteTopicsRequest { topic_names: vec!["short-lived".into()], timeout_ms: 60_000, ..Default::default() },
    );
    for group in ["expiring", "orphaned"] {
        eventually("the group to go", || (describe(&mut client, 6, group).group_state == "Dead").then_some(()));
    }
    assert_eq!(offsets(&mut client, "kept"), [(0, 1)]);
}

#[test]
fn compaction_keeps_the_latest_offset_of_every_partition() {
    let (mut node, mut client, orders) = start("offsets.topic.segment.bytes=1048576\nlog.cleaner.backoff.ms=100");
    commit(&mut client, 9, commit_request("busy", orders, &[(1, 7, "")]));
    let metadata = "m".repeat(4096);
    for offset in 1..=1000 {
        assert_eq!(
            commit(&mut client, 9, commit_request("busy", orders, &[(0, offset, &metadata)])),
            [ErrorCode::NONE]
        );
    }
    eventually("half of the four megabytes to be compacted away", || {
        let dir = client.call(4, DescribeLogDirsRequest { topics: None }).results.remove(0);
        let size: i64 = dir.topics.iter().flat_map(|topic| &topic.partitions).map(|log| log.partition_size).sum();
        (size < 2_000_000).then_some(())
    });

    node.kill_and_restart();
    let mut client = node.connect();
    client.wait_for_coordinators();
    assert_eq!(offsets(&mut client, "busy"), [(0, 1000), (1, 7)]);
}
