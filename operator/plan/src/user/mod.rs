//! `KafkaUser`s. [`triage`] decides from a resource alone, [`credentials`] from its Secrets, and [`changes`] from what
//! the cluster holds for all users at once.

mod access;
mod certificate;
mod connection;
mod credentials;
mod limits;
mod password;
mod rules;
mod spec;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{DynamicObject, Group, KafkaSpec, KafkaUserStatus, spec_of, status_of};

pub use access::{Acl, Changes, Grant, Held, LiveUsers, admission, changes, confinement, owned};
pub use credentials::{Credentials, Proof, SecretWrite, credentials};
pub use password::{salt, salted_password};
pub use spec::WantedUser;
pub(crate) use spec::quotas;

use crate::names::{MANAGED_BY, Names, USER_MANAGER, mark};
use crate::observed::name;
use crate::security::{Authority, Role, Security, secret_prefix};
use crate::status::{State, conditions, is_ready};
use crate::tenancy::{Standing, Tenancy, cluster_of, namespace_of, not_found};
use crate::{Problem, Reason, finalizer};

pub const FINALIZER: &str = "user-operator";

/// What the users of one cluster depend on.
pub struct Realm {
    group: Group,
    names: Names,
    security: Security,
    secret_prefix: String,
    doors: Vec<connection::Door>,
    /// Whether the nodes run the spec that the rest was read from.
    is_ready: bool,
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
    /// Its namespace is not allowed: take its access away, then remove the finalizer and report.
    Expel(Problem),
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
            doors: connection::doors(&spec, kafka),
            is_ready: is_ready(kafka),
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

/// `cluster` is `None` if it does not exist.
pub fn triage(group: &Group, resource: &DynamicObject, cluster: Option<(&Tenancy, &Result<Realm, Problem>)>) -> Task {
    let metadata = &resource.metadata;
    let (tenancy, realm) = match (cluster, metadata.deletion_timestamp.is_some()) {
        // With the cluster gone, waiting for it would leave the namespace Terminating for ever.
        (None, true) => return Task::Release,
        (Some(_), true) => return Task::Withdraw,
        (None, false) => return Task::Detach(State::NotReady(not_found(group, metadata))),
        (Some(cluster), false) => cluster,
    };
    // Before the pause, by which a namespace could otherwise hold on to what was taken from it.
    let allowance = match tenancy.standing_of_users(namespace_of(metadata)) {
        Standing::Home => None,
        Standing::Guest(allowance) => Some(allowance),
        Standing::Stranger(problem) => return Task::Expel(problem),
    };
    if group.is_paused(metadata) {
        return Task::Report(State::Paused);
    }
    let wanted = || {
        allowance.map_or(Ok(()), |allowance| allowance.check())?;
        WantedUser::of(realm.as_ref().map_err(Problem::clone)?, allowance, resource)
    };
    wanted().map_or_else(|problem| Task::Report(State::NotReady(problem)), |wanted| Task::Sync(Box::new(wanted)))
}

impl Task {
    /// The users in the cluster that must not be taken away. A resource that is paused or refused keeps whichever
    /// it had.
    pub fn keeps(&self, group: &Group, resource: &DynamicObject) -> Vec<String> {
        match self {
            Task::Sync(wanted) => vec![wanted.username.clone()],
            Task::Report(_) | Task::Detach(_) => usernames(group, resource).into(),
            Task::Withdraw | Task::Release | Task::Expel(_) => Vec::new(),
        }
    }
}

/// Both names by which a cluster can know the resource's user. Those from another namespace start with that. No name of
/// a resource or a namespace holds `=` or `/`, so no resource has another's.
pub fn usernames(group: &Group, resource: &DynamicObject) -> [String; 2] {
    let metadata = &resource.metadata;
    let (namespace, name) = (namespace_of(metadata), name(metadata));
    let is_guest = cluster_of(group, metadata).namespace != namespace;
    let name = if is_guest { format!("{namespace}/{name}") } else { name.to_owned() };
    let subject = format!("CN={name}");
    [name, subject]
}

/// The namespace in one of [`usernames`], if it has one.
pub fn guest_namespace(username: &str) -> Option<&str> {
    username.trim_start_matches("CN=").split_once('/').map(|(namespace, _)| namespace)
}

/// Whether only a change in a Secret or in the cluster could leave anything to do.
pub fn is_settled(group: &Group, resource: &DynamicObject) -> bool {
    is_ready(resource) && finalizer::patch(group, resource, FINALIZER, true).is_none()
}

/// For a user whose access has been taken away. Its Secret stays, and works again if the namespace is allowed again.
pub fn status_when_expelled(resource: &DynamicObject, state: &State, now: Timestamp) -> KafkaUserStatus {
    KafkaUserStatus { username: None, ..status(resource, state, None, now) }
}

/// Without `synced`, the names stay as they were.
pub fn status(resource: &DynamicObject, state: &State, synced: Option<&WantedUser>, now: Timestamp) -> KafkaUserStatus {
    let mut status: KafkaUserStatus = status_of(resource);
    status.conditions = Some(conditions(resource, state, &[], now));
    status.observed_generation = resource.metadata.generation;
    if let Some(synced) = synced {
        status.username = Some(synced.username.clone());
        status.secret = synced.has_secret().then(|| synced.secret.clone());
    }
    status
}
