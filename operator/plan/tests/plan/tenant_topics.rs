//! The namespaces that a Kafka allows, and their topics.

use klamm_api::{DynamicObject, Group};
use klamm_plan::status::State;
use klamm_plan::tenancy::cluster_of;
use klamm_plan::topic::{self, Task};
use serde_json::json;

use crate::world::{QUICKSTART, World, merge, parse, yaml};

const TEAMS: &str = "[{name: team-a}, {name: team-a-b}]";
const HOLDS: &str = "status: {topicName: team-a.orders, topicId: id-1}";
const DELETED: &str = "metadata: {deletionTimestamp: '2030-02-01T00:00:00Z'}";
const PAUSED: &str = "metadata: {annotations: {klamm.io/pause-reconciliation: 'true'}}";

/// Unless a patch says otherwise, it names the topic `team-a.orders`.
fn resource(namespace: &str, age: usize, patches: &[&str]) -> DynamicObject {
    let mut resource = json!({ "spec": { "topicName": "team-a.orders" }, "metadata": {
        "name": "orders",
        "namespace": namespace,
        "creationTimestamp": format!("2030-01-01T00:00:0{age}Z"),
        "labels": { "klamm.io/cluster": "c", "klamm.io/cluster-namespace": "kafka" },
    }});
    patches.iter().for_each(|patch| merge(&mut resource, &yaml(patch)));
    parse(resource)
}

/// The resources are in the order of their creation, each with its namespace.
fn tasks(allowed: &str, resources: &[(&str, &[&str])]) -> Vec<String> {
    let metadata = json!({ "name": "c", "namespace": "kafka" });
    let kafka = parse(json!({ "metadata": metadata, "spec": { "allowedNamespaces": yaml(allowed) } }));
    let resources: Vec<_> =
        resources.iter().enumerate().map(|(age, (at, patches))| resource(at, age, patches)).collect();
    let describe = |task| match task {
        Task::Sync(_) => "sync".to_owned(),
        Task::Delete(_) => "delete".to_owned(),
        Task::Release => "release".to_owned(),
        Task::Detach(State::NotReady(problem)) => format!("detach {}", problem.reason),
        Task::Report(State::NotReady(problem)) => format!("report {}", problem.reason),
        Task::Detach(state) | Task::Report(state) => format!("{state:?}"),
    };
    topic::triage(&Group::default(), &Vec::from_iter(&resources), Some(&kafka)).into_iter().map(describe).collect()
}

#[test]
fn the_label_names_the_kafkas_namespace_and_its_absence_the_resources_own() {
    let bound = |patch| cluster_of(&Group::default(), &resource("app", 0, &[patch]).metadata).to_string();
    assert_eq!(bound("{}"), "kafka/c");
    assert_eq!(bound("metadata: {labels: {klamm.io/cluster-namespace: null}}"), "app/c");
    assert_eq!(bound("metadata: {labels: {klamm.io/cluster-namespace: ''}}"), "app/c");
    assert_eq!(bound("metadata: {labels: {klamm.io/cluster-namespace: null, strimzi.io/cluster-namespace: s}}"), "s/c");
}

#[test]
fn no_namespace_is_allowed_until_the_kafka_lists_it() {
    assert_eq!(tasks("null", &[("team-a", &[])]), ["detach NotAllowed"]);
    assert_eq!(tasks("[{name: team-b}]", &[("team-a", &[])]), ["detach NotAllowed"]);
    assert_eq!(tasks(TEAMS, &[("team-a", &[])]), ["sync"]);
}

#[test]
fn a_namespace_gets_only_names_under_its_prefixes() {
    for name in ["orders", "team-a", "team-a-b.orders", "team-a_orders", "x.team-a.orders", "null"] {
        let named = format!("spec: {{topicName: {name}}}");
        assert_eq!(tasks(TEAMS, &[("team-a", &[&named])]), ["detach NotAllowed"], "{name}");
    }
    assert_eq!(tasks(TEAMS, &[("team-a", &["{metadata: {name: team-a.x}, spec: null}"])]), ["sync"]);
    assert_eq!(tasks("[{name: shop, prefixes: [x-, team-a.o]}]", &[("shop", &[])]), ["sync"]);
    assert_eq!(tasks("[{name: team-a, prefixes: []}]", &[("team-a", &[])]), ["detach NotAllowed"]);
}

