//! A node's configuration as the commands take it: a properties file, and `--override`s.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, anyhow};

use crate::config::{Config, parse_properties, property_lines};

pub(super) fn load_config(path: &Path, overrides: &[(String, String)]) -> anyhow::Result<Config> {
    Ok(configure(path, read_properties(path)?, overrides)?.0)
}

/// From `properties` as they were read at `path`. An error, and each warning, names the line if the value is the file's.
pub(super) fn configure(
    path: &Path,
    mut properties: BTreeMap<String, String>,
    overrides: &[(String, String)],
) -> anyhow::Result<(Config, Vec<String>)> {
    properties.extend(overrides.iter().cloned());
    // A pipe cannot be read a second time.
    let content = path.is_file().then(|| std::fs::read(path).ok()).flatten();
    let mut lines = property_lines(&content.unwrap_or_default());
    lines.retain(|name, _| overrides.iter().all(|(overridden, _)| overridden != name));
    let place = |name: &str| lines.get(name).map(|line| format!(" (line {line})")).unwrap_or_default();
    let (config, warnings) =
        Config::from_properties(properties).map_err(|error| anyhow!("{error}{}", place(&error.property)))?;
    Ok((config, warnings.iter().map(|warning| format!("{warning}{}", place(&warning.property))).collect()))
}

pub(super) fn read_properties(path: &Path) -> anyhow::Result<BTreeMap<String, String>> {
    let content = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse_properties(&content).with_context(|| path.display().to_string())
}

pub(super) fn parse_override(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => Ok((name.trim().to_owned(), value.trim().to_owned())),
        _ => Err("expected NAME=VALUE"),
    }
}
