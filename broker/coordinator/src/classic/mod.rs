//! Kafka's classic group protocol: all members join, one of them assigns the work, and all fetch their share.

mod join;
mod member;
mod rebalance;
mod subscription;
mod sync;
mod transactional;
mod upgrade;
mod view;
mod weight;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klamm_types::Timestamp;
use klamm_wire::ErrorCode;

pub use join::Caller;
pub(crate) use join::applicant;
use member::Member;
pub(crate) use subscription::TopicsInUse;
pub(crate) use sync::synced;

use crate::allowance::{Allotment, Pool};
use crate::{Notice, Now, Reply, Settings, Ticket, Work};

/// Who a request claims to come from.
#[derive(Clone, Copy, Debug)]
pub struct Identity<'a> {
    /// Empty if the client has none.
    pub member: &'a str,
    /// A static member's `group.instance.id`.
    pub instance: Option<&'a str>,
}

#[derive(Default)]
pub(crate) struct Classic {
    state: State,
    generation: i32,
    /// The kind of client, such as `consumer` or `connect`. Empty if the group has only ever held offsets.
    protocol_type: String,
    /// The protocol that this generation chose.
    protocol: String,
    leader: Option<String>,
    members: BTreeMap<String, Member>,
    /// The present member id of each static instance.
    instances: BTreeMap<String, String>,
    /// Ids that were handed out with MEMBER_ID_REQUIRED, and when they lapse.
    invited: BTreeMap<String, Instant>,
}

#[derive(Clone, Copy)]
enum State {
    Empty {
        since: Option<Timestamp>,
    },
    /// The first members are arriving. The wait is extended while more come, up to `limit`.
    Gathering {
        until: Instant,
        limit: Instant,
        has_grown: bool,
    },
    /// Waiting for the members to join again.
    Joining {
        until: Instant,
    },
    /// Waiting for the leader's assignment.
    Assigning {
        sync_by: Instant,
    },
    /// Waiting for the log to commit the assignment.
    Storing {
        sync_by: Option<Instant>,
    },
    Stable {
        sync_by: Option<Instant>,
    },
}

impl Default for State {
    fn default() -> State {
        State::Empty { since: None }
    }
}

/// Why a membership is being stored.
pub(crate) enum Purpose {
    Emptied,
    Assignment {
        generation: i32,
    },
    /// A restarted static member waits to be told its new id.
    Replacement {
        generation: i32,
        member: String,
        shown_leader: Option<String>,
    },
}

/// The surroundings of one event in one group.
pub(crate) struct Step<'a> {
    pub group: &'a str,
    pub now: Now,
    pub settings: &'a Settings,
    pub work: &'a mut Work,
    pub pool: &'a mut Pool,
    pub allotment: &'a mut Allotment,
    /// Asks for the membership to be written as the event leaves it.
    pub store: Option<Purpose>,
}

impl Step<'_> {
    pub fn reply(&mut self, ticket: Ticket, reply: Reply) {
        self.work.replies.push((ticket, reply));
    }

    pub fn notice(&mut self, notice: Notice) {
        self.work.notices.push((self.group.to_owned(), notice));
    }

    /// Whether the group may grow by so much, from what it weighed before this event.
    pub fn check_room(&mut self, what: &'static str, growth: usize) -> Result<(), ErrorCode> {
        if self.pool.admits(self.allotment, growth) {
            return Ok(());
        }
        self.notice(Notice::NoRoom { what });
        Err(ErrorCode::POLICY_VIOLATION)
    }

    pub fn after(&self, delay: Duration) -> Instant {
        self.now.instant + delay
    }
}

impl Classic {
    pub fn is_empty(&self) -> bool {
        matches!(self.state, State::Empty { .. })
    }

    pub fn member_count(&self) -> usize {
        self.members.len()
    }

    /// Empty, and expecting nobody.
    pub fn is_idle(&self) -> bool {
        self.is_empty() && self.invited.is_empty()
    }

