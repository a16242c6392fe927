//! Where the pods go, and what users add to the objects that the operator makes.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rack {
    /// Where a broker's rack comes from. The default is `topology-label`.
    #[serde(rename = "type")]
    pub kind: Option<RackType>,
    /// For `topology-label`: the label of the Kubernetes nodes, such as `topology.kubernetes.io/zone`.
    pub topology_key: Option<String>,
    /// For `environment-variable`: the variable, in the container `kafka`.
    pub env_var_name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RackType {
    TopologyLabel,
    EnvironmentVariable,
}

/// A template's parts by name.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Template(pub BTreeMap<String, Value>);

const PARTS: &[(&str, &str)] = &[
    (
        "pod",
        "The pods' metadata, affinity, tolerations, topologySpreadConstraints, nodeSelector, priorityClassName, \
         schedulerName, securityContext, hostUsers, imagePullSecrets, terminationGracePeriodSeconds, hostAliases, \
         dnsPolicy, dnsConfig, enableServiceLinks and volumes.",
    ),
    ("kafkaContainer", "The container's env, securityContext and volumeMounts."),
    ("podSet", "The StatefulSets' metadata."),
    ("statefulset", "The older name of podSet."),
    ("persistentVolumeClaim", "The claims' metadata."),
    ("perPodService", "The metadata of each broker's Services."),
    ("perPodIngress", "The metadata of each broker's Ingresses."),
    ("perPodRoute", "The metadata of each broker's Routes."),
    ("perBrokerTLSRoute", "The metadata of each broker's TLSRoutes."),
    ("bootstrapService", "In a Kafka: the bootstrap Service's metadata, ipFamilyPolicy and ipFamilies."),
    ("brokersService", "In a Kafka: the headless Service's metadata, ipFamilyPolicy and ipFamilies."),
    ("externalBootstrapService", "In a Kafka: the metadata of the listeners' own bootstrap Services."),
    ("externalBootstrapIngress", "In a Kafka: the bootstrap Ingresses' metadata."),
    ("externalBootstrapRoute", "In a Kafka: the bootstrap Routes' metadata."),
    ("externalBootstrapTLSRoute", "In a Kafka: the bootstrap TLSRoutes' metadata."),
    ("podDisruptionBudget", "In a Kafka: the budget's metadata."),
    ("serviceAccount", "In a Kafka: the ServiceAccount's metadata."),
    ("clusterCaCert", "In a Kafka: the metadata of the Secret with the cluster CA's certificate."),
];

impl JsonSchema for Template {
    fn schema_name() -> Cow<'static, str> {
        "Template".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let part =
            |about| json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true, "description": about });
        let parts: Map<_, _> = PARTS.iter().map(|(name, about)| (name.to_string(), part(about))).collect();
        json_schema!({ "type": "object", "properties": parts })
    }
}
