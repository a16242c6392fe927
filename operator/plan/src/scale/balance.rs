//! Where replicas should be once brokers have come and gone.
//!
//! A replica moves only off a broker that leaves, or from one that stays to one that joins. So little moves, nothing
//! moves back, and planning again halfway, with other sizes, still comes to an end.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Survey;
use crate::model::NodeId;

/// Below this a partition's size says nothing about its future, and such partitions are spread by their number.
pub const SMALL_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Leaves,
    Joins,
    Stays,
    /// It keeps what it has and takes nothing, being down or cordoned.
    Closed,
}

#[derive(Clone, Debug)]
pub struct Host {
    pub part: Part,
    pub rack: Option<String>,
    /// How many more bytes it may be given.
    pub room: u64,
}

/// A partition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Any number that the partitions of one topic share.
    pub topic: usize,
    pub bytes: u64,
    pub replicas: Vec<NodeId>,
    /// It is being moved already, and only counts.
    pub is_pinned: bool,
}

/// Why a replica has nowhere to go, with the index of its piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    TooFewBrokers(usize),
    NoRoom(usize),
}

/// Large and small partitions are balanced apart, each by a measure of its own.
type Pair = [u64; 2];

pub struct Balancer {
    hosts: BTreeMap<NodeId, Host>,
    loads: BTreeMap<NodeId, Pair>,
    in_topic: BTreeMap<(usize, NodeId), usize>,
}

impl Piece {
    fn class(&self) -> usize {
        usize::from(self.bytes < SMALL_BYTES)
    }

    fn weight(&self) -> u64 {
        if self.bytes < SMALL_BYTES { 1 } else { self.bytes }
    }
}

impl Host {
    fn is_open(&self) -> bool {
        matches!(self.part, Part::Joins | Part::Stays)
    }
}

impl Survey {
    /// Every broker that is registered or named in a replica list. A tenth of the free space is left for growth.
    pub(crate) fn hosts(&self, part: impl Fn(NodeId) -> Part) -> BTreeMap<NodeId, Host> {
        let named = self.partitions.values().flat_map(|partition| &partition.replicas);
        let mut hosts = BTreeMap::new();
        for &node in self.brokers.keys().chain(named) {
            hosts.entry(node).or_insert_with(|| {
                let broker = self.brokers.get(&node);
                let free = broker.and_then(|broker| broker.disks).map_or(0, |disks| disks.free_bytes);
                Host { part: part(node), rack: broker.and_then(|broker| broker.rack.clone()), room: free - free / 10 }
            });
        }
        for partition in self.partitions.values() {
            for node in &partition.adding {
                hosts.entry(*node).and_modify(|host| host.room = host.room.saturating_sub(partition.lacking_on(*node)));
            }
        }
        hosts
    }

    /// In the order of the partitions, as they will be once the present moves have ended.
    pub(crate) fn pieces(&self) -> Vec<Piece> {
        let mut topics = BTreeMap::new();
        let pieces = self.partitions.iter().map(|((topic, _), partition)| {
            let next = topics.len();
            let topic = *topics.entry(topic).or_insert(next);
            Piece { topic, bytes: partition.bytes(), replicas: partition.target(), is_pinned: partition.is_moving() }
        });
        pieces.collect()
    }
}

/// Rewrites the pieces' replica lists. `hosts` must hold every node that they name.
pub fn balance(hosts: BTreeMap<NodeId, Host>, pieces: &mut [Piece]) -> Result<(), Misfit> {
    let mut balancer = Balancer::new(hosts, pieces);
    let mut order: Vec<usize> = (0..pieces.len()).filter(|&index| !pieces[index].is_pinned).collect();
    // The large ones first, so that the small ones can even out what they leave.
    order.sort_by_key(|&index| Reverse(pieces[index].weight()));
    for &index in &order {
        balancer.drain(&mut pieces[index], index)?;
    }
    balancer.fill(pieces, &order);
    // Among brokers that are all new, nobody has come or gone.
    if balancer.hosts.values().any(|host| host.part != Part::Joins) {
        balancer.spread_leaders(pieces, &order);
    }
    Ok(())
}

