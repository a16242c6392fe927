use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_metadata::{Growth, Request};
use klamm_wire::messages::create_partitions::{
    CreatePartitionsRequest, CreatePartitionsResponse, CreatePartitionsTopic, CreatePartitionsTopicResult,
};

use super::Call;
use crate::admin::{self, Verdict, nodes};

const FIRST_WITH_THROTTLING: i16 = 3;

pub async fn handle(call: Call, request: CreatePartitionsRequest) -> CreatePartitionsResponse {
    let permit = |name| call.require(Alter, Resource::Topic(name));
    let topics = admin::each_once(&request.topics, |it| &it.name, |it| permit(&it.name).map(|()| translate(it)));
    let grow = |topics| Request::CreatePartitions { topics, validate_only: request.validate_only };
    let cost = |growth: &Growth| match call.node.image().topic(&growth.topic).filter(|_| !request.validate_only) {
        Some(topic) => usize::try_from(growth.count).unwrap_or(0).saturating_sub(topic.partitions.len()),
        None => 0,
    };
    let (metering, patience) = ((call.version >= FIRST_WITH_THROTTLING, cost), admin::patience(request.timeout_ms));
    let verdicts = admin::quotas::ask_metered(&call, metering, topics, patience, grow).await;
    let result = |(topic, verdict): (CreatePartitionsTopic, Verdict)| {
        let (error_code, error_message) = admin::status(&verdict);
        CreatePartitionsTopicResult { name: topic.name, error_code, error_message }
    };
    let results = request.topics.into_iter().zip(verdicts).map(result).collect();
    CreatePartitionsResponse { results, ..Default::default() }
}

fn translate(topic: &CreatePartitionsTopic) -> Growth {
    let assignments =
        topic.assignments.as_ref().map(|lists| lists.iter().map(|list| nodes(&list.broker_ids)).collect());
    Growth { topic: topic.name.clone(), count: topic.count, assignments }
}
