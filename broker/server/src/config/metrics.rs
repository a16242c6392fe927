//! What the metrics are called, which topics and groups they cover, and how the log is written.

use std::collections::BTreeMap;

use klamm_logging::LogFormat;
use regex::Regex;

use super::ConfigError;
use super::values::Values;

#[derive(Clone, Debug)]
pub struct MetricsConfig {
    pub names: MetricNames,
    /// `None` if the series of Kafka Exporter are off.
    pub exporter: Option<ExporterConfig>,
}

/// Strimzi's two ways of naming Kafka's metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricNames {
    Jmx,
    Reporter,
}

#[derive(Clone, Debug)]
pub struct ExporterConfig {
    pub topics: NameFilter,
    pub groups: NameFilter,
    /// Groups without members have offsets and lag too.
    pub shows_empty_groups: bool,
}

/// A pattern may match any part of a name, as in Kafka Exporter.
#[derive(Clone, Debug)]
pub struct NameFilter {
    include: Option<Regex>,
    exclude: Option<Regex>,
}

impl NameFilter {
    pub fn admits(&self, name: &str) -> bool {
        self.include.as_ref().is_none_or(|pattern| pattern.is_match(name))
            && !self.exclude.as_ref().is_some_and(|pattern| pattern.is_match(name))
    }
}

/// Apart from the other properties, so that their errors can be reported in it.
pub fn log_format(properties: &BTreeMap<String, String>) -> Result<LogFormat, ConfigError> {
    either(Values(properties), "klamm.log.format", [("text", LogFormat::Text), ("json", LogFormat::Json)])
}

pub(super) fn read(values: Values) -> Result<MetricsConfig, ConfigError> {
    let names =
        either(values, "klamm.metrics.names", [("jmx", MetricNames::Jmx), ("reporter", MetricNames::Reporter)])?;
    let filter = |subject| -> Result<NameFilter, ConfigError> {
        Ok(NameFilter {
            include: pattern(values, &format!("klamm.metrics.exporter.{subject}.regex"))?,
            exclude: pattern(values, &format!("klamm.metrics.exporter.{subject}.exclude.regex"))?,
        })
    };
    let exporter = ExporterConfig {
        topics: filter("topic")?,
        groups: filter("group")?,
        shows_empty_groups: values.flag("klamm.metrics.exporter.show.all.offsets"),
    };
    Ok(MetricsConfig { names, exporter: values.flag("klamm.metrics.exporter.enable").then_some(exporter) })
}

/// The first is the default.
fn either<T: Copy>(values: Values, property: &str, choices: [(&str, T); 2]) -> Result<T, ConfigError> {
    let [(first, _), (second, _)] = choices;
    let text = values.given(property).unwrap_or(first);
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|(_, value)| *value);
    chosen.ok_or_else(|| ConfigError::new(property, format!("`{text}` is neither {first} nor {second}")))
}

fn pattern(values: Values, property: &str) -> Result<Option<Regex>, ConfigError> {
    let compile = |text| {
        Regex::new(text).map_err(|error| {
            // The lines before the last only repeat the pattern, with a mark under it.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            ConfigError::new(property, format!("`{text}` is not a regular expression: {cause}"))
        })
    };
    values.given(property).map(compile).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<MetricsConfig, ConfigError> {
        let properties = [("klamm.metrics.exporter.enable", "true"), (name, value)];
        read(Values(&properties.map(|(name, value)| (name.to_owned(), value.to_owned())).into()))
    }

    #[test]
    fn a_pattern_matches_any_part_of_a_name() {
        let admitted = |name, pattern| {
            let groups = with(name, pattern).unwrap().exporter.unwrap().groups;
            ["orders", "re-orders", "bills"].map(|group| groups.admits(group))
        };
        assert_eq!(admitted("klamm.metrics.exporter.group.regex", "order"), [true, true, false]);
        assert_eq!(admitted("klamm.metrics.exporter.group.exclude.regex", "^order"), [false, true, true]);
        assert_eq!(admitted("klamm.metrics.exporter.group.exclude.regex", ""), [true; 3]);
    }

    #[test]
    fn a_bad_value_is_refused_with_its_cause() {
        let refusal = |name, value| with(name, value).unwrap_err().problem;
        assert_eq!(refusal("klamm.metrics.names", "otel"), "`otel` is neither jmx nor reporter");
        let unclosed = refusal("klamm.metrics.exporter.topic.regex", "(a");
        assert_eq!(unclosed, "`(a` is not a regular expression: unclosed group");
    }
}
