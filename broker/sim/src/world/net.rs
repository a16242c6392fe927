//! TCP, as far as a program can tell. Bytes arrive in order and late, and what a cut holds up is sent again after it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::task::Waker;

use klamm_broker::net::peer::{self, Hello};

use super::{Event, Fate, MachineId, Millis, State};
use crate::rng::Rng;

/// The longest wait for the next retransmission, once a path works again.
const RETRANSMISSION: Millis = 400;

/// The listener that a connection was made to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Control = 9090,
    Replication = 9091,
    Client = 9092,
}

impl Lane {
    pub const ALL: [Lane; 3] = [Lane::Control, Lane::Replication, Lane::Client];

    pub fn of(port: u16) -> Lane {
        Lane::ALL.into_iter().find(|&lane| lane as u16 == port).expect("a simulated listener's port")
    }
}

/// One direction between two machines, whichever of them dialled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub from: MachineId,
    pub to: MachineId,
    pub lane: Lane,
}

/// A message on a link for transactions. Those share a listener with replication.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Talk {
    /// A marker, or a request for a coordinator's word.
    Question,
    Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SocketId {
    connection: usize,
    /// 0 for the side that dialled.
    side: usize,
}

pub(super) enum Segment {
    Syn,
    SynAck,
    Data(Vec<u8>),
    Fin,
    Reset,
    /// Nothing listens.
    Refusal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Dialling, or yet to hear of it.
    Opening,
    Open,
    /// The peer has closed.
    Drained,
    Reset,
    Refused,
    /// No process has this socket.
    Gone,
}

pub(super) struct End {
    pub machine: MachineId,
    pub phase: Phase,
    pub received: VecDeque<u8>,
    /// Bytes that were written here and that the peer has not read.
    pub unread: usize,
    pub reader: Option<Waker>,
    pub writer: Option<Waker>,
    /// With their times of arrival.
    sent: VecDeque<(Millis, Segment)>,
}

struct Connection {
    lane: Lane,
    is_for_transactions: bool,
    ends: [End; 2],
}

#[derive(Default)]
pub(super) struct Backlog {
    pub sockets: VecDeque<SocketId>,
    pub waker: Option<Waker>,
}

pub struct Network {
    connections: Vec<Option<Box<Connection>>>,
    pub(super) listeners: BTreeMap<(MachineId, Lane), Backlog>,
    /// A path is cut for as long as it is in here at least once.
    cuts: Vec<Path>,
    /// The next message on each of these paths takes this much longer, or only the next of that kind.
    delays: Vec<(Path, Option<Talk>, Millis)>,
    /// Receivers whose next segment met a cut.
    held: BTreeSet<SocketId>,
    latency: Millis,
    /// How many unread bytes stop a writer.
    pub(super) window: usize,
    /// When the last message that was delayed on purpose arrives.
    pub delayed_until: Millis,
    pub messages: u64,
    /// Covers every byte that was sent, and when.
    pub digest: u32,
}

impl SocketId {
    pub(super) fn peer(self) -> SocketId {
        SocketId { side: 1 - self.side, ..self }
    }
}

impl End {
    fn new(machine: MachineId) -> End {
        let (received, sent) = Default::default();
        End { machine, phase: Phase::Opening, received, unread: 0, reader: None, writer: None, sent }
    }

    fn wake(&mut self) {
        [self.reader.take(), self.writer.take()].into_iter().flatten().for_each(Waker::wake);
    }
}

impl Network {
    pub(super) fn new(rng: &mut Rng) -> Network {
        Network {
            connections: Vec::new(),
            listeners: BTreeMap::new(),
            cuts: Vec::new(),
            delays: Vec::new(),
            held: BTreeSet::new(),
            latency: rng.pick(&[1, 2, 4, 12]),
            window: rng.pick(&[2 << 10, 64 << 10, 64 << 10]),
            delayed_until: 0,
            messages: 0,
            digest: 0,
        }
    }