#[test]
fn neither_age_nor_a_status_wins_another_namespaces_topic() {
    for other in ["team-a-b", "unlisted"] {
        for patches in [&[][..], &[HOLDS], &[HOLDS, PAUSED], &[HOLDS, "spec: {topicName: team-a-b.own}"]] {
            assert_eq!(tasks(TEAMS, &[(other, patches), ("team-a", &[])]), ["detach NotAllowed", "sync"]);
        }
        assert_eq!(tasks(TEAMS, &[(other, &[HOLDS, DELETED])]), ["release"]);
        assert_eq!(tasks(TEAMS, &[(other, &[]), ("team-a", &[HOLDS, DELETED])])[1], "delete");
    }
}

#[test]
fn the_kafkas_namespace_keeps_what_it_holds_under_a_prefix_and_claims_no_more() {
    assert_eq!(tasks(TEAMS, &[("kafka", &[]), ("team-a", &[])]), ["detach NotAllowed", "sync"]);
    for patches in [&[][..], &[HOLDS]] {
        assert_eq!(tasks(TEAMS, &[("team-a", patches), ("kafka", &[HOLDS])]), ["detach ResourceConflict", "sync"]);
    }
    assert_eq!(tasks(TEAMS, &[("team-a", &[HOLDS, DELETED]), ("kafka", &[HOLDS])]), ["release", "sync"]);
    assert_eq!(tasks(TEAMS, &[("team-a", &[]), ("kafka", &[HOLDS, DELETED])])[1], "delete");
    let unmanaged = "metadata: {annotations: {klamm.io/managed: 'false'}}";
    assert_eq!(tasks(TEAMS, &[("team-a", &[]), ("kafka", &[HOLDS, unmanaged])]), ["sync", "Unmanaged"]);
}

#[test]
fn a_withdrawal_leaves_the_topic_and_lets_go_of_the_resource() {
    for allowed in ["[]", "[{name: team-a, prefixes: [other.]}]"] {
        assert_eq!(tasks(allowed, &[("team-a", &[HOLDS, PAUSED])]), ["detach NotAllowed"]);
        assert_eq!(tasks(allowed, &[("team-a", &[HOLDS, DELETED])]), ["release"]);
        assert_eq!(tasks(allowed, &[("team-a", &[HOLDS]), ("kafka", &[])])[1], "sync");
    }
    let refused = State::NotReady(klamm_plan::Reason::NotAllowed.because("no"));
    assert_eq!(topic::status(&resource("team-a", 0, &[HOLDS]), &refused, None, Default::default()).topic_id, None);
}

#[test]
fn a_list_that_is_ambiguous_is_refused_with_its_cause() {
    for (allowed, cause) in [
        (
            "[{name: a, prefixes: [team-a]}, {name: b, prefixes: [team-a-b]}]",
            "`team-a` of a and `team-a-b` of b overlap",
        ),
        ("[{name: a}, {name: b, prefixes: [a_x]}]", "`a.` of a and `a_x` of b overlap"),
        ("[{name: a, prefixes: [x, xa]}, {name: b, prefixes: [xb]}]", "`x` of a and `xb` of b overlap"),
        ("[{name: a}, {name: a, prefixes: [x]}]", "[a]: it is listed twice"),
        ("[{name: ns}]", "[ns]: it is the Kafka's own"),
        ("[{name: a, prefixes: ['']}]", "must start with a letter or a digit"),
        ("[{name: a, prefixes: [__consumer]}]", "must start with a letter or a digit"),
        ("[{name: a, userQuotas: {producerByteRate: 0}}]", "greater than 0"),
    ] {
        let mut world = World::new(QUICKSTART);
        world.edit(&format!("allowedNamespaces: {allowed}"));
        let refusal = world.refusal();
        assert!(refusal.starts_with("InvalidSpec: spec.allowedNamespaces[") && refusal.ends_with(cause), "{refusal}");
    }
}

#[test]
fn an_overlap_stops_both_namespaces_where_they_are_and_no_third() {
    let allowed = "[{name: team-a}, {name: b, prefixes: [team]}, {name: c}]";
    let resources: [(&str, &[&str]); 3] = [("team-a", &[HOLDS]), ("b", &[]), ("c", &["spec: {topicName: c.x}"])];
    assert_eq!(tasks(allowed, &resources), ["report ClusterNotReady", "report ClusterNotReady", "sync"]);
    assert_eq!(tasks(allowed, &[("b", &[HOLDS, DELETED])]), ["release"]);
}
