//! Getting a consumer group's changes into the log before its members hear of them.
//!
//! One write is in flight at a time, and holds every member that has changed since the last one that succeeded. So the
//! log never shows a partition's new owner without also showing that the old one let go.

use std::collections::BTreeSet;
use std::mem::take;
use std::time::{Duration, Instant};

use klamm_wire::ErrorCode;

use super::Consumer;
use super::stored::MemberKey;
use crate::classic::Step;
use crate::record::Change;
use crate::{Reply, Ticket};

const RETRY_DELAY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Store {
    next: Batch,
    state: State,
    /// The group has changed since it was last weighed.
    pub has_changed: bool,
}

/// Changed members, and the replies that wait for them to be stored.
#[derive(Default)]
struct Batch {
    keys: BTreeSet<MemberKey>,
    replies: Vec<(Ticket, Reply)>,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Writing(Draft, Batch),
    Pausing {
        until: Instant,
    },
}

/// Names a write, whose outcome may arrive after the group has changed its protocol and changed it back.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Draft(pub u64);

impl Store {
    pub fn note(&mut self, key: MemberKey) {
        self.next.keys.insert(key);
        self.has_changed = true;
    }

    /// The members whose changes are not in the log yet.
    pub fn keys(&self) -> impl Iterator<Item = &MemberKey> {
        let writing = match &self.state {
            State::Writing(_, batch) => Some(&batch.keys),
            State::Idle | State::Pausing { .. } => None,
        };
        writing.into_iter().flatten().chain(&self.next.keys)
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Idle) && self.next.keys.is_empty()
    }

    pub fn retry_at(&self) -> Option<Instant> {
        match self.state {
            State::Pausing { until } => Some(until),
            State::Idle | State::Writing(..) => None,
        }
    }

    /// Sends `reply` once the member's record is committed, which for an unchanged member is now.
    pub fn answer(&mut self, step: &mut Step<'_>, key: &MemberKey, ticket: Ticket, reply: Reply) {
        match &mut self.state {
            _ if self.next.keys.contains(key) => self.next.replies.push((ticket, reply)),
            State::Writing(_, batch) if batch.keys.contains(key) => batch.replies.push((ticket, reply)),
            _ => step.reply(ticket, reply),
        }
    }

    /// For a group that ends. Its members are gone, whatever they are waiting to hear.
    pub fn abandon(&mut self, step: &mut Step<'_>) {
        if let State::Writing(_, batch) = take(&mut self.state) {
            batch.fail(step, ErrorCode::UNKNOWN_MEMBER_ID);
        }
        take(&mut self.next).fail(step, ErrorCode::UNKNOWN_MEMBER_ID);
    }
}

impl Batch {
    fn fail(self, step: &mut Step<'_>, code: ErrorCode) -> BTreeSet<MemberKey> {
        self.replies.into_iter().for_each(|(ticket, _)| step.reply(ticket, Reply::Code(code)));
        self.keys
    }
}

impl Consumer {
    /// What is to be written now, if anything is. The group's own record is last: it makes the others count.
    pub fn start_write(&mut self, draft: Draft, now: Instant) -> Option<Vec<Change>> {
        match self.store.state {
            State::Writing(..) => return None,
            State::Pausing { until } if until > now => return None,
            State::Idle | State::Pausing { .. } if self.store.next.keys.is_empty() => return None,
            State::Idle | State::Pausing { .. } => {}
        }
        let batch = take(&mut self.store.next);
        let members = batch.keys.iter().map(|key| Change::Member(key.clone(), self.stored_member(key).map(Box::new)));
        let changes = members.chain([Change::Membership(Some(self.stored_head()))]).collect();
        self.store.state = State::Writing(draft, batch);
        Some(changes)
    }

    pub fn finish_write(&mut self, step: &mut Step<'_>, draft: Draft, result: Result<(), ErrorCode>) {
        let batch = match &mut self.store.state {
            State::Writing(current, batch) if *current == draft => take(batch),
            _ => return,
        };
        self.note_change();
        match result {
            Ok(()) => {
                step.work.replies.extend(batch.replies);
                self.store.state = State::Idle;
            }
            Err(code) => {
                self.members.values_mut().for_each(|member| member.is_told = false);
                self.store.next.keys.extend(batch.fail(step, code));
                self.store.state = State::Pausing { until: step.after(RETRY_DELAY) };
            }
        }
    }
}
