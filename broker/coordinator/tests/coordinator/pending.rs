//! Offsets inside transactions.

use klamm_coordinator::{Commit, CommittedOffset, Entry, Identity, Loader, Outcome, Shard, Ticket};
use klamm_types::Verdict::{Abort, Commit as Commits};
use klamm_types::{LeaderEpoch, Marker, Offset, Producer, Verdict};
use klamm_wire::ErrorCode;

use crate::harness::{GROUP, ORDERS, World, named};

#[derive(Clone, Copy)]
enum Step {
    Plain(i64),
    /// By this producer.
    Within(i64, i64),
    End(i64, Verdict),
    DeleteGroup,
}

fn commit(world: &World, offset: i64, generation: Option<i32>) -> Commit<'static> {
    let committed = CommittedOffset {
        topic_id: ORDERS.topic,
        offset: Offset(offset),
        leader_epoch: None,
        metadata: String::new(),
        committed_at: world.now.wall,
        expires_at: None,
    };
    let member = Identity { member: "", instance: None };
    Commit { group: GROUP, member, generation, offsets: [(named(ORDERS), committed)].into() }
}

fn hand_in(world: &mut World, step: Step) {
    let (ticket, now, producer) = (Ticket(0), world.now, |id| Producer { id, epoch: 0 });
    match step {
        Step::Plain(offset) => world.shard.commit(ticket, commit(world, offset, None), now),
        Step::Within(id, offset) => {
            world.shard.commit_in_transaction(ticket, commit(world, offset, None), (producer(id), None), now);
        }
        Step::End(id, verdict) => {
            let marker = Marker { producer: producer(id), verdict, coordinator: LeaderEpoch(0), is_bumped: false };
            world.shard.end_transaction(ticket, marker, now);
        }
        Step::DeleteGroup => world.shard.delete_group(ticket, GROUP, now),
    }
}

/// The offset, and whether it is stable. A coordinator that loads the log must agree.
fn after(steps: &[Step]) -> (Option<i64>, bool) {
    let (mut world, mut loader) = (World::new(), Loader::default());
    for &step in steps {
        hand_in(&mut world, step);
        match world.shard.take_work().writes.pop().expect("each step is written") {
            Entry::Plain(records) => records.iter().for_each(|record| loader.replay(record).unwrap()),
            Entry::Transactional(records, by, _) => loader.replay_in_transaction(&records[0], by).unwrap(),
            Entry::Marker(marker) => loader.replay_marker(marker),
        }
        world.shard.finish_write(Outcome::Committed, world.now);
    }
    let view = |shard: &Shard| {
        let offset = shard.offsets(GROUP).get(&named(ORDERS)).map(|it| it.offset.0);
        assert_eq!(shard.list().count(), usize::from(offset.is_some() || !shard.unstable(GROUP).is_empty()));
        (offset, shard.unstable(GROUP).is_empty())
    };
    assert_eq!(view(&world.shard), view(&loader.finish(world.settings.clone(), world.now)));
    view(&world.shard)
}

#[test]
fn an_offset_is_unstable_until_its_marker_decides() {
    use Step::*;
    assert_eq!(after(&[Plain(1), Within(7, 2), End(8, Commits)]), (Some(1), false));
    assert_eq!(after(&[Plain(1), Within(7, 2), Within(7, 3), End(7, Commits)]), (Some(3), true));
    assert_eq!(after(&[Plain(1), Within(7, 2), End(7, Abort), End(7, Commits)]), (Some(1), true));
    assert_eq!(after(&[Within(7, 2), End(7, Abort)]), (None, true));
}

#[test]
fn the_later_record_wins_whichever_marker_comes_first() {
    use Step::*;
    assert_eq!(after(&[Within(7, 1), Plain(2), End(7, Commits)]), (Some(2), true));
    assert_eq!(after(&[Within(7, 1), Within(8, 2), End(8, Commits), End(7, Commits)]), (Some(2), true));
    assert_eq!(after(&[Within(7, 1), Within(8, 2), End(8, Abort), End(7, Commits)]), (Some(1), true));
    assert_eq!(after(&[Within(7, 1), DeleteGroup, End(7, Commits)]), (None, true));
}

#[test]
fn a_commit_is_unstable_from_the_moment_that_it_is_admitted() {
    let mut world = World::new();
    hand_in(&mut world, Step::Within(7, 1));
    assert_eq!(world.shard.unstable(GROUP).len(), 1);
    world.shard.finish_write(Outcome::Rejected(ErrorCode::INVALID_PRODUCER_EPOCH), world.now);
    assert_eq!(world.shard.take_work().replies[0].1.code(), ErrorCode::INVALID_PRODUCER_EPOCH);
    assert_eq!(world.shard.list().count(), 0);
}

#[test]
fn a_member_of_a_group_that_is_gone_commits_nothing() {
    let mut world = World::new();
    let commit = commit(&world, 1, Some(3));
    let by = (Producer { id: 7, epoch: 0 }, None);
    let ticket = world.ask(|shard, ticket, now| shard.commit_in_transaction(ticket, commit, by, now));
    assert_eq!(world.code(ticket), Some(ErrorCode::ILLEGAL_GENERATION));
}
