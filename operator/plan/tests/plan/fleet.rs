//! Nodes that load their Secret when they are told to, and that judge certificates as the real ones do.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::jiff::Timestamp;
use klamm_api::DynamicObject;
use klamm_plan::ObjectKind;
use klamm_plan::model::NodeId;
use klamm_plan::security::{self, LoadedFile};
use rustls::RootCertStore;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use serde_json::{Map, json};

use crate::world::{World, parse};

pub const CA_KEY: &str = "my-cluster-cluster-ca";
pub const CA: &str = "my-cluster-cluster-ca-cert";
pub const CLIENTS_CA_KEY: &str = "my-cluster-clients-ca";
pub const CLIENTS_CA: &str = "my-cluster-clients-ca-cert";
pub const NODES: &str = "my-cluster-kafka-node-certs";
pub const OPERATOR: &str = "my-cluster-cluster-operator-certs";

pub type Files = BTreeMap<String, Vec<u8>>;

/// The quickstart's three nodes.
pub struct Fleet {
    pub world: World,
    pub loaded: [Files; 3],
}

/// Whether the first certificate in `chain` leads to one in `trusted`, by way of the others.
pub fn accepts(trusted: &[u8], chain: &[u8], now: Timestamp) -> bool {
    // Tests ask the same again and again, and an unoptimized signature check is slow.
    thread_local!(static KNOWN: RefCell<BTreeMap<(Vec<u8>, Timestamp), bool>> = RefCell::default());
    let question = ([trusted, b"|", chain].concat(), now);
    KNOWN.with_borrow_mut(|known| *known.entry(question).or_insert_with(|| verify(trusted, chain, now)))
}

fn verify(trusted: &[u8], chain: &[u8], now: Timestamp) -> bool {
    let mut roots = RootCertStore::empty();
    CertificateDer::pem_slice_iter(trusted).for_each(|root| roots.add(root.unwrap()).unwrap());
    #[expect(deprecated, reason = "rustls objects only that ring has no post-quantum key exchange")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider).build().unwrap();
    let chain: Vec<_> = CertificateDer::pem_slice_iter(chain).map(Result::unwrap).collect();
    let now = UnixTime::since_unix_epoch(Duration::from_secs(now.as_second().unsigned_abs()));
    verifier.verify_client_cert(&chain[0], &chain[1..], now).is_ok()
}

pub fn count(certificates: &[u8]) -> usize {
    CertificateDer::pem_slice_iter(certificates).count()
}

pub fn files(secret: &DynamicObject) -> Files {
    let data = secret.data["data"].as_object().unwrap().iter();
    data.map(|(key, value)| (key.clone(), STANDARD.decode(value.as_str().unwrap()).unwrap())).collect()
}

/// One that somebody else made.
pub fn secret(name: &str, entries: &[(&str, &[u8])]) -> DynamicObject {
    let data: Map<_, _> =
        entries.iter().map(|(key, content)| (key.to_string(), json!(STANDARD.encode(content)))).collect();
    parse(json!({ "metadata": { "name": name, "namespace": "ns" }, "data": data }))
}

pub fn fixture(names: &str) -> Vec<u8> {
    let read = |name| std::fs::read(format!("{}/tests/plan/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    names.split(' ').flat_map(read).collect()
}

impl World {
    pub fn supply(&mut self, name: &str, entries: &[(&str, &[u8])]) -> &mut DynamicObject {
        self.observed.objects.remove(&(ObjectKind::Secret, name.to_owned()));
        self.observed.named_secrets.entry(name.to_owned()).insert_entry(secret(name, entries)).into_mut()
    }

    /// Supplies both Secrets of a CA, from fixtures.
    pub fn supply_authority(&mut self, key_secret: &str, key: &str, certificates: &str) {
        self.supply(key_secret, &[("ca.key", &fixture(key))]);
        self.supply(&format!("{key_secret}-cert"), &[("ca.crt", &fixture(certificates))]);
    }

    pub fn force(&mut self, secret: &str, annotation: &str) {
        let annotations = self.object(ObjectKind::Secret, secret).metadata.annotations.get_or_insert_default();
        annotations.insert(format!("strimzi.io/{annotation}"), "true".to_owned());
    }

    pub fn files(&mut self, secret: &str) -> Files {
        files(self.object(ObjectKind::Secret, secret))
    }
}

impl Fleet {
    pub fn start(mut world: World) -> Fleet {
        world.settle();
        let files = world.files(NODES);
        Fleet { world, loaded: [(); 3].map(|()| files.clone()) }
    }

    pub fn load(&mut self, node: usize) {
        self.loaded[node] = self.world.files(NODES);
    }

    /// What a node presents, and what it trusts. The operator comes after the nodes.
    fn party(&mut self, party: usize) -> (Vec<u8>, Vec<u8>) {
        let (files, own) = match self.loaded.get(party) {
            Some(files) => (files.clone(), format!("{party}.pem")),
            None => (self.world.files(OPERATOR), "cluster-operator.crt".to_owned()),
        };
        (files[&own].clone(), files["ca.crt"].clone())
    }

    fn can_talk(&mut self, one: usize, other: usize) -> bool {
        let (one, other) = (self.party(one), self.party(other));
        accepts(&one.1, &other.0, self.world.now) && accepts(&other.1, &one.0, self.world.now)
    }

    pub fn all_can_talk(&mut self) -> bool {
        (0..3).all(|one| (one + 1..4).all(|other| self.can_talk(one, other)))
    }

    fn answer(&mut self, node: usize) -> Result<Vec<LoadedFile>, String> {
        let describe = |(key, content): (&String, &Vec<u8>)| {
            let sha256 = hex::encode(ring::digest::digest(&ring::digest::SHA256, content));
            LoadedFile { path: format!("/etc/klamm/certs/{key}"), sha256, problem: None }
        };
        let is_used = |key: &str| !key.starts_with(char::is_numeric) || key == format!("{node}.pem");
        let files = self.loaded[node].iter().filter(|(key, _)| is_used(key)).map(describe).collect();
        if self.can_talk(node, 3) { Ok(files) } else { Err("bad certificate".to_owned()) }
    }

    /// A pass that is killed after `most` writes. Gives what the rotation waits for.
    pub fn pass(&mut self, most: usize) -> Option<String> {
        let is_asked = security::is_rotating(&self.world.platform.group, &self.world.observed);
        let answers = (0..3).filter(|_| is_asked).map(|node| (NodeId(node as i32), self.answer(node)));
        self.world.observed.heard.certificates = answers.collect();
        let plan = self.world.plan().unwrap();
        assert!(plan.nodes.iter().all(|node| node.drift.is_none()), "no pod should restart");
        plan.writes.iter().take(most).for_each(|write| drop(self.world.write(write)));
        plan.certificates.rotation
    }

    /// Runs passes, between which all nodes load, until nothing is left. Gives what each waited for.
    pub fn finish(&mut self) -> Vec<String> {
        let mut waits = Vec::new();
        while let Some(wait) = self.pass(usize::MAX) {
            waits.push(wait);
            assert!(waits.len() < 10, "{waits:?}");
            (0..3).for_each(|node| self.load(node));
        }
        assert_eq!(self.world.apply(), [""; 0]);
        assert!(self.all_can_talk());
        waits
    }
}
