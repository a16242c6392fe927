use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_wire::messages::list_groups::{ListGroupsRequest, ListGroupsResponse};

use super::Call;

pub async fn handle(call: Call, request: ListGroupsRequest) -> ListGroupsResponse {
    match call.node.groups.list() {
        Ok(mut groups) => {
            groups.retain(|group| {
                passes(&request.states_filter, &group.group_state) && passes(&request.types_filter, &group.group_type)
            });
            if !call.may(Describe, Resource::Cluster) {
                groups.retain(|group| call.may(Describe, Resource::Group(&group.group_id)));
            }
            ListGroupsResponse { groups, ..Default::default() }
        }
        Err(error_code) => ListGroupsResponse { error_code, ..Default::default() },
    }
}

fn passes(filter: &[String], value: &str) -> bool {
    filter.is_empty() || filter.iter().any(|wanted| wanted.trim().eq_ignore_ascii_case(value))
}
