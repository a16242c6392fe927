//! A user's Secret. What it holds is kept for as long as it will do, whoever put it there.

use std::num::NonZeroU32;

use k8s_openapi::jiff::Timestamp;
use klamm_api::DynamicObject;
use ring::{digest, pbkdf2};
use serde_json::{Map, Value, json};

use super::connection::{self, connection};
use super::spec::Login;
use super::{ClientsCa, Realm, WantedUser};
use crate::build::{Object, hash};
use crate::names::{MANAGED_BY, USER_MANAGER, key, mark};
use crate::observed::name;
use crate::pki::{Certificate, Identity, Subject, new_password, store, to_pem};
use crate::secret::{self, Entries};
use crate::security::Lifetime;
use crate::writes::is_current;
use crate::{ObjectKind, Problem, Reason, tenancy};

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

struct Content {
    entries: Entries,
    /// Of the PKCS#12 stores, each with its annotation.
    seals: Vec<(&'static str, String)>,
    proof: Proof,
    renewal: Option<String>,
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

/// The value is copied to where the user can read it, so a listener's key must never be taken for a password.
fn password_source<'a>(name: &str, found: Option<&'a DynamicObject>) -> Result<&'a DynamicObject, Problem> {
    let source = secret::referenced(name, found)?;
    if secret::keys(source).any(|key| secret::text(Some(source), key).contains("PRIVATE KEY-----")) {
        return Err(Reason::InvalidSpec.because(format!("Secret {name} holds a private key, and cannot be named")));
    }
    Ok(source)
}

fn with_password(user: &WantedUser, given: String) -> Result<Content, Problem> {
    let password = if given.is_empty() { new_password()? } else { given };
    let jaas = format!(
        r#"org.apache.kafka.common.security.scram.ScramLoginModule required username="{}" password="{}";"#,
        user.username,
        quoted(&password),
    );
    let entries = [(key::PASSWORD, password.clone()), (key::JAAS, jaas)];
    let entries = entries.into_iter().map(|(key, text)| (key.to_owned(), text.into_bytes())).collect();
    Ok(Content { entries, seals: Vec::new(), proof: Proof::Password(password), renewal: None })
}

/// As Java's `StreamTokenizer`, which reads JAAS lines, takes it between double quotes.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

fn with_certificate(
    realm: &Realm,
    (user, lifetime): (&WantedUser, &Lifetime),
    stored: Option<&DynamicObject>,
    ClientsCa { authority, is_loaded }: &ClientsCa,
    now: Timestamp,
) -> Result<Content, Problem> {
    let (mut key, mut chain) = (secret::text(stored, key::USER_KEY), secret::text(stored, key::USER_CERTIFICATE));
    let mut trust = secret::text(stored, key::CA_CERTIFICATE);
    let newest = &authority.signer.certificate;
    let identity = Identity::parse(&key, &chain).filter(|identity| identity.certificate.name == user.username);
    let is_renewed = |copy: &Certificate| copy.is_same_authority(newest) && copy != newest;
    let renewal = identity.as_ref().and_then(|Identity { certificate, .. }| match () {
        () if secret::is_asked(&realm.group, stored, mark::FORCE_RENEW) => Some("a renewal was asked for"),
        () if !certificate.is_issued_by(newest) => Some("the last one is not from the present clients CA"),
        () if lifetime.is_due(certificate, now) => Some("the last one was due for renewal"),
        () => Certificate::parse_all(&trust).iter().any(is_renewed).then_some("the clients CA was renewed"),
    });
    // Nothing is signed with a CA that the nodes have not loaded: they would refuse it, and it may be one that the
    // cluster's plan refuses because it is the cluster CA.
    let (identity, renewal) = match identity {
        Some(identity) if renewal.is_none() => {
            trust = to_pem(&authority.published);
            (identity, None)
        }
        Some(identity) if !is_loaded && now < identity.certificate.ends => (identity, None),
        _ if !is_loaded => {
            let message = format!("waiting for the nodes of Kafka {} to load the clients CA", realm.names.cluster);
            return Err(Reason::ClusterNotReady.because(message));
        }
        _ => {
            let common_name = user.username.trim_start_matches("CN=").to_owned();
            let subject = Subject { organization: None, common_name, hosts: Vec::new() };
            let identity = authority.signer.issue(&subject, now, lifetime.validity_days)?;
            (key, chain) = (identity.key.to_pem(), to_pem([&identity.certificate]));
            trust = to_pem(&authority.published);
            (identity, renewal)
        }
    };
    let store = secret::store(&realm.group, stored, (key::USER_STORE, key::USER_STORE_PASSWORD));
    let store = store::of_identity(store, &user.owner.name, &identity)?;
    let entries = [
        (key::CA_CERTIFICATE, trust.into_bytes()),
        (key::USER_CERTIFICATE, chain.into_bytes()),
        (key::USER_KEY, key.into_bytes()),
        (key::USER_STORE, store.content),
        (key::USER_STORE_PASSWORD, store.password.into_bytes()),
    ];
    let Certificate { starts, ends, .. } = identity.certificate;
    Ok(Content {
        entries: entries.into_iter().map(|(key, content)| (key.to_owned(), content)).collect(),
        seals: vec![(mark::STORE_SEAL, store.seal)],
        proof: Proof::Certificate { starts, ends },
        renewal: renewal.map(|cause| format!("the user has a new certificate, valid until {ends}: {cause}")),
    })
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
    let met = content.renewal.as_ref().map(|_| secret::without_annotation(live, mark::FORCE_RENEW)).unwrap_or_default();
    (!data.is_empty() || !met.is_empty()).then(|| SecretWrite::Patch {
        name: name(&live.metadata).to_owned(),
        patch: json!({ "metadata": { "uid": live.metadata.uid, "annotations": met }, "data": data }),
    })
}

/// The same for as long as the resource lasts, so that sending a password again changes nothing in the cluster.
pub fn salt(user: &WantedUser) -> Vec<u8> {
    digest::digest(&digest::SHA256, user.owner.uid.as_bytes()).as_ref().to_vec()
}

/// SCRAM's `SaltedPassword`, for SHA-512.
pub fn salted_password(password: &str, salt: &[u8], iterations: NonZeroU32) -> Vec<u8> {
    let mut salted = vec![0; digest::SHA512_OUTPUT_LEN];
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA512, iterations, salt, password.as_bytes(), &mut salted);
    salted
}
