use std::collections::BTreeSet;

use klamm_auth::Operation::Delete;
use klamm_auth::Resource;
use klamm_wire::messages::delete_groups::{DeletableGroupResult, DeleteGroupsRequest, DeleteGroupsResponse};

use super::Call;

pub async fn handle(call: Call, request: DeleteGroupsRequest) -> DeleteGroupsResponse {
    let mut seen = BTreeSet::new();
    let deletions = request.groups_names.iter().filter(|id| seen.insert(*id)).map(|id| {
        let delete = |()| call.node.groups.submit(id, |shard, ticket, now| shard.delete_group(ticket, id, now));
        (id.clone(), call.check(Delete, Resource::Group(id)).map(delete))
    });
    let deletions: Vec<_> = deletions.collect();
    let mut results = Vec::new();
    for (group_id, deletion) in deletions {
        let error_code = match deletion {
            Ok(deletion) => deletion.reply().await.code(),
            Err(code) => code,
        };
        results.push(DeletableGroupResult { group_id, error_code });
    }
    DeleteGroupsResponse { results, ..Default::default() }
}
