use std::collections::BTreeSet;
use std::time::Duration;

use klamm_auth::Operation::{Create, Describe};
use klamm_auth::Resource;
use klamm_metadata::{
    Configs, CreatedTopic, Layout, MAX_PARTITIONS_PER_REQUEST, NewTopic, OFFSETS_TOPIC, Partition, Request,
    TRANSACTIONS_TOPIC, Topic, TopicRef, check_topic_name, is_internal_topic,
};
use klamm_types::{TopicId, Uuid};
use klamm_wire::ErrorCode;
use klamm_wire::messages::metadata::{
    MetadataRequest, MetadataRequestTopic, MetadataResponse, MetadataResponseBroker, MetadataResponsePartition,
    MetadataResponseTopic,
};
use tokio::time::timeout;

use super::Call;
use crate::admin::view::{View, missing_topic};
use crate::admin::{self, ids};
use crate::control::METADATA_LOG;

/// Short, because the client's other topics wait with this one. It asks again if the topic is not there yet.
const CREATION_PATIENCE: Duration = Duration::from_secs(1);

/// Versions 10 and 11 have the field, but no way to answer for an id that is unknown.
const FIRST_WITH_IDS: i16 = 12;

pub async fn handle(call: Call, request: MetadataRequest) -> MetadataResponse {
    let is_by_id = |topic: &MetadataRequestTopic| topic.name.is_none() || topic.topic_id != Uuid::ZERO;
    if call.version < FIRST_WITH_IDS && request.topics.iter().flatten().any(is_by_id) {
        let refused = request.topics.into_iter().flatten().map(|MetadataRequestTopic { name, topic_id }| {
            MetadataResponseTopic { error_code: ErrorCode::INVALID_REQUEST, name, topic_id, ..Default::default() }
        });
        return MetadataResponse { topics: refused.collect(), ..Default::default() };
    }
    // Version 0 has no null list, and asks for every topic with an empty one.
    let listed = request.topics.filter(|topics| call.version > 0 || !topics.is_empty());
    let wanted: Option<Vec<_>> = listed.map(|topics| {
        let mut seen = BTreeSet::new();
        topics.into_iter().map(reference).filter(|topic| seen.insert(topic.clone())).collect()
    });
    let creates = request.allow_auto_topic_creation && call.node.config.auto_create_topics;
    if creates {
        create_missing(&call, wanted.as_deref().unwrap_or_default()).await;
    }

    let view = View::of(&call);
    let mut topics: Vec<_> = match wanted {
        None => view.topics().map(|topic| describe(&view, topic, call.version)).collect(),
        Some(wanted) => wanted.into_iter().map(|topic| look_up(&call, &view, topic, creates)).collect(),
    };
    if request.include_topic_authorized_operations {
        for topic in topics.iter_mut().filter(|topic| topic.error_code != ErrorCode::TOPIC_AUTHORIZATION_FAILED) {
            if let Some(name) = &topic.name {
                topic.topic_authorized_operations = call.operations(Resource::Topic(name));
            }
        }
    }
    let brokers = view.brokers().filter(|(broker, _)| !broker.is_fenced()).map(|(broker, at)| MetadataResponseBroker {
        node_id: broker.id.0,
        host: at.host.clone(),
        port: at.port.into(),
        rack: broker.rack.clone(),
    });
    let mut response = MetadataResponse {
        brokers: brokers.collect(),
        cluster_id: view.image.cluster_id().map(str::to_owned),
        controller_id: view.controller_id(),
        topics,
        ..Default::default()
    };
    if request.include_cluster_authorized_operations {
        response.cluster_authorized_operations = view.cluster_operations();
    }
    response
}

fn reference(topic: MetadataRequestTopic) -> TopicRef {
    match topic.name {
        Some(name) if topic.topic_id == Uuid::ZERO => TopicRef::Name(name),
        _ => TopicRef::Id(TopicId(topic.topic_id)),
    }
}

