//! What GitOps tools rely on: the conditions that they read, any order of arrival, and finalizers that end.

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use klamm_api::ObjectMeta;
use klamm_plan::status::{self, Findings, Outcome, State};
use klamm_plan::{Reason, finalizer};
use serde_json::json;

use crate::world::{QUICKSTART, World, parse};

/// Stores the Kafka's status, and gives the types of the conditions that hold.
fn report(world: &mut World, state: State) -> String {
    let status =
        status::of_kafka(&world.observed, &Outcome { state, plan: None, findings: Findings::default() }, world.now);
    world.observed.kafka.data["status"] = json!(status);
    let holding = status.conditions.into_iter().flatten().filter(|condition| condition.status == "True");
    holding.map(|condition| condition.kind).collect::<Vec<_>>().join(" ")
}

#[test]
fn only_a_refusal_stalls() {
    let mut world = World::new(QUICKSTART);
    for (reason, holding) in [
        (Reason::Creating, "NotReady Reconciling"),
        (Reason::RollingUpdate, "Reconciling"),
        (Reason::NoNodes, "Reconciling"),
        (Reason::SecretNotFound, "NotReady Reconciling"),
        (Reason::PodCannotStart, "NotReady Reconciling"),
        (Reason::KubernetesError, "NotReady Reconciling"),
        (Reason::InvalidSpec, "NotReady Stalled"),
        (Reason::UnsafeChange, "NotReady Stalled"),
        (Reason::NotAllowed, "NotReady Stalled"),
        (Reason::Hibernated, "Hibernated"),
    ] {
        assert_eq!(report(&mut world, State::NotReady(reason.because("why"))), holding, "{reason}");
    }
    assert_eq!(report(&mut world, State::Ready), "Ready");
}

#[test]
fn a_pause_never_makes_a_spec_look_achieved() {
    const HELD_BACK: &str = "ReconciliationPaused Reconciling";
    let mut world = World::new(QUICKSTART);
    let pause_twice = |world: &mut World| [report(world, State::Paused), report(world, State::Paused)];
    assert_eq!(pause_twice(&mut world), [HELD_BACK; 2]);
    report(&mut world, State::NotReady(Reason::InvalidSpec.because("no")));
    assert_eq!(pause_twice(&mut world), [HELD_BACK; 2]);
    report(&mut world, State::Ready);
    assert_eq!(pause_twice(&mut world), ["ReconciliationPaused"; 2]);
    world.observed.kafka.metadata.generation = Some(2);
    assert_eq!(pause_twice(&mut world), [HELD_BACK; 2]);
}

#[test]
fn pools_replace_leftover_replicas_only_if_they_came_with_the_kafka() {
    for (minutes, is_accepted) in [(0, true), (5, true), (6, false)] {
        let mut world = World::running(QUICKSTART);
        world.add_pool("both", "{replicas: 3, roles: [broker, controller], storage: {type: ephemeral}}");
        world.observed.kafka.metadata.creation_timestamp = parse(json!(world.now.to_string()));
        let later = world.now + SignedDuration::from_mins(minutes);
        world.observed.pools[0].metadata.creation_timestamp = parse(json!(later.to_string()));
        assert_eq!(world.plan().err().map(|problem| problem.reason), (!is_accepted).then_some(Reason::UnsafeChange));
    }
}

#[test]
fn rights_are_held_only_while_they_are_needed() {
    const OURS: &str = "klamm.io/operator-rights";
    let change = |finalizers: &[&str], deleted: Option<&str>, is_needed| {
        let binding: ObjectMeta = parse(json!({ "finalizers": finalizers, "deletionTimestamp": deleted }));
        finalizer::hold_rights(&binding, is_needed).map(|patch| patch["metadata"]["finalizers"].clone())
    };
    let deleted = Some("2030-01-01T00:00:00Z");
    assert_eq!(change(&["theirs"], None, true), Some(json!(["theirs", OURS])));
    assert_eq!(change(&[], None, false), None);
    assert_eq!(change(&[OURS], deleted, true), None);
    assert_eq!(change(&[OURS, "theirs"], deleted, false), Some(json!(["theirs"])));
    assert_eq!(change(&["theirs"], deleted, true), None);
}

#[test]
fn a_deletion_outlasts_a_short_outage() {
    let at = |time: &str| format!("2030-01-01T{time}Z").parse::<Timestamp>().unwrap();
    let resource: ObjectMeta = parse(json!({ "deletionTimestamp": at("00:00:00").to_string() }));
    assert!(!finalizer::is_overdue(&resource, at("00:00:29")));
    assert!(finalizer::is_overdue(&resource, at("00:00:30")));
    assert!(!finalizer::is_overdue(&ObjectMeta::default(), at("01:00:00")));
}
