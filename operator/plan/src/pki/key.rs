//! Private keys. New ones are ECDSA on P-256, since ring can sign with an RSA key but cannot make one.

use rcgen::KeyPair;

use super::der::{self, OCTET_STRING, SEQUENCE};
use super::failed;
use crate::Problem;

const VERSION: &[u8] = &[0x02, 1, 0];
const NULL: &[u8] = &[0x05, 0];
const RSA: &[u8] = &[0x06, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 1, 1];
const ELLIPTIC_CURVE: &[u8] = &[0x06, 7, 0x2a, 0x86, 0x48, 0xce, 0x3d, 2, 1];
const P256: &[u8] = &[0x06, 8, 0x2a, 0x86, 0x48, 0xce, 0x3d, 3, 1, 7];
const P384: &[u8] = &[0x06, 5, 0x2b, 0x81, 4, 0, 0x22];

/// It has no `Debug`, so that it cannot end up in a message.
pub(crate) struct Key(pub(super) KeyPair);

impl Key {
    pub fn generate() -> Result<Key, Problem> {
        KeyPair::generate().map(Key).map_err(failed)
    }

    /// The first key in PEM text, as PKCS#8, PKCS#1 or SEC1. An error continues a sentence about the text.
    pub fn parse(text: &str) -> Result<Key, &'static str> {
        let section = der::from_pem(text).into_iter().find(|section| section.label.ends_with("PRIVATE KEY"));
        let der::Section { label, content, .. } = section.ok_or("holds no private key in PEM")?;
        if label.starts_with("ENCRYPTED") || text.contains("Proc-Type:") {
            return Err("holds an encrypted key");
        }
        let content = content.ok_or("holds a key that is not base64")?;
        let wrapped = |algorithm: &[&[u8]]| {
            let parts = [VERSION, &der::element(SEQUENCE, algorithm), &der::element(OCTET_STRING, &[&content])];
            der::element(SEQUENCE, &parts)
        };
        let candidates = match label.as_str() {
            "RSA PRIVATE KEY" => vec![wrapped(&[RSA, NULL])],
            "EC PRIVATE KEY" => vec![wrapped(&[ELLIPTIC_CURVE, P256]), wrapped(&[ELLIPTIC_CURVE, P384])],
            _ => vec![content.clone()],
        };
        let pair = candidates.into_iter().find_map(|pkcs8| KeyPair::try_from(pkcs8).ok());
        pair.map(Key).ok_or("holds a key that is not RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519")
    }

    /// As PKCS#8.
    pub fn to_pem(&self) -> String {
        der::to_pem("PRIVATE KEY", self.0.serialized_der())
    }
}
