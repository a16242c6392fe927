//! A decision in the making.

use std::sync::Arc;

use klamm_types::{BrokerEpoch, LeaderEpoch, NodeId, PartitionEpoch, PartitionId};

use super::room::{self, Reach};
use super::{Decision, UncleanElection, election};
use crate::{Broker, Changes, Image, Outcome, Partition, PartitionName, Record, RefusalKind, Response, Topic};

/// The records so far, and a private image that holds them, so that each step of a decision sees the ones before.
pub(super) struct Draft {
    image: Image,
    records: Vec<Record>,
    unclean_elections: Vec<UncleanElection>,
    keep_records: bool,
    controllers_room: usize,
}

impl Draft {
    pub fn new(image: &Image, controllers_room: usize) -> Draft {
        let (records, unclean_elections) = Default::default();
        Draft { image: image.clone(), records, unclean_elections, keep_records: true, controllers_room }
    }

    pub fn image(&self) -> &Image {
        &self.image
    }

    /// Without its records, a decision is a dry run.
    pub fn keep_records(&mut self, keep: bool) {
        self.keep_records = keep;
    }

    pub fn into_decision(self, response: Response) -> Decision {
        Decision { records: self.records, response, unclean_elections: self.unclean_elections }
    }

    pub fn note_unclean(&mut self, election: UncleanElection) {
        self.unclean_elections.extend(self.keep_records.then_some(election));
    }

    pub fn emit(&mut self, record: Record) {
        self.image.apply(&record, &mut Changes::default());
        if self.keep_records {
            self.records.push(record);
        }
    }

    /// For a record with which a client may make the image grow.
    pub fn emit_within(&mut self, reach: Reach, record: Record) -> Outcome {
        room::check_weight(&self.image, &record, reach, self.controllers_room).map(|()| self.emit(record))
    }

    /// Edits a partition, draws the consequences, and records the result if it differs.
    pub fn update(&mut self, id: PartitionId, edit: impl FnOnce(&mut Partition)) {
        let Some(topic) = self.image.topic_by_id(id.topic) else { return };
        let Some(before) = topic.partition(id.index) else { return };
        let mut partition = before.clone();
        edit(&mut partition);
        let unclean = election::settle(&self.image, topic, &mut partition).map(|(leader, is_wiped)| {
            let partition = PartitionName { topic: topic.name.clone(), index: id.index };
            UncleanElection { partition, leader, is_wiped }
        });
        if partition == *before {
            return;
        }
        partition.partition_epoch = PartitionEpoch(before.partition_epoch.0 + 1);
        // A dropped replica deletes its log. Should it be added again, the leader must not remember how far it was.
        let drops_a_replica = before.replicas.iter().any(|node| !partition.replicas.contains(node));
        if partition.leader != before.leader || drops_a_replica {
            partition.leader_epoch = LeaderEpoch(before.leader_epoch.0 + 1);
        }
        self.emit(Record::PartitionChanged { id, partition });
        unclean.into_iter().for_each(|election| self.note_unclean(election));
    }

    pub fn update_replicas_on(&mut self, node: NodeId, edit: impl Fn(&mut Partition)) {
        let hosted = self.image.partitions().filter(|(_, _, partition)| partition.replicas.contains(&node));
        let ids: Vec<_> = hosted.map(|(id, ..)| id).collect();
        ids.into_iter().for_each(|id| self.update(id, &edit));
    }

    /// Draws the consequences of a change to min ISR or to unclean election, for one topic or for all.
    pub fn reconsider(&mut self, topic: Option<&Topic>) {
        let ids: Vec<_> = match topic {
            Some(topic) => topic.partitions_with_ids().map(|(id, _)| id).collect(),
            None => self.image.partitions().map(|(id, ..)| id).collect(),
        };
        ids.into_iter().for_each(|id| self.update(id, |_| ()));
    }

    /// The broker, provided that `epoch` is its present life.
    pub fn broker_in(&self, node: NodeId, epoch: BrokerEpoch) -> Outcome<&Broker> {
        self.image.broker(node).filter(|broker| broker.epoch == epoch).ok_or_else(|| {
            RefusalKind::StaleBrokerEpoch.because(format!("Broker {node} is no longer registered with epoch {epoch}."))
        })
    }

    pub fn topic_named(&self, name: &str) -> Outcome<&Arc<Topic>> {
        let unknown = || RefusalKind::UnknownTopicOrPartition.because(format!("Topic '{name}' does not exist."));
        self.image.topic(name).ok_or_else(unknown)
    }

    pub fn partition_named(&self, name: &PartitionName) -> Outcome<(PartitionId, &Topic, &Partition)> {
        let topic = self.topic_named(&name.topic)?;
        let unknown = || RefusalKind::UnknownTopicOrPartition.because(format!("Partition {name} does not exist."));
        let partition = topic.partition(name.index).ok_or_else(unknown)?;
        Ok((PartitionId { topic: topic.id, index: name.index }, topic, partition))
    }
}
