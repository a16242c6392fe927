use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use klamm_coordinator::transactions::{Ask, Decision, Ending, Loader, Reply, Settings, Shard};
use klamm_coordinator::{Allowance, Now, Outcome, Record, Ticket, Usage};
use klamm_types::Verdict::{Abort, Commit};
use klamm_types::{PartitionId, Producer, Timestamp, Verdict};
use klamm_wire::ErrorCode;

use crate::harness::{ORDERS, PAYMENTS};

const ID: &str = "id";
const TIMEOUT: Duration = Duration::from_secs(60);
const SETTINGS: Settings =
    Settings { id_expiry: Duration::from_secs(3600), allowance: Allowance::of(1 << 20), max_write_bytes: 400 };
const FIRST: Producer = Producer { id: 1, epoch: 0 };
const LAST: Producer = Producer { id: 1, epoch: i16::MAX - 1 };
const ROTATED: Producer = Producer { id: 2, epoch: 0 };
const INIT: Ask = Ask::Init { timeout: TIMEOUT, resuming: None };

struct World {
    shard: Shard,
    now: Now,
    log: Vec<Record>,
    in_flight: VecDeque<Record>,
    holds_writes: bool,
    endings: Vec<Ending>,
    replies: BTreeMap<Ticket, Reply>,
    tickets: u64,
}

fn add(producer: Producer, partition: PartitionId) -> Ask {
    Ask::Add { producer, partitions: vec![partition] }
}

fn end(producer: Producer, verdict: Verdict) -> Ask {
    Ask::End { producer, verdict, bumps: true }
}

impl World {
    /// Its producer is [`FIRST`].
    fn new() -> World {
        #[expect(clippy::disallowed_methods, reason = "an Instant has no other origin, and only differences matter")]
        let now = Now { instant: Instant::now(), wall: Timestamp(1_700_000_000_000) };
        let (log, in_flight, endings, replies) = Default::default();
        let shard = Loader::default().finish(SETTINGS, now);
        let mut world = World { shard, now, log, in_flight, holds_writes: false, endings, replies, tickets: 0 };
        assert_eq!(world.ask(INIT), Some(Reply::NeedsProducerId));
        assert_eq!(world.ask_with(INIT, Some(FIRST.id)), Some(Reply::Done(FIRST)));
        world
    }

    /// Its producer is [`LAST`], and has a transaction open.
    fn old() -> World {
        let mut world = World::new();
        world.holds_writes = true;
        (0..LAST.epoch).for_each(|_| assert_eq!(world.ask(INIT), None));
        world.release(Outcome::Committed);
        assert_eq!(world.ask(add(LAST, ORDERS)), Some(Reply::Done(LAST)));
        world
    }

    fn ask(&mut self, ask: Ask) -> Option<Reply> {
        self.ask_with(ask, None)
    }

    fn ask_with(&mut self, ask: Ask, spare_id: Option<i64>) -> Option<Reply> {
        self.tickets += 1;
        self.shard.ask(Ticket(self.tickets), ID, ask, spare_id, self.now);
        self.collect();
        self.last_reply()
    }

    fn fill(&mut self, elsewhere: Usage) {
        self.shard.set_allowance(Allowance { elsewhere, ..SETTINGS.allowance });
    }

    fn last_reply(&self) -> Option<Reply> {
        self.replies.get(&Ticket(self.tickets)).copied()
    }

    fn collect(&mut self) {
        assert_eq!(self.shard.usage(), self.shard.recount(), "a running sum has drifted");
        let work = self.shard.take_work();
        for (ticket, reply) in work.replies {
            assert_eq!(self.replies.insert(ticket, reply), None, "{ticket:?} was answered twice");
        }
        self.endings.extend(work.endings);
        self.in_flight.extend(work.writes);
        if !self.holds_writes && !self.in_flight.is_empty() {
            self.release(Outcome::Committed);
        }
    }

    /// Ends the oldest write, and commits all later ones at once.
    fn release(&mut self, outcome: Outcome) {
        self.holds_writes = false;
        self.log.extend(self.in_flight.pop_front().filter(|_| outcome == Outcome::Committed));
        self.shard.finish_write(outcome, self.now);
        self.collect();
    }

    fn write_markers(&mut self) -> Decision {
        let Ending { id, decision, .. } = self.endings.pop().expect("markers are due");
        self.shard.finish_markers(&id, self.now);
        self.collect();
        decision
    }

