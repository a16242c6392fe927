//! Keys, certificates and key stores. What to issue, and when, is decided in `security` and `user`.

mod certificate;
mod issue;
mod key;
pub(crate) mod store;
mod text;

use ring::rand::{SecureRandom, SystemRandom};

pub(crate) use certificate::{Certificate, completed, to_pem};
pub(crate) use issue::{Signer, Subject};
pub(crate) use key::Key;

use crate::{Problem, Reason};

pub(crate) const ORGANIZATION: &str = "io.klamm";

/// A key and the certificate that belongs to it.
pub(crate) struct Identity {
    pub key: Key,
    pub certificate: Certificate,
}

impl Identity {
    /// `None` unless the first of the certificates is the key's.
    pub fn parse(key: &str, certificates: &str) -> Option<Identity> {
        let (key, certificate) = (Key::parse(key).ok()?, Certificate::parse_all(certificates).into_iter().next()?);
        certificate.certifies(&key).then_some(Identity { key, certificate })
    }
}

pub(crate) fn new_password() -> Result<String, Problem> {
    Ok(hex::encode(random()?))
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes))
}

fn random() -> Result<[u8; 16], Problem> {
    let mut bytes = [0; 16];
    SystemRandom::new().fill(&mut bytes).map_err(|_| failed("the system gave no random numbers"))?;
    Ok(bytes)
}

fn failed(cause: impl std::fmt::Display) -> Problem {
    Reason::InvalidCertificate.because(format!("cannot issue a certificate: {cause}"))
}
