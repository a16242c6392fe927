//! Each node's `server.properties`.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Builder, CERTIFICATE_DIR, CONFIG_DIR, DATA_DIR, Object, hash};
use crate::model::{Listener, NodeId, Pool, Volume};
use crate::names::mark;
use crate::names::{CONTROL_PORT, HTTP_PORT, REPLICATION_LISTENER, REPLICATION_PORT, key};
use crate::scale::record::Record;
use crate::{ObjectKind, live};
use crate::{Observed, scale};

const CONTROL: &str = "CONTROLPLANE-9090";
const REPLICATION: &str = REPLICATION_LISTENER;
const NEAR_REPLICA_SELECTOR: &str = "org.apache.kafka.common.replica.RackAwareReplicaSelector";

type Properties = BTreeMap<String, String>;

pub(super) fn path(node: &str) -> String {
    format!("{CONFIG_DIR}/{node}.properties")
}

impl Builder<'_> {
    pub(super) fn config_map(&self, pool: &Pool, observed: &Observed) -> Object {
        let brokers = self.cluster.nodes().filter(|(pool, _)| pool.roles.is_broker()).count();
        let quorum = self.quorum(pool, observed);
        let file = |node| {
            let mut properties = self.properties(pool, node);
            // A broker cannot know how many others are coming. These are read once, so no pod restarts for them.
            for name in ["offsets.topic.replication.factor", "transaction.state.log.replication.factor"] {
                properties.entry(name.to_owned()).or_insert(brokers.min(3).to_string());
            }
            properties.extend(quorum.clone());
            properties.extend(live::founding(self.cluster));
            properties.extend(self.cluster.reach.properties(node));
            (format!("{node}.properties"), format(&properties))
        };
        let files: BTreeMap<_, _> = pool.ids().map(file).collect();
        let name = self.cluster.names.config_map(&pool.name);
        let mut object = self.object(ObjectKind::ConfigMap, name, json!({ "data": files }));
        object.annotate(self.group, mark::RECORD, Record::of(pool).encode());
        object
    }

    /// Where to look for the quorum, and whom to hear before founding one. A node that has joined learns of every
    /// change from the quorum itself, so none restarts for these.
    fn quorum(&self, pool: &Pool, observed: &Observed) -> Properties {
        let names = &self.cluster.names;
        let voter =
            |(pool, id): (&Pool, _)| format!("{id}@{}:{CONTROL_PORT}", names.pod_host(&names.pod(&pool.name, id)));
        let witnesses = if pool.roles.is_controller() { scale::witnesses(self.cluster, observed) } else { Vec::new() };
        let lists = [
            ("controller.quorum.voters", list(self.cluster.voters().map(voter))),
            ("klamm.quorum.witnesses", list(witnesses.iter().map(NodeId::to_string))),
        ];
        lists.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// The first node stands for all, so that adding a node restarts no other.
    pub(super) fn configuration_hash(&self, pool: &Pool) -> String {
        hash(&json!([self.properties(pool, pool.first_id), pool.scale.founders]))
    }

    fn properties(&self, pool: &Pool, node: NodeId) -> Properties {
        // Below the mount, which may hold a `lost+found`.
        let log_dir = |volume: &Volume| format!("{DATA_DIR}/{}/kafka-log{node}", volume.name);
        let own = [
            ("node.id", node.to_string()),
            ("process.roles", pool.roles.to_string()),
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
        properties.retain(|name, _| !live::is_live(name));
        // Longer than the 30 s for which a cluster's DNS may cache the address of a pod's predecessor.
        properties.entry("klamm.readiness.reach.wait.ms".to_owned()).or_insert("45000".to_owned());
        properties.extend(own.map(|(name, value)| (name.to_owned(), value)));
        properties.extend(self.listeners(pool));
        properties.extend(self.cluster.security.authorization_properties());
        if self.cluster.rack.is_some() && pool.roles.is_broker() {
            // It changes nothing for a consumer that names no rack.
            properties.entry("replica.selector.class".to_owned()).or_insert(NEAR_REPLICA_SELECTOR.to_owned());
        }
        properties
    }

    fn listeners(&self, pool: &Pool) -> Properties {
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
            let (clients, security) = (self.cluster.listeners.iter(), &self.cluster.security);
            let clients = clients.map(|listener| (listener.broker_name(), listener.port, security.protocol(listener)));
            for (name, port, protocol) in
                [(REPLICATION.to_owned(), REPLICATION_PORT.into(), "SSL")].into_iter().chain(clients)
            {
                bound.push(format!("{name}://:{port}"));
                protocols.push(format!("{name}:{protocol}"));
            }
            properties.extend(self.cluster.listeners.iter().flat_map(connection_limits));
            properties
                .extend(self.cluster.listeners.iter().flat_map(|listener| security.listener_properties(listener)));
            properties.insert("inter.broker.listener.name".to_owned(), REPLICATION.to_owned());
        }
        properties.insert("klamm.node.listeners".to_owned(), between_nodes.join(","));
        for name in between_nodes {
            properties.insert(format!("listener.name.{}.ssl.client.auth", name.to_lowercase()), "required".to_owned());
        }
        properties.insert("listeners".to_owned(), list(bound));
        properties.insert("listener.security.protocol.map".to_owned(), list(protocols));
        properties
    }
}

fn connection_limits(listener: &Listener) -> impl Iterator<Item = (String, String)> {
    let given = &listener.configuration;
    let limits = [
        ("max.connections", given.max_connections),
        ("max.connection.creation.rate", given.max_connection_creation_rate),
    ];
    let prefix = format!("listener.name.{}", listener.broker_name().to_lowercase());
    limits.into_iter().filter_map(move |(name, limit)| Some((format!("{prefix}.{name}"), limit?.to_string())))
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(",")
}

/// Escaped, so that a line break in a user's value cannot start a setting of its own, nor a blank that the node
/// drops turn a name into one that the operator owns.
fn format(properties: &Properties) -> String {
    let escape = |text: &str, also: &str| -> String {
        let is_special = |c: char| c == '\\' || c.is_control() || (c.is_whitespace() && c != ' ') || also.contains(c);
        text.chars().map(|c| if is_special(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
    };
    properties
        .iter()
        .map(|(name, value)| format!("{}={}\n", escape(name, "=: #!\u{200b}\u{feff}"), escape(value, "")))
        .collect()
}
