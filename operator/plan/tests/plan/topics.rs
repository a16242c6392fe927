//! `KafkaTopic`s.

use std::collections::BTreeMap;

use klamm_api::{DynamicObject, Group};
use klamm_plan::status::State;
use klamm_plan::topic::{self, HeldTopic, LiveTopic, Synced, Task, WantedTopic};
use serde_json::json;

use crate::world::{merge, parse, yaml};

const HOLDS: &str = "status: {topicName: orders, topicId: id-1}";
const DELETED: &str = "metadata: {deletionTimestamp: '2030-02-01T00:00:00Z'}";

/// Each resource is made of patches. All name the topic `orders`, and are in the order of their creation.
fn resources(patches: &[&[&str]]) -> Vec<DynamicObject> {
    let resource = |(index, patches): (usize, &&[&str])| {
        let mut resource = json!({ "spec": { "topicName": "orders" }, "metadata": {
            "name": format!("r{}", 9 - index),
            "generation": 1,
            "creationTimestamp": format!("2030-01-01T00:00:0{index}Z"),
            "labels": { "klamm.io/cluster": "c" },
        }});
        patches.iter().for_each(|patch| merge(&mut resource, &yaml(patch)));
        parse(resource)
    };
    patches.iter().enumerate().map(resource).collect()
}

fn tasks(cluster_exists: bool, patches: &[&[&str]]) -> Vec<String> {
    let resources = resources(patches);
    let kafka = parse(json!({ "metadata": { "name": "c", "creationTimestamp": "2030-01-15T00:00:00Z" } }));
    let tasks = topic::triage(&Group::default(), &Vec::from_iter(&resources), cluster_exists.then_some(&kafka));
    let describe = |task| match task {
        Task::Sync(wanted) => format!("sync {}", wanted.name),
        Task::Delete(held) => format!("delete {} {}", held.name, held.id),
        Task::Release => "release".to_owned(),
        Task::Detach(State::NotReady(problem)) | Task::Report(State::NotReady(problem)) => problem.to_string(),
        Task::Detach(state) | Task::Report(state) => format!("{state:?}"),
    };
    tasks.into_iter().map(describe).collect()
}

fn change(partitions: Option<i32>, replicas: Option<i16>, configs: &str) -> String {
    let own = yaml("{retention.ms: '1', segment.ms: '2', leader.replication.throttled.replicas: '0:1'}");
    let live = LiveTopic {
        id: "id-1".to_owned(),
        is_internal: false,
        partitions: 3,
        replicas: [3].into(),
        configs: parse(own),
    };
    let configs: BTreeMap<String, String> = parse(yaml(configs));
    match topic::change(&WantedTopic { name: "orders".to_owned(), partitions, replicas, configs }, &live) {
        Ok(change) => change.to_string(),
        Err(problem) => problem.to_string(),
    }
}

#[test]
fn a_topic_is_named_after_its_resource_by_default() {
    assert_eq!(tasks(true, &[&["spec: null"]]), ["sync r9"]);
}

#[test]
fn the_oldest_resource_gets_a_topic_unless_another_holds_it() {
    assert_eq!(tasks(true, &[&[], &[]]), ["sync orders", "ResourceConflict: KafkaTopic r9 manages topic orders"]);
    assert_eq!(tasks(true, &[&[], &[HOLDS]]), ["ResourceConflict: KafkaTopic r8 manages topic orders", "sync orders"]);
    let paused = "metadata: {annotations: {klamm.io/pause-reconciliation: 'true'}}";
    assert!(tasks(true, &[&[], &[HOLDS, paused]])[0].starts_with("ResourceConflict"));
}

#[test]
fn deleting_a_resource_deletes_only_a_topic_that_it_holds_and_nobody_wants() {
    assert_eq!(tasks(true, &[&[HOLDS, DELETED]]), ["delete orders id-1"]);
    assert_eq!(tasks(true, &[&[HOLDS, DELETED, "spec: {topicName: other}"]]), ["delete orders id-1"]);
    assert_eq!(tasks(true, &[&[HOLDS], &[DELETED]]), ["sync orders", "release"]);
    assert_eq!(tasks(true, &[&[HOLDS, DELETED], &[]])[0], "release");
    for annotation in ["strimzi.io/managed: 'false'", "klamm.io/pause-reconciliation: 'true'"] {
        let annotated = format!("metadata: {{annotations: {{{annotation}}}}}");
        assert_eq!(tasks(true, &[&[HOLDS, DELETED, &annotated]]), ["release"]);
    }
}

