use std::collections::BTreeSet;

use klamm_wire::messages::delete_groups::{DeletableGroupResult, DeleteGroupsRequest, DeleteGroupsResponse};

use super::Call;

pub async fn handle(call: Call, request: DeleteGroupsRequest) -> DeleteGroupsResponse {
    let mut seen = BTreeSet::new();
    let deletions =
        request.groups_names.iter().filter(|id| seen.insert(*id)).map(|id| {
            (id.clone(), call.node.groups.submit(id, |shard, ticket, now| shard.delete_group(ticket, id, now)))
        });
    let deletions: Vec<_> = deletions.collect();
    let mut results = Vec::new();
    for (group_id, deletion) in deletions {
        results.push(DeletableGroupResult { group_id, error_code: deletion.reply().await.code() });
    }
    DeleteGroupsResponse { results, ..Default::default() }
}
