//! The consumer protocol of KIP-848: the coordinator computes a target assignment, and leads each member to its share
//! by heartbeats. A partition goes to its next owner only once the last one has let go of it, or is gone.
//!
//! Such a group also serves members that speak the classic protocol, so that an application can change over live.

mod classic;
mod heartbeat;
mod member;
mod migrate;
mod reconcile;
mod store;
pub(crate) mod stored;
mod view;
mod weight;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use klamm_types::{PartitionId, Timestamp};
use klamm_wire::ErrorCode;

pub(crate) use heartbeat::Refusal;
pub use heartbeat::{Heartbeat, Matched};
use member::Member;
pub(crate) use store::Draft;
use store::Store;
use stored::MemberKey;
use weight::Shapes;

use crate::classic::{Step, TopicsInUse};
use crate::{Assignor, Commit, Identity, Notice};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConsumerSettings {
    pub max_size: usize,
    /// The first is the default.
    pub assignors: Vec<Assignor>,
    /// Whether a classic group with members may become a consumer group.
    pub may_upgrade: bool,
    /// Whether a consumer group with only classic members left becomes a classic group.
    pub may_downgrade: bool,
}

/// One group's own settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    pub session_timeout: Duration,
    pub heartbeat_interval: Duration,
}

/// Members with equal subscriptions share one, so that planning need not compare them name by name.
type Topics = Arc<BTreeSet<String>>;

#[derive(Default)]
pub(crate) struct Consumer {
    /// Rises when the members or the target change.
    epoch: i32,
    /// The epoch for which the members' targets were computed.
    target_epoch: i32,
    members: BTreeMap<String, Member>,
    /// The present member id of each static instance.
    instances: BTreeMap<String, String>,
    /// What some member has been given, and has not let go of.
    held: BTreeSet<PartitionId>,
    subscriptions: BTreeSet<Topics>,
    /// The subscribed topics, as the target knows them.
    shapes: Shapes,
    /// The catalog's edition that `shapes` is from. `None` once the members or their wishes have changed.
    planned_for: Option<u64>,
    /// The node had no room for all of their partitions.
    is_cramped: bool,
    empty_since: Option<Timestamp>,
    /// No member's deadline is earlier. Heartbeats do not move it on, so that they need not visit the other members.
    wake_at: Option<Instant>,
    store: Store,
}

impl Consumer {
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn member_count(&self) -> usize {
        self.members.len()
    }

    /// Empty, with nothing left to write or to answer.
    pub fn is_idle(&self) -> bool {
        self.is_empty() && self.store.is_idle()
    }

    pub fn empty_since(&self) -> Option<Timestamp> {
        self.empty_since.filter(|_| self.is_empty())
    }

