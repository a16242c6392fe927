//! One CA, brought, adopted or generated, as its Secrets hold it.

mod secrets;
mod upkeep;

use k8s_openapi::jiff::Timestamp;
use klamm_api::DynamicObject;

pub(crate) use secrets::WantedSecret;

use super::Security;
use super::settings::AuthorityPolicy;
use crate::names::{Names, key};
use crate::pki::{Certificate, Key, Signer, completed};
use crate::secret;
use crate::{Problem, Reason, Warning};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Cluster,
    Clients,
}

pub(crate) struct Authority {
    role: Role,
    names: Names,
    policy: AuthorityPolicy,
    pub signer: Signer,
    /// The CA's certificate, then those above it.
    pub published: Vec<Certificate>,
    /// The clients CA's predecessors that are still trusted. Those of the cluster CA are the rotation's to decide.
    pub retired: Vec<Certificate>,
    /// The CA's key, as certified by its predecessor.
    voucher: Option<Certificate>,
    has_new_key: bool,
    issued_because: Option<&'static str>,
    /// What is wrong with a section of the stored `ca.crt`, as a sentence.
    damage: Option<String>,
    pub(super) warnings: Vec<Warning>,
}

impl Role {
    pub const BOTH: [Role; 2] = [Role::Cluster, Role::Clients];

    pub fn name(self) -> &'static str {
        match self {
            Role::Cluster => "cluster-ca",
            Role::Clients => "clients-ca",
        }
    }

    fn title(self) -> String {
        self.name().replace("-ca", " CA")
    }

    pub fn key_secret(self, names: &Names) -> String {
        format!("{}-{}", names.cluster, self.name())
    }

    pub fn certificate_secret(self, names: &Names) -> String {
        format!("{}-{}-cert", names.cluster, self.name())
    }

    fn policy(self, security: &Security) -> &AuthorityPolicy {
        match self {
            Role::Cluster => &security.cluster_ca,
            Role::Clients => &security.clients_ca,
        }
    }
}

impl Authority {
    /// The CA as its Secrets hold it now.
    pub fn stored<'a>(
        role: Role,
        (names, security): (&Names, &Security),
        find: impl Fn(&str) -> Option<&'a DynamicObject>,
        now: Timestamp,
    ) -> Result<Authority, Problem> {
        let (key_name, name) = (role.key_secret(names), role.certificate_secret(names));
        let needed = |name: &str| {
            let message = format!("waiting for Secret {name}, which holds the {}", role.title());
            find(name).ok_or_else(|| Reason::SecretNotFound.because(message))
        };
        let (keys, certificates) = (needed(&key_name)?, needed(&name)?);
        let key = read_key(keys)?;
        let unusable = |problem: &str| {
            Reason::InvalidCertificate.because(format!("{} in Secret {name} {problem}", key::CA_CERTIFICATE))
        };
        // A damaged section is no error here, or an adopted CA would be founded anew for the sake of a root above it.
        let all = Certificate::parse_all(&secret::text(Some(certificates), key::CA_CERTIFICATE));
        let own = all.iter().filter(|certificate| certificate.certifies(&key)).max_by_key(|own| own.ends).cloned();
        let own = own.ok_or_else(|| {
            let remark = damage(Some(certificates)).map(|damage| format!(", and {damage}")).unwrap_or_default();
            unusable(&format!("holds no certificate for the key in Secret {key_name}{remark}"))
        })?;
        if !own.may_sign {
            return Err(unusable("is not a CA's certificate, or may not sign others"));
        }
        let mut authority = Authority::new(role, (names, security), Signer { key, certificate: own.clone() });
        authority.published = completed(vec![own], all);
        authority.recall(Some(keys), Some(certificates), now);
        Ok(authority)
    }

    fn new(role: Role, (names, security): (&Names, &Security), signer: Signer) -> Authority {
        Authority {
            role,
            names: names.clone(),
            policy: role.policy(security).clone(),
            published: vec![signer.certificate.clone()],
            signer,
            retired: Vec::new(),
            voucher: None,
            has_new_key: false,
            issued_because: None,
            damage: None,
            warnings: Vec::new(),
        }
    }

    /// Takes up what else the Secrets hold: from earlier keys, or damaged.
    fn recall(&mut self, keys: Option<&DynamicObject>, certificates: Option<&DynamicObject>, now: Timestamp) {
        let name = self.role.certificate_secret(&self.names);
        self.damage = damage(certificates).map(|damage| format!("{} in Secret {name} {damage}", key::CA_CERTIFICATE));
        let mut vouchers = Certificate::parse_all(&secret::text(keys, key::CA_VOUCHER)).into_iter();
        self.voucher =
            vouchers.find(|voucher| voucher.is_same_authority(&self.signer.certificate) && now < voucher.ends);
        if self.role == Role::Clients {
            let dated = certificates.into_iter().flat_map(secret::keys).filter(|key| is_dated(key));
            let first = |key| Certificate::parse_all(&secret::text(certificates, key)).into_iter().next();
            self.retire(dated.filter_map(first), now);
        }
    }

    fn retire(&mut self, certificates: impl Iterator<Item = Certificate>, now: Timestamp) {
        for certificate in certificates {
            if now < certificate.ends && !self.trusted().any(|known| known.is_same_authority(&certificate)) {
                self.retired.push(certificate);
            }
        }
        self.retired.sort_by_key(Certificate::authority_id);
    }

    /// Never the CAs above it, which may have signed anything.
    pub fn trusted(&self) -> impl Iterator<Item = &Certificate> {
        [&self.signer.certificate].into_iter().chain(&self.retired)
    }

    /// What follows a certificate from this CA, for a peer that trusts only a root or only the CA's predecessor.
    pub fn intermediates(&self) -> impl Iterator<Item = &Certificate> {
        self.published.iter().filter(|certificate| !certificate.is_root()).chain(&self.voucher)
    }
}

/// A key that cannot be read is never replaced: it may be the only copy of a CA that clients trust.
fn read_key(keys: &DynamicObject) -> Result<Key, Problem> {
    Key::parse(&secret::text(Some(keys), key::CA_KEY)).map_err(|problem| {
        let name = crate::observed::name(&keys.metadata);
        Reason::InvalidCertificate.because(format!("{} in Secret {name} {problem}", key::CA_KEY))
    })
}

/// Continues a sentence about `ca.crt`.
fn damage(certificates: Option<&DynamicObject>) -> Option<String> {
    Certificate::parse_each(&secret::text(certificates, key::CA_CERTIFICATE)).err()
}

fn is_dated(key: &str) -> bool {
    key.starts_with("ca-") && key.ends_with(".crt")
}
