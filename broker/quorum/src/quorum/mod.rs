//! One node's part in the quorum.

mod election;
mod founding;
mod peers;
mod ready;
mod seats;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use bytes::Bytes;
use klamm_types::{Address, NodeId, Uuid};
use raft::eraftpb::HardState;
use raft::{RawNode, StateRole};

use self::election::Timers;
use self::peers::Peer;
pub use self::peers::Progress;
use self::ready::Writes;
pub use self::seats::SeatError;
use crate::log_file::{Stored, Write};
use crate::membership::{Identity, Member, Membership, RaftId};
use crate::store::Store;
use crate::{Hello, Machine, Malformed};

#[derive(Clone, Debug)]
pub struct Settings {
    /// The first voters and where to look for them. Empty for a cluster of one.
    pub voters: BTreeMap<NodeId, Address>,
    /// Further nodes that must have said that they are empty before this one founds a cluster.
    pub witnesses: Vec<NodeId>,
    /// This node's controller listener.
    pub address: Option<Address>,
    /// The only cluster that this node may found or join.
    pub cluster_id: Option<String>,
    /// Whether this node's disks have belonged to a cluster. If so it never helps to found one.
    pub has_data: bool,
    /// How long a leader may be silent. Elections start within one and a half times this.
    pub election_timeout: Duration,
    /// How long a member must be silent before another disk may take its node id.
    pub takeover_after: Duration,
    /// The log is compacted when it has grown by this many bytes, or by a snapshot's size if that is more.
    pub snapshot_after: usize,
    /// Seeds the election timeouts, and names the cluster if this node founds it without a `cluster_id`.
    pub random: Uuid,
}

/// Why a node cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    WrongCluster(String),
    /// The owner sets the log aside, so that the next start joins the recovered quorum.
    #[error("node {by} holds a quorum that was recovered without this node's metadata log")]
    Superseded { by: NodeId },
    #[error("the metadata log is missing, though the log directories belong to a cluster and there is no other voter")]
    LogMissing,
    #[error(
        "the metadata log ends at entry {last}, but this node once confirmed entry {confirmed}: its disk has lost \
         synced writes or was restored from a copy; remove the log and the node will rejoin"
    )]
    LogRewound { last: u64, confirmed: u64 },
    #[error("metadata entry {index} cannot be applied: {reason}")]
    Unreadable { index: u64, reason: Malformed },
}

/// What [`Quorum::advance`] asks of its owner.
#[derive(Debug, Default)]
pub struct Output {
    /// For every connected peer, ahead of `messages`.
    pub hello: Option<Hello>,
    /// For [`Quorum::receive`] on the peer. Any may be lost.
    pub messages: Vec<(RaftId, Bytes)>,
    /// No other is returned until [`Quorum::written`] is called.
    pub write: Option<Write>,
    /// The tokens of [`Quorum::confirm`] that a majority has answered.
    pub confirmed: Vec<u64>,
}

pub struct Quorum {
    settings: Settings,
    identity: Identity,
    raw: RawNode<Store>,
    /// As of the last applied entry. `None` until this node has founded or joined a quorum.
    membership: Option<Membership>,
    peers: BTreeMap<RaftId, Peer>,
    timers: Timers,
    writes: Writes,
    announced: Option<Hello>,
    started: Instant,
    has_met_leader: bool,
    is_stopping: bool,
    fault: Option<Fault>,
}

impl Quorum {
    /// Restores `machine` from the stored snapshot. The first [`Quorum::advance`] applies the committed entries.
    pub fn new(settings: Settings, stored: Stored, machine: &mut impl Machine, now: Instant) -> Result<Quorum, Fault> {
        let Stored { identity, content } = stored;
        let mut store = Store { entries: content.entries, ..Store::default() };
        store.initial.0 =
            HardState { term: content.term, vote: content.vote, commit: content.commit, ..HardState::default() };
        let mut writes = Writes::new(&store);
        let mut membership = None;
        if let Some(snapshot) = content.snapshot {
            let unreadable = |reason| Fault::Unreadable { index: snapshot.index, reason };
            let stored = Membership::decode(&snapshot.membership).map_err(unreadable)?;
            if let Some(expected) = settings.cluster_id.as_ref().filter(|id| **id != stored.cluster_id) {
                return Err(Fault::WrongCluster(format!(
                    "the metadata log has cluster id {}, but cluster.id or the log directories say {expected}",
                    stored.cluster_id
                )));
            }
            writes.snapshot_size = snapshot.machine.len();
            machine.restore(snapshot.index, snapshot.machine).map_err(unreadable)?;
            (store.base, store.applied) = ((snapshot.index, snapshot.term), snapshot.index);
            store.initial.1 = stored.conf_state();
            membership = Some(stored);
        } else if settings.has_data && settings.voters.is_empty() {
            return Err(Fault::LogMissing);
        }
        let config = raft::Config {
            id: identity.id.0,
            applied: store.applied,
            max_size_per_msg: 1 << 20,
            max_inflight_msgs: 64,
            ..election::raft_config()
        };
        let logger = slog::Logger::root(slog::Discard, slog::o!());
        Ok(Quorum {
            raw: RawNode::new(&config, store, &logger).expect("the settings are fixed and the membership is checked"),
            timers: Timers::new(&settings, now),
            settings,
            identity,
            membership,
            peers: BTreeMap::new(),
            writes,
            announced: None,
            started: now,
            has_met_leader: false,
            is_stopping: false,
            fault: None,
        })
    }

