//! The controller takes in only what the nodes have memory for.

use klamm_metadata::RefusalKind::OverLimit;
use klamm_metadata::access::*;
use klamm_metadata::*;
use klamm_types::{NodeId, Timestamp};

use crate::harness::*;

const ROOM: i64 = 80_000;

fn give(cluster: &mut Cluster, node: i32, replicas: u32, metadata_bytes: i64) {
    let capacity = Some(Capacity { replicas, metadata_bytes });
    let registration = Registration { capacity, ..cluster.registration(node, Stop::Clean) };
    outcome(cluster.ask(Request::Register(registration))).unwrap();
    cluster.unfence(node).unwrap();
}

fn grow(cluster: &mut Cluster, count: i32) -> Result<(), RefusalKind> {
    let topics = vec![Growth { topic: TOPIC.to_owned(), count, assignments: None }];
    outcome(cluster.ask(Request::CreatePartitions { topics, validate_only: false }))
}

fn access(cluster: &mut Cluster, request: AccessRequest) -> Result<(), RefusalKind> {
    outcome(cluster.ask(Request::Access(request)))
}

fn add_acl(cluster: &mut Cluster, name: String) -> Result<(), RefusalKind> {
    let (principal, host) = ("User:a".to_owned(), "*".to_owned());
    let (kind, pattern) = (ResourceKind::Topic, Pattern::Literal);
    let acl = Acl { kind, pattern, name, principal, host, operation: Operation::Read, permission: Permission::Allow };
    access(cluster, AccessRequest::CreateAcls(vec![acl]))
}

fn add_user(cluster: &mut Cluster, user: String) -> Result<(), RefusalKind> {
    let key = || Hidden(vec![1; 32]);
    let credential = ScramCredential { salt: key(), iterations: 4096, stored_key: key(), server_key: key() };
    let change = ScramChange { user, set: [(ScramMechanism::Sha256, credential)].into(), remove: Vec::new() };
    access(cluster, AccessRequest::AlterScram(vec![change]))
}

fn add_quota(cluster: &mut Cluster, name: String) -> Result<(), RefusalKind> {
    let entity = QuotaEntity { client_id: Some(Who::Named(name)), ..Default::default() };
    let change = QuotaChange { entity, set: [(QuotaKind::Fetch, Rate::new(1.0))].into(), remove: Vec::new() };
    access(cluster, AccessRequest::AlterQuotas { changes: vec![change], validate_only: false })
}

fn revoke(cluster: &mut Cluster, name: String) -> Result<(), RefusalKind> {
    access(cluster, AccessRequest::Revoke([(format!("User:{name}"), Timestamp(1))].into()))
}

fn add_topic(cluster: &mut Cluster, name: String) -> Result<(), RefusalKind> {
    cluster.create(NewTopic { configs: configs(&[("retention.ms", "1")]), ..placed(&name, 1, 1) })
}

fn set_group(cluster: &mut Cluster, id: String) -> Result<(), RefusalKind> {
    cluster.edit(ConfigResource::Group(id), "consumer.session.timeout.ms", ConfigOp::Set("50000".to_owned()))
}

fn cordon(cluster: &mut Cluster, number: String) -> Result<(), RefusalKind> {
    let broker = ConfigResource::Broker(NodeId(100 + number.parse::<i32>().unwrap()));
    cluster.edit(broker, settings::CORDONED, ConfigOp::Set("*".to_owned()))
}

type Add = fn(&mut Cluster, String) -> Result<(), RefusalKind>;

fn fill(cluster: &mut Cluster, add: Add) {
    let refused = (0..1000).map(|number| (number, add(cluster, number.to_string()))).find(|(_, it)| it.is_err());
    assert!(matches!(refused, Some((1.., Err(OverLimit)))), "{refused:?}");
}

#[test]
fn no_way_of_adding_replicas_overfills_a_broker() {
    let mut cluster = Cluster::of(2);
    (1..=2).for_each(|node| give(&mut cluster, node, 4, i64::MAX));
    assert_eq!(cluster.create(placed("wide", 5, 2)), Err(OverLimit));
    cluster.create(manual(TOPIC, &[&[1]])).unwrap();
    cluster.create(manual("other", &[&[2], &[2], &[2], &[2]])).unwrap();
    assert_eq!(cluster.create(manual("more", &[&[2]])), Err(OverLimit));
    assert_eq!(cluster.reassign(Some(&[2])), Err(OverLimit));
    assert_eq!(grow(&mut cluster, 5), Err(OverLimit));
    // The full broker is passed over, though it has none of this topic.
    grow(&mut cluster, 4).unwrap();
    cluster.ask(Request::DeleteTopics { topics: vec![TopicRef::Name("other".to_owned())] });
    cluster.reassign(Some(&[2])).unwrap();
}

