//! Commits a group's offset over and over, and checks on it after every failure.

use klamm_checker::{Event, Offset};
use klamm_metadata::OFFSETS_TOPIC;
use klamm_wire::messages::find_coordinator::FindCoordinatorRequest;
use klamm_wire::messages::offset_commit::{
    OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use klamm_wire::messages::offset_fetch::{OffsetFetchRequest, OffsetFetchRequestTopic};

use super::{Client, Leader, Outcome, checked};
use crate::cluster::Phase;
use crate::world::Millis;

pub const GROUP: &str = "group";

impl Client {
    /// This creates the offsets topic. It has one partition, whose leader is the coordinator from then on.
    pub async fn find_coordinator(&mut self) {
        self.find(0).await;
    }

    /// The same for transactions.
    pub async fn find_transaction_coordinator(&mut self) {
        self.find(1).await;
    }

    async fn find(&mut self, key_type: i8) {
        loop {
            let (node, request) =
                (self.any_broker(), FindCoordinatorRequest { key: GROUP.into(), key_type, ..Default::default() });
            match self.call(node, 3, request).await.and_then(|response| checked(response.error_code)) {
                Ok(()) => return,
                Err(_) => self.back_off().await,
            }
        }
    }

    pub async fn commit_offsets(mut self, topic: &'static str, pace: Millis) {
        let mut has_failed = false;
        for offset in 1.. {
            self.rest(pace).await;
            let is_last = self.cluster.phase() == Phase::Healed;
            let leader = self.leader(OFFSETS_TOPIC).await;
            let outcome = if has_failed || is_last || self.rng.one_in(10) {
                self.fetch_and_commit(topic, leader, offset).await
            } else {
                self.commit(topic, leader, offset).await.map(|()| self.committed(topic, offset))
            };
            has_failed = self.note(OFFSETS_TOPIC, outcome).is_err();
            if is_last && !has_failed {
                return;
            }
        }
    }

    pub async fn fetch_offset(&mut self, group: &str, topic: &str, leader: Leader) -> Outcome<Option<Offset>> {
        self.earliest(OFFSETS_TOPIC, leader).await?;
        let topics = Some(vec![OffsetFetchRequestTopic { name: topic.into(), partition_indexes: vec![0] }]);
        let request = OffsetFetchRequest { group_id: group.into(), topics, require_stable: true, ..Default::default() };
        let response = self.call(leader.node, 7, request).await?;
        checked(response.error_code)?;
        let fetched = &response.topics[0].partitions[0];
        checked(fetched.error_code).map(|()| fetched.committed_offset.try_into().ok())
    }

    /// A deposed coordinator may answer from memory. One that goes on to commit in the same epoch was not deposed.
    async fn fetch_and_commit(&mut self, topic: &str, leader: Leader, offset: Offset) -> Outcome {
        let fetched = self.fetch_offset(GROUP, topic, leader).await?;
        self.commit(topic, leader, offset).await?;
        let same_epoch = self.earliest(OFFSETS_TOPIC, leader).await;
        if same_epoch.is_ok() {
            self.cluster.record(Event::Fetched { group: GROUP.into(), partition: topic.into(), offset: fetched });
        }
        self.committed(topic, offset);
        same_epoch.map(drop)
    }

    async fn commit(&mut self, topic: &str, leader: Leader, offset: Offset) -> Outcome {
        self.cluster.record(Event::Commit { group: GROUP.into(), partition: topic.into(), offset, transaction: None });
        let partitions = vec![OffsetCommitRequestPartition { committed_offset: offset as i64, ..Default::default() }];
        let topics = vec![OffsetCommitRequestTopic { name: topic.into(), partitions, ..Default::default() }];
        let request = OffsetCommitRequest { group_id: GROUP.into(), topics, ..Default::default() };
        checked(self.call(leader.node, 8, request).await?.topics[0].partitions[0].error_code)
    }

    fn committed(&self, topic: &str, offset: Offset) {
        self.cluster.record(Event::Committed { group: GROUP.into(), partition: topic.into(), offset });
    }
}
