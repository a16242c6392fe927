//! The properties that count only at the moment when a cluster is founded.

use klamm_metadata::{ConfigResource, Configs, settings};

use super::ConfigError;
use super::values::Values;

/// Followed by the name of a dynamic broker setting.
pub(super) const CONFIG_PREFIX: &str = "klamm.founding.config.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Founding {
    /// The highest format level to start at.
    pub format_level: Option<u32>,
    /// The first dynamic defaults of every broker.
    pub configs: Configs,
}

pub(super) fn founding(values: Values) -> Result<Founding, ConfigError> {
    let configs = values.0.iter().filter_map(|(name, value)| Some((name.strip_prefix(CONFIG_PREFIX)?, value)));
    Ok(Founding {
        format_level: values.given_number("klamm.founding.format.level")?,
        configs: configs.map(|(name, value)| (name.to_owned(), value.clone())).collect(),
    })
}

/// Only a warning, since a node of a cluster that was founded long ago must not stay down for it.
pub(super) fn remark(name: &str, value: &str) -> Option<String> {
    let alone = Configs::from([(name.to_owned(), value.to_owned())]);
    let refusal = settings::check_broker_configs(&alone, &ConfigResource::Cluster).err()?;
    Some(format!("has no effect: {refusal}"))
}
