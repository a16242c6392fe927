//! What pools keep, and let go of, as their specs change.

use klamm_plan::model::NodeId;
use klamm_plan::scale::voters::{self, MemberView, QuorumView, Step};
use klamm_plan::scale::{Roster, release};
use klamm_plan::{Drift, ObjectKind, volumes};
use serde_json::json;

use crate::world::{NODE_POOLS, QUICKSTART, World, parse};

const CONTROLLERS: [i32; 3] = [1000, 1001, 1002];
const JBOD: &str = "{id: 0, type: persistent-claim, size: 1Gi}";

fn ready(manifest: &str) -> World {
    let mut world = World::running(manifest);
    world.observed.kafka.data["status"] = json!({ "clusterId": "id" });
    world.settle();
    world
}

fn with_volumes(volumes: &str) -> String {
    format!("kafka: {{storage: {{type: jbod, size: null, volumes: [{volumes}]}}}}")
}

fn jbod() -> World {
    let mut world = World::new(QUICKSTART);
    world.edit(&with_volumes(JBOD));
    world.settle();
    world.observed.kafka.data["status"] = json!({ "clusterId": "id" });
    world
}

/// The first voter leads.
fn quorum(voters: &[i32], observers: &[i32]) -> QuorumView {
    let member = |id: &i32| (NodeId(*id), MemberView { is_voter: voters.contains(id), is_caught_up: true });
    QuorumView { leader: NodeId(voters[0]), members: voters.iter().chain(observers).map(member).collect() }
}

impl World {
    fn nodes(&self) -> Vec<i32> {
        self.plan().unwrap().nodes.iter().map(|node| node.id.0).collect()
    }

    fn stale(&self) -> Vec<i32> {
        self.plan().unwrap().nodes.iter().filter(|node| node.drift.is_some()).map(|node| node.id.0).collect()
    }

    fn roster(&self) -> Roster {
        Roster::of(&self.platform.group, &self.plan().unwrap().cluster, &self.observed)
    }

    fn vote(&self, quorum: &QuorumView, is_drained: bool) -> Step {
        voters::next(&self.platform.group, &self.plan().unwrap(), &self.observed, quorum, is_drained)
    }

    /// A whole pass, in which the cluster has these voters.
    fn release(&mut self, voters: &[i32], is_drained: bool) {
        self.apply();
        let (group, plan) = (&self.platform.group, self.plan().unwrap());
        for write in release::settle(group, &plan, &self.observed, &quorum(voters, &[]), is_drained) {
            self.write(&write);
        }
    }

    fn remove_pod(&mut self, name: &str) {
        self.observed.pods.retain(|pod| pod.metadata.name.as_deref() != Some(name));
    }

    fn file(&mut self, pool: &str, node: i32) -> String {
        let files = &self.object(ObjectKind::ConfigMap, &format!("pooled-{pool}-config")).data["data"];
        files[format!("{node}.properties")].as_str().unwrap().to_owned()
    }

    fn templates(&mut self) -> usize {
        let set = self.object(ObjectKind::StatefulSet, "my-cluster-kafka");
        set.data["spec"]["volumeClaimTemplates"].as_array().unwrap().len()
    }
}

#[test]
fn a_broker_runs_until_it_is_drained_and_its_claim_goes_only_after_its_pod() {
    let mut world = ready(NODE_POOLS);
    world.edit_pool("brokers", "{replicas: 2, storage: {deleteClaim: true}}");
    world.release(&CONTROLLERS, false);
    assert_eq!((world.nodes().len(), Vec::from_iter(world.roster().leaving)), (6, vec![NodeId(2)]));

    // Pods that are not found are no reason to delete anything.
    let pods = std::mem::take(&mut world.observed.pods);
    assert!(!world.apply().iter().any(|write| write.starts_with("delete")));
    world.observed.pods = pods;

    world.release(&CONTROLLERS, true);
    assert!(!world.apply().iter().any(|write| write.starts_with("delete claim")));
    assert_eq!((world.nodes().len(), world.stale()), (5, vec![]));
    assert_eq!(world.object(ObjectKind::PodDisruptionBudget, "pooled-kafka").data["spec"]["minAvailable"], 5);
    world.remove_pod("pooled-brokers-2");
    assert!(world.apply().contains(&"delete claim data-pooled-brokers-2".to_owned()));
    assert_eq!(world.observed.claims.len(), 5);
}

