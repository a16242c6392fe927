//! JoinGroup: who is let in, and whether that takes a rebalance.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bytes::Bytes;
use klamm_types::Uuid;
use klamm_wire::ErrorCode;
use klamm_wire::messages::join_group::{JoinGroupRequest, JoinGroupResponse, JoinGroupResponseMember};

use super::member::Member;
use super::{Classic, Identity, Purpose, State, Step};
use crate::record::{Protocol, StoredMember};
use crate::{Notice, Reply, Ticket};

/// A member id repeats at most this much of a name, so that it always fits the protocol's strings.
const MAX_ID_PREFIX_BYTES: usize = 1024;

/// What a join needs besides its request.
pub struct Caller {
    pub client_id: String,
    pub client_host: String,
    pub version: i16,
    /// Goes into the member id, if one has to be made.
    pub random: Uuid,
}

impl Caller {
    pub(crate) fn can_be_invited(&self) -> bool {
        self.version >= 4
    }

    fn can_skip_assignment(&self) -> bool {
        self.version >= 9
    }

    pub(crate) fn new_member_id(&self, instance: Option<&str>) -> String {
        let name = instance.unwrap_or(&self.client_id);
        let prefix = &name[..name.floor_char_boundary(MAX_ID_PREFIX_BYTES)];
        let hex = format!("{:032x}", self.random.0);
        format!("{prefix}-{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
    }
}

impl Classic {
    pub fn join(
        &mut self,
        step: &mut Step<'_>,
        ticket: Ticket,
        request: &JoinGroupRequest,
        caller: &Caller,
    ) -> Result<(), ErrorCode> {
        let joiner = joiner(step, ticket, request, caller)?;
        let who = Identity { member: &request.member_id, instance: request.group_instance_id.as_deref() };
        let existing = if who.member.is_empty() {
            who.instance.and_then(|instance| self.instances.get(instance)).cloned()
        } else if who.instance.is_none() && self.invited.contains_key(who.member) {
            None
        } else {
            self.identify(who)?;
            Some(who.member.to_owned())
        };
        if !self.is_compatible(&request.protocol_type, &joiner, existing.as_deref()) {
            return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
        }
        if !self.has_room(step, existing.as_deref()) {
            self.invited.remove(who.member);
            existing.and_then(|id| self.remove(step, &id, ErrorCode::GROUP_MAX_SIZE_REACHED));
            self.finish_joining_if_ready(step);
            return Err(ErrorCode::GROUP_MAX_SIZE_REACHED);
        }
        let id_bytes = if who.member.is_empty() { caller.new_member_id(who.instance).len() } else { who.member.len() };
        self.check_room(step, (&joiner, id_bytes), &request.protocol_type, existing.as_deref())?;
        match existing {
            Some(id) if who.member.is_empty() => self.replace(step, &id, joiner, caller),
            Some(id) => self.rejoin(step, ticket, &id, joiner),
            // The client learns its id first, so that a join that it has to repeat leaves no second member behind.
            None if who.member.is_empty() && who.instance.is_none() && caller.can_be_invited() => {
                let member_id = caller.new_member_id(None);
                self.invited.insert(member_id.clone(), step.after(joiner.session_timeout));
                let error_code = ErrorCode::MEMBER_ID_REQUIRED;
                step.reply(ticket, Reply::Join(JoinGroupResponse { error_code, member_id, ..Default::default() }));
            }
            None => {
                let id = self
                    .invited
                    .remove_entry(who.member)
                    .map_or_else(|| caller.new_member_id(who.instance), |(id, _)| id);
                self.add(step, id, joiner, &request.protocol_type);
            }
        }
        Ok(())
    }

    fn is_compatible(&self, protocol_type: &str, joiner: &Member, replaces: Option<&str>) -> bool {
        let others = self.members.iter().filter(|(id, _)| Some(id.as_str()) != replaces).map(|(_, member)| member);
        let has_type = if self.is_empty() { !protocol_type.is_empty() } else { protocol_type == self.protocol_type };
        has_type && !shared_protocols(others.chain([joiner])).is_empty()
    }

