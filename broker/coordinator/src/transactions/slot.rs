//! One transactional id in memory: its committed state, its one write in flight, and the requests that wait.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use klamm_wire::ErrorCode;

use super::rules::{Step, decide};
use super::{Ask, Ending, Notice, Phase, Reply, Settings, Transactor, Work, record};
use crate::allowance::{Allotment, Pool};
use crate::weight::{entry, heap};
use crate::{Now, Outcome, Ticket};

/// Kafka refuses a request at once while the id is busy, and its client sleeps. A wait here ends sooner.
const PATIENCE: Duration = Duration::from_secs(1);
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY_DELAY: Duration = Duration::from_millis(200);
/// What a record can grow by as its transaction ends. A transaction that could not be ended would hang.
const HEADROOM_BYTES: usize = 64;
/// Keeps a deadline within what an [`Instant`] can hold.
const LONGEST_WAIT: Duration = Duration::from_hours(100 * 365 * 24);
/// A request for more partitions than this does not wait, or many could hold any amount of memory.
const MAX_WAITING_PARTITIONS: usize = 256;
/// Without room, its producer tries again until others have ended. Large ones could wait for each other for good.
const SMALL_TRANSACTION_PARTITIONS: usize = 64;
/// Mostly for the delivery of its marker.
const PARTITION_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Slot {
    pub stored: Option<Transactor>,
    /// When an ongoing transaction times out, an idle id expires, or a prepared transaction has its markers.
    due: Option<Instant>,
    writing: Option<Box<Writing>>,
    queue: VecDeque<Waiting>,
    /// Its entry among the shard's timers.
    pub wake_at: Option<Instant>,
    /// For the partitions of its transactions.
    pub allotment: Allotment,
}

struct Writing {
    state: Option<Transactor>,
    replies: Vec<(Ticket, Reply)>,
    deadline: Instant,
}

struct Waiting {
    ticket: Ticket,
    ask: Ask,
    spare_id: Option<i64>,
    deadline: Instant,
}

/// What a slot needs of its shard.
pub(super) struct Turn<'a> {
    pub id: &'a str,
    pub now: Now,
    pub settings: &'a Settings,
    pub work: &'a mut Work,
    pub pool: &'a mut Pool,
}

/// With its timer, and the copies that a write makes.
pub(super) fn id_weight(id: &str) -> usize {
    entry::<(String, Slot)>() + entry::<(Instant, String)>() + 4 * heap(id.len())
}

impl Slot {
    pub fn is_vacant(&self) -> bool {
        self.stored.is_none() && self.writing.is_none() && self.queue.is_empty()
    }

    pub fn transaction_weight(&self) -> usize {
        let writing = self.writing.as_ref().and_then(|writing| writing.state.as_ref());
        self.stored.iter().chain(writing).map(transaction_weight).max().unwrap_or(0)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let own = match &self.writing {
            Some(writing) => (!writing.replies.is_empty()).then_some(writing.deadline),
            None => self.due,
        };
        own.into_iter().chain(self.queue.front().map(|waiting| waiting.deadline)).min()
    }

    pub fn enqueue(&mut self, ticket: Ticket, ask: Ask, spare_id: Option<i64>, now: Instant) {
        let is_large = matches!(&ask, Ask::Add { partitions, .. } if partitions.len() > MAX_WAITING_PARTITIONS);
        self.queue.push_back(Waiting { ticket, ask, spare_id, deadline: if is_large { now } else { now + PATIENCE } });
    }

    /// Takes in a state that is committed.
    pub fn adopt(&mut self, state: Option<Transactor>, turn: &mut Turn<'_>) {
        let old = std::mem::replace(&mut self.stored, state);
        let after = |wait: Duration, since| {
            Some(turn.now.instant + wait.saturating_sub(turn.now.wall.since(since)).min(LONGEST_WAIT))
        };
        let Some(new) = &self.stored else { return self.due = None };
        let is_same_transaction =
            |old: Transactor| (old.phase, old.producer, old.started) == (new.phase, new.producer, new.started);
        self.due = match new.phase {
            // The wall clock may have jumped since it began.
            Phase::Ongoing if old.is_some_and(is_same_transaction) => self.due,
            Phase::Ongoing => after(new.timeout, new.started.unwrap_or(new.updated)),
            Phase::Empty | Phase::Complete(_) => after(turn.settings.id_expiry, new.updated),
            Phase::Prepared(decision) => {
                turn.work.endings.push(Ending { id: turn.id.to_owned(), decision, partitions: new.partitions.clone() });
                None
            }
        };
    }

    pub fn finish_markers(&mut self, now: Instant) {
        self.due = Some(now);
    }

