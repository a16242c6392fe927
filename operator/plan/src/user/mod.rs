//! `KafkaUser`s. [`triage`] decides from a resource alone, [`credentials`] from its Secrets, and [`changes`] from what
//! the cluster holds for all users at once.

mod access;
mod credentials;
mod spec;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{DynamicObject, Group, KafkaSpec, KafkaUserStatus, spec_of, status_of};

pub use access::{Acl, Changes, Grant, Held, LiveUsers, changes, owned};
pub use credentials::{Credentials, Proof, SecretWrite, credentials, salt, salted_password};
pub use spec::WantedUser;

use crate::names::{MANAGED_BY, Names, USER_MANAGER, mark};
use crate::observed::name;
use crate::security::{Authority, Role, Security, secret_prefix};
use crate::status::{State, cluster_not_found, conditions, ready_condition};
use crate::{Problem, Reason, finalizer};

pub const FINALIZER: &str = "user-operator";

/// What the users of one cluster depend on.
pub struct Realm {
    group: Group,
    names: Names,
    security: Security,
    secret_prefix: String,
}

/// The clients CA, and whether the nodes are ready for certificates from it.
pub struct ClientsCa {
    authority: Authority,
    is_loaded: bool,
}

pub enum Task {
    /// Make the Secret and the cluster match.
    Sync(Box<WantedUser>),
    /// The resource is being deleted: take its access away, then remove the finalizer.
    Withdraw,
    /// The resource is being deleted, and there is no cluster to ask: remove the finalizer.
    Release,
    /// Remove the finalizer, and report.
    Detach(State),
    /// Only report.
    Report(State),
}

impl Realm {
    pub fn of(group: &Group, names: &Names, kafka: &DynamicObject) -> Result<Realm, Problem> {
        let invalid = |cause: String| {
            Reason::ClusterNotReady
                .because(format!("waiting for Kafka {}, whose spec is refused: {cause}", names.cluster))
        };
        let spec: KafkaSpec = spec_of(kafka).map_err(|error| invalid(error.to_string()))?;
        let (security, _) = Security::of(&spec).map_err(|problem| invalid(problem.message))?;
        Ok(Realm {
            group: group.clone(),
            names: names.clone(),
            security,
            secret_prefix: secret_prefix(&spec).to_owned(),
        })
    }

    /// The Secrets, in the cluster's namespace, that [`Realm::clients_ca`] needs.
    pub fn secrets(&self) -> [String; 3] {
        let names = &self.names;
        [Role::Clients.key_secret(names), Role::Clients.certificate_secret(names), names.operator_secret()]
    }

    pub fn clients_ca<'a>(
        &self,
        find: impl Fn(&str) -> Option<&'a DynamicObject>,
        now: Timestamp,
    ) -> Result<ClientsCa, Problem> {
        let operator = find(&self.names.operator_secret());
        let loaded = operator.and_then(|secret| self.group.annotation(&secret.metadata, mark::CLIENTS_CA_LOADED));
        let authority = Authority::stored(Role::Clients, (&self.names, &self.security), find, now);
        let authority = authority.map_err(|problem| Reason::ClusterNotReady.because(problem.message))?;
        Ok(ClientsCa { is_loaded: loaded == Some(&authority.signer.certificate.authority_id()), authority })
    }

    /// Selects the Secrets that were made for the cluster's users.
    pub fn selector(&self) -> String {
        format!("{MANAGED_BY}={USER_MANAGER},{}={}", self.group.key("cluster"), self.names.cluster)
    }
}

/// `realm` is `None` if the cluster does not exist.
pub fn triage(group: &Group, resource: &DynamicObject, realm: Option<&Result<Realm, Problem>>) -> Task {
    let metadata = &resource.metadata;
    match (realm, metadata.deletion_timestamp.is_some()) {
        // With the cluster gone, waiting for it would leave the namespace Terminating for ever.
        (None, true) => Task::Release,
        (Some(_), true) => Task::Withdraw,
        (None, false) => {
            Task::Detach(State::NotReady(cluster_not_found(group, group.cluster_of(metadata).unwrap_or_default())))
        }
        (Some(_), false) if group.is_paused(metadata) => Task::Report(State::Paused),
        (Some(realm), false) => {
            match realm.as_ref().map_err(Problem::clone).and_then(|realm| WantedUser::of(realm, resource)) {
                Ok(wanted) => Task::Sync(Box::new(wanted)),
                Err(problem) => Task::Report(State::NotReady(problem)),
            }
        }
    }
}

impl Task {
    /// The users in the cluster that must not be taken away. A resource that is paused or refused keeps whichever
    /// it had.
    pub fn keeps(&self, resource: &DynamicObject) -> Vec<String> {
        match self {
            Task::Sync(wanted) => vec![wanted.username.clone()],
            Task::Report(_) | Task::Detach(_) => usernames(resource).into(),
            Task::Withdraw | Task::Release => Vec::new(),
        }
    }
}

/// Both names by which a cluster can know the resource's user. No resource's name holds `=`, so none has another's.
pub fn usernames(resource: &DynamicObject) -> [String; 2] {
    let name = name(&resource.metadata);
    [name.to_owned(), format!("CN={name}")]
}

/// Whether only a change in a Secret or in the cluster could leave anything to do.
pub fn is_settled(group: &Group, resource: &DynamicObject) -> bool {
    let status: KafkaUserStatus = status_of(resource);
    status.observed_generation == resource.metadata.generation
        && ready_condition(&status.conditions).is_some_and(|ready| ready.status == "True")
        && finalizer::patch(group, resource, FINALIZER, true).is_none()
}

/// Without `synced`, the names stay as they were.
pub fn status(resource: &DynamicObject, state: &State, synced: Option<&WantedUser>, now: Timestamp) -> KafkaUserStatus {
    let mut status: KafkaUserStatus = status_of(resource);
    status.conditions = Some(conditions(state, &[], &status.conditions, now));
    status.observed_generation = resource.metadata.generation;
    if let Some(synced) = synced {
        status.username = Some(synced.username.clone());
        status.secret = synced.has_secret().then(|| synced.secret.clone());
    }
    status
}
