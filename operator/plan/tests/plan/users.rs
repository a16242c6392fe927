//! KafkaUsers: their Secrets, and what the cluster is told.

use std::collections::BTreeMap;

use klamm_api::DynamicObject;
use klamm_plan::status::State;
use klamm_plan::tenancy::Tenancy;
use klamm_plan::user::{
    self, Changes, Credentials, Grant, Held, LiveUsers, Proof, Realm, SecretWrite, Task, WantedUser,
};
use klamm_plan::{ObjectKind, Problem};
use p12_keystore::KeyStore;
use serde_json::json;

use crate::fleet::{CLIENTS_CA, CLIENTS_CA_KEY, Files, Fleet, accepts, files, fixture, secret};
use crate::world::{QUICKSTART, World, merge, parse, yaml};

pub const SCRAM: &str = "authentication: {type: scram-sha-512}";
pub const TLS: &str = "authentication: {type: tls}";
const FROM_SECRET: &str =
    "authentication: {type: scram-sha-512, password: {valueFrom: {secretKeyRef: {name: source, key: word}}}}";
const READER: &str = "authorization: {type: simple, acls: [{resource: {type: topic, name: a}, operation: Read}]}";

/// A cluster, and the Secrets beside it that are not its own.
pub struct Site {
    pub fleet: Fleet,
    pub secrets: BTreeMap<String, DynamicObject>,
    /// The topics that the cluster's own namespace holds.
    pub reserved: Vec<&'static str>,
}

pub fn resource(name: &str, spec: &str) -> DynamicObject {
    parse(json!({ "metadata": { "name": name, "namespace": "ns", "uid": format!("uid-{name}") }, "spec": yaml(spec) }))
}

impl Site {
    fn new() -> Site {
        Site::with("kafka: {authorization: {type: simple}}")
    }

    pub fn with(spec: &str) -> Site {
        let mut world = World::new(QUICKSTART);
        world.edit(spec);
        Site { fleet: Fleet::start(world), secrets: BTreeMap::new(), reserved: Vec::new() }
    }

    pub fn tenancy(&self) -> Tenancy {
        let mut tenancy = Tenancy::of(&self.fleet.world.observed.kafka);
        self.reserved.iter().for_each(|topic| tenancy.reserve(topic));
        tenancy
    }

    pub fn triage(&self, resource: &DynamicObject) -> Task {
        user::triage(&self.fleet.world.platform.group, resource, Some((&self.tenancy(), &self.realm())))
    }

    pub fn keeps(&self, resource: &DynamicObject) -> Vec<String> {
        self.triage(resource).keeps(&self.fleet.world.platform.group, resource)
    }

    fn realm(&self) -> Result<Realm, Problem> {
        let world = &self.fleet.world;
        Realm::of(&world.platform.group, &world.observed.names(), &world.observed.kafka)
    }

    pub fn wanted(&self, resource: &DynamicObject) -> Result<WantedUser, String> {
        match self.triage(resource) {
            Task::Sync(wanted) => Ok(*wanted),
            Task::Report(State::NotReady(problem)) => Err(problem.to_string()),
            _ => panic!("the user should be synced or refused"),
        }
    }

    /// Makes the writes for one user's Secret.
    pub fn settle(&mut self, resource: &DynamicObject) -> Result<Credentials, String> {
        let (realm, world) = (self.realm().unwrap(), &self.fleet.world);
        let find =
            |name: &str| self.secrets.get(name).or(world.observed.objects.get(&(ObjectKind::Secret, name.to_owned())));
        let clients_ca = realm.clients_ca(find, world.now);
        let credentials = user::credentials(&realm, &self.wanted(resource)?, find, &clients_ca, world.now);
        let credentials = credentials.map_err(|problem| problem.to_string())?;
        for write in &credentials.writes {
            let (name, patch) = match write {
                SecretWrite::Apply(object) => (&object.name, &object.body),
                SecretWrite::Patch { name, patch } => (name, patch),
                SecretWrite::Delete { name, .. } => {
                    self.secrets.remove(name);
                    continue;
                }
            };
            let mut stored = self.secrets.get(name).map_or(json!({}), |stored| json!(stored));
            merge(&mut stored, patch);
            self.secrets.insert(name.clone(), parse(stored));
        }
        Ok(credentials)
    }

    /// Alice's Secret, once a further pass has nothing to write.
    fn alice(&mut self, spec: &str) -> Files {
        let alice = resource("alice", spec);
        self.settle(&alice).unwrap();
        assert!(self.settle(&alice).unwrap().writes.is_empty());
        files(&self.secrets["alice"])
    }

    fn refusal(&mut self, name: &str, spec: &str) -> String {
        self.settle(&resource(name, spec)).err().expect("the user should be refused")
    }

