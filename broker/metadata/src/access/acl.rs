//! ACLs, and finding those of a resource without visiting the others.

use super::{Access, coded};

coded!(Operation {
    All = 2,
    Read = 3,
    Write = 4,
    Create = 5,
    Delete = 6,
    Alter = 7,
    Describe = 8,
    ClusterAction = 9,
    DescribeConfigs = 10,
    AlterConfigs = 11,
    IdempotentWrite = 12,
    CreateTokens = 13,
    DescribeTokens = 14,
    TwoPhaseCommit = 15,
});
coded!(ResourceKind { Topic = 2, Group = 3, Cluster = 4, TransactionalId = 5, DelegationToken = 6, User = 7 });
coded!(Pattern { Literal = 3, Prefixed = 4 });
coded!(Permission { Deny = 2, Allow = 3 });

/// Sorted by its fields in this order, so the ACLs of a resource lie together, and in them those of a principal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Acl {
    pub kind: ResourceKind,
    pub pattern: Pattern,
    pub name: String,
    pub principal: String,
    pub host: String,
    pub operation: Operation,
    pub permission: Permission,
}

/// `None` matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AclFilter {
    pub kind: Option<ResourceKind>,
    pub pattern: Option<PatternFilter>,
    pub name: Option<String>,
    pub principal: Option<String>,
    pub host: Option<String>,
    pub operation: Option<Operation>,
    pub permission: Option<Permission>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatternFilter {
    Only(Pattern),
    /// Every ACL that applies to a resource of the name: literal, wildcard or prefixed.
    Applying,
}

impl Acl {
    pub const WILDCARD: &str = "*";
    /// The name of the one resource of its kind.
    pub const CLUSTER: &str = "kafka-cluster";

    fn applies_to(&self, name: &str) -> bool {
        match self.pattern {
            Pattern::Literal => self.name == name || self.name == Acl::WILDCARD,
            Pattern::Prefixed => name.starts_with(&self.name),
        }
    }

    fn resource(&self) -> (ResourceKind, Pattern, &str) {
        (self.kind, self.pattern, &self.name)
    }
}

impl AclFilter {
    pub fn matches(&self, acl: &Acl) -> bool {
        fn passes<T: PartialEq>(wanted: &Option<T>, value: &T) -> bool {
            wanted.as_ref().is_none_or(|wanted| wanted == value)
        }
        let has_resource = match self.pattern {
            Some(PatternFilter::Applying) => self.name.as_ref().is_none_or(|name| acl.applies_to(name)),
            Some(PatternFilter::Only(pattern)) => pattern == acl.pattern && passes(&self.name, &acl.name),
            None => passes(&self.name, &acl.name),
        };
        has_resource
            && passes(&self.kind, &acl.kind)
            && passes(&self.principal, &acl.principal)
            && passes(&self.host, &acl.host)
            && passes(&self.operation, &acl.operation)
            && passes(&self.permission, &acl.permission)
    }
}

impl Access {
    pub fn acls(&self) -> impl Iterator<Item = &Acl> {
        self.acls.iter().map(|(acl, ())| &**acl)
    }

    pub fn has_acl(&self, acl: &Acl) -> bool {
        self.acls.get(acl).is_some()
    }

    /// The ACLs with exactly this resource: those of one principal, or all.
    pub fn acls_on<'a>(
        &'a self,
        resource: (ResourceKind, Pattern, &'a str),
        principal: Option<&'a str>,
    ) -> impl Iterator<Item = &'a Acl> {
        let first = (resource, principal.unwrap_or_default());
        let (_, rest) = self.acls.split(|acl| (acl.resource(), acl.principal.as_str()) < first);
        rest.map(|(acl, ())| &**acl)
            .take_while(move |acl| acl.resource() == resource && principal.is_none_or(|it| it == acl.principal))
    }

    pub fn acls_matching<'a>(&'a self, filter: &'a AclFilter) -> impl Iterator<Item = &'a Acl> {
        let candidates: Box<dyn Iterator<Item = &Acl>> = match (filter.kind, filter.pattern, &filter.name) {
            (Some(kind), Some(PatternFilter::Only(pattern)), Some(name)) => {
                Box::new(self.acls_on((kind, pattern, name), filter.principal.as_deref()))
            }
            _ => Box::new(self.acls()),
        };
        candidates.filter(|acl| filter.matches(acl))
    }

    /// The prefixes of `name` that have ACLs, longest first.
    pub fn acl_prefixes_of<'a>(&'a self, kind: ResourceKind, name: &'a str) -> impl Iterator<Item = &'a str> {
        let mut rest = name;
        std::iter::from_fn(move || {
            while !rest.is_empty() {
                let (nearest, ()) = self.acls.split(|acl| acl.resource() <= (kind, Pattern::Prefixed, rest)).0?;
                if (nearest.kind, nearest.pattern) != (kind, Pattern::Prefixed) {
                    break;
                }
                // No longer prefix than what the two share can exist, or it would have been nearer.
                let shared = rest.bytes().zip(nearest.name.bytes()).take_while(|(a, b)| a == b).count();
                if shared == nearest.name.len() {
                    rest = &rest[..rest.floor_char_boundary(shared.saturating_sub(1))];
                    return Some(nearest.name.as_str());
                }
                rest = &rest[..rest.floor_char_boundary(shared)];
            }
            None
        })
    }
}
