use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_metadata::{Growth, Request};
use klamm_wire::messages::create_partitions::{
    CreatePartitionsRequest, CreatePartitionsResponse, CreatePartitionsTopic, CreatePartitionsTopicResult,
};

use super::Call;
use crate::admin::{self, Verdict, nodes};

pub async fn handle(call: Call, request: CreatePartitionsRequest) -> CreatePartitionsResponse {
    let topics = request.topics.iter();
    let topics = topics.map(|it| call.require(Alter, Resource::Topic(&it.name)).map(|()| translate(it))).collect();
    let grow = |topics| Request::CreatePartitions { topics, validate_only: request.validate_only };
    let verdicts = admin::ask_each(&call.node, topics, admin::patience(request.timeout_ms), grow).await;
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
