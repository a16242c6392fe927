//! Classic members of a consumer group. Each is a follower that rebalances alone: its join reports what it owns and
//! is answered with its epoch as the generation, and its sync fetches what it may have so far.

use klamm_wire::ErrorCode;
use klamm_wire::messages::join_group::{JoinGroupRequest, JoinGroupResponse};
use klamm_wire::messages::sync_group::SyncGroupRequest;

use super::Consumer;
use super::member::{Due, Member};
use super::stored::Profile;
use crate::classic::{Step, applicant, synced};
use crate::embedded::{self, Assignment, PROTOCOL_TYPE, Subscription};
use crate::record::{Protocol, StoredMember};
use crate::{Caller, Catalog, Identity, Reply, Ticket};

/// Marks the id of a client that claims partitions though it has no id, as franz-go does after its removal. Telling it
/// again that they are lost would only make it ask again, for ever.
const CLAIMANT_SUFFIX: &str = "-claimant";

impl Consumer {
    pub fn classic_join(
        &mut self,
        step: &mut Step<'_>,
        ticket: Ticket,
        request: &JoinGroupRequest,
        caller: &Caller,
        catalog: &dyn Catalog,
    ) -> Result<(), ErrorCode> {
        if !step.settings.consumer.may_upgrade && !step.settings.consumer.may_downgrade {
            return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
        }
        let applicant = applicant(step, ticket, request, caller)?;
        let instance = request.group_instance_id.as_deref();
        let is_unnamed = request.member_id.is_empty();
        let id = if is_unnamed { &caller.new_member_id(instance) } else { &request.member_id };
        let who = Identity { member: id, instance };
        let protocol = applicant.protocols.first().filter(|_| request.protocol_type == PROTOCOL_TYPE);
        let protocol = protocol.filter(|_| self.shares_a_protocol(who, &applicant.protocols));
        let parsed = protocol.and_then(|protocol| Some((&protocol.name, Subscription::parse(&protocol.metadata)?)));
        let (protocol_name, subscription) = parsed.ok_or(ErrorCode::INCONSISTENT_GROUP_PROTOCOL)?;
        if !self.has_room(step, who) {
            return Err(ErrorCode::GROUP_MAX_SIZE_REACHED);
        }
        // Its subscription is stored twice, and its partitions need room too.
        if prost::Message::encoded_len(&applicant) > step.settings.max_write_bytes / 4 {
            return Err(ErrorCode::MESSAGE_TOO_LARGE);
        }
        let profile = profile(&applicant, &subscription);
        let topics = profile.topics.iter().cloned().collect();
        let growth = self.growth_by_member(who, &profile, step.group) + self.growth_by_topics(&topics, catalog);
        step.check_room("a member", growth)?;
        let claims_partitions = !subscription.owned.is_empty();
        if is_unnamed && instance.is_none() && caller.can_be_invited() {
            let member_id = if claims_partitions { format!("{id}{CLAIMANT_SUFFIX}") } else { id.clone() };
            let error_code = ErrorCode::MEMBER_ID_REQUIRED;
            step.reply(ticket, Reply::Join(JoinGroupResponse { error_code, member_id, ..Default::default() }));
            return Ok(());
        }
        // An unknown id is one that was just handed out, unless its sender owns partitions: those are lost.
        if !is_unnamed && (instance.is_some() || (claims_partitions && !id.ends_with(CLAIMANT_SUFFIX))) {
            self.identify(who)?;
        }
        self.admit(step, who);
        let member = self.member_mut(id);
        let has_lost_vote = member.profile.assignor.is_some();
        (member.profile, member.is_away) = (profile, false);
        self.planned_for.take_if(|_| has_lost_vote);
        self.subscribe(id, topics);
        self.plan(step, catalog);
        self.reconcile(step, id, Some(&embedded::identify(&subscription.owned, catalog)));

        let member = self.member_mut(id);
        member.classic_assignment = Assignment::encode(subscription.version, member.assigned.keys(), catalog);
        member.owe(Due::Sync, step.now.instant);
        let response = JoinGroupResponse {
            generation_id: member.epoch,
            protocol_type: Some(PROTOCOL_TYPE.to_owned()),
            protocol_name: Some(protocol_name.clone()),
            member_id: id.clone(),
            ..Default::default()
        };
        self.renew(step.now.instant, id);
        self.store.note(self.key_of(id));
        self.store.answer(step, &self.key_of(id), ticket, Reply::Join(response));
        Ok(())
    }

