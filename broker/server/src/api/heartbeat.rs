use klamm_auth::Operation::Read;
use klamm_coordinator::Identity;
use klamm_wire::ErrorCode;
use klamm_wire::messages::heartbeat::{HeartbeatRequest, HeartbeatResponse};

use super::Call;
use super::join_group::check_group;
use crate::groups::Topics;

pub async fn handle(call: Call, request: HeartbeatRequest) -> HeartbeatResponse {
    if let Err(error_code) = check_group(&call, Read, &request.group_id) {
        return HeartbeatResponse { error_code, ..Default::default() };
    }
    let HeartbeatRequest { group_id, generation_id, member_id, group_instance_id } = &request;
    let member = Identity { member: member_id, instance: group_instance_id.as_deref() };
    let heard = call.node.groups.with_shard(group_id, |shard, now| {
        shard.heartbeat(group_id, member, *generation_id, &Topics::of(&call.node), now)
    });
    let error_code = match heard.flatten() {
        // Java's consumer dies of that code in a heartbeat. Sessions start afresh once the groups are loaded.
        Ok(()) | Err(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS) => ErrorCode::NONE,
        Err(code) => code,
    };
    HeartbeatResponse { error_code, ..Default::default() }
}
