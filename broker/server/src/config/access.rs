//! The properties that say who a peer is, and what it may do.

use klamm_auth::{Authorizer, MappingRules};

use super::sasl::Scope;
use super::values::Values;
use super::{ClientAuth, ConfigError, ListenerConfig};

const NODE_LISTENERS: &str = "klamm.node.listeners";
const MAPPING_RULES: &str = "ssl.principal.mapping.rules";
const AUTHORIZER: &str = "authorizer.class.name";
/// The last two kept their ACLs in ZooKeeper, and gave them the same meaning.
const AUTHORIZERS: [&str; 3] = [
    "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "kafka.security.authorizer.AclAuthorizer",
    "kafka.security.auth.SimpleAclAuthorizer",
];

pub(super) fn authorizer(values: Values) -> Result<Option<Authorizer>, ConfigError> {
    let Some(class) = values.given(AUTHORIZER) else { return Ok(None) };
    if !AUTHORIZERS.contains(&class) {
        let problem = format!("Klamm cannot load Java classes, and has only {}", AUTHORIZERS[0]);
        return Err(ConfigError::new(AUTHORIZER, problem));
    }
    let super_users = values.text("super.users").split(';').map(str::trim).filter(|entry| !entry.is_empty());
    if let Some(entry) = super_users.clone().find(|entry| !entry.contains(':')) {
        return Err(ConfigError::new("super.users", format!("`{entry}` is not a principal such as User:alice")));
    }
    Ok(Some(Authorizer {
        super_users: super_users.map(str::to_owned).collect(),
        allows_unmentioned: values.flag("allow.everyone.if.no.acl.found"),
    }))
}

pub(super) fn mapping(values: Values, listener: &str) -> Result<MappingRules, ConfigError> {
    let property = Scope { values, listener, mechanism: None }.property(MAPPING_RULES);
    MappingRules::parse(values.text(&property)).map_err(|problem| ConfigError::new(property, problem))
}

pub(super) fn is_for_nodes(values: Values, listener: &str) -> bool {
    values.list(NODE_LISTENERS).iter().any(|name| name.eq_ignore_ascii_case(listener))
}

/// A name that this node does not listen on is allowed, so that brokers and controllers can share the line.
pub(super) fn has_node_listeners(values: Values, listeners: &[ListenerConfig]) -> Result<bool, ConfigError> {
    if values.list(NODE_LISTENERS).is_empty() {
        return Ok(false);
    }
    for ListenerConfig { name, tls, sasl, is_for_nodes, is_controller, is_inter_broker, .. } in listeners {
        let is_mutual = sasl.is_none() && tls.as_ref().is_some_and(|tls| tls.client_auth == ClientAuth::Required);
        let problem = match is_for_nodes {
            true if !is_mutual => format!("has {name}, which must then use SSL with ssl.client.auth=required"),
            false if *is_controller || *is_inter_broker => format!("lacks {name}, which nodes use among themselves"),
            _ => continue,
        };
        return Err(ConfigError::new(NODE_LISTENERS, problem));
    }
    Ok(true)
}
