//! Gives a replica the role that the metadata prescribes.

use std::sync::Arc;
use std::time::Instant;

use klamm_metadata::{Image, LogEnd, LogEndReport, Topic};
use klamm_replica::{Assignment, Leader};
use klamm_types::BrokerEpoch;

use super::errands::Errand;
use super::following::Following;
use super::leading::Leading;
use super::partition::{Partition, Replica, Role};
use crate::env;

impl Partition {
    pub(super) async fn stand_down(&self) {
        let stand_down = |replica: &mut Replica| {
            replica.role = Role::Idle;
            replica.readers.ring();
        };
        self.when_at_hand(stand_down).await;
    }

    pub(super) async fn take_role(self: &Arc<Self>, image: &Image, topic: &Topic, life: BrokerEpoch) {
        self.when_at_hand(|replica| self.assign(replica, image, topic, life, env::now())).await;
    }

    fn assign(self: &Arc<Self>, replica: &mut Replica, image: &Image, topic: &Topic, life: BrokerEpoch, now: Instant) {
        let Some(partition) = topic.partition(self.id.index) else { return };
        let (node, leader_epoch) = (self.shared.config.node_id, partition.leader_epoch);
        match (partition.leader, &mut replica.role) {
            (Some(leader), role) if leader == node => {
                let assignment = Assignment {
                    leader_epoch,
                    partition_epoch: partition.partition_epoch,
                    replicas: partition.replicas.clone(),
                    isr: partition.isr.clone(),
                    min_isr: image.min_isr(topic, partition),
                };
                match role {
                    Role::Leading(leading) if leading.rules.epoch() == leader_epoch => {
                        leading.feeds.retain(|feed| partition.replicas.contains(&feed.follower()));
                        leading.rules.reassign(assignment, now);
                    }
                    _ => {
                        let rules =
                            Leader::new(node, assignment, replica.log.end_offset(), replica.high_watermark, now);
                        *role = Role::Leading(Leading::new(rules, now));
                    }
                }
                self.review_isr(replica, now);
            }
            (Some(_), Role::Following(following)) if following.is_under(leader_epoch, life) => {}
            (Some(leader), role) => {
                *role = Role::Following(Following::new(self.shared.inlet(leader), leader_epoch, life));
                self.follow(replica);
            }
            (None, role) => *role = Role::Idle,
        }
        if let Role::Following(following) = &mut replica.role {
            following.is_in_sync = partition.isr.contains(&node);
        }
        replica.readers.ring();
        self.flush_if_required(replica);
        if partition.awaits_log_end_of(node) {
            let log_end = LogEnd { epoch: replica.log.last_epoch(), end: replica.log.end_offset() };
            self.shared.errands.push(Errand::ReportLogEnd(LogEndReport { partition: self.id, leader_epoch, log_end }));
        }
    }
}
