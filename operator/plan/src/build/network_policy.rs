//! Who may connect to which of the nodes' ports.

use serde_json::{Value, json};

use super::{Builder, Object, labels};
use crate::ObjectKind;
use crate::names::{CONTROL_PORT, HTTP_PORT, MANAGER, REPLICATION_PORT};

impl Builder<'_> {
    pub(super) fn network_policy(&self) -> Object {
        let nodes = json!({ "matchLabels": labels::of_cluster(self.group, &self.cluster.names) });
        let operator = json!({
            "namespaceSelector": { "matchLabels": { "kubernetes.io/metadata.name": self.platform.operator_namespace } },
            "podSelector": { "matchLabels": { "app.kubernetes.io/name": MANAGER } },
        });
        let mut rules = vec![
            rule(&[CONTROL_PORT.into(), REPLICATION_PORT.into()], &[json!({ "podSelector": nodes }), operator]),
            rule(&[HTTP_PORT.into()], &[]),
        ];
        rules.extend(self.cluster.listeners.iter().map(|listener| rule(&[listener.port], &listener.peers)));
        let spec = json!({ "podSelector": nodes, "policyTypes": ["Ingress"], "ingress": rules });
        self.object(ObjectKind::NetworkPolicy, self.cluster.names.network_policy(), json!({ "spec": spec }))
    }
}

/// With no peers, everybody may connect.
fn rule(ports: &[i32], peers: &[Value]) -> Value {
    let mut rule =
        json!({ "ports": Vec::from_iter(ports.iter().map(|port| json!({ "port": port, "protocol": "TCP" }))) });
    if !peers.is_empty() {
        rule["from"] = json!(peers);
    }
    rule
}