async fn create_missing(call: &Call, wanted: &[TopicRef]) {
    let (node, image) = (&call.node, call.node.image());
    let (partitions, replication_factor) = (node.config.num_partitions, node.config.default_replication_factor);
    let missing = wanted.iter().filter_map(|topic| match topic {
        TopicRef::Name(name) if image.topic(name).is_none() && check_topic_name(name).is_ok() => Some(name),
        _ => None,
    });
    let missing = missing.filter(|name| {
        let topic = Resource::Topic(name);
        *name != METADATA_LOG
            && call.may(Describe, topic)
            && (call.may(Create, Resource::Cluster) || call.may(Create, topic))
    });
    // An internal topic needs the settings that its coordinator gives it.
    let (internal, mut names): (Vec<_>, Vec<_>) = missing.partition(|name| is_internal_topic(name));
    if internal.iter().any(|&name| name == OFFSETS_TOPIC)
        && let Ok(Err(problem)) = timeout(CREATION_PATIENCE, node.groups.ensure_topic()).await
    {
        tracing::debug!("cannot create {OFFSETS_TOPIC} for a client: {problem}");
    }
    if internal.iter().any(|&name| name == TRANSACTIONS_TOPIC)
        && let Ok(Err(problem)) = timeout(CREATION_PATIENCE, node.transactions.coordinators.ensure_topic()).await
    {
        tracing::debug!("cannot create {TRANSACTIONS_TOPIC} for a client: {problem}");
    }
    names.truncate((MAX_PARTITIONS_PER_REQUEST / partitions as usize).max(1));
    let layout = Layout::Placed { partitions, replication_factor };
    let topics =
        names.iter().map(|&name| Ok(NewTopic { name: name.clone(), layout: layout.clone(), configs: Configs::new() }));
    let topics = topics.collect();
    let request = |topics| Request::CreateTopics { topics, validate_only: false };
    // A client asks again for a topic that is not there, whatever its version.
    let metering = (true, |_: &NewTopic| partitions as usize);
    let verdicts =
        admin::quotas::ask_metered::<_, CreatedTopic>(call, metering, topics, CREATION_PATIENCE, request).await;
    for (name, verdict) in names.into_iter().zip(verdicts) {
        match verdict {
            Ok(_) => tracing::info!("created topic {name}, because a client asked for it"),
            Err(failure) if failure.code == ErrorCode::TOPIC_ALREADY_EXISTS => {}
            Err(failure) => tracing::warn!("cannot create topic {name} for a client: {}", failure.message),
        }
    }
}

fn look_up(call: &Call, view: &View, wanted: TopicRef, creates: bool) -> MetadataResponseTopic {
    let (found, name, topic_id) = match &wanted {
        TopicRef::Name(name) => (call.topic(Describe, &view.image, name), Some(name.clone()), Uuid::ZERO),
        TopicRef::Id(id) => (call.topic_by_id(Describe, &view.image, id.0), None, id.0),
    };
    let error_code = match (found, name.as_deref()) {
        (Ok(topic), _) => return describe(view, topic, call.version),
        (Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION), Some(name)) if creates && !call.may(Create, Resource::Cluster) => {
            call.check(Create, Resource::Topic(name)).err().unwrap_or_else(|| missing_topic(name))
        }
        (Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION), Some(name)) => missing_topic(name),
        (Err(code), _) => code,
    };
    let is_internal =
        error_code != ErrorCode::TOPIC_AUTHORIZATION_FAILED && name.as_deref().is_some_and(is_internal_topic);
    MetadataResponseTopic { error_code, name, topic_id, is_internal, ..Default::default() }
}

fn describe(view: &View, topic: &Topic, version: i16) -> MetadataResponseTopic {
    let partitions = topic.partitions_with_ids().map(|(id, partition)| place(view, id.index, partition, version));
    MetadataResponseTopic {
        name: Some(topic.name.clone()),
        topic_id: topic.id.0,
        is_internal: topic.is_internal(),
        partitions: partitions.collect(),
        ..Default::default()
    }
}

fn place(view: &View, partition_index: i32, partition: &Partition, version: i16) -> MetadataResponsePartition {
    let (mut replicas, mut isr) = (partition.replicas.clone(), partition.isr.clone());
    // Clients of version 0 look up every replica in the broker list.
    if version == 0 {
        replicas.retain(|&node| view.is_reachable(node));
        isr.retain(|&node| view.is_reachable(node));
    }
    let error_code = match partition.leader {
        Some(leader) if !view.is_reachable(leader) && version >= 6 => ErrorCode::LISTENER_NOT_FOUND,
        _ if view.leader_id(partition) < 0 => ErrorCode::LEADER_NOT_AVAILABLE,
        _ if replicas.len() < partition.replicas.len() => ErrorCode::REPLICA_NOT_AVAILABLE,
        _ => ErrorCode::NONE,
    };
    MetadataResponsePartition {
        error_code,
        partition_index,
        leader_id: view.leader_id(partition),
        leader_epoch: partition.leader_epoch.0,
        replica_nodes: ids(&replicas),
        isr_nodes: ids(&isr),
        offline_replicas: view.offline_replicas(partition),
    }
}
