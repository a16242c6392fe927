//! The features that ApiVersions lists and UpdateFeatures changes.

// Kafka's `metadata.version` numbers Kafka's own records, which Klamm does not write.
use klamm_client::FORMAT_FEATURE as FORMAT;
use klamm_metadata::Request;
use klamm_wire::ErrorCode;

use super::{Failure, Verdict};
use crate::node::Node;

/// Kafka's features that are always on, with their levels.
const FIXED: [(&str, i16); 4] =
    [("eligible.leader.replicas.version", 1), ("group.version", 1), ("kraft.version", 1), ("transaction.version", 2)];

/// Kafka's features that are always off, which is level 0.
const OFF: [&str; 2] = ["share.version", "streams.version"];

pub struct Feature {
    pub name: &'static str,
    pub min: i16,
    pub max: i16,
    /// `None` until this node has seen the cluster founded.
    pub finalized: Option<i16>,
}

/// What this node supports and knows to be finalized, and an epoch that rises whenever the latter changes.
pub fn of(node: &Node) -> (Vec<Feature>, i64) {
    let narrow = |level| i16::try_from(level).unwrap_or(i16::MAX);
    let (supported, level) = (node.config.formats, node.image().format_level());
    let finalized = (level > 0).then(|| narrow(level));
    let format = Feature { name: FORMAT, min: narrow(supported.min), max: narrow(supported.max), finalized };
    let fixed = FIXED.map(|(name, level)| Feature { name, min: level, max: level, finalized: Some(level) });
    (fixed.into_iter().chain([format]).collect(), level.into())
}

/// What the controller has to do so that the feature `name` has `level`, if anything.
pub fn update(name: &str, level: i16, validate_only: bool) -> Verdict<Option<Request>> {
    let refuse = |message: String| Err(Failure::new(ErrorCode::INVALID_UPDATE_VERSION, message));
    let Ok(unsigned) = u32::try_from(level) else { return refuse(format!("{name} cannot have a level below 0.")) };
    match FIXED.iter().find(|(fixed, _)| *fixed == name) {
        _ if name == FORMAT => Ok(Some(Request::FinalizeFormat { level: unsigned, validate_only })),
        Some((_, fixed)) if *fixed == level => Ok(None),
        Some((_, fixed)) => refuse(format!("{name} is always {fixed} in Klamm, and cannot be set to {level}.")),
        None if name == "metadata.version" => refuse(format!("Klamm has {FORMAT} in the place of {name}.")),
        None if level == 0 && OFF.contains(&name) => Ok(None),
        None => refuse(format!("Klamm has no feature {name}.")),
    }
}
