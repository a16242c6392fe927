//! What ACLs mean, as in Kafka's StandardAuthorizer.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;

use klamm_metadata::access::Operation::*;
use klamm_metadata::access::{Access, Acl, Operation, Pattern, Permission, ResourceKind};

use crate::Principal;

const EVERY_USER: &str = "User:*";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource<'a> {
    Topic(&'a str),
    Group(&'a str),
    TransactionalId(&'a str),
    Cluster,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Authorizer {
    pub super_users: BTreeSet<String>,
    /// Whether a resource that no ACL mentions is open to everyone.
    pub allows_unmentioned: bool,
}

impl<'a> Resource<'a> {
    pub fn kind(self) -> ResourceKind {
        match self {
            Resource::Topic(_) => ResourceKind::Topic,
            Resource::Group(_) => ResourceKind::Group,
            Resource::TransactionalId(_) => ResourceKind::TransactionalId,
            Resource::Cluster => ResourceKind::Cluster,
        }
    }

    pub fn name(self) -> &'a str {
        match self {
            Resource::Topic(name) | Resource::Group(name) | Resource::TransactionalId(name) => name,
            Resource::Cluster => Acl::CLUSTER,
        }
    }

    /// The operations that Kafka's responses report on for a resource of this kind.
    pub fn operations(self) -> &'static [Operation] {
        match self {
            Resource::Topic(_) => &[Read, Write, Create, Delete, Alter, Describe, DescribeConfigs, AlterConfigs],
            Resource::Group(_) => &[Read, Delete, Describe, DescribeConfigs, AlterConfigs],
            Resource::TransactionalId(_) => &[Write, Describe, TwoPhaseCommit],
            Resource::Cluster => {
                &[Create, Alter, Describe, ClusterAction, DescribeConfigs, AlterConfigs, IdempotentWrite]
            }
        }
    }
}

/// A client chooses the name, so it is escaped and cut short.
impl fmt::Display for Resource<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name();
        write!(f, "{:?}:{}", self.kind(), name[..name.floor_char_boundary(256)].escape_debug())
    }
}

impl Authorizer {
    pub fn is_super(&self, who: &Principal) -> bool {
        who.is_node() || self.super_users.contains(who.as_str())
    }

    pub fn allows(
        &self,
        access: &Access,
        (who, host): (&Principal, IpAddr),
        operation: Operation,
        resource: Resource<'_>,
    ) -> bool {
        if self.is_super(who) {
            return true;
        }
        let (kind, name) = (resource.kind(), resource.name());
        let prefixes = access.acl_prefixes_of(kind, name).map(|prefix| (kind, Pattern::Prefixed, prefix));
        let (mut is_allowed, mut is_mentioned) = (false, false);
        for pattern in [name, Acl::WILDCARD].map(|name| (kind, Pattern::Literal, name)).into_iter().chain(prefixes) {
            if access.acls_on(pattern, None).next().is_none() {
                continue;
            }
            is_mentioned = true;
            let acls = [who.as_str(), EVERY_USER].into_iter().flat_map(|who| access.acls_on(pattern, Some(who)));
            for acl in acls.filter(|acl| covers(acl, operation) && admits(&acl.host, host)) {
                match acl.permission {
                    Permission::Deny => return false,
                    Permission::Allow => is_allowed = true,
                }
            }
        }
        is_allowed || (self.allows_unmentioned && !is_mentioned)
    }

    /// Whether there is any topic, existing or not, to which `who` may write.
    pub fn allows_writing_somewhere(&self, access: &Access, (who, host): (&Principal, IpAddr)) -> bool {
        let grants = access.acls().take_while(|acl| acl.kind == ResourceKind::Topic).filter(|acl| {
            acl.permission == Permission::Allow
                && [who.as_str(), EVERY_USER].contains(&acl.principal.as_str())
                && covers(acl, Write)
        });
        // No topic has a NUL in its name, so only a wildcard or a shorter prefix can deny these.
        let mut examples = ["\0".to_owned()].into_iter().chain(grants.map(|acl| match acl.pattern {
            Pattern::Literal => acl.name.clone(),
            Pattern::Prefixed => format!("{}\0", acl.name),
        }));
        examples.any(|name| self.allows(access, (who, host), Write, Resource::Topic(&name)))
    }
}

/// Only a permission implies others: denying Read does not deny Describe.
fn covers(acl: &Acl, operation: Operation) -> bool {
    let is_implied = matches!(
        (acl.operation, operation),
        (Read | Write | Delete | Alter, Describe) | (AlterConfigs, DescribeConfigs)
    );
    acl.operation == All || acl.operation == operation || (is_implied && acl.permission == Permission::Allow)
}

/// `pattern` is a wildcard, an address, or a network as `10.0.0.0/8`.
fn admits(pattern: &str, host: IpAddr) -> bool {
    if pattern == Acl::WILDCARD {
        return true;
    }
    let (address, length) = pattern.split_once('/').map_or((pattern, None), |(at, length)| (at, Some(length)));
    let (shared, width) = match (address.parse().map(|ip: IpAddr| ip.to_canonical()), host.to_canonical()) {
        (Ok(IpAddr::V4(one)), IpAddr::V4(other)) => ((one.to_bits() ^ other.to_bits()).leading_zeros(), 32),
        (Ok(IpAddr::V6(one)), IpAddr::V6(other)) => ((one.to_bits() ^ other.to_bits()).leading_zeros(), 128),
        _ => return false,
    };
    length.map_or(Ok(width), str::parse).is_ok_and(|length| shared >= length)
}
