//! Topics and users in other namespaces than their Kafka's.
//!
//! Every name in a cluster has one owner: the namespace whose prefix it starts with, or else the Kafka's own. That
//! follows from the Kafka's spec alone, so no resource gains anything by being older, or by what its status says.

use std::collections::{BTreeMap, BTreeSet};

use klamm_api::{AllowedNamespace, DynamicObject, Group, ObjectMeta};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::names::Names;
use crate::observed::name;
use crate::status::cluster_not_found;
use crate::validate::first_unknown;
use crate::{Problem, Reason, user};

/// The label that names the Kafka's namespace, without the group's prefix.
pub const LABEL: &str = "cluster-namespace";
const FIELD: &str = "spec.allowedNamespaces";
const OPEN_BY_DEFAULT: &str = "allow.everyone.if.no.acl.found";

/// What a Kafka allows to other namespaces.
pub struct Tenancy {
    home: Names,
    allowances: BTreeMap<String, Allowance>,
    /// What lets any user of the cluster do what no ACL allows it.
    loophole: Option<String>,
}

#[derive(Default)]
pub struct Allowance {
    pub(crate) prefixes: Vec<String>,
    pub(crate) readable: Vec<String>,
    pub(crate) quotas: BTreeMap<String, f64>,
    /// Topics under the prefixes that the Kafka's own namespace held before it gave those away.
    pub(crate) reserved: BTreeSet<String>,
    /// Why the entry is refused. A mistake in the list must not cut off a namespace that is at work, so it keeps what
    /// it has, and gets nothing more.
    fault: Option<String>,
}

/// How a Kafka regards the resources of one namespace.
pub enum Standing<'a> {
    Home,
    Guest(&'a Allowance),
    Stranger(Problem),
}

/// The Kafka that a topic or a user is bound to. Without a cluster label it has the empty name, and never exists.
pub fn cluster_of(group: &Group, metadata: &ObjectMeta) -> Names {
    let namespace = group.label(metadata, LABEL).filter(|namespace| !namespace.is_empty());
    Names {
        namespace: namespace.unwrap_or(namespace_of(metadata)).to_owned(),
        cluster: group.cluster_of(metadata).unwrap_or_default().to_owned(),
    }
}

pub(crate) fn namespace_of(metadata: &ObjectMeta) -> &str {
    metadata.namespace.as_deref().unwrap_or_default()
}

/// For a topic or a user whose Kafka does not exist, as far as this operator can see.
pub(crate) fn not_found(group: &Group, metadata: &ObjectMeta) -> Problem {
    let Names { namespace, cluster } = cluster_of(group, metadata);
    if cluster.is_empty() || namespace == namespace_of(metadata) {
        return cluster_not_found(group, &cluster);
    }
    Reason::ClusterNotFound.because(format!(
        "there is no Kafka named {cluster} in namespace {namespace}, or the operator does not watch it"
    ))
}

impl Tenancy {
    /// Reads no more of the spec than it needs, so that a withdrawal holds even while the Kafka is refused.
    pub fn of(kafka: &DynamicObject) -> Tenancy {
        let (metadata, spec) = (&kafka.metadata, &kafka.data["spec"]);
        let home = Names { namespace: namespace_of(metadata).to_owned(), cluster: name(metadata).to_owned() };
        let mut allowances: BTreeMap<String, Allowance> = BTreeMap::new();
        for entry in spec["allowedNamespaces"].as_array().into_iter().flatten() {
            let namespace = entry["name"].as_str().unwrap_or_default();
            let mut allowance = Allowance::of(entry).unwrap_or_else(Allowance::refused);
            if let Some(first) = allowances.get_mut(namespace) {
                first.prefixes.append(&mut allowance.prefixes);
                first.readable.append(&mut allowance.readable);
                first.fault = Some("it is listed twice".to_owned());
            } else if namespace == home.namespace {
                allowances.insert(namespace.to_owned(), Allowance::refused("it is the Kafka's own".to_owned()));
            } else {
                allowances.insert(namespace.to_owned(), allowance);
            }
        }
        refuse_overlaps(&mut allowances);
        Tenancy { home, allowances, loophole: loophole(&spec["kafka"]) }
    }

    /// Whether the Kafka's list can be honoured as it stands.
    pub(crate) fn check(&self) -> Result<(), Problem> {
        let fault = self.allowances.iter().find_map(|(namespace, one)| Some((namespace, one.fault.as_ref()?)));
        fault.map_or(Ok(()), |(namespace, fault)| {
            Err(Reason::InvalidSpec.because(format!("{FIELD}[{namespace}]: {fault}")))
        })
    }

    pub fn is_shared(&self) -> bool {
        !self.allowances.is_empty()
    }

