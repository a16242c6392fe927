//! A cluster whose resources have been validated, with every default filled in.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use klamm_api::{ListenerConfiguration, ListenerType, Quantity, Resources, Role};
use serde_json::Value;

use crate::names::Names;
use crate::reach::Reach;
use crate::scale::Scale;
use crate::security::Security;

/// A node's `node.id`, which is also its pod's ordinal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(pub i32);

#[derive(Clone, Debug)]
pub struct Cluster {
    pub names: Names,
    pub owner: OwnerReference,
    pub image: String,
    /// The format level is not raised above this.
    pub format_hold: Option<i16>,
    /// Those that the brokers have. A new one may wait in `reach` for its addresses.
    pub listeners: Vec<Listener>,
    pub reach: Reach,
    pub rack: Option<Rack>,
    pub templates: Templates,
    /// The user's broker settings, without those that the operator owns.
    pub settings: BTreeMap<String, String>,
    /// By node id, with the nodes that are still to be drained. A pool with no nodes is left out, and has no objects.
    pub pools: Vec<Pool>,
    pub security: Security,
}

#[derive(Clone, Debug)]
pub struct Listener {
    pub name: String,
    pub port: i32,
    pub tls: bool,
    pub kind: ListenerType,
    pub configuration: ListenerConfiguration,
    /// Who may connect. Empty for everybody.
    pub peers: Vec<Value>,
}

/// Where a broker's rack comes from.
#[derive(Clone, Debug)]
pub enum Rack {
    /// A label of its Kubernetes node.
    Label(String),
    /// A variable in its container.
    Variable(String),
}

/// The users' templates, with only what has an effect. A part that is not there reads as null.
#[derive(Clone, Debug, Default)]
pub struct Templates {
    pub(crate) shared: Value,
    pub(crate) by_pool: BTreeMap<String, Value>,
}

#[derive(Clone, Debug)]
pub struct Pool {
    pub name: String,
    pub roles: Roles,
    pub first_id: NodeId,
    pub replicas: i32,
    /// By volume id.
    pub volumes: Vec<Volume>,
    pub resources: Resources,
    pub scale: Scale,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Roles {
    Broker,
    Controller,
    Both,
}

#[derive(Clone, Debug)]
pub struct Volume {
    /// `data`, or `data-<id>` in `jbod` storage.
    pub name: String,
    pub holds_metadata: bool,
    pub source: VolumeSource,
}

#[derive(Clone, Debug)]
pub enum VolumeSource {
    Ephemeral { size_limit: Option<Quantity> },
    Claim { request: ClaimRequest, delete_with_cluster: bool },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClaimRequest {
    pub size: Quantity,
    pub class: Option<String>,
    pub selector: BTreeMap<String, String>,
}

impl Cluster {
    pub fn nodes(&self) -> impl Iterator<Item = (&Pool, NodeId)> {
        self.pools.iter().flat_map(|pool| pool.ids().map(move |id| (pool, id)))
    }

    pub fn voters(&self) -> impl Iterator<Item = (&Pool, NodeId)> {
        self.nodes().filter(|(pool, _)| pool.roles.is_controller())
    }

    pub(crate) fn voter_ids(&self) -> String {
        self.voters().map(|(_, id)| id.to_string()).collect::<Vec<_>>().join(",")
    }
}

impl Listener {
    /// Its name in the broker's settings.
    pub fn broker_name(&self) -> String {
        format!("{}-{}", self.name.to_ascii_uppercase(), self.port)
    }

    pub fn port_name(&self) -> String {
        match (self.name.as_str(), self.port) {
            ("plain", 9092) if !self.has_own_services() => "tcp-clients".to_owned(),
            ("tls", 9093) if !self.has_own_services() => "tcp-clientstls".to_owned(),
            (name, _) => format!("tcp-{name}"),
        }
    }
}

impl Templates {
    pub(crate) fn of_cluster(&self, part: &str) -> &Value {
        &self.shared[part]
    }

    /// As in Strimzi, a pool's part takes the place of the Kafka's whole part.
    pub(crate) fn of_pool(&self, pool: &str, part: &str) -> &Value {
        self.by_pool.get(pool).and_then(|own| own.get(part)).unwrap_or(&self.shared[part])
    }
}

impl Pool {
    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (self.first_id.0..self.first_id.0 + self.replicas).map(NodeId)
    }
}

impl Roles {
    pub fn new(broker: bool, controller: bool) -> Option<Roles> {
        match (broker, controller) {
            (true, true) => Some(Roles::Both),
            (true, false) => Some(Roles::Broker),
            (false, true) => Some(Roles::Controller),
            (false, false) => None,
        }
    }

    pub fn is_broker(self) -> bool {
        self != Roles::Controller
    }

    pub fn is_controller(self) -> bool {
        self != Roles::Broker
    }

    pub fn list(self) -> Vec<Role> {
        match self {
            Roles::Broker => vec![Role::Broker],
            Roles::Controller => vec![Role::Controller],
            Roles::Both => vec![Role::Broker, Role::Controller],
        }
    }
}

/// As in `process.roles`.
impl fmt::Display for Roles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Roles::Broker => "broker",
            Roles::Controller => "controller",
            Roles::Both => "broker,controller",
        })
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
