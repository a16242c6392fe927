//! A user's Secret. What it holds is kept for as long as it will do, whoever put it there.

use k8s_openapi::jiff::Timestamp;
use klamm_api::DynamicObject;
use serde_json::{Map, Value, json};

use super::certificate::with_certificate;
use super::connection::{self, connection};
use super::password::{password_source, with_password};
use super::spec::Login;
use super::{ClientsCa, Realm, WantedUser};
use crate::build::{Object, hash};
use crate::names::{MANAGED_BY, USER_MANAGER, key, mark};
use crate::observed::name;
use crate::secret::{self, Entries};
use crate::writes::is_current;
use crate::{ObjectKind, Problem, Reason, annotation, tenancy};

const STRIMZI: &str = "strimzi-user-operator";

const KEYS: &[&str] = &[
    key::CA_CERTIFICATE,
    key::JAAS,
    key::PASSWORD,
    key::USER_CERTIFICATE,
    key::USER_KEY,
    key::USER_STORE,
    key::USER_STORE_PASSWORD,
];

pub struct Credentials {
    /// To be made before the cluster hears of the credentials, or a pass that stops between the two would lose them.
    pub writes: Vec<SecretWrite>,
    pub proof: Proof,
    /// The note of an Event, if the writes replace a certificate.
    pub renewal: Option<String>,
}

/// What the user logs in with. It has no `Debug`.
pub enum Proof {
    None,
    Password(String),
    Certificate { starts: Timestamp, ends: Timestamp },
}

pub enum SecretWrite {
    Apply(Object),
    /// A JSON merge patch, for what an apply cannot remove because somebody else wrote it.
    Patch {
        name: String,
        patch: Value,
    },
    Delete {
        name: String,
        uid: String,
    },
}

/// `find` knows all of [`WantedUser::secrets`]. `clients_ca` is looked at only for a user who needs it.
pub fn credentials<'a>(
    realm: &Realm,
    user: &WantedUser,
    find: impl Fn(&str) -> Option<&'a DynamicObject>,
    clients_ca: &Result<ClientsCa, Problem>,
    now: Timestamp,
) -> Result<Credentials, Problem> {
    let is_own = |secret: &&DynamicObject| {
        secret.metadata.owner_references.iter().flatten().any(|owner| owner.uid == user.owner.uid)
    };
    let delete = |secret: &DynamicObject| SecretWrite::Delete {
        name: name(&secret.metadata).to_owned(),
        uid: secret.metadata.uid.clone().unwrap_or_default(),
    };
    let live = find(&user.secret);
    let former = user.former_secret.as_deref().and_then(&find).filter(is_own);
    if let Some(found) = live.filter(|live| user.has_secret() && !is_own(live)) {
        require_adoptable(user, found)?;
    }
    let stored = live.or(former);
    let mut content = match &user.login {
        Login::Other | Login::TlsExternal if user.has_secret() => {
            Content { entries: Entries::new(), seals: Vec::new(), proof: Proof::None, renewal: None }
        }
        Login::Other | Login::TlsExternal => {
            let writes = live.filter(is_own).into_iter().chain(former).map(delete).collect();
            return Ok(Credentials { writes, proof: Proof::None, renewal: None });
        }
        Login::Scram(None) => with_password(user, secret::text(stored, key::PASSWORD))?,
        Login::Scram(Some((source, key))) => {
            // Its own Secret is the one of the operator's that a user may name.
            let own = live.filter(|_| *source == user.secret);
            let password = secret::required(own.map_or_else(|| password_source(source, find(source)), Ok)?, key)?;
            let not_text = |_| Reason::InvalidSpec.because(format!("the password in Secret {source} is not UTF-8"));
            with_password(user, String::from_utf8(password).map_err(not_text)?)?
        }
        Login::Tls(lifetime) => {
            with_certificate(realm, (user, lifetime), stored, clients_ca.as_ref().map_err(Problem::clone)?, now)?
        }
    };
    if user.is_guest {
        let connection = connection(realm, user, stored)?;
        content.entries.extend(connection.entries);
        content.seals.extend(connection.seal.map(|seal| (mark::TRUST_STORE_SEAL, seal)));
    }

    let object = object(realm, user, &content);
    let mut writes = Vec::new();
    if !live.is_some_and(|live| is_current(&object, live)) {
        writes.push(SecretWrite::Apply(object));
    }
    writes.extend(live.and_then(|live| tidy(live, &content)));
    writes.extend(former.map(delete));
    Ok(Credentials { writes, proof: content.proof, renewal: content.renewal })
}

pub(super) struct Content {
    pub entries: Entries,
    /// Of the PKCS#12 stores, each with its annotation.
    pub seals: Vec<(&'static str, String)>,
    pub proof: Proof,
    pub renewal: Option<String>,
}

fn is_users_key(key: &str) -> bool {
    KEYS.contains(&key) || connection::is_key(key)
}

/// Otherwise naming a KafkaUser after any Secret would have the operator overwrite it, and later delete it.
fn require_adoptable(user: &WantedUser, found: &DynamicObject) -> Result<(), Problem> {
    secret::require_unowned(found, &user.owner.uid, &[USER_MANAGER, STRIMZI])?;
    let is_opaque = found.data["type"].as_str().is_none_or(|kind| kind == "Opaque");
    if !is_opaque || secret::keys(found).any(|key| !is_users_key(key)) {
        let message = format!("Secret {} exists, and holds something other than a user's credentials", user.secret);
        return Err(Reason::ResourceConflict.because(message));
    }
    Ok(())
}

fn object(realm: &Realm, user: &WantedUser, content: &Content) -> Object {
    let group = &realm.group;
    let mut labels = user.template.labels.clone().unwrap_or_default();
    labels.extend([
        (MANAGED_BY.to_owned(), USER_MANAGER.to_owned()),
        (group.key("cluster"), realm.names.cluster.clone()),
        (group.key("kind"), user.owner.kind.clone()),
    ]);
    labels.extend(user.is_guest.then(|| (group.key(tenancy::LABEL), realm.names.namespace.clone())));
    let mut annotations = user.template.annotations.clone().unwrap_or_default();
    // It would come back with every write, and ask for another.
    annotations.retain(|key, _| !key.ends_with(mark::FORCE_RENEW));
    annotations.extend(content.seals.iter().map(|(mark, seal)| (group.key(mark), seal.clone())));
    // Of the names only: a hash of the content would let a weak password be guessed from the metadata.
    let shape = json!([labels, annotations, Vec::from_iter(content.entries.keys())]);
    annotations.insert(group.key(mark::APPLIED), hash(&shape));
    let body = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": user.secret,
            "namespace": user.namespace,
            "labels": labels,
            "annotations": annotations,
            "ownerReferences": [user.owner],
        },
        "data": secret::encode(&content.entries),
    });
    Object { kind: ObjectKind::Secret, name: user.secret.clone(), body }
}

/// Removes the credentials of another type, and a request for renewal that has been met.
fn tidy(live: &DynamicObject, content: &Content) -> Option<SecretWrite> {
    let surplus = secret::keys(live).filter(|key| is_users_key(key) && !content.entries.contains_key(*key));
    let data: Map<String, Value> = surplus.map(|key| (key.to_owned(), Value::Null)).collect();
    let met =
        content.renewal.as_ref().map(|_| annotation::removal(&live.metadata, mark::FORCE_RENEW)).unwrap_or_default();
    (!data.is_empty() || !met.is_empty()).then(|| SecretWrite::Patch {
        name: name(&live.metadata).to_owned(),
        patch: json!({ "metadata": { "uid": live.metadata.uid, "annotations": met }, "data": data }),
    })
}
