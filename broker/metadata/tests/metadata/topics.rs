use klamm_metadata::RefusalKind::*;
use klamm_metadata::{Growth, MAX_PARTITIONS_PER_REQUEST, NewTopic, OFFSETS_TOPIC, Request, Response, TopicRef};

use crate::harness::{Cluster, TOPIC, configs, manual, nodes, outcome, placed};

#[test]
fn bad_topics_are_refused_and_change_nothing() {
    let mut cluster = Cluster::of(3);
    cluster.create(placed("a.b", 1, 1)).unwrap();
    cluster.fence(&[3]);
    let before = cluster.image.clone();
    let cases = [
        (placed("a.b", 1, 1), TopicExists),
        (placed("a_b", 1, 1), InvalidTopicName),
        (placed("", 1, 1), InvalidTopicName),
        (placed("..", 1, 1), InvalidTopicName),
        (placed("a/b", 1, 1), InvalidTopicName),
        (placed(&"x".repeat(250), 1, 1), InvalidTopicName),
        (placed("__cluster_metadata", 1, 1), InvalidRequest),
        (placed(TOPIC, 0, 1), InvalidPartitions),
        (placed(TOPIC, i32::MAX, 1), OverLimit),
        (placed(TOPIC, 1, 0), InvalidReplicationFactor),
        (placed(TOPIC, 1, 4), InvalidReplicationFactor),
        (manual(TOPIC, &[&[1, 1]]), InvalidAssignment),
        (manual(TOPIC, &[&[9]]), InvalidAssignment),
        (manual(TOPIC, &[&[3]]), InvalidAssignment),
        (manual(TOPIC, &[&[1], &[1, 2]]), InvalidAssignment),
        (NewTopic { configs: configs(&[("retention", "1")]), ..placed(TOPIC, 1, 1) }, InvalidConfig),
    ];
    for (topic, refusal) in cases {
        assert_eq!(cluster.create(topic.clone()), Err(refusal), "{topic:?}");
    }
    assert_eq!(cluster.image, before);
}

#[test]
fn one_bad_topic_does_not_hold_up_the_others() {
    let mut cluster = Cluster::of(1);
    let topics = vec![placed("twice", 1, 1), placed("good", 1, 1), placed("twice", 2, 1)];
    let Response::TopicsCreated(outcomes) = cluster.ask(Request::CreateTopics { topics, validate_only: false }) else {
        panic!("refused as a whole");
    };
    assert_eq!(outcomes.iter().map(Result::is_ok).collect::<Vec<_>>(), [false, true, false]);
    assert_eq!(cluster.image.topic_count(), 1);
}

#[test]
fn request_size_is_limited_over_all_its_topics() {
    let half = MAX_PARTITIONS_PER_REQUEST as i32 / 2;
    let request =
        Request::CreateTopics { topics: vec![placed("a", half, 1), placed("b", half + 1, 1)], validate_only: true };
    assert_eq!(outcome(Cluster::of(1).ask(request)), Err(OverLimit));
}

#[test]
fn validating_creates_nothing() {
    let mut cluster = Cluster::of(1);
    let request = Request::CreateTopics { topics: vec![placed(TOPIC, 1, 1)], validate_only: true };
    assert_eq!((outcome(cluster.ask(request)), cluster.image.topic_count()), (Ok(()), 0));
}

#[test]
fn recreated_topic_has_a_new_id_and_none_of_the_old_settings() {
    let mut cluster = Cluster::with_topic(2);
    let old = cluster.id().topic;
    let delete = Request::DeleteTopics { topics: vec![TopicRef::Id(old)] };
    outcome(cluster.ask(delete.clone())).unwrap();
    cluster.create(placed(TOPIC, 1, 1)).unwrap();
    assert_eq!(outcome(cluster.ask(delete)), Err(UnknownTopicId));
    assert!(cluster.image.topic(TOPIC).unwrap().configs.is_empty());
}

#[test]
fn a_topic_never_grows_a_partition_whose_directory_could_not_be_named() {
    let (mut cluster, topic) = (Cluster::of(1), "x".repeat(249));
    cluster.create(placed(&topic, 10_000, 1)).unwrap();
    let mut grow = |count| {
        let topics = vec![Growth { topic: topic.clone(), count, assignments: None }];
        outcome(cluster.ask(Request::CreatePartitions { topics, validate_only: false }))
    };
    (2..=10).for_each(|step| assert_eq!(grow(step * 10_000), Ok(())));
    assert_eq!(grow(100_001), Err(InvalidPartitions));
}

#[test]
fn topics_only_grow_and_keep_their_replication_factor() {
    let mut cluster = Cluster::with_topic(1);
    cluster.create(placed(OFFSETS_TOPIC, 1, 1)).unwrap();
    cluster.reassign(Some(&[4, 5, 1])).unwrap();
    let mut grow = |topic: &str, count, lists: Option<&[&[i32]]>| {
        let assignments = lists.map(|lists| lists.iter().map(|list| nodes(list)).collect());
        let topics = vec![Growth { topic: topic.to_owned(), count, assignments }];
        outcome(cluster.ask(Request::CreatePartitions { topics, validate_only: false }))
    };
    assert_eq!(grow(TOPIC, 1, None), Err(InvalidPartitions));
    assert_eq!(grow(TOPIC, -1, None), Err(InvalidPartitions));
    assert_eq!(grow(OFFSETS_TOPIC, 2, None), Err(InvalidPartitions));
    assert_eq!(grow("missing", 2, None), Err(UnknownTopicOrPartition));
    assert_eq!(grow(TOPIC, 3, Some(&[&[1, 2, 3]])), Err(InvalidAssignment));
    assert_eq!(grow(TOPIC, 2, Some(&[&[1, 2]])), Err(InvalidAssignment));
    assert_eq!(grow(TOPIC, 2, None), Ok(()));
    assert_eq!(cluster.image.topic(TOPIC).unwrap().partitions[1].replicas.len(), 3);
}
