//! Who may connect, what they may do, and how fast: ACLs, SCRAM credentials, revocations and quotas.

mod acl;
mod quota;
mod scram;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use acl::{Acl, AclFilter, Operation, Pattern, PatternFilter, Permission, ResourceKind};
pub use quota::{QuotaChange, QuotaEntity, QuotaKind, Quotas, Rate, Who};
pub use scram::{Hidden, ScramChange, ScramCredential, ScramMechanism, ScramUser};

use klamm_types::Timestamp;

use crate::shared_map::SharedMap;

/// An image keeps the same `Arc` of this until some of it changes, so what is derived from it can be cached.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Access {
    acls: SharedMap<Arc<Acl>, ()>,
    users: SharedMap<Arc<str>, Arc<ScramUser>>,
    revocations: SharedMap<Arc<str>, Timestamp>,
    quotas: SharedMap<Arc<QuotaEntity>, Quotas>,
    decoy_key: Hidden,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AccessRecord {
    AclAdded(Acl),
    AclRemoved(Acl),
    UserChanged { name: String, user: Option<ScramUser> },
    RevocationChanged { principal: String, issued_before: Option<Timestamp> },
    QuotasChanged { entity: QuotaEntity, quotas: Quotas },
    DecoyKeyChosen(Hidden),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AccessRequest {
    /// `Each`.
    CreateAcls(Vec<Acl>),
    /// `AclsDeleted`.
    DeleteAcls(Vec<AclFilter>),
    /// `Each`.
    AlterScram(Vec<ScramChange>),
    /// By principal. A time that is not after 0 lifts the revocation. `Done`.
    Revoke(BTreeMap<String, Timestamp>),
    /// `Each`.
    AlterQuotas { changes: Vec<QuotaChange>, validate_only: bool },
}

impl AccessRequest {
    pub(crate) fn is_repeatable(&self) -> bool {
        match self {
            AccessRequest::CreateAcls(_) | AccessRequest::Revoke(_) | AccessRequest::AlterQuotas { .. } => true,
            AccessRequest::AlterScram(changes) => changes.iter().all(|change| change.remove.is_empty()),
            AccessRequest::DeleteAcls(_) => false,
        }
    }
}

impl Access {
    pub fn scram_user(&self, name: &str) -> Option<&ScramUser> {
        self.users.get(name).map(|user| &**user)
    }

    /// The users from `name` on, by name.
    pub fn scram_users_from(&self, name: &str) -> impl Iterator<Item = (&str, &ScramUser)> {
        self.users.split(|other| **other < *name).1.map(|(name, user)| (&**name, &**user))
    }

    /// From this, every node makes up the same salt for a name that no user has. Empty until there is a user.
    pub fn decoy_key(&self) -> &[u8] {
        &self.decoy_key.0
    }

    /// The principal's certificates are refused if they became valid before this time.
    pub fn revoked_before(&self, principal: &str) -> Option<Timestamp> {
        self.revocations.get(principal).copied()
    }

    pub fn revocations(&self) -> impl Iterator<Item = (&str, Timestamp)> {
        self.revocations.iter().map(|(principal, time)| (&**principal, *time))
    }

    pub fn quotas_of(&self, entity: &QuotaEntity) -> Option<&Quotas> {
        self.quotas.get(entity)
    }

    pub fn quotas(&self) -> impl Iterator<Item = (&QuotaEntity, &Quotas)> {
        self.quotas.iter().map(|(entity, quotas)| (&**entity, quotas))
    }

    pub fn apply(&mut self, record: &AccessRecord) {
        match record {
            AccessRecord::AclAdded(acl) => self.acls.insert(Arc::new(acl.clone()), ()),
            AccessRecord::AclRemoved(acl) => _ = self.acls.remove(acl),
            AccessRecord::UserChanged { name, user } => match user {
                Some(user) => self.users.insert(name.as_str().into(), Arc::new(user.clone())),
                None => _ = self.users.remove(name.as_str()),
            },
            AccessRecord::RevocationChanged { principal, issued_before } => match issued_before {
                Some(time) => self.revocations.insert(principal.as_str().into(), *time),
                None => _ = self.revocations.remove(principal.as_str()),
            },
            AccessRecord::QuotasChanged { entity, quotas } if quotas.is_empty() => _ = self.quotas.remove(entity),
            AccessRecord::QuotasChanged { entity, quotas } => {
                self.quotas.insert(Arc::new(entity.clone()), quotas.clone());
            }
            AccessRecord::DecoyKeyChosen(key) => self.decoy_key = key.clone(),
        }
    }

    /// The records that build this from nothing.
    pub(crate) fn records(&self) -> impl Iterator<Item = AccessRecord> {
        let key = (!self.decoy_key.0.is_empty()).then(|| AccessRecord::DecoyKeyChosen(self.decoy_key.clone()));
        let users = self
            .scram_users_from("")
            .map(|(name, user)| AccessRecord::UserChanged { name: name.to_owned(), user: Some(user.clone()) });
        let revocations = self.revocations().map(|(principal, time)| AccessRecord::RevocationChanged {
            principal: principal.to_owned(),
            issued_before: Some(time),
        });
        let quotas = self
            .quotas()
            .map(|(entity, quotas)| AccessRecord::QuotasChanged { entity: entity.clone(), quotas: quotas.clone() });
        self.acls().cloned().map(AccessRecord::AclAdded).chain(key).chain(users).chain(revocations).chain(quotas)
    }
}

/// An enum with Kafka's number for each variant. The numbers are stored.
macro_rules! coded {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $code:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name {
            $($variant = $code),*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];

            pub fn from_code(code: i8) -> Option<$name> {
                $name::ALL.iter().copied().find(|known| *known as i8 == code)
            }
        }
    };
}

use coded;
