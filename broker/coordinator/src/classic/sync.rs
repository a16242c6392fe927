//! SyncGroup: the leader's assignment is stored, and then handed out.

use bytes::Bytes;
use klamm_wire::ErrorCode;
use klamm_wire::messages::sync_group::{SyncGroupRequest, SyncGroupResponse};

use super::{Classic, Identity, Purpose, State, Step};
use crate::weight::heap;
use crate::{Notice, Reply, Ticket};

impl Classic {
    pub fn sync(&mut self, step: &mut Step<'_>, ticket: Ticket, request: &SyncGroupRequest) -> Result<(), ErrorCode> {
        let who = Identity { member: &request.member_id, instance: request.group_instance_id.as_deref() };
        let differs =
            |claimed: &Option<String>, actual: &str| claimed.as_ref().is_some_and(|claimed| claimed != actual);
        let is_inconsistent =
            differs(&request.protocol_type, &self.protocol_type) || differs(&request.protocol_name, &self.protocol);
        let (state, is_joining) = (self.state, self.is_joining());
        let assigns = matches!(state, State::Assigning { .. }) && self.is_leader(who.member);
        let member = self.member_in(who, request.generation_id)?;
        if is_inconsistent {
            return Err(ErrorCode::INCONSISTENT_GROUP_PROTOCOL);
        }
        if is_joining {
            return Err(ErrorCode::REBALANCE_IN_PROGRESS);
        }
        if assigns {
            step.check_room("an assignment", request.assignments.iter().map(|it| heap(it.assignment.len())).sum())?;
        }
        member.owes_sync = false;
        member.renew_session(step.now.instant);
        if let State::Stable { .. } = state {
            let assignment = member.assignment.clone();
            step.reply(ticket, synced(&self.protocol_type, &self.protocol, assignment));
            return Ok(());
        }
        if let Some(earlier) = member.sync.replace(ticket) {
            step.reply(earlier, Reply::Code(ErrorCode::REBALANCE_IN_PROGRESS));
        }
        if let State::Assigning { sync_by } = state
            && assigns
        {
            for share in &request.assignments {
                if let Some(member) = self.members.get_mut(&share.member_id) {
                    member.assignment = share.assignment.to_vec();
                }
            }
            self.state = State::Storing { sync_by: Some(sync_by) };
            step.store = Some(Purpose::Assignment { generation: self.generation });
        }
        Ok(())
    }

    /// Hears how a store ended. The group may have moved on since, and has then answered those who waited.
    pub fn finish_store(&mut self, step: &mut Step<'_>, purpose: Purpose, result: Result<(), ErrorCode>) {
        match (purpose, self.state) {
            (Purpose::Assignment { generation }, State::Storing { sync_by }) if generation == self.generation => {
                match result {
                    Ok(()) => {
                        self.state = State::Stable { sync_by };
                        self.hand_out(step);
                    }
                    Err(code) => {
                        self.fail_syncs(step, code);
                        self.rebalance(step, format!("its assignment could not be stored ({code})"));
                    }
                }
            }
            (Purpose::Replacement { generation, member, shown_leader }, State::Stable { .. })
                if generation == self.generation =>
            {
                self.finish_replacement(step, &member, shown_leader, result);
            }
            // If the log missed that the group emptied, the next coordinator finds out when the sessions end.
            _ => {}
        }
    }

    fn hand_out(&mut self, step: &mut Step<'_>) {
        step.notice(Notice::Stable { generation: self.generation, members: self.members.len() });
        for member in self.members.values_mut() {
            if let Some(ticket) = member.sync.take() {
                member.renew_session(step.now.instant);
                step.reply(ticket, synced(&self.protocol_type, &self.protocol, member.assignment.clone()));
            }
        }
    }

    pub(super) fn fail_syncs(&mut self, step: &mut Step<'_>, code: ErrorCode) {
        for member in self.members.values_mut() {
            if let Some(ticket) = member.sync.take() {
                member.renew_session(step.now.instant);
                step.reply(ticket, Reply::Code(code));
            }
        }
    }
}

pub(crate) fn synced(protocol_type: &str, protocol: &str, assignment: Vec<u8>) -> Reply {
    Reply::Sync(SyncGroupResponse {
        protocol_type: Some(protocol_type.to_owned()),
        protocol_name: Some(protocol.to_owned()),
        assignment: Bytes::from(assignment),
        ..Default::default()
    })
}
