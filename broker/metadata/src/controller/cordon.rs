//! Brokers that take no new replicas, so that they can be emptied while topics are being created.

use klamm_types::NodeId;

use crate::settings::CORDONED;
use crate::{Image, Outcome, RefusalKind, is_internal_topic};

impl Image {
    pub fn is_cordoned(&self, node: NodeId) -> bool {
        self.broker_configs(node).get(CORDONED).is_some_and(|dirs| dirs.trim() == "*")
    }
}

/// Checks the brokers that a user's list would give a replica which they do not have yet.
pub(super) fn check_open(image: &Image, added: &[NodeId]) -> Outcome {
    match added.iter().find(|&&node| image.is_cordoned(node)) {
        None => Ok(()),
        Some(node) => Err(RefusalKind::InvalidAssignment
            .because(format!("A replica list names broker {node}, which takes no new replicas: see {CORDONED}."))),
    }
}

/// The replica count of a new topic. The brokers read that of an internal one when they started. If the cluster has
/// since been shrunk below it, waiting for more brokers would keep every consumer group from working.
pub(super) fn attainable_replicas(image: &Image, topic: &str, wanted: usize) -> usize {
    let is_retired = |node: &NodeId| image.is_cordoned(*node) && image.broker(*node).is_none();
    if is_internal_topic(topic) && image.broker_configs.keys().any(is_retired) {
        wanted.min(image.brokers().count().max(1))
    } else {
        wanted
    }
}
