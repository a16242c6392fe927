//! Listeners' authentication and certificates, and CAs that somebody else made.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use insta::assert_snapshot;
use klamm_plan::ObjectKind;
use serde_json::json;

use crate::fleet::{CA, CA_KEY, CLIENTS_CA_KEY, Fleet, NODES, accepts, fixture};
use crate::world::{NODE_POOLS, QUICKSTART, World, parse};

const SECURED: &str = "kafka:
  authorization: {type: simple, superUsers: [admin, CN=root]}
  listeners:
  - {name: a, port: 9092, type: internal, tls: false, authentication: {type: scram-sha-512}}
  - {name: b, port: 9093, type: internal, tls: true, authentication: {type: tls},
     configuration: {brokerCertChainAndKey: {secretName: issued, certificate: tls.crt, key: tls.key}}}
  - {name: c, port: 9094, type: internal, tls: true, authentication: {
      type: oauth, jwksEndpointUri: 'https://idp/keys', validIssuerUri: 'https://idp', checkAudience: true,
      clientId: kafka, userNameClaim: name, maxSecondsWithoutReauthentication: 60, enablePlain: false, failFast: true,
      tlsTrustedCertificates: [{secretName: issued, pattern: 'c*.crt'}]}}";

fn secured(manifest: &str) -> World {
    let mut world = World::new(manifest);
    world.edit(SECURED);
    issue(&mut world, "rsa-pkcs1.key", "rsa.crt root.crt");
    world
}

/// As cert-manager writes it.
fn issue(world: &mut World, key: &str, chain: &str) {
    world.supply(
        "issued",
        &[("tls.key", &fixture(key)), ("tls.crt", &fixture(chain)), ("ca.crt", &fixture("root.crt"))],
    );
}

/// Those of the pool's first node.
fn first_properties(world: &mut World, pool: &str) -> String {
    let files = &world.object(ObjectKind::ConfigMap, &format!("pooled-{pool}-config")).data["data"];
    files.as_object().unwrap().values().next().unwrap().as_str().unwrap().to_owned()
}

fn with_own_cas() -> World {
    let mut world = World::new(QUICKSTART);
    world.edit("{clusterCa: {generateCertificateAuthority: false}, clientsCa: {generateCertificateAuthority: false}}");
    world.supply_authority(CA_KEY, "rsa-pkcs1.key", "rsa.crt root.crt");
    world.supply_authority(CLIENTS_CA_KEY, "ec-sec1.key", "ec.crt root.crt");
    world
}

#[test]
fn each_listener_gets_its_own_checks_and_no_node_is_a_super_user() {
    let mut world = secured(NODE_POOLS);
    world.settle();
    let mut shown = world.warnings();
    for pool in ["controllers", "brokers"] {
        let properties = first_properties(&mut world, pool);
        let is_shown =
            |line: &&str| ["listener.", "klamm.node", "authorizer", "super"].iter().any(|it| line.starts_with(it));
        let mounted = Vec::from_iter(world.files(&format!("pooled-{pool}-node-certs")).into_keys()).join(" ");
        shown += &format!("\n# {mounted}\n{}\n", Vec::from_iter(properties.lines().filter(is_shown)).join("\n"));
    }
    assert_snapshot!(shown);
}

#[test]
fn a_broker_is_told_which_claims_of_a_token_may_go_unchecked() {
    for (fields, claims) in
        [("validIssuerUri: idp", &["audience"][..]), ("checkIssuer: false", &["issuer", "audience"])]
    {
        let mut world = World::new(NODE_POOLS);
        world.edit(&format!(
            "kafka: {{listeners: [{{name: a, port: 9092, type: internal, tls: false,
               authentication: {{type: oauth, jwksEndpointUri: 'http://idp', {fields}}}}}]}}"
        ));
        world.settle();
        let properties = first_properties(&mut world, "brokers");
        for claim in ["issuer", "audience"] {
            let line = format!("listener.name.a-9092.oauthbearer.sasl.oauthbearer.allow.unverified.{claim}=true");
            assert_eq!(properties.lines().any(|it| it == line), claims.contains(&claim), "{fields}: {claim}");
        }
    }
}

