//! What Strimzi made is left alone, even under its own API group.

use klamm_api::ObjectMeta;
use klamm_plan::strimzi;
use serde_json::{Value, json};

use crate::world::{NODE_POOLS, QUICKSTART, World, merge, parse};

fn under_strimzis_group(manifest: &str) -> World {
    let mut world = World::new(manifest);
    world.platform.group = "kafka.strimzi.io".parse().unwrap();
    world
}

fn made_by_strimzi(cluster: &str, name: &str, more: Value) -> Value {
    let mut metadata = json!({ "name": name, "labels": {
        "app.kubernetes.io/managed-by": "strimzi-cluster-operator",
        "strimzi.io/cluster": cluster,
        "strimzi.io/kind": "Kafka",
        "strimzi.io/name": format!("{cluster}-kafka"),
    }});
    merge(&mut metadata, &more);
    json!({ "metadata": metadata })
}

fn owned_by(uid: &str) -> Value {
    json!({ "ownerReferences": [{ "apiVersion": "kafka.strimzi.io/v1beta2", "kind": "Kafka", "name": "my-cluster", "uid": uid }] })
}

fn why(world: &World, pods: &[ObjectMeta]) -> Option<String> {
    let problem = strimzi::leave_alone(&world.platform.group, &world.observed, pods)?;
    Some(problem.message.split(',').next().unwrap().to_owned())
}

fn report(world: &mut World, pods: &[ObjectMeta]) -> Vec<String> {
    let (group, kafka) = (&world.platform.group, &world.observed.kafka);
    let problem = strimzi::leave_alone(group, &world.observed, pods).unwrap();
    let status = strimzi::status(group, kafka, &problem, world.now);
    merge(&mut world.observed.kafka.data, &json!({ "status": status }));
    let conditions = status.conditions.unwrap();
    conditions.iter().map(|it| format!("{}={} {}", it.kind, it.status, it.reason.as_deref().unwrap_or("-"))).collect()
}

#[test]
fn a_kafka_that_strimzi_has_run_stays_its_own_and_keeps_its_status() {
    for trace in [json!({ "kafkaVersion": "4.1.0" }), json!({ "listeners": [{ "type": "plain" }] })] {
        let mut world = under_strimzis_group(QUICKSTART);
        assert!(why(&world, &[]).is_none() && !strimzi::runs(&world.platform.group, &world.observed.kafka));
        let status = json!({ "clusterId": "theirs", "conditions": [{ "type": "Ready", "status": "True" }] });
        merge(&mut world.observed.kafka.data, &json!({ "status": status }));
        merge(&mut world.observed.kafka.data["status"], &trace);
        assert!(strimzi::runs(&world.platform.group, &world.observed.kafka));
        assert_eq!(why(&world, &[]).unwrap(), "Strimzi has run this Kafka");
        for _ in 0..2 {
            assert_eq!(report(&mut world, &[]), ["Ready=True -", "Warning=True ManagedByStrimzi"]);
        }
        assert_eq!(world.observed.kafka.data["status"]["clusterId"], "theirs");
    }
}

#[test]
fn a_new_kafka_waits_for_strimzis_pods_to_go() {
    let pods = [parse(made_by_strimzi("my-cluster", "my-cluster-zookeeper-0", json!({}))["metadata"].clone())];
    for (mut world, are_topics_shared) in [(under_strimzis_group(QUICKSTART), true), (World::new(QUICKSTART), false)] {
        assert_eq!(why(&world, &pods).unwrap(), "Strimzi made Pod my-cluster-zookeeper-0");
        assert_eq!(report(&mut world, &pods)[0], "Ready=False ResourceConflict");
        assert_eq!(strimzi::runs(&world.platform.group, &world.observed.kafka), are_topics_shared);
        assert_eq!(why(&world, &[]), None);
    }
}

#[test]
fn what_strimzi_made_for_this_very_kafka_is_not_adopted() {
    let mut world = under_strimzis_group(QUICKSTART);
    let secret = made_by_strimzi("my-cluster", "my-cluster-cluster-ca", owned_by("uid-1"));
    world.observed.named_secrets.insert("my-cluster-cluster-ca".to_owned(), parse(secret));
    assert_eq!(why(&world, &[]).unwrap(), "Strimzi made Secret my-cluster-cluster-ca");

    let mut world = under_strimzis_group(QUICKSTART);
    world.observed.claims.push(parse(made_by_strimzi("my-cluster", "data-my-cluster-zookeeper-0", owned_by("uid-1"))));
    assert_eq!(why(&world, &[]).unwrap(), "Strimzi made PersistentVolumeClaim data-my-cluster-zookeeper-0");
}

#[test]
fn strimzis_volume_is_never_mounted_whatever_its_manager_label_says() {
    for manager in [json!("strimzi-cluster-operator"), json!("Helm"), Value::Null] {
        let mut world = under_strimzis_group(QUICKSTART);
        let labels = json!({ "labels": { "app.kubernetes.io/managed-by": manager } });
        world.observed.claims.push(parse(made_by_strimzi("my-cluster", "data-my-cluster-kafka-1", labels)));
        assert_eq!(
            world.refusal(),
            "ResourceConflict: Strimzi made PersistentVolumeClaim data-my-cluster-kafka-1, \
             and Klamm never takes over Strimzi's objects or volumes"
        );
    }
}

#[test]
fn strimzis_volumes_with_other_names_are_named_and_never_written_to() {
    let mut world = under_strimzis_group(NODE_POOLS);
    let labels = json!({ "labels": { "strimzi.io/pool-name": "brokers" } });
    world.observed.claims.push(parse(made_by_strimzi("pooled", "data-pooled-brokers-7", labels)));
    let before = world.observed.claims[0].clone();
    world.edit_pool("brokers", "storage: {deleteClaim: true}");
    world.settle();
    assert_eq!(world.observed.claims[0], before);
    assert_eq!(
        world.warnings(),
        "StrimziVolumes: Strimzi made these claims, whose data is not in this cluster: data-pooled-brokers-7\n"
    );
    assert_eq!(world.observed.pods.len(), World::running(NODE_POOLS).observed.pods.len());
    assert_eq!(strimzi::pods_to_list(&world.observed), None);
}
