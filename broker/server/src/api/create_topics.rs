use klamm_auth::Operation::{Create, DescribeConfigs};
use klamm_auth::Resource;
use klamm_metadata::{ConfigResource, Configs, CreatedTopic, Layout, NewTopic, Request};
use klamm_wire::ErrorCode;
use klamm_wire::messages::create_topics::{
    CreatableTopic, CreatableTopicConfig, CreatableTopicConfigs, CreatableTopicResult, CreateTopicsRequest,
    CreateTopicsResponse,
};

use super::Call;
use crate::admin::{self, Failure, Verdict, alter, describe, nodes};
use crate::config::Config;

const FIRST_WITH_THROTTLING: i16 = 6;

pub async fn handle(call: Call, request: CreateTopicsRequest) -> CreateTopicsResponse {
    let (node, validate_only) = (&call.node, request.validate_only);
    let creates_any = call.may(Create, Resource::Cluster);
    let permit = |name| if creates_any { Ok(()) } else { call.require(Create, Resource::Topic(name)) };
    let topics = admin::each_once(
        &request.topics,
        |it| &it.name,
        |it| permit(&it.name).and_then(|()| translate(&node.config, it)),
    );
    let create = |topics| Request::CreateTopics { topics, validate_only };
    let cost = |topic: &NewTopic| match &topic.layout {
        // Applications create their topics at each start, and must hear that they exist even while throttled.
        _ if validate_only || node.image().topic(&topic.name).is_some() => 0,
        Layout::Placed { partitions, .. } => usize::try_from(*partitions).unwrap_or(0),
        Layout::Manual(lists) => lists.len(),
    };
    let (metering, patience) = ((call.version >= FIRST_WITH_THROTTLING, cost), admin::patience(request.timeout_ms));
    let verdicts = admin::quotas::ask_metered(&call, metering, topics, patience, create).await;

    let image = node.image();
    let result = |(topic, verdict): (CreatableTopic, Verdict<CreatedTopic>)| {
        let (error_code, error_message) = admin::status(&verdict);
        let result = CreatableTopicResult { name: topic.name.clone(), error_code, error_message, ..Default::default() };
        let (Ok(created), Ok(configs)) = (verdict, configs(&topic)) else { return result };
        let may_see_configs = call.may(DescribeConfigs, Resource::Topic(&topic.name));
        if !validate_only {
            alter::warn_of_idle_settings(&ConfigResource::Topic(topic.name), configs.keys());
        }
        if !may_see_configs {
            let topic_config_error_code = ErrorCode::TOPIC_AUTHORIZATION_FAILED;
            return CreatableTopicResult { topic_id: created.id.0, topic_config_error_code, ..result };
        }
        let in_force = describe::topic(&image, &node.config, &configs).into_iter().map(|it| CreatableTopicConfigs {
            name: it.name,
            value: it.value,
            read_only: it.read_only,
            config_source: it.config_source,
            is_sensitive: it.is_sensitive,
        });
        CreatableTopicResult {
            topic_id: created.id.0,
            num_partitions: created.partitions,
            replication_factor: created.replication_factor,
            configs: Some(in_force.collect()),
            ..result
        }
    };
    let topics = request.topics.into_iter().zip(verdicts).map(result).collect();
    CreateTopicsResponse { topics, ..Default::default() }
}

fn translate(config: &Config, topic: &CreatableTopic) -> Verdict<NewTopic> {
    Ok(NewTopic { name: topic.name.clone(), configs: configs(topic)?, layout: layout(config, topic)? })
}

fn configs(topic: &CreatableTopic) -> Verdict<Configs> {
    let entry = |CreatableTopicConfig { name, value }: &CreatableTopicConfig| match value {
        Some(value) => Ok((name.clone(), value.clone())),
        None => Err(Failure::new(ErrorCode::INVALID_CONFIG, format!("The value of {name} is null."))),
    };
    topic.configs.iter().map(entry).collect()
}

fn layout(config: &Config, topic: &CreatableTopic) -> Verdict<Layout> {
    let partitions = Some(topic.num_partitions).filter(|&count| count != -1);
    let replication_factor = Some(topic.replication_factor).filter(|&count| count != -1);
    if topic.assignments.is_empty() {
        return Ok(Layout::Placed {
            partitions: partitions.unwrap_or(config.num_partitions),
            replication_factor: replication_factor.unwrap_or(config.default_replication_factor),
        });
    }
    if partitions.is_some() || replication_factor.is_some() {
        return Err(Failure::invalid_request(
            "With replica lists, the partition count and replication factor must be -1.",
        ));
    }
    let mut assignments: Vec<_> = topic.assignments.iter().collect();
    assignments.sort_by_key(|assignment| assignment.partition_index);
    if assignments.iter().zip(0..).any(|(assignment, index)| assignment.partition_index != index) {
        let message = "The partitions must be numbered from 0, each once and without gaps.";
        return Err(Failure::new(ErrorCode::INVALID_REPLICA_ASSIGNMENT, message));
    }
    Ok(Layout::Manual(assignments.iter().map(|assignment| nodes(&assignment.broker_ids)).collect()))
}