    /// During a rebalance the places go to those who come first, which is how a group over its limit shrinks.
    fn has_room(&self, step: &Step<'_>, existing: Option<&str>) -> bool {
        let existing = existing.and_then(|id| self.members.get(id));
        let limit = step.settings.max_group_size;
        if self.is_joining() {
            existing.is_some_and(|member| member.join.is_some())
                || self.members.values().filter(|member| member.join.is_some()).count() < limit
        } else {
            existing.is_some() || self.members.len() < limit
        }
    }

    fn add(&mut self, step: &mut Step<'_>, id: String, joiner: Member, protocol_type: &str) {
        protocol_type.clone_into(&mut self.protocol_type);
        if let State::Gathering { has_grown, .. } = &mut self.state {
            *has_grown = true;
        }
        let reason = format!("{id} joined");
        self.insert(id, joiner);
        self.rebalance(step, reason);
    }

    fn rejoin(&mut self, step: &mut Step<'_>, ticket: Ticket, id: &str, joiner: Member) {
        let may_repeat_reply = match self.state {
            State::Assigning { .. } | State::Storing { .. } => true,
            // Joining again is how the leader asks for a new assignment, as when a topic has gained partitions.
            State::Stable { .. } => !self.is_leader(id),
            State::Empty { .. } | State::Gathering { .. } | State::Joining { .. } => false,
        };
        let Some(member) = self.members.get_mut(id) else {
            return step.reply(ticket, Reply::Code(ErrorCode::UNKNOWN_MEMBER_ID));
        };
        member.renew_session(step.now.instant);
        if may_repeat_reply && member.protocols == joiner.protocols {
            return step.reply(ticket, Reply::Join(self.joined(id)));
        }
        member.protocols = joiner.protocols;
        member.session_timeout = joiner.session_timeout;
        member.rebalance_timeout = joiner.rebalance_timeout;
        if let Some(earlier) = member.join.replace(ticket) {
            step.reply(earlier, Reply::Code(ErrorCode::REBALANCE_IN_PROGRESS));
        }
        self.rebalance(step, format!("{id} joined again"));
    }

    /// A static member has restarted. It takes over its earlier life's share under a new id, which fences that life.
    fn replace(&mut self, step: &mut Step<'_>, old_id: &str, mut joiner: Member, caller: &Caller) {
        let id = caller.new_member_id(joiner.instance.as_deref());
        let old_leader = self.leader.clone();
        let mut wants_other_topics = false;
        if let Some(old) = self.remove(step, old_id, ErrorCode::FENCED_INSTANCE_ID) {
            wants_other_topics = self.is_of_consumers() && old.topics(&self.protocol) != joiner.topics(&self.protocol);
            joiner = Member { assignment: old.assignment, owes_sync: old.owes_sync, is_new: old.is_new, ..joiner };
        }
        self.insert(id.clone(), joiner);
        if matches!(self.state, State::Stable { .. }) && !wants_other_topics && self.elect_protocol() == self.protocol {
            // An older client that saw itself as the leader would compute an assignment that nobody is waiting for.
            let shown_leader = old_leader.filter(|_| !caller.can_skip_assignment());
            step.store = Some(Purpose::Replacement { generation: self.generation, member: id, shown_leader });
        } else {
            self.rebalance(step, format!("{id} replaced {old_id}"));
        }
    }

    pub(super) fn finish_replacement(
        &mut self,
        step: &mut Step<'_>,
        id: &str,
        shown_leader: Option<String>,
        result: Result<(), ErrorCode>,
    ) {
        let Some(member) = self.members.get_mut(id) else { return };
        let Some(ticket) = member.join.take() else { return };
        member.renew_session(step.now.instant);
        let reply = match (result, shown_leader) {
            (Err(code), _) => Reply::Code(code),
            (Ok(()), Some(leader)) => Reply::Join(JoinGroupResponse { leader, members: Vec::new(), ..self.joined(id) }),
            (Ok(()), None) => Reply::Join(JoinGroupResponse { skip_assignment: self.is_leader(id), ..self.joined(id) }),
        };
        step.reply(ticket, reply);
    }

