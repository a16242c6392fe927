//! The ways in through a listener: one to each broker, and one to any. This is all that the spec says of them.

use std::collections::BTreeMap;

use klamm_api::{BrokerConfiguration, EntranceConfiguration, ListenerType};

use super::formula;
use crate::ObjectKind;
use crate::model::{Cluster, Listener, NodeId, Pool};
use crate::names::Names;

#[derive(Clone, Debug)]
pub(crate) struct Entrance<'a> {
    pub listener: &'a Listener,
    /// None for the bootstrap address.
    pub broker: Option<(&'a Pool, NodeId)>,
    pub service: String,
    /// The name of its Ingress, Route or TLSRoute.
    pub route: String,
    /// With the listener's templates filled in.
    pub settings: EntranceConfiguration,
    pub advertised_host: Option<String>,
}

impl Listener {
    pub(crate) fn has_own_services(&self) -> bool {
        self.kind != ListenerType::Internal
    }

    /// What stands before each of its Services.
    pub(crate) fn route_kind(&self) -> Option<ObjectKind> {
        route_kind(self.kind)
    }

    /// The bootstrap entrance first, if there is one.
    pub(crate) fn entrances<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = Entrance<'a>> {
        let brokers = brokers(cluster).map(|(pool, node)| self.to_broker(&cluster.names, pool, node));
        self.to_any(&cluster.names).into_iter().chain(brokers)
    }

    pub(crate) fn to_any(&self, names: &Names) -> Option<Entrance<'_>> {
        let own = format!("{}-kafka-{}-bootstrap", names.cluster, self.name);
        let entrance = Entrance {
            listener: self,
            broker: None,
            route: if self.has_short_names() { names.bootstrap_service() } else { own.clone() },
            service: if self.has_own_services() { own } else { names.bootstrap_service() },
            settings: self.configuration.bootstrap.clone().unwrap_or_default().entrance,
            advertised_host: None,
        };
        Some(entrance).filter(|_| self.configuration.create_bootstrap_service != Some(false))
    }

    pub(crate) fn to_broker<'a>(&'a self, names: &Names, pool: &'a Pool, node: NodeId) -> Entrance<'a> {
        let (pod, templates) = (names.pod(&pool.name, node), &self.configuration);
        let fill = |text: &String| text.replace("{nodeId}", &node.to_string()).replace("{nodePodName}", &pod);
        let fill_all =
            |all: &BTreeMap<String, String>| all.iter().map(|(key, text)| (key.clone(), fill(text))).collect();
        let own = self.of_broker(node).cloned().unwrap_or_default();
        let settings = EntranceConfiguration {
            host: own.entrance.host.or(templates.host_template.as_ref().map(fill)),
            labels: own.entrance.labels.or(templates.per_broker_labels_template.as_ref().map(fill_all)),
            annotations: own.entrance.annotations.or(templates.per_broker_annotations_template.as_ref().map(fill_all)),
            ..own.entrance
        };
        let advertised_host = own.advertised_host.or(templates.advertised_host_template.as_ref().map(fill));
        let long = format!("{}-{}-{node}", names.stateful_set(&pool.name), self.name);
        let name = if self.has_short_names() { pod } else { long };
        Entrance {
            listener: self,
            broker: Some((pool, node)),
            service: name.clone(),
            route: name,
            settings,
            advertised_host,
        }
    }

    /// The port that the spec has a broker advertise, if it names one.
    pub(crate) fn advertised_port(&self, node: NodeId) -> Result<Option<i32>, String> {
        match (self.of_broker(node).and_then(|own| own.advertised_port), &self.configuration.advertised_port_template) {
            (None, Some(template)) => formula::port(&template.0, node).map(Some),
            (own, _) => Ok(own),
        }
    }

    fn of_broker(&self, node: NodeId) -> Option<&BrokerConfiguration> {
        self.configuration.brokers.iter().flatten().find(|own| own.broker == node.0)
    }

    /// Strimzi once had a single outside listener, and its objects have kept their names.
    fn has_short_names(&self) -> bool {
        self.name == "external" && self.port == 9094
    }
}

pub(super) fn route_kind(kind: ListenerType) -> Option<ObjectKind> {
    match kind {
        ListenerType::Ingress => Some(ObjectKind::Ingress),
        ListenerType::Route => Some(ObjectKind::Route),
        ListenerType::TlsRoute => Some(ObjectKind::TlsRoute),
        ListenerType::Internal | ListenerType::ClusterIp | ListenerType::NodePort | ListenerType::LoadBalancer => None,
    }
}

pub(crate) fn brokers(cluster: &Cluster) -> impl Iterator<Item = (&Pool, NodeId)> {
    cluster.nodes().filter(|(pool, _)| pool.roles.is_broker())
}
