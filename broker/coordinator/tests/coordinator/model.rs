//! Random clients against a log that is slow, refuses writes and moves between brokers.

use std::collections::BTreeMap;

use klamm_coordinator::{Outcome, Reply, Ticket};
use klamm_wire::ErrorCode;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::harness::{Client, GROUP, ORDERS, PAYMENTS, World};

const CLIENTS: usize = 4;

#[derive(Clone, Debug)]
enum Event {
    /// The client does what the protocol asks of it next, even if its last request is still waiting.
    Act(usize),
    Commit(usize),
    Leave(usize),
    Restart(usize),
    ToolCommit,
    DeleteOffsets,
    DeleteGroup,
    FinishWrite(Outcome),
    Wait(u64),
    /// The coordinator moves, and this many of its writes in flight turn out to be committed.
    Move(usize),
}

fn event() -> impl Strategy<Value = Event> {
    let client = 0..CLIENTS;
    prop_oneof![
        40 => client.clone().prop_map(Event::Act),
        8 => client.clone().prop_map(Event::Commit),
        2 => client.clone().prop_map(Event::Leave),
        2 => client.prop_map(Event::Restart),
        2 => Just(Event::ToolCommit),
        1 => Just(Event::DeleteOffsets),
        2 => Just(Event::DeleteGroup),
        14 => Just(Event::FinishWrite(Outcome::Committed)),
        2 => Just(Event::FinishWrite(Outcome::Refused)),
        8 => (1..4u64).prop_map(Event::Wait),
        1 => Just(Event::Wait(40)),
        1 => (0..3usize).prop_map(Event::Move),
    ]
}

#[derive(Clone, PartialEq)]
enum Next {
    Join,
    Sync { members: Vec<String> },
    Heartbeat,
}

struct Actor {
    client: Client,
    next: Next,
    waiting: Option<Ticket>,
}

struct Run {
    world: World,
    actors: Vec<Actor>,
    /// Commits that wait for their replies, with the offset of each. No offset is used twice.
    commits: BTreeMap<Ticket, i64>,
    /// Requests up to this one went to earlier coordinators.
    abandoned: u64,
}

fn fresh(index: usize) -> Actor {
    let client = match index {
        0 => Client::new(),
        1 => Client { version: 9, protocols: vec!["sticky", "range"], ..Client::new() },
        2 => Client::instance("two", 5),
        _ => Client::instance("three", 9),
    };
    Actor { client, next: Next::Join, waiting: None }
}

impl Run {
    fn step(&mut self, event: &Event) {
        let world = &mut self.world;
        match *event {
            Event::Act(index) => self.act(index),
            Event::Commit(index) => self.commit(self.actors[index].client.clone()),
            Event::ToolCommit => self.commit(Client::new()),
            Event::Leave(index) => _ = world.leave(&self.actors[index].client),
            Event::Restart(index) => self.actors[index] = fresh(index),
            Event::DeleteOffsets => _ = world.delete_offsets(&[ORDERS, PAYMENTS]),
            Event::DeleteGroup => _ = world.delete_group(),
            Event::FinishWrite(_) if world.in_flight.is_empty() => {}
            Event::FinishWrite(outcome) => world.finish_write(outcome),
            Event::Wait(seconds) => world.wait(seconds),
            Event::Move(committed) => {
                world.log.extend(world.in_flight.drain(..).take(committed).flatten());
                world.move_coordinator();
                self.abandoned = world.tickets;
                self.actors.iter_mut().for_each(|actor| actor.waiting = None);
            }
        }
        (0..CLIENTS).for_each(|index| self.receive(index));
        self.check_offsets();
    }

    fn commit(&mut self, client: Client) {
        let offset = self.world.tickets as i64;
        self.commits.insert(self.world.commit(&client, ORDERS, offset), offset);
    }

    fn act(&mut self, index: usize) {
        let Actor { client, next, waiting } = &mut self.actors[index];
        match next {
            Next::Join => *waiting = Some(self.world.join(client)),
            Next::Sync { members } => {
                let share = client.generation.to_string();
                let shares: Vec<_> = members.iter().map(|id| (id.as_str(), share.as_str())).collect();
                *waiting = Some(self.world.sync(client, &shares));
            }
            Next::Heartbeat if self.world.heartbeat(client).is_error() => *next = Next::Join,
            Next::Heartbeat => {}
        }
    }

    fn receive(&mut self, index: usize) {
        let actor = &mut self.actors[index];
        let Some(ticket) = actor.waiting.take_if(|ticket| self.world.replies.contains_key(ticket)) else { return };
        match &self.world.replies[&ticket] {
            Reply::Join(response) => {
                self.world.joined(&mut actor.client, ticket);
                if !response.error_code.is_error() {
                    assert_eq!(response.members.is_empty(), response.leader != response.member_id);
                    actor.next = Next::Sync { members: response.members.iter().map(|m| m.member_id.clone()).collect() };
                }
            }
            Reply::Sync(response) => {
                assert_eq!(response.assignment, actor.client.generation.to_string(), "a share of another generation");
                let stored = self.world.load().describe(GROUP).expect("a share was handed out before it was stored");
                let is_stored = stored.members.iter().any(|member| {
                    member.member_id == actor.client.id && member.member_assignment == response.assignment
                });
                assert!(is_stored, "a share was handed out before it was stored");
                actor.next = Next::Heartbeat;
            }
            Reply::Code(ErrorCode::UNKNOWN_MEMBER_ID | ErrorCode::FENCED_INSTANCE_ID) => *actor = fresh(index),
            Reply::Heartbeat(_) | Reply::Code(_) => actor.next = Next::Join,
        }
    }

    fn check_offsets(&mut self) {
        let world = &self.world;
        assert_eq!(world.shard.offsets(GROUP), world.load().offsets(GROUP), "memory and the log disagree");
        for (ticket, offset) in self.commits.extract_if(.., |ticket, _| world.replies.contains_key(ticket)) {
            assert_eq!(world.code(ticket) == Some(ErrorCode::NONE), world.offset(ORDERS) == Some(offset));
        }
    }

    fn heal(&mut self) {
        while !self.world.in_flight.is_empty() {
            self.step(&Event::FinishWrite(Outcome::Committed));
        }
    }

    /// With a healthy log and well-behaved clients, the group settles on exactly those clients.
    fn check_that_it_settles(&mut self) {
        for _ in 0..100 {
            for index in 0..CLIENTS {
                self.heal();
                if self.actors[index].waiting.is_none() {
                    self.step(&Event::Act(index));
                }
            }
            self.step(&Event::Wait(1));
        }
        assert_eq!((self.world.state().as_str(), self.world.member_count()), ("Stable", CLIENTS));
        assert!(self.actors.iter().all(|actor| actor.next == Next::Heartbeat));
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_history_keeps_memory_true_to_the_log_and_ends_in_a_stable_group(events in prop::collection::vec(event(), 0..250)) {
        let mut world = World::new();
        world.holds_writes = true;
        let mut run = Run { world, actors: (0..CLIENTS).map(fresh).collect(), commits: BTreeMap::new(), abandoned: 0 };
        events.iter().for_each(|event| run.step(event));
        run.check_that_it_settles();
        run.heal();
        run.world.check_that_it_empties(run.abandoned);
    }
}
