//! The objects that a cluster should have.

pub(crate) mod labels;
mod properties;
mod secrets;
mod services;
mod stateful_set;

use klamm_api::Group;
use serde_json::{Value, json};

use crate::model::Cluster;
use crate::names::mark;
use crate::pki::Authority;
use crate::{ObjectKind, Observed, Platform, Problem};

const CONFIG_DIR: &str = "/etc/klamm/config";
const CERTIFICATE_DIR: &str = "/etc/klamm/certs";
const DATA_DIR: &str = "/var/lib/kafka";

/// The body of a server-side apply. It has no `Debug`, since it may be a Secret.
#[derive(Clone)]
pub struct Object {
    pub kind: ObjectKind,
    pub name: String,
    pub body: Value,
}

/// Each object comes after those that it needs: no certificate is handed out before its CA's key is stored, and no
/// pod has the new revision with the old settings.
pub(crate) fn objects(
    platform: &Platform,
    cluster: &Cluster,
    authority: &Authority,
    observed: &Observed,
) -> Result<Vec<Object>, Problem> {
    let builder = Builder { platform, group: &platform.group, cluster };
    let mut objects = vec![
        builder.ca_key(authority),
        builder.ca_certificate(authority, observed)?,
        builder.operator_certificate(authority, observed)?,
        builder.service_account(),
        builder.headless_service(),
        builder.bootstrap_service(),
        builder.disruption_budget(),
    ];
    for pool in &cluster.pools {
        objects.push(builder.node_certificates(pool, authority, observed)?);
        objects.push(builder.config_map(pool));
    }
    objects.extend(cluster.pools.iter().map(|pool| builder.stateful_set(pool)));
    for object in &mut objects {
        let applied = hash(&object.body);
        object.annotate(&platform.group, mark::APPLIED, applied);
    }
    Ok(objects)
}

struct Builder<'a> {
    platform: &'a Platform,
    group: &'a Group,
    cluster: &'a Cluster,
}

impl Builder<'_> {
    fn object(&self, kind: ObjectKind, name: String, mut body: Value) -> Object {
        let resource = kind.resource();
        body["apiVersion"] = json!(resource.api_version);
        body["kind"] = json!(resource.kind);
        body["metadata"] = json!({
            "name": name,
            "namespace": self.cluster.names.namespace,
            "labels": labels::common(self.group, &self.cluster.names),
            "ownerReferences": [self.cluster.owner],
        });
        Object { kind, name, body }
    }

    fn service_account(&self) -> Object {
        let body = json!({ "automountServiceAccountToken": false });
        self.object(ObjectKind::ServiceAccount, self.cluster.names.kafka(), body)
    }

    fn disruption_budget(&self) -> Object {
        let spec = json!({
            "selector": { "matchLabels": labels::of_cluster(self.group, &self.cluster.names) },
            // `maxUnavailable` counts only the StatefulSets that have a pod, so it would miss a pool of one.
            "minAvailable": self.cluster.nodes().count() - 1,
            // Otherwise no pod could be replaced in a cluster where two cannot start.
            "unhealthyPodEvictionPolicy": "AlwaysAllow",
        });
        self.object(ObjectKind::PodDisruptionBudget, self.cluster.names.kafka(), json!({ "spec": spec }))
    }
}

impl Object {
    fn annotate(&mut self, group: &Group, name: &str, value: String) {
        self.body["metadata"]["annotations"][group.key(name)] = json!(value);
    }
}

pub(crate) fn hash(value: &Value) -> String {
    // Another crate can switch on serde_json's `preserve_order`, and a new hash would restart every pod.
    let mut value = value.clone();
    value.sort_all_objects();
    let digest = ring::digest::digest(&ring::digest::SHA256, value.to_string().as_bytes());
    digest.as_ref()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
