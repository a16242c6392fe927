//! Live settings, format levels, the disruption budget, requests by annotation, and hibernation.

use std::collections::{BTreeMap, BTreeSet};

use klamm_metadata::settings::{BROKER_RATES, dynamic_broker_settings};
use klamm_plan::formats::Levels;
use klamm_plan::status::{self, Findings, Outcome, State};
use klamm_plan::{Drift, NodeState, ObjectKind, Phase, budget, complaints, hibernation, leadership, live, requests};
use serde_json::{Value, json};

use crate::world::{NODE_POOLS, QUICKSTART, World, parse, pod_status};

const POD: &str = "my-cluster-kafka-1";

fn annotate(metadata: &mut klamm_api::ObjectMeta, key: &str, value: &str) {
    metadata.annotations.get_or_insert_default().insert(key.to_owned(), value.to_owned());
}

fn stale(world: &World) -> Vec<String> {
    world.plan().unwrap().nodes.into_iter().filter(|node| node.drift.is_some()).map(|node| node.pod).collect()
}

fn settings(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

#[test]
fn the_live_settings_are_those_that_a_broker_takes_while_it_runs() {
    let is_for_moves = |name: &&str| BROKER_RATES.iter().any(|rate| rate.name == *name);
    let dynamic: BTreeSet<&str> =
        dynamic_broker_settings().map(|(name, _)| name).filter(|name| !is_for_moves(name)).collect();
    assert_eq!(live::NAMES.iter().copied().collect::<BTreeSet<_>>(), dynamic);
}

#[test]
fn a_live_setting_or_a_held_level_restarts_nothing_and_is_in_the_file_only_for_a_new_cluster() {
    let mut world = World::running(QUICKSTART);
    world.edit("kafka: {metadataVersion: '1', config: {log.retention.ms: 5, min.insync.replicas: null}}");
    world.apply();
    assert_eq!(stale(&world), [""; 0]);
    let file = world.object(ObjectKind::ConfigMap, "my-cluster-kafka-config").data["data"]["0.properties"].to_string();
    assert!(file.contains("\\nklamm.founding.config.log.retention.ms=5\\n") && !file.contains("\\nlog.retention.ms"));
    assert!(file.contains("\\nklamm.founding.format.level=1\\n"));
}

#[test]
fn drift_in_live_settings_is_undone_and_throttles_are_left_alone() {
    let cluster = World::running(QUICKSTART).plan().unwrap().cluster;
    let present = settings(&[
        ("min.insync.replicas", "1"),
        ("log.retention.ms", "5"),
        ("leader.replication.throttled.rate", "9"),
    ]);
    let changes = json!({ "min.insync.replicas": "2", "log.retention.ms": null });
    assert_eq!(json!(live::of_defaults(&cluster, &present)), changes);
    assert_eq!(json!(live::of_broker(&cluster, &present)), json!({ "min.insync.replicas": null }));
    assert!(live::of_defaults(&cluster, &settings(&[("min.insync.replicas", "2")])).is_empty());
}

#[test]
fn metadata_version_is_a_level_or_one_of_kafkas_versions() {
    let hold = |version: &str| {
        let mut world = World::new(QUICKSTART);
        world.edit(&format!("kafka: {{metadataVersion: '{version}'}}"));
        world.plan().map(|plan| plan.cluster.format_hold).ok()
    };
    assert_eq!(["", "2", "4.1-IV1", "3.9", "4.0.0"].map(hold), [None, Some(2), Some(1), Some(1), Some(1)].map(Some));
    assert_eq!(["0", "-1", "latest", "4.", "4.1-IV", "4-IV1", "99999"].map(hold), [None; 7]);
}

#[test]
fn the_level_rises_as_far_as_the_nodes_and_the_spec_allow() {
    let levels = Levels { finalized: 2, supported: 4 };
    let holds = [None, Some(1), Some(2), Some(3), Some(5)];
    assert_eq!(holds.map(|hold| levels.next(hold)), [Some(4), None, None, Some(3), Some(4)]);
    assert_eq!(holds.map(|hold| levels.warning(hold).is_some()), [false, true, false, false, true]);
}

#[test]
fn the_budget_closes_on_a_shortage_and_opens_only_when_the_controller_says_so() {
    let mut world = World::running(QUICKSTART);
    let mut hear = |shortages: Option<&[&str]>| {
        world.observed.heard.shortages = shortages.map(|all| all.iter().map(|it| it.to_string()).collect());
        world.apply();
        world.object(ObjectKind::PodDisruptionBudget, "my-cluster-kafka").data["spec"]["minAvailable"].clone()
    };
    assert_eq!([None, Some(&["partition t-0"][..]), None, Some(&[]), None].map(&mut hear), [2, 3, 3, 2, 2]);
}

#[test]
fn the_controller_is_not_asked_about_the_budget_while_a_pod_is_down() {
    let mut world = World::running(QUICKSTART);
    assert!(budget::depends_on_replicas(&world.observed));
    world.edit_pod(POD, &pod_status(false, json!({ "running": {} })));
    assert!(!budget::depends_on_replicas(&world.observed));
    world.observed.pods.remove(1);
    assert!(!budget::depends_on_replicas(&world.observed));
}

#[test]
fn a_pod_that_was_exempted_and_not_evicted_returns_to_the_budget() {
    let mut world = World::running(QUICKSTART);
    world.write(&budget::exempt(&world.platform.group, POD, "pod-2"));
    assert_eq!(world.apply(), [format!("pod {POD}")]);
    assert_eq!(world.apply(), [""; 0]);
}

#[test]
fn a_request_on_a_pool_reaches_each_of_its_pods_wherever_the_pass_is_cut_short() {
    for done in 0..=4 {
        let mut world = World::running(NODE_POOLS);
        let pool = world.observed.pools.iter_mut().find(|pool| pool.metadata.name.as_deref() == Some("brokers"));
        annotate(&mut pool.unwrap().metadata, "strimzi.io/manual-rolling-update", "true");
        let plan = world.plan().unwrap();
        assert!(plan.agenda.hold().is_some() && plan.warnings.is_empty());
        plan.writes[..done].iter().for_each(|write| drop(world.write(write)));
        world.apply();
        assert_eq!(stale(&world), [0, 1, 2].map(|id| format!("pooled-brokers-{id}")));
        assert_eq!(world.apply(), [""; 0]);
    }
}

#[test]
fn a_wipe_takes_the_claims_of_that_pod_alone() {
    let mut world = World::running(QUICKSTART);
    annotate(&mut world.observed.pods[1].metadata, "klamm.io/delete-pod-and-pvc", "true");
    let plan = world.plan().unwrap();
    assert_eq!(plan.nodes[1].drift, Some(Drift::Wipe));
    let writes = requests::wipe(&plan.cluster, &world.observed, POD);
    assert_eq!(writes.iter().map(|write| world.write(write)).collect::<Vec<_>>(), [format!("delete claim data-{POD}")]);
}

#[test]
fn leadership_is_handed_back_once_for_each_new_pod_unless_that_is_switched_off() {
    let mut world = World::running(QUICKSTART);
    let restore = |world: &mut World| {
        let writes = leadership::due(&world.platform.group, &world.plan().unwrap(), &world.observed);
        writes.iter().map(|write| world.write(write)).count()
    };
    assert_eq!([restore(&mut world), restore(&mut world)], [3, 0]);
    for (setting, due) in [("true", 1), ("false", 0)] {
        world.edit(&format!("kafka: {{config: {{auto.leader.rebalance.enable: {setting}}}}}"));
        world.observed.pods.pop();
        world.start_pods();
        assert_eq!(restore(&mut world), due);
    }
}

#[test]
fn a_missing_pod_is_explained_by_the_latest_event_about_it() {
    let node = NodeState { phase: Phase::Missing, ..World::running(QUICKSTART).plan().unwrap().nodes.remove(1) };
    let event = |second: u32, reason: &str, message: String| -> Value {
        let kind = if reason.starts_with("Failed") { "Warning" } else { "Normal" };
        let at = format!("2030-01-01T00:00:0{second}Z");
        json!({ "metadata": {}, "involvedObject": {}, "type": kind, "reason": reason, "message": message, "lastTimestamp": at })
    };
    let events = [
        event(1, "FailedCreate", format!("create Pod {POD} failed: exceeded quota")),
        event(2, "FailedCreate", format!("create Pod {POD}0 failed: another pod")),
        event(3, "SuccessfulCreate", format!("create Pod {POD} successful")),
    ];
    let trouble = |count: usize| complaints::trouble(&node, &parse::<Vec<_>>(json!(events[..count])));
    assert_eq!(trouble(2), Some(format!("FailedCreate: create Pod {POD} failed: exceeded quota")));
    assert_eq!(trouble(3), None);
}

fn switch(world: &mut World, to: &str) -> Option<String> {
    annotate(&mut world.observed.kafka.metadata, "klamm.io/hibernation", to);
    let step = hibernation::step(&world.platform.group, &world.observed)?;
    step.writes.iter().for_each(|write| drop(world.write(write)));
    Some(step.state.reason.to_string())
}

#[test]
fn a_cluster_wakes_exactly_as_it_went_to_sleep() {
    let mut world = World::running(NODE_POOLS);
    let before = json!(world.observed.objects.values().collect::<Vec<_>>());
    assert_eq!(switch(&mut world, "on").unwrap(), "Hibernating");
    world.observed.pods.clear();
    world.start_pods();
    assert_eq!(["on", "typo"].map(|to| switch(&mut world, to).unwrap()), ["Hibernated", "InvalidSpec"]);
    assert!(world.observed.pods.is_empty());
    assert_eq!([(); 2].map(|()| switch(&mut world, "off")), [Some("NodesNotReady".to_owned()), None]);
    assert_eq!(json!(world.observed.objects.values().collect::<Vec<_>>()), before);
}

#[test]
fn a_cluster_that_would_lose_its_data_does_not_hibernate() {
    let mut world = World::new(QUICKSTART);
    world.edit("kafka: {storage: {type: ephemeral, size: null}}");
    world.settle();
    assert_eq!(switch(&mut world, "on"), None);
    let refusal = world.plan().unwrap().agenda.headline().unwrap().to_string();
    assert!(refusal.starts_with("UnsafeChange: cannot hibernate"), "{refusal}");
}

#[test]
fn the_status_names_an_image_only_once_all_nodes_run_it() {
    let world = World::running(QUICKSTART);
    let plan = world.plan().unwrap();
    let image = |state| {
        let outcome = Outcome { state, plan: Some(&plan), findings: Findings::default() };
        status::of_kafka(&world.observed, &outcome, world.now).image
    };
    assert_eq!(image(State::NotReady(klamm_plan::roll::waiting_to_restart(POD, "soon"))), None);
    assert_eq!(image(State::Ready).as_deref(), Some("klamm:1"));
}

#[test]
fn one_of_two_voters_is_not_wiped() {
    let mut world = World::new(QUICKSTART);
    world.edit("kafka: {replicas: 2}");
    world.settle();
    annotate(&mut world.observed.pods[1].metadata, "klamm.io/delete-pod-and-pvc", "true");
    assert_eq!(stale(&world), [""; 0]);
    let refusal = world.plan().unwrap().agenda.headline().unwrap().to_string();
    assert!(refusal.starts_with(&format!("UnsafeChange: pod {POD} keeps its volumes")), "{refusal}");
}
