use klamm_auth::{Operation, ResourceKind};
use klamm_metadata::Request;
use klamm_metadata::access::{AccessRequest, Acl, Pattern, Permission};
use klamm_wire::messages::create_acls::{AclCreation, AclCreationResult, CreateAclsRequest, CreateAclsResponse};

use super::Call;
use crate::admin::acls::{self, known};
use crate::admin::{self, DEFAULT_PATIENCE, Verdict};

pub async fn handle(call: Call, request: CreateAclsRequest) -> CreateAclsResponse {
    let permitted = acls::permit(&call, Operation::Alter);
    let acls = request.creations.into_iter().map(|asked| permitted.clone().and_then(|()| translate(asked))).collect();
    let create = |acls| Request::Access(AccessRequest::CreateAcls(acls));
    let result = |verdict: Verdict| {
        let (error_code, error_message) = admin::status(&verdict);
        AclCreationResult { error_code, error_message }
    };
    let verdicts = admin::ask_each(&call.node, acls, DEFAULT_PATIENCE, create).await;
    CreateAclsResponse { results: verdicts.into_iter().map(result).collect(), ..Default::default() }
}

fn translate(asked: AclCreation) -> Verdict<Acl> {
    Ok(Acl {
        kind: known("resource type", asked.resource_type, ResourceKind::from_code)?,
        pattern: known("pattern type", asked.resource_pattern_type, Pattern::from_code)?,
        name: asked.resource_name,
        principal: asked.principal,
        host: asked.host,
        operation: known("operation", asked.operation, Operation::from_code)?,
        permission: known("permission type", asked.permission_type, Permission::from_code)?,
    })
}
