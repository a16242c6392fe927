//! OAUTHBEARER, RFC 7628.

use super::{Identity, Realm, Refusal, Step, split_header};

pub(super) const INVALID_TOKEN: &str = r#"{"status":"invalid_token"}"#;

/// The token in a client's first message. Extensions are ignored, as by Kafka's own validator.
pub fn token_in(message: &[u8]) -> Option<&str> {
    let (_, pairs) = split_header(str::from_utf8(message).ok()?)?;
    let pairs = pairs.strip_prefix('\x01')?.strip_suffix("\x01\x01")?;
    let (scheme, token) = pairs.split('\x01').find_map(|pair| pair.strip_prefix("auth="))?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim_start())
}

pub(super) fn check(message: &str, realm: &Realm) -> Result<Step, Refusal> {
    let ((acting, _), token) = split_header(message).zip(token_in(message.as_bytes())).ok_or(Refusal::MALFORMED)?;
    let verified = realm.tokens.map_or(Err("no keys are set up"), |(rules, keys)| rules.verify(token, keys, realm.now));
    match verified {
        Err(cause) => Ok(Step::Refusing(INVALID_TOKEN.into(), Refusal { user: None, cause })),
        Ok(token) if acting.is_some_and(|acting| !acting.is_empty() && acting != token.user) => {
            Err(Refusal::of(&token.user, Refusal::IMPERSONATION))
        }
        Ok(token) => {
            Ok(Step::Done(Vec::new(), Identity { user: token.user, scram_id: None, expires: Some(token.expires) }))
        }
    }
}