#[test]
fn without_its_cluster_a_resource_waits_or_is_let_go() {
    let missing = "ClusterNotFound: there is no Kafka named c in this namespace";
    assert_eq!(tasks(false, &[&[HOLDS, DELETED], &[]]), ["release", missing]);
    let unlabelled = "ClusterNotFound: the label klamm.io/cluster must name a Kafka";
    assert_eq!(tasks(false, &[&["metadata: {labels: null}"]]), [unlabelled]);
}

#[test]
fn a_kafka_that_was_made_after_a_deletion_keeps_the_topic() {
    assert_eq!(tasks(true, &[&[HOLDS, "metadata: {deletionTimestamp: '2030-01-10T00:00:00Z'}"]]), ["release"]);
}

#[test]
fn a_resource_claims_the_topic_that_it_names_and_the_one_that_it_holds() {
    let resources = resources(&[&["spec: null"], &[HOLDS, "spec: {topicName: other}"]]);
    assert!(resources.iter().flat_map(topic::claims).eq(["r9", "other", "orders"]));
}

#[test]
fn a_bad_resource_fails_alone() {
    let bad: [&[&str]; 4] = [
        &["spec: {topicName: __consumer_offsets}"],
        &["spec: {topicName: new}", "status: {topicName: old, topicId: id-2}"],
        &["spec: {config: {retention: {ms: 1}}}"],
        &[],
    ];
    let expected = [
        "NotSupported: topic __consumer_offsets is internal to the cluster",
        "NotSupported: topic old cannot be renamed to new",
        "InvalidSpec: spec.config: `retention` must be a string, a number, a boolean or a list",
        "sync orders",
    ];
    assert_eq!(tasks(true, &bad), expected);
}

#[test]
fn drift_is_reverted_but_the_throttle_of_a_move_is_left() {
    assert_eq!(change(None, None, "{retention.ms: '1', segment.ms: '2'}"), "");
    assert_eq!(
        change(Some(6), Some(3), "{retention.ms: '5'}"),
        "grew to 6 partitions, set retention.ms=5, removed segment.ms"
    );
}

#[test]
fn fewer_partitions_change_nothing() {
    assert_eq!(
        change(Some(2), None, "{}"),
        "NotSupported: topic orders has 3 partitions, which cannot be reduced to 2"
    );
}

#[test]
fn a_resource_is_settled_once_it_is_guarded_ready_and_current() {
    let group = Group::default();
    let mut resource = resources(&[&["metadata: {finalizers: [example.com/theirs]}"]]).remove(0);
    let held = HeldTopic { name: "orders".to_owned(), id: "id-1".to_owned() };
    let synced = Synced { held, unused_configs: vec!["preallocate".to_owned()], replicas_change: None };
    resource.data["status"] = json!(topic::status(&resource, &State::Ready, Some(synced), Default::default()));
    assert_eq!(resource.data["status"]["conditions"][1]["reason"], "UnusedConfig");
    assert!(!topic::is_settled(&group, &resource));

    let finalizers = topic::finalizer_patch(&group, &resource, true).unwrap()["metadata"]["finalizers"].clone();
    assert_eq!(finalizers, json!(["example.com/theirs", "klamm.io/topic-operator"]));
    resource.metadata.finalizers = parse(finalizers);
    assert!(topic::is_settled(&group, &resource));

    resource.metadata.generation = Some(2);
    assert!(!topic::is_settled(&group, &resource));
}

#[test]
fn a_refused_resource_keeps_its_topic_and_an_unmanaged_one_gives_it_up() {
    let resource = resources(&[&[HOLDS]]).remove(0);
    let id = |state| topic::status(&resource, &state, None, Default::default()).topic_id;
    assert_eq!(id(State::NotReady(klamm_plan::Reason::KafkaError.because("no"))).as_deref(), Some("id-1"));
    assert_eq!(id(State::Unmanaged), None);
}
