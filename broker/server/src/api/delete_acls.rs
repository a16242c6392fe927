use klamm_auth::Operation;
use klamm_metadata::Request;
use klamm_metadata::access::{AccessRequest, Acl};
use klamm_wire::ErrorCode;
use klamm_wire::messages::delete_acls::{
    DeleteAclsFilterResult, DeleteAclsMatchingAcl, DeleteAclsRequest, DeleteAclsResponse,
};

use super::Call;
use crate::admin::{self, DEFAULT_PATIENCE, Verdict, acls};

pub async fn handle(call: Call, request: DeleteAclsRequest) -> DeleteAclsResponse {
    let permitted = acls::permit(&call, Operation::Alter);
    let filters = request.filters.into_iter().map(|asked| permitted.clone().and_then(|()| acls::filter(asked)));
    let delete = |filters| Request::Access(AccessRequest::DeleteAcls(filters));
    let result = |verdict: Verdict<Vec<Acl>>| {
        let (error_code, error_message) = admin::status(&verdict);
        let matching_acls = verdict.into_iter().flatten().map(deleted).collect();
        DeleteAclsFilterResult { error_code, error_message, matching_acls }
    };
    let verdicts = admin::ask_each(&call.node, filters.collect(), DEFAULT_PATIENCE, delete).await;
    DeleteAclsResponse { filter_results: verdicts.into_iter().map(result).collect(), ..Default::default() }
}

fn deleted(acl: Acl) -> DeleteAclsMatchingAcl {
    DeleteAclsMatchingAcl {
        error_code: ErrorCode::NONE,
        error_message: None,
        resource_type: acl.kind as i8,
        resource_name: acl.name,
        pattern_type: acl.pattern as i8,
        principal: acl.principal,
        host: acl.host,
        operation: acl.operation as i8,
        permission_type: acl.permission as i8,
    }
}
