//! How a listener checks access tokens.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use klamm_auth::oauth::TokenRules;
use klamm_types::Address;

use super::sasl::Scope;
use super::{ConfigError, Source, Store, TlsConfig, tls};

const URL: &str = "sasl.oauthbearer.jwks.endpoint.url";
const TRUSTSTORE: &str = "klamm.oauthbearer.truststore.location";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OAuthConfig {
    pub rules: TokenRules,
    pub keys: KeySource,
    pub refresh: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeySource {
    File(PathBuf),
    Web { address: Address, authority: String, path: String, tls: Option<Box<TlsConfig>> },
}

pub(super) fn read(scope: Scope) -> Result<OAuthConfig, ConfigError> {
    let (values, name) = (scope.values, |name: &str| scope.property(&format!("sasl.oauthbearer.{name}")));
    let url =
        scope.given(URL).ok_or_else(|| scope.lacks(URL, "the issuer's keys, as Klamm takes no unsigned tokens"))?;
    let rules = TokenRules {
        issuer: values.given(&name("expected.issuer")).map(str::to_owned),
        audiences: values.list(&name("expected.audience")).into_iter().map(str::to_owned).collect(),
        user_claim: values.text(&name("sub.claim.name")).to_owned(),
        clock_skew: values.seconds(&name("clock.skew.seconds"))?,
    };
    for (claim, is_checked) in [("issuer", rules.issuer.is_some()), ("audience", !rules.audiences.is_empty())] {
        let consent = format!("sasl.oauthbearer.allow.unverified.{claim}");
        if !is_checked && !values.flag(&scope.property(&consent)) {
            let what = format!("the {claim} that a token must name, unless {consent}=true");
            return Err(scope.lacks(&format!("sasl.oauthbearer.expected.{claim}"), &what));
        }
    }
    let keys =
        source(scope, url).ok_or_else(|| scope.error(URL, "is not an http, https or file URL without a login"))?;
    Ok(OAuthConfig { rules, keys, refresh: values.millis(&name("jwks.endpoint.refresh.ms"))? })
}

fn source(scope: Scope, url: &str) -> Option<KeySource> {
    let (scheme, rest) = url.split_once(':')?;
    let port = match scheme.to_ascii_lowercase().as_str() {
        "file" => return Some(KeySource::File(rest.strip_prefix("//").unwrap_or(rest).into())),
        "http" => 80,
        "https" => 443,
        _ => return None,
    };
    let rest = rest.strip_prefix("//").filter(|rest| rest.bytes().all(|byte| byte.is_ascii_graphic()))?;
    let rest = rest.split('#').next()?;
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let has_port = !authority.ends_with(']') && authority.contains(':');
    let address: Address = if has_port { authority.parse() } else { format!("{authority}:{port}").parse() }.ok()?;
    let property = scope.property(TRUSTSTORE);
    let authorities = Store { source: Source::File(scope.values.text(&property).into()), property, password: None };
    (!address.host.is_empty() && !authority.contains('@')).then(|| KeySource::Web {
        address,
        authority: authority.to_owned(),
        path: format!("/{}", path.strip_prefix('/').unwrap_or(path)),
        tls: (port == 443).then(|| Box::new(tls::trusting(authorities))),
    })
}

/// Without the query, which may hold a secret.
impl fmt::Display for KeySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            KeySource::File(path) => path.display().fmt(f),
            KeySource::Web { authority, path, .. } => {
                write!(f, "{authority}{}", path.split('?').next().unwrap_or(path))
            }
        }
    }
}