#[test]
fn a_deleted_pool_keeps_its_pods_as_they_are_until_they_are_drained() {
    let mut world = ready(NODE_POOLS);
    world.add_pool("more", "{replicas: 2, roles: [broker], storage: {type: ephemeral}, resources: {limits: {cpu: 1}}}");
    world.settle();
    assert_eq!(Vec::from_iter(world.roster().joining), [NodeId(2000), NodeId(2001)]);
    world.release(&CONTROLLERS, true);
    assert!(!world.roster().is_in_motion());

    world.observed.pools.pop();
    world.observed.objects.remove(&(ObjectKind::StatefulSet, "pooled-more".to_owned()));
    world.settle();
    assert_eq!((Vec::from_iter(world.roster().leaving), world.stale()), (vec![NodeId(2000), NodeId(2001)], vec![]));

    world.release(&CONTROLLERS, true);
    assert!(world.apply().contains(&"delete StatefulSet pooled-more".to_owned()));
    assert_eq!(world.apply(), [""; 0]);
    ["pooled-more-2000", "pooled-more-2001"].into_iter().for_each(|pod| world.remove_pod(pod));
    assert_eq!(world.apply()[1..], ["delete Secret pooled-more-node-certs", "delete ConfigMap pooled-more-config"]);
}

#[test]
fn the_last_broker_and_the_last_controller_stay() {
    for (pool, spec) in [("brokers", "replicas: 0"), ("brokers", "roles: [controller]"), ("controllers", "replicas: 0")]
    {
        let mut world = ready(NODE_POOLS);
        world.edit_pool(pool, spec);
        assert!(world.refusal().starts_with(&format!("UnsafeChange: pool {pool} keeps its nodes")), "{spec}");
    }
}

