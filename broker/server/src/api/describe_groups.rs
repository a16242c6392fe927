use std::collections::BTreeSet;

use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_groups::{DescribeGroupsRequest, DescribeGroupsResponse, DescribedGroup};

use super::Call;

/// Read, Delete, Describe, DescribeConfigs and AlterConfigs: all that applies to a group, as nothing is denied.
const EVERY_OPERATION: i32 = 1 << 3 | 1 << 6 | 1 << 8 | 1 << 10 | 1 << 11;

pub async fn handle(call: Call, request: DescribeGroupsRequest) -> DescribeGroupsResponse {
    // A short request that repeats a large group must not get an answer of any size.
    let mut seen = BTreeSet::new();
    let groups = request.groups.iter().filter(|id| seen.insert(*id)).map(|id| {
        let mut group = describe(&call, id);
        if request.include_authorized_operations && !group.error_code.is_error() {
            group.authorized_operations = EVERY_OPERATION;
        }
        group
    });
    DescribeGroupsResponse { groups: groups.collect(), ..Default::default() }
}

fn describe(call: &Call, id: &str) -> DescribedGroup {
    let blank = || DescribedGroup { group_id: id.to_owned(), ..Default::default() };
    let dead = || DescribedGroup { group_state: "Dead".to_owned(), ..blank() };
    match call.node.groups.with_shard(id, |shard, _| shard.describe(id)) {
        Ok(Some(group)) => group,
        Ok(None) if call.version < 6 => dead(),
        Ok(None) => DescribedGroup {
            error_code: ErrorCode::GROUP_ID_NOT_FOUND,
            error_message: Some(format!("Group {id} not found.")),
            ..dead()
        },
        Err(error_code) => DescribedGroup { error_code, ..blank() },
    }
}