    fn connection(&mut self, socket: SocketId) -> Option<&mut Connection> {
        self.connections[socket.connection].as_deref_mut()
    }

    /// A connection lasts for as long as either side has its socket.
    pub(super) fn end(&mut self, socket: SocketId) -> &mut End {
        &mut self.connection(socket).expect("one side is open").ends[socket.side]
    }

    fn path_from(&mut self, socket: SocketId) -> Option<Path> {
        let Connection { lane, ends, .. } = self.connection(socket)?;
        Some(Path { from: ends[socket.side].machine, to: ends[socket.peer().side].machine, lane: *lane })
    }

    fn sockets_of(&self, machine: MachineId) -> Vec<SocketId> {
        let all = self.connections.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)));
        let ends = all.flat_map(|(connection, it)| [0, 1].map(|side| (SocketId { connection, side }, &it.ends[side])));
        let is_held = |socket: &SocketId, end: &End| socket.side == 0 || end.phase != Phase::Opening;
        ends.filter(|(socket, end)| end.machine == machine && is_held(socket, end)).map(|(socket, _)| socket).collect()
    }

    pub fn cut(&mut self, path: Path) {
        self.cuts.push(path);
    }

    pub fn delay_next(&mut self, path: Path, by: Millis) {
        self.delays.push((path, None, by));
    }

    pub fn delay_talk(&mut self, talk: Talk, from: MachineId, to: MachineId, by: Millis) {
        self.delays.push((Path { from, to, lane: Lane::Replication }, Some(talk), by));
    }

    fn classify(&mut self, socket: SocketId, bytes: &[u8]) -> Option<Talk> {
        let connection = self.connection(socket).filter(|it| it.lane == Lane::Replication)?;
        if let Some(hello) = bytes.get(4..).and_then(Hello::parse) {
            connection.is_for_transactions |= hello.lane() == peer::Lane::Transactions;
            return None;
        }
        connection.is_for_transactions.then_some([Talk::Question, Talk::Answer][socket.side])
    }
}

impl State {
    /// Undoes one cut of each path.
    pub fn mend(&mut self, paths: &[Path]) {
        for path in paths {
            if let Some(place) = self.network.cuts.iter().position(|cut| cut == path) {
                self.network.cuts.remove(place);
            }
        }
        self.retransmit();
    }

    pub fn mend_all(&mut self) {
        self.network.cuts.clear();
        self.network.delays.clear();
        self.retransmit();
    }

    /// Breaks one of a machine's connections, as a middlebox may. What was on its way is lost.
    pub fn reset_a_connection(&mut self, machine: MachineId) {
        let sockets = self.network.sockets_of(machine);
        if !sockets.is_empty() {
            let socket = self.rng.pick(&sockets);
            for side in [socket, socket.peer()] {
                self.network.end(side).sent.clear();
                self.send(side, Segment::Reset);
            }
        }
    }

    pub(super) fn retransmit(&mut self) {
        for socket in std::mem::take(&mut self.network.held) {
            if let Some(path) = self.network.path_from(socket) {
                let at = self.now + self.rng.spread(RETRANSMISSION);
                self.schedule(path.from, at, Event::Arrival(socket));
            }
        }
    }

    pub(super) fn dial(&mut self, from: MachineId, (to, lane): (MachineId, Lane)) -> SocketId {
        let socket = SocketId { connection: self.network.connections.len(), side: 0 };
        self.network.connections.push(Some(Box::new(Connection {
            lane,
            is_for_transactions: false,
            ends: [from, to].map(End::new),
        })));
        self.send(socket, Segment::Syn);
        socket
    }

