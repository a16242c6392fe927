//! A listener's `authentication` and `brokerCertChainAndKey`.

use std::collections::BTreeMap;

use klamm_api::strimzi::{Fate, fate};
use klamm_api::{KafkaSpec, Kind, Listener, ListenerAuthentication, SecretKeyPair, TrustedCertificates};
use serde_json::{Value, json};

use super::settings::{Findings, invalid};
use crate::Problem;

/// Strimzi's `oauth` switches, each in the position that says what the brokers do anyway.
const OAUTH_FIXED: &[(&str, bool)] = &[
    ("accessTokenIsJwt", true),
    ("checkAccessTokenType", false),
    ("disableTlsHostnameVerification", false),
    ("enableOauthBearer", true),
    ("enablePlain", false),
    ("jwksIgnoreKeyUse", false),
];

#[derive(Clone, Debug)]
pub(super) struct ListenerSecurity {
    pub authentication: Option<Authentication>,
    /// Instead of the node's own.
    pub certificate: Option<SecretKeyPair>,
}

#[derive(Clone, Debug)]
pub(super) enum Authentication {
    Tls,
    Scram,
    OAuth(OAuth),
}

#[derive(Clone, Debug)]
pub(super) struct OAuth {
    pub keys_url: String,
    pub refresh_seconds: i32,
    pub trusted: Vec<TrustedCertificates>,
    pub issuer: Option<String>,
    pub audience: Option<String>,
    pub name_claim: Option<String>,
    pub session_seconds: Option<i32>,
}

pub(super) fn of(spec: &KafkaSpec, findings: &mut Findings) -> Result<BTreeMap<String, ListenerSecurity>, Problem> {
    let mut listeners = BTreeMap::new();
    for listener in &spec.kafka.listeners {
        let path = format!("spec.kafka.listeners[{}]", listener.name);
        let authentication = match &listener.authentication {
            Some(given) => authentication(&format!("{path}.authentication"), given, findings)?,
            None => None,
        };
        let certificate = own_certificate(listener).cloned();
        if !listener.tls && matches!(authentication, Some(Authentication::Tls)) {
            return Err(invalid(format!("{path}: authentication of type tls needs `tls: true`")));
        }
        if !listener.tls && certificate.is_some() {
            return Err(invalid(format!("{path}: brokerCertChainAndKey needs `tls: true`")));
        }
        listeners.insert(listener.name.clone(), ListenerSecurity { authentication, certificate });
    }
    Ok(listeners)
}

/// The Secrets that the listeners name.
pub(super) fn secrets(spec: &KafkaSpec) -> Vec<String> {
    let mut names = Vec::new();
    for listener in &spec.kafka.listeners {
        let trusted = listener.authentication.iter().flat_map(|given| given.tls_trusted_certificates.iter().flatten());
        names.extend(trusted.map(|source| source.secret_name.clone()));
        names.extend(own_certificate(listener).map(|source| source.secret_name.clone()));
    }
    names
}

pub(super) fn own_certificate(listener: &Listener) -> Option<&SecretKeyPair> {
    listener.configuration.as_ref()?.broker_cert_chain_and_key.as_ref()
}

/// `None` for a type that `findings` now names, and for which the whole cluster is refused.
fn authentication(
    path: &str,
    given: &ListenerAuthentication,
    findings: &mut Findings,
) -> Result<Option<Authentication>, Problem> {
    let without_fields = |authentication| {
        let fields = json!(given);
        match fields.as_object().into_iter().flatten().find(|(field, value)| *field != "type" && !value.is_null()) {
            Some((field, _)) => Err(invalid(format!("{path}.{field} is no field of the type {}", given.kind))),
            None => Ok(Some(authentication)),
        }
    };
    match given.kind.as_str() {
        "tls" => without_fields(Authentication::Tls),
        "scram-sha-512" => without_fields(Authentication::Scram),
        "oauth" => {
            let known = findings.unsupported.len();
            given.others.0.iter().for_each(|(field, value)| sort_out(path, (field, value), findings));
            // One that asks for introspection has no key set, and should hear of the former.
            let is_supported = findings.unsupported.len() == known;
            is_supported.then(|| oauth(path, given).map(Authentication::OAuth)).transpose()
        }
        other => {
            findings.unsupported.push(format!("{path}.type: {other}"));
            Ok(None)
        }
    }
}

fn sort_out(path: &str, (field, value): (&str, &Value), findings: &mut Findings) {
    if fate(Kind::Kafka, &format!("kafka.listeners.authentication.{field}")) == Some(Fate::NoEffect) {
        findings.without_effect.push(format!("{path}.{field}"));
    } else if !value.is_null() && !OAUTH_FIXED.iter().any(|(fixed, position)| *fixed == field && value == position) {
        findings.unsupported.push(format!("{path}.{field}"));
    }
}

fn oauth(path: &str, given: &ListenerAuthentication) -> Result<OAuth, Problem> {
    let refuse = |problem: &str| invalid(format!("{path}: {problem}"));
    // The brokers take a blank setting for none, and would then check nothing.
    let filled = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
    let keys_url = filled(&given.jwks_endpoint_uri).unwrap_or_default();
    let trusted = given.tls_trusted_certificates.clone().unwrap_or_default();
    match keys_url.split_once("://") {
        Some(("https", _)) if trusted.is_empty() => {
            return Err(refuse("an https jwksEndpointUri needs tlsTrustedCertificates, since the image trusts no CA"));
        }
        Some(("http" | "https", _)) => {}
        _ => return Err(refuse("jwksEndpointUri must be an http or https address")),
    }
    if trusted.iter().any(|source| source.certificate.is_some() == source.pattern.is_some()) {
        return Err(refuse("each of tlsTrustedCertificates needs either certificate or pattern"));
    }
    let issuer = filled(&given.valid_issuer_uri);
    if issuer.is_none() && given.check_issuer != Some(false) {
        return Err(refuse("validIssuerUri is required unless checkIssuer is false"));
    }
    let audience = filled(&given.client_id).filter(|id| !id.contains(','));
    if audience.is_none() && given.check_audience == Some(true) {
        return Err(refuse("checkAudience needs a clientId, without a comma"));
    }
    let name_claim = filled(&given.user_name_claim);
    if name_claim.as_ref().is_some_and(|claim| claim.starts_with('[')) {
        return Err(refuse("userNameClaim must name a claim at the top of the token, and cannot be a path"));
    }
    Ok(OAuth {
        keys_url,
        refresh_seconds: given.jwks_refresh_seconds.unwrap_or(300),
        trusted,
        issuer: issuer.filter(|_| given.check_issuer != Some(false)),
        audience: audience.filter(|_| given.check_audience == Some(true)),
        name_claim,
        session_seconds: given.max_seconds_without_reauthentication,
    })
}
