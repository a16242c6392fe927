//! Renewal for a cluster that has no plan, so that a mistake which is left in its spec does not end in an outage.
//!
//! It goes by the Secrets, and not by the spec: each certificate is replaced by one for the same names from the same
//! CA. A new key needs the nodes' word, and so waits for a plan.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{DynamicObject, Group, KafkaSpec, spec_of};
use serde_json::json;

use super::{Authority, Role, Security, listeners, nodes, supplied};
use crate::names::{NODE_SECRET_SUFFIX, key};
use crate::observed::name;
use crate::pki::{Certificate, to_pem};
use crate::secret::{self, Entries};
use crate::{Object, ObjectKind, Observed, Problem, Write};

#[derive(Default)]
pub struct Renewal {
    /// Each fails if its Secret has changed since it was read.
    pub writes: Vec<Write>,
    /// These two are as in [`super::Certificates`].
    pub expirations: BTreeMap<&'static str, Timestamp>,
    pub events: Vec<(&'static str, String)>,
}

pub fn renewal(group: &Group, observed: &Observed, now: Timestamp) -> Result<Renewal, Problem> {
    let (names, mut renewal) = (observed.names(), Renewal::default());
    let mut holders: Vec<_> = holders(observed).map(|live| (live, entries(live))).collect();
    if holders.is_empty() {
        return Ok(renewal);
    }
    let security = Security::of_authorities(&observed.kafka.data["spec"])?;
    for (role, bundle) in [(Role::Cluster, key::CA_CERTIFICATE), (Role::Clients, key::CLIENTS_CA)] {
        // One CA that is unusable must not cost the other its renewal.
        let Ok(stored) = Authority::stored(role, (&names, &security), |name| observed.secret(name), now) else {
            continue;
        };
        let (authority, writes) = stored.prolong(group, observed, now)?;
        renewal.events.extend(authority.events().filter(|_| !writes.is_empty()));
        renewal.writes.extend(writes);
        renewal.note_end(role.name(), &authority.signer.certificate);
        for (_, entries) in &mut holders {
            let is_renewed = refresh_trust(entries, bundle, &authority.signer.certificate);
            if role == Role::Cluster {
                let lifetime = &security.cluster_ca.lifetime;
                let is_due = |certificate: &Certificate| is_renewed || lifetime.is_due(certificate, now);
                reissue(entries, &authority, &names.kafka(), is_due, (now, lifetime.validity_days))?;
            }
        }
    }
    for (live, mut wanted) in holders {
        follow_listeners(&mut wanted, observed);
        for file in wanted.keys() {
            let kind = if supplied::is_key_store(file) { "listeners" } else { "nodes" };
            if let Some(own) = first(&wanted, file).filter(|_| kind == "listeners" || is_issued(file)) {
                renewal.note_end(kind, &own);
            }
        }
        renewal.writes.extend((wanted != entries(live)).then(|| rewrite(live, &wanted)));
    }
    Ok(renewal)
}

impl Renewal {
    fn note_end(&mut self, kind: &'static str, certificate: &Certificate) {
        let end = self.expirations.entry(kind).or_insert(certificate.ends);
        *end = certificate.ends.min(*end);
    }
}

/// The Secrets of the operator and the nodes, unless they are an earlier Kafka's.
fn holders(observed: &Observed) -> impl Iterator<Item = &DynamicObject> {
    let operator = observed.names().operator_secret();
    let found = observed.objects.iter().filter(move |((kind, name), _)| {
        *kind == ObjectKind::Secret && (*name == operator || name.ends_with(NODE_SECRET_SUFFIX))
    });
    found.map(|(_, live)| live).filter(|live| {
        let mut owners = live.metadata.owner_references.iter().flatten();
        owners.any(|owner| Some(&owner.uid) == observed.kafka.metadata.uid.as_ref())
    })
}

fn entries(live: &DynamicObject) -> Entries {
    secret::keys(live).filter_map(|key| Some((key.to_owned(), secret::bytes(live, key)?))).collect()
}

fn listed(entries: &Entries, file: &str) -> Vec<Certificate> {
    entries.get(file).map(|text| Certificate::parse_all(&String::from_utf8_lossy(text))).unwrap_or_default()
}

fn first(entries: &Entries, file: &str) -> Option<Certificate> {
    listed(entries, file).into_iter().next()
}

/// Whether the file's certificate is one that the operator signs.
fn is_issued(file: &str) -> bool {
    file == key::OPERATOR_CERTIFICATE || nodes::is_file(file)
}

/// Puts a CA's newest certificate in the place of its earlier one, and gives whether there was one.
fn refresh_trust(entries: &mut Entries, file: &str, newest: &Certificate) -> bool {
    let trusted = listed(entries, file);
    let is_earlier = |certificate: &Certificate| certificate.is_same_authority(newest) && certificate != newest;
    let is_renewed = trusted.iter().any(is_earlier);
    if is_renewed {
        let fresh = trusted.iter().map(|certificate| if is_earlier(certificate) { newest } else { certificate });
        entries.insert(file.to_owned(), to_pem(fresh).into_bytes());
    }
    is_renewed
}

/// One from the CA's predecessor stays, since some node may not trust the CA yet.
fn reissue(
    entries: &mut Entries,
    authority: &Authority,
    nodes_name: &str,
    is_due: impl Fn(&Certificate) -> bool,
    (now, days): (Timestamp, i32),
) -> Result<(), Problem> {
    for file in Vec::from_iter(entries.keys().filter(|file| is_issued(file)).cloned()) {
        let old = first(entries, &file).filter(|old| is_due(old) && old.is_issued_by(&authority.signer.certificate));
        let Some(old) = old else { continue };
        let is_operators = file == key::OPERATOR_CERTIFICATE;
        let common_name = if is_operators { nodes::OPERATOR_NAME } else { nodes_name };
        let subject = nodes::subject(common_name.to_owned(), old.hosts.into_iter().collect());
        let new = authority.signer.issue(&subject, now, days)?;
        let (key, chain) = (new.key.to_pem(), to_pem([&new.certificate].into_iter().chain(authority.intermediates())));
        if is_operators {
            entries.extend([(key::OPERATOR_KEY.to_owned(), key.into_bytes()), (file, chain.into_bytes())]);
        } else {
            entries.insert(file, (key + &chain).into_bytes());
        }
    }
    Ok(())
}

/// A listener's own certificate is followed only while it keeps its names. Anything else is a change, and no renewal.
fn follow_listeners(entries: &mut Entries, observed: &Observed) {
    let Ok(spec) = spec_of::<KafkaSpec>(&observed.kafka) else { return };
    for listener in &spec.kafka.listeners {
        let file = supplied::key_store(&listener.name);
        if let Some(old) = first(entries, &file)
            && let Some(Ok(text)) = listeners::own_certificate(listener).map(|it| supplied::identity(it, observed))
            && Certificate::parse_all(&text).first().is_some_and(|new| new.hosts == old.hosts && new.name == old.name)
        {
            entries.insert(file, text.into_bytes());
        }
    }
}

/// An apply, because a later one could not remove a node's key that a patch had written.
fn rewrite(live: &DynamicObject, entries: &Entries) -> Write {
    let (kind, metadata) = (ObjectKind::Secret, &live.metadata);
    let body = json!({
        "apiVersion": kind.resource().api_version,
        "kind": kind.resource().kind,
        "metadata": {
            "name": metadata.name,
            "namespace": metadata.namespace,
            "resourceVersion": metadata.resource_version,
            "labels": metadata.labels,
            "annotations": metadata.annotations.clone().unwrap_or_default(),
            "ownerReferences": metadata.owner_references,
        },
        "type": live.data["type"],
        "data": secret::encode(entries),
    });
    Write::Update(Object { kind, name: name(metadata).to_owned(), body })
}
