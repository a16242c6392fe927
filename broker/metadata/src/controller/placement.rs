//! Choosing brokers for new partitions.
//!
//! In order of importance: active brokers, as many racks as possible for each partition, brokers that have room, an
//! even share of the topic for each broker, and an even share of the cluster.

use std::collections::BTreeMap;

use klamm_types::NodeId;

use super::repeated;
use crate::image::Load;
use crate::{Image, Outcome, Partition, RefusalKind, SharedList};

/// A greedy pass can corner itself at the last partitions; choosing again, with all else in place, evens that out.
const FOLLOWER_PASSES: usize = 3;

struct Candidate {
    node: NodeId,
    is_active: bool,
    rack: usize,
    in_topic: Load,
    in_cluster: Load,
    max_replicas: usize,
}

impl Candidate {
    fn is_full(&self) -> bool {
        self.in_cluster.replicas >= self.max_replicas
    }

    fn count_replica(&mut self, step: isize) {
        self.in_topic.replicas = self.in_topic.replicas.saturating_add_signed(step);
        self.in_cluster.replicas = self.in_cluster.replicas.saturating_add_signed(step);
    }
}

/// A new partition, as indexes into the candidates.
struct Row {
    leader: usize,
    /// How many partitions the leader had before this one.
    turn: usize,
    followers: Vec<usize>,
}

/// Replica lists for `count` more partitions of a topic that has `existing` ones.
pub(super) fn place(
    image: &Image,
    existing: &SharedList<Partition>,
    count: usize,
    replicas: usize,
) -> Outcome<Vec<Vec<NodeId>>> {
    let mut brokers = candidates(image, existing);
    let unreachable = |why: String| {
        Err(RefusalKind::InvalidReplicationFactor.because(format!("A replication factor of {replicas} {why}.")))
    };
    if replicas > brokers.len() {
        let open = if brokers.len() < image.brokers().count() { " and not cordoned" } else { "" };
        return unreachable(format!("cannot be reached because only {} broker(s) are registered{open}", brokers.len()));
    }
    if !brokers.iter().any(|broker| broker.is_active) {
        return unreachable("cannot be reached because every broker is fenced or shutting down".to_owned());
    }
    let mut rows: Vec<_> = (0..count).map(|_| choose_leader(&mut brokers)).collect();
    for _ in 0..FOLLOWER_PASSES {
        rows.iter_mut().for_each(|row| choose_followers(&mut brokers, row, replicas - 1));
    }
    Ok(rows.into_iter().map(|row| in_order(&brokers, row)).collect())
}

fn candidates(image: &Image, existing: &SharedList<Partition>) -> Vec<Candidate> {
    let mut racks = BTreeMap::new();
    let candidate = |broker: &crate::Broker| {
        let next_rack = racks.len();
        let partitions = || existing.iter().map(|partition| &partition.replicas);
        Candidate {
            node: broker.id,
            is_active: broker.is_active(),
            rack: *racks.entry(broker.rack.clone()).or_insert(next_rack),
            in_topic: Load {
                replicas: partitions().filter(|replicas| replicas.contains(&broker.id)).count(),
                leaders: partitions().filter(|replicas| replicas.first() == Some(&broker.id)).count(),
            },
            in_cluster: image.load(broker.id),
            max_replicas: broker.max_replicas(),
        }
    };
    image.brokers().filter(|broker| !image.is_cordoned(broker.id)).map(candidate).collect()
}

fn choose_leader(brokers: &mut [Candidate]) -> Row {
    let burden = |b: &Candidate| {
        (
            !b.is_active,
            b.is_full(),
            b.in_topic.leaders,
            b.in_cluster.leaders,
            b.in_topic.replicas,
            b.in_cluster.replicas,
        )
    };
    let leader = (0..brokers.len()).min_by_key(|&index| burden(&brokers[index])).expect("one broker is active");
    let broker = &mut brokers[leader];
    let turn = broker.in_cluster.leaders;
    broker.in_topic.leaders += 1;
    broker.in_cluster.leaders += 1;
    broker.count_replica(1);
    Row { leader, turn, followers: Vec::new() }
}

fn choose_followers(brokers: &mut [Candidate], row: &mut Row, count: usize) {
    row.followers.drain(..).for_each(|index| brokers[index].count_replica(-1));
    let size = brokers.len();
    let mut in_rack = vec![0usize; size];
    let mut is_taken = vec![false; size];
    let mut chosen = row.leader;
    for _ in 0..count {
        in_rack[brokers[chosen].rack] += 1;
        is_taken[chosen] = true;
        // Among equals the nearest around the ring wins, from a start that moves with each of the leader's partitions.
        let ring = (0..size - 1).map(|step| (row.leader + 1 + (row.turn + step) % (size - 1)) % size);
        let burden =
            |b: &Candidate| (!b.is_active, in_rack[b.rack], b.is_full(), b.in_topic.replicas, b.in_cluster.replicas);
        let free = ring.filter(|&index| !is_taken[index]);
        chosen = free.min_by_key(|&index| burden(&brokers[index])).expect("there are enough brokers");
        brokers[chosen].count_replica(1);
        row.followers.push(chosen);
    }
}

/// Varies the second replica, so that a failed broker's leaderships do not all land on one neighbour.
fn in_order(brokers: &[Candidate], mut row: Row) -> Vec<NodeId> {
    row.followers.sort_by_key(|&index| (index + brokers.len() - row.leader) % brokers.len());
    let shift = row.turn % row.followers.len().max(1);
    row.followers.rotate_left(shift);
    [row.leader].into_iter().chain(row.followers).map(|index| brokers[index].node).collect()
}

/// Checks a replica list that a user wrote.
pub(super) fn check_replicas(image: &Image, replicas: &[NodeId]) -> Outcome {
    let message = if replicas.is_empty() {
        "A partition's replica list is empty.".to_owned()
    } else if let Some(node) = replicas.iter().find(|&&node| image.broker(node).is_none()) {
        format!("A replica list names broker {node}, which is not registered.")
    } else if let Some(node) = repeated(replicas).first() {
        format!("A replica list names broker {node} more than once.")
    } else {
        return Ok(());
    };
    Err(RefusalKind::InvalidAssignment.because(message))
}
