//! Refuses what the nodes have no memory for. Once it is committed, every start of theirs would load it again.

use std::collections::BTreeMap;

use klamm_types::NodeId;

use crate::{Image, Outcome, Record, RefusalKind, is_internal_topic};

/// An internal topic of up to this many partitions is never refused, or a full cluster could have no groups.
const MODEST_PARTITIONS: usize = 256;

/// How many eighths of the room for metadata a change may fill. Whoever may only create topics must not be able to keep
/// users from being made, and no flood of rules to keep a certificate from being revoked.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// Topics, partitions and groups' settings.
    Additions = 6,
    /// Topics' settings, ACLs, users and quotas.
    Rules = 7,
    /// Brokers' settings and revocations.
    Upkeep = 8,
}

pub(super) fn is_exempt(topic: &str, partitions: usize) -> bool {
    is_internal_topic(topic) && partitions <= MODEST_PARTITIONS
}

/// Every node holds the whole image, so the smallest decides. A change that adds nothing always passes.
pub(super) fn check_weight(image: &Image, record: &Record, reach: Reach, controllers_room: usize) -> Outcome {
    let weight = image.weight_after(record);
    if weight <= image.weight() {
        return Ok(());
    }
    let stated = image.brokers().filter_map(|broker| Some((broker.capacity?.metadata_bytes as usize, broker.id)));
    let smallest = stated.min().filter(|&(room, _)| room <= controllers_room);
    let room = smallest.map_or(controllers_room, |(room, _)| room);
    let allowed = room / 8 * reach as usize;
    if weight <= allowed {
        return Ok(());
    }
    let owner = smallest.map_or("the active controller".to_owned(), |(_, node)| format!("broker {node}"));
    Err(RefusalKind::OverLimit.because(format!(
        "The cluster's metadata would take {weight} bytes. On {owner} it has room for {room}, of which such a change \
         may fill {allowed}. Give the node more memory, or set klamm.metadata.max.bytes."
    )))
}

/// `added` names a broker once for each replica that it would gain.
pub(super) fn check_replicas<'a>(image: &Image, added: impl IntoIterator<Item = &'a NodeId>) -> Outcome {
    let mut totals = BTreeMap::new();
    for &node in added {
        *totals.entry(node).or_insert_with(|| image.load(node).replicas) += 1;
    }
    let room_of = |node| image.broker(node).map_or(usize::MAX, |broker| broker.max_replicas());
    match totals.into_iter().find(|&(node, total)| total > room_of(node)) {
        None => Ok(()),
        Some((node, total)) => Err(RefusalKind::OverLimit.because(format!(
            "Broker {node} would hold {total} partitions, and has room for {}. Give it more memory, add brokers, or \
             set klamm.max.partitions.per.broker.",
            room_of(node)
        ))),
    }
}