impl Balancer {
    pub fn new(hosts: BTreeMap<NodeId, Host>, pieces: &[Piece]) -> Balancer {
        let loads = hosts.keys().map(|node| (*node, Pair::default())).collect();
        let mut balancer = Balancer { hosts, loads, in_topic: BTreeMap::new() };
        pieces.iter().for_each(|piece| piece.replicas.iter().for_each(|node| balancer.count(piece, *node, 1)));
        balancer
    }

    /// Gives the piece one more replica, last in its list.
    pub fn add(&mut self, piece: &mut Piece, index: usize) -> Result<(), Misfit> {
        let free = || self.hosts.iter().filter(|(node, host)| host.is_open() && !piece.replicas.contains(node));
        free().next().ok_or(Misfit::TooFewBrokers(index))?;
        let fitting = free().filter(|(_, host)| host.room >= piece.bytes).map(|(node, _)| *node);
        let node = fitting.min_by_key(|node| self.burden(piece, *node)).ok_or(Misfit::NoRoom(index))?;
        self.take(piece, node);
        piece.replicas.push(node);
        Ok(())
    }

    /// Drops one replica: one that `is_expendable` if possible, and the preferred leader only for that or for its rack.
    pub fn remove(&mut self, piece: &mut Piece, is_expendable: impl Fn(NodeId) -> bool) {
        let rank = |node: &NodeId| {
            let (in_rack, load, in_topic) = self.burden(piece, *node);
            (is_expendable(*node), !self.hosts[node].is_open(), in_rack, *node != piece.replicas[0], load, in_topic)
        };
        let Some(node) = piece.replicas.iter().copied().max_by_key(rank) else { return };
        self.count(piece, node, -1);
        piece.replicas.retain(|other| *other != node);
    }

    fn drain(&mut self, piece: &mut Piece, index: usize) -> Result<(), Misfit> {
        let leaves = |node: &NodeId| self.hosts[node].part == Part::Leaves;
        let places: Vec<usize> = (0..piece.replicas.len()).filter(|place| leaves(&piece.replicas[*place])).collect();
        for place in places {
            self.add(piece, index)?;
            let gone = piece.replicas.swap_remove(place);
            self.count(piece, gone, -1);
        }
        Ok(())
    }

    fn fill(&mut self, pieces: &mut [Piece], order: &[usize]) {
        let joining = self.hosts.iter().filter(|(_, host)| host.part == Part::Joins).map(|(node, _)| *node);
        let joining: Vec<NodeId> = joining.collect();
        let open = self.hosts.values().filter(|host| host.is_open()).count().max(1);
        let mut replicas = BTreeMap::<usize, usize>::new();
        pieces.iter().for_each(|piece| *replicas.entry(piece.topic).or_default() += piece.replicas.len());
        // The first sweep takes only a fair share of each topic, or a newcomer would get the whole of the largest.
        for sweep in 0.. {
            let mut has_moved = false;
            for &index in order {
                let piece = &mut pieces[index];
                let share = if sweep == 0 { replicas[&piece.topic].div_ceil(open) } else { usize::MAX };
                if let Some((place, node)) = self.best_handover(piece, &joining, share) {
                    self.count(piece, piece.replicas[place], -1);
                    self.take(piece, node);
                    piece.replicas[place] = node;
                    has_moved = true;
                }
            }
            if sweep > 0 && !has_moved {
                break;
            }
        }
    }

