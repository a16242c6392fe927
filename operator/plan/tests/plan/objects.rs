//! The objects that a cluster gets, and when they are written.

use insta::assert_snapshot;
use klamm_plan::status::{self, Outcome, State};
use klamm_plan::{ObjectKind, Reason, Write};
use serde_json::{Value, json};

use crate::world::{NODE_POOLS, QUICKSTART, World, merge, yaml};

fn show(mut value: Value) -> String {
    value.sort_all_objects();
    serde_yaml::to_string(&value).unwrap()
}

fn rendered(world: &World, kinds: &[ObjectKind]) -> String {
    let documents = world.plan().unwrap().writes.into_iter().filter_map(|write| {
        let Write::Create(mut object) = write else { return None };
        if object.kind == ObjectKind::Secret {
            object.body["data"].as_object_mut().unwrap().values_mut().for_each(|value| *value = json!("..."));
            let annotations = object.body["metadata"]["annotations"].as_object_mut().unwrap();
            annotations
                .iter_mut()
                .filter(|(key, _)| !key.ends_with("generation"))
                .for_each(|(_, hash)| *hash = json!("..."));
        }
        kinds.contains(&object.kind).then(|| show(object.body))
    });
    documents.collect::<Vec<_>>().join("---\n")
}

fn node_ids(world: &World) -> String {
    let pools = world.plan().unwrap().cluster.pools;
    pools.iter().map(|pool| format!("{}@{}", pool.name, pool.first_id)).collect::<Vec<_>>().join(" ")
}

const BROKERS: &str = "{replicas: 1, roles: [broker], storage: {type: ephemeral}}";

/// A new `revision` in this snapshot means that upgrading the operator restarts every pod.
#[test]
fn quickstart() {
    assert_snapshot!(rendered(&World::new(QUICKSTART), &ObjectKind::ALL));
}

#[test]
fn separate_roles_and_several_volumes() {
    let mut world = World::new(NODE_POOLS);
    world.edit_pool("controllers", "{replicas: 1, storage: {type: ephemeral, size: null, sizeLimit: 1Gi}}");
    world.edit_pool(
        "brokers",
        "{replicas: 1, storage: {type: jbod, size: null, volumes: [
            {id: 1, type: persistent-claim, size: 1Ti, class: fast, selector: {disk: nvme}, kraftMetadata: shared},
            {id: 0, type: persistent-claim, size: 1Ti}]}}",
    );
    assert_snapshot!(rendered(&world, &[ObjectKind::ConfigMap, ObjectKind::StatefulSet]));
}

#[test]
fn another_api_group_shows_in_every_owner_and_label() {
    let mut world = World::new(QUICKSTART);
    world.platform.group = "kafka.strimzi.io".parse().unwrap();
    for write in world.plan().unwrap().writes {
        let Write::Create(object) = write else { panic!("everything should be new") };
        assert_eq!(object.body["metadata"]["ownerReferences"][0]["apiVersion"], "kafka.strimzi.io/v1");
        assert!(!object.body.to_string().contains("klamm.io"), "{}", object.name);
    }
}

#[test]
fn a_settled_cluster_needs_no_write_whatever_kubernetes_adds() {
    let mut world = World::running(NODE_POOLS);
    world.edit_pool("brokers", "resources: {requests: {cpu: 0.5, memory: 1024Mi}}");
    assert_eq!(world.apply(), ["ConfigMap pooled-brokers-config", "StatefulSet pooled-brokers"]);
    let set = &mut world.object(ObjectKind::StatefulSet, "pooled-brokers").data["spec"];
    merge(set, &yaml("{revisionHistoryLimit: 10, ordinals: {start: null}}"));
    merge(&mut set["template"]["spec"]["containers"][0], &yaml("resources: {requests: {cpu: 500m, memory: 1Gi}}"));
    assert_eq!(world.apply(), [""; 0]);
}

#[test]
fn an_edited_or_deleted_object_is_put_back() {
    let mut world = World::running(QUICKSTART);
    world.object(ObjectKind::PodDisruptionBudget, "my-cluster-kafka").data["spec"]["minAvailable"] = json!(0);
    world.observed.objects.remove(&(ObjectKind::Service, "my-cluster-kafka-bootstrap".to_owned()));
    assert_eq!(world.apply(), ["Service my-cluster-kafka-bootstrap", "PodDisruptionBudget my-cluster-kafka"]);
}