    /// Each member votes for its favourite among the protocols that all of them offer.
    pub(super) fn elect_protocol(&self) -> String {
        let shared = shared_protocols(self.members.values());
        let mut votes = BTreeMap::<&str, usize>::new();
        for member in self.members.values() {
            if let Some(favourite) = member.protocols.iter().find(|offered| shared.contains(offered.name.as_str())) {
                *votes.entry(&favourite.name).or_default() += 1;
            }
        }
        // A tie keeps the present protocol: a change of assignor moves partitions for nothing.
        let winner = votes.into_iter().max_by_key(|&(name, votes)| (votes, name == self.protocol));
        winner.map(|(name, _)| name.to_owned()).unwrap_or_default()
    }

    /// Tells a member about the present generation. Only the leader sees the others.
    pub(super) fn joined(&self, id: &str) -> JoinGroupResponse {
        let describe = |(id, member): (&String, &Member)| JoinGroupResponseMember {
            member_id: id.clone(),
            group_instance_id: member.instance.clone(),
            metadata: Bytes::copy_from_slice(member.metadata(&self.protocol).unwrap_or_default()),
        };
        JoinGroupResponse {
            generation_id: self.generation,
            protocol_type: Some(self.protocol_type.clone()),
            protocol_name: Some(self.protocol.clone()),
            leader: self.leader.clone().unwrap_or_default(),
            member_id: id.to_owned(),
            members: if self.is_leader(id) { self.members.iter().map(describe).collect() } else { Vec::new() },
            ..Default::default()
        }
    }
}

/// The member that `request` describes. It copies what it keeps, or it would pin the request's whole buffer.
fn joiner(
    step: &mut Step<'_>,
    ticket: Ticket,
    request: &JoinGroupRequest,
    caller: &Caller,
) -> Result<Member, ErrorCode> {
    let millis = |ms: i32| u64::try_from(ms).ok().map(Duration::from_millis);
    let allowed = step.settings.min_session_timeout..=step.settings.max_session_timeout;
    let session_timeout = millis(request.session_timeout_ms).filter(|timeout| allowed.contains(timeout));
    let session_timeout = session_timeout.ok_or(ErrorCode::INVALID_SESSION_TIMEOUT)?;
    let bytes = request.protocols.iter().map(|offered| offered.name.len() + offered.metadata.len()).sum();
    let limit = step.settings.max_write_bytes;
    // It would keep the whole group from being stored.
    if bytes > limit {
        step.notice(Notice::TooLarge { what: "a member", bytes, limit });
        return Err(ErrorCode::MESSAGE_TOO_LARGE);
    }
    let mut names = BTreeSet::new();
    let protocols = request.protocols.iter().filter(|offered| names.insert(&offered.name));
    Ok(Member {
        instance: request.group_instance_id.clone(),
        client_id: caller.client_id.clone(),
        client_host: caller.client_host.clone(),
        session_timeout,
        // Version 0 has one timeout for both.
        rebalance_timeout: millis(request.rebalance_timeout_ms).unwrap_or(session_timeout),
        protocols: protocols
            .map(|offered| Protocol { name: offered.name.clone(), metadata: offered.metadata.to_vec() })
            .collect(),
        assignment: Vec::new(),
        join: Some(ticket),
        sync: None,
        owes_sync: false,
        is_new: true,
        last_seen: step.now.instant,
    })
}

/// The same for a consumer group, which keeps its members in its own way.
pub(crate) fn applicant(
    step: &mut Step<'_>,
    ticket: Ticket,
    request: &JoinGroupRequest,
    caller: &Caller,
) -> Result<StoredMember, ErrorCode> {
    Ok(joiner(step, ticket, request, caller)?.to_stored(&request.member_id))
}

fn shared_protocols<'a>(members: impl Iterator<Item = &'a Member>) -> BTreeSet<&'a str> {
    let mut offers = BTreeMap::<&str, usize>::new();
    let mut count = 0;
    for member in members {
        count += 1;
        for offered in &member.protocols {
            *offers.entry(&offered.name).or_default() += 1;
        }
    }
    offers.into_iter().filter(|&(_, offers)| offers == count).map(|(name, _)| name).collect()
}
