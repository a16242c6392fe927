//! PKCS#12 stores. They are salted, and so differ each time: one is kept for as long as its seal holds.

use p12_keystore::{KeyStore, KeyStoreEntry, PrivateKeyChain};

use super::{Certificate, Identity, failed, new_password, sha256};
use crate::Problem;

/// The password is random and lies beside the store, so more would only slow down a pass over thousands of users.
const ITERATIONS: u64 = 1000;

#[derive(Default)]
pub(crate) struct Store {
    pub content: Vec<u8>,
    /// Clients hold it, so it outlasts what the store holds.
    pub password: String,
    /// A hash of the content, the password and the certificates, which tells a current store without opening it.
    pub seal: String,
}

/// Each certificate under its alias.
pub(crate) fn of_trusted(stored: Store, certificates: &[(String, &Certificate)]) -> Result<Store, Problem> {
    let mut store = KeyStore::new();
    for (alias, certificate) in certificates {
        store.add_entry(alias, KeyStoreEntry::Certificate(convert(certificate)?));
    }
    keep_or_write(stored, &store, certificates.iter().map(|(_, certificate)| *certificate))
}

pub(crate) fn of_identity(stored: Store, alias: &str, identity: &Identity) -> Result<Store, Problem> {
    let chain = PrivateKeyChain::new(identity.key.0.serialized_der(), alias, [convert(&identity.certificate)?]);
    let mut store = KeyStore::new();
    store.add_entry(alias, KeyStoreEntry::PrivateKeyChain(chain));
    keep_or_write(stored, &store, [&identity.certificate].into_iter())
}

fn keep_or_write<'a>(
    stored: Store,
    wanted: &KeyStore,
    certificates: impl Iterator<Item = &'a Certificate>,
) -> Result<Store, Problem> {
    let certificates: Vec<u8> = certificates.flat_map(|certificate| &certificate.der).copied().collect();
    let seal = |content: &[u8], password: &str| sha256(&[content, password.as_bytes(), &certificates].concat());
    if stored.seal == seal(&stored.content, &stored.password) {
        return Ok(stored);
    }
    // Java opens no store whose password is anything but printable ASCII.
    let is_usable = !stored.password.is_empty() && stored.password.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    let password = if is_usable { stored.password } else { new_password()? };
    let writer = wanted.writer(&password).encryption_iterations(ITERATIONS).mac_iterations(ITERATIONS);
    let content = writer.write().map_err(failed)?;
    Ok(Store { seal: seal(&content, &password), content, password })
}

fn convert(certificate: &Certificate) -> Result<p12_keystore::Certificate, Problem> {
    p12_keystore::Certificate::from_der(&certificate.der).map_err(failed)
}
