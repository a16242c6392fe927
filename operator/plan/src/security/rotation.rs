//! How far a change of certificates has come. A new key for the cluster CA takes three steps: every node trusts both
//! CAs, every node gets a certificate from the new one, and the old one is dropped.
//!
//! No step is recorded. Each follows from what the Secrets hold, and from the nodes saying that they have loaded it.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{DynamicObject, Group};
use serde_json::json;

use super::{Authority, nodes};
use crate::model::{Cluster, NodeId};
use crate::names::{key, mark};
use crate::observed::name;
use crate::pki::{Certificate, sha256};
use crate::secret::{self, Entries};
use crate::{Observed, Write};

/// How often a pod whose files are behind is touched again.
const REMINDER_SECONDS: i64 = 10;

/// What each node that was asked has loaded, or why it gave no answer.
pub type Loaded = BTreeMap<NodeId, Result<Vec<LoadedFile>, String>>;

#[derive(Clone, Debug)]
pub struct LoadedFile {
    pub path: String,
    /// Of the content in use, in hex.
    pub sha256: String,
    /// Why newer content is not.
    pub problem: Option<String>,
}

/// Whether there is anything to ask the nodes about.
pub fn is_rotating(group: &Group, observed: &Observed) -> bool {
    mark_of(group, observed, mark::ROTATION).is_some()
}

pub(super) struct Rotation<'a> {
    group: &'a Group,
    cluster: &'a Cluster,
    observed: &'a Observed,
    /// The cluster CA's predecessors that are still needed.
    pub retired: Vec<Certificate>,
    step: Step,
    /// The nodes that have not confirmed what their Secret holds now.
    behind: Vec<(NodeId, Lag)>,
}

/// What this pass does about the cluster CA's predecessors.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    None,
    AwaitTrust,
    Reissue,
    AwaitCertificates,
    Drop,
}

enum Lag {
    /// The kubelet has yet to refresh the files.
    Stale,
    Silent,
    Failed(String),
}

pub(super) struct Progress {
    pub waiting: Option<String>,
    /// The newest clients CA that every node trusts, and that may therefore replace users' certificates.
    pub clients_ca_loaded: Option<String>,
    pub event: Option<(&'static str, String)>,
}

impl<'a> Rotation<'a> {
    pub fn assess(
        group: &'a Group,
        cluster: &'a Cluster,
        observed: &'a Observed,
        authority: &Authority,
        now: Timestamp,
    ) -> Rotation<'a> {
        let newest = &authority.signer.certificate;
        let operator = observed.secret(&cluster.names.operator_secret());
        let holders: Vec<_> = node_secrets(cluster, observed).chain(operator).collect();
        let mut retired: Vec<_> = holders.iter().flat_map(|holder| listed(Some(holder), key::CA_CERTIFICATE)).collect();
        retired.retain(|certificate| now < certificate.ends && !certificate.is_same_authority(newest));
        retired.sort_by_key(|certificate| (certificate.authority_id(), std::cmp::Reverse(certificate.ends)));
        retired.dedup_by(|later, earlier| later.is_same_authority(earlier));

        let of_pool = |pool: &str| observed.secret(&cluster.names.node_secret(pool));
        let behind: Vec<_> = (cluster.nodes())
            .filter_map(|(pool, node)| Some((node, lag(observed.heard.certificates.get(&node), of_pool(&pool.name))?)))
            .collect();
        let is_any_old = || {
            let stored = cluster.nodes().map(|(pool, node)| listed(of_pool(&pool.name), &nodes::file(node)));
            let mut stored = stored.chain([listed(operator, key::OPERATOR_CERTIFICATE)]);
            stored.any(|chain| chain.first().is_some_and(|own| retired.iter().any(|old| own.is_issued_by(old))))
        };
        let is_confirmed =
            behind.is_empty() && holders.iter().all(|holder| trusts(holder, key::CA_CERTIFICATE, newest));
        let step = match (retired.is_empty(), is_confirmed) {
            (true, _) => Step::None,
            (false, false) if is_any_old() => Step::AwaitTrust,
            (false, true) if is_any_old() => Step::Reissue,
            (false, false) => Step::AwaitCertificates,
            (false, true) => Step::Drop,
        };
        retired.retain(|_| step != Step::Drop);
        Rotation { group, cluster, observed, retired, step, behind }
    }

    /// Whether a certificate from the new CA could be refused by some node, while this one is not. One that has
    /// expired is replaced unconfirmed: the nodes could not be asked, nor reach each other.
    pub fn must_keep(&self, certificate: &Certificate, now: Timestamp) -> bool {
        self.step == Step::AwaitTrust
            && now < certificate.ends
            && self.retired.iter().any(|retired| certificate.is_issued_by(retired))
    }