    /// Does all that is due, and applies newly committed entries to `machine`. Call it after every other change, and
    /// at [`Quorum::deadline`].
    pub fn advance(&mut self, machine: &mut impl Machine, now: Instant) -> Result<Output, Fault> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let mut output = Output::default();
        self.found_if_due(machine, now);
        self.drain(machine, now, &mut output)?;
        self.run_timers(now);
        self.drain(machine, now, &mut output)?;
        self.tend_membership(now);
        self.drain(machine, now, &mut output)?;
        output.write = self.next_write(machine, now);

        let hello = self.hello();
        if self.announced.as_ref() != Some(&hello) {
            self.announced = Some(hello.clone());
            self.judge_peers(&hello);
            output.hello = Some(hello);
        }
        Ok(output)
    }

    /// Appends an entry and returns its index, if [`Quorum::can_propose`]. It is committed if it is applied before
    /// any entry of a later term. `data` must not be empty.
    pub fn propose(&mut self, data: Vec<u8>) -> Option<u64> {
        assert!(!data.is_empty(), "an empty entry would never reach the machine");
        (self.can_propose() && self.raw.propose(Vec::new(), data).is_ok()).then(|| self.last_index())
    }

    /// Asks a majority whether this node still leads. No answer comes if it does not.
    pub fn confirm(&mut self, token: u64) {
        if self.is_active() {
            self.raw.read_index(token.to_be_bytes().to_vec());
        }
    }

    pub fn is_leader(&self) -> bool {
        self.raw.raft.state == StateRole::Leader
    }

    pub fn is_candidate(&self) -> bool {
        matches!(self.raw.raft.state, StateRole::PreCandidate | StateRole::Candidate)
    }

    /// The member that this node voted for in the present term.
    pub fn vote(&self) -> Option<NodeId> {
        Some(self.membership.as_ref()?.member(RaftId(self.raw.raft.vote))?.identity.node)
    }

    /// Whether this node leads an established quorum, and its machine holds everything from earlier terms.
    pub fn is_active(&self) -> bool {
        self.is_leader() && self.is_current()
    }

    pub fn can_propose(&self) -> bool {
        self.is_active() && self.raw.raft.lead_transferee.is_none()
    }

    /// Whether the quorum is established and this node has applied an entry of the present term.
    pub fn is_current(&self) -> bool {
        self.applied_term() == self.term() && self.membership.as_ref().is_some_and(|known| known.is_established)
    }

    /// The leader, unless it has been silent for too long.
    pub fn leader(&self) -> Option<&Member> {
        self.membership.as_ref()?.member(RaftId(self.raw.raft.leader_id)).filter(|_| !self.has_leader_timed_out())
    }

    pub fn identity(&self) -> Identity {
        self.identity
    }

    pub fn membership(&self) -> Option<&Membership> {
        self.membership.as_ref()
    }

    pub fn is_voter(&self) -> bool {
        self.membership.as_ref().is_some_and(|known| known.is_voter(self.identity.id))
    }

    pub fn term(&self) -> u64 {
        self.raw.raft.term
    }

    pub fn last_index(&self) -> u64 {
        self.raw.raft.raft_log.last_index()
    }

    pub fn commit_index(&self) -> u64 {
        self.raw.raft.raft_log.committed
    }

    pub fn applied_index(&self) -> u64 {
        self.raw.store().applied
    }

    pub fn applied_term(&self) -> u64 {
        self.raw.store().term_at(self.applied_index()).expect("only entries before the applied one are forgotten")
    }

    pub fn hello(&self) -> Hello {
        let known = self.membership.as_ref();
        Hello {
            identity: self.identity,
            address: self.settings.address.clone(),
            cluster_id: known.map(|known| known.cluster_id.clone()).or_else(|| self.settings.cluster_id.clone()),
            lineage: known.map(|known| known.lineage),
            is_empty: known.is_none() && !self.settings.has_data,
            is_stopping: self.is_stopping,
            voters: match known {
                Some(known) => {
                    known.voters().filter_map(|voter| Some((voter.identity.node, voter.address.clone()?))).collect()
                }
                None => self.settings.voters.clone(),
            },
        }
    }

    /// The addresses to stay connected to: the voters' as configured, as recorded, and as joined peers tell them.
    pub fn addresses(&self) -> BTreeSet<Address> {
        let recorded = self.hello().voters;
        let joined = self.friends().filter(|hello| hello.lineage.is_some());
        let all = self.settings.voters.iter().chain(&recorded).chain(joined.flat_map(|hello| &hello.voters));
        all.filter(|(node, _)| **node != self.identity.node).map(|(_, address)| address.clone()).collect()
    }
}