    fn store(&mut self, name: &str, entries: &[(&str, &[u8])]) -> &mut DynamicObject {
        self.secrets.entry(name.to_owned()).insert_entry(secret(name, entries)).into_mut()
    }

    fn all_accept(&self, user: &Files) -> bool {
        self.fleet.loaded.iter().all(|node| accepts(&node["clients-ca.crt"], &user["user.crt"], self.fleet.world.now))
    }

    fn grant(&mut self, live: &LiveUsers, spec: &str) -> Changes {
        let alice = resource("alice", spec);
        let proof = self.settle(&alice).ok().map(|credentials| credentials.proof);
        user::changes(live, &[Grant { user: &self.wanted(&alice).unwrap(), proof: proof.as_ref() }], &[])
    }
}

#[test]
fn a_tls_user_gets_strimzis_keys_and_a_certificate_that_no_node_listener_takes() {
    let mut site = Site::new();
    let alice = site.alice(TLS);
    assert!(alice.keys().eq(["ca.crt", "user.crt", "user.key", "user.p12", "user.password"]));
    assert_eq!(alice["ca.crt"], site.fleet.world.secret(CLIENTS_CA, "ca.crt"));
    assert!(
        site.all_accept(&alice) && !accepts(&site.fleet.loaded[0]["ca.crt"], &alice["user.crt"], site.fleet.world.now)
    );
    let store = KeyStore::from_pkcs12(&alice["user.p12"], str::from_utf8(&alice["user.password"]).unwrap()).unwrap();
    assert_eq!(store.private_key_chain().unwrap().1.chain()[0].subject(), "CN=alice");
}

#[test]
fn a_password_is_generated_adopted_or_followed() {
    let mut site = Site::new();
    let generated = site.alice(SCRAM);
    assert!(generated.keys().eq(["password", "sasl.jaas.config"]) && generated["password"].len() == 32);
    site.store("alice", &[("password", b"from-strimzi")]);
    assert_eq!(site.alice(SCRAM)["password"], b"from-strimzi");

    assert!(site.refusal("alice", FROM_SECRET).starts_with("SecretNotFound: there is no Secret named source"));
    site.store("source", &[("word", b"")]);
    assert!(site.refusal("alice", FROM_SECRET).ends_with("has nothing under the key word"));
    site.store("source", &[("word", "a\"b\\c\n7; é".as_bytes())]);
    assert_eq!(
        str::from_utf8(&site.alice(FROM_SECRET)["sasl.jaas.config"]).unwrap(),
        r#"org.apache.kafka.common.security.scram.ScramLoginModule required username="alice" password="a\"b\\c\0127; é";"#
    );
}

#[test]
fn a_certificate_is_adopted_if_it_is_this_users_and_from_this_ca() {
    let (mut site, mut other) = (Site::new(), Site::new());
    site.settle(&resource("bob", TLS)).unwrap();
    for (given, is_kept) in [(site.alice(TLS), true), (other.alice(TLS), false), (files(&site.secrets["bob"]), false)] {
        site.store("alice", &[("user.crt", &given["user.crt"]), ("user.key", &given["user.key"])]);
        let alice = site.alice(TLS);
        assert_eq!(alice["user.crt"] == given["user.crt"], is_kept);
        assert!(site.all_accept(&alice) && alice.len() == 5);
    }
}

#[test]
fn a_certificate_is_renewed_when_due_when_asked_and_with_its_ca() {
    let spec = "authentication: {type: tls, validityDays: 10, renewalDays: 2}";
    let mut site = Site::new();
    let mut last = site.alice(spec);
    let mut is_renewed = |site: &mut Site| {
        let before = std::mem::replace(&mut last, site.alice(spec));
        assert_eq!(before["user.password"], last["user.password"]);
        before["user.p12"] != last["user.p12"]
    };
    site.fleet.world.pass_days(7);
    assert!(!is_renewed(&mut site));
    site.fleet.world.pass_days(2);
    assert!(is_renewed(&mut site));
    let annotations = site.secrets.get_mut("alice").unwrap().metadata.annotations.as_mut().unwrap();
    annotations.insert("strimzi.io/force-renew".to_owned(), "true".to_owned());
    assert!(is_renewed(&mut site));
    site.fleet.world.force(CLIENTS_CA, "force-renew");
    site.fleet.finish();
    assert!(is_renewed(&mut site));
}

