//! What the two Secrets of a generated CA hold.

use k8s_openapi::jiff::Timestamp;
use klamm_api::{DynamicObject, Group};

use super::{Authority, Role};
use crate::names::{key, mark};
use crate::pki::{Certificate, store, to_pem};
use crate::secret::{self, Entries};
use crate::{Observed, Problem};

/// One of a CA's two Secrets.
pub(crate) struct WantedSecret {
    pub name: String,
    pub entries: Entries,
    pub marks: Vec<(&'static str, String)>,
    /// The annotation whose request the content meets. It goes in the same write, or it would be met twice.
    pub answers: &'static str,
    pub is_owned: bool,
}

impl Authority {
    /// None for a CA that its owner brought.
    pub fn secrets(
        &self,
        group: &Group,
        observed: &Observed,
        retired: &[Certificate],
    ) -> Result<Vec<WantedSecret>, Problem> {
        if !self.policy.is_generated {
            return Ok(Vec::new());
        }
        let (key_name, name) = (self.role.key_secret(&self.names), self.role.certificate_secret(&self.names));
        let (live_keys, live) = (observed.secret(&key_name), observed.secret(&name));
        let generation = |live: Option<&DynamicObject>, mark, is_new: bool| {
            let last = live.and_then(|live| group.annotation(&live.metadata, mark)?.parse().ok());
            (mark, last.map_or(0, |last: u32| last.saturating_add(is_new.into())).to_string())
        };

        let key = if self.has_new_key { self.signer.key.to_pem() } else { secret::text(live_keys, key::CA_KEY) };
        let mut keys = Entries::from([(key::CA_KEY.to_owned(), key.into_bytes())]);
        keys.extend(self.voucher.iter().map(|voucher| (key::CA_VOUCHER.to_owned(), to_pem([voucher]).into_bytes())));

        let mut listed = vec![(key::CA_CERTIFICATE.to_owned(), &self.signer.certificate)];
        for certificate in retired {
            let mut time = certificate.ends;
            while listed.iter().any(|(key, _)| *key == dated(time)) {
                time -= std::time::Duration::from_secs(1);
            }
            listed.push((dated(time), certificate));
        }
        let store = store::of_trusted(secret::store(group, live, (key::CA_STORE, key::CA_STORE_PASSWORD)), &listed)?;
        let mut entries: Entries = listed.into_iter().map(|(key, one)| (key, to_pem([one]).into_bytes())).collect();
        // A client that starts now must trust the nodes both before and after they change their certificates.
        let bundle = self.published.iter().chain(retired.iter().filter(|_| self.role == Role::Cluster));
        entries.extend([
            (key::CA_CERTIFICATE.to_owned(), to_pem(bundle).into_bytes()),
            (key::CA_STORE.to_owned(), store.content),
            (key::CA_STORE_PASSWORD.to_owned(), store.password.into_bytes()),
        ]);

        let is_owned = self.policy.is_owned;
        let key_marks = vec![generation(live_keys, mark::CA_KEY_GENERATION, self.has_new_key)];
        let marks =
            vec![generation(live, mark::CA_GENERATION, self.issued_because.is_some()), (mark::STORE_SEAL, store.seal)];
        Ok(vec![
            WantedSecret { name: key_name, entries: keys, marks: key_marks, answers: mark::FORCE_REPLACE, is_owned },
            WantedSecret { name, entries, marks, answers: mark::FORCE_RENEW, is_owned },
        ])
    }
}

fn dated(time: Timestamp) -> String {
    format!("ca-{time:.0}.crt").replace(':', "-")
}
