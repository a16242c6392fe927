//! ACLs in Kafka's numbers.

use klamm_auth::{Operation, Resource, ResourceKind};
use klamm_metadata::access::{AclFilter, Pattern, PatternFilter, Permission};
use klamm_wire::ErrorCode;
use klamm_wire::messages::delete_acls::DeleteAclsFilter;

use super::{Failure, Verdict};
use crate::api::Call;

const ANY: i8 = 1;
const MATCH: i8 = 2;

/// With no authorizer, an ACL would be a promise that nothing keeps. The operator is exempt: it must store
/// ACLs before the first broker restarts with an authorizer, and delete those of a user who goes while there is none.
pub fn permit(call: &Call, operation: Operation) -> Verdict {
    call.require(operation, Resource::Cluster)?;
    match call.node.config.authorizer {
        Some(_) => Ok(()),
        None if call.principal().is_node() => Ok(()),
        None => Err(Failure::new(ErrorCode::SECURITY_DISABLED, "There are no ACLs: authorizer.class.name is not set.")),
    }
}

pub fn known<T>(what: &str, code: i8, from_code: impl Fn(i8) -> Option<T>) -> Verdict<T> {
    from_code(code).ok_or_else(|| Failure::invalid_request(format!("{code} is not the {what} of an ACL.")))
}

pub fn filter(asked: DeleteAclsFilter) -> Verdict<AclFilter> {
    fn wanted<T>(what: &str, code: i8, from_code: impl Fn(i8) -> Option<T>) -> Verdict<Option<T>> {
        (code != ANY).then(|| known(what, code, from_code)).transpose()
    }
    let pattern = |code| match code {
        MATCH => Some(PatternFilter::Applying),
        _ => Pattern::from_code(code).map(PatternFilter::Only),
    };
    Ok(AclFilter {
        kind: wanted("resource type", asked.resource_type_filter, ResourceKind::from_code)?,
        pattern: wanted("pattern type", asked.pattern_type_filter, pattern)?,
        name: asked.resource_name_filter,
        principal: asked.principal_filter,
        host: asked.host_filter,
        operation: wanted("operation", asked.operation, Operation::from_code)?,
        permission: wanted("permission type", asked.permission_type, Permission::from_code)?,
    })
}
