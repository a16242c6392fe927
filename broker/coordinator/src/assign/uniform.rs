//! The uniform assignor: members keep what they may, the rest goes to those who have least, and then partitions move
//! for as long as one can go to a member with at least two fewer.

use std::collections::{BTreeMap, BTreeSet};

use klamm_types::{PartitionId, TopicId};

use super::{Problem, Share};

/// How many partitions a member has, and its index.
type Load = (usize, usize);

struct Board<'a> {
    problem: &'a Problem<'a>,
    /// Each topic's partition count, and the subscriptions that include it.
    topics: BTreeMap<TopicId, (i32, Vec<usize>)>,
    shares: Vec<Share>,
    /// The members of each subscription.
    loads: Vec<BTreeSet<Load>>,
    /// Moves go round the topics, or a new member would get all of one topic and none of the others.
    last_moved: Option<TopicId>,
}

pub(super) fn assign(problem: &Problem<'_>) -> Vec<Share> {
    let mut board = Board::with_kept_partitions(problem);
    let kept: Share = board.shares.iter().flatten().copied().collect();
    // Topics with few readers go first, while those readers still have room.
    let mut topics: Vec<_> = problem.topics().into_iter().collect();
    topics.sort_by_key(|(_, subscriptions)| subscriptions.iter().map(|&at| board.loads[at].len()).sum::<usize>());
    for partition in topics.iter().flat_map(|(topic, _)| topic.partition_ids()).filter(|id| !kept.contains(id)) {
        if let Some((_, member)) = board.lightest_reader(partition.topic) {
            board.change(member, |share| share.insert(partition));
        }
    }
    while board.even_out() {}
    board.shares
}

impl<'a> Board<'a> {
    fn with_kept_partitions(problem: &'a Problem<'a>) -> Board<'a> {
        let topics = problem.topics().into_iter().map(|(topic, readers)| (topic.id, (topic.partitions, readers)));
        let topics: BTreeMap<_, _> = topics.collect();
        let mut loads = vec![BTreeSet::new(); problem.subscriptions.len()];
        let shares = problem.members.iter().enumerate().map(|(index, member)| {
            let may_keep = |partition: &PartitionId| {
                topics.get(&partition.topic).is_some_and(|(count, subscriptions)| {
                    partition.index < *count && subscriptions.binary_search(&member.subscription).is_ok()
                })
            };
            let share: Share = member.previous.iter().copied().filter(may_keep).collect();
            loads[member.subscription].insert((share.len(), index));
            share
        });
        let shares = shares.collect();
        Board { problem, topics, shares, loads, last_moved: None }
    }

    /// One pass, always taking from the heaviest member that can still give. True if anything moved.
    /// Each move lowers the sum of the loads' squares, so the passes end.
    fn even_out(&mut self) -> bool {
        let mut givers: BTreeSet<Load> = self.loads.iter().flatten().copied().collect();
        let mut has_moved = false;
        while let Some((load, giver)) = givers.pop_last() {
            let Some((partition, (taken, taker))) = self.best_move(giver) else { continue };
            self.change(giver, |share| share.remove(&partition));
            self.change(taker, |share| share.insert(partition));
            givers.remove(&(taken, taker));
            givers.extend([(load - 1, giver), (taken + 1, taker)]);
            (self.last_moved, has_moved) = (Some(partition.topic), true);
        }
        has_moved
    }

    fn best_move(&self, giver: usize) -> Option<(PartitionId, Load)> {
        let share = &self.shares[giver];
        let (floor, _) = *self.loads.iter().filter_map(BTreeSet::first).min()?;
        if floor + 2 > share.len() {
            return None;
        }
        let first_after = |topic: Option<TopicId>| {
            let later = topic.and_then(|topic| share.range(PartitionId { topic, index: i32::MAX }..).next());
            later.or(share.first()).copied()
        };
        let start = first_after(self.last_moved)?;
        let mut best: Option<(PartitionId, Load)> = None;
        let mut partition = start;
        loop {
            let taker = self.lightest_reader(partition.topic)?;
            if best.is_none_or(|(_, other)| taker < other) {
                best = Some((partition, taker));
            }
            partition = first_after(Some(partition.topic))?;
            if taker.0 == floor || partition == start {
                return best.filter(|(_, (taken, _))| taken + 2 <= share.len());
            }
        }
    }

    fn lightest_reader(&self, topic: TopicId) -> Option<Load> {
        let (_, subscriptions) = self.topics.get(&topic)?;
        subscriptions.iter().filter_map(|&subscription| self.loads[subscription].first()).min().copied()
    }

    fn change(&mut self, member: usize, edit: impl FnOnce(&mut Share) -> bool) {
        let (share, loads) = (&mut self.shares[member], &mut self.loads[self.problem.members[member].subscription]);
        loads.remove(&(share.len(), member));
        edit(share);
        loads.insert((share.len(), member));
    }
}
