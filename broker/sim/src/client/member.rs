//! A member of a group that has one partition to give away. Whoever has it commits its offset.

use bytes::Bytes;
use klamm_checker::Event;
use klamm_metadata::OFFSETS_TOPIC;
use klamm_wire::ErrorCode;
use klamm_wire::messages::consumer_group_heartbeat::{ConsumerGroupHeartbeatRequest, TopicPartitions};
use klamm_wire::messages::heartbeat::HeartbeatRequest;
use klamm_wire::messages::join_group::{JoinGroupRequest, JoinGroupRequestProtocol};
use klamm_wire::messages::offset_commit::{
    OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use klamm_wire::messages::sync_group::{SyncGroupRequest, SyncGroupRequestAssignment};

use super::{Client, Outcome, checked};
use crate::cluster::{Cluster, Phase};
use crate::world::{MachineId, Millis};

pub const SESSION: Millis = 3_000;
const REBALANCE: Millis = 2_000;
const GROUP: &str = "members";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupProtocol {
    Classic,
    /// KIP-848
    Consumer,
}

pub struct Member {
    client: Client,
    protocol: GroupProtocol,
    topic: &'static str,
    id: String,
    /// `None` until it has joined.
    pub generation: Option<i32>,
    pub is_owner: bool,
    assignment: Vec<TopicPartitions>,
}

impl Member {
    pub fn new(cluster: &Cluster, protocol: GroupProtocol, topic: &'static str) -> Member {
        let (client, id, assignment) = (Client::new(cluster), String::new(), Vec::new());
        Member { client, protocol, topic, id, generation: None, is_owner: false, assignment }
    }

    /// Joins or sends a heartbeat, and commits if it owns the partition. Says whether it did.
    pub async fn step(&mut self) -> Outcome<bool> {
        let node = self.client.leader(OFFSETS_TOPIC).await.node;
        let outcome = self.step_at(node).await;
        match outcome {
            Err(ErrorCode::UNKNOWN_MEMBER_ID) => (self.generation, self.id) = (None, String::new()),
            Err(ErrorCode::REBALANCE_IN_PROGRESS | ErrorCode::ILLEGAL_GENERATION | ErrorCode::FENCED_MEMBER_EPOCH) => {
                self.generation = None;
            }
            _ => {}
        }
        self.client.note(OFFSETS_TOPIC, outcome)
    }

    async fn step_at(&mut self, node: MachineId) -> Outcome<bool> {
        // First, so that one that was away for too long acts as the zombie that it is.
        let claim = match self.generation.filter(|_| self.is_owner) {
            Some(generation) => self.claim(node, generation).await,
            None => Err(ErrorCode::NONE),
        };
        match (self.protocol, self.generation) {
            (GroupProtocol::Consumer, _) => self.reconcile(node).await?,
            (GroupProtocol::Classic, None) => self.join(node).await?,
            (GroupProtocol::Classic, Some(generation_id)) => {
                let (group_id, member_id) = (GROUP.into(), self.id.clone());
                let request = HeartbeatRequest { group_id, generation_id, member_id, group_instance_id: None };
                checked(self.client.call(node, 4, request).await?.error_code)?;
            }
        }
        Ok(claim.is_ok())
    }

    async fn claim(&mut self, node: MachineId, generation: i32) -> Outcome {
        self.client.cluster.record(Event::Claim { group: GROUP.into(), member: self.id.clone(), generation });
        let partitions = vec![OffsetCommitRequestPartition::default()];
        let request = OffsetCommitRequest {
            group_id: GROUP.into(),
            generation_id_or_member_epoch: generation,
            member_id: self.id.clone(),
            topics: vec![OffsetCommitRequestTopic { name: self.topic.into(), partitions, ..Default::default() }],
            ..Default::default()
        };
        checked(self.client.call(node, 9, request).await?.topics[0].partitions[0].error_code)?;
        self.client.cluster.record(Event::Granted { group: GROUP.into(), member: self.id.clone() });
        Ok(())
    }

    async fn join(&mut self, node: MachineId) -> Outcome {
        let request = JoinGroupRequest {
            group_id: GROUP.into(),
            session_timeout_ms: SESSION as i32,
            rebalance_timeout_ms: REBALANCE as i32,
            member_id: self.id.clone(),
            protocol_type: "sim".into(),
            protocols: vec![JoinGroupRequestProtocol { name: "any".into(), metadata: Bytes::new() }],
            ..Default::default()
        };
        let joined = self.client.call(node, 9, request).await?;
        if [ErrorCode::NONE, ErrorCode::MEMBER_ID_REQUIRED].contains(&joined.error_code) {
            self.id = joined.member_id;
        }
        checked(joined.error_code)?;
        let owner = self.client.rng.index(joined.members.len().max(1));
        let assign = |(place, member_id)| SyncGroupRequestAssignment {
            member_id,
            assignment: Bytes::from_static(if place == owner { b"all" } else { b"" }),
        };
        let request = SyncGroupRequest {
            group_id: GROUP.into(),
            generation_id: joined.generation_id,
            member_id: self.id.clone(),
            assignments: joined.members.into_iter().map(|member| member.member_id).enumerate().map(assign).collect(),
            ..Default::default()
        };
        let synced = self.client.call(node, 4, request).await?;
        checked(synced.error_code)?;
        (self.generation, self.is_owner) = (Some(joined.generation_id), !synced.assignment.is_empty());
        Ok(())
    }

    async fn reconcile(&mut self, node: MachineId) -> Outcome {
        if self.id.is_empty() {
            self.id = format!("member-{}", self.client.rng.next());
        }
        if self.generation.is_none() {
            (self.is_owner, self.assignment) = (false, Vec::new());
        }
        let request = ConsumerGroupHeartbeatRequest {
            group_id: GROUP.into(),
            member_id: self.id.clone(),
            member_epoch: self.generation.unwrap_or(0),
            rebalance_timeout_ms: REBALANCE as i32,
            subscribed_topic_names: Some(vec![self.topic.into()]),
            topic_partitions: Some(self.assignment.clone()),
            ..Default::default()
        };
        let response = self.client.call(node, 1, request).await?;
        checked(response.error_code)?;
        self.generation = Some(response.member_epoch);
        if let Some(assignment) = response.assignment {
            self.assignment = assignment.topic_partitions;
            self.is_owner = self.assignment.iter().any(|topic| !topic.partitions.is_empty());
        }
        Ok(())
    }

    /// Ends once it has committed after the healing. So the partition must come to each member in the end.
    pub async fn run(mut self, pace: Millis) {
        loop {
            let is_last = self.client.cluster.phase() == Phase::Healed;
            if !is_last && self.client.rng.one_in(25) {
                self.client.cluster.sleep(self.client.rng.within(SESSION / 2..=2 * SESSION)).await;
            }
            self.client.rest(pace).await;
            if self.step().await == Ok(true) && is_last {
                return;
            }
        }
    }
}
