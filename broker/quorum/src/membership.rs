//! Who belongs to the quorum, and which quorum it is.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bytes::Bytes;
use klamm_types::{Address, DirId, NodeId, Uuid};
use prost::Message;
use raft::eraftpb::ConfState;

use crate::Malformed;

/// Drawn when a node's log is created and lost with it, so that a wiped node cannot vote twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RaftId(pub u64);

impl fmt::Display for RaftId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// A node together with the disk that holds its log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    pub id: RaftId,
    pub node: NodeId,
    pub dir: DirId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub identity: Identity,
    /// Its controller listener, if it has one.
    pub address: Option<Address>,
    pub is_voter: bool,
}

/// Tells apart logs that share a cluster id but not a history.
#[derive(Clone, Copy, PartialEq, Eq, Message)]
pub struct Lineage {
    /// Drawn at the founding.
    #[prost(fixed64, tag = "1")]
    pub origin: u64,
    /// How often the quorum has been recovered.
    #[prost(uint32, tag = "2")]
    pub generation: u32,
    /// Drawn at the founding and at each recovery. Never zero.
    #[prost(fixed64, tag = "3")]
    pub branch: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Membership {
    pub cluster_id: String,
    pub lineage: Lineage,
    /// Whether all the first voters have been promoted. Nothing is served before that.
    pub is_established: bool,
    /// The nodes that are meant to vote. The leader promotes and demotes members until they match.
    pub seats: BTreeSet<NodeId>,
    /// One identity for each node.
    pub members: BTreeMap<NodeId, Member>,
}

impl Membership {
    pub fn member(&self, id: RaftId) -> Option<&Member> {
        self.members.values().find(|member| member.identity.id == id)
    }

    pub fn voters(&self) -> impl Iterator<Item = &Member> {
        self.members.values().filter(|member| member.is_voter)
    }

    pub fn is_voter(&self, id: RaftId) -> bool {
        self.member(id).is_some_and(|member| member.is_voter)
    }

    pub fn majority(&self) -> usize {
        self.voters().count() / 2 + 1
    }

    pub(crate) fn conf_state(&self) -> ConfState {
        let ids = |voting: bool| {
            let members = self.members.values().filter(|member| member.is_voter == voting);
            members.map(|member| member.identity.id.0).collect()
        };
        ConfState { voters: ids(true), learners: ids(false), ..ConfState::default() }
    }

    pub(crate) fn encode(&self) -> Bytes {
        let members = self.members.values().map(|member| MemberData {
            identity: member.identity.into(),
            address: member.address.as_ref().map(Address::to_string),
            is_voter: member.is_voter,
        });
        let data = MembershipData {
            cluster_id: self.cluster_id.clone(),
            lineage: self.lineage,
            is_established: self.is_established,
            seats: self.seats.iter().map(|node| node.0).collect(),
            members: members.collect(),
        };
        data.encode_to_vec().into()
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Membership, Malformed> {
        let data = MembershipData::decode(bytes)?;
        let mut members = BTreeMap::new();
        let mut ids = BTreeSet::new();
        for member in data.members {
            let identity = Identity::try_from(member.identity)?;
            if !ids.insert(identity.id) {
                return Err(Malformed(format!("member {} is listed twice", identity.id)));
            }
            let address = member.address.as_deref().map(parse_address).transpose()?;
            members.insert(identity.node, Member { identity, address, is_voter: member.is_voter });
        }
        if !members.values().any(|member| member.is_voter) {
            return Err(Malformed::new("a membership has no voter"));
        }
        Ok(Membership {
            cluster_id: data.cluster_id,
            lineage: data.lineage,
            is_established: data.is_established,
            seats: data.seats.into_iter().map(NodeId).collect(),
            members,
        })
    }
}

pub(crate) fn parse_address(text: &str) -> Result<Address, Malformed> {
    text.parse().map_err(Malformed::new)
}

#[derive(Clone, Message)]
pub(crate) struct IdentityData {
    #[prost(fixed64, tag = "1")]
    id: u64,
    #[prost(int32, tag = "2")]
    node: i32,
    #[prost(bytes = "vec", tag = "3")]
    dir: Vec<u8>,
}

impl From<Identity> for IdentityData {
    fn from(identity: Identity) -> IdentityData {
        IdentityData { id: identity.id.0, node: identity.node.0, dir: identity.dir.0.to_bytes().to_vec() }
    }
}

impl TryFrom<IdentityData> for Identity {
    type Error = Malformed;

    fn try_from(data: IdentityData) -> Result<Identity, Malformed> {
        match Uuid::from_slice(&data.dir) {
            Some(dir) if data.id != 0 => Ok(Identity { id: RaftId(data.id), node: NodeId(data.node), dir: DirId(dir) }),
            _ => Err(Malformed::new("an identity is incomplete")),
        }
    }
}

#[derive(Message)]
struct MemberData {
    #[prost(message, required, tag = "1")]
    identity: IdentityData,
    #[prost(string, optional, tag = "2")]
    address: Option<String>,
    #[prost(bool, tag = "3")]
    is_voter: bool,
}

#[derive(Message)]
struct MembershipData {
    #[prost(string, tag = "1")]
    cluster_id: String,
    #[prost(message, required, tag = "2")]
    lineage: Lineage,
    #[prost(bool, tag = "3")]
    is_established: bool,
    #[prost(int32, repeated, tag = "4")]
    seats: Vec<i32>,
    #[prost(message, repeated, tag = "5")]
    members: Vec<MemberData>,
}
