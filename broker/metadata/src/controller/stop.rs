//! Whether a broker can be spared.

use klamm_types::NodeId;

use crate::Image;
use crate::topic::Nodes;

const MAX_LISTED: usize = 10;

/// Why stopping `node` now would refuse writes or take a partition offline. Empty if it may stop.
///
/// A partition with no replica to spare even at full health blocks only until the rest are in sync. Waiting longer
/// would not help it, and the cluster could never be restarted.
pub fn stop_blockers(image: &Image, node: NodeId) -> Vec<String> {
    blockers(image, Some(node))
}

/// Why some broker could not be spared now. Empty if any one may stop.
pub fn stop_blockers_of_any(image: &Image) -> Vec<String> {
    blockers(image, None)
}

fn blockers(image: &Image, node: Option<NodeId>) -> Vec<String> {
    let counts_on = |isr: &[NodeId]| node.map_or(!isr.is_empty(), |node| isr.contains(&node));
    let besides = node.map_or("the next broker to stop".to_owned(), |node| format!("broker {node}"));
    let mut blocked = image.partitions().filter_map(|(id, topic, partition)| {
        let needed = image.min_isr(topic, partition).min(partition.replication_factor().saturating_sub(1));
        (counts_on(&partition.isr) && partition.isr.len() <= needed).then_some((id, topic, partition, needed))
    });
    let listed = blocked.by_ref().take(MAX_LISTED).map(|(id, topic, partition, needed)| {
        let (name, index, isr) = (&topic.name, id.index, Nodes(&partition.isr));
        format!("partition {name}-{index} has in-sync replicas {isr} and needs {needed} besides {besides}")
    });
    let mut reasons: Vec<_> = listed.collect();
    let more = blocked.count();
    if more > 0 {
        reasons.push(format!("and {more} more"));
    }
    reasons
}
