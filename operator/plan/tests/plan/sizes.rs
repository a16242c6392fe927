//! Names and resources at and beyond their limits.

use klamm_api::Group;
use klamm_plan::names::Names;
use klamm_plan::status::State;
use klamm_plan::topic::{self, Task};
use klamm_plan::{Reason, selector};
use serde_json::{Value, json};

use crate::users::{Site, resource};
use crate::world::{QUICKSTART, World, parse};

#[test]
fn a_kafka_whose_name_fits_no_label_can_still_be_observed_and_refused() {
    let selects = |length| selector(&Group::default(), &Names { namespace: "ns".into(), cluster: "k".repeat(length) });
    assert!(selects(63).ends_with(&format!("klamm.io/cluster={}", "k".repeat(63))));
    assert!(selects(64).ends_with("klamm.io/cluster="));
    let mut world = World::new(QUICKSTART);
    world.observed.kafka.metadata.name = Some("k".repeat(253));
    assert!(world.refusal().ends_with("have at most 47 characters"));
}

#[test]
fn a_pool_whose_files_fit_no_config_map_is_refused_before_any_write() {
    let mut world = World::new(QUICKSTART);
    world.edit(&format!("kafka: {{config: {{some.setting: {}}}}}", "x".repeat(300_000)));
    assert!(world.plan().is_ok());
    world.edit("kafka: {replicas: 4}");
    assert!(world.refusal().starts_with("InvalidSpec: ConfigMap my-cluster-kafka-config would hold 12"));
}

#[test]
fn a_topic_that_no_request_could_carry_fails_alone() {
    let refusal = |name: usize, spec: Value| {
        let resource = parse(json!({ "metadata": { "name": "t".repeat(name) }, "spec": spec }));
        let kafka = parse(json!({ "metadata": { "name": "c" } }));
        match topic::triage(&Group::default(), &[&resource], Some(&kafka)).remove(0) {
            Task::Report(State::NotReady(problem)) => Some(problem.to_string()),
            _ => None,
        }
    };
    assert_eq!([refusal(249, json!({})), refusal(253, json!({ "topicName": "short" }))], [None, None]);
    assert!(refusal(250, json!({})).unwrap().contains("at most 249 characters"));
    assert_eq!(refusal(1, json!({ "config": { "a": "x".repeat(32_766) } })), None);
    assert!(
        refusal(1, json!({ "config": { "a": "x".repeat(32_767) } })).unwrap().starts_with("InvalidSpec: spec.config")
    );
}

#[test]
fn a_user_with_too_long_or_too_many_acls_fails_alone() {
    let site = Site::with("kafka: {authorization: {type: simple}}");
    let refusal = |count: usize, length: usize| {
        let rule = |index| json!({ "resource": { "type": "group", "name": format!("{index:0length$}") }, "operation": "Read" });
        let mut user = resource("alice", "{}");
        user.data["spec"]["authorization"] = json!({ "type": "simple", "acls": Vec::from_iter((0..count).map(rule)) });
        site.wanted(&user).err()
    };
    assert_eq!([refusal(1, 4096), refusal(10_000, 1)], [None, None]);
    assert!(refusal(1, 4097).unwrap().ends_with("acls[0]: a name has at most 4096 bytes"));
    assert!(refusal(10_001, 1).unwrap().contains("at most 10000 ACLs"));
}

#[test]
fn a_message_that_quotes_a_huge_spec_is_cut() {
    let state = State::NotReady(Reason::KafkaError.because("é".repeat(1 << 20)));
    let conditions = topic::status(&resource("t", "{}"), &state, None, Default::default()).conditions.unwrap();
    assert!(conditions.iter().filter_map(|it| it.message.as_ref()).all(|it| it.len() <= 8192 && it.ends_with("é...")));
    assert!(conditions[0].message.is_some());
}