#[test]
fn a_broker_that_comes_back_smaller_keeps_what_it_has_and_can_be_emptied() {
    let mut cluster = Cluster::with_topic(1);
    give(&mut cluster, 1, 0, 8);
    assert!(cluster.partition().replicas.contains(&NodeId(1)));
    assert_eq!(cluster.set("retention.ms", "1"), Err(OverLimit));
    cluster.set("min.insync.replicas", "2").unwrap();
    cluster.reassign(Some(&[3, 2, 1])).unwrap();
    cluster.reassign(Some(&[2, 3, 4])).unwrap();
    assert_eq!(Image::decode(&cluster.image.encode(), Default::default()).as_ref(), Ok(&cluster.image));
}

#[test]
fn a_full_cluster_still_gets_its_internal_topics_unless_they_are_huge() {
    let mut cluster = Cluster::of(1);
    give(&mut cluster, 1, 1, 8);
    assert_eq!(cluster.create(placed(OFFSETS_TOPIC, 5_000, 1)), Err(OverLimit));
    cluster.create(placed(OFFSETS_TOPIC, 50, 1)).unwrap();
    cluster.create(placed(TRANSACTIONS_TOPIC, 50, 1)).unwrap();
}

#[test]
fn everything_that_clients_can_add_ends_at_the_room_of_the_smallest_broker() {
    for add in [add_topic as Add, set_group, add_acl, add_user, add_quota, revoke, cordon] {
        let mut cluster = Cluster::of(2);
        give(&mut cluster, 2, u32::MAX, ROOM);
        fill(&mut cluster, add);
        assert!((ROOM / 2..=ROOM).contains(&(cluster.image.weight() as i64)));
        // The weight of a snapshot is counted anew.
        assert_eq!(Image::decode(&cluster.image.encode(), Default::default()).as_ref(), Ok(&cluster.image));
    }
}

#[test]
fn text_counts_by_its_length_and_what_is_removed_makes_room() {
    let mut cluster = Cluster::of(1);
    give(&mut cluster, 1, u32::MAX, ROOM);
    for add in [set_group as Add, add_acl, add_user, add_quota, revoke] {
        assert_eq!(add(&mut cluster, "x".repeat(30_000)), Err(OverLimit));
    }
    cluster.create(placed(TOPIC, 1, 1)).unwrap();
    assert_eq!(cluster.set("leader.replication.throttled.replicas", &["0:1"; 7_000].join(",")), Err(OverLimit));
    assert_eq!(grow(&mut cluster, 100), Err(OverLimit));
    grow(&mut cluster, 10).unwrap();
    cluster.set("retention.ms", "1").unwrap();
    fill(&mut cluster, add_acl);
    access(&mut cluster, AccessRequest::DeleteAcls(vec![AclFilter::default()])).unwrap();
    cluster.ask(Request::DeleteTopics { topics: vec![TopicRef::Name(TOPIC.to_owned())] });
    assert_eq!(cluster.image.weight(), 0);
}

#[test]
fn topics_leave_room_for_users_and_those_for_revocations() {
    let mut cluster = Cluster::of(1);
    give(&mut cluster, 1, u32::MAX, ROOM);
    [add_topic as Add, add_user, revoke].into_iter().for_each(|add| fill(&mut cluster, add));
}

#[test]
fn a_controller_that_is_no_broker_counts_its_own_room() {
    let create = Request::CreateTopics { topics: vec![placed(TOPIC, 100, 1)], validate_only: true };
    let decision = decide(&Cluster::of(1).image, create, &mut Context { random: &mut || 1, room: ROOM as usize });
    let Response::TopicsCreated(outcomes) = decision.response else { panic!("{decision:?}") };
    assert!(outcomes[0].as_ref().is_err_and(|refusal| refusal.message.contains("the active controller")));
}
