//! KafkaUsers in another namespace than their Kafka's.

use klamm_api::DynamicObject;
use klamm_plan::status::{self, Outcome, State};
use klamm_plan::user::{self, Changes, Grant, Held, LiveUsers, Proof, Task};
use p12_keystore::KeyStore;
use serde_json::json;

use crate::fleet::{CA, CA_KEY, Files, accepts, count, files};
use crate::users::{SCRAM, Site, TLS, resource};
use crate::world::parse;

const KAFKA: &str = "
allowedNamespaces:
  - {name: team-a, readableTopics: [prices, 'public.*'], userQuotas: {producerByteRate: 100, consumerByteRate: 200}}
  - {name: team-a-b}
kafka:
  authorization: {type: simple, superUsers: [admin, CN=admin]}
  listeners:
    - {name: clear, port: 9092, type: internal, tls: false, authentication: {type: scram-sha-512}}
    - {name: tls, port: 9093, type: internal, tls: true, authentication: {type: tls}}
    - {name: scram, port: 9094, type: internal, tls: true, authentication: {type: scram-sha-512}}
";

fn site() -> Site {
    let mut site = Site::with(KAFKA);
    report(&mut site, State::Ready);
    site
}

/// Writes the Kafka's status.
fn report(site: &mut Site, state: State) {
    let world = &mut site.fleet.world;
    let plan = world.plan().unwrap();
    let outcome = Outcome { state, plan: Some(&plan), findings: Default::default() };
    world.observed.kafka.data["status"] = json!(status::of_kafka(&world.observed, &outcome, world.now));
}

fn guest(namespace: &str, name: &str, spec: &str) -> DynamicObject {
    let mut user = resource(name, spec);
    user.metadata.namespace = Some(namespace.to_owned());
    user.metadata.labels = parse(json!({ "klamm.io/cluster": "my-cluster", "klamm.io/cluster-namespace": "ns" }));
    user
}

/// The Secret of team-a's `app`, once a further pass has nothing to write.
fn secret(site: &mut Site, spec: &str) -> Files {
    let app = guest("team-a", "app", spec);
    site.settle(&app).unwrap();
    assert!(site.settle(&app).unwrap().writes.is_empty());
    files(&site.secrets["app"])
}

fn with_acls(rules: &[&str]) -> String {
    format!("{SCRAM}\nauthorization: {{type: simple, acls: [{{{}}}]}}", rules.join("}, {"))
}

/// What the cluster holds after the first grant to team-a's `app`.
fn granted(site: &Site, spec: &str) -> Held {
    let wanted = site.wanted(&guest("team-a", "app", spec)).unwrap();
    let changes = user::changes(&LiveUsers::new(), &[Grant { user: &wanted, proof: Some(&Proof::None) }], &[]);
    let quotas = changes.quotas.into_iter().flat_map(|(_, quotas)| quotas).map(|(key, value)| (key, value.unwrap()));
    let acls = changes.new_acls.into_iter().map(|(_, acl)| acl).collect();
    Held { registered: Some(1), acls, quotas: quotas.collect(), ..Held::default() }
}

#[test]
fn a_name_starts_with_its_namespace_and_so_is_no_other_users() {
    let mut site = site();
    let username = |namespace, spec| site.wanted(&guest(namespace, "admin", spec)).unwrap().username;
    assert_eq!([username("team-a", SCRAM), username("team-a-b", TLS)], ["team-a/admin", "CN=team-a-b/admin"]);
    assert_eq!(username("ns", SCRAM), "admin");
    assert_eq!(["CN=team-a/x", "team-a/x", "CN=x"].map(user::guest_namespace), [Some("team-a"), Some("team-a"), None]);
    let too_long = site.wanted(&guest("team-a", &"a".repeat(58), TLS)).err().unwrap();
    assert!(too_long.contains("at most 64 characters"), "{too_long}");

    // A certificate that has the bare name is not adopted.
    site.settle(&resource("app", TLS)).unwrap();
    let app = secret(&mut site, TLS);
    let store = KeyStore::from_pkcs12(&app["user.p12"], str::from_utf8(&app["user.password"]).unwrap()).unwrap();
    assert_eq!(store.private_key_chain().unwrap().1.chain()[0].subject(), "CN=team-a/app");
}

