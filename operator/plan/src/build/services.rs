//! The Services, and the ports that they share with the pods.

use serde_json::{Value, json};

use super::{Builder, Object, labels};
use crate::ObjectKind;
use crate::model::Roles;
use crate::names::{CONTROL_PORT, CONTROL_PORT_NAME, REPLICATION_PORT, REPLICATION_PORT_NAME, mark};

impl Builder<'_> {
    /// Gives each pod its DNS name.
    pub(super) fn headless_service(&self) -> Object {
        let spec = json!({
            "clusterIP": "None",
            // No node is ready before there is a quorum, and there is none before the nodes find each other.
            "publishNotReadyAddresses": true,
            "selector": labels::of_cluster(self.group, &self.cluster.names),
            "ports": self.service_ports(Roles::Both),
        });
        self.object(ObjectKind::Service, self.cluster.names.headless_service(), json!({ "spec": spec }))
    }

    pub(super) fn bootstrap_service(&self) -> Object {
        let mut selector = labels::of_cluster(self.group, &self.cluster.names);
        selector.insert(self.group.key(mark::BROKER_ROLE), "true".to_owned());
        let spec = json!({ "type": "ClusterIP", "selector": selector, "ports": self.service_ports(Roles::Broker) });
        self.object(ObjectKind::Service, self.cluster.names.bootstrap_service(), json!({ "spec": spec }))
    }

    /// The names and numbers of the ports on which a node speaks Kafka's protocol.
    pub(super) fn ports(&self, roles: Roles) -> Vec<(String, i32)> {
        let mut ports = Vec::new();
        if roles.is_controller() {
            ports.push((CONTROL_PORT_NAME.to_owned(), CONTROL_PORT.into()));
        }
        if roles.is_broker() {
            ports.push((REPLICATION_PORT_NAME.to_owned(), REPLICATION_PORT.into()));
            ports.extend(self.cluster.listeners.iter().map(|listener| (listener.port_name(), listener.port)));
        }
        ports
    }

    fn service_ports(&self, roles: Roles) -> Vec<Value> {
        let port = |(name, port)| json!({ "name": name, "port": port, "targetPort": port, "protocol": "TCP" });
        let has_own_services = |port| self.cluster.listeners.iter().any(|it| it.port == port && it.has_own_services());
        self.ports(roles).into_iter().filter(|(_, port)| !has_own_services(*port)).map(port).collect()
    }
}
