//! What lets a Prometheus that was set up for Strimzi find the nodes.

use klamm_plan::{ObjectKind, Write};
use serde_json::{Value, json};

use crate::world::{QUICKSTART, World};

fn created(group: &str, kind: ObjectKind) -> Value {
    let mut world = World::new(QUICKSTART);
    world.platform.group = group.parse().unwrap();
    let body = |write| match write {
        Write::Create(object) if object.kind == kind => Some(object.body),
        _ => None,
    };
    world.plan().unwrap().writes.into_iter().find_map(body).unwrap()
}

#[test]
fn in_strimzis_group_its_pod_monitor_finds_an_open_port_and_its_dashboards_their_labels() {
    let pod = &created("kafka.strimzi.io", ObjectKind::StatefulSet)["spec"]["template"];
    let labels = ["kind", "cluster", "name"].map(|key| &pod["metadata"]["labels"][format!("strimzi.io/{key}")]);
    assert_eq!(labels, ["Kafka", "my-cluster", "my-cluster-kafka"]);

    let ports = pod["spec"]["containers"][0]["ports"].as_array().unwrap();
    let port = &ports.iter().find(|port| port["name"] == "tcp-prometheus").unwrap()["containerPort"];
    let policy = created("kafka.strimzi.io", ObjectKind::NetworkPolicy);
    let from_anywhere = json!({ "ports": [{ "port": port, "protocol": "TCP" }] });
    assert!(policy["spec"]["ingress"].as_array().unwrap().contains(&from_anywhere), "{policy}");
}

#[test]
fn in_klamms_group_no_pod_passes_for_one_of_strimzis() {
    let pod = &created("kafka.klamm.io", ObjectKind::StatefulSet)["spec"]["template"];
    assert!(!pod["metadata"]["labels"].to_string().contains("strimzi"), "{pod}");
}
