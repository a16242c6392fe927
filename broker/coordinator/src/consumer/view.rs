//! A consumer group as tools see it.

use std::collections::BTreeSet;

use klamm_types::PartitionId;
use klamm_wire::messages::consumer_group_describe::{Assignment, DescribedGroup, Member, TopicPartitions};
use klamm_wire::messages::list_groups::ListedGroup;

use super::Consumer;
use super::heartbeat::STEP_AWAY;
use crate::catalog::by_topic;
use crate::embedded::PROTOCOL_TYPE;
use crate::{Catalog, Settings};

const CLASSIC_MEMBER: i8 = 0;
const CONSUMER_MEMBER: i8 = 1;

impl Consumer {
    pub fn listing(&self, id: &str) -> ListedGroup {
        ListedGroup {
            group_id: id.to_owned(),
            protocol_type: PROTOCOL_TYPE.to_owned(),
            group_state: self.state_name().to_owned(),
            group_type: "consumer".to_owned(),
        }
    }

    pub fn describe(&self, id: &str, settings: &Settings, catalog: &dyn Catalog) -> DescribedGroup {
        let members = self.members.iter().map(|(id, member)| Member {
            member_id: id.clone(),
            instance_id: member.profile.instance.clone(),
            rack_id: member.profile.rack.clone(),
            member_epoch: if member.is_away { STEP_AWAY } else { member.epoch },
            client_id: member.profile.client_id.clone(),
            client_host: member.profile.client_host.clone(),
            subscribed_topic_names: member.profile.topics.clone(),
            subscribed_topic_regex: Some(member.profile.pattern.clone().unwrap_or_default()),
            assignment: named(BTreeSet::from_iter(member.assigned.keys().chain(member.revoking.keys())), catalog),
            target_assignment: named(&member.target, catalog),
            member_type: if member.is_classic() { CLASSIC_MEMBER } else { CONSUMER_MEMBER },
        });
        DescribedGroup {
            group_id: id.to_owned(),
            group_state: self.state_name().to_owned(),
            group_epoch: self.epoch,
            assignment_epoch: self.target_epoch,
            assignor_name: self.assignor(settings).name().to_owned(),
            members: members.collect(),
            ..Default::default()
        }
    }

    fn state_name(&self) -> &'static str {
        if self.is_empty() {
            "Empty"
        } else if self.epoch > self.target_epoch {
            "Assigning"
        } else if self.is_stable() && !self.members.values().any(|member| member.is_away) {
            "Stable"
        } else {
            "Reconciling"
        }
    }
}

fn named<'a>(partitions: impl IntoIterator<Item = &'a PartitionId>, catalog: &dyn Catalog) -> Assignment {
    let topics = by_topic(partitions).into_iter().filter_map(|(id, partitions)| {
        Some(TopicPartitions { topic_id: id.0, topic_name: catalog.name_of(id)?.to_owned(), partitions })
    });
    Assignment { topic_partitions: topics.collect() }
}
