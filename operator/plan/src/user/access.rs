//! The difference between what the cluster holds for its users and what their resources grant.
//!
//! The cluster's list of revocations doubles as the register of the users that resources own. A user is entered
//! before it is given anything. One that is entered and that no resource keeps is taken away, however its resource
//! went, and one that was never entered is never touched.

use std::collections::{BTreeMap, BTreeSet};

use super::spec::Login;
use super::{Proof, WantedUser, guest_namespace, limits};
use crate::tenancy::{Standing, Tenancy};
use crate::{Problem, Reason};

/// Entries of the register, each the time in milliseconds before which a user's certificates are refused.
const ABSENT: i64 = 0;
const NOTHING_REVOKED: i64 = 1;
const ALL_REVOKED: i64 = i64::MAX;

const SCRAM_SHA_512: i8 = 2;

/// The numbers of Kafka's protocol for the parts of an ACL.
pub(super) mod code {
    pub const TOPIC: i8 = 2;
    pub const GROUP: i8 = 3;
    pub const CLUSTER: i8 = 4;
    pub const TRANSACTIONAL_ID: i8 = 5;

    pub const LITERAL: i8 = 3;
    pub const PREFIXED: i8 = 4;

    pub const ALL: i8 = 2;
    pub const READ: i8 = 3;
    pub const WRITE: i8 = 4;
    pub const CREATE: i8 = 5;
    pub const DELETE: i8 = 6;
    pub const ALTER: i8 = 7;
    pub const DESCRIBE: i8 = 8;
    pub const CLUSTER_ACTION: i8 = 9;
    pub const DESCRIBE_CONFIGS: i8 = 10;
    pub const ALTER_CONFIGS: i8 = 11;
    pub const IDEMPOTENT_WRITE: i8 = 12;

    pub const DENY: i8 = 2;
    pub const ALLOW: i8 = 3;
}

/// In the numbers of Kafka's protocol, since the cluster may hold kinds that no resource can name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Acl {
    pub resource_type: i8,
    pub resource_name: String,
    pub pattern_type: i8,
    pub host: String,
    pub operation: i8,
    pub permission_type: i8,
}

/// By username.
pub type LiveUsers = BTreeMap<String, Held>;

/// What the cluster holds for one user.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Held {
    pub registered: Option<i64>,
    pub acls: BTreeSet<Acl>,
    pub quotas: BTreeMap<String, f64>,
    pub scram_mechanisms: BTreeSet<i8>,
}

pub struct Grant<'a> {
    pub user: &'a WantedUser,
    /// `None` if its Secret could not be brought up to date.
    pub proof: Option<&'a Proof>,
}

/// Each with its username, to be made in this order. New ACLs come before old ones go, so that a client whose rule
/// is rewritten is refused nothing in between.
#[derive(Debug, Default, PartialEq)]
pub struct Changes {
    pub entries: Vec<(String, i64)>,
    pub scram_deletions: Vec<(String, i8)>,
    /// `None` removes a quota.
    pub quotas: Vec<(String, BTreeMap<String, Option<f64>>)>,
    pub new_acls: Vec<(String, Acl)>,
    pub old_acls: Vec<(String, Acl)>,
    /// Entries that go once all else has. Those of certificates stay, or the certificates would work again.
    pub exits: Vec<(String, i64)>,
}

/// The users that are in the register.
pub fn owned(live: &LiveUsers) -> impl Iterator<Item = &String> {
    live.iter().filter(|(_, held)| held.registered.is_some()).map(|(username, _)| username)
}

/// Until the roll that brings `authorization` is over, some brokers let every user do everything, so one from another
/// namespace gets its first credentials only from a ready cluster. Its status cannot tell which are its first, since it
/// may have been written for another cluster.
pub fn admission(user: &WantedUser, live: Option<&LiveUsers>) -> Result<(), Problem> {
    let entry = live.and_then(|live| live.get(&user.username)?.registered);
    if user.is_guest && !user.is_cluster_ready && entry.is_none_or(|entry| entry == ALL_REVOKED) {
        return Err(Reason::ClusterNotReady.because("waiting for the Kafka to be ready"));
    }
    Ok(())
}

