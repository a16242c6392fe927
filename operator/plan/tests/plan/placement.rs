//! Racks, pods that move, and templates.

use insta::assert_snapshot;
use klamm_plan::{Drift, ObjectKind};
use serde_json::{Value, json};

use crate::listeners::NONE;
use crate::world::{NODE_POOLS, QUICKSTART, World, parse, yaml};

const ZONED: &str = "kafka: {rack: {topologyKey: zone}, listeners: [{name: x, port: 9094, type: nodeport, tls: true}]}";
const FIRST: &str = "my-cluster-kafka-0";

fn placement(world: &mut World) -> String {
    let [machine, rack] =
        ["klamm.config.machine", "broker.rack"].map(|name| world.setting(0, name).unwrap_or_default());
    format!("{machine} {rack} {}", world.advertised(0))
}

fn pod_spec(world: &mut World, set: &str) -> Value {
    world.object(ObjectKind::StatefulSet, set).data["spec"]["template"]["spec"].clone()
}

#[test]
fn a_placement_outlasts_its_pod_and_is_rewritten_for_another_machine() {
    let mut world = World::reachable(ZONED);
    assert_eq!(placement(&mut world), "node-1/10.0.0.1 zone-1 X-9094://10.0.0.1:30000");
    world.observed.pods.remove(0);
    world.observed.surroundings.machines.remove("node-1");
    assert_eq!(world.apply(), NONE);
    world.start_pods();
    assert_eq!(world.apply(), NONE);

    world.schedule(FIRST, 4);
    world.apply();
    assert_eq!(placement(&mut world), "node-4/10.0.0.4 zone-4 X-9094://10.0.0.4:30000");
    assert_eq!(world.drifts(), [None; 3]);
    assert!(world.certified(1).contains(&"IP 10.0.0.4".to_owned()));
}

#[test]
fn nothing_of_the_old_machine_is_used_on_one_that_cannot_be_read() {
    let mut world = World::reachable(ZONED);
    world.schedule(FIRST, 4);
    world.observed.surroundings.machines.remove("node-4");
    world.apply();
    assert_eq!(placement(&mut world), "(none yet)  ");
    assert!(world.plan().unwrap().agenda.hold().is_some());
}

#[test]
fn a_machine_with_a_new_zone_restarts_its_broker() {
    let mut world = World::reachable(ZONED);
    world.observed.surroundings.machines.get_mut("node-2").unwrap().labels = parse(json!({ "zone": "other" }));
    world.apply();
    assert_eq!(world.drifts(), [None, Some(Drift::Placement), None]);
}

#[test]
fn a_key_that_no_machine_has_is_named_and_keeps_no_broker_from_restarting_in_place() {
    let mut world = World::reachable("kafka: {}");
    world.edit("kafka: {rack: {topologyKey: zome}}");
    world.apply();
    assert!(world.warnings().ends_with("which lack rack.topologyKey: node-1, node-2, node-3\n"));
    assert!(placement(&mut world).starts_with("node-1/10.0.0.1  "));
}

#[test]
fn a_rack_needs_the_right_to_read_nodes() {
    let mut world = World::reachable(ZONED);
    world.observed.surroundings.machines_denied = Some("forbidden".to_owned());
    assert!(world.refusal().ends_with("read Nodes (the chart's readNodes): forbidden"));
}

#[test]
fn a_rack_can_come_from_a_variable() {
    let mut world = World::reachable("kafka: {rack: {type: environment-variable, envVarName: RACK}}");
    assert_eq!(world.warnings(), "NoRack: no template sets the rack's variable RACK for these pools: kafka\n");
    world.edit("kafka: {template: {kafkaContainer: {env: [{name: RACK, value: a}]}}}");
    assert_eq!(world.warnings(), "");
    assert_eq!(pod_spec(&mut world, "my-cluster-kafka")["containers"][0]["args"][4], "broker.rack=$(RACK)");
    assert_eq!(world.setting(0, "klamm.config.machine"), None);
}

#[test]
fn a_pools_part_takes_the_place_of_the_kafkas() {
    let mut world = World::new(NODE_POOLS);
    world.platform.image_pull_secrets = vec!["chart".to_owned()];
    world.edit(
        "kafka: {rack: {topologyKey: zone}, template: {
            pod: {priorityClassName: high, securityContext: {runAsUser: 0}},
            kafkaContainer: {env: [{name: A, value: b}], securityContext: {readOnlyRootFilesystem: false}}}}",
    );
    world.edit_pool(
        "brokers",
        "template: {pod: {imagePullSecrets: [{name: own}], affinity: {podAntiAffinity: {}, nodeAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
                {matchExpressions: [{key: a, operator: Exists}]},
                {matchFields: [{key: metadata.name, operator: In, values: [n]}]}]}}}}}",
    );
    world.apply();
    let shown = ["pooled-brokers", "pooled-controllers"].map(|set| {
        let mut spec = pod_spec(&mut world, set);
        let container = spec["containers"][0].take();
        spec["containers"] = json!([container["env"].as_array().unwrap().last(), container["securityContext"]]);
        spec["volumes"] = Value::Null;
        spec.sort_all_objects();
        format!("# {set}\n{}", serde_yaml::to_string(&spec).unwrap())
    });
    assert_snapshot!(shown.concat());
}

