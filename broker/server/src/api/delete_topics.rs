use klamm_auth::Operation::{Delete, Describe};
use klamm_auth::Resource;
use klamm_metadata::{DeletedTopic, Request, TopicRef};
use klamm_types::{TopicId, Uuid};
use klamm_wire::ErrorCode;
use klamm_wire::messages::delete_topics::{
    DeletableTopicResult, DeleteTopicState, DeleteTopicsRequest, DeleteTopicsResponse,
};

use super::Call;
use crate::admin::{self, Failure, Verdict};

const FIRST_WITH_THROTTLING: i16 = 5;

pub async fn handle(call: Call, request: DeleteTopicsRequest) -> DeleteTopicsResponse {
    let by_name =
        request.topic_names.into_iter().map(|name| DeleteTopicState { name: Some(name), topic_id: Uuid::ZERO });
    let asked: Vec<_> = request.topics.into_iter().chain(by_name).collect();
    let topics = admin::each_once(&asked, |it| (&it.name, it.topic_id), |it| translate(&call, it));
    let patience = admin::patience(request.timeout_ms);
    let metering = (call.version >= FIRST_WITH_THROTTLING, |topic: &TopicRef| partition_count(&call, topic));
    let delete = |topics| Request::DeleteTopics { topics };
    let verdicts = admin::quotas::ask_metered(&call, metering, topics, patience, delete).await;
    let result = |(asked, verdict): (DeleteTopicState, Verdict<DeletedTopic>)| {
        let (error_code, error_message) = admin::status(&verdict);
        let (name, topic_id) = match verdict {
            Ok(topic) => (Some(topic.name), topic.id.0),
            Err(_) if error_code == ErrorCode::TOPIC_AUTHORIZATION_FAILED => as_known(&call, asked),
            Err(_) => (asked.name, asked.topic_id),
        };
        DeletableTopicResult { name, topic_id, error_code, error_message }
    };
    DeleteTopicsResponse { responses: asked.into_iter().zip(verdicts).map(result).collect(), ..Default::default() }
}

/// With the name that goes with an id, if the caller may know it.
fn as_known(call: &Call, asked: DeleteTopicState) -> (Option<String>, Uuid) {
    let found = call.node.image().topic_by_id(TopicId(asked.topic_id)).map(|topic| topic.name.clone());
    (asked.name.or(found.filter(|name| call.may(Describe, Resource::Topic(name)))), asked.topic_id)
}

fn partition_count(call: &Call, topic: &TopicRef) -> usize {
    let image = call.node.image();
    let topic = match topic {
        TopicRef::Name(name) => image.topic(name),
        TopicRef::Id(id) => image.topic_by_id(*id),
    };
    topic.map_or(0, |topic| topic.partitions.len())
}

fn translate(call: &Call, topic: &DeleteTopicState) -> Verdict<TopicRef> {
    if !call.node.config.delete_topics {
        let code = if call.version >= 3 { ErrorCode::TOPIC_DELETION_DISABLED } else { ErrorCode::INVALID_REQUEST };
        return Err(Failure::new(code, "Topics cannot be deleted, because delete.topic.enable is false."));
    }
    match (&topic.name, topic.topic_id != Uuid::ZERO) {
        (Some(name), false) => permit_by_name(call, name).map(|()| TopicRef::Name(name.clone())),
        (None, true) => permit_by_id(call, TopicId(topic.topic_id)).map(|()| TopicRef::Id(TopicId(topic.topic_id))),
        _ => Err(Failure::invalid_request("Give either a topic's name or its id.")),
    }
}

fn permit_by_name(call: &Call, name: &str) -> Verdict {
    let topic = Resource::Topic(name);
    if call.may(Delete, Resource::Cluster) {
        return Ok(());
    }
    call.require(Describe, topic)?;
    if !call.may(Delete, topic) && call.node.image().topic(name).is_none() {
        return Err(Failure::new(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, format!("Topic '{name}' does not exist.")));
    }
    call.require(Delete, topic)
}

/// The messages leave out the topic's name, which the caller may not be allowed to know.
fn permit_by_id(call: &Call, id: TopicId) -> Verdict {
    if call.may(Delete, Resource::Cluster) {
        return Ok(());
    }
    let refusal = |code| Failure::new(code, format!("There is no topic with id {id} that you may delete."));
    call.topic_by_id(Delete, &call.node.image(), id.0).map(drop).map_err(refusal)
}
