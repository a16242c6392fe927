//! `spec.kafka.listeners`.

use std::collections::BTreeSet;

use k8s_openapi::api::networking::v1::NetworkPolicyPeer;
use klamm_api::ListenerType::{self, ClusterIp, Ingress, Internal, LoadBalancer, NodePort, Route, TlsRoute};
use klamm_api::{Group, KafkaSpec};
use serde_json::{Value, json};

use super::invalid;
use super::shape::{checked, refuse_own_keys};
use crate::Problem;
use crate::model::{Cluster, Listener};
use crate::names::{CONTROL_PORT_NAME, HTTP_PORT_NAME, REPLICATION_PORT_NAME};
use crate::reach::{Entrance, brokers, is_host};

const MAX_SERVICE_NAME: usize = 63;

const WITH_SERVICES: &[ListenerType] = &[ClusterIp, NodePort, LoadBalancer, Ingress, Route, TlsRoute];
const ROUTED: &[ListenerType] = &[Ingress, Route, TlsRoute];

/// The fields of `configuration`, of its `bootstrap` and of its `brokers` that not every type takes.
const FIELDS: &[(&str, &[ListenerType])] = &[
    ("allocateLoadBalancerNodePorts", &[LoadBalancer]),
    ("annotations", WITH_SERVICES),
    ("class", &[LoadBalancer, Ingress]),
    ("createBootstrapService", &[LoadBalancer]),
    ("externalIPs", &[NodePort]),
    ("externalTrafficPolicy", &[NodePort, LoadBalancer]),
    ("finalizers", &[LoadBalancer]),
    ("host", ROUTED),
    ("hostTemplate", ROUTED),
    ("ipFamilies", WITH_SERVICES),
    ("ipFamilyPolicy", WITH_SERVICES),
    ("labels", WITH_SERVICES),
    ("loadBalancerIP", &[LoadBalancer]),
    ("loadBalancerSourceRanges", &[LoadBalancer]),
    ("nodePort", &[NodePort]),
    ("parentRefs", &[TlsRoute]),
    ("perBrokerAnnotationsTemplate", WITH_SERVICES),
    ("perBrokerLabelsTemplate", WITH_SERVICES),
    ("preferredNodePortAddressType", &[NodePort]),
    ("publishNotReadyAddresses", WITH_SERVICES),
    ("useServiceDnsDomain", &[Internal, ClusterIp]),
];

/// The CRD has checked each name and port, and that they differ.
pub(super) fn listeners(spec: &KafkaSpec) -> Result<Vec<Listener>, Problem> {
    let mut port_names = BTreeSet::from([CONTROL_PORT_NAME, REPLICATION_PORT_NAME, HTTP_PORT_NAME].map(str::to_owned));
    let mut listeners = Vec::new();
    for given in &spec.kafka.listeners {
        let path = format!("spec.kafka.listeners[{}].networkPolicyPeers", given.name);
        let peers =
            checked::<Vec<NetworkPolicyPeer>>(&path, &json!(given.network_policy_peers.as_deref().unwrap_or(&[])))?;
        let listener = Listener {
            name: given.name.clone(),
            port: given.port,
            tls: given.tls,
            kind: given.kind,
            configuration: given.configuration.clone().unwrap_or_default(),
            peers: peers.as_array().cloned().unwrap_or_default(),
        };
        if !port_names.insert(listener.port_name()) {
            let (name, port) = (&listener.name, listener.port_name());
            return Err(invalid(format!("listener {name} needs another name: there is a port named {port} already")));
        }
        check_fields(&listener).map_err(|error| about(&listener, error))?;
        listeners.push(listener);
    }
    Ok(listeners)
}

fn about(listener: &Listener, error: String) -> Problem {
    invalid(format!("listener {}: {error}", listener.name))
}

