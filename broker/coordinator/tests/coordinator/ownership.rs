//! Random consumers of both protocols, with lost replies, against a log that is slow, fails and moves between brokers.
//! No partition ever has two owners, and in the end every partition has one.

use klamm_coordinator::{Outcome, Reply, Ticket};
use klamm_wire::ErrorCode;
use klamm_wire::messages::join_group::JoinGroupResponse;
use klamm_wire::messages::sync_group::{SyncGroupRequest, SyncGroupRequestAssignment};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::harness::{GROUP, ORDERS, Topics, World};
use crate::peers::{Peer, Share, assigned_in, assignment, ids, owned_in, subscription};

const ACTORS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Named,
    Patterned,
    Static,
    Eager,
    Cooperative,
}

#[derive(Clone, Debug)]
enum Event {
    /// The actor sends its next request, unless it waits for a reply.
    Act(usize),
    /// It takes up and gives up partitions as it was told.
    Obey(usize),
    /// Its request arrives, and the reply does not.
    LoseReply(usize),
    Restart {
        actor: usize,
        kind: Kind,
        says_goodbye: bool,
    },
    Grow,
    DeleteGroup,
    FinishWrite(Outcome),
    Wait(u64),
    /// The coordinator moves, and this many of its records in flight turn out to be committed.
    Move(usize),
}

fn kind() -> impl Strategy<Value = Kind> {
    prop::sample::select(vec![
        Kind::Named,
        Kind::Patterned,
        Kind::Static,
        Kind::Eager,
        Kind::Cooperative,
        Kind::Cooperative,
    ])
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        60 => (0..ACTORS).prop_map(Event::Act),
        15 => (0..ACTORS).prop_map(Event::Obey),
        3 => (0..ACTORS).prop_map(Event::LoseReply),
        4 => (0..ACTORS, kind(), prop::bool::weighted(0.8))
            .prop_map(|(actor, kind, says_goodbye)| Event::Restart { actor, kind, says_goodbye }),
        1 => Just(Event::Grow),
        1 => Just(Event::DeleteGroup),
        30 => Just(Event::FinishWrite(Outcome::Committed)),
        2 => Just(Event::FinishWrite(Outcome::Refused)),
        6 => (1..4u64).prop_map(Event::Wait),
        2 => (0..4usize).prop_map(Event::Move),
    ]
}

enum Next {
    Join,
    Sync(JoinGroupResponse),
    Heartbeat,
}

/// A classic actor keeps its id, generation and partitions in `peer` too.
struct Actor {
    kind: Kind,
    peer: Peer,
    next: Next,
    waiting: Option<Ticket>,
}

impl Actor {
    fn new(index: usize, kind: Kind, life: u64) -> Actor {
        let id = format!("{index}-{life}");
        let peer = match kind {
            Kind::Named => Peer::new(&id),
            Kind::Patterned => Peer { topics: vec![], pattern: Some("o.*"), assignor: Some("range"), ..Peer::new(&id) },
            Kind::Static => Peer::instance(&id, &format!("instance-{index}")),
            Kind::Eager | Kind::Cooperative => Peer::new(""),
        };
        Actor { kind, peer, next: Next::Join, waiting: None }
    }

    fn is_classic(&self) -> bool {
        matches!(self.kind, Kind::Eager | Kind::Cooperative)
    }

    fn act(&mut self, world: &mut World) {
        if !self.is_classic() {
            // The protocol takes a list of partitions for an answer to the last assignment.
            if self.peer.reported.is_none() {
                self.peer.obey();
            }
            self.waiting = Some(world.start_beat(&mut self.peer));
            return;
        }
        let client = self.peer.client();
        match &self.next {
            Next::Join => {
                if self.kind == Kind::Eager {
                    self.peer.assigned.clear();
                }
                self.peer.obey();
                let mut request = client.join_request();
                request.protocols[0].metadata = subscription("orders", &self.peer.owned, &world.topics);
                self.waiting = Some(world.join_with(&request, 4));
            }
            Next::Sync(joined) => {
                let request = SyncGroupRequest {
                    group_id: GROUP.to_owned(),
                    generation_id: client.generation,
                    member_id: client.id,
                    assignments: assign(joined, &world.topics),
                    ..Default::default()
                };
                self.waiting = Some(world.ask(|shard, ticket, now| shard.sync(ticket, &request, now)));
            }
            Next::Heartbeat => match world.heartbeat(&client) {
                ErrorCode::NONE => {}
                code => self.hear(&code.into(), &world.topics),
            },
        }
    }

