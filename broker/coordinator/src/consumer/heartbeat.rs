//! ConsumerGroupHeartbeat: joining, staying and leaving.

use std::collections::BTreeSet;

use klamm_types::{PartitionId, TopicId};
use klamm_wire::ErrorCode;
use klamm_wire::messages::consumer_group_heartbeat::{
    Assignment, ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse, TopicPartitions,
};

use super::member::Member;
use super::stored::Profile;
use super::{Consumer, Timing};
use crate::assign::Share;
use crate::catalog::by_topic;
use crate::classic::Step;
use crate::{Caller, Catalog, Identity, Reply, Settings, Ticket};

const JOIN: i32 = 0;
const LEAVE: i32 = -1;
/// A static member stops, and means to come back.
pub(super) const STEP_AWAY: i32 = -2;

pub struct Heartbeat<'a> {
    pub request: &'a ConsumerGroupHeartbeatRequest,
    pub caller: &'a Caller,
    pub timing: Timing,
    /// The result for the pattern that [`crate::Shard::pattern_to_match`] named.
    pub matched: Option<Matched>,
}

/// The topics that a member's pattern matches, of those that the member may see.
pub struct Matched {
    pub edition: u64,
    pub topics: BTreeSet<String>,
}

pub(crate) struct Refusal(pub ErrorCode, pub String);

impl Refusal {
    pub fn unknown_member(id: &str) -> Refusal {
        Refusal(ErrorCode::UNKNOWN_MEMBER_ID, format!("{id} is not a member of the group."))
    }
}

impl From<Refusal> for Reply {
    fn from(Refusal(error_code, message): Refusal) -> Reply {
        Reply::Heartbeat(ConsumerGroupHeartbeatResponse {
            error_code,
            error_message: Some(message),
            ..Default::default()
        })
    }
}

impl Heartbeat<'_> {
    pub(crate) fn is_join(&self) -> bool {
        self.request.member_epoch == JOIN
    }

    /// What any broker can tell, without a look at the group.
    pub fn check_form(request: &ConsumerGroupHeartbeatRequest, version: i16) -> Result<(), &'static str> {
        let is_blank = |text: &str| text.trim().is_empty();
        let names = request.subscribed_topic_names.as_ref();
        let problem = match request.member_epoch {
            epoch if is_blank(&request.member_id) && (version > 0 || epoch != JOIN) => "The member id is empty.",
            _ if is_blank(&request.group_id) => "The group id is empty.",
            _ if request.instance_id.as_deref().is_some_and(is_blank) => "The instance id is empty.",
            _ if request.rack_id.as_deref().is_some_and(is_blank) => "The rack id is empty.",
            JOIN if request.rebalance_timeout_ms < 0 => "A member that joins must give its rebalance timeout.",
            JOIN if request.topic_partitions.as_ref().is_none_or(|owned| !owned.is_empty()) => {
                "A member that joins must list its partitions as empty."
            }
            JOIN if names.is_none() && request.subscribed_topic_regex.is_none() => {
                "A member that joins must subscribe to topics or to a pattern."
            }
            STEP_AWAY if request.instance_id.is_none() => "Only a member with an instance id can leave with epoch -2.",
            ..STEP_AWAY => "The member epoch is below -2.",
            _ => return Ok(()),
        };
        Err(problem)
    }

    pub(crate) fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        let invalid = |problem: &str| Refusal(ErrorCode::INVALID_REQUEST, problem.to_owned());
        Heartbeat::check_form(self.request, self.caller.version).map_err(invalid)?;
        let bytes: usize = self.request.subscribed_topic_names.iter().flatten().map(|name| name.len() + 4).sum();
        // Half, which leaves room for its partitions.
        if bytes > settings.max_write_bytes / 2 {
            return Err(invalid("The subscription is too large: raise max.message.bytes of __consumer_offsets."));
        }
        let offered = || settings.consumer.assignors.iter().map(|assignor| assignor.name());
        match self.request.server_assignor.as_deref() {
            Some(wanted) if !offered().any(|name| name == wanted) => Err(Refusal(
                ErrorCode::UNSUPPORTED_ASSIGNOR,
                format!("There is no assignor `{wanted}`. This broker has: {}.", Vec::from_iter(offered()).join(", ")),
            )),
            _ => Ok(()),
        }
    }

    fn owned(&self) -> Option<Share> {
        let topics = self.request.topic_partitions.as_ref()?.iter();
        let ids =
            topics.flat_map(|it| it.partitions.iter().map(|&index| PartitionId { topic: TopicId(it.topic_id), index }));
        Some(ids.collect())
    }

    /// A client repeats everything when it may have missed a reply.
    fn is_full(&self) -> bool {
        let request = self.request;
        request.rebalance_timeout_ms != -1
            && request.topic_partitions.is_some()
            && (request.subscribed_topic_names.is_some() || request.subscribed_topic_regex.is_some())
    }
}