    /// The place in the piece's list to give to a newcomer, if that adds a rack, or evens the load at no cost in racks.
    fn best_handover(&self, piece: &Piece, joining: &[NodeId], share: usize) -> Option<(usize, NodeId)> {
        let takers = joining.iter().filter(|to| !piece.replicas.contains(to) && self.hosts[*to].room >= piece.bytes);
        let givers = piece.replicas.iter().enumerate().filter(|(_, from)| self.hosts[*from].part == Part::Stays);
        let pairs = takers.flat_map(|to| givers.clone().map(move |(place, from)| (place, *from, *to)));
        let worthwhile = pairs.filter_map(|(place, from, to)| {
            let (left_behind, giver_load, giver_in_topic) = self.burden(piece, from);
            let (in_rack, taker_load, taker_in_topic) = self.burden(piece, to);
            let (from_rack, to_rack) = (&self.hosts[&from].rack, &self.hosts[&to].rack);
            let adds_rack = left_behind > 0 && in_rack == 0 && from_rack.is_some() && to_rack.is_some();
            let gap = giver_load.saturating_sub(taker_load);
            let evens = || {
                (from_rack == to_rack || in_rack <= left_behind)
                    && gap > piece.weight()
                    && taker_in_topic < share
                    && (self.is_above_mean(piece, from, |_| true)
                        || (from_rack == to_rack && self.is_above_mean(piece, from, |host| host.rack == *to_rack)))
            };
            (adds_rack || evens()).then_some(((adds_rack, gap, giver_in_topic), (place, to)))
        });
        worthwhile.max_by_key(|(worth, _)| *worth).map(|(_, handover)| handover)
    }

    /// Costs no copying: it only reorders the lists of the pieces in `order`.
    fn spread_leaders(&self, pieces: &mut [Piece], order: &[usize]) {
        let mut led = BTreeMap::<(NodeId, usize), usize>::new();
        for piece in pieces.iter() {
            piece.replicas.first().into_iter().for_each(|node| *led.entry((*node, piece.class())).or_default() += 1);
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &index in order {
                let (class, replicas) = (pieces[index].class(), &mut pieces[index].replicas);
                let count = |place: usize| led.get(&(replicas[place], class)).copied().unwrap_or(0);
                let open = (0..replicas.len()).filter(|place| self.hosts[&replicas[*place]].is_open());
                if let Some(place) = open.min_by_key(|place| count(*place)).filter(|best| count(*best) + 1 < count(0)) {
                    led.entry((replicas[0], class)).and_modify(|count| *count -= 1);
                    *led.entry((replicas[place], class)).or_default() += 1;
                    replicas[..=place].rotate_right(1);
                    has_changed = true;
                }
            }
        }
    }

    /// What speaks against `node` for the piece, most important first: its other replicas that stay in that rack, the
    /// node's load, and its replicas of the topic.
    fn burden(&self, piece: &Piece, node: NodeId) -> (usize, u64, usize) {
        let others = piece.replicas.iter().filter(|other| **other != node).map(|other| &self.hosts[other]);
        let in_rack = others.filter(|other| other.part != Part::Leaves && other.rack == self.hosts[&node].rack).count();
        (in_rack, self.loads[&node][piece.class()], self.in_topic.get(&(piece.topic, node)).copied().unwrap_or(0))
    }

    fn is_above_mean(&self, piece: &Piece, node: NodeId, is_peer: impl Fn(&Host) -> bool) -> bool {
        let load = |node: &NodeId| u128::from(self.loads[node][piece.class()]);
        let peers = self.hosts.iter().filter(|(_, host)| host.is_open() && is_peer(host));
        let (count, total) = peers.fold((0, 0), |(count, total), (peer, _)| (count + 1, total + load(peer)));
        load(&node) * count > total
    }

    fn take(&mut self, piece: &Piece, node: NodeId) {
        self.hosts.entry(node).and_modify(|host| host.room -= piece.bytes);
        self.count(piece, node, 1);
    }

    fn count(&mut self, piece: &Piece, node: NodeId, step: i8) {
        let load = &mut self.loads.entry(node).or_default()[piece.class()];
        *load = if step > 0 { load.saturating_add(piece.weight()) } else { load.saturating_sub(piece.weight()) };
        let count = self.in_topic.entry((piece.topic, node)).or_default();
        *count = count.saturating_add_signed(step.into());
    }
}
