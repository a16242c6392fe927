//! A node's roles and id, and the voters of its quorum.

use std::collections::BTreeMap;
use std::net::IpAddr;

use klamm_types::{Address, NodeId};

use super::values::Values;
use super::{ConfigError, ListenerConfig, Roles, listeners};

const VOTERS: &str = "controller.quorum.voters";
const WITNESSES: &str = "klamm.quorum.witnesses";
const BOOTSTRAP: &str = "controller.quorum.bootstrap.servers";

pub(super) fn roles(values: Values) -> Result<Roles, ConfigError> {
    let (broker, controller) = match values.list("process.roles")[..] {
        ["broker"] => (true, false),
        ["controller"] => (false, true),
        ["broker", "controller"] | ["controller", "broker"] => (true, true),
        _ => {
            let problem = format!("`{}` is not broker, controller or broker,controller", values.text("process.roles"));
            return Err(ConfigError::new("process.roles", problem));
        }
    };
    Ok(Roles { broker, controller })
}

/// This node's id, and the voters.
pub(super) fn members(
    values: Values,
    roles: Roles,
    listeners: &[ListenerConfig],
) -> Result<(NodeId, BTreeMap<NodeId, Address>), ConfigError> {
    let id = node_id(values)?;
    let voters = voters(values)?;
    if voters.is_empty() {
        let id = id.unwrap_or(NodeId(1));
        if let Some(address) = lone_bootstrap_server(values, listeners)? {
            return Ok((id, BTreeMap::from([(id, address)])));
        }
        if !(roles.broker && roles.controller) {
            return Err(ConfigError::new(VOTERS, "is required unless process.roles is broker,controller"));
        }
        return Ok((id, voters));
    }
    let id = id.ok_or_else(|| ConfigError::new("node.id", format!("is required when {VOTERS} is set")))?;
    match (roles.controller, voters.contains_key(&id)) {
        (true, false) => Err(ConfigError::new(VOTERS, format!("does not list node {id}, which is a controller"))),
        (false, true) => Err(ConfigError::new(VOTERS, format!("lists node {id}, whose process.roles is only broker"))),
        _ => Ok((id, voters)),
    }
}

pub(super) fn witnesses(values: Values) -> Result<Vec<NodeId>, ConfigError> {
    let witness = |entry: &str| {
        let id = entry.parse().ok().filter(|id| *id >= 0);
        id.map(NodeId).ok_or_else(|| ConfigError::new(WITNESSES, format!("`{entry}` is not a node id")))
    };
    values.list(WITNESSES).into_iter().map(witness).collect()
}

fn node_id(values: Values) -> Result<Option<NodeId>, ConfigError> {
    let older = values.given_number::<i32>("broker.id")?.filter(|id| *id >= 0);
    match (values.given_number("node.id")?, older) {
        (Some(id), Some(older)) if id != older => {
            Err(ConfigError::new("broker.id", format!("is {older}, but node.id is {id}")))
        }
        (id, older) => Ok(id.or(older).map(NodeId)),
    }
}

fn voters(values: Values) -> Result<BTreeMap<NodeId, Address>, ConfigError> {
    let mut voters = BTreeMap::new();
    for entry in values.list(VOTERS) {
        let malformed = || ConfigError::new(VOTERS, format!("`{entry}` is not id@host:port"));
        let (id, address) = entry.split_once('@').ok_or_else(malformed)?;
        let id = id.parse().ok().filter(|id| *id >= 0).map(NodeId).ok_or_else(malformed)?;
        let address = listeners::address(VOTERS, address)?;
        if address.host.is_empty() {
            return Err(malformed());
        }
        if voters.values().any(|other| *other == address) {
            return Err(ConfigError::new(VOTERS, format!("lists {address} twice")));
        }
        if voters.insert(id, address).is_some() {
            return Err(ConfigError::new(VOTERS, format!("lists node {id} twice")));
        }
    }
    Ok(voters)
}

/// Kafka learns the first voters from its format step, which Klamm does not have. So bootstrap servers are enough
/// only when they name this node alone, as in the file that Kafka ships.
fn lone_bootstrap_server(values: Values, listeners: &[ListenerConfig]) -> Result<Option<Address>, ConfigError> {
    let servers = values.list(BOOTSTRAP).into_iter().map(|server| listeners::address(BOOTSTRAP, server));
    match &servers.collect::<Result<Vec<_>, _>>()?[..] {
        [] => Ok(None),
        [only] if is_own_controller(only, listeners) => Ok(Some(only.clone())),
        _ => Err(ConfigError::new(
            BOOTSTRAP,
            format!("does not say which nodes found the cluster; set {VOTERS}=id@host:port,... in its place"),
        )),
    }
}

fn is_own_controller(address: &Address, listeners: &[ListenerConfig]) -> bool {
    let is_loopback = address.host == "localhost" || address.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let mut own = listeners.iter().flat_map(|listener| listener.advertised.iter().chain([&listener.bind]));
    let is_this_host = !address.host.is_empty() && (is_loopback || own.any(|own| own.host == address.host));
    is_this_host
        && listeners.iter().any(|listener| listener.is_controller && listeners::collide(&listener.bind, address))
}
