//! When a CA is founded, renewed or given a new key, and what its owner is told.

use k8s_openapi::jiff::Timestamp;
use klamm_api::Group;
use serde_json::{Map, Value, json};

use super::{Authority, Role, read_key};
use crate::model::Cluster;
use crate::names::{key, mark};
use crate::pki::{Certificate, Key, Signer};
use crate::secret;
use crate::{ObjectKind, Observed, Problem, Reason, Warning, WarningReason, Write};

const STRIMZI: &str = "strimzi-cluster-operator";

impl Authority {
    /// The CA as it should be from now on.
    pub fn ensure(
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

    /// Renews a stored CA that is due, with its key, for a cluster that has no plan. A new key is only asked for.
    pub fn prolong(
        mut self,
        group: &Group,
        observed: &Observed,
        now: Timestamp,
    ) -> Result<(Authority, Vec<Write>), Problem> {
        let (key_name, name) = (self.role.key_secret(&self.names), self.role.certificate_secret(&self.names));
        let own = |name: &str| observed.object(ObjectKind::Secret, name);
        let is_due = self.policy.is_generated && self.policy.lifetime.is_due(&self.signer.certificate, now);
        let Some((keys, live)) = own(&key_name).zip(own(&name)).filter(|_| is_due) else {
            return Ok((self, Vec::new()));
        };
        let mut retired = self.retired.clone();
        if self.role == Role::Cluster {
            retired = Certificate::parse_all(&secret::text(Some(live), key::CA_CERTIFICATE));
            retired.retain(|it| !self.published.contains(it) && !it.is_same_authority(&self.signer.certificate));
        }
        self.signer = self.signer.renew(now, self.policy.lifetime.validity_days)?;
        self.published = vec![self.signer.certificate.clone()];
        self.issued_because = Some("the last one was due for renewal");

        let patch = |name: &str, version: &Option<String>, marks: Vec<(&str, String)>, data: Map<String, Value>| {
            let marks: Map<_, _> = marks.into_iter().map(|(mark, value)| (group.key(mark), value.into())).collect();
            let patch = json!({ "metadata": { "resourceVersion": version, "annotations": marks }, "data": data });
            Write::PatchSecret { name: name.to_owned(), patch }
        };
        let mut writes = Vec::new();
        if self.policy.replaces_key && !secret::is_asked(group, Some(keys), mark::FORCE_REPLACE) {
            let request = vec![(mark::FORCE_REPLACE, "true".to_owned())];
            writes.push(patch(&key_name, &keys.metadata.resource_version, request, Map::new()));
        }
        for wanted in self.secrets(group, observed, &retired)?.into_iter().filter(|wanted| wanted.name == name) {
            writes.push(patch(&name, &live.metadata.resource_version, wanted.marks, secret::encode(&wanted.entries)));
        }
        Ok((self, writes))
    }

    fn with_warnings(mut self, is_forced_in_vain: bool, now: Timestamp) -> Authority {
        let (title, name) = (self.role.title(), self.role.certificate_secret(&self.names));
        let mut warn = |reason, message| self.warnings.push(Warning { reason, message });
        let certificate = &self.signer.certificate;
        if !self.policy.is_generated && self.policy.lifetime.is_near_end(certificate, now) {
            let message = format!("the {title} in Secret {name} is yours to renew, and ends at {}", certificate.ends);
            warn(WarningReason::CertificateExpiring, message);
        }
        if let Some(damage) = self.damage.as_ref().filter(|_| !self.policy.is_generated) {
            warn(WarningReason::DamagedCertificate, format!("{damage}; nodes and clients do not get that one"));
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

    pub fn events(&self) -> impl Iterator<Item = (&'static str, String)> {
        let (title, ends) = (self.role.title(), self.signer.certificate.ends);
        let issued = self.issued_because.map(|cause| {
            ("CertificateAuthorityIssued", format!("the {title} has a new certificate, valid until {ends}: {cause}"))
        });
        // This pass writes the Secret anew, so a Warning would be gone before anybody saw it.
        let damage = self.damage.as_ref().filter(|_| self.policy.is_generated);
        damage.map(|damage| ("DamagedCertificateRemoved", format!("{damage}; it is removed"))).into_iter().chain(issued)
    }
}