#[test]
fn no_certificate_comes_from_a_new_clients_ca_before_every_node_trusts_it() {
    let mut site = Site::new();
    let first = site.alice(TLS);
    site.fleet.world.force(CLIENTS_CA_KEY, "force-replace");
    for node in 0..3 {
        site.fleet.pass(usize::MAX);
        assert_eq!(site.alice(TLS), first);
        assert!(site.refusal("bob", TLS).ends_with("to load the clients CA"));
        site.fleet.load(node);
    }
    site.fleet.pass(usize::MAX);
    let second = site.alice(TLS);
    assert!(second["user.crt"] != first["user.crt"] && site.all_accept(&first) && site.all_accept(&second));
}

#[test]
fn a_secret_follows_its_users_type_and_prefix() {
    let mut site = Site::new();
    site.alice(TLS);
    let password = site.alice(SCRAM);
    assert!(password.keys().eq(["password", "sasl.jaas.config"]));
    site.fleet.world.edit("entityOperator: {userOperator: {secretPrefix: kafka-}}");
    let mut alice = resource("alice", SCRAM);
    alice.data["status"] = json!({ "secret": "alice" });
    site.settle(&alice).unwrap();
    assert!(site.secrets.keys().eq(["kafka-alice"]) && files(&site.secrets["kafka-alice"]) == password);
    site.settle(&resource("alice", "authentication: {type: tls-external}")).unwrap();
    assert!(site.secrets.is_empty());
}

#[test]
fn a_user_can_neither_read_nor_overwrite_a_secret_that_is_not_its_own() {
    let mut site = Site::new();
    for name in [CLIENTS_CA_KEY, "next-cluster-ca-cert", "next-kafka-node-certs"] {
        assert!(site.refusal(name, SCRAM).starts_with("InvalidSpec: the user's Secret cannot be named"));
    }
    site.settle(&resource("admin", SCRAM)).unwrap();
    site.store("token", &[("word", b"x")]).data["type"] = json!("kubernetes.io/service-account-token");
    site.store("listener", &[("word", &fixture("ec-sec1.key"))]);
    for name in [CLIENTS_CA_KEY, "admin", "token", "listener"] {
        assert!(site.refusal("alice", &FROM_SECRET.replace("source", name)).ends_with("cannot be named"), "{name}");
    }
    assert!(site.refusal("alice", &FROM_SECRET.replace("source", "../pods/a")).contains("no Secret can be named"));

    site.store("database", &[("password", b"x"), ("username", b"y")]);
    site.store("charted", &[("password", b"x")]).metadata.labels =
        parse(json!({ "app.kubernetes.io/managed-by": "Helm" }));
    let owner = json!([{ "apiVersion": "kafka.strimzi.io/v1", "kind": "KafkaUser", "name": "owned", "uid": "theirs" }]);
    site.store("owned", &[("password", b"x")]).metadata.owner_references = parse(owner);
    for name in ["database", "charted", "owned"] {
        assert!(site.refusal(name, SCRAM).starts_with("ResourceConflict"), "{name}");
        assert!(site.settle(&resource(name, "{}")).unwrap().writes.is_empty());
    }
}

#[test]
fn a_spec_that_cannot_be_honoured_is_refused_with_its_cause() {
    let mut site = Site::new();
    let acl = |rule: &str| format!("authorization: {{type: simple, acls: [{{{rule}}}]}}");
    for (spec, cause) in [
        (acl("resource: {type: topic}, operation: Read"), "acls[0]: the resource needs a name"),
        (acl("resource: {type: cluster}, operations: []"), "it names no operation"),
        (acl("resource: {type: cluster}, operation: All, type: deny, host: a.example"), "must be an IP address"),
        ("quotas: {producerByteRate: 0}".to_owned(), "greater than 0"),
        ("authentication: {type: tls, validityDays: 5, renewalDays: 5}".to_owned(), "less than validityDays"),
    ] {
        assert!(site.refusal("alice", &spec).contains(cause), "{spec}");
    }
    assert!(site.refusal(&"a".repeat(65), TLS).contains("at most 64 characters"));
    site.fleet.world.edit("kafka: {authorization: null}");
    assert!(
        site.refusal("alice", READER).starts_with("NotSupported: Kafka my-cluster has no spec.kafka.authorization")
    );
}

