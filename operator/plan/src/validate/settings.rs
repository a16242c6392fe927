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
    "config.providers",
    "config.providers.",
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
    "sasl.server.max.receive.size",
    "ssl.cipher.suites",
    "ssl.enabled.protocols",
];

/// As in Strimzi, these can be set for a listener of the clients.
const LISTENER_LIMITS: &[&str] = &[".connections.max.reauth.ms", ".max.connection.creation.rate", ".max.connections"];

/// A node does not start with one of these, which Strimzi lets through. That of the default class means nothing.
const GUARD_CLASSES: &[&str] =
    &["alter.config.policy.class.name", "create.topic.policy.class.name", "principal.builder.class"];
const DEFAULT_CLASS: &str = "org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder";

/// Dropping one of these, with or without a listener's prefix, would let in clients that it was meant to keep out.
const GUARDS: &[&str] = &["authorizer.class.name", "sasl.enabled.mechanisms", "ssl.client.auth"];

pub(super) fn broker_settings(spec: &KafkaSpec) -> Result<(BTreeMap<String, String>, Option<Warning>), Problem> {
    let given = spec.kafka.config.clone().unwrap_or_default().to_strings();
    let given = given.map_err(|error| invalid(format!("spec.kafka.config: {error}")))?;
    let is_guard = |(name, value): &(&String, &String)| {
        GUARDS.iter().any(|guard| name.ends_with(guard))
            || GUARD_CLASSES.contains(&name.as_str()) && !["", DEFAULT_CLASS].contains(&value.trim())
    };
    if let Some((guard, _)) = given.iter().find(is_guard) {
        let message = format!("not supported, and not safe to leave out: `{guard}` in spec.kafka.config");
        return Err(Reason::NotSupported.because(message));
    }
    let (owned, kept): (BTreeMap<_, _>, _) = given.into_iter().partition(|(name, _)| is_owned(name));
    let is_filled_in = |value: &str| value.split_once("${").is_some_and(|(_, variable)| variable.contains(':'));
    if let Some((name, _)) = kept.iter().find(|(_, value)| is_filled_in(value)) {
        let message = format!("`{name}` in spec.kafka.config needs a config provider, and Klamm has none");
        return Err(Reason::NotSupported.because(message));
    }
    let owned: Vec<String> = owned.into_keys().collect();
    let lead = "these are the operator's to set, and are dropped from spec.kafka.config";
    Ok((kept, WarningReason::ForbiddenConfig.about(lead, &owned)))
}

fn is_owned(name: &str) -> bool {
    let covers = |owned: &&str| if owned.ends_with('.') { name.starts_with(owned) } else { name == *owned };
    let listener = name.strip_prefix("listener.name.").and_then(|rest| rest.split('.').next());
    let is_for_clients = listener.is_some_and(|it| !it.ends_with("-9090") && !it.ends_with("-9091"));
    let is_limit = is_for_clients && LISTENER_LIMITS.iter().any(|limit| name.ends_with(limit));
    OWNED.iter().any(covers) && !EXCEPTIONS.contains(&name) && !is_limit
}