    fn wait(&mut self, duration: Duration) {
        let end = self.now.instant + duration;
        loop {
            let at = self.shard.next_deadline().map_or(end, |at| at.clamp(self.now.instant, end));
            self.now =
                Now { instant: at, wall: Timestamp(self.now.wall.0 + (at - self.now.instant).as_millis() as i64) };
            self.shard.expire(self.now);
            self.collect();
            if at == end {
                return;
            }
        }
    }

    fn move_coordinator(&mut self) {
        let mut loader = Loader::default();
        self.log.iter().chain([&Record::barrier()]).for_each(|record| loader.replay(record).unwrap());
        (self.shard, self.in_flight, self.endings) = (loader.finish(SETTINGS, self.now), VecDeque::new(), Vec::new());
        self.collect();
    }

    fn state(&self) -> &str {
        self.shard.get(ID).map_or("Dead", |known| known.phase.name())
    }
}

#[test]
fn nothing_is_answered_and_no_marker_sent_before_the_log_holds_the_decision() {
    let mut world = World::new();
    world.ask(add(FIRST, ORDERS));
    world.holds_writes = true;
    assert_eq!((world.ask(end(FIRST, Commit)), world.endings.len()), (None, 0));
    world.release(Outcome::Refused);
    assert_eq!((world.last_reply(), world.state()), (Some(ErrorCode::COORDINATOR_NOT_AVAILABLE.into()), "Ongoing"));
    assert_eq!(world.endings, []);
}

#[test]
fn the_next_transaction_waits_for_the_markers_but_not_for_ever() {
    let (mut world, next) = (World::new(), Producer { epoch: 1, ..FIRST });
    world.ask(add(FIRST, ORDERS));
    assert_eq!(world.ask(end(FIRST, Commit)), Some(Reply::Done(next)));
    assert_eq!(world.ask(add(next, PAYMENTS)), None);
    world.wait(Duration::from_secs(1));
    assert_eq!(world.last_reply(), Some(ErrorCode::CONCURRENT_TRANSACTIONS.into()));
    let written = world.log.len();
    assert_eq!(world.ask(add(next, PAYMENTS)), None);
    assert_eq!(world.write_markers(), Decision { verdict: Commit, producer: next, is_bumped: true });
    assert_eq!((world.last_reply(), world.log.len()), (Some(Reply::Done(next)), written + 1));
    assert_eq!(world.shard.get(ID).unwrap().partitions, [PAYMENTS].into());
}

#[test]
fn a_new_coordinator_sends_the_same_markers() {
    let mut world = World::new();
    world.ask(Ask::Add { producer: FIRST, partitions: vec![ORDERS, PAYMENTS] });
    world.ask(Ask::End { producer: FIRST, verdict: Abort, bumps: false });
    let sent = world.endings.clone();
    world.move_coordinator();
    assert_eq!((&world.endings, sent[0].partitions.len()), (&sent, 2));
    world.write_markers();
    world.move_coordinator();
    assert_eq!((world.state(), world.endings.len()), ("CompleteAbort", 0));
}

#[test]
fn a_timeout_runs_from_the_start_whatever_the_wall_clock_or_the_coordinator_does() {
    let mut world = World::new();
    world.ask(add(FIRST, ORDERS));
    world.wait(TIMEOUT / 2);
    world.move_coordinator();
    world.now.wall.0 -= 3_600_000;
    world.ask(add(FIRST, PAYMENTS));
    world.wait(TIMEOUT / 2 - Duration::from_millis(1));
    assert_eq!(world.state(), "Ongoing");
    world.wait(Duration::from_millis(1));
    assert_eq!(world.state(), "PrepareAbort");
}

#[test]
fn a_timeout_or_a_completion_that_the_log_refuses_is_written_later() {
    let mut world = World::new();
    world.ask(add(FIRST, ORDERS));
    world.holds_writes = true;
    world.wait(TIMEOUT);
    world.release(Outcome::Refused);
    assert_eq!(world.state(), "Ongoing");
    world.wait(Duration::from_secs(1));
    world.holds_writes = true;
    world.write_markers();
    world.release(Outcome::Refused);
    assert_eq!(world.state(), "PrepareAbort");
    world.wait(Duration::from_secs(1));
    assert_eq!((world.state(), world.endings.len()), ("CompleteAbort", 0));
}

