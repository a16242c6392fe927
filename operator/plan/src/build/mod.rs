//! The objects that a cluster should have.

mod entrances;
pub(crate) mod labels;
mod network_policy;
mod properties;
mod scheduling;
mod secrets;
mod services;
mod stateful_set;
mod template;

use klamm_api::Group;
use serde_json::{Value, json};

use crate::model::Cluster;
use crate::names::mark;
use crate::security::Credentials;
use crate::{ObjectKind, Observed, Platform, Write, budget, pki};

const CONFIG_DIR: &str = "/etc/klamm/config";
pub(crate) const CERTIFICATE_DIR: &str = "/etc/klamm/certs";
const DATA_DIR: &str = "/var/lib/kafka";

/// The body of a server-side apply. It has no `Debug`, since it may be a Secret.
#[derive(Clone)]
pub struct Object {
    pub kind: ObjectKind,
    pub name: String,
    pub body: Value,
}

/// The writes to the CAs' Secrets, which are no part of [`objects`]: they may be adopted, or somebody else's.
pub(crate) fn authority_writes(
    platform: &Platform,
    cluster: &Cluster,
    credentials: &Credentials,
    observed: &Observed,
) -> Vec<Write> {
    let builder = Builder::new(platform, cluster, observed);
    credentials.authorities.iter().filter_map(|wanted| builder.authority_write(wanted, observed)).collect()
}

/// Each object comes after those that it needs: no pod has the new revision with the old settings.
pub(crate) fn objects(
    platform: &Platform,
    cluster: &Cluster,
    credentials: &Credentials,
    observed: &Observed,
) -> Vec<Object> {
    let builder = Builder::new(platform, cluster, observed);
    let mut objects = vec![
        builder.operator_certificate(credentials),
        builder.service_account(),
        builder.headless_service(),
        builder.bootstrap_service(),
        builder.network_policy(),
        builder.disruption_budget(observed),
    ];
    for pool in &cluster.pools {
        objects.push(builder.node_certificates(pool, credentials));
        objects.push(builder.config_map(pool, observed));
    }
    objects.extend(cluster.pools.iter().map(|pool| builder.stateful_set(pool)));
    objects.extend(builder.entrances());
    for object in &mut objects {
        builder.customize(object);
        let applied = hash(&object.body);
        object.annotate(&platform.group, mark::APPLIED, applied);
    }
    objects
}

struct Builder<'a> {
    platform: &'a Platform,
    group: &'a Group,
    cluster: &'a Cluster,
    /// Whether the platform chooses the pods' user and group.
    assigns_ids: bool,
}

impl<'a> Builder<'a> {
    fn new(platform: &'a Platform, cluster: &'a Cluster, observed: &Observed) -> Builder<'a> {
        Builder { platform, group: &platform.group, cluster, assigns_ids: observed.surroundings.assigns_ids() }
    }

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

    fn disruption_budget(&self, observed: &Observed) -> Object {
        let is_closed = budget::is_closed(self.group, observed);
        let body = json!({ "spec": budget::spec(self.group, self.cluster, observed, is_closed) });
        let mut object = self.object(ObjectKind::PodDisruptionBudget, self.cluster.names.kafka(), body);
        if is_closed {
            object.annotate(self.group, budget::CLOSED, "true".to_owned());
        }
        object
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
    pki::sha256(value.to_string().as_bytes())[..16].to_owned()
}