#[test]
fn a_field_that_is_no_longer_wanted_is_removed() {
    let mut world = World::running(NODE_POOLS);
    world.edit_pool("brokers", "resources: null");
    assert_eq!(world.apply(), ["ConfigMap pooled-brokers-config", "StatefulSet pooled-brokers"]);
}

#[test]
fn a_pass_that_dies_after_any_write_is_finished_by_the_next() {
    let total = World::new(NODE_POOLS).plan().unwrap().writes.len();
    for done in 0..total {
        let mut world = World::new(NODE_POOLS);
        for write in &world.plan().unwrap().writes[..done] {
            world.write(write);
        }
        assert_eq!(world.apply().len(), total - done);
        assert_eq!(node_ids(&world), "brokers@0 controllers@1000");
    }
}

#[test]
fn adding_brokers_restarts_no_node() {
    let mut world = World::new(NODE_POOLS);
    world.edit_pool("brokers", "replicas: 1");
    world.settle();
    world.edit_pool("brokers", "replicas: 4");
    world.add_pool("archive", BROKERS);
    world.settle();
    assert_eq!(node_ids(&world), "brokers@0 controllers@1000 archive@2000");
    let nodes = world.plan().unwrap().nodes;
    assert_eq!(nodes.iter().map(|node| node.drift).collect::<Vec<_>>(), [None; 8]);
}

#[test]
fn a_kafka_made_again_over_kept_volumes_gets_their_ids() {
    let mut world = World::new(NODE_POOLS);
    world.observed.claims = World::running(NODE_POOLS).observed.claims;
    world.add_pool("archive", BROKERS);
    assert_eq!(node_ids(&world), "brokers@0 controllers@1000 archive@2000");
}

#[test]
fn only_delete_claim_ties_a_volume_to_the_kafka() {
    let mut world = World::running(QUICKSTART);
    let owners = |world: &World| {
        world.observed.claims.iter().flat_map(|claim| claim.metadata.owner_references.clone()).flatten().count()
    };
    assert_eq!(owners(&world), 0);
    for (delete, owned) in [(true, 3), (false, 0)] {
        world.edit(&format!("kafka: {{storage: {{deleteClaim: {delete}}}}}"));
        assert_eq!(world.apply().iter().filter(|write| write.starts_with("claim")).count(), 3);
        assert_eq!(owners(&world), owned);
    }
}

#[test]
fn a_value_cannot_start_a_setting_of_its_own() {
    let mut world = World::new(QUICKSTART);
    world.edit(r#"kafka: {config: {a: "1\nnode.id=9", "node.id ": 9, "\u00A0node.id\u200B": 9, b: 'c:\'}}"#);
    world.apply();
    let file = world.object(ObjectKind::ConfigMap, "my-cluster-kafka-config").data["data"]["0.properties"].clone();
    let lines: Vec<&str> = file.as_str().unwrap().lines().collect();
    for line in [r"a=1\u000anode.id=9", r"b=c:\u005c", r"node.id\u0020=9", r"\u00a0node.id\u200b=9", "node.id=0"] {
        assert!(lines.contains(&line), "{line} in {lines:?}");
    }
}

#[test]
fn status_through_a_clusters_life() {
    let mut world = World::running(NODE_POOLS);
    world.edit("kafka: {version: 4.1.0}");
    let plan = world.plan().unwrap();
    let mut story = String::new();
    let findings = |cluster_id| status::Findings { cluster_id, ..Default::default() };
    for (state, plan, cluster_id) in [
        (State::NotReady(Reason::NodesNotReady.because("0 of 6")), Some(&plan), None),
        (State::Ready, Some(&plan), Some("id".to_owned())),
        (State::NotReady(Reason::NodesNotReady.because("5 of 6")), Some(&plan), None),
        (State::NotReady(Reason::UnsafeChange.because("no")), None, None),
    ] {
        let status =
            status::of_kafka(&world.observed, &Outcome { state, plan, findings: findings(cluster_id) }, world.now);
        world.observed.kafka.data["status"] = json!(status);
        story += &format!("{}---\n", show(json!(status.conditions)));
        world.pass_days(1);
    }
    let ready = Outcome { state: State::Ready, plan: Some(&plan), findings: findings(Some("id".to_owned())) };
    story += &show(json!({
        "kafka": world.observed.kafka.data["status"],
        "pool": status::of_pool(&world.platform.group, &world.observed.pools[0], &ready, world.now),
    }));
    assert_snapshot!(story);
}