/// KAFKA-20785
#[test]
fn a_commit_that_the_timeout_overtook_is_fenced() {
    let mut world = World::new();
    world.ask(add(FIRST, ORDERS));
    world.wait(TIMEOUT);
    assert_eq!(world.ask(end(FIRST, Commit)), Some(ErrorCode::PRODUCER_FENCED.into()));
    world.write_markers();
    assert_eq!(world.ask(end(FIRST, Commit)), Some(ErrorCode::PRODUCER_FENCED.into()));
    assert_eq!(world.ask(end(FIRST, Abort)), Some(Reply::Done(Producer { epoch: 1, ..FIRST })));
}

#[test]
fn a_refusal_that_a_successor_might_not_give_needs_a_write() {
    let later = Producer { epoch: 1, ..FIRST };
    for (ask, code) in [
        (end(FIRST, Commit), ErrorCode::INVALID_TXN_STATE),
        (end(later, Commit), ErrorCode::PRODUCER_FENCED),
        (add(later, ORDERS), ErrorCode::PRODUCER_FENCED),
        (add(ROTATED, ORDERS), ErrorCode::INVALID_PRODUCER_ID_MAPPING),
        (Ask::Verify { producer: FIRST, partition: ORDERS }, ErrorCode::TRANSACTION_ABORTABLE),
        (Ask::Init { timeout: TIMEOUT, resuming: Some(later) }, ErrorCode::PRODUCER_FENCED),
    ] {
        let mut world = World::new();
        let before = world.shard.get(ID).cloned();
        for (outcome, code) in [(Outcome::Refused, ErrorCode::COORDINATOR_NOT_AVAILABLE), (Outcome::Committed, code)] {
            world.holds_writes = true;
            assert_eq!(world.ask(ask.clone()), None, "{ask:?}");
            world.release(outcome);
            assert_eq!((world.last_reply(), world.shard.get(ID)), (Some(code.into()), before.as_ref()));
        }
    }
}

#[test]
fn a_refusal_repeats_no_markers_and_a_zombies_needs_no_write() {
    let mut world = World::new();
    world.ask(add(FIRST, ORDERS));
    world.ask(end(FIRST, Commit));
    assert_eq!((world.ask(add(Producer { epoch: 2, ..FIRST }, ORDERS)), world.endings.len()), (None, 1));
    world.write_markers();
    assert_eq!((world.last_reply(), world.endings.len()), (Some(ErrorCode::PRODUCER_FENCED.into()), 0));
    world.ask(INIT);
    world.holds_writes = true;
    assert_eq!(world.ask(add(FIRST, ORDERS)), Some(ErrorCode::PRODUCER_FENCED.into()));
}

#[test]
fn a_write_that_is_overdue_fails_its_request_and_still_counts() {
    let mut world = World::new();
    world.holds_writes = true;
    world.ask(add(FIRST, ORDERS));
    world.wait(Duration::from_secs(5));
    assert_eq!(world.last_reply(), Some(ErrorCode::COORDINATOR_NOT_AVAILABLE.into()));
    world.release(Outcome::Committed);
    assert_eq!(world.state(), "Ongoing");
}

#[test]
fn only_an_idle_id_expires() {
    let mut world = World::new();
    world.ask(add(FIRST, ORDERS));
    world.wait(2 * SETTINGS.id_expiry);
    assert_eq!(world.state(), "PrepareAbort");
    world.write_markers();
    world.wait(SETTINGS.id_expiry);
    world.move_coordinator();
    assert_eq!((world.state(), world.shard.next_deadline()), ("Dead", None));
}

#[test]
fn a_transaction_cannot_grow_too_large_to_be_ended() {
    let mut world = World::new();
    let refused =
        (0..).find(|&index| world.ask(add(FIRST, PartitionId { index, ..ORDERS })) != Some(Reply::Done(FIRST)));
    assert_eq!((world.last_reply(), refused > Some(100)), (Some(ErrorCode::MESSAGE_TOO_LARGE.into()), true));
    world.ask(end(FIRST, Commit));
    assert_eq!(world.state(), "PrepareCommit");
    assert!(world.log.iter().all(|record| record.size() <= SETTINGS.max_write_bytes));
}

