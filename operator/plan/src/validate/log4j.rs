//! The one level, and the format, that the properties of Log4j 1 or 2 amount to.

use std::collections::BTreeMap;

type Properties = BTreeMap<String, String>;

/// The first of these that has a level decides: the root logger's, then those above all of the broker's classes.
const LOGGERS: &[&str] = &[
    "rootLogger.level",
    "rootLogger",
    "log4j.rootLogger",
    "kafka.root.logger.level",
    "logger.kafka.level",
    "log4j.logger.kafka",
    "log4j.logger.org.apache.kafka",
];

pub(super) fn properties(file: &str) -> Properties {
    let lines = file.lines().map(str::trim).filter(|line| !line.starts_with(['#', '!']));
    let pairs = lines.filter_map(|line| line.split_once(['=', ':']));
    pairs.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned())).collect()
}

/// The nodes' level, and the names of the properties that it was read from.
pub(super) fn level(properties: &Properties) -> Option<(&'static str, [&String; 2])> {
    LOGGERS.iter().find_map(|logger| {
        let (name, value) = properties.get_key_value(*logger)?;
        // The appenders follow the level.
        let first = value.split(',').next()?.trim();
        let (variable, level) = match first.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
            Some(variable) => {
                let defined = |name: &str| properties.get_key_value(name);
                let (variable, value) = defined(variable).or_else(|| defined(&format!("property.{variable}")))?;
                (variable, value.trim())
            }
            None => (name, first),
        };
        let level = match level.to_ascii_uppercase().as_str() {
            // YAML reads a bare OFF as false.
            "OFF" | "FALSE" | "FATAL" | "ERROR" => "error",
            "WARN" => "warn",
            "INFO" => "info",
            "DEBUG" => "debug",
            "TRACE" | "ALL" => "trace",
            _ => return None,
        };
        Some((level, [name, variable]))
    })
}

pub(super) fn has_json_layout(properties: &Properties) -> bool {
    let is_layout = |name: &str| name.ends_with(".layout") || name.ends_with(".layout.type");
    properties.iter().any(|(name, class)| is_layout(name) && class.to_ascii_lowercase().contains("json"))
}
