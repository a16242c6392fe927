//! A JSON Web Key Set. Only public keys count, so neither `none` nor a shared secret can sign a token.

use ring::signature::{self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm};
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

#[derive(Clone, Copy)]
enum Scheme {
    Rsa(&'static RsaParameters),
    P256,
    P384,
    Ed25519,
}

impl Scheme {
    fn of(header: &Value) -> Option<Scheme> {
        Some(match header["alg"].as_str()? {
            "RS256" => Scheme::Rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
            "RS384" => Scheme::Rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
            "RS512" => Scheme::Rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
            "PS256" => Scheme::Rsa(&signature::RSA_PSS_2048_8192_SHA256),
            "PS384" => Scheme::Rsa(&signature::RSA_PSS_2048_8192_SHA384),
            "PS512" => Scheme::Rsa(&signature::RSA_PSS_2048_8192_SHA512),
            "ES256" => Scheme::P256,
            "ES384" => Scheme::P384,
            "EdDSA" | "Ed25519" => Scheme::Ed25519,
            _ => return None,
        })
    }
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
        let header = header.filter(|header| Scheme::of(header).is_some());
        header.zip(decode(signature)).is_some_and(|(header, signature)| match header["kid"].is_string() {
            true => self.named_by(&header).next().is_none(),
            false => !signature.is_empty() && self.verify(&header, signed.as_bytes(), &signature).is_err(),
        })
    }

    pub(super) fn verify(&self, header: &Value, signed: &[u8], signature: &[u8]) -> Result<(), &'static str> {
        let scheme = Scheme::of(header).ok_or("the token's algorithm is not supported")?;
        self.named_by(header).next().ok_or("the token names a key that its issuer does not publish")?;
        let allows = |key: &&Key| key.algorithm.as_ref().is_none_or(|only| header["alg"] == *only);
        let mut keys = self.named_by(header).filter(allows).peekable();
        keys.peek().ok_or("the token's key is published for another algorithm")?;
        match keys.any(|key| key.has_signed(scheme, signed, signature)) {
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
        if key["key_ops"].as_array().is_some_and(|operations| !operations.iter().any(|it| it == "verify")) {
            return None;
        }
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

    fn has_signed(&self, scheme: Scheme, signed: &[u8], signature: &[u8]) -> bool {
        let on_curve = |curve: &'static dyn VerificationAlgorithm, point| {
            UnparsedPublicKey::new(curve, point).verify(signed, signature).is_ok()
        };
        match (&self.material, scheme) {
            (Material::P256(point), Scheme::P256) => on_curve(&signature::ECDSA_P256_SHA256_FIXED, point),
            (Material::P384(point), Scheme::P384) => on_curve(&signature::ECDSA_P384_SHA384_FIXED, point),
            (Material::Ed25519(point), Scheme::Ed25519) => on_curve(&signature::ED25519, point),
            (Material::Rsa { modulus, exponent }, Scheme::Rsa(parameters)) => {
                RsaPublicKeyComponents { n: modulus, e: exponent }.verify(parameters, signed, signature).is_ok()
            }
            _ => false,
        }
    }
}
