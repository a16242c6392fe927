//! `spec.kafka.listeners`.

use std::collections::BTreeSet;

use klamm_api::KafkaSpec;

use super::invalid;
use crate::Problem;
use crate::model::Listener;
use crate::names::{CONTROL_PORT_NAME, HTTP_PORT_NAME, REPLICATION_PORT_NAME};

/// The CRD has checked each name and port, and that they differ.
pub(super) fn listeners(spec: &KafkaSpec) -> Result<Vec<Listener>, Problem> {
    let mut port_names = BTreeSet::from([CONTROL_PORT_NAME, REPLICATION_PORT_NAME, HTTP_PORT_NAME].map(str::to_owned));
    let mut listeners = Vec::new();
    for given in &spec.kafka.listeners {
        let listener = Listener { name: given.name.clone(), port: given.port, tls: given.tls };
        if !port_names.insert(listener.port_name()) {
            let (name, port) = (&listener.name, listener.port_name());
            return Err(invalid(format!("listener {name} needs another name: there is a port named {port} already")));
        }
        listeners.push(listener);
    }
    Ok(listeners)
}
