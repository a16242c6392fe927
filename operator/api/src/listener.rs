//! A `Kafka`'s listeners.

use std::collections::BTreeMap;
use std::fmt;

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Formula, ListenerAuthentication, Opaque, SecretKeyPair};

/// A port that clients connect to.
#[derive(Clone, Debug, Deserialize, Serialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("self.port != 9404 && self.port != 9999").message("ports 9404 and 9999 are reserved"))]
pub struct Listener {
    /// Up to 11 lower-case letters and digits.
    #[schemars(length(max = 11), regex(pattern = r"^[a-z0-9]{1,11}$"))]
    pub name: String,
    /// 9092 or above, except 9404 and 9999.
    #[schemars(range(min = 9092, max = 65535))]
    pub port: i32,
    /// How the brokers are reached. Each type but `internal` gives every broker a Service of its own.
    #[serde(rename = "type")]
    pub kind: ListenerType,
    /// Whether connections are encrypted. `ingress` and `route` need it.
    pub tls: bool,
    /// How clients prove who they are. Without this, they are all ANONYMOUS.
    pub authentication: Option<ListenerAuthentication>,
    /// Addresses, and the objects that lead to the brokers. A field that the type does not take is an error.
    pub configuration: Option<ListenerConfiguration>,
    /// Who may connect, as in a NetworkPolicy's `from`. The default is everybody.
    pub network_policy_peers: Option<Vec<Opaque>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ListenerType {
    Internal,
    #[serde(rename = "cluster-ip")]
    ClusterIp,
    NodePort,
    LoadBalancer,
    Ingress,
    Route,
    TlsRoute,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListenerConfiguration {
    /// A certificate of your own, which the listener shows in place of the one from the cluster CA.
    pub broker_cert_chain_and_key: Option<SecretKeyPair>,
    /// The address at which clients find any broker.
    pub bootstrap: Option<BootstrapConfiguration>,
    /// What holds for single brokers. It goes before the templates.
    pub brokers: Option<Vec<BrokerConfiguration>>,
    /// The host that each broker tells clients, with `{nodeId}` and `{nodePodName}` filled in.
    pub advertised_host_template: Option<String>,
    /// The port that each broker tells clients: a number, or a formula such as `9000 + {nodeId}`.
    pub advertised_port_template: Option<Formula>,
    /// The host of each broker's Ingress, Route or TLSRoute, with `{nodeId}` and `{nodePodName}` filled in.
    pub host_template: Option<String>,
    /// Labels for each broker's objects, with `{nodeId}` and `{nodePodName}` filled in.
    pub per_broker_labels_template: Option<BTreeMap<String, String>>,
    /// Annotations for each broker's objects, with `{nodeId}` and `{nodePodName}` filled in.
    pub per_broker_annotations_template: Option<BTreeMap<String, String>>,
    /// The most connections that a broker holds on this listener. Further ones are reset.
    #[schemars(range(min = 0))]
    pub max_connections: Option<i32>,
    /// The most connections that a broker accepts on this listener in a second.
    #[schemars(range(min = 1))]
    pub max_connection_creation_rate: Option<i32>,
    /// For `internal` and `cluster-ip`: whether advertised hosts end in the cluster's DNS domain.
    pub use_service_dns_domain: Option<bool>,
    /// The Services' `ipFamilyPolicy`.
    #[schemars(extend("enum" = ["SingleStack", "PreferDualStack", "RequireDualStack"]))]
    pub ip_family_policy: Option<String>,
    /// The Services' `ipFamilies`.
    pub ip_families: Option<Vec<String>>,
    /// Whether the Services also lead to brokers that are not ready. The default is false.
    pub publish_not_ready_addresses: Option<bool>,
    /// For `nodeport`: which of a Kubernetes node's addresses is advertised, if it has one of that type.
    #[schemars(extend("enum" = ["ExternalDNS", "ExternalIP", "InternalDNS", "InternalIP", "Hostname"]))]
    pub preferred_node_port_address_type: Option<String>,
    /// For `nodeport` and `loadbalancer`: the Services' `externalTrafficPolicy`.
    #[schemars(extend("enum" = ["Cluster", "Local"]))]
    pub external_traffic_policy: Option<String>,
    /// For `loadbalancer`: the CIDR ranges from which clients may connect.
    pub load_balancer_source_ranges: Option<Vec<String>>,
    /// For `loadbalancer`: the Services' finalizers.
    pub finalizers: Option<Vec<String>>,
    /// For `loadbalancer`: false saves a load balancer, and clients start from the brokers' addresses.
    pub create_bootstrap_service: Option<bool>,
    /// For `loadbalancer`: whether the Services get node ports. The default is true.
    pub allocate_load_balancer_node_ports: Option<bool>,
    /// The `ingressClassName` for `ingress`, and the `loadBalancerClass` for `loadbalancer`.
    pub class: Option<String>,
    /// For `tlsroute`: the Gateways that the routes attach to, as in a TLSRoute's `parentRefs`.
    pub parent_refs: Option<Vec<Opaque>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BootstrapConfiguration {
    /// Further names and IP addresses for every broker's certificate.
    pub alternative_names: Option<Vec<String>>,
    #[serde(flatten)]
    pub entrance: EntranceConfiguration,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BrokerConfiguration {
    /// The broker's node id.
    pub broker: i32,
    /// The host that the broker tells clients.
    pub advertised_host: Option<String>,
    /// The port that the broker tells clients.
    #[schemars(range(min = 1, max = 65535))]
    pub advertised_port: Option<i32>,
    #[serde(flatten)]
    pub entrance: EntranceConfiguration,
}

// For the objects that lead to one broker, or to any.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EntranceConfiguration {
    /// The host of the Ingress, Route or TLSRoute.
    pub host: Option<String>,
    /// For `nodeport`: the port on the Kubernetes nodes. The default is a free one.
    #[schemars(range(min = 1, max = 65535))]
    pub node_port: Option<i32>,
    /// For `nodeport`: the Service's `externalIPs`.
    #[serde(rename = "externalIPs")]
    pub external_ips: Option<Vec<String>>,
    /// For `loadbalancer`: the address to ask for.
    #[serde(rename = "loadBalancerIP")]
    pub load_balancer_ip: Option<String>,
    /// Labels for the Service, and for its Ingress, Route or TLSRoute.
    pub labels: Option<BTreeMap<String, String>>,
    /// Annotations for the Service, and for its Ingress, Route or TLSRoute.
    pub annotations: Option<BTreeMap<String, String>>,
}

/// As it is written in a resource.
impl fmt::Display for ListenerType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            ListenerType::Internal => "internal",
            ListenerType::ClusterIp => "cluster-ip",
            ListenerType::NodePort => "nodeport",
            ListenerType::LoadBalancer => "loadbalancer",
            ListenerType::Ingress => "ingress",
            ListenerType::Route => "route",
            ListenerType::TlsRoute => "tlsroute",
        })
    }
}
