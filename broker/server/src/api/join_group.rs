use klamm_auth::Operation::Read;
use klamm_auth::Resource;
use klamm_coordinator::{Caller, Reply};
use klamm_wire::messages::join_group::{JoinGroupRequest, JoinGroupResponse};

use super::Call;
use crate::groups::Topics;

pub async fn handle(call: Call, request: JoinGroupRequest) -> JoinGroupResponse {
    if let Err(error_code) = call.check(Read, Resource::Group(&request.group_id)) {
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

pub(super) fn caller(call: &Call) -> Caller {
    Caller {
        client_id: call.client_id.clone(),
        // As Java prints an address, which is what tools expect to strip.
        client_host: format!("/{}", call.peer.to_canonical()),
        version: call.version,
        random: call.node.env.random_uuid(),
    }
}
