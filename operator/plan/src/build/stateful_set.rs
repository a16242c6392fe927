//! A pool's StatefulSet and its pods, which meet the `restricted` Pod Security Standard.

use serde_json::{Value, json};

use super::{Builder, CERTIFICATE_DIR, CONFIG_DIR, DATA_DIR, Object, hash, labels, properties};
use crate::ObjectKind;
use crate::model::{ClaimRequest, Pool, Rack, VolumeSource};
use crate::names::{CONTAINER, HTTP_PORT, HTTP_PORT_NAME, MACHINE_VARIABLES, NODE_ID_VARIABLE, mark};
use crate::scale::record::Record;

/// The image's group. A new volume belongs to root until the kubelet hands it to this group.
const FS_GROUP: i64 = 65532;

impl Builder<'_> {
    pub(super) fn stateful_set(&self, pool: &Pool) -> Object {
        let names = &self.cluster.names;
        let mut spec = json!({
            "serviceName": names.headless_service(),
            "replicas": pool.replicas,
            "ordinals": { "start": pool.first_id.0 },
            // In order, the first pod would wait for a quorum that the others cannot join.
            "podManagementPolicy": "Parallel",
            "updateStrategy": { "type": "OnDelete" },
            // The default, but only what is applied is put back. With `Delete`, hibernating would erase the cluster.
            "persistentVolumeClaimRetentionPolicy": { "whenDeleted": "Retain", "whenScaled": "Retain" },
            "selector": { "matchLabels": labels::of_pool(self.group, names, &pool.name) },
            "template": self.pod_template(pool),
        });
        let claims = pool.volumes.iter().filter_map(|volume| match &volume.source {
            VolumeSource::Claim { request, .. } => Some(claim_template(&volume.name, request)),
            VolumeSource::Ephemeral { .. } => None,
        });
        let claims: Vec<Value> = claims.collect();
        if !claims.is_empty() {
            spec["volumeClaimTemplates"] = json!(claims);
        }
        let mut set = self.object(ObjectKind::StatefulSet, names.stateful_set(&pool.name), json!({ "spec": spec }));
        set.body["metadata"]["labels"] = json!(labels::for_nodes(self.group, names, pool));
        set.annotate(self.group, mark::RECORD, Record::of(pool).encode());
        set
    }

    fn pod_template(&self, pool: &Pool) -> Value {
        let names = &self.cluster.names;
        let mut template = json!({
            "metadata": {
                "labels": labels::for_nodes(self.group, names, pool),
                "annotations": { self.group.key(mark::CONFIGURATION): self.configuration_hash(pool) },
            },
            "spec": {
                "serviceAccountName": names.kafka(),
                "automountServiceAccountToken": false,
                "enableServiceLinks": false,
                "securityContext": self.pod_security(),
                "containers": [self.container(pool)],
                "volumes": self.volumes(pool),
            },
        });
        self.customize_pod(pool, &mut template);
        template["metadata"]["annotations"][self.group.key(mark::REVISION)] = json!(hash(&template));
        template
    }

    fn pod_security(&self) -> Value {
        let mut context = json!({
            "runAsNonRoot": true,
            "seccompProfile": { "type": "RuntimeDefault" },
            // Otherwise every start would wait for a walk over every segment.
            "fsGroupChangePolicy": "OnRootMismatch",
        });
        if !self.assigns_ids {
            context["fsGroup"] = json!(FS_GROUP);
        }
        context
    }

    fn container(&self, pool: &Pool) -> Value {
        let ports = self.ports(pool.roles).into_iter().chain([(HTTP_PORT_NAME.to_owned(), HTTP_PORT.into())]);
        let ports = ports.map(|(name, port)| json!({ "name": name, "containerPort": port, "protocol": "TCP" }));
        let data = pool.volumes.iter().map(|volume| &volume.name);
        let mounts = data.map(|name| json!({ "name": name, "mountPath": format!("{DATA_DIR}/{name}") })).chain([
            json!({ "name": "config", "mountPath": CONFIG_DIR, "readOnly": true }),
            json!({ "name": "certs", "mountPath": CERTIFICATE_DIR, "readOnly": true }),
        ]);
        let mut container = json!({
            "name": CONTAINER,
            "image": self.cluster.image,
            "command": ["/klamm-broker"],
            "args": self.arguments(pool),
            "env": environment(),
            "ports": Vec::from_iter(ports),
            "volumeMounts": Vec::from_iter(mounts),
            "resources": pool.resources,
            "livenessProbe": probe("/healthz", 10),
            "readinessProbe": probe("/readyz", 1),
            // A node that refuses its settings says why in its last line, which the Kafka's status repeats.
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": { "drop": ["ALL"] },
            },
        });
        if let Some(policy) = &self.platform.image_pull_policy {
            container["imagePullPolicy"] = json!(policy);
        }
        container
    }

    fn arguments(&self, pool: &Pool) -> Vec<String> {
        let mut arguments =
            vec!["start".to_owned(), "--config".to_owned(), properties::path(&format!("$({NODE_ID_VARIABLE})"))];
        if let Some(Rack::Variable(name)) = self.cluster.rack.as_ref().filter(|_| pool.roles.is_broker()) {
            arguments.extend(["--override".to_owned(), format!("broker.rack=$({name})")]);
        }
        arguments
    }

    fn volumes(&self, pool: &Pool) -> Vec<Value> {
        let names = &self.cluster.names;
        let mut volumes = vec![
            json!({ "name": "config", "configMap": { "name": names.config_map(&pool.name) } }),
            json!({ "name": "certs", "secret": { "secretName": names.node_secret(&pool.name), "defaultMode": 0o440 } }),
        ];
        for volume in &pool.volumes {
            if let VolumeSource::Ephemeral { size_limit } = &volume.source {
                let source = size_limit.as_ref().map_or(json!({}), |limit| json!({ "sizeLimit": limit }));
                volumes.push(json!({ "name": volume.name, "emptyDir": source }));
            }
        }
        volumes
    }
}

fn environment() -> Value {
    let field = |name, path| json!({ "name": name, "valueFrom": { "fieldRef": { "fieldPath": path } } });
    let [name, ip, machine] = MACHINE_VARIABLES;
    json!([
        field(NODE_ID_VARIABLE, "metadata.labels['apps.kubernetes.io/pod-index']"),
        field(name, "spec.nodeName"),
        field(ip, "status.hostIP"),
        { "name": machine, "value": format!("$({name})/$({ip})") },
    ])
}

fn probe(path: &str, period_seconds: u32) -> Value {
    json!({
        "httpGet": { "path": path, "port": HTTP_PORT_NAME },
        "periodSeconds": period_seconds,
        "timeoutSeconds": 5,
        "failureThreshold": 5,
    })
}

/// It has no labels, which could never be changed. Kubernetes gives each claim those of the selector.
fn claim_template(name: &str, request: &ClaimRequest) -> Value {
    let mut spec =
        json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": request.size } } });
    if let Some(class) = &request.class {
        spec["storageClassName"] = json!(class);
    }
    if !request.selector.is_empty() {
        spec["selector"] = json!({ "matchLabels": request.selector });
    }
    json!({ "metadata": { "name": name }, "spec": spec })
}
