use std::collections::BTreeSet;

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_wire::messages::list_groups::{ListGroupsRequest, ListGroupsResponse};

use super::Call;

pub async fn handle(call: Call, request: ListGroupsRequest) -> ListGroupsResponse {
    match call.node.groups.list() {
        Ok(mut groups) => {
            let (has_state, has_type) = (filter(&request.states_filter), filter(&request.types_filter));
            groups.retain(|group| has_state(&group.group_state) && has_type(&group.group_type));
            if !call.may(Describe, Resource::Cluster) {
                groups.retain(|group| call.may(Describe, Resource::Group(&group.group_id)));
            }
            ListGroupsResponse { groups, ..Default::default() }
        }
        Err(error_code) => ListGroupsResponse { error_code, ..Default::default() },
    }
}

/// A set, or a long filter would be read anew for each group.
fn filter(names: &[String]) -> impl Fn(&str) -> bool {
    let wanted: BTreeSet<String> = names.iter().map(|name| name.trim().to_ascii_lowercase()).collect();
    move |name| wanted.is_empty() || wanted.contains(&name.to_ascii_lowercase())
}
