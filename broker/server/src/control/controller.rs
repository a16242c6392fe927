//! The controller of one term.
//!
//! It works in rounds. A round takes every waiting question, decides them in order on the applied image, and proposes
//! all their records as one entry. Its answers leave once that entry is applied or, if there were no records, once a
//! majority has confirmed the lead: a deposed controller must not refuse or permit anything from an old image.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use klamm_metadata::{Broker, Changes, Context, ElectionKind, Image, Record, Request, Response};
use klamm_metadata::{UncleanElection, check_support, decide, preferred_elections};
use klamm_quorum::Quorum;
use tracing::{info, warn};

use super::calls::Route;
use super::frame::{Answer, Ask, Reply};
use super::peers::Peers;
use super::sessions::{Predecessor, Sessions};
use super::{levels, questions};
use crate::config::Config;
use crate::env::Env;

const MAX_WAITING: usize = 10_000;
/// A round takes no further question past these, so that ticks and heartbeats get their turn.
const ROUND_QUESTIONS: usize = 256;
const ROUND_RECORDS: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Asker {
    pub route: Route,
    pub id: u64,
}

pub struct Controller {
    pub term: u64,
    pub sessions: Sessions,
    env: Env,
    config: Arc<Config>,
    waiting: VecDeque<(Asker, Ask)>,
    round: Option<Round>,
    rounds: u64,
    last_rebalance: Instant,
}

struct Round {
    end: End,
    answers: Vec<(Asker, Answer)>,
    unclean_elections: Vec<UncleanElection>,
}

#[derive(Clone, Copy)]
enum End {
    Applied(u64),
    Confirmed(u64),
}

/// The records of a round so far, and the image that they lead to.
struct Draft {
    image: Image,
    records: Vec<Record>,
    unclean_elections: Vec<UncleanElection>,
    room: usize,
}

impl Asker {
    pub fn reply(self, index: u64, answer: Answer) -> (Route, Reply) {
        (self.route, Reply { id: self.id, index, answer: Some(answer) })
    }
}

impl Draft {
    fn new(image: &Image, config: &Config) -> Draft {
        let room = config.allowances.metadata;
        Draft { image: image.clone(), records: Vec::new(), unclean_elections: Vec::new(), room }
    }

    fn decide(&mut self, request: Request, env: &Env) -> Response {
        let mut context = Context { random: &mut || env.random_uuid().0, room: self.room };
        let decision = decide(&self.image, request, &mut context);
        decision.records.iter().for_each(|record| self.image.apply(record, &mut Changes::default()));
        self.records.extend(decision.records);
        self.unclean_elections.extend(decision.unclean_elections);
        decision.response
    }
}

impl Controller {
    pub fn new(env: Env, config: Arc<Config>, term: u64, predecessor: Option<Predecessor>, now: Instant) -> Controller {
        let sessions = Sessions::new(config.session_timeout, predecessor, now);
        let waiting = VecDeque::new();
        Controller { term, sessions, env, config, waiting, round: None, rounds: 0, last_rebalance: now }
    }

    pub fn is_full(&self) -> bool {
        self.waiting.len() >= MAX_WAITING
    }

    pub fn is_in_round(&self) -> bool {
        self.round.is_some()
    }

    pub fn enqueue(&mut self, asker: Asker, ask: Ask) {
        self.waiting.push_back((asker, ask));
    }

    /// Returns whether a round began.
    pub fn begin_round(&mut self, quorum: &mut Quorum, image: &Image, peers: &Peers, now: Instant) -> bool {
        if self.round.is_some() || !quorum.can_propose() {
            return false;
        }
        let chores = self.chores(quorum, image, peers, now);
        if chores.is_empty() && self.waiting.is_empty() {
            return false;
        }
        let last_index = quorum.last_index();
        let mut draft = Draft::new(image, &self.config);
        for chore in chores {
            draft.decide(chore, &self.env);
        }
        let mut answers = Vec::new();
        while answers.len() < ROUND_QUESTIONS
            && draft.records.len() < ROUND_RECORDS
            && let Some((asker, ask)) = self.waiting.pop_front()
        {
            answers.push((asker, self.answer(ask, &mut draft, quorum, peers, now)));
        }
        if !draft.records.is_empty() {
            let entry = Record::encode_batch(&draft.records, draft.image.format_level());
            quorum.propose(entry).expect("it could propose when the round began");
        }
        let end = if quorum.last_index() > last_index {
            End::Applied(quorum.last_index())
        } else {
            self.rounds += 1;
            quorum.confirm(self.rounds);
            End::Confirmed(self.rounds)
        };
        self.round = Some(Round { end, answers, unclean_elections: draft.unclean_elections });
        true
    }