#[test]
fn a_secret_says_where_the_cluster_is_and_how_to_know_it() {
    let mut site = site();
    let text = |files: &Files, key: &str| String::from_utf8(files[key].clone()).unwrap();
    let app = secret(&mut site, SCRAM);
    assert_eq!(site.secrets["app"].metadata.namespace.as_deref(), Some("team-a"));
    assert_eq!(text(&app, "bootstrap.servers"), "my-cluster-kafka-bootstrap.ns.svc:9094");
    assert_eq!(text(&app, "bootstrap.servers.clear"), "my-cluster-kafka-bootstrap.ns.svc:9092");
    assert_eq!(text(&app, "security.protocol"), "SASL_SSL");
    assert_eq!(text(&app, "security.protocol.clear"), "SASL_PLAINTEXT");
    assert!(text(&app, "sasl.jaas.config").contains(r#"username="team-a/app""#));
    assert_eq!(app["cluster-ca.crt"], site.fleet.world.secret(CA, "ca.crt"));

    let external = secret(&mut site, "authentication: {type: tls-external}");
    let keys = "bootstrap.servers bootstrap.servers.tls cluster-ca.crt cluster-ca.p12 cluster-ca.password \
                security.protocol security.protocol.tls";
    assert!(external.keys().eq(keys.split(' ')), "{:?}", external.keys());
    let refusal = site.settle(&guest("team-a", "app", "{}")).err().unwrap();
    assert!(refusal.ends_with("has no listener with authentication of the type oauth"), "{refusal}");
}

#[test]
fn a_secret_verifies_every_node_throughout_a_change_of_the_cluster_cas_key() {
    let mut site = site();
    let first = secret(&mut site, TLS);
    site.fleet.world.force(CA_KEY, "force-replace");
    let mut counts = Vec::new();
    while site.fleet.pass(usize::MAX).is_some() {
        (0..3).for_each(|node| site.fleet.load(node));
        report(&mut site, State::Ready);
        let app = secret(&mut site, TLS);
        assert!(accepts(&app["cluster-ca.crt"], &site.fleet.loaded[0]["0.pem"], site.fleet.world.now));
        let store =
            KeyStore::from_pkcs12(&app["cluster-ca.p12"], str::from_utf8(&first["cluster-ca.password"]).unwrap());
        assert_eq!(store.unwrap().entries().count(), count(&app["cluster-ca.crt"]));
        counts.push(count(&app["cluster-ca.crt"]));
    }
    report(&mut site, State::Ready);
    let last = secret(&mut site, TLS);
    assert_eq!((counts[0], count(&last["cluster-ca.crt"])), (2, 1));
    assert!(last["cluster-ca.crt"] != first["cluster-ca.crt"] && last["user.crt"] == first["user.crt"]);
}

#[test]
fn acls_stay_within_what_the_namespace_owns_or_may_read() {
    let site = site();
    let outcome = |rule: &str| site.wanted(&guest("team-a", "app", &with_acls(&[rule]))).err();
    for rule in [
        "resource: {type: topic, name: team-a., patternType: prefix}, operation: All",
        "resource: {type: topic, name: team-a.x}, operation: Write, type: deny",
        "resource: {type: group, name: team-a.billing-, patternType: prefix}, operation: Read",
        "resource: {type: transactionalId, name: team-a.x}, operation: Write",
        "resource: {type: topic, name: prices}, operations: [Read, Describe, DescribeConfigs]",
        "resource: {type: topic, name: public.eu., patternType: prefix}, operation: Read",
        "resource: {type: cluster}, operation: IdempotentWrite",
    ] {
        assert_eq!(outcome(rule), None, "{rule}");
    }
    for rule in [
        "resource: {type: topic, name: '*'}, operation: Describe",
        "resource: {type: topic, name: team-a, patternType: prefix}, operation: Read",
        "resource: {type: topic, name: team-a-b.x}, operation: Read",
        "resource: {type: topic, name: orders}, operation: Read, type: deny",
        "resource: {type: topic, name: __consumer_offsets}, operation: Read",
        "resource: {type: topic, name: prices}, operations: [Read, Write]",
        "resource: {type: topic, name: prices}, operation: All",
        "resource: {type: topic, name: prices, patternType: prefix}, operation: Read",
        "resource: {type: topic, name: public, patternType: prefix}, operation: Read",
        "resource: {type: group, name: '*'}, operation: Read",
        "resource: {type: group, name: prices}, operation: Read",
        "resource: {type: transactionalId, name: team-a-b.x}, operation: Write",
        "resource: {type: cluster, name: team-a.x}, operation: Alter",
        "resource: {type: cluster}, operation: Describe",
        "resource: {type: cluster}, operation: All",
    ] {
        assert!(outcome(rule).is_some_and(|it| it.starts_with("NotAllowed: spec.authorization.acls[0]: ")), "{rule}");
    }
}

#[test]
fn a_topic_of_the_kafkas_own_namespace_is_denied_even_under_the_prefix() {
    let mut site = site();
    site.reserved = vec!["team-a.audit", "orders"];
    let denials = |rule| -> Vec<_> {
        let acls = granted(&site, &with_acls(&[rule])).acls.into_iter();
        acls.filter(|acl| acl.permission_type == 2).map(|acl| (acl.resource_name, acl.operation)).collect()
    };
    let audit = [("team-a.audit".to_owned(), 2)];
    assert_eq!(denials("resource: {type: topic, name: team-a., patternType: prefix}, operation: Read"), audit);
    assert_eq!(denials("resource: {type: topic, name: team-a.audit}, operation: Delete"), audit);
    assert_eq!(denials("resource: {type: topic, name: team-a.own}, operation: Read"), []);

    // The grant and the confinement agree, or each pass would undo the last.
    let held = granted(&site, &with_acls(&["resource: {type: topic, name: team-a.audit}, operation: Read"]));
    let live = LiveUsers::from([("team-a/app".to_owned(), held)]);
    assert_eq!(user::confinement(&live, &site.tenancy(), &["team-a/app"]), Changes::default());
}

#[test]
fn the_namespaces_quotas_are_both_default_and_limit() {
    let site = site();
    let quotas = granted(&site, "quotas: {producerByteRate: 10}").quotas;
    assert_eq!(quotas, [("consumer_byte_rate".to_owned(), 200.0), ("producer_byte_rate".to_owned(), 10.0)].into());
    for spec in ["quotas: {producerByteRate: 101}", "quotas: {requestPercentage: 1}"] {
        assert!(site.wanted(&guest("team-a", "app", spec)).err().unwrap().starts_with("NotAllowed: spec.quotas"));
    }
}

#[test]
fn a_user_loses_all_with_its_allowance_or_the_authorizer_even_while_paused() {
    let mut app = guest("team-a", "app", SCRAM);
    app.metadata.annotations = parse(json!({ "klamm.io/pause-reconciliation": "true" }));
    assert_eq!(site().keeps(&app), ["team-a/app", "CN=team-a/app"]);
    for edit in [
        "allowedNamespaces: null",
        "{allowedNamespaces: [], kafka: {authorization: {type: opa}}}",
        "kafka: {authorization: null}",
        "kafka: {config: {allow.everyone.if.no.acl.found: 'TRUE'}}",
    ] {
        let mut site = site();
        site.fleet.world.edit(edit);
        assert!(matches!(site.triage(&app), Task::Expel(_)) && site.keeps(&app).is_empty(), "{edit}");
    }
}

#[test]
fn a_paused_or_refused_user_keeps_only_what_is_still_allowed() {
    let mut site = site();
    let spec = with_acls(&[
        "resource: {type: topic, name: prices}, operation: Read",
        "resource: {type: topic, name: team-a.kept}, operation: Read",
        "resource: {type: topic, name: team-a.other}, operation: Read, type: deny",
    ]);
    let held = granted(&site, &spec);
    let live = LiveUsers::from(["team-a/app", "app"].map(|name| (name.to_owned(), held.clone())));
    assert_eq!(user::confinement(&live, &site.tenancy(), &["team-a/app", "app"]), Changes::default());

    site.fleet
        .world
        .edit("allowedNamespaces: [{name: team-a, prefixes: [team-a.k], userQuotas: {producerByteRate: 7}}]");
    assert!(matches!(site.triage(&guest("team-a", "app", &spec)), Task::Report(_)));
    let changes = user::confinement(&live, &site.tenancy(), &["team-a/app", "app"]);
    let lost: Vec<_> = changes.old_acls.iter().map(|(user, acl)| format!("{user} {}", acl.resource_name)).collect();
    assert_eq!(lost, ["team-a/app prices"]);
    assert_eq!(changes.quotas, [("team-a/app".to_owned(), [("producer_byte_rate".to_owned(), Some(7.0))].into())]);
}

#[test]
fn a_mistake_in_an_entry_takes_nothing_from_its_users() {
    let mut site = site();
    let spec = with_acls(&["resource: {type: topic, name: team-a.x}, operation: Read"]);
    let live = LiveUsers::from([("team-a/app".to_owned(), granted(&site, &spec))]);
    for mistake in ["userQuotas: {producerByteRate: 0}", "prefixes: [team-a., _]"] {
        site.fleet.world.edit(&format!("allowedNamespaces: [{{name: team-a, {mistake}}}]"));
        assert!(matches!(site.triage(&guest("team-a", "app", &spec)), Task::Report(_)));
        assert_eq!(user::confinement(&live, &site.tenancy(), &["team-a/app"]), Changes::default());
    }
}

#[test]
fn a_new_user_waits_until_every_broker_has_the_authorizer_whatever_its_status_says() {
    let (mut site, mut app) = (site(), guest("team-a", "app", SCRAM));
    app.data["status"] = json!({ "username": "team-a/app" });
    let is_admitted = |site: &Site, registered| {
        let live = LiveUsers::from([("team-a/app".to_owned(), Held { registered, ..Held::default() })]);
        user::admission(&site.wanted(&app).unwrap(), Some(&live)).is_ok()
    };
    assert!(is_admitted(&site, None));
    report(&mut site, State::NotReady(klamm_plan::Reason::RollingUpdate.because("a node is due")));
    assert_eq!([None, Some(i64::MAX), Some(1)].map(|entry| is_admitted(&site, entry)), [false, false, true]);
    assert!(user::admission(&site.wanted(&resource("at-home", SCRAM)).unwrap(), None).is_ok());
}