    pub fn classic_sync(
        &mut self,
        step: &mut Step<'_>,
        ticket: Ticket,
        request: &SyncGroupRequest,
    ) -> Result<(), ErrorCode> {
        let who = Identity { member: &request.member_id, instance: request.group_instance_id.as_deref() };
        let member = self.classic_member(who, request.generation_id)?;
        let offers = |name: &String| member.profile.protocols.iter().any(|offered| offered.name == *name);
        let protocol = request.protocol_name.as_ref().unwrap_or(&member.profile.protocols[0].name);
        if !offers(protocol) || request.protocol_type.as_ref().is_some_and(|claimed| claimed != PROTOCOL_TYPE) {
            return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
        }
        // One that has partitions to give up stays in its epoch, and must learn here which they are.
        if member.epoch < self.epoch && member.revoking.is_empty() {
            return Err(ErrorCode::REBALANCE_IN_PROGRESS);
        }
        let reply = synced(PROTOCOL_TYPE, protocol, member.classic_assignment.clone());
        self.member_mut(who.member).due.take_if(|(due, _)| *due == Due::Sync);
        self.renew(step.now.instant, who.member);
        self.store.answer(step, &self.key_of(who.member), ticket, reply);
        Ok(())
    }

    pub fn classic_heartbeat(
        &mut self,
        step: &mut Step<'_>,
        who: Identity<'_>,
        generation: i32,
        catalog: &dyn Catalog,
    ) -> Result<(), ErrorCode> {
        self.classic_member(who, generation)?;
        // The target is not stored, and the group may have no other kind of member to bring it back after a load.
        self.plan(step, catalog);
        let member = &self.members[who.member];
        let can_gain = || member.target.iter().any(|partition| !self.held.contains(partition));
        let must_join = member.epoch < self.epoch || !member.revoking.is_empty() || can_gain();
        if must_join && member.due.is_none() {
            self.member_mut(who.member).owe(Due::Join, step.now.instant);
        }
        self.renew(step.now.instant, who.member);
        if must_join { Err(ErrorCode::REBALANCE_IN_PROGRESS) } else { Ok(()) }
    }

    /// Tools remove members of either protocol this way, a static one by its instance id alone.
    pub fn classic_leave(&mut self, step: &mut Step<'_>, who: Identity<'_>) -> Result<(), ErrorCode> {
        let id = match who.instance.and_then(|instance| self.instances.get(instance)) {
            Some(id) if who.member.is_empty() => id.clone(),
            _ => self.identify(who).map(|_| who.member.to_owned())?,
        };
        self.evict(step, &id, format!("{id} left"));
        Ok(())
    }

    fn classic_member(&self, who: Identity<'_>, generation: i32) -> Result<&Member, ErrorCode> {
        match self.identify(who)? {
            member if !member.is_classic() => Err(ErrorCode::UNKNOWN_MEMBER_ID),
            member if member.epoch != generation => Err(ErrorCode::ILLEGAL_GENERATION),
            member => Ok(member),
        }
    }

    /// The classic members must be able to form a classic group again.
    fn shares_a_protocol(&self, who: Identity<'_>, protocols: &[Protocol]) -> bool {
        let is_other = |(id, member): &(&String, &Member)| {
            *id != who.member && (who.instance.is_none() || member.profile.instance.as_deref() != who.instance)
        };
        let others = || self.members.iter().filter(is_other).map(|(_, it)| it).filter(|member| member.is_classic());
        let offers = |member: &Member, name: &str| member.profile.protocols.iter().any(|it| it.name == name);
        protocols.iter().any(|protocol| others().all(|member| offers(member, &protocol.name)))
    }
}

pub(super) fn profile(member: &StoredMember, subscription: &Subscription<'_>) -> Profile {
    Profile {
        instance: member.instance.clone(),
        rack: subscription.rack.map(str::to_owned),
        client_id: member.client_id.clone(),
        client_host: member.client_host.clone(),
        session_timeout_ms: member.session_timeout_ms,
        rebalance_timeout_ms: member.rebalance_timeout_ms,
        topics: subscription.topics.iter().map(|&name| name.to_owned()).collect(),
        pattern: None,
        assignor: None,
        protocols: member.protocols.clone(),
    }
}
