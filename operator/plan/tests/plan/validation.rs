//! What is refused, and what raises a warning.

use insta::assert_snapshot;
use klamm_plan::ObjectKind;
use serde_json::json;

use crate::world::{NODE_POOLS, QUICKSTART, World, parse};

fn refusals(start: fn() -> World, edit: fn(&mut World, &str), edits: &[&str]) -> String {
    let refusal = |text: &&str| {
        let mut world = start();
        edit(&mut world, text);
        format!("{text}\n  {}\n", world.refusal())
    };
    edits.iter().map(refusal).collect()
}

#[test]
fn security_settings_fail_closed() {
    let edits = [
        "kafka: {authorization: {type: opa, url: 'http://opa'}}",
        "kafka: {authorization: {type: keycloak}}",
        "kafka: {authorization: {type: custom}}",
        "kafka: {authorization: {type: simple, supportsAdminApi: false}}",
        "kafka: {authorization: {type: simple, superUsers: ['a;User:ANONYMOUS']}}",
        "kafka: {config: {authorizer.class.name: Mine}}",
        "kafka: {config: {listener.name.tls-9093.ssl.client.auth: required}}",
        "maintenanceTimeWindows: ['0 3 * * *']",
    ];
    assert_snapshot!(refusals(|| World::new(QUICKSTART), World::edit, &edits));
}

#[test]
fn an_invalid_spec_is_refused_with_its_cause() {
    let edits = [
        "kafka: {replicas: null}",
        "kafka: {storage: null}",
        "kafka: {storage: {size: 10GB}}",
        "kafka: {config: {log: {retention: 1}}}",
        "kafka: {listeners: [{name: prometheus, port: 9092, type: internal, tls: false}]}",
        "kafka: {storage: {type: jbod, volumes: [{id: 0, type: ephemeral, kraftMetadata: shared}, {id: 1, type: ephemeral, kraftMetadata: shared}]}}",
        "clusterCa: {validityDays: 30}",
    ];
    assert_snapshot!(refusals(|| World::new(QUICKSTART), World::edit, &edits));
}

#[test]
fn a_first_pool_cannot_displace_the_nodes_of_spec_kafka_replicas() {
    let mut world = World::running(QUICKSTART);
    let spec = "{replicas: 3, roles: [broker, controller], storage: {type: persistent-claim, size: 10Gi}}";
    world.add_pool("other", spec);
    assert!(world.refusal().starts_with("UnsafeChange: pool kafka cannot be removed"));

    world.observed.pools.clear();
    world.add_pool("kafka", spec);
    assert_eq!(world.apply(), [""; 0]);
}

#[test]
fn a_cluster_waits_until_it_has_pools_with_both_roles() {
    let mut world = World::new(NODE_POOLS);
    world.observed.pools.pop();
    assert_eq!(world.refusal(), "NoNodes: no KafkaNodePool of this cluster has a node with the broker role");

    let mut world = World::new(QUICKSTART);
    world.observed.kafka.metadata.annotations = parse(json!({ "strimzi.io/node-pools": "enabled" }));
    assert!(world.refusal().starts_with("NoNodes"));
}

#[test]
fn names_work_up_to_their_limit_and_are_refused_beyond_it() {
    let named = |name: String| {
        let mut world = World::new(QUICKSTART);
        world.observed.kafka.metadata.name = Some(name);
        world
    };
    assert!(named("a".repeat(46)).plan().is_ok());
    assert!(named("a".repeat(47)).refusal().contains("at most 52 characters"));
    for name in ["a".repeat(48), "a.b".to_owned(), "1st".to_owned()] {
        assert!(named(name).refusal().starts_with("InvalidSpec: a Kafka's name"));
    }
}

#[test]
fn another_managers_volume_is_never_mounted() {
    let mut world = World::new(QUICKSTART);
    world.observed.claims.push(parse(json!({ "metadata": { "name": "data-my-cluster-kafka-1" } })));
    assert!(world.plan().is_ok());
    world.observed.claims[0].metadata.labels = parse(json!({ "app.kubernetes.io/managed-by": "another-operator" }));
    assert_eq!(
        world.refusal(),
        "ResourceConflict: PersistentVolumeClaim data-my-cluster-kafka-1 belongs to another-operator, \
         and is never mounted"
    );
}

#[test]
fn a_new_kafka_waits_until_its_predecessors_objects_are_gone() {
    let mut world = World::running(QUICKSTART);
    world.edit("kafka: {storage: {deleteClaim: true}}");
    world.apply();
    world.observed.kafka.metadata.uid = Some("uid-2".to_owned());
    assert!(world.refusal().starts_with("Creating: waiting for the old Secret"));
    world.observed.objects.clear();
    assert!(world.refusal().starts_with("Creating: waiting for the old PersistentVolumeClaim"));
    world.observed.claims.clear();
    assert!(world.plan().is_ok());
}

#[test]
fn everything_without_effect_is_named() {
    let mut world = World::running(NODE_POOLS);
    world.edit("entityOperator: {topicOperator: {}}");
    assert_eq!(world.warnings(), "");
    world.edit(
        "{zookeeper: {replicas: 3}, entityOperator: {userOperator: {watchedNamespace: a}}, kafka: {
            replicas: 3, jvmOptions: {}, version: 4.1.0,
            listeners: [{name: a, port: 9092, type: internal, tls: false, configuration: {bootstrap: {alternativeNames: [a]}}}],
            config: {log.dirs: /tmp, broker.id: 1, broker.session.timeout.ms: 9000}}}",
    );
    world.edit_pool("brokers", "{template: {initContainer: {}}, storage: {sizeLimit: 1Gi, size: 200Gi}}");
    let annotations = &mut world.object(ObjectKind::Secret, "pooled-cluster-ca-cert").metadata.annotations;
    *annotations = parse(json!({ "strimzi.io/force-replace": "true" }));
    assert_snapshot!(world.warnings());
}