    fn hear(&mut self, reply: &Reply, topics: &Topics) {
        match reply {
            _ if !self.is_classic() => self.peer.hear(reply),
            Reply::Join(joined) => {
                self.peer.id.clone_from(&joined.member_id);
                if !joined.error_code.is_error() {
                    (self.peer.epoch, self.next) = (joined.generation_id, Next::Sync(joined.clone()));
                }
            }
            Reply::Sync(synced) => {
                self.peer.assigned = assigned_in(&synced.assignment, topics);
                self.next = if self.peer.owned.is_subset(&self.peer.assigned) { Next::Heartbeat } else { Next::Join };
                self.peer.owned.extend(&self.peer.assigned);
            }
            _ => {
                self.next = Next::Join;
                match reply.code() {
                    ErrorCode::UNKNOWN_MEMBER_ID => self.peer = Peer::new(""),
                    ErrorCode::ILLEGAL_GENERATION => self.peer = Peer::new(&self.peer.id),
                    code => {
                        assert!(matches!(code, ErrorCode::REBALANCE_IN_PROGRESS | ErrorCode::COORDINATOR_NOT_AVAILABLE))
                    }
                }
            }
        }
    }

    fn lose_reply(&mut self) {
        if self.waiting.take().is_some() {
            (self.peer.reported, self.next) = (None, Next::Join);
        }
    }
}

/// A classic leader's part: round robin, holding back what another member still owns.
fn assign(joined: &JoinGroupResponse, topics: &Topics) -> Vec<SyncGroupRequestAssignment> {
    let owned: Vec<Share> = joined.members.iter().map(|member| owned_in(&member.metadata, topics)).collect();
    let shares = joined.members.iter().enumerate().map(|(place, member)| {
        let due = ids(ORDERS.topic, (place as i32..topics.shapes["orders"].partitions).step_by(owned.len()));
        let free = due.filter(|id| owned[place].contains(id) || !owned.iter().any(|other| other.contains(id)));
        SyncGroupRequestAssignment {
            member_id: member.member_id.clone(),
            assignment: assignment(&free.collect(), topics),
        }
    });
    shares.collect()
}

struct Run {
    world: World,
    actors: Vec<Actor>,
    /// Requests up to this one went to earlier coordinators.
    abandoned: u64,
    restarts: u64,
}

impl Run {
    fn step(&mut self, event: &Event) {
        let world = &mut self.world;
        match *event {
            Event::Act(index) | Event::LoseReply(index) => {
                let actor = &mut self.actors[index];
                if actor.waiting.is_none() {
                    actor.act(world);
                }
                if let Event::LoseReply(_) = event {
                    actor.lose_reply();
                }
            }
            // While a request is out, it has not heard what the coordinator made of its last report.
            Event::Obey(index) if self.actors[index].waiting.is_some() => {}
            Event::Obey(index) if self.actors[index].is_classic() => {}
            Event::Obey(index) => self.actors[index].peer.obey(),
            Event::Restart { actor, kind, says_goodbye } => self.restart(actor, kind, says_goodbye),
            Event::Grow => world.topics.set("orders", ORDERS.topic, world.topics.shapes["orders"].partitions + 1),
            Event::DeleteGroup => _ = world.delete_group(),
            Event::FinishWrite(_) if world.in_flight.is_empty() => {}
            Event::FinishWrite(outcome) => world.finish_write(outcome),
            Event::Wait(seconds) => world.wait(seconds),
            Event::Move(committed) => {
                world.log.extend(world.in_flight.drain(..).flatten().take(committed));
                world.move_coordinator();
                self.abandoned = world.tickets;
                self.actors.iter_mut().for_each(Actor::lose_reply);
            }
        }
        for actor in &mut self.actors {
            if let Some(ticket) = actor.waiting.take_if(|ticket| self.world.replies.contains_key(ticket)) {
                actor.hear(&self.world.replies[&ticket], &self.world.topics);
            }
        }
        self.check_owners();
    }