    pub fn standing(&self, namespace: &str) -> Standing<'_> {
        match self.allowances.get(namespace) {
            _ if namespace == self.home.namespace => Standing::Home,
            Some(allowance) => Standing::Guest(allowance),
            None => Standing::Stranger(
                Reason::NotAllowed.because(format!("Kafka {} does not list {namespace} in {FIELD}", self.home)),
            ),
        }
    }

    /// The same for users, of whom a cluster that cannot hold them to their ACLs takes none from elsewhere.
    pub fn standing_of_users(&self, namespace: &str) -> Standing<'_> {
        match (self.standing(namespace), &self.loophole) {
            (Standing::Guest(_), Some(loophole)) => Standing::Stranger(Reason::NotAllowed.because(format!(
                "Kafka {} {loophole}, so a user from another namespace could reach every topic",
                self.home
            ))),
            (standing, _) => standing,
        }
    }

    /// The namespace that was given this name, if any was.
    pub(crate) fn guest_that_owns(&self, name: &str) -> Option<&str> {
        self.allowances.iter().find(|(_, allowance)| allowance.owns(name)).map(|(namespace, _)| namespace.as_str())
    }

    /// Takes note of a topic that a resource in the Kafka's own namespace holds.
    pub fn reserve(&mut self, topic: &str) {
        for allowance in self.allowances.values_mut().filter(|allowance| allowance.owns(topic)) {
            allowance.reserved.insert(topic.to_owned());
        }
    }

    /// Those of them that lie under another namespace's prefix.
    pub fn reserved(&self) -> Vec<&str> {
        self.allowances.values().flat_map(|allowance| &allowance.reserved).map(String::as_str).collect()
    }
}

impl Allowance {
    /// What is sound in a faulty entry stays in force, or one typo would take a namespace's ACLs away.
    fn of(entry: &Value) -> Result<Allowance, String> {
        let given = AllowedNamespace::deserialize(entry).map_err(|error| error.to_string())?;
        let unknown = first_unknown(entry, &json!(given)).map(|path| format!("{} is an unknown field", &path[1..]));
        // No namespace has a dot in its name, so this default cannot overlap another's.
        let prefixes = given.prefixes.unwrap_or_else(|| vec![format!("{}.", given.name)]);
        // An empty one would cover every topic, and `_` the internal ones.
        let (prefixes, unfit): (Vec<_>, Vec<_>) =
            prefixes.into_iter().partition(|prefix| prefix.starts_with(|c: char| c.is_ascii_alphanumeric()));
        let unfit = unfit.first().map(|prefix| format!("the prefix `{prefix}` must start with a letter or a digit"));
        let quotas = user::quotas(given.user_quotas.unwrap_or_default());
        Ok(Allowance {
            prefixes,
            readable: given.readable_topics.unwrap_or_default(),
            reserved: BTreeSet::new(),
            fault: unknown.or(unfit).or_else(|| quotas.as_ref().err().map(|error| format!("userQuotas: {error}"))),
            quotas: quotas.unwrap_or_default(),
        })
    }

    fn refused(fault: String) -> Allowance {
        Allowance { fault: Some(fault), ..Allowance::default() }
    }

    /// Whether this name, and so every name that starts with it, is the namespace's.
    pub(crate) fn owns(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// For a name that [`Allowance::owns`] does not cover.
    pub(crate) fn refusal(&self, what: &str) -> Problem {
        Reason::NotAllowed.because(match &self.prefixes[..] {
            [] => format!("{what} is not this namespace's, to which the Kafka gives no prefix"),
            prefixes => format!("{what} is not this namespace's, whose names start with `{}`", prefixes.join("` or `")),
        })
    }

    /// The cause is left to the Kafka's status, since it may name other namespaces.
    pub(crate) fn check(&self) -> Result<(), Problem> {
        let message = || format!("waiting for the Kafka, whose entry for this namespace in {FIELD} is refused");
        self.fault.as_ref().map_or(Ok(()), |_| Err(Reason::ClusterNotReady.because(message())))
    }
}

/// `.` and `_` count as one, because a topic keeps another from being made whose name differs only in those.
fn refuse_overlaps(allowances: &mut BTreeMap<String, Allowance>) {
    let mut all = Vec::new();
    for (namespace, allowance) in &*allowances {
        all.extend(allowance.prefixes.iter().map(|it| (it.replace('_', "."), it.clone(), namespace.clone())));
    }
    all.sort();
    for (place, (folded, prefix, namespace)) in all.iter().enumerate() {
        let within = all[place + 1..].iter().take_while(|(other, _, _)| other.starts_with(folded));
        for (_, longer, other) in within.filter(|(_, _, other)| other != namespace) {
            let fault = format!("the prefixes `{prefix}` of {namespace} and `{longer}` of {other} overlap");
            for party in [namespace, other] {
                allowances.entry(party.clone()).or_default().fault.get_or_insert_with(|| fault.clone());
            }
        }
    }
}

fn loophole(nodes: &Value) -> Option<String> {
    let is_open = match &nodes["config"][OPEN_BY_DEFAULT] {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.trim().eq_ignore_ascii_case("false"),
        _ => true,
    };
    if nodes["authorization"].is_null() {
        return Some("has no spec.kafka.authorization".to_owned());
    }
    is_open.then(|| format!("sets {OPEN_BY_DEFAULT}"))
}