#[test]
fn a_record_that_cannot_be_read_stops_the_pass() {
    let mut world = ready(NODE_POOLS);
    let annotations = &mut world.object(ObjectKind::ConfigMap, "pooled-brokers-config").metadata.annotations;
    *annotations = parse(json!({ "klamm.io/pool": r#"{"version":2}"# }));
    assert!(world.refusal().ends_with("it has version 2, and this operator knows version 1"));
}

#[test]
fn voters_are_added_once_all_have_caught_up_and_restart_nobody() {
    let mut world = ready(NODE_POOLS);
    world.edit_pool("controllers", "replicas: 5");
    world.settle();
    assert_eq!(world.stale(), [0; 0]);
    let file = world.file("controllers", 1004);
    assert!(file.contains("voters=1000@") && file.contains("witnesses=0,1,2\n"), "{file}");
    assert!(matches!(world.vote(&quorum(&CONTROLLERS, &[1003]), true), Step::Wait(why) if why.contains("1004")));
    assert_eq!(world.vote(&quorum(&CONTROLLERS, &[1003, 1004]), true), Step::Add(NodeId(1003)));
}

#[test]
fn a_new_list_of_voters_restarts_the_nodes_of_a_cluster_that_is_yet_to_be_founded() {
    let mut world = World::running(NODE_POOLS);
    world.edit_pool("controllers", "replicas: 5");
    world.settle();
    assert_eq!(world.stale(), [0, 1, 2, 1000, 1001, 1002]);
}

#[test]
fn a_controller_stays_listed_until_it_has_lost_its_vote_and_the_leader_goes_last() {
    let mut world = ready(NODE_POOLS);
    world.edit_pool("controllers", "replicas: 1");
    assert_eq!(world.vote(&quorum(&[1001, 1000, 1002], &[]), true), Step::Remove(NodeId(1002)));
    let mut lagging = quorum(&CONTROLLERS, &[]);
    lagging.members.insert(NodeId(1000), MemberView { is_voter: true, is_caught_up: false });
    assert!(matches!(world.vote(&lagging, true), Step::Wait(_)));

    world.release(&[1000, 1001], true);
    world.apply();
    assert!(world.file("brokers", 0).contains("1002@"));
    world.release(&[1000], true);
    world.apply();
    assert!(!world.file("brokers", 0).contains("1001@"));
    assert_eq!((world.nodes(), world.stale()), (vec![0, 1, 2, 1000], vec![]));
}

#[test]
fn a_node_with_both_roles_keeps_its_vote_until_it_is_drained() {
    let mut world = ready(QUICKSTART);
    world.edit("kafka: {replicas: 2}");
    assert_eq!(world.vote(&quorum(&[0, 1, 2], &[]), false), Step::Done);
    assert_eq!(world.vote(&quorum(&[0, 1, 2], &[]), true), Step::Remove(NodeId(2)));
}

#[test]
fn a_kafka_made_again_starts_every_node_that_was_not_drained() {
    let mut old = ready(NODE_POOLS);
    old.edit_pool("brokers", "replicas: 2");
    old.release(&CONTROLLERS, true);
    let mut world = World::new(NODE_POOLS);
    world.observed.claims = old.observed.claims;
    world.edit_pool("brokers", "replicas: 1");
    world.edit_pool("controllers", "replicas: 1");
    assert_eq!(world.nodes(), [0, 1, 1000, 1001, 1002]);

    world.edit_pool("controllers", "roles: [broker, controller]");
    world.observed.pools.pop();
    assert_eq!(Vec::from_iter(world.roster().absent), [NodeId(0), NodeId(1)]);
}

#[test]
fn storage_changes_that_would_lose_data_are_refused() {
    for (volumes, why) in [
        ("{id: 1, type: persistent-claim, size: 1Gi}", "cannot do without its persistent volume data-0"),
        ("{id: 0, type: ephemeral}", "cannot do without its persistent volume data-0"),
        (&format!("{JBOD}, {{id: 1, type: ephemeral, kraftMetadata: shared}}"), "cannot move its metadata"),
    ] {
        let mut world = jbod();
        world.edit(&with_volumes(volumes));
        assert!(world.refusal().starts_with(&format!("UnsafeChange: pool kafka {why}")), "{}", world.refusal());
    }
}

#[test]
fn a_volume_grows_without_a_restart_and_does_not_shrink() {
    let mut world = ready(QUICKSTART);
    world.edit("kafka: {storage: {size: 20Gi}}");
    for write in volumes::growth(&world.plan().unwrap().cluster, &world.observed) {
        world.write(&write);
    }
    assert!(world.apply().contains(&"delete StatefulSet my-cluster-kafka".to_owned()));
    assert_eq!((world.apply(), world.stale()), (vec!["StatefulSet my-cluster-kafka".to_owned()], vec![]));

    world.edit("kafka: {image: 'klamm:2', storage: {size: 5Gi}}");
    world.apply();
    assert!(world.warnings().starts_with("KafkaStorage: a volume cannot shrink"));
    let spec = &world.object(ObjectKind::StatefulSet, "my-cluster-kafka").data["spec"];
    assert_eq!(spec["template"]["spec"]["containers"][0]["image"], "klamm:2");
    assert_eq!(spec["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"], "20Gi");
}

#[test]
fn a_file_system_that_waits_to_grow_restarts_its_pod_once() {
    let mut world = ready(QUICKSTART);
    let since = "2030-01-01T00:00:00Z";
    let pending = json!({ "type": "FileSystemResizePending", "status": "True", "lastTransitionTime": since });
    world.observed.claims[1].status = parse(json!({ "conditions": [pending] }));
    assert_eq!(world.plan().unwrap().nodes[1].drift, Some(Drift::Storage));
    world.edit_pod("my-cluster-kafka-1", &json!({ "metadata": { "creationTimestamp": "2030-01-01T00:00:05Z" } }));
    assert_eq!(world.stale(), [0; 0]);
}

#[test]
fn pods_get_a_new_volume_in_order_and_one_that_is_missing_out_of_turn_does_without() {
    let mut world = jbod();
    world.edit(&with_volumes(&format!("{JBOD}, {{id: 1, type: persistent-claim, size: 1Gi}}")));
    world.settle();
    assert_eq!((world.templates(), world.stale()), (2, vec![0]));

    world.remove_pod("my-cluster-kafka-2");
    world.apply();
    world.apply();
    assert_eq!(world.templates(), 1);
    assert!(!world.plan().unwrap().nodes[0].is_replaceable);
    world.start_pods();
    world.settle();
    for node in 0..3 {
        assert_eq!((world.templates(), world.stale()), (2, vec![node]));
        world.remove_pod(&format!("my-cluster-kafka-{node}"));
        world.settle();
    }
    assert_eq!((world.stale(), world.observed.claims.len()), (vec![], 6));
}

#[test]
fn an_ephemeral_quorum_that_no_restart_would_leave_standing_is_named() {
    for (replicas, is_named) in [(1, true), (2, true), (3, false)] {
        let mut world = World::new(NODE_POOLS);
        world.edit_pool("controllers", &format!("{{replicas: {replicas}, storage: {{type: ephemeral, size: null}}}}"));
        assert_eq!(world.warnings().contains("pooled-controllers-1000"), is_named);
    }
}
