//! The certificates of the nodes and the operator. What is stored is kept for as long as it will do.

use k8s_openapi::jiff::Timestamp;
use klamm_api::DynamicObject;

use super::Authority;
use super::rotation::Rotation;
use crate::model::{Cluster, NodeId, Pool};
use crate::names::key;
use crate::pki::{Certificate, Identity, ORGANIZATION, Subject, to_pem};
use crate::secret::{self, Entries};
use crate::{Observed, Platform, Problem};

pub(super) const OPERATOR_NAME: &str = "cluster-operator";

pub(super) struct Issuing<'a> {
    pub platform: &'a Platform,
    pub cluster: &'a Cluster,
    pub authority: &'a Authority,
    pub rotation: &'a Rotation<'a>,
    pub now: Timestamp,
}

pub(super) fn file(node: NodeId) -> String {
    format!("{node}.pem")
}

pub(super) fn is_file(name: &str) -> bool {
    name.strip_suffix(".pem").is_some_and(|node| node.parse::<u32>().is_ok())
}

impl Issuing<'_> {
    /// Adds to `ends` when each certificate does.
    pub fn operator(&self, observed: &Observed, ends: &mut Vec<Timestamp>) -> Result<Entries, Problem> {
        let live = observed.secret(&self.cluster.names.operator_secret());
        let subject = subject(OPERATOR_NAME.to_owned(), Vec::new());
        let (key, chain) = self.identity(&subject, live, (key::OPERATOR_KEY, key::OPERATOR_CERTIFICATE), ends)?;
        let entries = [(key::OPERATOR_KEY, key), (key::OPERATOR_CERTIFICATE, chain)];
        Ok(entries.into_iter().map(|(name, text)| (name.to_owned(), text.into_bytes())).collect())
    }

    pub fn nodes(&self, pool: &Pool, observed: &Observed, ends: &mut Vec<Timestamp>) -> Result<Entries, Problem> {
        let names = &self.cluster.names;
        let live = observed.secret(&names.node_secret(&pool.name));
        let mut entries = Entries::new();
        for node in pool.ids() {
            let file = file(node);
            let (key, chain) =
                self.identity(&subject(names.kafka(), self.hosts(pool, node)), live, (&file, &file), ends)?;
            // One file, so that a node can never load a new key with an old certificate.
            entries.insert(file, (key + &chain).into_bytes());
        }
        Ok(entries)
    }

    /// The key, and the certificate with its chain, in PEM.
    fn identity(
        &self,
        subject: &Subject,
        live: Option<&DynamicObject>,
        (key, certificates): (&str, &str),
        ends: &mut Vec<Timestamp>,
    ) -> Result<(String, String), Problem> {
        let (signer, lifetime) = (&self.authority.signer, &self.cluster.security.cluster_ca.lifetime);
        let chain = secret::text(live, certificates);
        let stored = Identity::parse(&secret::text(live, key), &chain);
        let stored = stored.filter(|stored| stored.certificate.is_for(&subject.hosts));
        // The Secret's own copy of the CA tells of a renewal, so a pass that stops between two Secrets forgets none.
        let is_current = Certificate::parse_all(&secret::text(live, key::CA_CERTIFICATE)).contains(&signer.certificate);
        let identity = match stored {
            Some(stored) if self.rotation.must_keep(&stored.certificate, self.now) => {
                ends.push(stored.certificate.ends);
                return Ok((stored.key.to_pem(), to_pem(&Certificate::parse_all(&chain))));
            }
            Some(stored)
                if is_current
                    && stored.certificate.is_issued_by(&signer.certificate)
                    && !lifetime.is_due(&stored.certificate, self.now) =>
            {
                stored
            }
            _ => signer.issue(subject, self.now, lifetime.validity_days)?,
        };
        ends.push(identity.certificate.ends);
        Ok((identity.key.to_pem(), to_pem([&identity.certificate].into_iter().chain(self.authority.intermediates()))))
    }

    /// Every name by which the node can be reached.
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
        short.into_iter().flat_map(forms).chain(self.cluster.reach.hosts(node)).collect()
    }
}

pub(super) fn subject(common_name: String, hosts: Vec<String>) -> Subject {
    Subject { organization: Some(ORGANIZATION), common_name, hosts }
}
