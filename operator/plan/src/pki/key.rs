//! Private keys. New ones are ECDSA on P-256, since ring can sign with an RSA key but cannot make one.

use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256};
use yasna::models::ObjectIdentifier;

use super::{failed, text};
use crate::Problem;

const RSA: &[u64] = &[1, 2, 840, 113_549, 1, 1, 1];
const ELLIPTIC_CURVE: &[u64] = &[1, 2, 840, 10_045, 2, 1];
const P256: &[u64] = &[1, 2, 840, 10_045, 3, 1, 7];
const P384: &[u64] = &[1, 3, 132, 0, 34];

/// It has no `Debug`, so that it cannot end up in a message.
pub(crate) struct Key(pub(super) KeyPair);

impl Key {
    pub fn generate() -> Result<Key, Problem> {
        // rcgen's default is P-384, whose signatures cost many times as much in each TLS handshake.
        KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).map(Key).map_err(failed)
    }

    /// The first key in PEM text, as PKCS#8, PKCS#1 or SEC1. An error continues a sentence about the text.
    pub fn parse(text: &str) -> Result<Key, &'static str> {
        let section = text::sections(text).into_iter().find(|section| section.label.ends_with("PRIVATE KEY"));
        let text::Section { label, content, .. } = section.ok_or("holds no private key in PEM")?;
        if label.starts_with("ENCRYPTED") || text.contains("Proc-Type:") {
            return Err("holds an encrypted key");
        }
        let content = content.ok_or("holds a key that is not base64")?;
        let candidates = match label.as_str() {
            "RSA PRIVATE KEY" => vec![pkcs8(RSA, None, &content)],
            "EC PRIVATE KEY" => [P256, P384].map(|curve| pkcs8(ELLIPTIC_CURVE, Some(curve), &content)).into(),
            _ => vec![content],
        };
        let pair = candidates.into_iter().find_map(|der| KeyPair::try_from(der).ok());
        pair.map(Key).ok_or("holds a key that is not RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519")
    }

    /// As PKCS#8.
    pub fn to_pem(&self) -> String {
        text::encode("PRIVATE KEY", self.0.serialized_der())
    }
}

/// ring reads a key in no other form.
fn pkcs8(algorithm: &[u64], curve: Option<&[u64]>, key: &[u8]) -> Vec<u8> {
    yasna::construct_der(|der| {
        der.write_sequence(|fields| {
            fields.next().write_u8(0);
            fields.next().write_sequence(|identifier| {
                identifier.next().write_oid(&ObjectIdentifier::from_slice(algorithm));
                match curve {
                    Some(curve) => identifier.next().write_oid(&ObjectIdentifier::from_slice(curve)),
                    None => identifier.next().write_null(),
                }
            });
            fields.next().write_bytes(key);
        });
    })
}