    pub fn empty_since(&self) -> Option<Timestamp> {
        match self.state {
            State::Empty { since } => since,
            _ => None,
        }
    }

    pub fn forget_invitations(&mut self) {
        self.invited.clear();
    }

    pub fn heartbeat(&mut self, who: Identity<'_>, generation: i32, now: Instant) -> Result<(), ErrorCode> {
        self.member_in(who, generation)?.renew_session(now);
        if self.is_joining() { Err(ErrorCode::REBALANCE_IN_PROGRESS) } else { Ok(()) }
    }

    /// Members may commit while the group is joining: that is their last chance before they give up partitions.
    pub fn admit_commit(&mut self, who: Identity<'_>, generation: Option<i32>, now: Instant) -> Result<(), ErrorCode> {
        if generation.is_none() && self.is_empty() {
            return Ok(());
        }
        self.member_in(who, generation.unwrap_or(-1))?.renew_session(now);
        match self.state {
            State::Assigning { .. } | State::Storing { .. } => Err(ErrorCode::REBALANCE_IN_PROGRESS),
            _ => Ok(()),
        }
    }

    pub fn leave(&mut self, step: &mut Step<'_>, leavers: &[Identity<'_>]) -> Vec<ErrorCode> {
        let mut left = None;
        let mut leave = |who: &Identity<'_>| {
            if self.invited.remove(who.member).is_some() {
                return Ok(());
            }
            let id = match who.instance.and_then(|instance| self.instances.get(instance)) {
                // A tool removes a static member by its instance id alone.
                Some(id) if who.member.is_empty() => id.clone(),
                _ => self.identify(*who).map(|()| who.member.to_owned())?,
            };
            self.remove(step, &id, ErrorCode::UNKNOWN_MEMBER_ID);
            left = Some(id);
            Ok(())
        };
        let codes = leavers.iter().map(|who| leave(who).err().unwrap_or(ErrorCode::NONE)).collect();
        match left {
            Some(id) => self.rebalance(step, format!("{id} left")),
            None => self.finish_joining_if_ready(step),
        }
        codes
    }

    fn is_joining(&self) -> bool {
        matches!(self.state, State::Gathering { .. } | State::Joining { .. })
    }

    fn is_leader(&self, id: &str) -> bool {
        self.leader.as_deref() == Some(id)
    }

    fn identify(&self, who: Identity<'_>) -> Result<(), ErrorCode> {
        match who.instance.map(|instance| self.instances.get(instance)) {
            Some(None) => Err(ErrorCode::UNKNOWN_MEMBER_ID),
            Some(Some(current)) if current != who.member => Err(ErrorCode::FENCED_INSTANCE_ID),
            _ if self.members.contains_key(who.member) => Ok(()),
            _ => Err(ErrorCode::UNKNOWN_MEMBER_ID),
        }
    }

    fn member_in(&mut self, who: Identity<'_>, generation: i32) -> Result<&mut Member, ErrorCode> {
        self.identify(who)?;
        if generation != self.generation {
            return Err(ErrorCode::ILLEGAL_GENERATION);
        }
        self.members.get_mut(who.member).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)
    }

    fn insert(&mut self, id: String, member: Member) {
        self.instances.extend(member.instance.clone().map(|instance| (instance, id.clone())));
        self.leader.get_or_insert_with(|| id.clone());
        self.members.insert(id, member);
    }

    /// Takes a member out and fails its waiting requests with `code`. The caller sees to the rebalance.
    fn remove(&mut self, step: &mut Step<'_>, id: &str, code: ErrorCode) -> Option<Member> {
        let mut member = self.members.remove(id)?;
        for ticket in [member.join.take(), member.sync.take()].into_iter().flatten() {
            step.reply(ticket, Reply::Code(code));
        }
        if let Some(instance) = &member.instance {
            self.instances.remove(instance);
        }
        self.leader.take_if(|leader| leader == id);
        Some(member)
    }
}