#[test]
fn only_the_difference_is_sent_and_drift_is_part_of_it() {
    let mut site = Site::new();
    let spec = format!("{SCRAM}\n{READER}\nquotas: {{producerByteRate: 5}}");
    let first = site.grant(&LiveUsers::new(), &spec);
    let ([(_, entry)], [(_, acl)]) = (&first.entries[..], &first.new_acls[..]) else { panic!("{first:?}") };
    let quotas = [("producer_byte_rate".to_owned(), 5.0)].into();
    let mut held = Held { registered: Some(*entry), acls: [acl.clone()].into(), quotas, scram_mechanisms: [2].into() };
    assert_eq!(site.grant(&[("alice".to_owned(), held.clone())].into(), &spec), Changes::default());

    let added = user::Acl { operation: 2, ..acl.clone() };
    held.acls.insert(added.clone());
    held.quotas = [("consumer_byte_rate".to_owned(), 1.0)].into();
    held.scram_mechanisms.insert(1);
    let quotas = [("consumer_byte_rate".to_owned(), None), ("producer_byte_rate".to_owned(), Some(5.0))].into();
    let alice = || "alice".to_owned();
    let (scram_deletions, quotas, old_acls) = (vec![(alice(), 1)], vec![(alice(), quotas)], vec![(alice(), added)]);
    assert_eq!(
        site.grant(&[(alice(), held)].into(), &spec),
        Changes { scram_deletions, quotas, old_acls, ..Changes::default() }
    );
}

#[test]
fn acls_follow_the_spec_while_the_passwords_secret_is_missing() {
    let mut site = Site::new();
    assert_eq!(site.grant(&LiveUsers::new(), &format!("{FROM_SECRET}\n{READER}")), Changes::default());
    let old_acls = site.grant(&LiveUsers::new(), READER).new_acls;
    let acls = old_acls.iter().map(|(_, acl)| acl.clone()).collect();
    let held = Held { registered: Some(1), acls, scram_mechanisms: [2].into(), ..Held::default() };
    let changes = site.grant(&[("alice".to_owned(), held)].into(), FROM_SECRET);
    assert_eq!(changes, Changes { old_acls, ..Changes::default() });
}

#[test]
fn only_a_user_that_a_resource_owned_is_taken_away_and_its_certificates_stay_dead() {
    let held = |registered| Held { registered, scram_mechanisms: [2].into(), ..Held::default() };
    let live = [("foreign", None), ("bob", Some(1))].map(|(name, entry)| (name.to_owned(), held(entry)));
    let mut live = LiveUsers::from(live);
    live.insert("CN=alice".to_owned(), Held { registered: Some(1), ..Held::default() });
    assert!(user::owned(&live).eq(["CN=alice", "bob"]));
    let changes = user::changes(&live, &[], &["CN=alice", "bob", "foreign"]);
    assert_eq!(changes.entries, [("CN=alice".to_owned(), i64::MAX), ("bob".to_owned(), i64::MAX)]);
    assert_eq!((changes.scram_deletions, changes.exits), (vec![("bob".to_owned(), 2)], vec![("bob".to_owned(), 0)]));

    live.get_mut("CN=alice").unwrap().registered = Some(i64::MAX);
    assert_eq!(user::changes(&live, &[], &["CN=alice"]), Changes::default());
    let mut site = Site::new();
    let Proof::Certificate { starts, .. } = site.settle(&resource("alice", TLS)).unwrap().proof else { panic!() };
    assert_eq!(site.grant(&live, TLS).entries, [("CN=alice".to_owned(), starts.as_millisecond())]);
}

#[test]
fn a_tls_external_user_that_is_made_again_revives_no_earlier_certificate() {
    let mut alice = resource("alice", "authentication: {type: tls-external}");
    alice.metadata.creation_timestamp = parse(json!("1970-01-01T00:00:07Z"));
    let wanted = Site::new().wanted(&alice).unwrap();
    let entries = |registered| {
        let live = [("CN=alice".to_owned(), Held { registered, ..Held::default() })].into();
        let changes = user::changes(&live, &[Grant { user: &wanted, proof: Some(&Proof::None) }], &[]);
        changes.entries.into_iter().map(|(_, before)| before).collect::<Vec<_>>()
    };
    assert_eq!([None, Some(i64::MAX), Some(7000)].map(entries), [vec![1], vec![7000], vec![]]);
}

#[test]
fn a_paused_or_refused_user_keeps_its_access_and_a_deleted_one_waits_only_for_a_cluster_that_exists() {
    let site = Site::new();
    let keeps = |alice: &DynamicObject| site.keeps(alice);
    let mut alice = resource("alice", TLS);
    assert_eq!(keeps(&alice), ["CN=alice"]);
    assert_eq!(keeps(&resource("alice", "quotas: 7")), ["alice", "CN=alice"]);
    alice.metadata.annotations = parse(json!({ "strimzi.io/pause-reconciliation": "true" }));
    assert_eq!(keeps(&alice), ["alice", "CN=alice"]);
    alice.metadata.deletion_timestamp = parse(json!("2030-01-01T00:00:00Z"));
    assert!(keeps(&alice).is_empty() && matches!(site.triage(&alice), Task::Withdraw));
    assert!(matches!(user::triage(&site.fleet.world.platform.group, &alice, None), Task::Release));
}
