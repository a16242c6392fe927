//! The cluster CA and the certificates that it signs.

use klamm_plan::ObjectKind;
use p12_keystore::{KeyStore, KeyStoreEntry};
use serde_json::json;
use x509_parser::oid_registry::OID_EC_P256;
use x509_parser::pem::Pem;

use crate::fleet::{CA, CA_KEY, NODES};
use crate::world::{QUICKSTART, World};

fn certificate(world: &mut World, secret: &str, key: &str) -> Pem {
    let text = world.secret(secret, key);
    Pem::iter_from_buffer(&text).map(Result::unwrap).find(|pem| pem.label == "CERTIFICATE").unwrap()
}

fn trusts(authority: &Pem, leaf: &Pem) -> bool {
    let (authority, leaf) = (authority.parse_x509().unwrap(), leaf.parse_x509().unwrap());
    leaf.issuer() == authority.subject() && leaf.verify_signature(Some(authority.public_key())).is_ok()
}

#[test]
fn a_broker_is_certified_for_its_pod_and_the_services() {
    let mut world = World::running(QUICKSTART);
    let node = certificate(&mut world, NODES, "1.pem");
    assert!(trusts(&certificate(&mut world, CA, "ca.crt"), &node));
    let node = node.parse_x509().unwrap();
    let names = &node.subject_alternative_name().unwrap().unwrap().value.general_names;
    let names: String = names.iter().map(|name| format!("{name}\n")).collect();
    insta::assert_snapshot!(format!("{}\n{}\n{names}", node.subject(), node.validity().not_after));
}

#[test]
fn new_keys_are_on_p256() {
    let mut world = World::running(QUICKSTART);
    for (secret, key) in [(CA, "ca.crt"), (NODES, "0.pem")] {
        let pem = certificate(&mut world, secret, key);
        let parsed = pem.parse_x509().unwrap();
        let curve = parsed.public_key().algorithm.parameters.as_ref().unwrap();
        assert_eq!(curve.as_oid().unwrap(), OID_EC_P256, "{secret}");
    }
}

#[test]
fn renewal_keeps_old_and_new_trusting_each_other_and_restarts_no_pod() {
    let mut world = World::running(QUICKSTART);
    let (old_ca, old_node) = (certificate(&mut world, CA, "ca.crt"), certificate(&mut world, NODES, "0.pem"));
    let password = String::from_utf8(world.secret(CA, "ca.password")).unwrap();
    world.pass_days(334);
    assert_eq!(world.apply(), [""; 0]);

    world.pass_days(2);
    insta::assert_snapshot!(world.apply().join("\n"));
    assert_eq!(world.apply(), [""; 0]);
    let (new_ca, new_node) = (certificate(&mut world, CA, "ca.crt"), certificate(&mut world, NODES, "0.pem"));
    assert!(new_ca != old_ca && new_node != old_node);
    assert!(trusts(&old_ca, &new_node) && trusts(&new_ca, &old_node));
    assert!(world.plan().unwrap().nodes.iter().all(|node| node.drift.is_none()));

    let store = KeyStore::from_pkcs12(&world.secret(CA, "ca.p12"), &password).unwrap();
    assert!(
        matches!(store.entry("ca.crt"), Some(KeyStoreEntry::Certificate(stored)) if stored.as_der() == new_ca.contents)
    );
    let annotations = world.object(ObjectKind::Secret, CA).metadata.annotations.clone().unwrap();
    assert_eq!(annotations["klamm.io/ca-cert-generation"], "1");
}

#[test]
fn a_damaged_node_certificate_is_replaced_alone() {
    let mut world = World::running(QUICKSTART);
    let kept = world.secret(NODES, "0.pem");
    world.object(ObjectKind::Secret, NODES).data["data"]["1.pem"] = json!("bm9uc2Vuc2U=");
    world.apply();
    assert!(trusts(&certificate(&mut world, CA, "ca.crt"), &certificate(&mut world, NODES, "1.pem")));
    assert_eq!(world.secret(NODES, "0.pem"), kept);
}

#[test]
fn an_unreadable_ca_key_is_never_overwritten() {
    let mut world = World::running(QUICKSTART);
    world.object(ObjectKind::Secret, CA_KEY).data["data"]["ca.key"] = json!("bm9uc2Vuc2U=");
    assert!(world.refusal().starts_with("InvalidCertificate: ca.key in Secret my-cluster-cluster-ca"));
}

#[test]
fn the_ca_can_outlive_its_kafka() {
    let mut world = World::running(QUICKSTART);
    world.edit("clusterCa: {generateSecretOwnerReference: false}");
    assert_eq!(world.apply(), [CA_KEY, CA].map(|name| format!("Secret {name}")));
    assert_eq!(world.object(ObjectKind::Secret, CA_KEY).metadata.owner_references, None);
}
