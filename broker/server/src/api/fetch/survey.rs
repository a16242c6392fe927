//! Looks at the partitions of a fetch that may have something to tell.

use std::collections::BTreeMap;
use std::sync::Arc;

use klamm_auth::Operation::{ClusterAction, Read};
use klamm_auth::Resource;
use klamm_metadata::{Broker, Image};
use klamm_types::{NodeId, Offset};
use klamm_wire::ErrorCode;
use klamm_wire::messages::fetch::FetchRequest;

use crate::api::Call;
use crate::api::partition_lookup::{self, FIRST_WITH_TOPIC_IDS, FoundTopic};
use crate::fetch_sessions::{Interests, Place, TopicKey};
use crate::partitions::{Bell, Content, Fetched, Isolation, Partition, ReadError, Source, Wanted};

const FIRST_WITH_FOLLOWERS: i16 = 11;

pub type Outcome = Result<(Arc<Partition>, Fetched), ErrorCode>;

pub struct Survey<'a> {
    call: &'a Call,
    pub isolation: Isolation,
    min_bytes: usize,
    max_bytes: usize,
    /// The other brokers that the client would rather read from.
    near: Vec<NodeId>,
    /// The partitions are kept for the next request, so their bells must be hung even if this one does not wait.
    has_session: bool,
    /// What every partition is answered with, if the request is not a consumer's.
    refusal: Option<ErrorCode>,
    /// The last look at each partition that has had one.
    pub outcomes: BTreeMap<Place, Outcome>,
}

impl<'a> Survey<'a> {
    pub fn new(call: &'a Call, request: &FetchRequest, has_session: bool) -> Survey<'a> {
        let max_bytes = call.node.config.fetch_max_bytes.min(request.max_bytes.max(0) as usize);
        Survey {
            call,
            isolation: partition_lookup::isolation(request.isolation_level),
            min_bytes: max_bytes.min(request.min_bytes.max(0) as usize),
            max_bytes,
            near: brokers_in_rack(call, &request.rack_id),
            has_session,
            refusal: refusal(call, request),
            outcomes: BTreeMap::new(),
        }
    }

    /// Says whether the answer is as good as the client asked for, or cannot get better.
    pub async fn look(&mut self, interests: &mut Interests, may_wait: bool) -> bool {
        let (call, image) = (self.call, self.call.node.image());
        let source =
            if call.version < FIRST_WITH_FOLLOWERS { Source::Leader } else { Source::Replica { near: &self.near } };
        let (mut bytes, mut is_final) = (0, false);
        // Each partition with records keeps its segment open until they are sent, whatever the file cache's bound.
        // Out of descriptors, the logs would go offline.
        let mut files_left = (call.node.socket_budget / 4).max(1);
        let mut last_topic: Option<(Arc<TopicKey>, FoundTopic)> = None;
        for place in interests.take_due() {
            let bell = (self.has_session || (may_wait && bytes < self.min_bytes)).then(|| interests.bell(place));
            let interest = interests.get(place);
            let topic = match &last_topic {
                Some((key, found)) if Arc::ptr_eq(key, &interest.topic) => *found,
                _ => last_topic.insert((interest.topic.clone(), find(call, &image, &interest.topic))).1,
            };
            let (topic, asked) = (self.refusal.map_or(topic, Err), &interest.asked);
            let room = if files_left == 0 { 0 } else { self.max_bytes.saturating_sub(bytes) };
            let wanted = Wanted {
                offset: Offset(asked.fetch_offset),
                current_epoch: partition_lookup::epoch(asked.current_leader_epoch),
                last_fetched_epoch: partition_lookup::epoch(asked.last_fetched_epoch),
                isolation: self.isolation,
                source,
                max_bytes: room.min(asked.partition_max_bytes.max(0) as usize),
                at_least_one: bytes == 0,
            };
            let outcome = read(call, topic, asked.partition, &wanted, bell.as_ref()).await;
            let fetched = outcome.as_ref().ok().map(|(_, fetched)| fetched);
            bytes += fetched.map_or(0, Fetched::size);
            files_left -= usize::from(fetched.is_some_and(|it| it.size() > 0));
            is_final |= fetched.is_none_or(Fetched::is_final);
            let is_drained =
                |it: &Fetched| matches!(it.content, Content::Nothing) && wanted.offset >= it.high_watermark;
            if !fetched.is_some_and(is_drained) {
                interests.keep_due(place);
            }
            self.outcomes.insert(place, outcome);
        }
        is_final || files_left == 0 || bytes >= self.min_bytes
    }
}

fn find<'a>(call: &Call, image: &'a Image, topic: &TopicKey) -> FoundTopic<'a> {
    if call.version < FIRST_WITH_TOPIC_IDS {
        call.topic(Read, image, &topic.name)
    } else {
        call.topic_by_id(Read, image, topic.id)
    }
}

async fn read(
    call: &Call,
    topic: FoundTopic<'_>,
    index: i32,
    wanted: &Wanted<'_>,
    bell: Option<&Arc<Bell>>,
) -> Outcome {
    let partition = partition_lookup::replica(call, topic, index)?;
    let fetched = partition.fetch(wanted, bell).await.map_err(ReadError::code)?;
    Ok((partition, fetched))
}

/// Klamm's followers do not fetch, so whoever claims to be one is not.
fn refusal(call: &Call, request: &FetchRequest) -> Option<ErrorCode> {
    let claims_to_follow = request.replica_id.max(request.replica_state.replica_id) >= 0;
    claims_to_follow.then(|| match call.check(ClusterAction, Resource::Cluster) {
        Ok(()) => ErrorCode::NOT_LEADER_OR_FOLLOWER,
        Err(_) => ErrorCode::TOPIC_AUTHORIZATION_FAILED,
    })
}

/// None if this broker is in the rack itself, or is not to refer clients to others.
fn brokers_in_rack(call: &Call, rack: &str) -> Vec<NodeId> {
    let config = &call.node.config;
    if !config.prefers_near_replicas || rack.is_empty() || config.rack.as_deref() == Some(rack) {
        return Vec::new();
    }
    let is_near = |broker: &&Broker| {
        broker.rack.as_deref() == Some(rack) && broker.is_active() && broker.listeners.contains_key(&call.listener.name)
    };
    call.node.image().brokers().filter(is_near).map(|broker| broker.id).collect()
}