#[test]
fn authentication_that_cannot_be_honoured_is_refused_by_name() {
    let keys = "type: oauth, jwksEndpointUri: 'http://idp', validIssuerUri: idp";
    let given = [
        "type: custom, sasl: true".to_owned(),
        "type: scram-sha-256".to_owned(),
        "type: tls".to_owned(),
        "type: scram-sha-512, clientId: a".to_owned(),
        "type: oauth, introspectionEndpointUri: 'http://idp'".to_owned(),
        "type: oauth, jwksEndpointUri: 'file:///etc/keys', validIssuerUri: idp".to_owned(),
        "type: oauth, jwksEndpointUri: 'https://idp', validIssuerUri: idp".to_owned(),
        "type: oauth, jwksEndpointUri: 'http://idp', validIssuerUri: ' '".to_owned(),
        format!("{keys}, customClaimCheck: '@.a', checkAccessTokenType: true, enablePlain: true"),
        format!("{keys}, checkAudience: true"),
    ];
    let refusal = |given: &String| {
        let mut world = World::new(QUICKSTART);
        world.edit(&format!(
            "kafka: {{listeners: [{{name: a, port: 9092, type: internal, tls: false, authentication: {{{given}}}}}]}}"
        ));
        format!("{given}\n  {}\n", world.refusal())
    };
    assert_snapshot!(given.iter().map(refusal).collect::<String>());
}

#[test]
fn a_listeners_certificate_is_followed_and_a_bad_one_never_reaches_the_nodes() {
    let mut fleet = Fleet::start(secured(QUICKSTART));
    assert_eq!(fleet.loaded[0]["listener-b.pem"], fixture("rsa-pkcs8.key rsa.crt root.crt"));
    assert_eq!(fleet.loaded[0]["oauth-c.crt"], fixture("root.crt"));

    issue(&mut fleet.world, "ec-pkcs8.key", "rsa.crt");
    assert_eq!(fleet.finish(), [""; 0]);
    assert!(
        fleet
            .world
            .warnings()
            .contains("listener b: tls.crt in Secret issued does not begin with a certificate for tls.key")
    );

    issue(&mut fleet.world, "ec-pkcs8.key", "ec.crt");
    assert_eq!(fleet.finish().len(), 1);
    assert_eq!(fleet.loaded[0]["listener-b.pem"], fixture("ec-pkcs8.key ec.crt"));
    assert!(!fleet.world.warnings().contains("ListenerCertificate"));
}

#[test]
fn supplied_pem_may_come_from_windows_and_a_damaged_certificate_is_named_by_its_line() {
    let text = |names| String::from_utf8(fixture(names)).unwrap();
    let saved = |names| format!("\u{feff}{}", text(names).replace('\n', " \r\n"));
    let key: Vec<u8> = saved("rsa-pkcs1.key").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let supplied = |chain: String| {
        let mut world = secured(QUICKSTART);
        world.supply("issued", &[("tls.key", &key), ("tls.crt", chain.as_bytes()), ("ca.crt", &fixture("root.crt"))]);
        world
    };
    let fleet = Fleet::start(supplied(saved("rsa.crt root.crt")));
    assert_eq!(fleet.loaded[0]["listener-b.pem"], fixture("rsa-pkcs8.key rsa.crt root.crt"));

    let refusal = supplied(text("rsa.crt") + &text("root.crt").replacen("MII", "M?I", 1)).refusal();
    let line = text("rsa.crt").lines().count() + 1;
    assert!(refusal.ends_with(&format!("has a certificate that cannot be read, from line {line}")), "{refusal}");
}

#[test]
fn a_listener_waits_for_its_secret_and_cannot_name_a_guarded_one() {
    let mut world = secured(QUICKSTART);
    world.observed.named_secrets.clear();
    assert!(world.refusal().starts_with("SecretNotFound: listener b: there is no Secret named issued"));
    for name in [NODES, "other-cluster-ca", "other-clients-ca-cert", "other-cluster-operator-certs"] {
        world.edit(&SECURED.replace("secretName: issued", &format!("secretName: {name}")));
        world.supply(name, &[("tls.key", &fixture("ec-sec1.key")), ("tls.crt", &fixture("ec.crt"))]);
        assert!(world.refusal().contains(&format!("Secret {name} belongs to a CA, a node")), "{name}");
    }
}

