//! Access tokens: JWTs, checked against their issuer's published keys.

mod keys;

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
pub use keys::KeySet;
use klamm_types::Timestamp;
use serde_json::Value;

const MALFORMED: &str = "the token is not a signed JWT";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenRules {
    pub issuer: Option<String>,
    /// A token must name one of them, unless there are none.
    pub audiences: Vec<String>,
    pub user_claim: String,
    pub clock_skew: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub user: String,
    /// When the token is no longer accepted, so with the clock skew.
    pub expires: Timestamp,
}

impl TokenRules {
    /// The error is for the log, and quotes nothing from the token.
    pub fn verify(&self, token: &str, keys: &KeySet, now: Timestamp) -> Result<Token, &'static str> {
        let (signed, signature) = token.rsplit_once('.').ok_or(MALFORMED)?;
        let (header, claims) = signed.split_once('.').ok_or(MALFORMED)?;
        let (header, signature) = object(header).zip(decode(signature)).ok_or(MALFORMED)?;
        if !header["crit"].is_null() {
            return Err("the token has a critical header that Klamm does not know");
        }
        keys.verify(&header, signed.as_bytes(), &signature)?;
        self.check(&object(claims).ok_or(MALFORMED)?, now)
    }

    fn check(&self, claims: &Value, now: Timestamp) -> Result<Token, &'static str> {
        let skew = self.clock_skew.as_secs_f64();
        let time = |name, slack| claims[name].as_f64().map(|seconds| Timestamp(((seconds + slack) * 1000.0) as i64));
        let expires = time("exp", skew).ok_or("the token has no expiry")?;
        if expires <= now {
            return Err("the token has expired");
        }
        if !claims["nbf"].is_null() && time("nbf", -skew).is_none_or(|from| from > now) {
            return Err("the token is not valid yet");
        }
        if self.issuer.as_ref().is_some_and(|issuer| claims["iss"] != *issuer) {
            return Err("the token has another issuer");
        }
        let named = claims["aud"].as_array().map_or(std::slice::from_ref(&claims["aud"]), Vec::as_slice);
        if !self.audiences.is_empty() && !self.audiences.iter().any(|ours| named.iter().any(|it| it == ours)) {
            return Err("the token is for another audience");
        }
        let user = claims[&self.user_claim].as_str().map(str::trim).filter(|user| !user.is_empty());
        Ok(Token { user: user.ok_or("the token lacks the claim that names its user")?.to_owned(), expires })
    }
}

fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok()
}

fn object(text: &str) -> Option<Value> {
    serde_json::from_slice(&decode(text)?).ok().filter(Value::is_object)
}
