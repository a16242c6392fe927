use std::collections::BTreeSet;

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_wire::ErrorCode;
use klamm_wire::messages::consumer_group_describe::{
    ConsumerGroupDescribeRequest, ConsumerGroupDescribeResponse, DescribedGroup,
};

use super::Call;
use crate::groups::Topics;

pub async fn handle(call: Call, request: ConsumerGroupDescribeRequest) -> ConsumerGroupDescribeResponse {
    // A short request that repeats a large group must not get an answer of any size.
    let mut seen = BTreeSet::new();
    let groups = request.group_ids.iter().filter(|id| seen.insert(*id)).map(|id| match describe(&call, id) {
        Ok(group) if request.include_authorized_operations => {
            DescribedGroup { authorized_operations: call.operations(Resource::Group(id)), ..group }
        }
        Ok(group) => group,
        Err((error_code, error_message)) => {
            DescribedGroup { group_id: id.clone(), error_code, error_message, ..Default::default() }
        }
    });
    ConsumerGroupDescribeResponse { groups: groups.collect(), ..Default::default() }
}

fn describe(call: &Call, id: &str) -> Result<DescribedGroup, (ErrorCode, Option<String>)> {
    call.check(Describe, Resource::Group(id)).map_err(|code| (code, None))?;
    if id.is_empty() {
        return Err((ErrorCode::INVALID_GROUP_ID, None));
    }
    let found = call.node.groups.with_shard(id, |shard, _| {
        let missing = if shard.has_group(id) { "is not a consumer group" } else { "not found" };
        shard.describe_consumers(id, &Topics::of(&call.node)).ok_or(missing)
    });
    // On this code, clients go on to ask for a classic group.
    let not_found = |why| (ErrorCode::GROUP_ID_NOT_FOUND, Some(format!("Group {id} {why}.")));
    let group = found.map_err(|code| (code, None))?.map_err(not_found)?;
    let shares = group.members.iter().flat_map(|member| [&member.assignment, &member.target_assignment]);
    let names: BTreeSet<_> = shares.flat_map(|share| &share.topic_partitions).map(|topic| &topic.topic_name).collect();
    if !names.into_iter().all(|name| call.may(Describe, Resource::Topic(name))) {
        let message = "The group has partitions of topics that this client may not describe.";
        return Err((ErrorCode::TOPIC_AUTHORIZATION_FAILED, Some(message.to_owned())));
    }
    Ok(group)
}
