//! From the rules in a `KafkaUser` to Kafka's ACLs.

use std::collections::BTreeSet;
use std::net::IpAddr;

use klamm_api::{AclOperation, AclPatternType, AclResourceType, AclRule, AclType};

use super::access::code;
use super::spec::invalid;
use super::{Acl, limits};
use crate::Problem;
use crate::size::{MAX_ACL_NAME_BYTES, MAX_ACLS};
use crate::tenancy::Allowance;

pub(super) fn acls(rules: &[AclRule], allowance: Option<&Allowance>) -> Result<BTreeSet<Acl>, Problem> {
    let mut acls = BTreeSet::new();
    for (place, rule) in rules.iter().enumerate() {
        let at = |cause: &str| format!("spec.authorization.acls[{place}]: {cause}");
        if rule.resource.name.as_ref().is_some_and(|name| name.len() > MAX_ACL_NAME_BYTES) {
            return Err(invalid(at(&format!("a name has at most {MAX_ACL_NAME_BYTES} bytes"))));
        }
        for acl in expand(rule).map_err(|cause| invalid(at(cause)))? {
            let checked = allowance.map_or(Ok(()), |allowance| limits::check_acl(allowance, &acl));
            checked.map_err(|problem| problem.reason.because(at(&problem.message)))?;
            acls.insert(acl);
        }
    }
    if acls.len() > MAX_ACLS {
        let limit = format!("a user has at most {MAX_ACLS} ACLs, with each operation counted");
        return Err(invalid(format!("spec.authorization.acls: {limit}")));
    }
    Ok(acls)
}

/// One ACL for each operation, in the numbers of Kafka's protocol.
fn expand(rule: &AclRule) -> Result<Vec<Acl>, &'static str> {
    let resource = &rule.resource;
    let (name, pattern) = match (resource.kind, resource.name.as_deref()) {
        (AclResourceType::Cluster, _) => ("kafka-cluster", None),
        (_, None | Some("")) => return Err("the resource needs a name"),
        (_, Some(name)) => (name, resource.pattern_type),
    };
    let host = rule.host.as_deref().unwrap_or("*");
    // A rule that denies a host name would never match, and so would deny nothing.
    if host != "*" && host.parse::<IpAddr>().is_err() {
        return Err("host must be an IP address or *");
    }
    let operations: Vec<AclOperation> = rule.operations.iter().flatten().copied().chain(rule.operation).collect();
    if operations.is_empty() {
        return Err("it names no operation");
    }
    let acl = |operation| Acl {
        resource_type: match resource.kind {
            AclResourceType::Topic => code::TOPIC,
            AclResourceType::Group => code::GROUP,
            AclResourceType::Cluster => code::CLUSTER,
            AclResourceType::TransactionalId => code::TRANSACTIONAL_ID,
        },
        resource_name: name.to_owned(),
        pattern_type: if pattern == Some(AclPatternType::Prefix) { code::PREFIXED } else { code::LITERAL },
        host: host.to_owned(),
        operation: match operation {
            AclOperation::All => code::ALL,
            AclOperation::Read => code::READ,
            AclOperation::Write => code::WRITE,
            AclOperation::Create => code::CREATE,
            AclOperation::Delete => code::DELETE,
            AclOperation::Alter => code::ALTER,
            AclOperation::Describe => code::DESCRIBE,
            AclOperation::ClusterAction => code::CLUSTER_ACTION,
            AclOperation::DescribeConfigs => code::DESCRIBE_CONFIGS,
            AclOperation::AlterConfigs => code::ALTER_CONFIGS,
            AclOperation::IdempotentWrite => code::IDEMPOTENT_WRITE,
        },
        permission_type: if rule.kind == Some(AclType::Deny) { code::DENY } else { code::ALLOW },
    };
    Ok(operations.into_iter().map(acl).collect())
}
