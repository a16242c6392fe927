use klamm_auth::Operation;
use klamm_metadata::access::Acl;
use klamm_wire::messages::delete_acls::DeleteAclsFilter;
use klamm_wire::messages::describe_acls::{
    AclDescription, DescribeAclsRequest, DescribeAclsResource, DescribeAclsResponse,
};

use super::Call;
use crate::admin::{self, acls};

pub async fn handle(call: Call, request: DescribeAclsRequest) -> DescribeAclsResponse {
    let filter = acls::permit(&call, Operation::Describe).and_then(|()| {
        acls::filter(DeleteAclsFilter {
            resource_type_filter: request.resource_type_filter,
            resource_name_filter: request.resource_name_filter,
            pattern_type_filter: request.pattern_type_filter,
            principal_filter: request.principal_filter,
            host_filter: request.host_filter,
            operation: request.operation,
            permission_type: request.permission_type,
        })
    });
    let image = call.node.image();
    let matching: Vec<&Acl> = filter.iter().flat_map(|filter| image.access().acls_matching(filter)).collect();
    let resources = matching.chunk_by(|a, b| (a.kind, a.pattern, &a.name) == (b.kind, b.pattern, &b.name));
    let (error_code, error_message) = admin::status(&filter);
    DescribeAclsResponse {
        error_code,
        error_message,
        resources: resources.map(resource).collect(),
        throttle_time_ms: 0,
    }
}

fn resource(acls: &[&Acl]) -> DescribeAclsResource {
    let describe = |acl: &&Acl| AclDescription {
        principal: acl.principal.clone(),
        host: acl.host.clone(),
        operation: acl.operation as i8,
        permission_type: acl.permission as i8,
    };
    DescribeAclsResource {
        resource_type: acls[0].kind as i8,
        resource_name: acls[0].name.clone(),
        pattern_type: acls[0].pattern as i8,
        acls: acls.iter().map(describe).collect(),
    }
}
