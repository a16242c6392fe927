//! Certificates from Secrets that the listeners name. They are copied beside the nodes' own, so that a change
//! reaches the nodes in the same way, and a bad one never does.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{SecretKeyPair, TrustedCertificates};

use super::listeners::Authentication;
use crate::model::Cluster;
use crate::names::key;
use crate::pki::{Certificate, Key, completed, to_pem};
use crate::secret::{self, Entries};
use crate::{Observed, Problem, Reason, Warning, WarningReason};

#[derive(Default)]
pub(super) struct Supplied {
    pub entries: Entries,
    /// By listener: its certificate and chain, up to the root if its Secret has that, in PEM.
    pub trust: BTreeMap<String, String>,
    /// When the first of the listeners' certificates ends.
    pub ends: Option<Timestamp>,
}

pub(super) fn key_store(listener: &str) -> String {
    format!("listener-{listener}.pem")
}

pub(super) fn is_key_store(file: &str) -> bool {
    file.starts_with("listener-")
}

pub(super) fn oauth_trust_store(listener: &str) -> String {
    format!("oauth-{listener}.crt")
}

pub(super) fn files(
    cluster: &Cluster,
    observed: &Observed,
    now: Timestamp,
    warnings: &mut Vec<Warning>,
) -> Result<Supplied, Problem> {
    let mut supplied = Supplied::default();
    let mut faults = Vec::new();
    for (listener, own) in &cluster.security.listeners {
        // A Secret that breaks under a running cluster must not also stop the renewal of all other certificates.
        let mut add = |file: String, read: Result<String, Problem>| {
            let content = read.or_else(|Problem { reason, message }| {
                let message = format!("listener {listener}: {message}");
                let copies = cluster.pools.iter().map(|pool| observed.secret(&cluster.names.node_secret(&pool.name)));
                let copy = copies.map(|nodes| secret::text(nodes, &file)).find(|copy| !copy.is_empty());
                faults.push(format!("{message}, so the last good copy stays in use"));
                copy.ok_or(Problem { reason, message })
            })?;
            supplied.entries.insert(file, content.clone().into_bytes());
            Ok::<_, Problem>(content)
        };
        if let Some(Authentication::OAuth(oauth)) = &own.authentication
            && !oauth.trusted.is_empty()
        {
            add(oauth_trust_store(listener), oauth.trusted.iter().map(|source| trusted(source, observed)).collect())?;
        }
        let Some(source) = &own.certificate else { continue };
        let chain = Certificate::parse_all(&add(key_store(listener), identity(source, observed))?);
        let ends = chain.first().map(|certificate| certificate.ends);
        if let Some(ends) = ends.filter(|ends| *ends <= now) {
            faults.push(format!("listener {listener}: its certificate expired at {ends}"));
        }
        supplied.ends = supplied.ends.into_iter().chain(ends).min();
        // OpenSSL trusts no chain without its root, which cert-manager keeps apart, under `ca.crt`.
        let name = &source.secret_name;
        let roots = secret::text(secret::referenced(name, observed.secret(name)).ok(), key::CA_CERTIFICATE);
        if let Err(damage) = Certificate::parse_each(&roots) {
            faults.push(format!("listener {listener}: {} in Secret {name} {damage}", key::CA_CERTIFICATE));
        }
        supplied.trust.insert(listener.clone(), to_pem(&completed(chain, Certificate::parse_all(&roots))));
    }
    warnings.extend(WarningReason::ListenerCertificate.about("these need your attention", &faults));
    Ok(supplied)
}

/// One file, so that a node can never load a new key with an old certificate.
pub(super) fn identity(source: &SecretKeyPair, observed: &Observed) -> Result<String, Problem> {
    let secret = secret::referenced(&source.secret_name, observed.secret(&source.secret_name))?;
    let text = |key| secret::required(secret, key).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let unusable = |key: &str, problem: &str| {
        Reason::InvalidCertificate.because(format!("{key} in Secret {} {problem}", source.secret_name))
    };
    let key = Key::parse(&text(&source.key)?).map_err(|problem| unusable(&source.key, problem))?;
    let chain = Certificate::parse_each(&text(&source.certificate)?);
    let chain = chain.map_err(|problem| unusable(&source.certificate, &problem))?;
    if !chain.first().is_some_and(|certificate| certificate.certifies(&key)) {
        return Err(unusable(&source.certificate, &format!("does not begin with a certificate for {}", source.key)));
    }
    Ok(key.to_pem() + &to_pem(&chain))
}

fn trusted(source: &TrustedCertificates, observed: &Observed) -> Result<String, Problem> {
    let secret = secret::referenced(&source.secret_name, observed.secret(&source.secret_name))?;
    let wanted = source.certificate.as_ref().or(source.pattern.as_ref()).map_or("", String::as_str);
    let mut keys: Vec<&str> = secret::keys(secret).filter(|key| matches(wanted, key)).collect();
    keys.sort_unstable();
    let mut found = Vec::new();
    for key in keys {
        found.extend(Certificate::parse_each(&secret::text(Some(secret), key)).map_err(|problem| {
            Reason::InvalidCertificate.because(format!("{key} in Secret {} {problem}", source.secret_name))
        })?);
    }
    if found.is_empty() {
        let message = format!("Secret {} has no certificate under {wanted}", source.secret_name);
        return Err(Reason::InvalidCertificate.because(message));
    }
    Ok(to_pem(&found))
}

fn matches(pattern: &str, key: &str) -> bool {
    let parts: Vec<&str> = pattern.split('*').collect();
    let [first, between @ .., last] = &parts[..] else { return pattern == key };
    let inner = key.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner.and_then(|inner| between.iter().try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
