//! The credentials of a user who logs in with a certificate from the clients CA.

use k8s_openapi::jiff::Timestamp;
use klamm_api::DynamicObject;

use super::credentials::Content;
use super::{ClientsCa, Proof, Realm, WantedUser};
use crate::names::{key, mark};
use crate::pki::{Certificate, Identity, Subject, store, to_pem};
use crate::security::Lifetime;
use crate::{Problem, Reason, secret};

pub(super) fn with_certificate(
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