impl Consumer {
    /// The pattern that this heartbeat brings or that its member has, unless the last result for it still holds.
    pub fn pattern_to_match(
        group: Option<&Consumer>,
        request: &ConsumerGroupHeartbeatRequest,
        edition: u64,
    ) -> Option<String> {
        let member = group.and_then(|group| group.members.get(&request.member_id));
        let known = member.and_then(|member| member.profile.pattern.as_ref()).filter(|_| request.member_epoch != JOIN);
        let pattern = request.subscribed_topic_regex.as_ref().or(known).filter(|pattern| !pattern.is_empty())?;
        let is_current = known == Some(pattern)
            && request.subscribed_topic_names.is_none()
            && member.is_some_and(|member| member.matched_at == Some(edition));
        (request.member_epoch >= JOIN && !is_current).then(|| pattern.clone())
    }

    pub fn heartbeat(
        &mut self,
        step: &mut Step<'_>,
        ticket: Ticket,
        mut beat: Heartbeat<'_>,
        catalog: &dyn Catalog,
    ) -> Result<(), Refusal> {
        let request = beat.request;
        let id = if request.member_id.trim().is_empty() { &beat.caller.random.to_string() } else { &request.member_id };
        let who = Identity { member: id, instance: request.instance_id.as_deref() };
        let owned = beat.owned();
        match request.member_epoch {
            JOIN => self.check_vacancy(step, who)?,
            LEAVE | STEP_AWAY => return self.depart(step, ticket, who, request.member_epoch),
            epoch => check_epoch(self.sender(who)?, epoch, owned.as_ref())?,
        }
        self.check_room(step, who, &mut beat, catalog)?;
        if beat.is_join() {
            self.admit(step, who);
        }
        let member = self.member_mut(id);
        member.is_told &= !beat.is_full() && request.member_epoch == member.epoch;
        member.previous_epoch = request.member_epoch;
        let heartbeat_interval_ms = beat.timing.heartbeat_interval.as_millis() as i32;
        self.update(id, beat);
        self.plan(step, catalog);
        self.reconcile(step, id, owned.as_ref());
        self.renew(step.now.instant, id);

        let member = self.member_mut(id);
        let assignment = (!std::mem::replace(&mut member.is_told, true)).then(|| {
            let topics = by_topic(member.assigned.keys()).into_iter();
            let topics = topics.map(|(topic, partitions)| TopicPartitions { topic_id: topic.0, partitions });
            Assignment { topic_partitions: topics.collect() }
        });
        let response = ConsumerGroupHeartbeatResponse {
            member_id: Some(id.clone()),
            member_epoch: member.epoch,
            heartbeat_interval_ms,
            assignment,
            ..Default::default()
        };
        self.store.answer(step, &self.key_of(id), ticket, Reply::Heartbeat(response));
        Ok(())
    }

    fn check_vacancy(&self, step: &Step<'_>, who: Identity<'_>) -> Result<(), Refusal> {
        if !self.has_room(step, who) {
            let limit = step.settings.consumer.max_size;
            let message = format!("The group is full: group.consumer.max.size is {limit}.");
            return Err(Refusal(ErrorCode::GROUP_MAX_SIZE_REACHED, message));
        }
        let holder = who.instance.and_then(|instance| self.instances.get(instance)).filter(|id| *id != who.member);
        // A classic member does not say when it stops.
        match holder.filter(|id| !self.members[*id].is_away && !self.members[*id].is_classic()) {
            Some(id) => Err(Refusal(ErrorCode::UNRELEASED_INSTANCE_ID, format!("Member {id} has that instance id."))),
            None => Ok(()),
        }
    }

    /// Refuses only what the member asks for. If its pattern has come to match more than there is room for, it goes on
    /// with the topics that it has.
    fn check_room(
        &self,
        step: &mut Step<'_>,
        who: Identity<'_>,
        beat: &mut Heartbeat<'_>,
        catalog: &dyn Catalog,
    ) -> Result<(), Refusal> {
        let (request, caller) = (beat.request, beat.caller);
        let known = self.members.get(who.member).map(|member| &member.profile);
        let is_same_client = |known: &Profile| known.client_id == caller.client_id;
        let is_bare = request.subscribed_topic_names.is_none()
            && request.subscribed_topic_regex.is_none()
            && request.rack_id.is_none();
        if is_bare && beat.matched.is_none() && known.is_some_and(is_same_client) {
            return Ok(());
        }
        let kept = known.filter(|_| !beat.is_join());
        let pattern = request.subscribed_topic_regex.as_ref().or(kept.and_then(|it| it.pattern.as_ref()));
        let names = request.subscribed_topic_names.as_ref().or(kept.map(|it| &it.topics));
        let mut topics: BTreeSet<String> = names.into_iter().flatten().cloned().collect();
        let profile = Profile {
            instance: who.instance.map(str::to_owned),
            rack: request.rack_id.clone().or(known.and_then(|it| it.rack.clone())),
            client_id: caller.client_id.clone(),
            client_host: caller.client_host.clone(),
            topics: topics.iter().cloned().collect(),
            pattern: pattern.filter(|pattern| !pattern.is_empty()).cloned(),
            assignor: request.server_assignor.clone(),
            ..Profile::default()
        };
        let is_resubscribed = known.is_none_or(|it| it.topics != profile.topics || it.pattern != profile.pattern)
            || known.is_some_and(|it| beat.is_join() && it.instance != profile.instance);
        topics.extend(beat.matched.iter().flat_map(|matched| matched.topics.iter().cloned()));
        let by_topics =
            if is_resubscribed || beat.matched.is_some() { self.growth_by_topics(&topics, catalog) } else { 0 };
        let mut growth = self.growth_by_member(who, &profile, step.group);
        if is_resubscribed {
            growth += by_topics;
        } else if step.check_room("more topics", by_topics).is_err() {
            beat.matched = None;
        }
        let message = "The coordinator has no room for this member: raise klamm.groups.max.bytes.";
        step.check_room("a member", growth).map_err(|code| Refusal(code, message.to_owned()))
    }

