use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_metadata::{ElectionKind, Image, Partition, PartitionName, Request};
use klamm_wire::ErrorCode;
use klamm_wire::messages::elect_leaders::{
    ElectLeadersRequest, ElectLeadersResponse, PartitionResult, ReplicaElectionResult, TopicPartitions,
};

use super::Call;
use crate::admin::{self, Failure, Verdict};

const PREFERRED: i8 = 0;
const UNCLEAN: i8 = 1;

pub async fn handle(call: Call, request: ElectLeadersRequest) -> ElectLeadersResponse {
    let kind = if request.election_type == UNCLEAN { ElectionKind::Unclean } else { ElectionKind::Preferred };
    let is_for_all = request.topic_partitions.is_none();
    let permitted = call.require(Alter, Resource::Cluster).and(match request.election_type {
        PREFERRED | UNCLEAN => Ok(()),
        other => Err(Failure::invalid_request(format!("There is no election type {other}."))),
    });
    let all = || if permitted.is_ok() { in_need(&call.node.image(), kind) } else { Vec::new() };
    let topics = request.topic_partitions.unwrap_or_else(all);
    let mut partitions = Vec::new();
    for TopicPartitions { topic, partitions: indexes } in &topics {
        partitions
            .extend(indexes.iter().map(|&index| permitted.clone().and_then(|()| admin::partition_name(topic, index))));
    }
    let elect = |partitions: Vec<PartitionName>| Request::ElectLeaders { kind, partitions };
    let verdicts = admin::ask_each(&call.node, partitions, admin::patience(request.timeout_ms), elect).await;

    let mut verdicts = verdicts.into_iter();
    let result = |(partition_id, verdict): (i32, Verdict)| {
        let (error_code, error_message) = admin::status(&verdict);
        let is_noise = is_for_all && error_code == ErrorCode::ELECTION_NOT_NEEDED;
        (!is_noise).then_some(PartitionResult { partition_id, error_code, error_message })
    };
    let results = topics.into_iter().map(|asked| ReplicaElectionResult {
        topic: asked.topic,
        partition_result: asked.partitions.into_iter().zip(&mut verdicts).filter_map(result).collect(),
    });
    let (error_code, _) = admin::status(&permitted);
    ElectLeadersResponse { error_code, replica_election_results: results.collect(), ..Default::default() }
}

fn in_need(image: &Image, kind: ElectionKind) -> Vec<TopicPartitions> {
    let needs_one = |partition: &Partition| match kind {
        ElectionKind::Preferred => partition.leader.as_ref() != partition.replicas.first(),
        ElectionKind::Unclean => partition.leader.is_none(),
    };
    let topics = image.topics().map(|topic| {
        let needy = topic.partitions_with_ids().filter(|(_, partition)| needs_one(partition));
        TopicPartitions { topic: topic.name.clone(), partitions: needy.map(|(id, _)| id.index).collect() }
    });
    topics.filter(|topic| !topic.partitions.is_empty()).collect()
}
