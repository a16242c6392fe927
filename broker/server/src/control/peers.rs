//! The processes at the other ends of this node's links, and which of them are known to have ended.
//!
//! Every node dials every voter, so two voters share two links. Each sends on its newest: an older one may lead to
//! a host that has vanished.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use bytes::Bytes;
use klamm_metadata::FormatLevels;
use klamm_quorum::{Hello, Malformed, Quorum, RaftId};
use klamm_types::{Address, NodeId, Uuid};
use tokio::sync::mpsc::Sender;
use tokio::task::JoinHandle;

use super::frame::{Content, Greeting};
use super::link::{Lanes, LinkId};

pub struct Peers {
    pub lanes: Lanes,
    own: Greeting,
    links: BTreeMap<LinkId, Open>,
    processes: BTreeMap<RaftId, Process>,
    dialling: BTreeMap<Address, Task>,
    /// Whether the addresses to dial may have changed.
    is_dialling_stale: bool,
}

struct Open {
    /// `None` once this node has hung up.
    sender: Option<Sender<Bytes>>,
    /// `None` until it has greeted.
    peer: Option<RaftId>,
}

struct Process {
    node: NodeId,
    incarnation: Uuid,
    listener: Option<Address>,
    formats: FormatLevels,
    presence: Presence,
}

enum Presence {
    Linked,
    Vanished { _probe: Option<Task> },
    Dead,
}

/// Ends its task when dropped.
struct Task(JoinHandle<()>);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Open {
    fn send(&mut self, frame: Bytes) {
        // The reader's end of the link then closes too, and all that was in flight on it is taken as lost.
        self.sender.take_if(|sender| sender.try_send(frame).is_err());
    }
}

impl Peers {
    pub fn new(
        lanes: Lanes,
        hello: &Hello,
        incarnation: Uuid,
        listener: Option<&Address>,
        formats: FormatLevels,
    ) -> Peers {
        let (listener, min_format, max_format) = (listener.map(Address::to_string), formats.min, formats.max);
        let incarnation = incarnation.to_bytes().to_vec();
        Peers {
            lanes,
            own: Greeting { hello: hello.encode(), incarnation, listener, min_format, max_format },
            links: BTreeMap::new(),
            processes: BTreeMap::new(),
            dialling: BTreeMap::new(),
            is_dialling_stale: true,
        }
    }

    pub fn announce(&mut self, hello: &Hello) {
        self.own.hello = hello.encode();
        let frame = Content::Greeting(self.own.clone()).into_bytes();
        self.links.values_mut().for_each(|link| link.send(frame.clone()));
        self.is_dialling_stale = true;
    }

    pub fn dial(&mut self, quorum: &Quorum) {
        if !std::mem::take(&mut self.is_dialling_stale) {
            return;
        }
        let wanted: BTreeSet<Address> = quorum.addresses();
        self.dialling.retain(|address, _| wanted.contains(address));
        for address in wanted {
            let start = |address: &Address| Task(tokio::spawn(self.lanes.clone().keep_dialling(address.clone())));
            self.dialling.entry(address).or_insert_with_key(start);
        }
    }

    pub fn opened(&mut self, id: LinkId, sender: Sender<Bytes>) {
        self.links.insert(id, Open { sender: Some(sender), peer: None });
        self.send(id, Content::Greeting(self.own.clone()));
    }

    pub fn greeted(
        &mut self,
        id: LinkId,
        greeting: Greeting,
        quorum: &mut Quorum,
        now: Instant,
    ) -> Result<(), Malformed> {
        let hello = Hello::decode(&greeting.hello)?;
        let incarnation = Uuid::from_slice(&greeting.incarnation).ok_or_else(|| Malformed::new("no incarnation"))?;
        let listener: Option<Address> =
            greeting.listener.map(|text| text.parse()).transpose().map_err(Malformed::new)?;
        let (peer, node) = (hello.identity.id, hello.identity.node);
        match self.links.get(&id) {
            None => return Ok(()),
            Some(link) if link.peer.is_some_and(|known| known != peer) => {
                return Err(Malformed::new("a link changed its identity"));
            }
            Some(_) => {}
        }
        // A process that restarts quickly is never seen to refuse a connection. Its successor is the evidence.
        let is_succeeded = |known: RaftId, old: &Process| match old.presence {
            _ if old.incarnation == incarnation => false,
            _ if known == peer => true,
            Presence::Linked => false,
            Presence::Vanished { .. } | Presence::Dead => old.node == node && old.listener == listener,
        };
        let ended: Vec<_> =
            self.processes.iter().filter(|(id, old)| is_succeeded(**id, old)).map(|(id, _)| *id).collect();
        for old in ended {
            self.links.retain(|other, link| *other == id || link.peer != Some(old));
            self.processes.remove(&old);
            quorum.died(old, now);
        }
        self.links.entry(id).and_modify(|link| link.peer = Some(peer));
        let formats = FormatLevels { min: greeting.min_format, max: greeting.max_format };
        self.processes.insert(peer, Process { node, incarnation, listener, formats, presence: Presence::Linked });
        self.is_dialling_stale = true;
        quorum.connected(hello, now);
        Ok(())
    }

    pub fn closed(&mut self, id: LinkId, quorum: &mut Quorum) {
        let Some(peer) = self.links.remove(&id).and_then(|link| link.peer) else { return };
        if self.link_to(peer).is_some() {
            return quorum.messages_lost(peer);
        }
        quorum.disconnected(peer);
        if let Some(process) = self.processes.get_mut(&peer) {
            let probe = |listener| Task(tokio::spawn(self.lanes.clone().probe(peer, process.incarnation, listener)));
            process.presence = Presence::Vanished { _probe: process.listener.clone().map(probe) };
        }
    }

    pub fn refused(&mut self, peer: RaftId, incarnation: Uuid, quorum: &mut Quorum, now: Instant) {
        if let Some(process) = self.processes.get_mut(&peer)
            && process.incarnation == incarnation
            && matches!(process.presence, Presence::Vanished { .. })
        {
            process.presence = Presence::Dead;
            quorum.died(peer, now);
        }
    }

    /// Whether that very process is linked to this node.
    pub fn is_linked(&self, incarnation: Uuid) -> bool {
        self.processes
            .values()
            .any(|known| known.incarnation == incarnation && matches!(known.presence, Presence::Linked))
    }

    /// What a peer supports, if it is linked. Its next process may be another program.
    pub fn formats_of(&self, peer: RaftId) -> Option<FormatLevels> {
        self.processes.get(&peer).filter(|known| matches!(known.presence, Presence::Linked)).map(|known| known.formats)
    }

    pub fn is_dead(&self, incarnation: Uuid) -> bool {
        self.processes
            .values()
            .any(|known| known.incarnation == incarnation && matches!(known.presence, Presence::Dead))
    }

    pub fn sender_of(&self, id: LinkId) -> Option<(RaftId, NodeId)> {
        let peer = self.links.get(&id)?.peer?;
        Some((peer, self.processes.get(&peer)?.node))
    }

    pub fn is_open(&self, id: LinkId) -> bool {
        self.links.contains_key(&id)
    }

    pub fn link_to(&self, peer: RaftId) -> Option<LinkId> {
        self.links.iter().rev().find(|(_, link)| link.peer == Some(peer)).map(|(id, _)| *id)
    }

    pub fn send(&mut self, id: LinkId, content: Content) {
        if let Some(link) = self.links.get_mut(&id) {
            link.send(content.into_bytes());
        }
    }
}