    /// The replies of the round, if it has ended. This node must still lead in this term.
    pub fn end_round(&mut self, applied: u64, confirmed: &[u64], unclean: &AtomicU64) -> Vec<(Route, Reply)> {
        let ended = self.round.take_if(|round| match round.end {
            End::Applied(index) => index <= applied,
            End::Confirmed(token) => confirmed.contains(&token),
        });
        for UncleanElection { partition, leader, is_wiped } in ended.iter().flat_map(|round| &round.unclean_elections) {
            let loss = if *is_wiped { "its disk was replaced and its records are lost" } else { "it may lack records" };
            warn!("unclean election: broker {leader} leads partition {partition}; {loss}");
            unclean.fetch_add(1, Ordering::Relaxed);
        }
        ended.into_iter().flat_map(|round| round.answers).map(|(asker, answer)| asker.reply(applied, answer)).collect()
    }

    pub fn depose(self) -> Vec<(Route, Reply)> {
        let begun = self.round.into_iter().flat_map(|Round { end, answers, .. }| {
            let answer = if matches!(end, End::Applied(_)) { Answer::Lost(()) } else { Answer::NotNow(()) };
            answers.into_iter().map(move |(asker, _)| asker.reply(0, answer.clone()))
        });
        begun.chain(self.waiting.into_iter().map(|(asker, _)| asker.reply(0, Answer::NotNow(())))).collect()
    }

    /// What the controller does unasked.
    fn chores(&mut self, quorum: &Quorum, image: &Image, peers: &Peers, now: Instant) -> Vec<Request> {
        if image.cluster_id().is_none() {
            return levels::founding(&self.config, quorum, peers);
        }
        let mut chores = self.sessions.take_due(image, |broker| peers.is_dead(broker.incarnation), now);
        if self.config.auto_leader_rebalance.is_some_and(|interval| now - self.last_rebalance >= interval) {
            self.last_rebalance = now;
            let partitions = preferred_elections(image);
            if !partitions.is_empty() {
                info!("returning {} partitions to their preferred leaders", partitions.len());
                chores.push(Request::ElectLeaders { kind: ElectionKind::Preferred, partitions });
            }
        }
        chores
    }

    fn answer(&self, ask: Ask, draft: &mut Draft, quorum: &mut Quorum, peers: &Peers, now: Instant) -> Answer {
        match ask {
            Ask::Decide(bytes) => match Request::decode(&bytes) {
                // The image knows only of brokers.
                Ok(Request::FinalizeFormat { level, .. })
                    if level > draft.image.format_level()
                        && let Err(refusal) = check_support(level, levels::of_members(&self.config, quorum, peers)) =>
                {
                    Answer::Decided(Response::Refused(refusal).encode().into())
                }
                Ok(request) => Answer::Decided(draft.decide(request, &self.env).encode().into()),
                Err(error) => Answer::Unreadable(error.to_string()),
            },
            Ask::Describe(()) => Answer::Quorum(questions::describe(quorum, now)),
            Ask::Seat(seat) => questions::change_seat(quorum, &seat, now),
            Ask::CheckAnyStop(()) => Answer::Stop(questions::check_any_stop(quorum, &draft.image)),
            Ask::CheckStop(node) => {
                // A broker that has just failed is still in its ISRs, and must not be counted on.
                let mut feared = Draft::new(&draft.image, &self.config);
                for broker in draft.image.brokers().filter(|broker| self.is_doubtful(broker, peers, now)) {
                    if broker.id.0 != node {
                        feared.decide(Request::Fence { node: broker.id, epoch: broker.epoch }, &self.env);
                    }
                }
                Answer::Stop(questions::check_stop(quorum, &feared.image, klamm_types::NodeId(node), now))
            }
        }
    }

    fn is_doubtful(&self, broker: &Broker, peers: &Peers, now: Instant) -> bool {
        let is_linked = broker.id == self.config.node_id || peers.is_linked(broker.incarnation);
        let is_heard =
            self.sessions.last_heard(broker).is_some_and(|at| now - at <= self.config.heartbeat_interval * 2);
        broker.is_active() && !(is_linked && is_heard)
    }
}
