//! The address that an entrance has, as Kubernetes and the controllers behind it report it.

use std::fmt;
use std::net::IpAddr;

use klamm_api::ListenerType;
use serde_json::Value;

use super::Entrance;
use super::surroundings::Machine;
use crate::names::Names;
use crate::{ObjectKind, Observed, Platform, Problem, Reason};

/// Where routers and gateways take TLS connections.
const ROUTER_PORT: i32 = 443;

const NODE_ADDRESS_TYPES: [&str; 5] = ["ExternalDNS", "ExternalIP", "InternalDNS", "InternalIP", "Hostname"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub port: i32,
}

/// A node port has no host of its own.
#[derive(Default)]
pub(super) struct Given {
    pub host: Option<String>,
    pub port: Option<i32>,
    /// Why clients cannot come in here yet.
    pub awaited: Option<Problem>,
}

pub(super) fn given(platform: &Platform, names: &Names, entrance: &Entrance, observed: &Observed) -> Given {
    let listener = entrance.listener;
    let live = |kind, name| {
        let object = observed.object(kind, name).filter(|object| object.metadata.deletion_timestamp.is_none());
        object.map_or(&Value::Null, |object| &object.data)
    };
    let lacking = |what: &str| pending(entrance, format!("Service {} has no {what} yet", entrance.service));
    let service = live(ObjectKind::Service, &entrance.service);
    match listener.kind {
        ListenerType::Internal | ListenerType::ClusterIp => {
            let mut host = match entrance.broker.filter(|_| !listener.has_own_services()) {
                Some((pool, node)) => names.pod_host(&names.pod(&pool.name, node)),
                None => names.service_host(&entrance.service),
            };
            if listener.configuration.use_service_dns_domain == Some(true) {
                host = format!("{host}.{}", platform.cluster_domain);
            }
            Given { host: Some(host), port: Some(listener.port), awaited: None }
        }
        ListenerType::NodePort => {
            let allotted = service["spec"]["ports"][0]["nodePort"].as_i64().and_then(|port| i32::try_from(port).ok());
            // Not the port that the spec asks for, which may turn out to be somebody else's.
            let port = allotted.filter(|port| entrance.settings.node_port.is_none_or(|wanted| wanted == *port));
            Given { host: None, port, awaited: port.is_none().then(|| lacking("node port")) }
        }
        ListenerType::LoadBalancer => {
            let balancer = &service["status"]["loadBalancer"]["ingress"][0];
            let host = host_in(&balancer["hostname"]).or_else(|| host_in(&balancer["ip"]));
            Given { awaited: host.is_none().then(|| lacking("load balancer")), host, port: Some(listener.port) }
        }
        ListenerType::Ingress => {
            let status = &live(ObjectKind::Ingress, &entrance.route)["status"];
            routed(entrance, ObjectKind::Ingress, &status["loadBalancer"]["ingress"])
        }
        ListenerType::Route => {
            routed(entrance, ObjectKind::Route, &live(ObjectKind::Route, &entrance.route)["status"]["ingress"])
        }
        ListenerType::TlsRoute => {
            routed(entrance, ObjectKind::TlsRoute, &live(ObjectKind::TlsRoute, &entrance.route)["status"]["parents"])
        }
    }
}

/// `answers` holds one entry for each router or gateway that has seen the object.
fn routed(entrance: &Entrance, kind: ObjectKind, answers: &Value) -> Given {
    let answers = answers.as_array().map_or(&[][..], Vec::as_slice);
    let taken = answers.iter().find(|answer| refusal(answer).is_none());
    let subject = format!("{kind} {}", entrance.route);
    let awaited = match answers.first().and_then(refusal) {
        _ if taken.is_some() => None,
        Some(why) => {
            let message = format!("listener {}: {subject} is rejected: {why}", entrance.listener.name);
            Some(Reason::RouteRejected.because(message))
        }
        None => Some(pending(entrance, format!("no controller has taken up {subject} yet"))),
    };
    // No broker moves to a host that a router has turned down. A Route's status also says which host was admitted.
    let wanted = entrance.settings.host.clone();
    let host = match kind {
        ObjectKind::Route => {
            taken.and_then(|taken| host_in(&taken["host"])).filter(|host| wanted.is_none_or(|wanted| wanted == *host))
        }
        _ => wanted.filter(|_| taken.is_some() || answers.is_empty()),
    };
    let unnamed =
        || host.is_none().then(|| pending(entrance, format!("{subject} has not been admitted with its host yet")));
    Given { awaited: awaited.or_else(unnamed), host, port: Some(ROUTER_PORT) }
}

fn refusal(answer: &Value) -> Option<&str> {
    let is_verdict = |condition: &&Value| condition["type"] == "Admitted" || condition["type"] == "Accepted";
    let verdict = answer["conditions"].as_array()?.iter().find(is_verdict).filter(|it| it["status"] == "False")?;
    Some(verdict["message"].as_str().or(verdict["reason"].as_str()).unwrap_or("no reason is given"))
}

pub(super) fn pending(entrance: &Entrance, what: String) -> Problem {
    Reason::AddressPending.because(format!("listener {}: {what}", entrance.listener.name))
}

/// The address by which a node port on this machine is advertised.
pub(super) fn of_machine(machine: &Machine, entrance: &Entrance) -> Option<String> {
    let preferred = entrance.listener.configuration.preferred_node_port_address_type.as_deref();
    let of_type = |wanted| machine.addresses.iter().find(|(kind, address)| kind == wanted && is_host(address));
    preferred.into_iter().chain(NODE_ADDRESS_TYPES).find_map(of_type).map(|(_, address)| address.clone())
}

fn host_in(value: &Value) -> Option<String> {
    value.as_str().filter(|host| is_host(host)).map(str::to_owned)
}

/// Anything else could add an entry to `advertised.listeners`, or fit in no certificate.
pub(crate) fn is_host(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len()) && label.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
    };
    text.parse::<IpAddr>().is_ok()
        || (text.len() <= 253 && text.strip_suffix('.').unwrap_or(text).split('.').all(is_label))
}

impl Address {
    pub(super) fn parse(text: &str) -> Option<Address> {
        let (host, port) = text.rsplit_once(':')?;
        Some(Address { host: host.trim_matches(['[', ']']).to_owned(), port: port.parse().ok()? })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Address { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}
