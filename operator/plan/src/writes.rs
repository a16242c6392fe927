//! The difference between the objects that are wanted and those that exist.

use klamm_api::{DynamicObject, Quantity};
use serde_json::{Value, json};

use crate::build::{Object, hash};
use crate::model::Cluster;
use crate::names::mark;
use crate::observed::name;
use crate::scale::release;
use crate::{ObjectKind, Observed, Platform, volumes};

#[derive(Clone)]
pub enum Write {
    /// None of the cluster's objects has this name, but somebody else's may.
    Create(Object),
    Update(Object),
    /// Stores nothing, and fails if Kubernetes would refuse the object as a new one.
    Rehearse(Object),
    /// Only the object with this uid. With `orphan`, what it owns stays.
    Delete {
        kind: ObjectKind,
        name: String,
        uid: String,
        orphan: bool,
    },
    /// Only the claim with this uid.
    DeleteClaim {
        name: String,
        uid: String,
    },
    /// A JSON merge patch.
    Patch {
        kind: ObjectKind,
        name: String,
        patch: Value,
    },
    /// A JSON merge patch.
    PatchClaim {
        name: String,
        patch: Value,
    },
    /// A JSON merge patch, on which the writes that follow depend.
    PatchSecret {
        name: String,
        patch: Value,
    },
    /// A JSON merge patch of a KafkaNodePool.
    PatchPool {
        name: String,
        patch: Value,
    },
    /// A JSON merge patch.
    PatchPod {
        name: String,
        patch: Value,
    },
}

pub(crate) fn needed(platform: &Platform, cluster: &Cluster, desired: &[Object], observed: &Observed) -> Vec<Write> {
    let mut writes = Vec::new();
    let mut refreshes = Vec::new();
    for object in desired {
        match observed.object(object.kind, &object.name) {
            None => writes.push(Write::Create(object.clone())),
            Some(live) if is_current(object, live) => continue,
            Some(live) => {
                writes.extend(end_rolling_update(object, live).into_iter().chain([Write::Update(object.clone())]))
            }
        }
        if object.kind == ObjectKind::Secret {
            refreshes.extend(refresh_pods(platform, cluster, object, observed));
        }
    }
    writes.extend(refreshes);
    writes.extend(volumes::claim_writes(&platform.group, cluster, observed));
    writes.extend(release::prune(&platform.group, cluster, observed));
    writes
}

/// An apply leaves the fields that others have set, and the API server refuses this one beside `OnDelete`.
fn end_rolling_update(desired: &Object, live: &DynamicObject) -> Option<Write> {
    let is_set = !live.data["spec"]["updateStrategy"]["rollingUpdate"].is_null();
    let patch = json!({ "spec": { "updateStrategy": { "type": "OnDelete", "rollingUpdate": null } } });
    is_set.then(|| Write::Patch { kind: desired.kind, name: desired.name.clone(), patch })
}

/// The applied hash is among the annotations, so a field that is no longer wanted also shows as a difference.
pub(crate) fn is_current(desired: &Object, live: &DynamicObject) -> bool {
    let mut fields = desired.body.as_object().into_iter().flatten();
    fields.all(|(field, wanted)| match field.as_str() {
        // The items of a list come without these.
        "apiVersion" | "kind" => true,
        "metadata" => contains(&json!(live.metadata), wanted, false),
        // A rule or a peer that somebody adds lets in whom the spec keeps out.
        "spec" if desired.kind == ObjectKind::NetworkPolicy => {
            contains(&live.data[field], wanted, false) && same_rules(&live.data[field]["ingress"], &wanted["ingress"])
        }
        _ => contains(&live.data[field], wanted, false),
    })
}

/// Equal but for the empty lists and label maps that the API server leaves out. An empty selector counts: it selects all.
fn same_rules(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (Value::Array(live), Value::Array(items)) => {
            live.len() == items.len() && live.iter().zip(items).all(|(live, wanted)| same_rules(live, wanted))
        }
        (Value::Object(found), Value::Object(fields)) => found.keys().chain(fields.keys()).all(|field| {
            let is_empty = wanted[field] == json!([]) || (field == "matchLabels" && wanted[field] == json!({}));
            same_rules(&live[field], &wanted[field]) || (is_empty && live[field].is_null())
        }),
        _ => live == wanted,
    }
}

/// The API server adds defaults, leaves out what is empty, and rewrites quantities. Others may add what they like.
fn contains(live: &Value, wanted: &Value, is_quantity: bool) -> bool {
    match (live, wanted) {
        (_, Value::Object(fields)) => fields.iter().all(|(field, wanted)| {
            contains(&live[field], wanted, is_quantity || matches!(field.as_str(), "resources" | "sizeLimit"))
        }),
        (Value::Array(live), Value::Array(items)) => {
            items.iter().all(|wanted| live.iter().any(|live| contains(live, wanted, is_quantity)))
        }
        (Value::String(live), Value::String(wanted)) if is_quantity => {
            Quantity(live.clone()) == Quantity(wanted.clone())
        }
        (Value::Null, wanted) => [json!(0), json!(false), json!(""), json!([]), Value::Null].contains(wanted),
        _ => live == wanted,
    }
}

/// The kubelet refreshes a pod's files as soon as the pod changes, and otherwise only about once a minute.
fn refresh_pods(platform: &Platform, cluster: &Cluster, secret: &Object, observed: &Observed) -> Vec<Write> {
    let group = &platform.group;
    let mounting = observed.pods.iter().filter(|pod| {
        group.label(&pod.metadata, mark::POOL).is_some_and(|pool| cluster.names.node_secret(pool) == secret.name)
    });
    let patch = json!({ "metadata": { "annotations": { group.key(mark::CERTIFICATES): hash(&secret.body["data"]) } } });
    mounting.map(|pod| Write::PatchPod { name: name(&pod.metadata).to_owned(), patch: patch.clone() }).collect()
}