#[test]
fn an_invalid_template_or_rack_is_refused_with_its_cause() {
    let edits = [
        "template: {pod: {volumes: [{name: a, secret: {secretName: other-clients-ca}}]}}",
        "template: {pod: {volumes: [{name: a, csi: {driver: d, nodePublishSecretRef: {name: my-cluster-cluster-ca}}}]}}",
        "template: {pod: {volumes: [{name: a, projected: {sources: [{secret: {name: my-cluster-cluster-ca}}]}}]}}",
        "template: {pod: {volumes: [{name: a, hostPath: {path: /}}]}}",
        "template: {pod: {volumes: [{name: a, persistentVolumeClaim: {claimName: data-my-cluster-kafka-1}}]}}",
        "template: {pod: {volumes: [{name: a, persistentVolumeClaim: {claimName: data-future-kafka-0}}]}}",
        "template: {pod: {volumes: [{name: certs, emptyDir: {}}]}}",
        "template: {pod: {imagePullSecrets: [{name: my-cluster-cluster-operator-certs}]}}",
        "template: {kafkaContainer: {env: [{name: A, valueFrom: {secretKeyRef: {name: my-cluster-kafka-node-certs, key: 0.pem}}}]}}",
        "template: {kafkaContainer: {env: [{name: KLAMM_MACHINE, value: a}]}}",
        "template: {kafkaContainer: {volumeMounts: [{name: certs, mountPath: /mnt/a}]}}",
        "template: {pod: {volumes: [{name: a, emptyDir: {}}]}, kafkaContainer: {volumeMounts: [{name: a, mountPath: /mnt/../etc}]}}",
        "template: {pod: {metadata: {labels: {app.kubernetes.io/managed-by: me}}}}",
        "template: {pod: {metadata: {labels: {statefulset.kubernetes.io/pod-name: a}}}}",
        "template: {pod: {metadata: {annotations: {strimzi.io/manual-rolling-update: 'true'}}}}",
        "template: {perPodService: {metadata: {labels: {a: [1]}}}}",
        "template: {pod: {tolerations: [{keys: a}]}}",
        "template: {pod: {affinity: []}}",
        "rack: {}",
        "rack: {type: environment-variable, envVarName: 'A) $(B'}",
    ];
    let refusal = |edit: &str| {
        let mut world = World::running(QUICKSTART);
        world.edit(&format!("kafka: {{{edit}}}"));
        format!("{edit}\n  {}\n", world.refusal())
    };
    assert_snapshot!(edits.map(refusal).concat());
}

#[test]
fn what_a_template_has_without_effect_is_named() {
    let mut world = World::running(NODE_POOLS);
    world.edit(
        "kafka: {template: {podDisruptionBudget: {maxUnavailable: 1}, statefulset: {metadata: {labels: {a: b}}}}}",
    );
    assert_eq!((world.warnings(), world.apply().len()), (String::new(), 2));
    world.edit(
        "kafka: {template: {podDisruptionBudget: {maxUnavailable: 0}, initContainer: {}, pod: {templatedVolumes: []}}}",
    );
    world.edit_pool("brokers", "template: {serviceAccount: {}}");
    assert_eq!(
        world.warnings(),
        "NoEffect: these have no effect: spec.kafka.template.initContainer, spec.kafka.template.pod.templatedVolumes, \
         spec.kafka.template.podDisruptionBudget.maxUnavailable, KafkaNodePool/brokers spec.template.serviceAccount\n"
    );
}

#[test]
fn what_kubernetes_leaves_out_of_a_template_is_no_difference() {
    let mut world = World::new(QUICKSTART);
    world.edit("kafka: {template: {pod: {tolerations: [], priorityClassName: '', dnsConfig: {searches: []}}}}");
    world.settle();
    let spec = &mut world.object(ObjectKind::StatefulSet, "my-cluster-kafka").data["spec"]["template"]["spec"];
    spec.as_object_mut()
        .unwrap()
        .retain(|field, _| !["tolerations", "priorityClassName", "dnsConfig"].contains(&&**field));
    assert_eq!(world.apply(), NONE);
}

#[test]
fn a_label_that_leaves_the_template_leaves_the_claims() {
    let mut world = World::running(QUICKSTART);
    let labels = |world: &mut World, edit: &str| {
        world.edit(&format!("kafka: {{template: {{persistentVolumeClaim: {edit}}}}}"));
        assert_eq!((world.apply().len(), world.apply().len()), (3, 0));
        let claim = json!(world.observed.claims[0]);
        json!(["a", "b"].map(|key| &claim["metadata"]["labels"][key]))
    };
    assert_eq!(labels(&mut world, "{metadata: {labels: {a: x, b: y}}}"), yaml("[x, y]"));
    assert_eq!(labels(&mut world, "{metadata: {labels: {a: null, b: z}}}"), yaml("[null, z]"));
    assert_eq!(labels(&mut world, "null"), yaml("[null, null]"));
}

#[test]
fn on_openshift_the_pods_ask_for_no_group() {
    let mut world = World::new(QUICKSTART);
    world.observed.surroundings.namespace =
        parse(json!({ "annotations": { "openshift.io/sa.scc.uid-range": "1000/10" } }));
    world.apply();
    assert_eq!(pod_spec(&mut world, "my-cluster-kafka")["securityContext"].get("fsGroup"), None);
}
