//! What a user from another namespace may be given.

use std::collections::{BTreeMap, BTreeSet};

use super::access::code;
use super::{Acl, Held};
use crate::tenancy::Allowance;
use crate::{Problem, Reason};

/// Denials are held to the same bounds, so that one rule covers all that a namespace can put into the cluster.
pub(super) fn check_acl(allowance: &Allowance, acl: &Acl) -> Result<(), Problem> {
    let name = &acl.resource_name;
    match acl.resource_type {
        // Whoever may write to a topic has this already, and older manifests still ask for it.
        code::CLUSTER if acl.operation == code::IDEMPOTENT_WRITE => Ok(()),
        code::CLUSTER => Err(Reason::NotAllowed
            .because("of the operations on the cluster, a user from another namespace can have only IdempotentWrite")),
        // No prefix is `*`, or starts with it.
        _ if allowance.owns(name) => Ok(()),
        code::TOPIC if allowance.readable.iter().any(|shared| includes(shared, acl)) => match acl.operation {
            code::READ | code::DESCRIBE | code::DESCRIBE_CONFIGS => Ok(()),
            _ => Err(Reason::NotAllowed.because(format!(
                "`{name}` is shared with this namespace only for Read, Describe and DescribeConfigs"
            ))),
        },
        _ => Err(allowance.refusal(&format!("`{name}`"))),
    }
}

/// Whether an entry of `readableTopics` takes in every topic that the ACL is about.
fn includes(shared: &str, acl: &Acl) -> bool {
    match shared.strip_suffix('*') {
        Some(prefix) => acl.resource_name.starts_with(prefix),
        None => acl.pattern_type == code::LITERAL && acl.resource_name == shared,
    }
}

/// Adds a denial for each topic of the Kafka's own namespace that the ACLs would otherwise open.
pub(super) fn fence(allowance: &Allowance, acls: &mut BTreeSet<Acl>) {
    let opens = |acl: &Acl, topic: &str| {
        let name = &acl.resource_name;
        let is_about = if acl.pattern_type == code::PREFIXED { topic.starts_with(name) } else { topic == name };
        is_about && acl.resource_type == code::TOPIC && acl.permission_type == code::ALLOW
    };
    for topic in &allowance.reserved {
        if acls.iter().any(|acl| opens(acl, topic)) {
            acls.insert(Acl {
                resource_type: code::TOPIC,
                resource_name: topic.clone(),
                pattern_type: code::LITERAL,
                host: "*".to_owned(),
                operation: code::ALL,
                permission_type: code::DENY,
            });
        }
    }
}

/// A user's own quota takes the place of the cluster's default for all users, so even that is more than it may set.
pub(super) fn quotas(allowance: &Allowance, asked: BTreeMap<String, f64>) -> Result<BTreeMap<String, f64>, Problem> {
    for (quota, value) in &asked {
        let limit = match allowance.quotas.get(quota) {
            Some(most) if value <= most => continue,
            Some(most) => format!("allow this namespace a {quota} of at most {most}"),
            None => format!("for this namespace have no {quota}, so a user cannot set one"),
        };
        return Err(Reason::NotAllowed.because(format!("spec.quotas: the Kafka's userQuotas {limit}")));
    }
    Ok(allowance.quotas.clone().into_iter().chain(asked).collect())
}

/// What remains of a user's access under an allowance that may have shrunk. Every denial stays.
pub(super) fn confine(allowance: &Allowance, held: &Held) -> Held {
    let mut kept = held.clone();
    kept.acls.retain(|acl| acl.permission_type == code::DENY || check_acl(allowance, acl).is_ok());
    fence(allowance, &mut kept.acls);
    let within = |(quota, most): (&String, &f64)| (quota.clone(), held.quotas.get(quota).unwrap_or(most).min(*most));
    kept.quotas.extend(allowance.quotas.iter().map(within));
    kept
}
