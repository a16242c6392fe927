//! What goes on while a Kafka is refused, and the misspellings for which it is.

use klamm_plan::security::{self, Renewal};
use klamm_plan::{ObjectKind, Write};

use crate::fleet::{CA, CA_KEY, CLIENTS_CA, Fleet, NODES, OPERATOR, accepts, fixture};
use crate::users::{Site, resource};
use crate::world::{QUICKSTART, World};

const PLAIN: &str = "name: a, port: 9092, type: loadbalancer, tls: false";

impl World {
    fn renewal(&self) -> Renewal {
        assert!(self.plan().is_err());
        security::renewal(&self.platform.group, &self.observed, self.now).unwrap()
    }

    /// A pass that is killed after `most` writes.
    fn renew(&mut self, most: usize) -> Vec<String> {
        self.renewal().writes.iter().take(most).map(|write| self.write(write)).collect()
    }
}

fn refused(spec: &str) -> Fleet {
    let mut fleet = Fleet::start(World::new(QUICKSTART));
    fleet.world.edit(spec);
    fleet
}

#[test]
fn a_misspelt_security_field_is_refused_by_name() {
    let listener = |more: &str| format!("kafka: {{listeners: [{{{PLAIN}, {more}}}]}}");
    for (spec, path) in [
        (listener("authentcation: {type: tls}"), "spec.kafka.listeners[0].authentcation"),
        (listener("authentication: {type: scram-sha-512, sasll: true}"), "authentication.sasll"),
        (listener("configuration: {loadBalancerSourceRange: []}"), "configuration.loadBalancerSourceRange"),
        (listener("configuration: {bootstrap: {annotation: {}}}"), "configuration.bootstrap.annotation"),
        (listener("networkPolicyPeers: [{podSelector: {matchLabel: {a: b}}}]"), "[0].podSelector.matchLabel"),
        ("kafka: {authorization: {type: simple, superUser: [a]}}".to_owned(), "spec.kafka.authorization.superUser"),
        ("clusterCa: {generateCertificateAuthorty: false}".to_owned(), "spec.clusterCa.generateCertificateAuthorty"),
        ("clientsCa: {validityDay: 1}".to_owned(), "spec.clientsCa.validityDay"),
        ("allowedNamespaces: [{name: a, userQuota: {}}]".to_owned(), "spec.allowedNamespaces[a]: userQuota"),
    ] {
        let mut world = World::new(QUICKSTART);
        world.edit(&spec);
        assert!(world.refusal().contains(path), "{}", world.refusal());
    }
}

#[test]
fn a_user_with_a_misspelt_field_is_refused_and_a_namespace_with_one_gets_nothing() {
    let site = Site::with("kafka: {authorization: {type: simple}}");
    let rule = "{resource: {type: topic, name: a}, operations: [All], typ: deny}";
    for (spec, path) in [
        (format!("authorization: {{type: simple, acls: [{rule}]}}"), "spec.authorization.acls[0].typ"),
        ("quota: {producerByteRate: 1}".to_owned(), "spec.quota"),
    ] {
        assert_eq!(site.wanted(&resource("a", &spec)).err(), Some(format!("InvalidSpec: {path} is an unknown field")));
    }

    let mut site = site;
    site.fleet.world.edit("allowedNamespaces: [{name: team, userQuotas: {producerBytesRate: 1}}]");
    let mut guest = resource("a", "{}");
    guest.metadata.namespace = Some("team".to_owned());
    assert!(site.wanted(&guest).err().unwrap().ends_with("is refused"));
}

#[test]
fn a_refused_cluster_outlives_its_certificates_however_its_passes_are_cut_short() {
    for spec in ["kafka: {authorization: {type: opa}}", "maintenanceTimeWindows: [daily]", "kafka: {listeners: 1}"] {
        let mut fleet = refused(spec);
        let old_ca = fleet.world.secret(CA, "ca.crt");
        fleet.world.pass_days(334);
        assert_eq!(fleet.world.renew(usize::MAX), [""; 0]);

        fleet.world.pass_days(2);
        let mut writes = Vec::new();
        while let Some(write) = fleet.world.renew(1).pop() {
            writes.push(write);
            fleet.load(0);
            assert!(fleet.all_can_talk() && writes.len() < 9, "{writes:?}");
        }
        assert_eq!(writes, [CA, CLIENTS_CA, OPERATOR, NODES].map(|name| format!("Secret {name}")));
        assert!(accepts(&old_ca, &fleet.world.secret(NODES, "1.pem"), fleet.world.now));

        fleet.world.pass_days(300);
        (0..3).for_each(|node| fleet.load(node));
        assert!(fleet.all_can_talk());
        let ends = fleet.world.renewal().expirations;
        assert!(ends.len() == 3 && ends.values().all(|end| *end > fleet.world.now), "{ends:?}");
    }
}

