use klamm_auth::Operation::{Describe, Read};
use klamm_auth::Resource;
use klamm_coordinator::{Catalog, Heartbeat, Matched, Reply};
use klamm_wire::ErrorCode;
use klamm_wire::messages::consumer_group_heartbeat::{ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse};

use super::Call;
use super::join_group::caller;
use crate::groups::{Topics, timing};

type Refusal = (ErrorCode, Option<String>);

pub async fn handle(call: Call, request: ConsumerGroupHeartbeatRequest) -> ConsumerGroupHeartbeatResponse {
    let (error_code, error_message) = match hear(&call, &request).await {
        Ok(Reply::Heartbeat(response)) => return response,
        Ok(other) => (other.code(), None),
        Err(refusal) => refusal,
    };
    ConsumerGroupHeartbeatResponse { error_code, error_message, ..Default::default() }
}

async fn hear(call: &Call, request: &ConsumerGroupHeartbeatRequest) -> Result<Reply, Refusal> {
    let (node, id) = (&call.node, &request.group_id);
    call.check(Read, Resource::Group(id)).map_err(bare)?;
    let mut names = request.subscribed_topic_names.iter().flatten();
    names.try_for_each(|name| call.check(Describe, Resource::Topic(name))).map_err(bare)?;
    Heartbeat::check_form(request, call.version).map_err(|why| (ErrorCode::INVALID_REQUEST, Some(why.to_owned())))?;
    let matched = match_pattern(call, request).await?;
    let pending = node.groups.submit(id, |shard, ticket, now| {
        let topics = Topics::of(node);
        let timing = timing(&node.config.groups.consumer, topics.image.group_configs(id));
        shard.consumer_heartbeat(ticket, Heartbeat { request, caller: &caller(call), timing, matched }, &topics, now);
    });
    Ok(pending.reply().await)
}

async fn match_pattern(call: &Call, request: &ConsumerGroupHeartbeatRequest) -> Result<Option<Matched>, Refusal> {
    let topics = Topics::of(&call.node);
    let wanted =
        call.node.groups.with_shard(&request.group_id, |shard, _| shard.pattern_to_match(request, topics.edition()));
    let Some(pattern) = wanted.map_err(bare)? else { return Ok(None) };
    let mut matched = call.node.compute(move || topics.matching(&pattern)).await.map_err(|cause| {
        (ErrorCode::INVALID_REGULAR_EXPRESSION, Some(format!("The subscription's pattern is not usable RE2: {cause}.")))
    })?;
    matched.topics.retain(|name| call.may(Describe, Resource::Topic(name)));
    Ok(Some(matched))
}

fn bare(code: ErrorCode) -> Refusal {
    (code, None)
}
