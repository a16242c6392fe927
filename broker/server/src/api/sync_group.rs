use klamm_auth::Operation::Read;
use klamm_coordinator::Reply;
use klamm_wire::ErrorCode;
use klamm_wire::messages::sync_group::{SyncGroupRequest, SyncGroupResponse};

use super::Call;
use super::join_group::check_group;

pub async fn handle(call: Call, request: SyncGroupRequest) -> SyncGroupResponse {
    if call.version >= 5 && (request.protocol_type.is_none() || request.protocol_name.is_none()) {
        return SyncGroupResponse { error_code: ErrorCode::INCONSISTENT_GROUP_PROTOCOL, ..Default::default() };
    }
    if let Err(error_code) = check_group(&call, Read, &request.group_id) {
        return SyncGroupResponse { error_code, ..Default::default() };
    }
    let pending = call.node.groups.submit(&request.group_id, |shard, ticket, now| shard.sync(ticket, &request, now));
    let error_code = match pending.reply().await {
        Reply::Sync(response) => return response,
        // Older clients take that code for fatal here, and the rebalance has not survived the move anyway.
        Reply::Code(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS) => ErrorCode::REBALANCE_IN_PROGRESS,
        other => other.code(),
    };
    SyncGroupResponse { error_code, ..Default::default() }
}
