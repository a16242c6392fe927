//! Choosing one of a Kafka's listeners.

use klamm_api::{KafkaSpec, KafkaStatus};

use crate::failure::Failure;
use crate::kubernetes::Cluster;

#[derive(Clone, Debug, Default)]
pub struct Listener {
    pub name: String,
    pub port: u16,
    /// Its `authentication.type`.
    pub authentication: Option<String>,
    /// `None` until the operator has published an address.
    pub bootstrap: Option<String>,
    /// In PEM, if it has TLS: the cluster CA, or the chain of its own certificate.
    pub trust: Option<String>,
    pub has_own_certificate: bool,
}

pub fn of(cluster: &Cluster) -> Result<Vec<Listener>, Failure> {
    Ok(joined(cluster.spec()?, &cluster.status()))
}

fn joined(spec: KafkaSpec, status: &KafkaStatus) -> Vec<Listener> {
    let listener = |listener: klamm_api::Listener| {
        let published = status.listeners.iter().flatten().find(|published| published.name == listener.name);
        let certificates = published.and_then(|published| published.certificates.as_ref());
        let own = listener.configuration.and_then(|configuration| configuration.broker_cert_chain_and_key);
        Listener {
            port: u16::try_from(listener.port).unwrap_or_default(),
            authentication: listener.authentication.map(|authentication| authentication.kind),
            // Without certificates to trust, a listener that has just been given TLS must not pass for a plain one.
            bootstrap: published
                .filter(|_| listener.tls == certificates.is_some())
                .map(|published| published.bootstrap_servers.clone()),
            trust: certificates.map(|certificates| certificates.concat()),
            has_own_certificate: own.is_some(),
            name: listener.name,
        }
    };
    spec.kafka.listeners.into_iter().map(listener).collect()
}

/// The listener of that name, or else the first that has this kind of authentication, with TLS if any has.
pub fn choose<'a>(
    listeners: &'a [Listener],
    name: Option<&str>,
    authentication: Option<&str>,
) -> Result<&'a Listener, Failure> {
    let words =
        |kind: Option<&str>| kind.map_or("no authentication".to_owned(), |kind| format!("{kind} authentication"));
    let fits = |listener: &&Listener| listener.authentication.as_deref() == authentication;
    let chosen = match name {
        Some(name) => listeners.iter().find(|listener| listener.name == name).ok_or_else(|| {
            let names: Vec<&str> = listeners.iter().map(|listener| listener.name.as_str()).collect();
            format!("the Kafka has no listener {name}, only {}", names.join(", "))
        }),
        None => {
            let rank = |listener: &&Listener| (listener.bootstrap.is_none(), listener.trust.is_none());
            let best = listeners.iter().filter(fits).min_by_key(rank);
            best.ok_or_else(|| format!("the Kafka has no listener with {}", words(authentication)))
        }
    };
    let chosen = chosen.map_err(Failure::Final)?;
    let name = &chosen.name;
    if !fits(&chosen) {
        let (has, needed) = (words(chosen.authentication.as_deref()), words(authentication));
        return Err(Failure::Final(format!("listener {name} has {has}, and this identity needs one with {needed}")));
    }
    if chosen.bootstrap.is_none() {
        return Err(Failure::Final(format!("listener {name} has no address yet; see kubectl klamm status")));
    }
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn listeners() -> Vec<Listener> {
        let scram = json!({ "type": "scram-sha-512" });
        let spec = json!({ "kafka": { "listeners": [
            { "name": "plain", "port": 9092, "type": "internal", "tls": false, "authentication": scram },
            { "name": "pending", "port": 9093, "type": "loadbalancer", "tls": true, "authentication": scram },
            { "name": "secure", "port": 9094, "type": "internal", "tls": true, "authentication": scram },
            { "name": "changing", "port": 9095, "type": "internal", "tls": true },
        ]}});
        let status = json!({ "listeners": [
            { "name": "plain", "addresses": [], "bootstrapServers": "b:9092" },
            { "name": "secure", "addresses": [], "bootstrapServers": "b:9094", "certificates": ["pem"] },
            { "name": "changing", "addresses": [], "bootstrapServers": "b:9095" },
        ]});
        joined(from_value(spec).unwrap(), &from_value(status).unwrap())
    }

    #[test]
    fn a_listener_must_take_the_identity_and_have_an_address_and_tls_is_preferred() {
        let (listeners, scram) = (listeners(), Some("scram-sha-512"));
        for (name, authentication, expected) in [
            (None, scram, "secure"),
            (Some("plain"), scram, "plain"),
            (Some("pending"), scram, "listener pending has no address yet"),
            (Some("x"), scram, "the Kafka has no listener x, only plain, pending, secure, changing"),
            (None, Some("tls"), "the Kafka has no listener with tls authentication"),
            (
                Some("plain"),
                None,
                "listener plain has scram-sha-512 authentication, and this identity needs one with no",
            ),
            (None, None, "listener changing has no address yet"),
        ] {
            let chosen = choose(&listeners, name, authentication);
            let said = chosen.map_or_else(|failure| failure.to_string(), |listener| listener.name.clone());
            assert!(said.starts_with(expected), "{said}");
        }
    }
}
