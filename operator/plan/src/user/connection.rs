//! Where the cluster is and how to know it, for a user who can read nothing in the Kafka's namespace.

use klamm_api::{DynamicObject, KafkaSpec, KafkaStatus, ListenerStatus, ListenerType, status_of};

use super::spec::Login;
use super::{Realm, WantedUser};
use crate::names::{key, mark};
use crate::pki::store::{self, Store};
use crate::pki::{Certificate, to_pem};
use crate::secret::{self, Entries};
use crate::{Problem, Reason};

/// A listener on which users log in.
pub(super) struct Door {
    /// The type of its authentication.
    login: String,
    is_internal: bool,
    has_tls: bool,
    /// `None` until it has an address.
    status: Option<ListenerStatus>,
}

pub(super) struct Connection {
    pub entries: Entries,
    /// Of the trust store, if there is one.
    pub seal: Option<String>,
}

impl Door {
    fn protocol(&self) -> &'static str {
        match (self.login.as_str(), self.has_tls) {
            ("tls", _) => "SSL",
            (_, true) => "SASL_SSL",
            (_, false) => "SASL_PLAINTEXT",
        }
    }
}

/// In the order of preference.
pub(super) fn doors(spec: &KafkaSpec, kafka: &DynamicObject) -> Vec<Door> {
    let statuses = status_of::<KafkaStatus>(kafka).listeners.unwrap_or_default();
    let doors = spec.kafka.listeners.iter().filter_map(|listener| {
        Some(Door {
            login: listener.authentication.as_ref()?.kind.clone(),
            is_internal: listener.kind == ListenerType::Internal,
            has_tls: listener.tls,
            status: statuses.iter().find(|status| status.name == listener.name).cloned(),
        })
    });
    let mut doors: Vec<Door> = doors.collect();
    doors.sort_by_key(|door| (!door.is_internal, !door.has_tls));
    doors
}

pub(super) fn is_key(name: &str) -> bool {
    let fixed = [key::TRUST, key::TRUST_STORE, key::TRUST_STORE_PASSWORD];
    fixed.contains(&name) || name.starts_with(key::BOOTSTRAP) || name.starts_with(key::PROTOCOL)
}

/// The certificates are those of the Kafka's status, which has the old CA beside the new for as long as a rotation lasts.
pub(super) fn connection(
    realm: &Realm,
    user: &WantedUser,
    stored: Option<&DynamicObject>,
) -> Result<Connection, Problem> {
    let login = match user.login {
        Login::Tls(_) | Login::TlsExternal => "tls",
        Login::Scram(_) => "scram-sha-512",
        Login::Other => "oauth",
    };
    let doors: Vec<&Door> = realm.doors.iter().filter(|door| door.login == login).collect();
    let Some(first) = doors.first() else {
        let message = format!("Kafka {} has no listener with authentication of the type {login}", realm.names);
        return Err(Reason::NotSupported.because(message));
    };
    let waiting = || Reason::ClusterNotReady.because(format!("waiting for the address of Kafka {}", realm.names));
    let bootstrap = first.status.as_ref().ok_or_else(waiting)?.bootstrap_servers.clone();
    let mut entries = Entries::from([
        (key::BOOTSTRAP.to_owned(), bootstrap.into_bytes()),
        (key::PROTOCOL.to_owned(), first.protocol().into()),
    ]);
    let mut trusted = Vec::new();
    for (door, status) in doors.iter().filter_map(|door| Some((door, door.status.as_ref()?))) {
        entries.insert(format!("{}.{}", key::BOOTSTRAP, status.name), status.bootstrap_servers.clone().into_bytes());
        entries.insert(format!("{}.{}", key::PROTOCOL, status.name), door.protocol().into());
        for certificate in status.certificates.iter().flatten().flat_map(|text| Certificate::parse_all(text)) {
            if !trusted.contains(&certificate) {
                trusted.push(certificate);
            }
        }
    }
    if trusted.is_empty() {
        return Ok(Connection { entries, seal: None });
    }
    let seal = stored.and_then(|stored| realm.group.annotation(&stored.metadata, mark::TRUST_STORE_SEAL));
    let before = secret::store(&realm.group, stored, (key::TRUST_STORE, key::TRUST_STORE_PASSWORD));
    let listed: Vec<_> = trusted.iter().enumerate().map(|(place, one)| (format!("ca-{place}"), one)).collect();
    let store = store::of_trusted(Store { seal: seal.unwrap_or_default().to_owned(), ..before }, &listed)?;
    entries.extend([
        (key::TRUST.to_owned(), to_pem(&trusted).into_bytes()),
        (key::TRUST_STORE.to_owned(), store.content),
        (key::TRUST_STORE_PASSWORD.to_owned(), store.password.into_bytes()),
    ]);
    Ok(Connection { entries, seal: Some(store.seal) })
}
