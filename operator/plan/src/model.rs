//! A cluster whose resources have been validated, with every default filled in.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use klamm_api::{Quantity, Resources, Role};

use crate::names::Names;

/// A node's `node.id`, which is also its pod's ordinal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(pub i32);

#[derive(Clone, Debug)]
pub struct Cluster {
    pub names: Names,
    pub owner: OwnerReference,
    pub image: String,
    pub listeners: Vec<Listener>,
    /// The user's broker settings, without those that the operator owns.
    pub settings: BTreeMap<String, String>,
    /// By node id. A pool with no replicas is left out: it has no objects and holds no ids.
    pub pools: Vec<Pool>,
    pub certificates: CertificatePolicy,
}

#[derive(Clone, Debug)]
pub struct Listener {
    pub name: String,
    pub port: i32,
    pub tls: bool,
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

#[derive(Clone, Copy, Debug)]
pub struct CertificatePolicy {
    pub validity_days: i32,
    pub renewal_days: i32,
    /// Whether the CA's Secrets are deleted with the Kafka.
    pub owned: bool,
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
            ("plain", 9092) => "tcp-clients".to_owned(),
            ("tls", 9093) => "tcp-clientstls".to_owned(),
            (name, _) => format!("tcp-{name}"),
        }
    }
}

impl Pool {
    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (self.first_id.0..self.first_id.0 + self.replicas).map(NodeId)
    }

    /// Where the nodes keep their data. Nodes that were started with another layout would not find it.
    pub(crate) fn storage_layout(&self) -> String {
        let describe = |volume: &Volume| {
            let kind = match volume.source {
                VolumeSource::Ephemeral { .. } => "ephemeral",
                VolumeSource::Claim { .. } => "persistent-claim",
            };
            format!("{}:{kind}{}", volume.name, if volume.holds_metadata { ":metadata" } else { "" })
        };
        self.volumes.iter().map(describe).collect::<Vec<_>>().join(",")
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
