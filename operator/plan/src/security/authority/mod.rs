//! One CA: brought, adopted or generated, and in the latter two cases renewed or given a new key.

mod secrets;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{DynamicObject, Group};

pub(crate) use secrets::WantedSecret;

use super::Security;
use super::settings::AuthorityPolicy;
use crate::model::Cluster;
use crate::names::{Names, key, mark};
use crate::pki::{Certificate, Key, Signer};
use crate::secret;
use crate::{ObjectKind, Observed, Problem, Reason, Warning, WarningReason};

const STRIMZI: &str = "strimzi-cluster-operator";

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
    pub(super) warnings: Vec<Warning>,
}

impl Role {
    pub const BOTH: [Role; 2] = [Role::Cluster, Role::Clients];

    fn name(self) -> &'static str {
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
        let all = Certificate::parse_all(&secret::text(Some(certificates), key::CA_CERTIFICATE));
        let own = all.iter().filter(|certificate| certificate.certifies(&key)).max_by_key(|own| own.ends).cloned();
        let own = own.ok_or_else(|| unusable(&format!("holds no certificate for the key in Secret {key_name}")))?;
        if !own.may_sign {
            return Err(unusable("is not a CA's certificate, or may not sign others"));
        }
        let mut authority = Authority::new(role, (names, security), Signer { key, certificate: own.clone() });
        authority.published = chain(own, all);
        authority.recall(Some(keys), Some(certificates), now);
        Ok(authority)
    }

    /// The CA as it should be from now on.
    pub(super) fn ensure(
        role: Role,
        group: &Group,
        cluster: &Cluster,
        observed: &Observed,
        now: Timestamp,
    ) -> Result<Authority, Problem> {
        let (names, policy) = (&cluster.names, role.policy(&cluster.security));
        let (key_name, name) = (role.key_secret(names), role.certificate_secret(names));
        let (keys, certificates) = (observed.secret(&key_name), observed.secret(&name));
        let stored = Authority::stored(role, (names, &cluster.security), |name| observed.secret(name), now);
        let is_replacement_asked = secret::is_asked(group, keys, mark::FORCE_REPLACE);
        let is_renewal_asked = secret::is_asked(group, certificates, mark::FORCE_RENEW);
        if !policy.is_generated {
            return stored.map(|brought| brought.with_warnings(is_replacement_asked || is_renewal_asked, now));
        }
        for (name, found) in [(&key_name, keys), (&name, certificates)] {
            let Some(found) = found.filter(|_| observed.object(ObjectKind::Secret, name).is_none()) else { continue };
            secret::require_unowned(found, &cluster.owner.uid, &[STRIMZI])?;
            // Only a whole CA is adopted. Completing half of one would destroy what its owner put there.
            if let Err(Problem { message, .. }) = &stored {
                return Err(Reason::ResourceConflict.because(format!("Secret {name} cannot be adopted: {message}")));
            }
        }

        let (title, days) = ((names.cluster.as_str(), role.name()), policy.lifetime.validity_days);
        let is_due = stored.as_ref().is_ok_and(|stored| policy.lifetime.is_due(&stored.signer.certificate, now));
        let mut voucher = None;
        let (signer, has_new_key, because) = match stored {
            Ok(stored) if is_replacement_asked || is_due && policy.replaces_key => {
                let key = Key::generate()?;
                if role == Role::Cluster && now < stored.signer.certificate.ends {
                    voucher = Some(stored.signer.vouch_for(&key, title, now)?);
                }
                let because = if is_replacement_asked { "a new key was asked for" } else { "its key was due" };
                (Signer::found(key, title, now, days)?, true, because)
            }
            Ok(stored) if is_renewal_asked => (stored.signer.renew(now, days)?, false, "a renewal was asked for"),
            Ok(stored) if is_due => (stored.signer.renew(now, days)?, false, "the last one was due for renewal"),
            Ok(stored) => return Ok(stored.with_warnings(false, now)),
            // As after a pass that stored a new key and got no further.
            Err(_) => {
                let key = keys.map_or_else(Key::generate, read_key)?;
                let because = if certificates.is_some() { "its key is new" } else { "there was none" };
                (Signer::found(key, title, now, days)?, keys.is_none(), because)
            }
        };
        let mut authority = Authority::new(role, (names, &cluster.security), signer);
        authority.recall(keys, certificates, now);
        if role == Role::Clients {
            let before = Certificate::parse_all(&secret::text(certificates, key::CA_CERTIFICATE));
            authority.retire(before.into_iter().take(1), now);
        }
        let voucher = voucher.or(authority.voucher.take());
        Ok(Authority { voucher, has_new_key, issued_because: Some(because), ..authority }.with_warnings(false, now))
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
            warnings: Vec::new(),
        }
    }

    /// Takes up what the Secrets hold from earlier keys.
    fn recall(&mut self, keys: Option<&DynamicObject>, certificates: Option<&DynamicObject>, now: Timestamp) {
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

    fn with_warnings(mut self, is_forced_in_vain: bool, now: Timestamp) -> Authority {
        let (title, name) = (self.role.title(), self.role.certificate_secret(&self.names));
        let mut warn = |reason, message| self.warnings.push(Warning { reason, message });
        let certificate = &self.signer.certificate;
        if !self.policy.is_generated && self.policy.lifetime.is_near_end(certificate, now) {
            let message = format!("the {title} in Secret {name} is yours to renew, and ends at {}", certificate.ends);
            warn(WarningReason::CertificateExpiring, message);
        }
        if is_forced_in_vain {
            warn(
                WarningReason::NoEffect,
                format!("force-renew and force-replace have no effect on a {title} of your own"),
            );
        }
        if let Some(ends) = self.retired.iter().map(|retired| retired.ends).max() {
            let message = format!(
                "an earlier {title} is trusted until {ends}; once no client uses its certificates, \
                 remove its entry ca-*.crt from Secret {name}"
            );
            warn(WarningReason::RetiredAuthority, message);
        }
        self
    }

    /// Never the CAs above it, which may have signed anything.
    pub fn trusted(&self) -> impl Iterator<Item = &Certificate> {
        [&self.signer.certificate].into_iter().chain(&self.retired)
    }

    /// What follows a certificate from this CA, for a peer that trusts only a root or only the CA's predecessor.
    pub fn intermediates(&self) -> impl Iterator<Item = &Certificate> {
        self.published.iter().filter(|certificate| !certificate.is_root()).chain(&self.voucher)
    }

    pub(super) fn event(&self) -> Option<(&'static str, String)> {
        let (title, ends, cause) = (self.role.title(), self.signer.certificate.ends, self.issued_because?);
        Some(("CertificateAuthorityIssued", format!("the {title} has a new certificate, valid until {ends}: {cause}")))
    }
}

/// A key that cannot be read is never replaced: it may be the only copy of a CA that clients trust.
fn read_key(keys: &DynamicObject) -> Result<Key, Problem> {
    Key::parse(&secret::text(Some(keys), key::CA_KEY)).map_err(|problem| {
        let name = crate::observed::name(&keys.metadata);
        Reason::InvalidCertificate.because(format!("{} in Secret {name} {problem}", key::CA_KEY))
    })
}

/// `own`, then its issuer, and so on, in whatever order they were given.
fn chain(own: Certificate, mut others: Vec<Certificate>) -> Vec<Certificate> {
    let mut chain = vec![own];
    while let Some(last) = chain.last().filter(|last| !last.is_root())
        && let Some(issuer) = others.iter().position(|other| last.is_issued_by(other))
    {
        chain.push(others.remove(issuer));
    }
    chain
}

fn is_dated(key: &str) -> bool {
    key.starts_with("ca-") && key.ends_with(".crt")
}
