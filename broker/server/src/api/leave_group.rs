use klamm_auth::Operation::Read;
use klamm_coordinator::Identity;
use klamm_wire::messages::leave_group::{LeaveGroupRequest, LeaveGroupResponse, MemberIdentity, MemberResponse};

use super::Call;
use super::join_group::check_group;

pub async fn handle(call: Call, request: LeaveGroupRequest) -> LeaveGroupResponse {
    if let Err(error_code) = check_group(&call, Read, &request.group_id) {
        return LeaveGroupResponse { error_code, ..Default::default() };
    }
    let LeaveGroupRequest { group_id, member_id, members } = request;
    let is_batched = call.version >= 3;
    let members = if is_batched { members } else { vec![MemberIdentity { member_id, ..Default::default() }] };
    let leavers: Vec<Identity<'_>> = members
        .iter()
        .map(|who| Identity { member: &who.member_id, instance: who.group_instance_id.as_deref() })
        .collect();
    match call.node.groups.with_shard(&group_id, |shard, now| shard.leave(&group_id, &leavers, now)).flatten() {
        Err(error_code) => LeaveGroupResponse { error_code, ..Default::default() },
        Ok(codes) if !is_batched => LeaveGroupResponse { error_code: codes[0], ..Default::default() },
        Ok(codes) => {
            let members = members.into_iter().zip(codes).map(|(who, error_code)| MemberResponse {
                member_id: who.member_id,
                group_instance_id: who.group_instance_id,
                error_code,
            });
            LeaveGroupResponse { members: members.collect(), ..Default::default() }
        }
    }
}