#[test]
fn a_ca_may_be_brought_in_any_form_and_is_never_written_to() {
    for (key, certificate) in
        [("rsa-pkcs1", "rsa.crt"), ("rsa-pkcs8", "rsa.crt"), ("ec-sec1", "ec.crt"), ("ec-pkcs8", "ec.crt")]
    {
        let mut world = World::new(QUICKSTART);
        world.edit("clusterCa: {generateCertificateAuthority: false}");
        world.supply_authority(CA_KEY, &format!("{key}.key"), &format!("root.crt {certificate}"));
        assert!(world.apply().iter().all(|write| !write.contains("-cluster-ca")));
        let nodes = world.files(NODES);
        assert!(accepts(&fixture("root.crt"), &nodes["0.pem"], world.now), "{key}");
        // The root has signed other CAs, whose certificates must not pass as nodes.
        assert_eq!(nodes["ca.crt"], fixture(certificate));
        assert_eq!(world.apply(), [""; 0]);
    }
}

#[test]
fn a_clients_ca_whose_certificates_could_pass_as_nodes_is_refused() {
    assert!(with_own_cas().plan().is_ok());
    for (key, certificates) in [("rsa-pkcs8.key", "rsa.crt"), ("ec-sec1.key", "ec-below-rsa.crt")] {
        let mut world = with_own_cas();
        world.supply_authority(CLIENTS_CA_KEY, key, certificates);
        assert!(world.refusal().starts_with("InvalidCertificate: the clients CA is the cluster CA or lies below it"));
    }
}

#[test]
fn the_cas_cannot_trade_places_while_the_nodes_still_trust_the_old_one() {
    let mut world = with_own_cas();
    world.settle();
    world.supply_authority(CA_KEY, "ec-sec1.key", "ec.crt");
    world.supply_authority(CLIENTS_CA_KEY, "rsa-pkcs1.key", "rsa.crt");
    assert!(world.refusal().contains("could pass as a node's"));
}

#[test]
fn a_brought_ca_that_is_unusable_or_near_its_end_is_named() {
    let mut world = with_own_cas();
    world.pass_days(40_000);
    assert!(
        world.warnings().contains("CertificateExpiring: the cluster CA in Secret my-cluster-cluster-ca-cert is yours")
    );
    world.supply_authority(CA_KEY, "rsa-pkcs1.key", "root.crt");
    assert!(world.refusal().contains("holds no certificate for the key in Secret my-cluster-cluster-ca"));
    world.observed.named_secrets.remove(CA_KEY);
    assert!(world.refusal().starts_with("SecretNotFound: waiting for Secret my-cluster-cluster-ca,"));
}

#[test]
fn an_existing_ca_is_adopted_and_renewed_under_its_own_name() {
    let mut world = World::new(QUICKSTART);
    world.supply_authority(CA_KEY, "rsa-pkcs1.key", "rsa.crt");
    let mut fleet = Fleet::start(world);
    assert_eq!(fleet.world.secret(CA, "ca.crt"), fixture("rsa.crt"));
    fleet.world.force(CA, "force-renew");
    fleet.finish();
    assert_ne!(fleet.world.secret(CA, "ca.crt"), fixture("rsa.crt"));
    assert_eq!(fleet.world.secret(CA_KEY, "ca.key"), fixture("rsa-pkcs1.key"));
    assert!(accepts(&fixture("rsa.crt"), &fleet.loaded[0]["0.pem"], fleet.world.now));
}

/// The CA's own certificate and its root, of which the latter is damaged, and the words for that.
fn with_damaged_root() -> (Vec<u8>, String) {
    let [own, root] = ["rsa.crt", "root.crt"].map(|name| String::from_utf8(fixture(name)).unwrap());
    let words = format!("has a certificate that cannot be read, from line {}", own.lines().count() + 1);
    ((own + &root.replacen("MII", "M?I", 1)).into_bytes(), words)
}

