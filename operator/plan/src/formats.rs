//! When the level of stored formats rises. After that, no older build can run the cluster.

use crate::{Problem, Reason, Warning, WarningReason};

/// What each of Apache Kafka's metadata versions stands for. Whoever names one wants no change until they say so.
const LEVEL_OF_KAFKA: i16 = 1;

/// A cluster's finalized level, and the highest that its nodes support.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Levels {
    pub finalized: i16,
    pub supported: i16,
}

/// Reads `spec.kafka.metadataVersion`: a level such as `2`, or one of Kafka's versions such as `4.1` or `4.1-IV1`.
pub(crate) fn hold(version: Option<&str>) -> Result<Option<i16>, Problem> {
    let Some(version) = version.filter(|version| !version.is_empty()) else { return Ok(None) };
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (release, step) = version.split_once("-IV").unwrap_or((version, "0"));
    match version.parse() {
        Ok(level @ 1..) => Ok(Some(level)),
        _ if release.contains('.') && release.split('.').all(is_number) && is_number(step) => Ok(Some(LEVEL_OF_KAFKA)),
        _ => Err(Reason::InvalidSpec.because(format!(
            "spec.kafka.metadataVersion: `{version}` is neither a format level such as \"1\" \
             nor a version of Kafka such as 4.1-IV1"
        ))),
    }
}

impl Levels {
    /// The level to finalize once every node is ready and current, if it is not the present one.
    pub fn next(self, hold: Option<i16>) -> Option<i16> {
        Some(hold.map_or(self.supported, |hold| hold.min(self.supported))).filter(|level| *level > self.finalized)
    }

    /// Why `metadataVersion` cannot be had.
    pub fn warning(self, hold: Option<i16>) -> Option<Warning> {
        let (Levels { finalized, supported }, hold) = (self, hold?);
        let why = if hold < finalized {
            format!("level {finalized} has been finalized, and a level is never lowered")
        } else if hold > supported {
            format!("the nodes' image supports levels up to {supported}")
        } else {
            return None;
        };
        Some(held_back(format!("spec.kafka.metadataVersion asks for format level {hold}, but {why}")))
    }
}

pub fn held_back(message: String) -> Warning {
    Warning { reason: WarningReason::MetadataVersion, message }
}
