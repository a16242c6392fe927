//! Raising the level of stored formats. It never falls, since data may have been written at the higher one.

use klamm_types::NodeId;

use super::Draft;
use crate::{FormatLevels, Outcome, Record, RefusalKind};

/// Fenced brokers count too: they would be locked out when they return.
pub(super) fn finalize(draft: &mut Draft, level: u32) -> Outcome {
    let image = draft.image();
    let present = image.format_level();
    if level < present {
        return Err(RefusalKind::InvalidLevel.because(format!(
            "The format level is {present} and cannot be lowered to {level}: data has been stored at level {present}."
        )));
    }
    if level > present {
        check_support(level, image.brokers().map(|broker| (broker.id, Some(broker.formats))))?;
        draft.emit(Record::FormatFinalized { level });
    }
    Ok(())
}

/// Whether all these nodes can work at `level`. `None` stands for a node that has not said what it supports.
pub fn check_support(level: u32, nodes: impl IntoIterator<Item = (NodeId, Option<FormatLevels>)>) -> Outcome {
    let objection = nodes.into_iter().find_map(|(node, levels)| match levels {
        Some(levels) if levels.contains(level) => None,
        Some(levels) => Some(format!("node {node} supports {levels}")),
        None => Some(format!("node {node} is a voter and is not running, so the levels that it supports are unknown")),
    });
    objection.map_or(Ok(()), |objection| {
        Err(RefusalKind::InvalidLevel.because(format!("Format level {level} cannot be finalized: {objection}.")))
    })
}
