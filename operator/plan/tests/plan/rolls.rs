//! Rolls, written down as the steps that they take.

use insta::assert_snapshot;
use klamm_plan::model::NodeId;
use klamm_plan::roll::{Answer, Answers, Step, next_step, next_step_of};
use klamm_plan::{ObjectKind, Progress, Reason};
use serde_json::{Value, json};

use crate::world::{NODE_POOLS, QUICKSTART, World, pod_status};

fn led_by(active: i32) -> impl Fn(NodeId) -> Answer + Copy {
    move |node| Answer::Given { is_active_controller: node.0 == active, blockers: Vec::new() }
}

fn blocked(_: NodeId) -> Answer {
    Answer::Given { is_active_controller: false, blockers: vec!["orders-0 would fall below min ISR".to_owned()] }
}

fn no_quorum(_: NodeId) -> Answer {
    Answer::NoQuorum("timed out".to_owned())
}

fn crashed() -> Value {
    let message = "starting\nError: num.partitions: `many` is not a whole number\n";
    pod_status(false, json!({ "terminated": { "exitCode": 1, "message": message } }))
}

fn unready() -> Value {
    pod_status(false, json!({ "running": {} }))
}

/// One pass, after which an evicted pod is gone.
fn pass(world: &mut World, answer: impl Fn(NodeId) -> Answer) -> String {
    let plan = world.plan().unwrap();
    let mut answers = Answers::new();
    let step = loop {
        match next_step_of(&plan, &answers) {
            Step::Ask(node) => assert!(answers.insert(node, answer(node)).is_none()),
            Step::Done => break "done".to_owned(),
            Step::Wait(problem) => break problem.to_string(),
            Step::Restart { pod, uid, because } => {
                world.observed.pods.retain(|other| other.metadata.uid.as_ref() != Some(&uid));
                break format!("restart {pod}: {because}");
            }
        }
    };
    let asked: Vec<i32> = answers.keys().map(|node| node.0).collect();
    world.apply();
    format!("asked {asked:?}, {step}\n")
}

fn edited(manifest: &str, spec: &str) -> World {
    let mut world = World::running(manifest);
    world.edit(spec);
    world.apply();
    world
}

#[test]
fn a_roll_takes_one_pod_at_a_time_and_the_active_controller_last() {
    let mut world = World::running(NODE_POOLS);
    world.edit("kafka: {config: {num.partitions: 6}}");
    let mut story = pass(&mut world, led_by(1000));
    for _ in 0..6 {
        story += &pass(&mut world, led_by(1000));
        story += &pass(&mut world, led_by(1000));
        world.start_pods();
    }
    assert_snapshot!(story + &pass(&mut world, led_by(1000)));
}

#[test]
fn a_ready_node_stops_only_when_the_controller_says_so() {
    let mut world = edited(QUICKSTART, "kafka: {image: 'klamm:2'}");
    assert_snapshot!(pass(&mut world, blocked) + &pass(&mut world, no_quorum) + &pass(&mut world, led_by(2)));
}

#[test]
fn a_bad_setting_stops_at_the_first_pod_and_heals_when_corrected() {
    let mut world = edited(QUICKSTART, "kafka: {config: {num.partitions: many}}");
    let mut story = pass(&mut world, led_by(2));
    world.start_pods();
    world.edit_pod("my-cluster-kafka-0", &crashed());
    story += &pass(&mut world, led_by(2));
    world.edit("kafka: {config: {num.partitions: null}}");
    world.apply();
    story += &pass(&mut world, blocked);
    world.start_pods();
    assert_snapshot!(story + &pass(&mut world, led_by(2)));
}

#[test]
fn without_a_quorum_stale_unready_pods_are_replaced_one_by_one() {
    let mut world = edited(QUICKSTART, "kafka: {image: 'klamm:2'}");
    let pods = [0, 1, 2].map(|id| format!("my-cluster-kafka-{id}"));
    pods.iter().for_each(|pod| world.edit_pod(pod, &unready()));
    let mut story = pass(&mut world, blocked);
    for pod in &pods {
        story += &pass(&mut world, no_quorum);
        story += &pass(&mut world, no_quorum);
        world.start_pods();
        world.edit_pod(pod, &unready());
    }
    assert_snapshot!(story);
}

#[test]
fn a_pod_that_is_stopping_holds_the_roll_though_it_is_still_ready() {
    let mut world = edited(QUICKSTART, "kafka: {image: 'klamm:2'}");
    world.edit_pod("my-cluster-kafka-1", &json!({ "metadata": { "deletionTimestamp": "2030-01-01T00:00:30Z" } }));
    let held = "asked [], RollingUpdate: 2 of 3 nodes are ready; waiting for pod my-cluster-kafka-1\n";
    assert_eq!(pass(&mut world, led_by(2)), held);
}

