//! A JSON Web Key Set. Only public keys count, so neither `none` nor a shared secret can sign a token.

use ring::signature::{self, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm};
use serde_json::Value;

use super::{decode, object};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeySet(Vec<Key>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Key {
    id: Option<String>,
    algorithm: Option<String>,
    material: Material,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Material {
    Rsa { modulus: Vec<u8>, exponent: Vec<u8> },
    P256(Vec<u8>),
    P384(Vec<u8>),
    Ed25519(Vec<u8>),
}

impl KeySet {
    /// Leaves out keys of other kinds or for other uses. The set may be empty: an issuer can withdraw every key.
    pub fn parse(json: &[u8]) -> Result<KeySet, String> {
        let document: Value = serde_json::from_slice(json).map_err(|error| format!("it is not JSON: {error}"))?;
        let keys = document["keys"].as_array().ok_or("it has no list of `keys`")?;
        Ok(KeySet(keys.iter().filter_map(Key::parse).collect()))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Whether a newer set might accept a token that this one does not. One that names no key could have any.
    pub fn may_be_too_old_for(&self, token: &str) -> bool {
        let Some((signed, signature)) = token.rsplit_once('.') else { return false };
        let header = signed.split_once('.').and_then(|(header, _)| object(header));
        header.zip(decode(signature)).is_some_and(|(header, signature)| match header["kid"].is_string() {
            true => self.named_by(&header).next().is_none(),
            false => !signature.is_empty() && self.verify(&header, signed.as_bytes(), &signature).is_err(),
        })
    }

    pub(super) fn verify(&self, header: &Value, signed: &[u8], signature: &[u8]) -> Result<(), &'static str> {
        let algorithm = header["alg"].as_str().unwrap_or_default();
        self.named_by(header).next().ok_or("the token names a key that its issuer does not publish")?;
        match self.named_by(header).any(|key| key.has_signed(algorithm, signed, signature)) {
            true => Ok(()),
            false => Err("the token's signature is wrong"),
        }
    }

    fn named_by(&self, header: &Value) -> impl Iterator<Item = &Key> {
        self.0.iter().filter(|key| header["kid"].as_str().is_none_or(|id| key.id.as_deref() == Some(id)))
    }
}

impl Key {
    fn parse(key: &Value) -> Option<Key> {
        let text = |name| key[name].as_str();
        let bytes = |name| decode(text(name)?);
        // Some issuers write a sign byte, as Java's integers have one.
        let number = |name| Some(bytes(name)?.into_iter().skip_while(|&byte| byte == 0).collect::<Vec<u8>>());
        let point = |size: usize| {
            let padded = |name| number(name).and_then(|it| Some([vec![0; size.checked_sub(it.len())?], it].concat()));
            Some([vec![4], padded("x")?, padded("y")?].concat())
        };
        let material = match (text("use").unwrap_or("sig"), text("kty")?, text("crv")) {
            ("sig", "RSA", _) => Material::Rsa { modulus: number("n")?, exponent: number("e")? },
            ("sig", "EC", Some("P-256")) => Material::P256(point(32)?),
            ("sig", "EC", Some("P-384")) => Material::P384(point(48)?),
            ("sig", "OKP", Some("Ed25519")) => Material::Ed25519(bytes("x")?),
            _ => return None,
        };
        Some(Key { id: text("kid").map(str::to_owned), algorithm: text("alg").map(str::to_owned), material })
    }

    fn has_signed(&self, algorithm: &str, signed: &[u8], signature: &[u8]) -> bool {
        if self.algorithm.as_ref().is_some_and(|only| only != algorithm) {
            return false;
        }
        let on_curve = |scheme: &'static dyn VerificationAlgorithm, point| {
            UnparsedPublicKey::new(scheme, point).verify(signed, signature).is_ok()
        };
        match (&self.material, algorithm) {
            (Material::P256(point), "ES256") => on_curve(&signature::ECDSA_P256_SHA256_FIXED, point),
            (Material::P384(point), "ES384") => on_curve(&signature::ECDSA_P384_SHA384_FIXED, point),
            (Material::Ed25519(point), "EdDSA" | "Ed25519") => on_curve(&signature::ED25519, point),
            (Material::Rsa { modulus, exponent }, _) => {
                let scheme = match algorithm {
                    "RS256" => &signature::RSA_PKCS1_2048_8192_SHA256,
                    "RS384" => &signature::RSA_PKCS1_2048_8192_SHA384,
                    "RS512" => &signature::RSA_PKCS1_2048_8192_SHA512,
                    "PS256" => &signature::RSA_PSS_2048_8192_SHA256,
                    "PS384" => &signature::RSA_PSS_2048_8192_SHA384,
                    "PS512" => &signature::RSA_PSS_2048_8192_SHA512,
                    _ => return false,
                };
                RsaPublicKeyComponents { n: modulus, e: exponent }.verify(scheme, signed, signature).is_ok()
            }
            _ => false,
        }
    }
}
