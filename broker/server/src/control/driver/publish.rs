//! What the driver tells the rest of the node, and the log.

use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedSender;
use tracing::info;

use super::{Driver, Phase};
use crate::control::{Status, Update, status};

/// An obstacle that passes sooner, as in any start or election, is not worth a line in the log.
const LOG_OBSTACLE_AFTER: Duration = Duration::from_secs(2);

pub struct Published {
    updates: UnboundedSender<Update>,
    last_update: u64,
    status: Status,
    log_obstacle_at: Option<Instant>,
}

impl Published {
    pub fn new(updates: UnboundedSender<Update>) -> Published {
        Published { updates, last_update: 0, status: Status::default(), log_obstacle_at: None }
    }
}

impl Driver {
    pub(super) fn publish_image(&mut self) {
        let Some((image, changes)) = self.metadata.take() else { return };
        let index = self.quorum.applied_index();
        self.pulse.observe(&image, index);
        self.control.images().set(image.clone());
        self.published.last_update = index;
        // A node that is only a controller need not listen.
        let _ = self.published.updates.send(Update { index, image, changes, broker_epoch: self.pulse.epoch() });
    }

    pub(super) fn publish_status(&mut self, is_passing_lead: bool, now: Instant) {
        let (quorum, published) = (&self.quorum, &mut self.published);
        let voters = quorum.membership().into_iter().flat_map(|known| known.voters());
        let is_busy = self.log.is_none() || self.controller.as_ref().is_some_and(|controller| controller.is_in_round());
        let is_majority_in_reach = quorum.is_majority_in_reach();
        // The voters may need this node's vote to elect its successor.
        let is_needed = is_passing_lead || is_busy || (quorum.is_voter() && quorum.leader().is_none());
        let status = Status {
            cluster_id: self.metadata.image.cluster_id().map(str::to_owned),
            fatal: None,
            obstacle: status::obstacle(quorum, self.control.0.config.roles, self.pulse.state(), now),
            leader: quorum.leader().map(|leader| leader.identity.node),
            is_active_controller: quorum.is_active(),
            is_voter: quorum.is_voter(),
            is_current: quorum.is_current(),
            term: quorum.term(),
            commit_index: quorum.commit_index(),
            applied_index: quorum.applied_index(),
            voters: voters.map(|voter| (voter.identity.node, voter.address.clone())).collect(),
            broker_epoch: self.pulse.epoch(),
            is_majority_in_reach,
            has_acted: self.pulse.acted >= published.last_update,
            has_retired: self.phase == Phase::Retiring && !(is_needed && is_majority_in_reach),
        };
        if status.obstacle != published.status.obstacle {
            published.log_obstacle_at = Some(now + LOG_OBSTACLE_AFTER);
        } else if published.log_obstacle_at.take_if(|at| *at <= now).is_some()
            && let Some(obstacle) = &status.obstacle
        {
            info!("not ready: {obstacle}");
        }
        if let Some(leader) = status.leader.filter(|_| status.leader != published.status.leader) {
            info!(term = status.term, "node {leader} leads the metadata quorum");
        }
        if status != published.status {
            published.status = status.clone();
            self.control.status().set(status);
        }
    }
}
