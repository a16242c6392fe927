//! New keys for the CAs, with nodes that load in any order and an operator that dies at any write.

use klamm_plan::ObjectKind;

use crate::fleet::{CA, CA_KEY, CLIENTS_CA, CLIENTS_CA_KEY, Fleet, NODES, OPERATOR, accepts, count, fixture};
use crate::world::{QUICKSTART, World};

const OWN_CA: &str = "clusterCa: {generateCertificateAuthority: false}";

fn quickstart() -> Fleet {
    Fleet::start(World::new(QUICKSTART))
}

fn with_own_ca() -> Fleet {
    let mut world = World::new(QUICKSTART);
    world.edit(OWN_CA);
    world.supply_authority(CA_KEY, "rsa-pkcs1.key", "rsa.crt");
    Fleet::start(world)
}

/// Checks after every step that the nodes and the operator accept each other, and whatever else `check` does.
fn stumble_through(fleet: &mut Fleet, seed: u64, check: impl Fn(&mut Fleet)) {
    let mut state = seed;
    for _ in 0..40 {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        match (state >> 33) as usize % 7 {
            node @ 0..3 => fleet.load(node),
            6 => drop(fleet.pass(usize::MAX)),
            most => drop(fleet.pass(most - 2)),
        }
        assert!(fleet.all_can_talk(), "seed {seed}");
        check(fleet);
    }
    fleet.finish();
}

#[test]
fn a_new_cluster_ca_key_takes_three_confirmed_steps() {
    let mut fleet = quickstart();
    let before = fleet.world.files(NODES);
    fleet.world.force(CA_KEY, "force-replace");
    let steps =
        ["trust the new cluster CA", "use certificates from the new cluster CA", "load the newest certificates"];
    assert_eq!(fleet.finish(), steps.map(|step| format!("waiting for every node to {step}")));

    let (after, now) = (fleet.world.files(NODES), fleet.world.now);
    assert_eq!(count(&after["ca.crt"]), 1);
    assert!(!accepts(&after["ca.crt"], &before["0.pem"], now));
    assert!(fleet.world.files(CA).keys().eq(["ca.crt", "ca.p12", "ca.password"]));
    let annotations = fleet.world.object(ObjectKind::Secret, CA_KEY).metadata.annotations.clone().unwrap();
    assert!(annotations.into_iter().eq([("klamm.io/ca-key-generation".to_owned(), "1".to_owned())]));
}

#[test]
fn a_node_that_has_not_loaded_the_new_ca_holds_up_the_rotation_and_is_named() {
    let mut fleet = quickstart();
    let before = fleet.world.files(NODES);
    fleet.world.force(CA_KEY, "force-replace");
    fleet.pass(usize::MAX);
    fleet.load(0);
    fleet.load(2);
    for _ in 0..3 {
        assert_eq!(fleet.pass(usize::MAX).unwrap(), "waiting for node 1 to trust the new cluster CA");
    }
    assert_eq!(fleet.world.files(NODES)["0.pem"], before["0.pem"]);
    assert!(fleet.world.files(CA).contains_key("ca-2031-01-01T00-00-00Z.crt"));
    fleet.world.pass_days(1);
    assert_eq!(fleet.world.apply(), ["pod my-cluster-kafka-1"]);
}

#[test]
fn no_order_of_events_keeps_a_node_or_a_client_from_connecting() {
    for seed in 0..4 {
        let mut fleet = quickstart();
        let first = fleet.world.secret(CA, "ca.crt");
        fleet.world.force(CA_KEY, "force-replace");
        stumble_through(&mut fleet, seed, |fleet| {
            let (published, now) = (fleet.world.secret(CA, "ca.crt"), fleet.world.now);
            for (node, files) in fleet.loaded.iter().enumerate() {
                let served = &files[&format!("{node}.pem")];
                assert!(accepts(&first, served, now) && accepts(&published, served, now), "seed {seed}");
            }
        });
        assert!(count(&fleet.loaded[0]["ca.crt"]) == 1 && fleet.loaded[0]["ca.crt"] != first);
        let annotations = fleet.world.object(ObjectKind::Secret, CA_KEY).metadata.annotations.clone().unwrap();
        assert_eq!(annotations["klamm.io/ca-key-generation"], "1");
    }
}