    pub fn topics_in_use(&self) -> TopicsInUse<'_> {
        if self.members.values().any(Member::awaits_matching) {
            return TopicsInUse::Unknown;
        }
        TopicsInUse::Only(self.subscriptions.iter().flat_map(|topics| topics.iter().map(String::as_str)).collect())
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.wake_at.filter(|_| !self.is_empty()).into_iter().chain(self.store.retry_at()).min()
    }

    pub fn expire(&mut self, step: &mut Step<'_>) {
        let overdue = self.members.iter().filter_map(|(id, member)| {
            let reason = match member.due {
                _ if member.session_ends <= step.now.instant => format!("the session of {id} timed out"),
                Some((due, at)) if at <= step.now.instant => {
                    format!("{id} did not {} within the rebalance timeout", due.verb())
                }
                _ => return None,
            };
            Some((id.clone(), reason))
        });
        for (id, reason) in overdue.collect::<Vec<_>>() {
            self.evict(step, &id, reason);
        }
        self.wake_at = self.members.values().map(Member::deadline).min();
    }

    /// A commit from an earlier epoch counts for the partitions that the member has held ever since. Its heartbeats
    /// run beside its commits, so it cannot know that the epoch has moved on.
    pub fn admit_commit(&self, commit: &Commit<'_>) -> Result<(), ErrorCode> {
        if commit.generation.is_none() && self.is_empty() {
            return Ok(());
        }
        let member = self.identify(commit.member)?;
        let epoch = commit.generation.unwrap_or(-1);
        let has_held = |id: PartitionId| member.held_since(id).is_some_and(|since| since <= epoch);
        let mut partitions =
            commit.offsets.iter().map(|(key, at)| PartitionId { topic: at.topic_id, index: key.index });
        if !member.is_away && (epoch == member.epoch || epoch < member.epoch && partitions.all(has_held)) {
            return Ok(());
        }
        Err(member.stale_code())
    }

    pub fn admit_fetch(&self, id: &str, epoch: i32) -> Result<(), ErrorCode> {
        let member = self.members.get(id).ok_or(ErrorCode::UNKNOWN_MEMBER_ID)?;
        if epoch == member.epoch && !member.is_away { Ok(()) } else { Err(member.stale_code()) }
    }

    pub fn speaks_consumer_protocol(&self, id: &str) -> bool {
        self.members.get(id).is_some_and(|member| !member.is_classic())
    }

    fn identify(&self, who: Identity<'_>) -> Result<&Member, ErrorCode> {
        match who.instance.map(|instance| self.instances.get(instance)) {
            Some(None) => Err(ErrorCode::UNKNOWN_MEMBER_ID),
            Some(Some(current)) if current != who.member => Err(ErrorCode::FENCED_INSTANCE_ID),
            _ => self.members.get(who.member).ok_or(ErrorCode::UNKNOWN_MEMBER_ID),
        }
    }

    fn member_mut(&mut self, id: &str) -> &mut Member {
        self.members.get_mut(id).expect("the member was admitted")
    }

    fn has_room(&self, step: &Step<'_>, who: Identity<'_>) -> bool {
        self.members.len() < step.settings.consumer.max_size
            || self.members.contains_key(who.member)
            || who.instance.is_some_and(|instance| self.instances.contains_key(instance))
    }

    /// Makes `who` a member. A static one takes over its earlier life's share, and that life is fenced.
    fn admit(&mut self, step: &mut Step<'_>, who: Identity<'_>) {
        match self.members.get(who.member) {
            Some(member) if member.profile.instance.as_deref() == who.instance => return,
            Some(_) => self.evict(step, who.member, format!("{} changed its instance id", who.member)),
            None => {}
        }
        let earlier_id = who.instance.and_then(|instance| self.instances.get(instance));
        let member = match earlier_id.and_then(|id| self.members.remove(id)) {
            Some(earlier) => earlier,
            None => {
                self.advance(step, format!("{} joined", who.member));
                Member::new(who.instance, step.now.instant)
            }
        };
        self.store.note(member.key(who.member));
        self.insert(who.member.to_owned(), member);
    }

    fn insert(&mut self, id: String, member: Member) {
        self.instances.extend(member.profile.instance.clone().map(|instance| (instance, id.clone())));
        self.members.insert(id, member);
    }

    fn evict(&mut self, step: &mut Step<'_>, id: &str, reason: String) {
        let Some(member) = self.members.remove(id) else { return };
        self.store.note(member.key(id));
        if let Some(instance) = &member.profile.instance {
            self.instances.remove(instance);
        }
        member.assigned.keys().chain(member.revoking.keys()).for_each(|partition| _ = self.held.remove(partition));
        drop(member);
        self.drop_unused_subscriptions();
        self.advance(step, reason);
        if self.is_empty() {
            self.empty_since = Some(step.now.wall);
            self.target_epoch = self.epoch;
            // A map that has been emptied keeps a node, and a group may stay empty for days.
            (self.members, self.instances, self.held, self.subscriptions, self.shapes) = Default::default();
        }
    }

    fn advance(&mut self, step: &mut Step<'_>, reason: String) {
        step.notice(Notice::Rebalancing { reason });
        self.epoch = self.epoch.saturating_add(1);
        self.planned_for = None;
    }

    fn subscribe(&mut self, id: &str, topics: BTreeSet<String>) {
        if *self.member_mut(id).topics == topics {
            return;
        }
        let topics = self.subscriptions.get(&topics).cloned().unwrap_or_else(|| Arc::new(topics));
        self.subscriptions.insert(topics.clone());
        self.member_mut(id).topics = topics;
        self.drop_unused_subscriptions();
        self.planned_for = None;
    }

    fn drop_unused_subscriptions(&mut self) {
        self.subscriptions.retain(|topics| Arc::strong_count(topics) > 1);
    }

    /// Restarts the session. Call it last, since it also sees to the member's other deadline.
    fn renew(&mut self, now: Instant, id: &str) {
        let member = self.member_mut(id);
        member.session_ends = now + member.session_timeout();
        let deadline = member.deadline();
        self.wake_at = Some(self.wake_at.map_or(deadline, |at| at.min(deadline)));
    }

    fn key_of(&self, id: &str) -> MemberKey {
        self.members[id].key(id)
    }
}
