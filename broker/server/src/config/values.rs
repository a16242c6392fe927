//! Typed access to properties, with the table's defaults.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use super::{ConfigError, table};

/// Stands for "never", and is short enough to add to a clock.
pub(super) const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

#[derive(Clone, Copy)]
pub(super) struct Values<'a>(pub &'a BTreeMap<String, String>);

impl<'a> Values<'a> {
    /// The value as given, which may be empty.
    pub fn raw(self, name: &str) -> Option<&'a str> {
        self.0.get(name).map(|value| value.trim())
    }

    /// The value as given. Templates write `name=` for a setting that is off, so an empty one counts as unset.
    pub fn given(self, name: &str) -> Option<&'a str> {
        self.raw(name).filter(|value| !value.is_empty())
    }

    pub fn text(self, name: &str) -> &'a str {
        self.raw(name).or_else(|| table::find(name)?.default).unwrap_or("")
    }

    pub fn list(self, name: &str) -> Vec<&'a str> {
        self.text(name).split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
    }

    pub fn flag(self, name: &str) -> bool {
        self.text(name).eq_ignore_ascii_case("true")
    }

    pub fn number<T: FromStr>(self, name: &str) -> Result<T, ConfigError> {
        let text = self.text(name);
        text.parse().map_err(|_| ConfigError::new(name, format!("`{text}` is out of range")))
    }

    pub fn given_number<T: FromStr>(self, name: &str) -> Result<Option<T>, ConfigError> {
        self.given(name).map(|_| self.number(name)).transpose()
    }

    pub fn millis(self, name: &str) -> Result<Duration, ConfigError> {
        Ok(Duration::from_millis(self.number(name)?).min(CENTURY))
    }

    pub fn seconds(self, name: &str) -> Result<Duration, ConfigError> {
        Ok(Duration::from_secs(self.number(name)?).min(CENTURY))
    }
}