#[test]
fn a_damaged_section_of_a_brought_ca_is_named_until_it_is_mended() {
    let (mut world, (text, words)) = (with_own_cas(), with_damaged_root());
    world.supply(CA, &[("ca.crt", &text)]);
    world.settle();
    assert!(world.warnings().contains(&format!("DamagedCertificate: ca.crt in Secret {CA} {words};")));
    assert!(accepts(&fixture("rsa.crt"), &world.files(NODES)["0.pem"], world.now));

    world.supply(CA_KEY, &[("ca.key", &fixture("ec-sec1.key"))]);
    assert!(world.refusal().ends_with(&format!("holds no certificate for the key in Secret {CA_KEY}, and {words}")));
    world.supply_authority(CA_KEY, "rsa-pkcs1.key", "rsa.crt root.crt");
    assert!(!world.warnings().contains("DamagedCertificate"));
}

#[test]
fn an_adopted_ca_outlasts_a_damaged_section_whose_removal_is_announced_once() {
    let (mut world, (text, words)) = (World::new(QUICKSTART), with_damaged_root());
    world.supply(CA_KEY, &[("ca.key", &fixture("rsa-pkcs1.key"))]);
    world.supply(CA, &[("ca.crt", &text)]);
    let removal = ("DamagedCertificateRemoved", format!("ca.crt in Secret {CA} {words}; it is removed"));
    for _ in ["while it is adopted", "afterwards"] {
        assert!(world.plan().unwrap().certificates.events.contains(&removal));
        world.settle();
        assert_eq!(world.secret(CA, "ca.crt"), fixture("rsa.crt"));
        assert_eq!(world.plan().unwrap().certificates.events, []);
        world.object(ObjectKind::Secret, CA).data["data"]["ca.crt"] = json!(STANDARD.encode(&text));
    }
}

#[test]
fn a_damaged_root_beside_a_listeners_certificate_is_named() {
    let (mut world, (text, words)) = (World::new(QUICKSTART), with_damaged_root());
    world.edit(
        "kafka: {listeners: [{name: b, port: 9093, type: internal, tls: true,
         configuration: {brokerCertChainAndKey: {secretName: issued, certificate: tls.crt, key: tls.key}}}]}",
    );
    world.supply("issued", &[("tls.key", &fixture("ec-sec1.key")), ("tls.crt", &fixture("ec.crt")), ("ca.crt", &text)]);
    assert!(world.warnings().contains(&format!("listener b: ca.crt in Secret issued {words}")));
}

#[test]
fn a_ca_that_is_anothers_or_only_half_there_is_not_adopted() {
    let mut world = World::new(QUICKSTART);
    world.supply(CA, &[("ca.crt", &fixture("rsa.crt"))]);
    assert!(world.refusal().starts_with("ResourceConflict: Secret my-cluster-cluster-ca-cert cannot be adopted"));
    let owner =
        json!([{ "apiVersion": "kafka.strimzi.io/v1", "kind": "Kafka", "name": "my-cluster", "uid": "theirs" }]);
    world.supply(CA_KEY, &[("ca.key", &fixture("rsa-pkcs1.key"))]).metadata.owner_references = parse(owner);
    assert!(world.refusal().ends_with("belongs to another Kafka named my-cluster"));
}

#[test]
fn a_renewal_waits_for_a_maintenance_window_unless_it_is_asked_for() {
    let mut world = World::running(QUICKSTART);
    world.edit("maintenanceTimeWindows: ['* * * ? * SUN']");
    // A Friday.
    world.pass_days(339);
    assert_eq!(world.apply(), [""; 0]);
    world.force(CA, "force-renew");
    let writes = world.apply();
    assert!(writes.contains(&format!("Secret {NODES}")) && writes.iter().all(|write| !write.contains("clients-ca")));
    assert_eq!(world.apply(), [""; 0]);
    world.pass_days(2);
    assert!(world.apply().contains(&"Secret my-cluster-clients-ca-cert".to_owned()));
}