    pub(super) fn send(&mut self, socket: SocketId, segment: Segment) {
        let network = &mut self.network;
        let Some(path) = network.path_from(socket) else { return };
        let longest = if self.rng.one_in(200) { 200 } else { network.latency };
        let mut at = self.now + self.rng.within(1..=longest);
        if let Segment::Data(bytes) = &segment {
            let talk = network.classify(socket, bytes);
            let is_meant =
                |&(delayed, only, _): &(Path, Option<Talk>, _)| delayed == path && only.is_none_or(|_| only == talk);
            if let Some(place) = network.delays.iter().position(is_meant) {
                at += network.delays.remove(place).2;
                network.delayed_until = network.delayed_until.max(at);
            }
            network.messages += 1;
            network.digest = crc32c::crc32c_append(network.digest.wrapping_add(at as u32), bytes);
        }
        let sent = &mut network.end(socket).sent;
        at = sent.back().map_or(at, |(before, _)| at.max(*before));
        sent.push_back((at, segment));
        self.schedule(path.to, at, Event::Arrival(socket.peer()));
    }

    /// Hands a socket the segments that are due.
    pub(super) fn arrive(&mut self, socket: SocketId) {
        while let Some(path) = self.network.path_from(socket.peer()) {
            let is_silent = self.machines[path.from].is_unplugged || self.machines[path.to].is_unplugged;
            if is_silent || self.network.cuts.contains(&path) {
                self.network.held.insert(socket);
                return;
            }
            let now = self.now;
            let Some((_, segment)) = self.network.end(socket.peer()).sent.pop_front_if(|(at, _)| *at <= now) else {
                return;
            };
            self.receive(socket, path, segment);
        }
    }

    fn receive(&mut self, socket: SocketId, path: Path, segment: Segment) {
        if let (Segment::Syn, Some(backlog)) = (&segment, self.network.listeners.get_mut(&(path.to, path.lane))) {
            backlog.sockets.push_back(socket);
            backlog.waker.take().into_iter().for_each(Waker::wake);
            self.network.end(socket).phase = Phase::Open;
            return self.send(socket, Segment::SynAck);
        }
        let end = self.network.end(socket);
        match (segment, end.phase) {
            (Segment::Syn, _) => {
                end.phase = Phase::Gone;
                return self.send(socket, Segment::Refusal);
            }
            (Segment::SynAck | Segment::Data(_), Phase::Gone) => return self.send(socket, Segment::Reset),
            (_, Phase::Gone | Phase::Reset) => {}
            (Segment::Reset, Phase::Opening) if socket.side == 1 => {}
            (Segment::Refusal, _) => end.phase = Phase::Refused,
            (Segment::SynAck, _) => end.phase = Phase::Open,
            (Segment::Data(bytes), _) => end.received.extend(&bytes),
            (Segment::Fin, _) => end.phase = Phase::Drained,
            (Segment::Reset, _) => end.phase = Phase::Reset,
        }
        end.wake();
    }

    pub(super) fn close(&mut self, socket: SocketId) {
        if let Some(last_word) = self.let_go(socket) {
            self.send(socket, last_word);
        }
    }

    /// Returns what the kernel tells the peer, if it is still there to hear it.
    fn let_go(&mut self, socket: SocketId) -> Option<Segment> {
        let ends = &mut self.network.connection(socket)?.ends;
        let end = &mut ends[socket.side];
        if std::mem::replace(&mut end.phase, Phase::Gone) == Phase::Gone {
            return None;
        }
        let last_word = if end.received.is_empty() { Segment::Fin } else { Segment::Reset };
        if ends[socket.peer().side].phase == Phase::Gone || ends[1].phase == Phase::Opening {
            self.network.connections[socket.connection] = None;
            return None;
        }
        Some(last_word)
    }

    pub(super) fn close_sockets_of(&mut self, machine: MachineId, fate: Fate) {
        self.network.listeners.retain(|(owner, _), _| *owner != machine);
        for socket in self.network.sockets_of(machine) {
            if fate == Fate::Killed {
                // The kernel outlives the process, and goes on delivering what it wrote.
                self.close(socket);
            } else if let Some(connection) = self.network.connection(socket) {
                connection.ends[socket.side].sent.clear();
                self.let_go(socket);
            }
        }
    }
}
