//! What the active controller knows of the format levels that the quorum's members support, and what follows from it.
//!
//! A node states its levels in its greeting. Unlike a stored registration, that cannot outlive a change of program.

use klamm_metadata::{ConfigChange, ConfigEdit, ConfigOp, ConfigResource, FormatLevels, Request};
use klamm_quorum::Quorum;
use klamm_types::NodeId;

use super::peers::Peers;
use crate::config::Config;

/// Every voter, and every other member that is connected.
pub fn of_members(config: &Config, quorum: &Quorum, peers: &Peers) -> Vec<(NodeId, Option<FormatLevels>)> {
    let members = quorum.membership().into_iter().flat_map(|known| known.members.values());
    let stated = members.filter_map(|member| {
        let is_own = member.identity == quorum.identity();
        let levels = if is_own { Some(config.formats) } else { peers.formats_of(member.identity.id) };
        (member.is_voter || levels.is_some()).then_some((member.identity.node, levels))
    });
    stated.collect()
}

/// All of these go into the log's first entry, so that no client meets the cluster without its settings.
pub fn founding(config: &Config, quorum: &Quorum, peers: &Peers) -> Vec<Request> {
    let Some(known) = quorum.membership() else { return Vec::new() };
    let members = of_members(config, quorum, peers).into_iter();
    let highest = members.map(|(_, levels)| levels.map_or(config.formats.min, |levels| levels.max));
    let format_level = highest.chain(config.founding.format_level).min().unwrap_or_default().max(config.formats.min);
    // One request for each, so that a bad one does not take the rest with it.
    let changes = config.founding.configs.iter().map(|(name, value)| ConfigChange {
        resource: ConfigResource::Cluster,
        replace: false,
        edits: vec![ConfigEdit { name: name.clone(), op: ConfigOp::Set(value.clone()) }],
    });
    let found = Request::Found { cluster_id: known.cluster_id.clone(), format_level };
    let settings = changes.map(|change| Request::AlterConfigs { changes: vec![change], validate_only: false });
    std::iter::once(found).chain(settings).collect()
}
