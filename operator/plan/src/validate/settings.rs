//! `spec.kafka.config`.

use std::collections::BTreeMap;

use klamm_api::KafkaSpec;

use super::invalid;
use crate::{Problem, Reason, Warning, WarningReason};

/// These would change a node's identity, addresses, files or TLS. A name that ends in a dot is a prefix.
const OWNED: &[&str] = &[
    "advertised.",
    "broker.",
    "cluster.id",
    "controller.",
    "cordoned.log.dirs",
    "host.name",
    "inter.broker.listener.name",
    "klamm.config.machine",
    "klamm.http.listener",
    "klamm.node.listeners",
    "klamm.oauthbearer.",
    "klamm.quorum.witnesses",
    "listener.",
    "listeners",
    "log.dir",
    "log.dirs",
    "metadata.log.dir",
    "node.id",
    "password.",
    "port",
    "process.roles",
    "sasl.",
    "security.",
    "ssl.",
    "super.users",
    "zookeeper.",
];

const EXCEPTIONS: &[&str] = &[
    "broker.heartbeat.interval.ms",
    "broker.session.timeout.ms",
    "controller.quorum.election.timeout.ms",
    "ssl.cipher.suites",
    "ssl.enabled.protocols",
];

/// Dropping one of these, with or without a listener's prefix, would let in clients that it was meant to keep out.
const GUARDS: &[&str] = &["authorizer.class.name", "sasl.enabled.mechanisms", "ssl.client.auth"];

pub(super) fn broker_settings(spec: &KafkaSpec) -> Result<(BTreeMap<String, String>, Option<Warning>), Problem> {
    let given = spec.kafka.config.clone().unwrap_or_default().to_strings();
    let given = given.map_err(|error| invalid(format!("spec.kafka.config: {error}")))?;
    if let Some(guard) = given.keys().find(|name| GUARDS.iter().any(|guard| name.ends_with(guard))) {
        let message = format!("not supported, and not safe to leave out: `{guard}` in spec.kafka.config");
        return Err(Reason::NotSupported.because(message));
    }
    let (owned, kept): (BTreeMap<_, _>, _) = given.into_iter().partition(|(name, _)| is_owned(name));
    let owned: Vec<String> = owned.into_keys().collect();
    let lead = "these are the operator's to set, and are dropped from spec.kafka.config";
    Ok((kept, WarningReason::ForbiddenConfig.about(lead, &owned)))
}

fn is_owned(name: &str) -> bool {
    let covers = |owned: &&str| if owned.ends_with('.') { name.starts_with(owned) } else { name == *owned };
    OWNED.iter().any(covers) && !EXCEPTIONS.contains(&name)
}
