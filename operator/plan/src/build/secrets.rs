//! The Secrets of the cluster CA, the operator and the nodes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, json};

use super::{Builder, Object};
use crate::model::{NodeId, Pool};
use crate::names::{key, mark};
use crate::pki::{Authority, Identity, Subject, new_password};
use crate::{ObjectKind, Observed, Problem};

impl Builder<'_> {
    pub(super) fn ca_key(&self, authority: &Authority) -> Object {
        self.ca_secret(self.cluster.names.ca_key_secret(), vec![entry(key::CA_KEY, &authority.key)])
    }

    pub(super) fn ca_certificate(&self, authority: &Authority, observed: &Observed) -> Result<Object, Problem> {
        let name = self.cluster.names.ca_certificate_secret();
        let is_new = authority.state.issued_because.is_some();
        // Clients hold the password, so it outlasts renewals.
        let stored_password = observed.secret_text(&name, key::CA_STORE_PASSWORD);
        let stored = observed.secret_bytes(&name, key::CA_STORE).filter(|_| stored_password.is_some() && !is_new);
        let password = stored_password.map_or_else(new_password, Ok)?;
        let store = stored.map_or_else(|| authority.trust_store(&password), Ok)?;

        let live = observed.object(ObjectKind::Secret, &name);
        let generation = live.and_then(|live| self.group.annotation(&live.metadata, mark::CA_GENERATION)?.parse().ok());
        let generation = generation.map_or(0, |last: u32| last.saturating_add(is_new.into()));

        let entries = vec![trust(authority), entry(key::CA_STORE, store), entry(key::CA_STORE_PASSWORD, password)];
        let mut secret = self.ca_secret(name, entries);
        secret.annotate(self.group, mark::CA_GENERATION, generation.to_string());
        Ok(secret)
    }

    pub(super) fn operator_certificate(&self, authority: &Authority, observed: &Observed) -> Result<Object, Problem> {
        let name = self.cluster.names.operator_secret();
        let stored =
            observed.secret_text(&name, key::OPERATOR_KEY).zip(observed.secret_text(&name, key::OPERATOR_CERTIFICATE));
        let subject = Subject { common_name: "cluster-operator".to_owned(), hosts: Vec::new() };
        let identity = authority.identity(&subject, stored.map(|(key, certificate)| Identity { key, certificate }))?;
        let entries = vec![
            trust(authority),
            entry(key::OPERATOR_KEY, identity.key),
            entry(key::OPERATOR_CERTIFICATE, identity.certificate),
        ];
        Ok(self.secret(name, entries))
    }

    pub(super) fn node_certificates(
        &self,
        pool: &Pool,
        authority: &Authority,
        observed: &Observed,
    ) -> Result<Object, Problem> {
        let name = self.cluster.names.node_secret(&pool.name);
        let mut entries = vec![trust(authority)];
        for node in pool.ids() {
            let file = format!("{node}.pem");
            let stored = observed.secret_text(&name, &file).and_then(|bundle| Identity::from_bundle(&bundle));
            let subject = Subject { common_name: self.cluster.names.kafka(), hosts: self.hosts(pool, node) };
            entries.push(entry(&file, authority.identity(&subject, stored)?.to_bundle()));
        }
        Ok(self.secret(name, entries))
    }

    /// Every name by which a pod in the Kubernetes cluster can reach the node.
    fn hosts(&self, pool: &Pool, node: NodeId) -> Vec<String> {
        let names = &self.cluster.names;
        let mut short = vec![format!("{}.{}", names.pod(&pool.name, node), names.headless_service())];
        if pool.roles.is_broker() {
            short.extend([names.bootstrap_service(), names.headless_service()]);
        }
        let forms = |short: String| {
            let host = names.service_host(&short);
            [format!("{host}.{}", self.platform.cluster_domain), host, format!("{short}.{}", names.namespace), short]
        };
        short.into_iter().flat_map(forms).collect()
    }

    fn ca_secret(&self, name: String, entries: Vec<Entry>) -> Object {
        let mut secret = self.secret(name, entries);
        if let Some(metadata) = secret.body["metadata"].as_object_mut().filter(|_| !self.cluster.certificates.owned) {
            metadata.remove("ownerReferences");
        }
        secret
    }

    fn secret(&self, name: String, entries: Vec<Entry>) -> Object {
        self.object(ObjectKind::Secret, name, json!({ "type": "Opaque", "data": Map::from_iter(entries) }))
    }
}

type Entry = (String, serde_json::Value);

fn entry(key: &str, content: impl AsRef<[u8]>) -> Entry {
    (key.to_owned(), STANDARD.encode(content).into())
}

fn trust(authority: &Authority) -> Entry {
    entry(key::CA_CERTIFICATE, &authority.state.certificate)
}
