//! Listeners: their addresses, their security protocols and what each is for.

use std::collections::BTreeMap;
use std::net::IpAddr;

use klamm_types::Address;

use super::values::Values;
use super::{ConfigError, ListenerConfig, NodeLogin, Roles, TlsConfig, access, limits, sasl, tls};

const LISTENERS: &str = "listeners";
const ADVERTISED: &str = "advertised.listeners";
const PROTOCOL_MAP: &str = "listener.security.protocol.map";
const CONTROLLER_NAMES: &str = "controller.listener.names";
const INTER_BROKER_NAME: &str = "inter.broker.listener.name";
const INTER_BROKER_PROTOCOL: &str = "security.inter.broker.protocol";

const PROTOCOLS: [&str; 4] = ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"];

pub(super) fn listeners(values: Values, roles: Roles) -> Result<Vec<ListenerConfig>, ConfigError> {
    let bound = endpoints(values, LISTENERS)?;
    check_ports(&bound)?;
    let controller_names = controller_names(values);
    let advertised = advertised(values, &bound, &controller_names)?;
    let inter_broker = inter_broker_name(values)?;

    let mut listeners = Vec::new();
    for (name, bind) in bound {
        let is_controller = controller_names.contains(&name);
        if is_controller && !roles.controller {
            let problem = format!("has the controller listener {name}, but process.roles is only broker");
            return Err(ConfigError::new(LISTENERS, problem));
        }
        if !is_controller && !roles.broker {
            let problem = format!("has {name}, but a node that is only a controller listens on {CONTROLLER_NAMES}");
            return Err(ConfigError::new(LISTENERS, problem));
        }
        let (is_inter_broker, (has_tls, has_sasl)) = (!is_controller && name == inter_broker, security(values, &name)?);
        let carries_quorum = controller_names.first() == Some(&name);
        let dialled_by =
            is_inter_broker.then_some(sasl::FOR_BROKERS).or(carries_quorum.then_some(sasl::FOR_CONTROLLERS));
        listeners.push(ListenerConfig {
            advertised: advertised.get(&name).cloned(),
            tls: has_tls.then(|| tls::for_serving(values, &name, has_sasl)).transpose()?,
            sasl: has_sasl.then(|| sasl::for_serving(values, &name, dialled_by)).transpose()?,
            mapping: access::mapping(values, &name)?,
            limit: limits::of_listener(values, &name)?,
            is_for_nodes: access::is_for_nodes(values, &name),
            is_inter_broker,
            is_controller,
            name,
            bind,
        });
    }
    if roles.broker && !listeners.iter().any(|listener| listener.is_inter_broker && listener.advertised.is_some()) {
        let names = advertised.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        return Err(match names.as_str() {
            "" => ConfigError::new(LISTENERS, "a broker needs an advertised listener besides the controller's"),
            _ => ConfigError::new(INTER_BROKER_NAME, format!("is {inter_broker}, but must be one of: {names}")),
        });
    }
    Ok(listeners)
}

/// Checks what a node needs in order to dial others, and returns the TLS and SASL settings for dialling the voters.
pub(super) fn reach_other_nodes(
    values: Values,
    roles: Roles,
    listeners: &[ListenerConfig],
    has_voters: bool,
) -> Result<(Option<TlsConfig>, Option<NodeLogin>), ConfigError> {
    if !has_voters {
        return Ok((None, None));
    }
    let Some(name) = controller_names(values).into_iter().next() else {
        return Err(ConfigError::new(CONTROLLER_NAMES, "is required when controller.quorum.voters is set"));
    };
    if roles.controller && !listeners.iter().any(|listener| listener.name == name) {
        return Err(ConfigError::new(LISTENERS, format!("lacks {name}, which {CONTROLLER_NAMES} names first")));
    }
    for listener in listeners.iter().filter(|listener| listener.is_inter_broker && listener.tls.is_some()) {
        tls::for_dialling(values, &listener.name)?;
    }
    for listener in listeners.iter().filter(|listener| listener.is_inter_broker && listener.sasl.is_some()) {
        sasl::for_dialling(values, &listener.name, sasl::FOR_BROKERS)?;
    }
    let (has_tls, has_sasl) = security(values, &name)?;
    let login = has_sasl.then(|| sasl::for_dialling(values, &name, sasl::FOR_CONTROLLERS)).transpose()?;
    Ok((has_tls.then(|| tls::for_dialling(values, &name)).transpose()?, login))
}

pub(super) fn controller_names(values: Values) -> Vec<String> {
    values.list(CONTROLLER_NAMES).into_iter().map(str::to_ascii_uppercase).collect()
}

pub(super) fn address(property: &str, text: &str) -> Result<Address, ConfigError> {
    match text.parse::<Address>() {
        Ok(Address { port: 0, .. }) => Err(ConfigError::new(property, format!("`{text}` needs a port other than 0"))),
        Ok(address) => Ok(address),
        Err(error) => Err(ConfigError::new(property, error.to_string())),
    }
}