fn check_fields(listener: &Listener) -> Result<(), String> {
    let (kind, configuration) = (listener.kind, &listener.configuration);
    let given = json!(configuration);
    let brokers = given["brokers"].as_array().into_iter().flatten();
    let brokers = brokers.map(|broker| (format!("brokers[{}].", broker["broker"]), broker));
    for (path, fields) in
        [(String::new(), &given), ("bootstrap.".to_owned(), &given["bootstrap"])].into_iter().chain(brokers)
    {
        if let Some((field, kinds)) =
            FIELDS.iter().find(|(field, kinds)| !fields[field].is_null() && !kinds.contains(&kind))
        {
            let kinds = kinds.iter().map(ListenerType::to_string).collect::<Vec<_>>().join(", ");
            return Err(format!("configuration.{path}{field} is not for type {kind}, only for {kinds}"));
        }
    }
    if matches!(kind, Ingress | Route) && !listener.tls {
        return Err(format!("type {kind} needs tls, since the brokers are told apart by the name in the handshake"));
    }
    if listener.peers.contains(&json!({})) {
        return Err("each of networkPolicyPeers needs a podSelector, a namespaceSelector or an ipBlock".to_owned());
    }
    let parents = given["parentRefs"].as_array().map_or(&[][..], Vec::as_slice);
    if kind == TlsRoute && (parents.is_empty() || !parents.iter().all(|parent: &Value| parent["name"].is_string())) {
        return Err("type tlsroute needs configuration.parentRefs, each with a name".to_owned());
    }
    let mut seen = BTreeSet::new();
    if let Some(twice) = configuration.brokers.iter().flatten().find(|broker| !seen.insert(broker.broker)) {
        return Err(format!("configuration.brokers has broker {} twice", twice.broker));
    }
    let mut alternatives = configuration.bootstrap.iter().flat_map(|bootstrap| &bootstrap.alternative_names).flatten();
    match alternatives.find(|name| !is_host(name.strip_prefix("*.").unwrap_or(name))) {
        Some(name) => Err(format!("`{name}` in configuration.bootstrap.alternativeNames is no DNS name or IP address")),
        None => Ok(()),
    }
}

/// What can be checked only once the brokers have their ids.
pub(super) fn check_entrances(group: &Group, cluster: &Cluster) -> Result<(), Problem> {
    let mut taken = BTreeSet::new();
    for listener in &cluster.listeners {
        for entrance in listener.entrances(cluster) {
            let own = &entrance.settings;
            let keys = own.labels.iter().chain(&own.annotations).flat_map(|map| map.keys());
            refuse_own_keys(group, &format!("listener {}", listener.name), keys)?;
            let claims = check_entrance(&entrance).map_err(|error| about(listener, error))?;
            if let Some(claim) = claims.into_iter().find(|claim| !taken.insert(claim.clone())) {
                return Err(about(listener, format!("{claim} is used twice")));
            }
        }
    }
    Ok(())
}

/// Gives what no other entrance may have too.
fn check_entrance(entrance: &Entrance) -> Result<Vec<String>, String> {
    let (listener, own) = (entrance.listener, &entrance.settings);
    if listener.has_own_services() && entrance.service.len() > MAX_SERVICE_NAME {
        return Err(format!(
            "the name of its Service {} has more than {MAX_SERVICE_NAME} characters",
            entrance.service
        ));
    }
    if let Some(host) = own.host.iter().chain(&entrance.advertised_host).find(|host| !is_host(host)) {
        return Err(format!("`{host}` is no DNS name or IP address"));
    }
    if matches!(listener.kind, Ingress | TlsRoute) && own.host.is_none() {
        return Err(match entrance.broker {
            None => format!("type {} needs configuration.bootstrap.host", listener.kind),
            Some((_, node)) => format!("broker {node} needs a host, from configuration.hostTemplate or .brokers"),
        });
    }
    let port = entrance.broker.map(|(_, node)| listener.advertised_port(node)).transpose()?.flatten();
    // Each node port is another port, so brokers can share a host there.
    let port = port.or(match listener.kind {
        Internal | ClusterIp | LoadBalancer => Some(listener.port),
        NodePort | Ingress | Route | TlsRoute => None,
    });
    let claims = [
        own.node_port.map(|port| format!("node port {port}")),
        own.host.as_ref().map(|host| format!("the {} host {host}", listener.kind)),
        entrance.advertised_host.as_ref().zip(port).map(|(host, port)| format!("the advertised address {host}:{port}")),
    ];
    Ok(claims.into_iter().flatten().collect())
}

/// The paths of what has no effect.
pub(super) fn unused(cluster: &Cluster) -> Vec<String> {
    let mut paths = Vec::new();
    for listener in &cluster.listeners {
        let path = |field: String| format!("spec.kafka.listeners[{}].configuration.{field}", listener.name);
        let given = listener.configuration.brokers.iter().flatten().map(|given| given.broker);
        let strangers = given.filter(|id| brokers(cluster).all(|(_, node)| node.0 != *id));
        paths.extend(strangers.map(|id| path(format!("brokers[{id}], which is no broker's id"))));
        let bootstrap = json!(listener.configuration.bootstrap);
        let is_idle = |field: &str| match field {
            "alternativeNames" => !listener.tls,
            _ => listener.to_any(&cluster.names).is_none(),
        };
        let fields = bootstrap.as_object().into_iter().flatten().filter(|(field, it)| !it.is_null() && is_idle(field));
        paths.extend(fields.map(|(field, _)| path(format!("bootstrap.{field}"))));
    }
    paths
}