    fn sender(&self, who: Identity<'_>) -> Result<&Member, Refusal> {
        self.identify(who).map_err(|code| match code {
            ErrorCode::FENCED_INSTANCE_ID => Refusal(code, "Another member has taken that instance id.".to_owned()),
            _ => Refusal::unknown_member(who.member),
        })
    }

    fn depart(&mut self, step: &mut Step<'_>, ticket: Ticket, who: Identity<'_>, epoch: i32) -> Result<(), Refusal> {
        let key = self.sender(who)?.key(who.member);
        if epoch == LEAVE {
            self.evict(step, who.member, format!("{} left", who.member));
        } else {
            self.member_mut(who.member).is_away = true;
            self.store.note(key.clone());
            self.reconcile(step, who.member, Some(&Share::new()));
            self.renew(step.now.instant, who.member);
        }
        let member_id = Some(who.member.to_owned());
        let response = ConsumerGroupHeartbeatResponse { member_id, member_epoch: epoch, ..Default::default() };
        self.store.answer(step, &key, ticket, Reply::Heartbeat(response));
        Ok(())
    }

    /// A field that the request leaves out stays as it was, unless the member starts anew.
    fn update(&mut self, id: &str, beat: Heartbeat<'_>) {
        let (request, is_join) = (beat.request, beat.is_join());
        let member = self.member_mut(id);
        let profile = &mut member.profile;
        let names =
            request.subscribed_topic_names.as_ref().map(|names| Vec::from_iter(BTreeSet::from_iter(names.clone())));
        let pattern = request.subscribed_topic_regex.clone().map(|pattern| Some(pattern).filter(|it| !it.is_empty()));
        let is_resubscribed = set(&mut profile.topics, names.or(is_join.then(Vec::new)))
            | set(&mut profile.pattern, pattern.or(is_join.then_some(None)));
        let has_new_vote =
            set(&mut profile.assignor, request.server_assignor.clone().map(Some).or(is_join.then_some(None)));
        let has_changed = set(&mut profile.rack, request.rack_id.clone().map(Some))
            | set(&mut profile.rebalance_timeout_ms, request.rebalance_timeout_ms.try_into().ok())
            | set(&mut profile.session_timeout_ms, Some(beat.timing.session_timeout.as_millis() as u32))
            | set(&mut profile.client_id, Some(beat.caller.client_id.clone()))
            | set(&mut profile.client_host, Some(beat.caller.client_host.clone()))
            | set(&mut profile.protocols, Some(Vec::new()))
            | set(&mut member.classic_assignment, Some(Vec::new()))
            | set(&mut member.is_away, Some(false));
        if is_join {
            member.due = None;
        }
        if is_resubscribed || beat.matched.is_some() {
            let matched = beat.matched.filter(|_| profile.pattern.is_some());
            member.matched_at = matched.as_ref().map(|matched| matched.edition);
            let mut topics = matched.map(|matched| matched.topics).unwrap_or_default();
            topics.extend(profile.topics.iter().cloned());
            self.subscribe(id, topics);
        }
        if has_new_vote {
            self.planned_for = None;
        }
        if is_resubscribed || has_new_vote || has_changed {
            self.store.note(self.key_of(id));
        }
    }
}

fn check_epoch(member: &Member, epoch: i32, owned: Option<&Share>) -> Result<(), Refusal> {
    let owns_only_its_own = || owned.is_some_and(|owned| owned.iter().all(|&id| member.held_since(id).is_some()));
    if !member.is_away && (epoch == member.epoch || epoch == member.previous_epoch && owns_only_its_own()) {
        return Ok(());
    }
    let message = format!("The member's epoch is not {epoch}. It must give up its partitions and join again.");
    Err(Refusal(ErrorCode::FENCED_MEMBER_EPOCH, message))
}

/// Stores `value` if there is one. True if that changed the field.
fn set<T: PartialEq>(field: &mut T, value: Option<T>) -> bool {
    value.filter(|value| value != field).map(|value| *field = value).is_some()
}
