//! `logging`, `metricsConfig` and `kafkaExporter`, as settings of the nodes.

use std::collections::BTreeMap;

use klamm_api::{ConfigMapKey, KafkaExporter, KafkaSpec, Logging, LoggingType, MetricsType, spec_of};

use super::{invalid, log4j};
use crate::{Observed, Problem, Warning, WarningReason, secret};

const LOG_LEVEL: &str = "klamm.log.level";

#[derive(Default)]
pub(super) struct Telemetry {
    pub settings: BTreeMap<String, String>,
    /// The paths of what has no effect.
    pub unused: Vec<String>,
    pub warning: Option<Warning>,
}

/// The name of the ConfigMap that [`Observed::logging`] is to hold.
pub fn logging_config_map(observed: &Observed) -> Option<String> {
    let logging = spec_of::<KafkaSpec>(&observed.kafka).ok()?.kafka.logging?;
    let name = source(&logging).filter(|_| logging.kind == LoggingType::External)?.name.clone();
    name.filter(|name| secret::is_name(name))
}

fn source(logging: &Logging) -> Option<&ConfigMapKey> {
    logging.value_from.as_ref()?.config_map_key_ref.as_ref()
}

pub(super) fn read(spec: &KafkaSpec, observed: &Observed) -> Result<Telemetry, Problem> {
    let mut telemetry = Telemetry::default();
    match &spec.kafka.logging {
        Some(logging) if logging.kind == LoggingType::Inline => telemetry.inline(logging),
        Some(logging) => telemetry.external(logging, observed),
        None => {}
    }
    // The other names are the default, and saying so would only restart the nodes.
    if spec.kafka.metrics_config.as_ref().is_some_and(|config| config.kind == MetricsType::StrimziMetricsReporter) {
        telemetry.set("klamm.metrics.names", "reporter");
    }
    if let Some(exporter) = &spec.kafka_exporter {
        telemetry.exporter(exporter)?;
    }
    Ok(telemetry)
}

impl Telemetry {
    fn set(&mut self, name: &str, value: impl ToString) {
        self.settings.insert(name.to_owned(), value.to_string());
    }

    fn inline(&mut self, logging: &Logging) {
        let loggers = logging.loggers.clone().unwrap_or_default();
        let found = log4j::level(&loggers);
        if let Some((level, _)) = &found {
            self.set(LOG_LEVEL, level);
        }
        let others = loggers.keys().filter(|name| !found.iter().any(|(_, read)| read.contains(name)));
        self.unused.extend(others.map(|name| format!("spec.kafka.logging.loggers[{name}]")));
        self.unused.extend(logging.value_from.iter().map(|_| "spec.kafka.logging.valueFrom".to_owned()));
    }

    /// A file that is missing must not keep a cluster from running, or its certificates from being renewed.
    fn external(&mut self, logging: &Logging, observed: &Observed) {
        self.unused.extend(logging.loggers.iter().map(|_| "spec.kafka.logging.loggers".to_owned()));
        let why = match source(logging) {
            Some(ConfigMapKey { name: Some(name), key: Some(key), optional }) => {
                match observed.logging.as_ref().and_then(|found| found.data["data"][key].as_str()) {
                    Some(file) if self.file(file) => return,
                    Some(_) => format!("{key} in ConfigMap {name} gives the root logger no level"),
                    None if *optional == Some(true) => return,
                    None => format!("there is no ConfigMap {name} with the key {key}"),
                }
            }
            _ => "valueFrom.configMapKeyRef needs a name and a key".to_owned(),
        };
        let message = format!("spec.kafka.logging leaves the log level as it is by default: {why}");
        self.warning = Some(Warning { reason: WarningReason::Logging, message });
    }

    /// Whether it names a level.
    fn file(&mut self, file: &str) -> bool {
        let properties = log4j::properties(file);
        if log4j::has_json_layout(&properties) {
            self.set("klamm.log.format", "json");
        }
        log4j::level(&properties).map(|(level, _)| self.set(LOG_LEVEL, level)).is_some()
    }

    fn exporter(&mut self, exporter: &KafkaExporter) -> Result<(), Problem> {
        self.set("klamm.metrics.exporter.enable", true);
        if let Some(shows_all) = exporter.show_all_offsets {
            self.set("klamm.metrics.exporter.show.all.offsets", shows_all);
        }
        let patterns = [
            ("topicRegex", "topic.regex", &exporter.topic_regex),
            ("topicExcludeRegex", "topic.exclude.regex", &exporter.topic_exclude_regex),
            ("groupRegex", "group.regex", &exporter.group_regex),
            ("groupExcludeRegex", "group.exclude.regex", &exporter.group_exclude_regex),
        ];
        for (field, setting, pattern) in patterns {
            let Some(pattern) = pattern else { continue };
            // A node drops the blanks around a value.
            let pattern = if pattern.trim() == pattern { pattern.clone() } else { format!("(?:{pattern})") };
            // A node would not start with it.
            if let Err(error) = regex::Regex::new(&pattern) {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                return Err(invalid(format!(
                    "spec.kafkaExporter.{field}: `{pattern}` is no regular expression: {cause}"
                )));
            }
            self.set(&format!("klamm.metrics.exporter.{setting}"), pattern);
        }
        Ok(())
    }
}
