//! The CustomResourceDefinitions.

mod generated;
mod structural;

use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::group::STORED_VERSION;
use crate::{
    Group, KafkaNodePoolSpec, KafkaNodePoolStatus, KafkaSpec, KafkaStatus, KafkaTopicSpec, KafkaTopicStatus,
    KafkaUserSpec, KafkaUserStatus, Kind, guarded, strimzi,
};
pub use generated::{GENERATOR, files};
pub(crate) use structural::schema;

const READY: &str = r#".status.conditions[?(@.type=="Ready")].status"#;
const REASON: &str = r#".status.conditions[?(@.type=="Ready")].reason"#;
const WARNINGS: &str = r#".status.conditions[?(@.type=="Warning")].status"#;

fn cluster_label_path(group: &Group) -> String {
    format!(".metadata.labels.{}", group.key("cluster").replace('.', r"\."))
}

pub fn definition(group: &Group, kind: Kind) -> Result<Value, serde_yaml::Error> {
    let cluster = cluster_label_path(group);
    let mut subresources = json!({ "status": {} });
    let (short_name, mut schema, columns) = match kind {
        Kind::Kafka => (
            "k",
            root::<KafkaSpec, KafkaStatus>("A Kafka cluster.", &["spec"]),
            vec![
                ("Ready", "string", READY),
                ("Reason", "string", REASON),
                ("Warnings", "string", WARNINGS),
                ("Metadata version", "string", ".status.kafkaMetadataVersion"),
            ],
        ),
        Kind::KafkaNodePool => {
            subresources["scale"] = json!({
                "specReplicasPath": ".spec.replicas",
                "statusReplicasPath": ".status.replicas",
                "labelSelectorPath": ".status.labelSelector",
            });
            let description = "A set of like nodes in the Kafka that its cluster label names.";
            let columns = vec![
                ("Desired replicas", "integer", ".spec.replicas"),
                ("Roles", "string", ".status.roles"),
                ("NodeIds", "string", ".status.nodeIds"),
            ];
            ("knp", root::<KafkaNodePoolSpec, KafkaNodePoolStatus>(description, &["spec"]), columns)
        }
        Kind::KafkaTopic => {
            let description = "A topic in the Kafka that its cluster label names.";
            let columns = vec![
                ("Cluster", "string", cluster.as_str()),
                ("Partitions", "integer", ".spec.partitions"),
                ("Replication factor", "integer", ".spec.replicas"),
                ("Ready", "string", READY),
                ("Reason", "string", REASON),
            ];
            ("kt", root::<KafkaTopicSpec, KafkaTopicStatus>(description, &[]), columns)
        }
        Kind::KafkaUser => {
            let description = "A user of the Kafka that its cluster label names.";
            let columns = vec![
                ("Cluster", "string", cluster.as_str()),
                ("Authentication", "string", ".spec.authentication.type"),
                ("Authorization", "string", ".spec.authorization.type"),
                ("Ready", "string", READY),
                ("Reason", "string", REASON),
            ];
            ("ku", root::<KafkaUserSpec, KafkaUserStatus>(description, &[]), columns)
        }
    };
    let columns: Vec<Value> = (columns.into_iter().chain([("Age", "date", ".metadata.creationTimestamp")]))
        .map(|(name, kind, path)| json!({ "name": name, "type": kind, "jsonPath": path }))
        .collect();
    strimzi::complete(kind, &mut schema)?;
    guarded::keep_unknown(kind, &mut schema);
    // `kubectl apply` keeps a copy of the CRD in an annotation, and `kubectl explain` reads only the first version.
    let mut bare = schema.clone();
    strimzi::drop_keyword(&mut bare, "description");
    let versions = [(STORED_VERSION, schema), ("v1beta2", bare)].map(|(version, schema)| {
        json!({
            "name": version,
            "served": true,
            "storage": version == STORED_VERSION,
            "additionalPrinterColumns": columns,
            "subresources": subresources,
            "schema": { "openAPIV3Schema": schema },
        })
    });
    let mut crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("{}.{group}", kind.plural()) },
        "spec": {
            "group": group.to_string(),
            "scope": "Namespaced",
            "names": {
                "kind": kind.name(),
                "plural": kind.plural(),
                "singular": kind.name().to_lowercase(),
                "shortNames": [short_name],
                "categories": ["klamm"],
            },
            "versions": versions,
        },
    });
    // The order must not depend on whether another crate in the build enables serde_json's `preserve_order`.
    crd.sort_all_objects();
    Ok(crd)
}

fn root<Spec: JsonSchema, Status: JsonSchema>(description: &str, required: &[&str]) -> Value {
    let mut root = json!({
        "type": "object",
        "description": description,
        "properties": { "spec": schema::<Spec>(), "status": schema::<Status>() },
    });
    // Flux takes a resource with no status for healthy, but waits for one whose status is behind its generation.
    root["properties"]["status"]["default"] = json!({ "observedGeneration": -1 });
    if !required.is_empty() {
        root["required"] = json!(required);
    }
    root
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_that_is_acted_on_has_a_description() {
        fn check(kind: Kind, prefix: &str, schema: &Value) {
            let schema = schema.get("items").unwrap_or(schema);
            for (name, field) in schema["properties"].as_object().into_iter().flatten() {
                let path = format!("{prefix}{name}");
                let is_idle = strimzi::fate(kind, &path).is_some_and(|fate| fate != strimzi::Fate::Honoured);
                assert!(is_idle || field["description"].is_string(), "{kind:?} {path}");
                check(kind, &format!("{path}."), field);
            }
        }
        for (kind, spec, status) in [
            (Kind::Kafka, schema::<KafkaSpec>(), schema::<KafkaStatus>()),
            (Kind::KafkaNodePool, schema::<KafkaNodePoolSpec>(), schema::<KafkaNodePoolStatus>()),
            (Kind::KafkaTopic, schema::<KafkaTopicSpec>(), schema::<KafkaTopicStatus>()),
            (Kind::KafkaUser, schema::<KafkaUserSpec>(), schema::<KafkaUserStatus>()),
        ] {
            check(kind, "", &spec);
            check(kind, "status.", &status);
        }
    }
}