#[test]
fn no_pod_is_evicted_before_kubernetes_has_seen_the_new_template() {
    let mut world = edited(QUICKSTART, "kafka: {image: 'klamm:2'}");
    let set = world.object(ObjectKind::StatefulSet, "my-cluster-kafka");
    set.metadata.generation = Some(2);
    set.data["status"] = json!({ "observedGeneration": 1 });
    assert!(pass(&mut world, led_by(2)).ends_with("its StatefulSet is being updated\n"));
}

#[test]
fn an_annotated_pod_is_restarted_alone() {
    let mut world = World::running(QUICKSTART);
    let annotations = json!({ "strimzi.io/manual-rolling-update": "true" });
    world.edit_pod("my-cluster-kafka-1", &json!({ "metadata": { "annotations": annotations } }));
    assert!(pass(&mut world, led_by(1)).starts_with("asked [1], restart my-cluster-kafka-1"));
    world.start_pods();
    assert_eq!(pass(&mut world, led_by(1)), "asked [], done\n");
}

#[test]
fn a_killed_node_is_not_taken_for_one_that_cannot_start() {
    let mut world = World::running(QUICKSTART);
    let killed = json!({ "terminated": { "exitCode": 137, "message": "INFO unfencing broker 2" } });
    world.edit_pod("my-cluster-kafka-1", &pod_status(false, killed));
    assert!(pass(&mut world, led_by(0)).starts_with("asked [], NodesNotReady"));
}

#[test]
fn a_node_that_is_needed_does_not_hold_up_one_that_is_not() {
    let mut world = edited(QUICKSTART, "kafka: {image: 'klamm:2'}");
    let only_the_last = |node: NodeId| if node.0 == 2 { led_by(2)(node) } else { blocked(node) };
    assert!(pass(&mut world, only_the_last).starts_with("asked [0, 1, 2], restart my-cluster-kafka-2"));
}

#[test]
fn no_volume_is_deleted_without_the_controllers_leave_even_if_its_pod_is_down() {
    let mut world = World::running(QUICKSTART);
    world.edit_pod("my-cluster-kafka-1", &crashed());
    let annotations = json!({ "klamm.io/delete-pod-and-pvc": "true" });
    world.edit_pod("my-cluster-kafka-1", &json!({ "metadata": { "annotations": annotations } }));
    assert!(pass(&mut world, no_quorum).contains("no controller says whether it may stop"));
    assert!(pass(&mut world, blocked).contains("below min ISR"));
    assert!(pass(&mut world, led_by(0)).starts_with("asked [1], restart my-cluster-kafka-1"));
}

#[test]
fn a_hold_spares_ready_pods_and_another_disruption_spares_all() {
    let restarts = |world: &World, progress: fn(_) -> Progress| {
        let mut plan = world.plan().unwrap();
        plan.agenda.add([progress(Reason::NodesNotReady.because("something else"))]);
        let answers = plan.nodes.iter().map(|node| (node.id, led_by(2)(node.id))).collect();
        assert!(matches!(next_step(&plan.nodes, &answers), Step::Restart { .. }));
        matches!(next_step_of(&plan, &answers), Step::Restart { .. })
    };
    let kinds = [Progress::Working, Progress::Holding, Progress::Disrupting];
    let mut world = edited(QUICKSTART, "kafka: {image: 'klamm:2'}");
    assert_eq!(kinds.map(|kind| restarts(&world, kind)), [true, false, false]);
    world.edit_pod("my-cluster-kafka-1", &crashed());
    assert_eq!(kinds.map(|kind| restarts(&world, kind)), [true, true, false]);
}

#[test]
fn a_pass_that_dies_after_any_write_leaves_the_next_to_finish_it() {
    let change = "kafka: {image: 'klamm:2', config: {num.partitions: 6, log.retention.ms: 5}}";
    for done in 0.. {
        let mut world = World::running(NODE_POOLS);
        world.edit(change);
        let writes = world.plan().unwrap().writes;
        let Some(made) = writes.get(..done) else { break };
        made.iter().for_each(|write| drop(world.write(write)));
        let mut story = String::new();
        for _ in 0..8 {
            story += &pass(&mut world, led_by(1000));
            world.start_pods();
        }
        assert!(story.ends_with("done\n"), "{story}");
        let restarts = story.matches(", restart ").count();
        assert_eq!((restarts, world.apply()), (6, Vec::new()));
    }
}

#[test]
fn a_crashed_pod_with_ephemeral_data_is_asked_about_unless_it_never_served() {
    for (unready_since, expected) in [("00:00:01", "restart my-cluster-kafka-1:"), ("00:05:00", "no controller says")] {
        let mut world = World::new(QUICKSTART);
        world.edit("kafka: {storage: {type: ephemeral, size: null}}");
        world.settle();
        world.edit("kafka: {image: 'klamm:2'}");
        world.apply();
        let mut crash = crashed();
        crash["status"]["startTime"] = json!("2030-01-01T00:00:00Z");
        crash["status"]["conditions"][0]["lastTransitionTime"] = json!(format!("2030-01-01T{unready_since}Z"));
        world.edit_pod("my-cluster-kafka-1", &crash);
        let step = pass(&mut world, no_quorum);
        assert!(step.contains(expected), "{step}");
    }
}
