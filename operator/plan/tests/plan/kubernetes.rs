//! Where Kubernetes does other than one would think.

use klamm_plan::ObjectKind;
use klamm_plan::model::NodeId;
use klamm_plan::roll::{self, Answer, Answers};
use serde_json::json;

use crate::world::{QUICKSTART, World, merge, yaml};

const SET: &str = "my-cluster-kafka";

#[test]
fn a_stateful_set_is_deleted_only_after_its_successor_has_been_tried() {
    let mut world = World::running(QUICKSTART);
    world.edit("kafka: {storage: {class: other}}");
    let writes = world.apply();
    assert_eq!(writes[writes.len() - 2..], [format!("try StatefulSet {SET}"), format!("delete StatefulSet {SET}")]);
}

#[test]
fn a_policy_that_would_delete_the_claims_or_roll_the_pods_is_put_back() {
    let mut world = World::running(QUICKSTART);
    let spec = |world: &mut World| world.object(ObjectKind::StatefulSet, SET).data["spec"].clone();
    let before = spec(&mut world);
    for (edit, writes) in [
        ("persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}", &["StatefulSet"][..]),
        ("updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}", &["patch StatefulSet", "StatefulSet"]),
    ] {
        merge(&mut world.object(ObjectKind::StatefulSet, SET).data["spec"], &yaml(edit));
        assert_eq!(world.apply(), Vec::from_iter(writes.iter().map(|write| format!("{write} {SET}"))));
        assert_eq!(spec(&mut world), before);
    }
}

#[test]
fn no_list_of_a_pod_has_a_key_twice_which_an_apply_would_refuse() {
    let mut world = World::new(QUICKSTART);
    world.edit(
        "kafka: {template: {pod: {imagePullSecrets: [{name: a}, {name: b}, {name: a}],
         hostAliases: [{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.2, hostnames: [b]}, {ip: 10.0.0.1, hostnames: [c]}]}}}",
    );
    world.apply();
    let pod = world.object(ObjectKind::StatefulSet, SET).data["spec"]["template"]["spec"].clone();
    assert_eq!(pod["imagePullSecrets"], json!([{ "name": "a" }, { "name": "b" }]));
    assert_eq!(pod["hostAliases"], yaml("[{ip: 10.0.0.1, hostnames: [a, c]}, {ip: 10.0.0.2, hostnames: [b]}]"));
    world.edit("kafka: {template: {kafkaContainer: {env: [{name: A, value: '1'}, {name: A, value: '2'}]}}}");
    assert_eq!(world.refusal(), "InvalidSpec: spec.kafka.template: the environment variable A is set twice");
}

#[test]
fn an_answer_that_others_have_followed_is_asked_for_again_before_an_eviction() {
    let nodes = World::running(QUICKSTART).plan().unwrap().nodes;
    let answers = Answers::from([0, 1].map(|node| (NodeId(node), Answer::NoQuorum(String::new()))));
    let outdated = |node| roll::outdated_answer(&nodes, &format!("{SET}-{node}"), &answers, Some(NodeId(1)));
    assert_eq!([0, 1, 2].map(outdated), [Some(NodeId(0)), None, None]);
}