/// Whether both cannot be bound at once.
pub(super) fn collide(one: &Address, other: &Address) -> bool {
    let differ = match (one.host.parse::<IpAddr>(), other.host.parse::<IpAddr>()) {
        (Ok(one), Ok(other)) if one.is_ipv4() != other.is_ipv4() => true,
        (Ok(one), Ok(other)) => one != other && !one.is_unspecified() && !other.is_unspecified(),
        _ => false,
    };
    one.port == other.port && !differ
}

fn endpoints(values: Values, property: &str) -> Result<Vec<(String, Address)>, ConfigError> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let mut endpoints: Vec<(String, Address)> = Vec::new();
    for entry in values.list(property) {
        let Some((name, rest)) = entry.split_once("://").filter(|(name, _)| is_name(name)) else {
            return Err(ConfigError::new(property, format!("`{entry}` is not NAME://host:port")));
        };
        let name = name.to_ascii_uppercase();
        if endpoints.iter().any(|(other, _)| *other == name) {
            return Err(ConfigError::new(property, format!("has {name} twice")));
        }
        endpoints.push((name, address(property, rest)?));
    }
    Ok(endpoints)
}

fn check_ports(bound: &[(String, Address)]) -> Result<(), ConfigError> {
    if bound.is_empty() {
        return Err(ConfigError::new(LISTENERS, "names no listener"));
    }
    for (index, (name, address)) in bound.iter().enumerate() {
        if let Some((other, _)) = bound[..index].iter().find(|(_, other)| collide(address, other)) {
            return Err(ConfigError::new(LISTENERS, format!("{other} and {name} both have port {}", address.port)));
        }
    }
    Ok(())
}

/// The addresses that clients are told. A controller's comes from the voters, so its entry here is dropped.
fn advertised(
    values: Values,
    bound: &[(String, Address)],
    controller_names: &[String],
) -> Result<BTreeMap<String, Address>, ConfigError> {
    let mut advertised = match values.given(ADVERTISED) {
        Some(_) => endpoints(values, ADVERTISED)?,
        None => bound.to_vec(),
    };
    advertised.retain(|(name, _)| !controller_names.contains(name));
    for (name, address) in &advertised {
        if !bound.iter().any(|(other, _)| other == name) {
            return Err(ConfigError::new(ADVERTISED, format!("has {name}, which is not in listeners")));
        }
        if address.host.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified()) {
            let problem = format!("must give {name} an address that clients can reach, which {address} is not");
            return Err(ConfigError::new(ADVERTISED, problem));
        }
    }
    Ok(advertised.into_iter().collect())
}

fn inter_broker_name(values: Values) -> Result<String, ConfigError> {
    match (values.given(INTER_BROKER_NAME), values.given(INTER_BROKER_PROTOCOL)) {
        (Some(_), Some(_)) => {
            Err(ConfigError::new(INTER_BROKER_PROTOCOL, format!("cannot be set together with {INTER_BROKER_NAME}")))
        }
        (Some(name), None) => Ok(name.to_ascii_uppercase()),
        (None, Some(text)) => protocol(INTER_BROKER_PROTOCOL, text).map(str::to_owned),
        (None, None) => Ok("PLAINTEXT".to_owned()),
    }
}

fn protocol(property: &str, text: &str) -> Result<&'static str, ConfigError> {
    let known = PROTOCOLS.into_iter().find(|protocol| protocol.eq_ignore_ascii_case(text));
    known.ok_or_else(|| ConfigError::new(property, format!("`{text}` is not one of {}", PROTOCOLS.join(", "))))
}

/// Whether the listener uses TLS, and whether it uses SASL.
fn security(values: Values, name: &str) -> Result<(bool, bool), ConfigError> {
    match protocol_map(values)?.get(name) {
        Some(protocol) => Ok((protocol.ends_with("SSL"), protocol.starts_with("SASL"))),
        None => {
            Err(ConfigError::new(PROTOCOL_MAP, format!("has no entry for {name}; add {name}:PLAINTEXT or {name}:SSL")))
        }
    }
}

fn protocol_map(values: Values) -> Result<BTreeMap<String, &'static str>, ConfigError> {
    let mut map = BTreeMap::new();
    for entry in values.list(PROTOCOL_MAP) {
        let malformed = || ConfigError::new(PROTOCOL_MAP, format!("`{entry}` is not NAME:PROTOCOL"));
        let (name, text) = entry.split_once(':').ok_or_else(malformed)?;
        if map.insert(name.trim().to_ascii_uppercase(), protocol(PROTOCOL_MAP, text.trim())?).is_some() {
            return Err(ConfigError::new(PROTOCOL_MAP, format!("has {name} twice")));
        }
    }
    if map.is_empty() {
        // Where any listener is secured, a plaintext controller must be asked for by name.
        let is_secured = |name: &String| PROTOCOLS[1..].contains(&name.as_str());
        let controllers = controller_names(values);
        if !endpoints(values, LISTENERS)?.iter().map(|(name, _)| name).chain(&controllers).any(is_secured) {
            map.extend(controllers.into_iter().map(|name| (name, "PLAINTEXT")));
        }
        map.extend(PROTOCOLS.map(|protocol| (protocol.to_owned(), protocol)));
    }
    Ok(map)
}
