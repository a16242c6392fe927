use std::collections::BTreeSet;

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_coordinator::Shard;
use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_groups::{DescribeGroupsRequest, DescribeGroupsResponse, DescribedGroup};

use super::Call;

pub async fn handle(call: Call, request: DescribeGroupsRequest) -> DescribeGroupsResponse {
    // A short request that repeats a large group must not get an answer of any size.
    let mut seen = BTreeSet::new();
    let groups = request.groups.iter().filter(|id| seen.insert(*id)).map(|id| {
        let mut group = describe(&call, id);
        if request.include_authorized_operations && !group.error_code.is_error() {
            group.authorized_operations = call.operations(Resource::Group(id));
        }
        group
    });
    DescribeGroupsResponse { groups: groups.collect(), ..Default::default() }
}

fn describe(call: &Call, id: &str) -> DescribedGroup {
    let blank = || DescribedGroup { group_id: id.to_owned(), ..Default::default() };
    let dead = || DescribedGroup { group_state: "Dead".to_owned(), ..blank() };
    let permitted = call.check(Describe, Resource::Group(id));
    let look_up = |shard: &mut Shard, _| {
        shard.describe(id).ok_or(if shard.has_group(id) { "is not a classic group" } else { "not found" })
    };
    match permitted.and_then(|()| call.node.groups.with_shard(id, look_up)) {
        Ok(Ok(group)) => group,
        Ok(Err(_)) if call.version < 6 => dead(),
        Ok(Err(why)) => DescribedGroup {
            error_code: ErrorCode::GROUP_ID_NOT_FOUND,
            error_message: Some(format!("Group {id} {why}.")),
            ..dead()
        },
        Err(error_code) => DescribedGroup { error_code, ..blank() },
    }
}