    /// `wanted` is what each pool's Secret holds after this pass.
    pub fn progress(&self, clients: &Authority, wanted: &BTreeMap<String, Entries>) -> Progress {
        let is_changing = wanted.iter().any(|(pool, entries)| {
            let Some(live) = self.observed.secret(&self.cluster.names.node_secret(pool)) else { return false };
            entries.iter().any(|(key, content)| secret::bytes(live, key).is_some_and(|live| live != *content))
        });
        let newest = &clients.signer.certificate;
        let live: Vec<_> = node_secrets(self.cluster, self.observed).collect();
        let is_loaded = self.behind.is_empty() && live.iter().all(|nodes| trusts(nodes, key::CLIENTS_CA, newest));
        let clients_ca_loaded = match mark_of(self.group, self.observed, mark::CLIENTS_CA_LOADED) {
            None if live.is_empty() => Some(newest.authority_id()),
            _ if is_loaded => Some(newest.authority_id()),
            known => known.map(str::to_owned),
        };
        let was_rotating = is_rotating(self.group, self.observed);
        let is_waiting = is_changing
            || self.step != Step::None
            || clients_ca_loaded != Some(newest.authority_id())
            || was_rotating && !self.behind.is_empty();

        let task = match self.step {
            Step::AwaitTrust => "trust the new cluster CA",
            Step::Reissue | Step::AwaitCertificates => "use certificates from the new cluster CA",
            Step::Drop | Step::None => "load the newest certificates",
        };
        let note = match self.step {
            Step::Reissue => Some("every node trusts the new cluster CA, and now gets a certificate from it"),
            Step::Drop => Some("every node uses a certificate from the new cluster CA, so the old one is dropped"),
            _ => (was_rotating && !is_waiting).then_some("every node has loaded the newest certificates"),
        };
        let who = if is_changing || self.behind.is_empty() { "every node".to_owned() } else { self.laggards() };
        Progress {
            waiting: is_waiting.then(|| format!("waiting for {who} to {task}")),
            clients_ca_loaded,
            event: note.map(|note| ("CertificateRotation", note.to_owned())),
        }
    }

    fn laggards(&self) -> String {
        let describe = |(node, lag): &(NodeId, Lag)| match lag {
            Lag::Stale => format!("node {node}"),
            Lag::Silent => format!("node {node} (not running)"),
            Lag::Failed(why) => format!("node {node} ({why})"),
        };
        self.behind.iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    /// The kubelet refreshes a pod's files when the pod changes. The change that follows a Secret's may have been
    /// lost with the operator, or have reached the kubelet before the Secret's did.
    pub fn reminders(&self, now: Timestamp) -> Vec<Write> {
        let (key, round) = (self.group.key(mark::REMINDER), (now.as_second() / REMINDER_SECONDS).to_string());
        // One whose certificate has expired cannot say that it is behind.
        let is_behind = |node| self.behind.iter().any(|(other, lag)| *other == node && !matches!(lag, Lag::Silent));
        let behind = self.cluster.nodes().filter(|(_, node)| is_behind(*node));
        let behind: Vec<String> = behind.map(|(pool, node)| self.cluster.names.pod(&pool.name, node)).collect();
        let pods = self.observed.pods.iter().map(|pod| &pod.metadata).filter(|pod| {
            behind.iter().any(|behind| behind == name(pod))
                && self.group.annotation(pod, mark::REMINDER) != Some(&round)
        });
        let patch = json!({ "metadata": { "annotations": { key: round } } });
        pods.map(|pod| Write::PatchPod { name: name(pod).to_owned(), patch: patch.clone() }).collect()
    }
}

fn lag(answer: Option<&Result<Vec<LoadedFile>, String>>, secret: Option<&DynamicObject>) -> Option<Lag> {
    let (files, secret) = match (answer, secret) {
        (Some(Ok(files)), Some(secret)) if !files.is_empty() => (files, secret),
        (Some(Err(why)), _) => return Some(Lag::Failed(why.clone())),
        _ => return Some(Lag::Silent),
    };
    // A file that the Secret no longer has is a removed listener's, which lasts until the pod restarts.
    let is_stale = |file: &&LoadedFile| {
        let wanted = file.path.rsplit('/').next().and_then(|key| secret::bytes(secret, key));
        wanted.is_some_and(|wanted| sha256(&wanted) != file.sha256)
    };
    files.iter().find(is_stale).map(|file| file.problem.clone().map_or(Lag::Stale, Lag::Failed))
}

fn node_secrets<'a>(cluster: &'a Cluster, observed: &'a Observed) -> impl Iterator<Item = &'a DynamicObject> {
    cluster.pools.iter().filter_map(|pool| observed.secret(&cluster.names.node_secret(&pool.name)))
}

fn listed(secret: Option<&DynamicObject>, key: &str) -> Vec<Certificate> {
    Certificate::parse_all(&secret::text(secret, key))
}

fn trusts(secret: &DynamicObject, key: &str, authority: &Certificate) -> bool {
    listed(Some(secret), key).iter().any(|trusted| trusted.is_same_authority(authority))
}

/// The marks are on the operator's Secret, which is written before those of the nodes.
fn mark_of<'a>(group: &Group, observed: &'a Observed, mark: &str) -> Option<&'a str> {
    group.annotation(&observed.secret(&observed.names().operator_secret())?.metadata, mark)
}
