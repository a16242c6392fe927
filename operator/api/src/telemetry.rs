//! The parts of a `Kafka` that say what the nodes log, and which metrics they serve.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Logging {
    /// `inline` for `loggers`, or `external` for `valueFrom`.
    #[serde(rename = "type")]
    pub kind: LoggingType,
    /// Log4j's properties, such as `rootLogger.level: DEBUG`.
    pub loggers: Option<BTreeMap<String, String>>,
    /// Where a file of Log4j's properties is.
    pub value_from: Option<ConfigSource>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LoggingType {
    Inline,
    External,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigSource {
    /// A key of a ConfigMap in the Kafka's namespace.
    pub config_map_key_ref: Option<ConfigMapKey>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct ConfigMapKey {
    /// The ConfigMap's name.
    pub name: Option<String>,
    /// The key.
    pub key: Option<String>,
    /// Whether it may be missing without a warning. The default is false.
    pub optional: Option<bool>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct MetricsConfig {
    /// Which of Strimzi's two sets of names the metrics have. The default is that of `jmxPrometheusExporter`.
    #[serde(rename = "type")]
    pub kind: MetricsType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum MetricsType {
    JmxPrometheusExporter,
    StrimziMetricsReporter,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaExporter {
    /// Only topics whose names hold a match. The default is all.
    pub topic_regex: Option<String>,
    /// No topics whose names hold a match.
    pub topic_exclude_regex: Option<String>,
    /// Only groups whose names hold a match. The default is all.
    pub group_regex: Option<String>,
    /// No groups whose names hold a match.
    pub group_exclude_regex: Option<String>,
    /// Whether groups without members are included. The default is true.
    pub show_all_offsets: Option<bool>,
}
