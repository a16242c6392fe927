//! What becomes of each of Strimzi's fields. Tests hold the schemas, the planner and `docs/strimzi.md` to this table.

use serde_json::Value;

use crate::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Honoured,
    /// Named in a warning.
    NoEffect,
    /// Leaving it out could let somebody in, so the cluster is not run.
    Refused,
}

/// A path below `spec`, without the indexes of lists, holds for all below it that no longer path names. `a.*` stands
/// for each field of `a` that has no entry of its own.
type Fates = &'static [(Fate, &'static [&'static str])];

const KAFKA: Fates = &[
    (
        Fate::Honoured,
        &[
            "clientsCa",
            "clusterCa",
            "entityOperator.topicOperator",
            "entityOperator.userOperator",
            "entityOperator.userOperator.secretPrefix",
            "kafka.authorization.superUsers",
            "kafka.authorization.type",
            "kafka.config",
            "kafka.image",
            "kafka.listeners",
            "kafka.listeners.authentication.checkAudience",
            "kafka.listeners.authentication.checkIssuer",
            "kafka.listeners.authentication.clientId",
            "kafka.listeners.authentication.jwksEndpointUri",
            "kafka.listeners.authentication.jwksRefreshSeconds",
            "kafka.listeners.authentication.maxSecondsWithoutReauthentication",
            "kafka.listeners.authentication.tlsTrustedCertificates",
            "kafka.listeners.authentication.type",
            "kafka.listeners.authentication.userNameClaim",
            "kafka.listeners.authentication.validIssuerUri",
            "kafka.logging",
            "kafka.metadataVersion",
            "kafka.metricsConfig.type",
            "kafka.rack",
            "kafka.replicas",
            "kafka.resources",
            "kafka.storage",
            "kafka.template",
            "kafkaExporter",
            "kafkaExporter.groupExcludeRegex",
            "kafkaExporter.groupRegex",
            "kafkaExporter.showAllOffsets",
            "kafkaExporter.topicExcludeRegex",
            "kafkaExporter.topicRegex",
            "maintenanceTimeWindows",
        ],
    ),
    (
        Fate::NoEffect,
        &[
            "cruiseControl",
            "entityOperator.template",
            "entityOperator.tlsSidecar",
            "entityOperator.topicOperator.*",
            "entityOperator.userOperator.*",
            "jmxTrans",
            "kafka.brokerRackInitImage",
            "kafka.jmxOptions",
            "kafka.jvmOptions",
            "kafka.listeners.authentication.clientAudience",
            "kafka.listeners.authentication.clientGrantType",
            "kafka.listeners.authentication.clientScope",
            "kafka.listeners.authentication.clientSecret",
            "kafka.listeners.authentication.connectTimeoutSeconds",
            "kafka.listeners.authentication.enableECDSA",
            "kafka.listeners.authentication.enableMetrics",
            "kafka.listeners.authentication.failFast",
            "kafka.listeners.authentication.httpRetries",
            "kafka.listeners.authentication.httpRetryPauseMs",
            "kafka.listeners.authentication.includeAcceptHeader",
            "kafka.listeners.authentication.jwksExpirySeconds",
            "kafka.listeners.authentication.jwksMinRefreshPauseSeconds",
            "kafka.listeners.authentication.readTimeoutSeconds",
            "kafka.livenessProbe",
            "kafka.metricsConfig.valueFrom",
            "kafka.metricsConfig.values",
            "kafka.quotas",
            "kafka.readinessProbe",
            "kafka.resources.claims",
            "kafka.storage.overrides",
            "kafka.storage.volumeAttributesClass",
            "kafka.storage.volumes.overrides",
            "kafka.storage.volumes.volumeAttributesClass",
            "kafka.template.clusterRoleBinding",
            "kafka.template.initContainer",
            "kafka.template.jmxSecret",
            "kafka.template.pod.templatedVolumes",
            "kafka.template.pod.tmpDirSizeLimit",
            "kafka.template.podDisruptionBudget.maxUnavailable",
            "kafka.template.statefulset.podManagementPolicy",
            "kafka.tieredStorage",
            "kafka.version",
            "kafkaExporter.*",
            "zookeeper",
        ],
    ),
    (Fate::Refused, &["kafka.authorization.*", "kafka.listeners.authentication.*"]),
];

const POOL: Fates = &[
    (Fate::Honoured, &["replicas", "resources", "roles", "storage", "template"]),
    (
        Fate::NoEffect,
        &[
            "jvmOptions",
            "resources.claims",
            "storage.overrides",
            "storage.volumeAttributesClass",
            "storage.volumes.overrides",
            "storage.volumes.volumeAttributesClass",
            "template.initContainer",
            "template.pod.templatedVolumes",
            "template.pod.tmpDirSizeLimit",
        ],
    ),
];

const TOPIC: Fates = &[(Fate::Honoured, &["config", "partitions", "replicas", "topicName"])];
const USER: Fates = &[(Fate::Honoured, &["authentication", "authorization", "quotas", "template"])];

/// Their schemas would make the Kafka's CRD too large for `kubectl apply`, so the operator checks their spelling.
pub const UNCHECKED_AFFINITIES: [&str; 5] = [
    "cruiseControl.template.pod.affinity",
    "entityOperator.template.pod.affinity",
    "jmxTrans.template.pod.affinity",
    "kafkaExporter.template.pod.affinity",
    "zookeeper.template.pod.affinity",
];

pub fn fates(kind: Kind) -> impl Iterator<Item = (&'static str, Fate)> {
    let table = match kind {
        Kind::Kafka => KAFKA,
        Kind::KafkaNodePool => POOL,
        Kind::KafkaTopic => TOPIC,
        Kind::KafkaUser => USER,
    };
    table.iter().flat_map(|(fate, paths)| paths.iter().map(|path| (*path, *fate)))
}

/// `None` for a field that is not Strimzi's, or that only holds others.
pub fn fate(kind: Kind, path: &str) -> Option<Fate> {
    let listed = |wanted: &str| fates(kind).find(|(path, _)| *path == wanted).map(|(_, fate)| fate);
    listed(path).or_else(|| {
        let (parent, _) = path.rsplit_once('.')?;
        listed(&format!("{parent}.*")).or_else(|| fate(kind, parent))
    })
}

/// The paths of the fields in `spec` that have no effect. Those in lists are left to whoever can name the item.
pub fn without_effect(kind: Kind, spec: &Value) -> Vec<String> {
    fn collect(kind: Kind, prefix: &str, fields: &Value, found: &mut Vec<String>) {
        for (name, value) in fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            let (path, below) = (format!("{prefix}{name}"), format!("{prefix}{name}."));
            if fate(kind, &path) == Some(Fate::NoEffect) {
                found.push(path);
            } else if fates(kind).any(|(listed, _)| listed.starts_with(&below)) {
                collect(kind, &below, value, found);
            }
        }
    }
    let mut found = Vec::new();
    collect(kind, "", spec, &mut found);
    found.sort();
    found
}
