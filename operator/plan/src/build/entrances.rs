//! The Services, Ingresses and routes of the listeners that are not `internal`.

use klamm_api::ListenerType;
use serde_json::{Value, json};

use super::template::add_metadata;
use super::{Builder, Object, labels};
use crate::ObjectKind;
use crate::names::mark;
use crate::reach::Entrance;

const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";

impl Builder<'_> {
    pub(super) fn entrances(&self) -> Vec<Object> {
        let listeners = self.cluster.listeners.iter().chain(&self.cluster.reach.staged);
        let listeners = listeners.filter(|listener| listener.has_own_services());
        let entrances = listeners.flat_map(|listener| listener.entrances(self.cluster));
        entrances.flat_map(|entrance| [Some(self.own_service(&entrance)), self.route(&entrance)]).flatten().collect()
    }

    fn own_service(&self, entrance: &Entrance) -> Object {
        let (names, listener) = (&self.cluster.names, entrance.listener);
        let (shared, own) = (&listener.configuration, &entrance.settings);
        let mut selector = labels::of_cluster(self.group, names);
        match entrance.broker {
            Some((pool, node)) => selector.insert(POD_NAME.to_owned(), names.pod(&pool.name, node)),
            None => selector.insert(self.group.key(mark::BROKER_ROLE), "true".to_owned()),
        };
        let is_balanced = listener.kind == ListenerType::LoadBalancer;
        let spec = without_nulls(json!({
            "type": match listener.kind {
                ListenerType::NodePort => "NodePort",
                ListenerType::LoadBalancer => "LoadBalancer",
                _ => "ClusterIP",
            },
            "selector": selector,
            "ports": [{
                "name": listener.port_name(),
                "port": listener.port,
                "targetPort": listener.port,
                "protocol": "TCP",
                "nodePort": own.node_port,
            }],
            "externalIPs": own.external_ips,
            "loadBalancerIP": own.load_balancer_ip,
            "loadBalancerClass": shared.class.as_ref().filter(|_| is_balanced),
            "loadBalancerSourceRanges": shared.load_balancer_source_ranges,
            "allocateLoadBalancerNodePorts": shared.allocate_load_balancer_node_ports,
            "externalTrafficPolicy": shared.external_traffic_policy,
            "ipFamilyPolicy": shared.ip_family_policy,
            "ipFamilies": shared.ip_families,
            "publishNotReadyAddresses": shared.publish_not_ready_addresses,
        }));
        let mut service = self.object(ObjectKind::Service, entrance.service.clone(), json!({ "spec": spec }));
        if let Some(finalizers) = &shared.finalizers {
            service.body["metadata"]["finalizers"] = json!(finalizers);
        }
        self.mark_entrance(service, entrance, ["externalBootstrapService", "perPodService"])
    }

    /// Each passes TLS through, and tells the brokers apart by the name that the client asks for.
    fn route(&self, entrance: &Entrance) -> Option<Object> {
        let (listener, host, service) = (entrance.listener, &entrance.settings.host, &entrance.service);
        let kind = listener.route_kind()?;
        let (spec, parts) = match kind {
            ObjectKind::Ingress => {
                let backend = json!({ "service": { "name": service, "port": { "number": listener.port } } });
                let paths = json!([{ "path": "/", "pathType": "Prefix", "backend": backend }]);
                let spec = json!({
                    "ingressClassName": listener.configuration.class,
                    "rules": [{ "host": host, "http": { "paths": paths } }],
                    "tls": [{ "hosts": [host] }],
                });
                (spec, ["externalBootstrapIngress", "perPodIngress"])
            }
            ObjectKind::Route => {
                let spec = json!({
                    "host": host,
                    "to": { "kind": "Service", "name": service },
                    "port": { "targetPort": listener.port },
                    "tls": { "termination": "passthrough" },
                });
                (spec, ["externalBootstrapRoute", "perPodRoute"])
            }
            _ => {
                let spec = json!({
                    "hostnames": [host],
                    "parentRefs": listener.configuration.parent_refs,
                    "rules": [{ "backendRefs": [{ "name": service, "port": listener.port }] }],
                });
                (spec, ["externalBootstrapTLSRoute", "perBrokerTLSRoute"])
            }
        };
        let mut route = self.object(kind, entrance.route.clone(), json!({ "spec": without_nulls(spec) }));
        if kind == ObjectKind::Ingress {
            route.body["metadata"]["annotations"] = json!({
                "ingress.kubernetes.io/ssl-passthrough": "true",
                "nginx.ingress.kubernetes.io/ssl-passthrough": "true",
                "nginx.ingress.kubernetes.io/backend-protocol": "HTTPS",
            });
        }
        Some(self.mark_entrance(route, entrance, parts))
    }

    /// What the listener says goes before the template's part for the bootstrap address or for a broker.
    fn mark_entrance(&self, mut object: Object, entrance: &Entrance, [for_any, for_one]: [&str; 2]) -> Object {
        let (templates, own) = (&self.cluster.templates, &entrance.settings);
        let template = match entrance.broker {
            Some((pool, _)) => templates.of_pool(&pool.name, for_one),
            None => templates.of_cluster(for_any),
        };
        add_metadata(&mut object.body, &template["metadata"]);
        add_metadata(&mut object.body, &json!({ "labels": own.labels, "annotations": own.annotations }));
        let labels = &mut object.body["metadata"]["labels"];
        labels[self.group.key(mark::LISTENER)] = json!(entrance.listener.name);
        labels[self.group.key(mark::LISTENER_TYPE)] = json!(entrance.listener.kind);
        if let Some((pool, _)) = entrance.broker {
            labels[self.group.key(mark::POOL)] = json!(pool.name);
        }
        object
    }
}

/// An apply that names a field takes it from whoever fills it in, as the API server does a node port.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let given = fields.into_iter().filter(|(_, value)| !value.is_null());
            given.map(|(name, value)| (name, without_nulls(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
