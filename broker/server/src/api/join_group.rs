use klamm_auth::Operation::{self, Read};
use klamm_auth::Resource;
use klamm_coordinator::{Caller, Reply};
use klamm_wire::ErrorCode;
use klamm_wire::messages::join_group::{JoinGroupRequest, JoinGroupResponse};

use super::Call;
use crate::groups::Topics;

pub async fn handle(call: Call, request: JoinGroupRequest) -> JoinGroupResponse {
    if let Err(error_code) = check_group(&call, Read, &request.group_id) {
        return JoinGroupResponse { error_code, protocol_name: None, ..Default::default() };
    }
    let pending = call.node.groups.submit(&request.group_id, |shard, ticket, now| {
        shard.join(ticket, &request, &caller(&call), &Topics::of(&call.node), now);
    });
    let mut response = match pending.reply().await {
        Reply::Join(response) => response,
        other => JoinGroupResponse { error_code: other.code(), member_id: request.member_id, ..Default::default() },
    };
    if response.error_code.is_error() {
        response.protocol_name = None;
    }
    response
}

/// Any broker refuses an empty id, so that the client does not go looking for a coordinator first.
pub(super) fn check_group(call: &Call, operation: Operation, id: &str) -> Result<(), ErrorCode> {
    call.check(operation, Resource::Group(id))?;
    if id.is_empty() { Err(ErrorCode::INVALID_GROUP_ID) } else { Ok(()) }
}

pub(super) fn caller(call: &Call) -> Caller {
    Caller {
        client_id: call.client_id.clone(),
        // As Java prints an address, which is what tools expect to strip.
        client_host: format!("/{}", call.peer.to_canonical()),
        version: call.version,
        random: call.node.env.random_uuid(),
    }
}