/// KAFKA-18660
#[test]
fn the_last_epoch_ends_with_markers_under_the_old_id_and_a_new_id_for_the_producer() {
    let mut world = World::old();
    assert_eq!(world.ask(end(LAST, Commit)), Some(Reply::NeedsProducerId));
    assert_eq!(world.ask_with(end(LAST, Commit), Some(2)), Some(Reply::Done(ROTATED)));
    world.move_coordinator();
    assert_eq!(world.ask(end(LAST, Commit)), Some(Reply::Done(ROTATED)));
    assert_eq!(world.write_markers().producer, Producer { epoch: i16::MAX, ..LAST });
    assert_eq!(world.ask(end(LAST, Commit)), Some(Reply::Done(ROTATED)));
    assert_eq!(world.ask(add(LAST, ORDERS)), Some(ErrorCode::INVALID_PRODUCER_ID_MAPPING.into()));
}

#[test]
fn the_epoch_that_fences_the_last_one_is_never_given_out() {
    let fence = Producer { epoch: i16::MAX, ..LAST };
    for ask in [INIT, Ask::Init { timeout: TIMEOUT, resuming: Some(LAST) }, end(LAST, Abort)] {
        let mut world = World::old();
        world.wait(TIMEOUT);
        assert_eq!(world.write_markers().producer, fence);
        assert_eq!(world.ask(add(fence, ORDERS)), Some(ErrorCode::PRODUCER_FENCED.into()));
        assert_eq!(world.ask(ask.clone()), Some(Reply::NeedsProducerId));
        assert_eq!(world.ask_with(ask, Some(2)), Some(Reply::Done(ROTATED)));
    }
}

#[test]
fn a_full_shard_takes_no_new_id_and_serves_those_that_it_has() {
    let mut world = World::new();
    world.fill(Usage { lasting: 1 << 20, passing: 0 });
    world.shard.ask(Ticket(0), "another", INIT, Some(7), world.now);
    world.collect();
    assert_eq!(world.replies[&Ticket(0)], Reply::Refused(ErrorCode::POLICY_VIOLATION));
    assert_eq!(world.ask(INIT), Some(Reply::Done(Producer { epoch: 1, ..FIRST })));
}

fn add_many(producer: Producer, count: i32) -> Ask {
    Ask::Add { producer, partitions: (0..count).map(|index| PartitionId { index, ..ORDERS }).collect() }
}

#[test]
fn an_id_keeps_the_room_of_its_last_transaction_for_a_while() {
    let mut world = World::new();
    let life = |epoch| Producer { epoch, ..FIRST };
    world.fill(Usage { lasting: 1 << 20, passing: 0 });
    for epoch in 0..10 {
        assert_eq!(world.ask(add_many(life(epoch), 20)), Some(Reply::Done(life(epoch))));
        world.fill(Usage { lasting: 1 << 20, passing: 1 << 20 });
        assert_eq!(world.ask(add_many(life(epoch), 64)), Some(ErrorCode::CONCURRENT_TRANSACTIONS.into()));
        assert_eq!(world.ask(add_many(life(epoch), 65)), Some(ErrorCode::POLICY_VIOLATION.into()));
        assert_eq!(world.ask(end(life(epoch), Commit)), Some(Reply::Done(life(epoch + 1))));
        world.write_markers();
        world.wait(Duration::from_secs(59));
    }
    world.wait(Duration::from_secs(120));
    assert_eq!(world.shard.usage().passing, 0);
    world.wait(SETTINGS.id_expiry);
    assert_eq!((world.shard.usage(), world.shard.next_deadline()), (Usage::default(), None));
}

#[test]
fn a_node_without_room_loads_an_open_transaction_and_ends_it() {
    let mut world = World::new();
    world.ask(add_many(FIRST, 20));
    let mut loader = Loader::default();
    world.log.iter().for_each(|record| loader.replay(record).unwrap());
    world.shard = loader.finish(Settings { allowance: Allowance::of(1), ..SETTINGS }, world.now);
    assert_eq!(world.ask(add_many(FIRST, 20)), Some(Reply::Done(FIRST)));
    assert_eq!(world.ask(end(FIRST, Commit)), Some(Reply::Done(Producer { epoch: 1, ..FIRST })));
    assert_eq!(world.write_markers().verdict, Commit);
}

#[test]
fn a_request_for_many_partitions_does_not_wait_for_a_busy_id() {
    let mut world = World::new();
    world.holds_writes = true;
    assert_eq!([world.ask(add(FIRST, ORDERS)), world.ask(add(FIRST, PAYMENTS))], [None, None]);
    assert_eq!(world.ask(add_many(FIRST, 1000)), Some(ErrorCode::CONCURRENT_TRANSACTIONS.into()));
}
