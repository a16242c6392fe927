//! The difference between the objects that are wanted and those that exist.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use klamm_api::{DynamicObject, Quantity};
use serde_json::{Value, json};

use crate::build::{Object, hash};
use crate::model::{Cluster, VolumeSource};
use crate::names::mark;
use crate::observed::name;
use crate::{ObjectKind, Observed, Platform};

#[derive(Clone)]
pub enum Write {
    /// None of the cluster's objects has this name, but somebody else's may.
    Create(Object),
    Update(Object),
    /// A JSON merge patch.
    PatchClaim {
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
            Some(_) => writes.push(Write::Update(object.clone())),
        }
        if object.kind == ObjectKind::Secret {
            refreshes.extend(refresh_pods(platform, cluster, object, observed));
        }
    }
    writes.extend(refreshes);
    writes.extend(claim_owners(cluster, observed));
    writes
}

/// The applied hash is among the annotations, so a field that is no longer wanted also shows as a difference.
fn is_current(desired: &Object, live: &DynamicObject) -> bool {
    let mut fields = desired.body.as_object().into_iter().flatten();
    fields.all(|(field, wanted)| match field.as_str() {
        // The items of a list come without these.
        "apiVersion" | "kind" => true,
        "metadata" => contains(&json!(live.metadata), wanted, false),
        _ => contains(&live.data[field], wanted, false),
    })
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
        (Value::Null, wanted) => *wanted == 0,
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

/// `deleteClaim` makes the Kafka a claim's owner. The StatefulSet must not be: deleting it by hand would lose the data.
fn claim_owners(cluster: &Cluster, observed: &Observed) -> Vec<Write> {
    let mut writes = Vec::new();
    for (pool, node) in cluster.nodes() {
        for volume in &pool.volumes {
            let VolumeSource::Claim { delete_with_cluster, .. } = volume.source else { continue };
            let name = cluster.names.claim(&volume.name, &pool.name, node);
            let Some(claim) = observed.claim(&name) else { continue };
            let owners = claim.owner_references.iter().flatten().cloned();
            let (ours, mut owners): (Vec<_>, Vec<_>) = owners.partition(|owner| owner.uid == cluster.owner.uid);
            if ours.is_empty() == delete_with_cluster {
                owners
                    .extend(delete_with_cluster.then(|| OwnerReference { controller: None, ..cluster.owner.clone() }));
                let patch =
                    json!({ "metadata": { "resourceVersion": claim.resource_version, "ownerReferences": owners } });
                writes.push(Write::PatchClaim { name, patch });
            }
        }
    }
    writes
}
