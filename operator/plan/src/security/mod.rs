//! A cluster's security: what its spec asks for, the two CAs, and the certificates that the nodes mount.

mod authority;
mod listeners;
mod nodes;
mod properties;
mod renewal;
mod rotation;
mod settings;
mod supplied;
mod windows;

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::jiff::Timestamp;
use klamm_api::{KafkaSpec, spec_of};

pub(crate) use authority::{Authority, Role, WantedSecret};
pub use renewal::{Renewal, renewal};
pub use rotation::{Loaded, LoadedFile, is_rotating};
pub use settings::Security;
pub(crate) use settings::{Lifetime, secret_prefix};

use crate::model::Cluster;
use crate::names::{key, mark};
use crate::pki::{Certificate, to_pem};
use crate::secret::{self, Entries};
use crate::{ObjectKind, Observed, Platform, Problem, Reason, Warning, Write};
use nodes::Issuing;
use rotation::Rotation;

/// The kinds of certificate whose ends are reported.
pub const EXPIRING: [&str; 4] = ["cluster-ca", "clients-ca", "nodes", "listeners"];

/// A cluster's certificates once a plan's writes are made.
pub struct Certificates {
    /// What clients must trust, in PEM.
    cluster_trust: String,
    /// The same for the listeners that have a certificate of their own.
    listener_trust: BTreeMap<String, String>,
    /// When the first of each of [`EXPIRING`] ends.
    pub expirations: BTreeMap<&'static str, Timestamp>,
    /// What a change of certificates waits for.
    pub rotation: Option<String>,
    /// The reason and the note of an Event for each step that the writes take.
    pub events: Vec<(&'static str, String)>,
}

/// What is to be stored. It has no `Debug`.
pub(crate) struct Credentials {
    /// The CAs' Secrets, each key before its certificate.
    pub authorities: Vec<WantedSecret>,
    pub operator: Entries,
    /// The annotations of the operator's Secret.
    pub marks: Vec<(&'static str, String)>,
    pub pools: BTreeMap<String, Entries>,
    pub reminders: Vec<Write>,
}

impl Certificates {
    pub(crate) fn trust_for(&self, listener: &str) -> &str {
        self.listener_trust.get(listener).unwrap_or(&self.cluster_trust)
    }
}

/// Whether a chain, in PEM, is enough for a client that trusts only roots.
pub fn holds_root(chain: &str) -> bool {
    Certificate::parse_all(chain).iter().any(Certificate::is_root)
}

/// The Secrets that a plan needs and that the cluster's selector may not find: the CAs', and those that the spec names.
pub fn secrets_to_read(observed: &Observed) -> BTreeSet<String> {
    let names = observed.names();
    let authorities =
        Role::BOTH.into_iter().flat_map(|role| [role.key_secret(&names), role.certificate_secret(&names)]);
    let spec = spec_of::<KafkaSpec>(&observed.kafka).ok();
    let named = spec.iter().flat_map(listeners::secrets);
    let unseen = |name: &String| secret::is_name(name) && observed.object(ObjectKind::Secret, name).is_none();
    authorities.chain(named).filter(unseen).collect()
}

pub(crate) fn plan(
    platform: &Platform,
    cluster: &Cluster,
    observed: &Observed,
    now: Timestamp,
    warnings: &mut Vec<Warning>,
) -> Result<(Certificates, Credentials), Problem> {
    let group = &platform.group;
    let ours = Authority::ensure(Role::Cluster, group, cluster, observed, now)?;
    let clients = Authority::ensure(Role::Clients, group, cluster, observed, now)?;
    let rotation = Rotation::assess(group, cluster, observed, &ours, now);
    let node_trust: Vec<_> = [&ours.signer.certificate].into_iter().chain(&rotation.retired).collect();
    require_apart(&node_trust, &clients)?;
    warnings.extend([&ours, &clients].into_iter().flat_map(|authority| authority.warnings.clone()));

    let supplied = supplied::files(cluster, observed, now, warnings)?;
    let issuing = Issuing { platform, cluster, authority: &ours, rotation: &rotation, now };
    let trust = (key::CA_CERTIFICATE.to_owned(), to_pem(node_trust).into_bytes());
    let mut ends = Vec::new();
    let mut operator = issuing.operator(observed, &mut ends)?;
    operator.extend([trust.clone()]);
    let mut pools = BTreeMap::new();
    for pool in &cluster.pools {
        let mut entries = issuing.nodes(pool, observed, &mut ends)?;
        entries.extend([trust.clone(), (key::CLIENTS_CA.to_owned(), to_pem(clients.trusted()).into_bytes())]);
        entries.extend(supplied.entries.clone().into_iter().filter(|_| pool.roles.is_broker()));
        pools.insert(pool.name.clone(), entries);
    }

    let progress = rotation.progress(&clients, &pools);
    let mut marks = Vec::from_iter(progress.clients_ca_loaded.map(|id| (mark::CLIENTS_CA_LOADED, id)));
    marks.extend(progress.waiting.is_some().then(|| (mark::ROTATION, "unconfirmed".to_owned())));
    let ends = [
        Some(ours.signer.certificate.ends),
        Some(clients.signer.certificate.ends),
        ends.into_iter().min(),
        supplied.ends,
    ];
    let certificates = Certificates {
        cluster_trust: to_pem(ours.published.iter().chain(&rotation.retired)),
        listener_trust: supplied.trust,
        expirations: EXPIRING.into_iter().zip(ends).filter_map(|(kind, ends)| Some((kind, ends?))).collect(),
        rotation: progress.waiting,
        events: ours.events().chain(clients.events()).chain(progress.event).collect(),
    };
    let mut authorities = ours.secrets(group, observed, &rotation.retired)?;
    authorities.extend(clients.secrets(group, observed, &clients.retired)?);
    let reminders = rotation.reminders(now);
    Ok((certificates, Credentials { authorities, operator, marks, pools, reminders }))
}

/// The nodes take whoever has a certificate from the cluster CA for one of them, whatever its name.
fn require_apart(node_trust: &[&Certificate], clients: &Authority) -> Result<(), Problem> {
    let leads_to = |certificate: &Certificate, anchor: &Certificate| {
        certificate.has_the_key_of(anchor) || certificate.is_issued_by(anchor)
    };
    let mut of_clients = clients.published.iter().chain(&clients.retired);
    if of_clients.any(|certificate| node_trust.iter().any(|anchor| leads_to(certificate, anchor))) {
        return Err(Reason::InvalidCertificate.because(
            "the clients CA is the cluster CA or lies below it, so a user's certificate could pass as a node's; \
             bring two CAs, which may share a root",
        ));
    }
    Ok(())
}