#[test]
fn no_order_of_events_parts_the_nodes_when_their_owner_brings_another_ca() {
    for seed in 10..12 {
        let mut fleet = with_own_ca();
        fleet.world.supply_authority(CA_KEY, "ec-sec1.key", "ec.crt");
        stumble_through(&mut fleet, seed, |_| {});
        assert_eq!(fleet.loaded[0]["ca.crt"], fixture("ec.crt"));
    }
}

#[test]
fn a_second_replacement_may_begin_during_the_first() {
    let mut fleet = quickstart();
    fleet.world.force(CA_KEY, "force-replace");
    fleet.pass(usize::MAX);
    (0..3).for_each(|node| fleet.load(node));
    fleet.pass(usize::MAX);
    fleet.load(1);
    fleet.world.force(CA_KEY, "force-replace");
    stumble_through(&mut fleet, 20, |_| {});
    assert_eq!(count(&fleet.loaded[0]["ca.crt"]), 1);
}

#[test]
fn a_deleted_ca_key_is_replaced_without_parting_the_nodes() {
    let mut fleet = quickstart();
    let first = fleet.world.secret(CA, "ca.crt");
    fleet.world.observed.objects.remove(&(ObjectKind::Secret, CA_KEY.to_owned()));
    stumble_through(&mut fleet, 30, |_| {});
    assert!(!accepts(&first, &fleet.loaded[0]["0.pem"], fleet.world.now));
}

#[test]
fn a_cluster_whose_certificates_all_expired_comes_back_unconfirmed() {
    for (policy, stopped_midway) in [("renew-certificate", false), ("replace-key", false), ("replace-key", true)] {
        let mut fleet = quickstart();
        fleet.world.edit(&format!("clusterCa: {{certificateExpirationPolicy: {policy}}}"));
        fleet.world.edit("maintenanceTimeWindows: ['* * * * * ? 1999']");
        if stopped_midway {
            fleet.world.force(CA_KEY, "force-replace");
            fleet.pass(usize::MAX);
        }
        fleet.world.pass_days(1000);
        assert!(!fleet.all_can_talk());
        fleet.pass(usize::MAX);
        (0..3).for_each(|node| fleet.load(node));
        assert!(fleet.all_can_talk(), "{policy}");
        fleet.finish();
    }
}

#[test]
fn the_policy_decides_whether_a_ca_that_is_due_keeps_its_key() {
    for (policy, keeps_key) in [("renew-certificate", true), ("replace-key", false)] {
        let mut fleet = quickstart();
        fleet.world.edit(&format!("{{clusterCa: &ca {{certificateExpirationPolicy: {policy}}}, clientsCa: *ca}}"));
        let keys = |fleet: &mut Fleet| [CA_KEY, CLIENTS_CA_KEY].map(|name| fleet.world.secret(name, "ca.key"));
        let before = keys(&mut fleet);
        fleet.world.pass_days(340);
        assert!(!fleet.finish().is_empty());
        assert!(keys(&mut fleet).iter().zip(before).all(|(after, before)| (*after == before) == keeps_key));
    }
}

#[test]
fn an_earlier_clients_ca_is_trusted_until_its_entry_is_removed() {
    let mut fleet = quickstart();
    fleet.world.force(CLIENTS_CA_KEY, "force-replace");
    fleet.pass(1);
    let operator = fleet.world.files(OPERATOR);
    assert_eq!(fleet.finish(), ["waiting for every node to load the newest certificates"]);
    assert_eq!(count(&fleet.loaded[0]["clients-ca.crt"]), 2);
    assert!(fleet.world.warnings().starts_with("RetiredAuthority: an earlier clients CA is trusted until 2031-01-01"));
    assert_eq!(fleet.world.files(OPERATOR), operator);

    let entries = fleet.world.object(ObjectKind::Secret, CLIENTS_CA).data["data"].as_object_mut().unwrap();
    entries.remove("ca-2031-01-01T00-00-00Z.crt").unwrap();
    fleet.finish();
    assert_eq!(fleet.loaded[0]["clients-ca.crt"], fleet.world.secret(CLIENTS_CA, "ca.crt"));
    assert_eq!(fleet.world.warnings(), "");
}