    pub fn finish_write(&mut self, outcome: Outcome, turn: &mut Turn<'_>) {
        let Writing { state, replies, .. } = *self.writing.take().expect("a write is in flight");
        if outcome == Outcome::Committed {
            turn.work.replies.extend(replies);
            self.adopt(state, turn);
        } else {
            refuse(replies, turn.work);
            // Requests that caused the write without being answered by it would cause it again at once.
            refuse(self.queue.drain(..).map(|waiting| (waiting.ticket, ())), turn.work);
            self.due = self.due.map(|due| due.max(turn.now.instant + RETRY_DELAY));
        }
    }

    /// Does all that can be done now. Returns whether that began a write.
    pub fn advance(&mut self, turn: &mut Turn<'_>) -> bool {
        let now = turn.now.instant;
        let begins = match &mut self.writing {
            // It may still commit, and is then adopted like any other.
            Some(writing) if writing.deadline <= now => {
                refuse(writing.replies.drain(..), turn.work);
                false
            }
            Some(_) => false,
            None => self.serve(turn),
        };
        let is_late = |waiting: &mut Waiting| waiting.deadline <= now;
        while let Some(waiting) = self.queue.pop_front_if(is_late).or_else(|| self.queue.pop_back_if(is_late)) {
            turn.work.replies.push((waiting.ticket, ErrorCode::CONCURRENT_TRANSACTIONS.into()));
        }
        if self.queue.is_empty() {
            self.queue.shrink_to_fit();
        }
        begins
    }

    /// All that has piled up goes into one write.
    fn serve(&mut self, turn: &mut Turn<'_>) -> bool {
        let is_due = self.due.is_some_and(|due| due <= turn.now.instant);
        let mut draft = self.stored.as_ref().filter(|_| is_due).map(|stored| when_due(stored, turn));
        let mut replies = Vec::new();
        self.queue.retain(|waiting| {
            let known = draft.as_ref().unwrap_or(&self.stored).as_ref();
            let step = decide(known, &waiting.ask, waiting.spare_id, turn.now.wall);
            let Step { next, reply } = within_limits(step, &mut self.allotment, turn);
            draft = next.map(Some).or(draft.take());
            let outbox = if draft.is_some() { &mut replies } else { &mut turn.work.replies };
            outbox.extend(reply.map(|reply| (waiting.ticket, reply)));
            reply.is_none()
        });
        let Some(state) = draft else { return false };
        turn.work.writes.push(record::encode(turn.id, state.as_ref()));
        self.writing = Some(Box::new(Writing { state, replies, deadline: turn.now.instant + WRITE_TIMEOUT }));
        true
    }
}

fn when_due(stored: &Transactor, turn: &mut Turn<'_>) -> Option<Transactor> {
    match stored.phase {
        Phase::Ongoing => {
            turn.work.notices.push((turn.id.to_owned(), Notice::TimedOut(stored.timeout)));
            Some(stored.timed_out(turn.now.wall))
        }
        Phase::Prepared(_) => Some(stored.completed(turn.now.wall)),
        Phase::Empty | Phase::Complete(_) => None,
    }
}

fn within_limits(step: Step, allotment: &mut Allotment, turn: &mut Turn<'_>) -> Step {
    let Some(next) = step.next.as_ref().filter(|next| next.phase.verdict().is_none()) else { return step };
    let bytes = record::encode(turn.id, Some(next)).size() + HEADROOM_BYTES;
    let limit = turn.settings.max_write_bytes;
    let (notice, code) = if bytes > limit {
        (Notice::TooLarge { bytes, limit }, ErrorCode::MESSAGE_TOO_LARGE)
    } else if !turn.pool.admits(allotment, transaction_weight(next).saturating_sub(allotment.weight())) {
        let is_small = next.partitions.len() <= SMALL_TRANSACTION_PARTITIONS;
        let code = if is_small { ErrorCode::CONCURRENT_TRANSACTIONS } else { ErrorCode::POLICY_VIOLATION };
        (Notice::NoRoom { what: "more partitions in transactions" }, code)
    } else {
        return step;
    };
    turn.work.notices.push((turn.id.to_owned(), notice));
    Step { next: None, reply: Some(code.into()) }
}

fn transaction_weight(state: &Transactor) -> usize {
    state.partitions.len() * PARTITION_BYTES
}

fn refuse<T>(waiting: impl IntoIterator<Item = (Ticket, T)>, work: &mut Work) {
    let refusal = Reply::Refused(ErrorCode::COORDINATOR_NOT_AVAILABLE);
    work.replies.extend(waiting.into_iter().map(|(ticket, _)| (ticket, refusal)));
}