    fn restart(&mut self, index: usize, kind: Kind, says_goodbye: bool) {
        self.restarts += 1;
        let old = std::mem::replace(&mut self.actors[index], Actor::new(index, kind, self.restarts));
        match old.kind {
            _ if !says_goodbye => {}
            Kind::Eager | Kind::Cooperative => _ = self.world.leave(&old.peer.client()),
            Kind::Static => _ = self.world.depart(&old.peer, -2),
            Kind::Named | Kind::Patterned => _ = self.world.depart(&old.peer, -1),
        }
    }

    /// One that the log no longer lists has been fenced, and commits nothing whatever it believes that it owns.
    fn check_owners(&self) {
        let overlap = |actors: &[&Actor]| {
            let mut owned = Share::new();
            actors.iter().flat_map(|actor| &actor.peer.owned).find(|id| !owned.insert(**id)).copied()
        };
        if overlap(&Vec::from_iter(&self.actors)).is_none() {
            return;
        }
        let stored = self.world.load();
        let classic = stored.describe(GROUP).into_iter().flat_map(|group| group.members).map(|it| it.member_id);
        let consumers =
            stored.describe_consumers(GROUP, &self.world.topics).into_iter().flat_map(|group| group.members);
        let members: Vec<String> = classic.chain(consumers.map(|it| it.member_id)).collect();
        let unfenced: Vec<&Actor> = self.actors.iter().filter(|actor| members.contains(&actor.peer.id)).collect();
        assert_eq!(overlap(&unfenced), None, "a partition has two owners");
    }

    fn heal(&mut self) {
        while !self.world.in_flight.is_empty() {
            self.step(&Event::FinishWrite(Outcome::Committed));
        }
    }

    fn check_that_it_converges(&mut self, may_downgrade: bool) {
        // A classic group notices new partitions only when its leader does.
        let is_classic = self.world.shard.describe(GROUP).is_some();
        self.actors
            .iter_mut()
            .filter(|actor| is_classic && matches!(actor.next, Next::Heartbeat))
            .for_each(|it| it.next = Next::Join);
        for _ in 0..60 {
            for index in 0..ACTORS {
                self.step(&Event::Act(index));
                self.heal();
                self.step(&Event::Obey(index));
            }
            self.step(&Event::Wait(1));
        }
        let mut owned: Vec<_> = self.actors.iter().flat_map(|actor| actor.peer.owned.clone()).collect();
        owned.sort();
        assert_eq!(owned, Vec::from_iter(ids(ORDERS.topic, 0..self.world.topics.shapes["orders"].partitions)));
        assert!(self.actors.iter().all(|actor| actor.peer.owned.len().abs_diff(owned.len() / ACTORS) <= 1));
        let has_stayed = !may_downgrade && self.world.shard.describe(GROUP).is_none();
        let kind = if self.actors.iter().all(Actor::is_classic) && !has_stayed { "classic" } else { "consumer" };
        for listed in [self.world.shard.list().next(), self.world.load().list().next()].map(Option::unwrap) {
            assert_eq!((listed.group_type.as_str(), listed.group_state.as_str()), (kind, "Stable"));
        }
    }
}

/// `PROPTEST_CASES` asks for more.
fn config() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 2000, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_partition_has_two_owners_and_the_group_converges(
        kinds in prop::collection::vec(kind(), ACTORS),
        events in prop::collection::vec(event(), 0..400),
        may_downgrade in prop::bool::weighted(0.7),
    ) {
        let mut world = World::with(|settings| {
            (settings.initial_rebalance_delay, settings.consumer.may_downgrade) = (Default::default(), may_downgrade);
        });
        world.holds_writes = true;
        let actors = kinds.into_iter().enumerate().map(|(index, kind)| Actor::new(index, kind, 0)).collect();
        let mut run = Run { world, actors, abandoned: 0, restarts: 0 };
        events.iter().for_each(|event| run.step(event));
        run.check_that_it_converges(may_downgrade);
        run.heal();
        run.world.check_that_it_empties(run.abandoned);
    }
}
