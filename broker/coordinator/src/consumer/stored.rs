//! A consumer group's members in the log, one record each. The target is not stored: a new coordinator computes it
//! from what the members hold, which changes nothing in a stable group.

use std::collections::BTreeMap;
use std::time::Instant;

use klamm_types::{PartitionId, Timestamp, TopicId, Uuid};
use prost::Message;

use super::Consumer;
use super::member::{Claims, Due, Member};
use crate::catalog::by_topic;
use crate::embedded::PROTOCOL_TYPE;
use crate::record::{Protocol, StoredGroup};

/// A static member is stored under its instance id, so that one record replaces its earlier life.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MemberKey {
    Id(String),
    Instance(String),
}

/// What a member says about itself.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Profile {
    #[prost(string, optional, tag = "1")]
    pub instance: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub rack: Option<String>,
    #[prost(string, tag = "3")]
    pub client_id: String,
    #[prost(string, tag = "4")]
    pub client_host: String,
    #[prost(uint32, tag = "5")]
    pub session_timeout_ms: u32,
    #[prost(uint32, tag = "6")]
    pub rebalance_timeout_ms: u32,
    /// Sorted, no name twice.
    #[prost(string, repeated, tag = "7")]
    pub topics: Vec<String>,
    #[prost(string, optional, tag = "8")]
    pub pattern: Option<String>,
    #[prost(string, optional, tag = "9")]
    pub assignor: Option<String>,
    /// Empty unless it speaks the classic protocol.
    #[prost(message, repeated, tag = "10")]
    pub protocols: Vec<Protocol>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct StoredConsumer {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(message, required, tag = "2")]
    profile: Profile,
    #[prost(int32, tag = "3")]
    epoch: i32,
    #[prost(int32, tag = "4")]
    previous_epoch: i32,
    #[prost(bool, tag = "5")]
    is_away: bool,
    #[prost(message, repeated, tag = "6")]
    assigned: Vec<StoredClaims>,
    #[prost(message, repeated, tag = "7")]
    revoking: Vec<StoredClaims>,
    #[prost(bytes = "vec", tag = "8")]
    classic_assignment: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
struct StoredClaims {
    #[prost(fixed64, tag = "1")]
    topic_high: u64,
    #[prost(fixed64, tag = "2")]
    topic_low: u64,
    #[prost(int32, repeated, tag = "3")]
    indexes: Vec<i32>,
    /// One for each index.
    #[prost(int32, repeated, tag = "4")]
    epochs: Vec<i32>,
}

impl Consumer {
    pub(super) fn stored_head(&self) -> StoredGroup {
        StoredGroup {
            protocol_type: PROTOCOL_TYPE.to_owned(),
            generation: self.epoch,
            empty_since: self.empty_since().map(|since| since.0),
            is_consumer_group: true,
            ..StoredGroup::default()
        }
    }

    pub(super) fn stored_member(&self, key: &MemberKey) -> Option<StoredConsumer> {
        let id = match key {
            MemberKey::Id(id) => id,
            MemberKey::Instance(instance) => self.instances.get(instance)?,
        };
        let member = self.members.get(id).filter(|member| member.key(id) == *key)?;
        Some(StoredConsumer {
            id: id.clone(),
            profile: member.profile.clone(),
            epoch: member.epoch,
            previous_epoch: member.previous_epoch,
            is_away: member.is_away,
            assigned: store_claims(&member.assigned),
            revoking: store_claims(&member.revoking),
            classic_assignment: member.classic_assignment.clone(),
        })
    }

    pub fn restore(head: &StoredGroup, stored: BTreeMap<MemberKey, StoredConsumer>, now: Instant) -> Consumer {
        let empty_since = head.empty_since.map(Timestamp);
        let mut group = Consumer { epoch: head.generation, empty_since, ..Consumer::default() };
        // A write of several batches may have been cut short. It was then never answered, so where two records claim
        // a partition, the older claim is the one that a member knows of.
        let mut oldest = Claims::new();
        for (partition, epoch) in stored.values().flat_map(|it| claims(&it.assigned).chain(claims(&it.revoking))) {
            oldest.entry(partition).and_modify(|other| *other = epoch.min(*other)).or_insert(epoch);
        }
        for (key, stored) in stored {
            if group.members.contains_key(&stored.id) {
                group.store.note(key);
                continue;
            }
            let mut holds = |(partition, epoch): &(PartitionId, i32)| {
                let holds = oldest[partition] == *epoch && group.held.insert(*partition);
                if !holds {
                    group.store.note(key.clone());
                }
                holds
            };
            let member = Member {
                assigned: claims(&stored.assigned).filter(&mut holds).collect(),
                revoking: claims(&stored.revoking).filter(&mut holds).collect(),
                profile: stored.profile,
                epoch: stored.epoch,
                previous_epoch: stored.previous_epoch,
                is_away: stored.is_away,
                classic_assignment: stored.classic_assignment,
                ..Member::new(None, now)
            };
            group.adopt(stored.id, member, now);
        }
        group
    }

    /// Takes in a member whose partitions are already counted as held. Its session starts afresh.
    pub(super) fn adopt(&mut self, id: String, mut member: Member, now: Instant) {
        self.epoch = self.epoch.max(member.epoch);
        self.target_epoch = self.epoch;
        member.target = member.assigned.keys().copied().collect();
        if !member.revoking.is_empty() && !member.is_classic() {
            member.owe(Due::Revocation, now);
        }
        let topics = member.profile.topics.iter().cloned().collect();
        self.insert(id.clone(), member);
        self.subscribe(&id, topics);
        self.renew(now, &id);
    }
}

fn store_claims(claims: &Claims) -> Vec<StoredClaims> {
    let stored = by_topic(claims.keys()).into_iter().map(|(topic, indexes)| StoredClaims {
        topic_high: (topic.0.0 >> 64) as u64,
        topic_low: topic.0.0 as u64,
        epochs: indexes.iter().map(|&index| claims[&PartitionId { topic, index }]).collect(),
        indexes,
    });
    stored.collect()
}

fn claims(stored: &[StoredClaims]) -> impl Iterator<Item = (PartitionId, i32)> {
    stored.iter().flat_map(|claims| {
        let topic = TopicId(Uuid(u128::from(claims.topic_high) << 64 | u128::from(claims.topic_low)));
        claims.indexes.iter().zip(&claims.epochs).map(move |(&index, &epoch)| (PartitionId { topic, index }, epoch))
    })
}
