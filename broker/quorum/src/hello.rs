//! What a node tells each peer about itself when they connect, and again whenever it changes.

use std::collections::BTreeMap;

use bytes::Bytes;
use klamm_types::{Address, NodeId};
use prost::Message;

use crate::Malformed;
use crate::membership::{Identity, IdentityData, Lineage, parse_address};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hello {
    pub identity: Identity,
    /// Its controller listener. Only a node with one can become a voter.
    pub address: Option<Address>,
    /// The cluster that it belongs to, or is configured to.
    pub cluster_id: Option<String>,
    /// `None` until it has founded or joined a quorum.
    pub lineage: Option<Lineage>,
    /// It has no log, and no data that an earlier log described.
    pub is_empty: bool,
    pub is_stopping: bool,
    /// The quorum's voters or, until it has joined, the configured ones.
    pub voters: BTreeMap<NodeId, Address>,
}

impl Hello {
    pub fn encode(&self) -> Bytes {
        let data = HelloData {
            identity: self.identity.into(),
            address: self.address.as_ref().map(Address::to_string),
            cluster_id: self.cluster_id.clone(),
            lineage: self.lineage,
            is_empty: self.is_empty,
            is_stopping: self.is_stopping,
            voters: self.voters.iter().map(|(node, address)| (node.0, address.to_string())).collect(),
        };
        data.encode_to_vec().into()
    }

    pub fn decode(bytes: &[u8]) -> Result<Hello, Malformed> {
        let data = HelloData::decode(bytes)?;
        let voters = data.voters.iter().map(|(node, address)| Ok((NodeId(*node), parse_address(address)?)));
        Ok(Hello {
            voters: voters.collect::<Result<_, Malformed>>()?,
            identity: data.identity.try_into()?,
            address: data.address.as_deref().map(parse_address).transpose()?,
            cluster_id: data.cluster_id,
            lineage: data.lineage,
            is_empty: data.is_empty,
            is_stopping: data.is_stopping,
        })
    }

    /// Why this node must not exchange entries or votes with `peer`, if so.
    pub(crate) fn conflict_with(&self, peer: &Hello) -> Option<String> {
        let node = peer.identity.node;
        if let (Some(ours), Some(theirs)) = (&self.cluster_id, &peer.cluster_id)
            && ours != theirs
        {
            return Some(format!(
                "node {node} has cluster id {theirs}, but this node's cluster.id or disks say {ours}"
            ));
        }
        let (ours, theirs) = (self.lineage?, peer.lineage?);
        if ours.origin != theirs.origin {
            Some(format!("node {node} belongs to a separately founded cluster with the same cluster.id"))
        } else if ours.generation != theirs.generation {
            Some(format!("node {node} and this node hold logs from either side of a quorum recovery"))
        } else if ours.branch != theirs.branch {
            Some(format!("the quorum was recovered both on node {node}'s side and on this node's; wipe one side"))
        } else {
            None
        }
    }

    /// Whether `peer` holds a recovered quorum that replaces this node's.
    pub(crate) fn is_superseded_by(&self, peer: &Hello) -> bool {
        let lineages = self.lineage.zip(peer.lineage);
        lineages.is_some_and(|(ours, theirs)| ours.origin == theirs.origin && ours.generation < theirs.generation)
    }
}

#[derive(Message)]
struct HelloData {
    #[prost(message, required, tag = "1")]
    identity: IdentityData,
    #[prost(string, optional, tag = "2")]
    address: Option<String>,
    #[prost(string, optional, tag = "3")]
    cluster_id: Option<String>,
    #[prost(message, optional, tag = "4")]
    lineage: Option<Lineage>,
    #[prost(bool, tag = "5")]
    is_empty: bool,
    #[prost(bool, tag = "6")]
    is_stopping: bool,
    #[prost(btree_map = "int32, string", tag = "7")]
    voters: BTreeMap<i32, String>,
}
