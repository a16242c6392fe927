//! Users as the cluster has them. A pass reads all of them once, and changes many in each request.

use std::collections::{BTreeMap, BTreeSet};

use klamm_api::Group;
use klamm_client::{AclBinding, Admin, Error, Outcomes, ScramCredentialDeletion, ScramCredentialUpsertion};
use klamm_plan::Problem;
use klamm_plan::names::Names;
use klamm_plan::tenancy::Tenancy;
use klamm_plan::user::{self, Acl, Changes, Grant, LiveUsers};
use kube::api::DynamicObject;
use tracing::info;

use super::BATCH;
use crate::context::Context;
use crate::session::{Session, refused};

const USER: &str = "User:";
/// Well below what the controller takes in one request.
const MOST_CHANGES: usize = 1000;

pub(super) struct Users<'a> {
    group: &'a Group,
    names: &'a Names,
    session: Session<'a>,
    /// As they were before this pass changed any, or why they could not be read.
    live: Option<Result<LiveUsers, Problem>>,
    /// By username.
    failures: BTreeMap<String, Problem>,
}

impl<'a> Users<'a> {
    pub fn new(context: &'a Context, names: &'a Names) -> Users<'a> {
        Users {
            group: context.group(),
            names,
            session: Session::new(context, names),
            live: None,
            failures: BTreeMap::new(),
        }
    }

    /// Whether the cluster answers.
    pub async fn describe(&mut self) -> bool {
        if self.live.is_none() {
            self.live = Some(self.session.call(describe).await);
        }
        matches!(self.live, Some(Ok(_)))
    }

    /// `None` unless [`Users::describe`] has succeeded.
    pub fn live(&self) -> Option<&LiveUsers> {
        self.live.as_ref()?.as_ref().ok()
    }

    /// Whether the cluster has done all that this pass asked for the resource, under either of its names.
    pub fn outcome(&self, resource: &DynamicObject) -> Result<(), Problem> {
        let unread = self.live.as_ref().and_then(|live| live.as_ref().err());
        let failure =
            unread.or_else(|| user::usernames(self.group, resource).iter().find_map(|name| self.failures.get(name)));
        failure.cloned().map_or(Ok(()), Err)
    }

    /// Takes away every user that a resource has owned and that does not stay, and holds the others to what their
    /// namespaces are allowed. Gives whether that is complete.
    pub async fn review(&mut self, tenancy: &Tenancy, stays: impl Fn(&str) -> bool) -> bool {
        self.describe().await;
        let Some(Ok(live)) = &self.live else { return false };
        let (staying, leavers): (Vec<&str>, Vec<&str>) =
            user::owned(live).map(String::as_str).partition(|it| stays(it));
        let confinement = user::confinement(live, tenancy, &staying);
        let batches: Vec<Changes> = leavers.chunks(BATCH).map(|leavers| user::changes(live, &[], leavers)).collect();
        for changes in batches {
            changes
                .entries
                .iter()
                .for_each(|(name, _)| info!("{}: taking away the access of {USER}{name}", self.names));
            self.make(changes, Vec::new()).await;
        }
        if confinement != Changes::default() {
            self.make(confinement, Vec::new()).await;
            // The grants that follow must start from what these users have now.
            self.live = None;
        }
        self.failures.is_empty()
    }

    pub async fn grant(&mut self, grants: &[Grant<'_>], passwords: Vec<ScramCredentialUpsertion>) {
        if let Some(Ok(live)) = &self.live {
            self.make(user::changes(live, grants, &[]), passwords).await;
        }
    }

    async fn make(&mut self, changes: Changes, passwords: Vec<ScramCredentialUpsertion>) {
        self.send(changes.entries, register).await;
        // A request may name a user once, and a user has at most one credential for each mechanism.
        for mechanism in BTreeSet::from_iter(changes.scram_deletions.iter().map(|(_, mechanism)| *mechanism)) {
            let deletions = changes.scram_deletions.iter().filter(|(_, other)| *other == mechanism).cloned().collect();
            self.send(deletions, async |admin, items| {
                let deletions = items.into_iter().map(|(name, mechanism)| ScramCredentialDeletion { name, mechanism });
                admin.alter_scram_credentials(deletions.collect(), Vec::new()).await
            })
            .await;
        }
        self.send(changes.quotas, async |admin, items| admin.alter_user_quotas(&items).await).await;
        self.send(changes.new_acls, async |admin, items| admin.create_acls(bindings(items)).await).await;
        self.send(changes.old_acls, async |admin, items| admin.delete_acls(bindings(items)).await).await;
        let passwords = passwords.into_iter().map(|password| (password.name.clone(), password)).collect();
        self.send(passwords, async |admin, items| {
            admin.alter_scram_credentials(Vec::new(), items.into_iter().map(|(_, password)| password).collect()).await
        })
        .await;
        self.send(changes.exits, register).await;
    }

    /// Leaves out the users for whom an earlier step has failed: none gets a password without the ACLs that deny.
    async fn send<T: Clone>(
        &mut self,
        mut items: Vec<(String, T)>,
        request: impl AsyncFn(&mut Admin, Vec<(String, T)>) -> Result<Outcomes, Error>,
    ) {
        items.retain(|(name, _)| !self.failures.contains_key(name));
        for items in items.chunks(MOST_CHANGES) {
            let outcomes = self.session.call(async |admin| request(admin, items.to_vec()).await).await;
            for (place, (name, _)) in items.iter().enumerate() {
                let failure = match &outcomes {
                    Ok(outcomes) => outcomes[place].as_ref().err().map(refused),
                    Err(problem) => Some(problem.clone()),
                };
                self.failures.extend(failure.map(|failure| (name.clone(), failure)));
            }
        }
    }
}

async fn describe(admin: &mut Admin) -> Result<LiveUsers, Error> {
    let mut live = LiveUsers::new();
    for (principal, entry) in admin.revoke_certificates(Vec::new()).await? {
        let Some(name) = principal.strip_prefix(USER) else { continue };
        live.entry(name.to_owned()).or_default().registered = Some(entry);
    }
    for binding in admin.acls().await? {
        let Some(name) = binding.principal.strip_prefix(USER) else { continue };
        live.entry(name.to_owned()).or_default().acls.insert(Acl {
            resource_type: binding.resource_type,
            resource_name: binding.resource_name,
            pattern_type: binding.resource_pattern_type,
            host: binding.host,
            operation: binding.operation,
            permission_type: binding.permission_type,
        });
    }
    for (name, quotas) in admin.user_quotas().await? {
        live.entry(name).or_default().quotas = quotas;
    }
    for (name, mechanisms) in admin.scram_mechanisms().await? {
        live.entry(name).or_default().scram_mechanisms = mechanisms;
    }
    Ok(live)
}

async fn register(admin: &mut Admin, entries: Vec<(String, i64)>) -> Result<Outcomes, Error> {
    let outcomes = vec![Ok(()); entries.len()];
    admin
        .revoke_certificates(entries.into_iter().map(|(name, entry)| (format!("{USER}{name}"), entry)).collect())
        .await?;
    Ok(outcomes)
}

fn bindings(acls: Vec<(String, Acl)>) -> Vec<AclBinding> {
    let binding = |(name, acl): (String, Acl)| AclBinding {
        resource_type: acl.resource_type,
        resource_name: acl.resource_name,
        resource_pattern_type: acl.pattern_type,
        principal: format!("{USER}{name}"),
        host: acl.host,
        operation: acl.operation,
        permission_type: acl.permission_type,
    };
    acls.into_iter().map(binding).collect()
}
