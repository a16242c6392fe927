//! The brokers' settings for authentication and authorization.

use super::listeners::{Authentication, OAuth};
use super::{Security, supplied};
use crate::build::CERTIFICATE_DIR;
use crate::model::Listener;
use crate::names::key;

const AUTHORIZER: &str = "org.apache.kafka.metadata.authorizer.StandardAuthorizer";

impl Security {
    /// As in `listener.security.protocol.map`.
    pub(crate) fn protocol(&self, listener: &Listener) -> &'static str {
        let authentication = self.listeners.get(&listener.name).and_then(|own| own.authentication.as_ref());
        match (matches!(authentication, Some(Authentication::Scram | Authentication::OAuth(_))), listener.tls) {
            (true, true) => "SASL_SSL",
            (true, false) => "SASL_PLAINTEXT",
            (false, true) => "SSL",
            (false, false) => "PLAINTEXT",
        }
    }

    /// The nodes and the operator are not among the super users. They are known by their listeners, which no
    /// client's name can imitate.
    pub(crate) fn authorization_properties(&self) -> Vec<(String, String)> {
        let Some(super_users) = &self.super_users else { return Vec::new() };
        let super_users: Vec<String> = super_users.iter().map(|name| format!("User:{name}")).collect();
        vec![
            ("authorizer.class.name".to_owned(), AUTHORIZER.to_owned()),
            ("super.users".to_owned(), super_users.join(";")),
        ]
    }

    pub(crate) fn listener_properties(&self, listener: &Listener) -> Vec<(String, String)> {
        let Some(own) = self.listeners.get(&listener.name) else { return Vec::new() };
        let mut properties = match &own.authentication {
            None => Vec::new(),
            Some(Authentication::Tls) => {
                vec![("ssl.client.auth", "required".to_owned()), ("ssl.truststore.location", path(key::CLIENTS_CA))]
            }
            Some(Authentication::Scram) => vec![("sasl.enabled.mechanisms", "SCRAM-SHA-512".to_owned())],
            Some(Authentication::OAuth(oauth)) => of_oauth(&listener.name, oauth),
        };
        if own.certificate.is_some() {
            properties.push(("ssl.keystore.location", path(&supplied::key_store(&listener.name))));
        }
        let prefix = format!("listener.name.{}", listener.broker_name().to_lowercase());
        properties.into_iter().map(|(name, value)| (format!("{prefix}.{name}"), value)).collect()
    }
}

fn of_oauth(listener: &str, oauth: &OAuth) -> Vec<(&'static str, String)> {
    let millis = |seconds: i32| (i64::from(seconds) * 1000).to_string();
    let if_unchecked = |expected: &Option<String>| expected.is_none().then(|| "true".to_owned());
    let trust = (!oauth.trusted.is_empty()).then(|| path(&supplied::oauth_trust_store(listener)));
    let properties = [
        ("sasl.enabled.mechanisms", Some("OAUTHBEARER".to_owned())),
        ("connections.max.reauth.ms", oauth.session_seconds.map(millis)),
        ("oauthbearer.sasl.oauthbearer.jwks.endpoint.url", Some(oauth.keys_url.clone())),
        ("oauthbearer.sasl.oauthbearer.jwks.endpoint.refresh.ms", Some(millis(oauth.refresh_seconds))),
        ("oauthbearer.sasl.oauthbearer.expected.issuer", oauth.issuer.clone()),
        ("oauthbearer.sasl.oauthbearer.expected.audience", oauth.audience.clone()),
        ("oauthbearer.sasl.oauthbearer.allow.unverified.issuer", if_unchecked(&oauth.issuer)),
        ("oauthbearer.sasl.oauthbearer.allow.unverified.audience", if_unchecked(&oauth.audience)),
        ("oauthbearer.sasl.oauthbearer.sub.claim.name", oauth.name_claim.clone()),
        ("oauthbearer.klamm.oauthbearer.truststore.location", trust),
    ];
    properties.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn path(file: &str) -> String {
    format!("{CERTIFICATE_DIR}/{file}")
}
