//! What one pass leaves to the next, only to save it work.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use k8s_openapi::jiff::Timestamp;
use klamm_client::ScramCredentialUpsertion;
use klamm_plan::names::Names;
use klamm_plan::user::{self, Proof, WantedUser};
use kube::api::DynamicObject;
use serde_json::{Value, json};

const SCRAM_SHA_512: i8 = 2;
const ITERATIONS: u16 = 4096;

#[derive(Default)]
pub struct Memories(RefCell<BTreeMap<Names, Memory>>);

#[derive(Default)]
pub(super) struct Memory {
    /// The Kafka's uid, generation cluster id and listeners. One with ephemeral storage can come back empty, under a
    /// new id, and the Secrets in other namespaces have the listeners' addresses and certificates.
    kafka: Option<Value>,
    kept: BTreeSet<String>,
    /// Whether the cluster may hold a user whose resource has gone, moved, or changed its type, or who has more
    /// than its namespace is allowed.
    pub has_leavers: bool,
    /// By username. Salting thousands of passwords again would take seconds of every resync.
    salted: BTreeMap<String, (String, ScramCredentialUpsertion)>,
    /// By username, when the certificate ends.
    ends: BTreeMap<String, Timestamp>,
}

impl Memories {
    pub(super) fn take(&self, names: &Names) -> Memory {
        self.0.borrow_mut().remove(names).unwrap_or_default()
    }

    pub(super) fn keep(&self, names: &Names, memory: Memory) {
        self.0.borrow_mut().insert(names.clone(), memory);
    }
}

impl Memory {
    /// Whether the Kafka is another, or has another spec, listeners or reserved topics, than at the last pass.
    pub fn note(&mut self, kafka: Option<&DynamicObject>, reserved: &[&str], kept: &BTreeSet<String>) -> bool {
        self.has_leavers |= !self.kept.is_subset(kept);
        self.kept.clone_from(kept);
        self.salted.retain(|username, _| kept.contains(username));
        self.ends.retain(|username, _| kafka.is_some() && kept.contains(username));
        let version = kafka.map(|DynamicObject { metadata, data, .. }| {
            let status = &data["status"];
            json!([metadata.uid, metadata.generation, status["clusterId"], status["listeners"], reserved])
        });
        std::mem::replace(&mut self.kafka, version) != self.kafka
    }

    /// Takes note of what a user logs in with, and gives it as the cluster takes it if it is a password.
    pub fn credential(&mut self, user: &WantedUser, proof: &Proof) -> Option<ScramCredentialUpsertion> {
        let name = user.username.clone();
        match proof {
            Proof::Certificate { ends, .. } => self.ends.insert(name.clone(), *ends),
            Proof::None | Proof::Password(_) => self.ends.remove(&name),
        };
        let (Proof::Password(password), salt) = (proof, user::salt(user)) else { return None };
        if !self.salted.get(&name).is_some_and(|(known, credential)| known == password && credential.salt == salt) {
            let credential = ScramCredentialUpsertion {
                name: name.clone(),
                mechanism: SCRAM_SHA_512,
                iterations: ITERATIONS.into(),
                salted_password: user::salted_password(password, &salt, NonZeroU32::new(ITERATIONS.into())?).into(),
                salt: salt.into(),
            };
            self.salted.insert(name.clone(), (password.clone(), credential));
        }
        self.salted.get(&name).map(|(_, credential)| credential.clone())
    }

    pub fn first_end(&self) -> Option<Timestamp> {
        self.ends.values().min().copied()
    }
}