/// Passwords are not among the changes: the cluster does not tell which it holds.
pub fn changes(live: &LiveUsers, grants: &[Grant], withdrawn: &[&str]) -> Changes {
    let (mut changes, nothing) = (Changes::default(), Held::default());
    for Grant { user, proof } in grants {
        let held = live.get(&user.username).unwrap_or(&nothing);
        let (acls, quotas) = (user.acls.clone(), user.quotas.clone());
        let Some(proof) = proof else {
            // What it logged in with before still works, so an ACL that is taken away must not wait for the Secret.
            if held.registered.is_some_and(|entry| entry != ALL_REVOKED) {
                changes.add(&user.username, held, &Held { acls, quotas, ..held.clone() });
            }
            continue;
        };
        let registered = match (held.registered, proof) {
            // Under a name that was revoked, the certificates of the earlier user stay revoked.
            (Some(before), Proof::Certificate { starts, .. }) => {
                before.min(starts.as_millisecond().max(NOTHING_REVOKED))
            }
            // The operator never sees such a user's certificates, so the resource's own age must tell old from new.
            (Some(ALL_REVOKED), _) if matches!(user.login, Login::TlsExternal) => {
                user.created.as_millisecond().max(NOTHING_REVOKED)
            }
            (None | Some(ALL_REVOKED), _) => NOTHING_REVOKED,
            (Some(before), _) => before,
        };
        let scram_mechanisms = matches!(user.login, Login::Scram(_)).then_some(SCRAM_SHA_512).into_iter().collect();
        changes.add(&user.username, held, &Held { registered: Some(registered), acls, quotas, scram_mechanisms });
    }
    for username in withdrawn {
        let Some(held) = live.get(*username).filter(|held| held.registered.is_some()) else { continue };
        changes.add(username, held, &Held { registered: Some(ALL_REVOKED), ..Held::default() });
        changes.exits.extend((!username.starts_with("CN=")).then(|| (username.to_string(), ABSENT)));
    }
    changes
}

/// Takes from the users of other namespaces what those are no longer allowed. It does not go by their resources, since
/// one that is paused, refused, or asks for something that the cluster rejects would otherwise keep what it had.
pub fn confinement(live: &LiveUsers, tenancy: &Tenancy, usernames: &[&str]) -> Changes {
    let mut changes = Changes::default();
    for username in usernames {
        if let Some(held) = live.get(*username).filter(|held| held.registered.is_some_and(|it| it != ALL_REVOKED))
            && let Some(Standing::Guest(allowance)) = guest_namespace(username).map(|it| tenancy.standing(it))
        {
            changes.add(username, held, &limits::confine(allowance, held));
        }
    }
    changes
}

impl Changes {
    fn add(&mut self, username: &str, held: &Held, wanted: &Held) {
        fn named<'a, T: Clone + 'a>(username: &str, items: impl Iterator<Item = &'a T>) -> Vec<(String, T)> {
            items.map(|item| (username.to_owned(), item.clone())).collect()
        }
        self.entries.extend(named(username, wanted.registered.iter().filter(|_| held.registered != wanted.registered)));
        self.scram_deletions.extend(named(username, held.scram_mechanisms.difference(&wanted.scram_mechanisms)));
        self.new_acls.extend(named(username, wanted.acls.difference(&held.acls)));
        self.old_acls.extend(named(username, held.acls.difference(&wanted.acls)));
        let differs = |key: &&String| held.quotas.get(*key) != wanted.quotas.get(*key);
        let keys = held.quotas.keys().chain(wanted.quotas.keys()).filter(differs);
        let quotas: BTreeMap<_, _> = keys.map(|key| (key.clone(), wanted.quotas.get(key).copied())).collect();
        self.quotas.extend((!quotas.is_empty()).then(|| (username.to_owned(), quotas)));
    }
}
