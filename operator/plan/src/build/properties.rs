//! Each node's `server.properties`.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Builder, CERTIFICATE_DIR, CONFIG_DIR, DATA_DIR, Object, hash};
use crate::ObjectKind;
use crate::model::{NodeId, Pool, Volume};
use crate::names::{CONTROL_PORT, HTTP_PORT, REPLICATION_PORT, key};

const CONTROL: &str = "CONTROLPLANE-9090";
const REPLICATION: &str = "REPLICATION-9091";

type Properties = BTreeMap<String, String>;

pub(super) fn path(node: &str) -> String {
    format!("{CONFIG_DIR}/{node}.properties")
}

impl Builder<'_> {
    pub(super) fn config_map(&self, pool: &Pool) -> Object {
        let brokers = self.cluster.nodes().filter(|(pool, _)| pool.roles.is_broker()).count();
        let file = |node| {
            let mut properties = self.properties(pool, node);
            // A broker cannot know how many others are coming. This is read once, so no pod restarts for it.
            properties.entry("offsets.topic.replication.factor".to_owned()).or_insert(brokers.min(3).to_string());
            (format!("{node}.properties"), format(&properties))
        };
        let files: BTreeMap<_, _> = pool.ids().map(file).collect();
        self.object(ObjectKind::ConfigMap, self.cluster.names.config_map(&pool.name), json!({ "data": files }))
    }

    /// The first node stands for all, so that adding a node restarts no other.
    pub(super) fn configuration_hash(&self, pool: &Pool) -> String {
        hash(&json!(self.properties(pool, pool.first_id)))
    }

    fn properties(&self, pool: &Pool, node: NodeId) -> Properties {
        let names = &self.cluster.names;
        let voter =
            |(pool, id): (&Pool, _)| format!("{id}@{}:{CONTROL_PORT}", names.pod_host(&names.pod(&pool.name, id)));
        // Below the mount, which may hold a `lost+found`.
        let log_dir = |volume: &Volume| format!("{DATA_DIR}/{}/kafka-log{node}", volume.name);
        let own = [
            ("node.id", node.to_string()),
            ("process.roles", pool.roles.to_string()),
            ("controller.quorum.voters", list(self.cluster.voters().map(voter))),
            ("controller.listener.names", CONTROL.to_owned()),
            ("log.dirs", list(pool.volumes.iter().map(log_dir))),
            ("metadata.log.dir", list(pool.volumes.iter().filter(|volume| volume.holds_metadata).map(log_dir))),
            ("klamm.http.listener", format!(":{HTTP_PORT}")),
            ("ssl.keystore.type", "PEM".to_owned()),
            ("ssl.keystore.location", format!("{CERTIFICATE_DIR}/{node}.pem")),
            ("ssl.truststore.type", "PEM".to_owned()),
            ("ssl.truststore.location", format!("{CERTIFICATE_DIR}/{}", key::CA_CERTIFICATE)),
        ];
        let mut properties = self.cluster.settings.clone();
        properties.extend(own.map(|(name, value)| (name.to_owned(), value)));
        properties.extend(self.listeners(pool, node));
        properties
    }

    fn listeners(&self, pool: &Pool, node: NodeId) -> Properties {
        let host = self.cluster.names.pod_host(&self.cluster.names.pod(&pool.name, node));
        let mut properties = Properties::new();
        let mut between_nodes = Vec::new();
        let mut bound = Vec::new();
        let mut protocols = vec![format!("{CONTROL}:SSL")];
        if pool.roles.is_controller() {
            between_nodes.push(CONTROL);
            bound.push(format!("{CONTROL}://:{CONTROL_PORT}"));
        }
        if pool.roles.is_broker() {
            between_nodes.push(REPLICATION);
            let clients = self.cluster.listeners.iter();
            let clients = clients.map(|listener| (listener.broker_name(), listener.port, listener.tls));
            let mut advertised = Vec::new();
            for (name, port, tls) in
                [(REPLICATION.to_owned(), REPLICATION_PORT.into(), true)].into_iter().chain(clients)
            {
                bound.push(format!("{name}://:{port}"));
                advertised.push(format!("{name}://{host}:{port}"));
                protocols.push(format!("{name}:{}", if tls { "SSL" } else { "PLAINTEXT" }));
            }
            properties.insert("advertised.listeners".to_owned(), list(advertised));
            properties.insert("inter.broker.listener.name".to_owned(), REPLICATION.to_owned());
        }
        for name in between_nodes {
            properties.insert(format!("listener.name.{}.ssl.client.auth", name.to_lowercase()), "required".to_owned());
        }
        properties.insert("listeners".to_owned(), list(bound));
        properties.insert("listener.security.protocol.map".to_owned(), list(protocols));
        properties
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(",")
}

/// Escaped, so that a line break in a user's value cannot start a setting of its own.
fn format(properties: &Properties) -> String {
    let escape = |text: &str, also: &str| -> String {
        let is_special = |c: char| c == '\\' || c.is_control() || also.contains(c);
        text.chars().map(|c| if is_special(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
    };
    properties
        .iter()
        .map(|(name, value)| format!("{}={}\n", escape(name, "=: #!\u{feff}"), escape(value, "")))
        .collect()
}