#[test]
fn once_the_spec_is_corrected_the_renewed_certificates_are_what_the_plan_wants() {
    let mut fleet = refused("kafka: {authorization: {type: opa}}");
    fleet.world.pass_days(340);
    fleet.world.renew(usize::MAX);
    let renewed = [CA, CLIENTS_CA, OPERATOR, NODES].map(|name| fleet.world.files(name));
    fleet.world.edit("kafka: {authorization: null}");
    fleet.finish();
    assert!(renewed == [CA, CLIENTS_CA, OPERATOR, NODES].map(|name| fleet.world.files(name)));
}

#[test]
fn a_key_that_is_due_is_replaced_only_once_the_spec_is_corrected() {
    let mut fleet = refused("{clusterCa: {certificateExpirationPolicy: replace-key}, kafka: {storage: null}}");
    let key = fleet.world.secret(CA_KEY, "ca.key");
    fleet.world.pass_days(340);
    fleet.world.renew(usize::MAX);
    assert_eq!((fleet.world.secret(CA_KEY, "ca.key"), fleet.world.renew(1)), (key.clone(), vec![]));
    fleet.world.edit("kafka: {storage: {type: persistent-claim, size: 10Gi}}");
    fleet.finish();
    assert_ne!(fleet.world.secret(CA_KEY, "ca.key"), key);
}

#[test]
fn a_rotation_that_a_refusal_interrupts_cuts_no_node_off() {
    let mut fleet = Fleet::start(World::new(QUICKSTART));
    fleet.world.pass_days(330);
    fleet.world.force(CA_KEY, "force-replace");
    fleet.pass(usize::MAX);
    fleet.world.edit("kafka: {authorization: {type: opa}}");
    fleet.world.pass_days(10);
    let waiting = fleet.world.secret(NODES, "0.pem");
    fleet.world.renew(usize::MAX);
    assert_eq!(fleet.world.secret(NODES, "0.pem"), waiting);
    fleet.load(0);
    assert!(fleet.all_can_talk());
}

#[test]
fn nothing_is_written_to_a_ca_of_ones_own_or_for_an_earlier_kafka() {
    let mut fleet = refused("{clusterCa: {generateCertificateAuthority: false}, kafka: {storage: null}}");
    fleet.world.pass_days(340);
    let is_to_ca = |write: &Write| matches!(write, Write::PatchSecret { name, .. } if name.starts_with(CA_KEY));
    assert!(!fleet.world.renewal().writes.iter().any(is_to_ca));
    fleet.world.observed.kafka.metadata.uid = Some("uid-2".to_owned());
    assert_eq!(fleet.world.renew(usize::MAX), [""; 0]);
}

#[test]
fn a_listeners_certificate_is_followed_while_it_keeps_its_names() {
    let mut world = World::new(QUICKSTART);
    world.edit(
        "kafka: {listeners: [{name: b, port: 9093, type: internal, tls: true,
         configuration: {brokerCertChainAndKey: {secretName: issued, certificate: tls.crt, key: tls.key}}}]}",
    );
    let issue = |world: &mut World, key, chain| {
        world.supply("issued", &[("tls.key", &fixture(key)), ("tls.crt", &fixture(chain))]);
    };
    issue(&mut world, "ec-sec1.key", "ec.crt");
    world.settle();
    world.edit("kafka: {storage: null}");
    issue(&mut world, "rsa-pkcs1.key", "rsa.crt");
    assert_eq!(world.renew(usize::MAX), [""; 0]);
    issue(&mut world, "ec-sec1.key", "ec.crt root.crt");
    assert_eq!(world.renew(usize::MAX), [format!("{} {NODES}", ObjectKind::Secret)]);
    assert!(world.renewal().expirations.contains_key("listeners"));
}
