use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_metadata::{Move, Request};
use klamm_wire::messages::alter_partition_reassignments::{
    AlterPartitionReassignmentsRequest, AlterPartitionReassignmentsResponse, ReassignablePartition,
    ReassignablePartitionResponse, ReassignableTopicResponse,
};

use super::Call;
use crate::admin::{self, Verdict, nodes};

pub async fn handle(call: Call, request: AlterPartitionReassignmentsRequest) -> AlterPartitionReassignmentsResponse {
    let allow_replication_factor_change = request.allow_replication_factor_change;
    let permitted = call.require(Alter, Resource::Cluster);
    let mut moves = Vec::new();
    for topic in &request.topics {
        moves.extend(
            topic.partitions.iter().map(|asked| permitted.clone().and_then(|()| translate(&topic.name, asked))),
        );
    }
    let reassign = |moves| Request::Reassign { moves, allow_replication_factor_change };
    let verdicts = admin::ask_each(&call.node, moves, admin::patience(request.timeout_ms), reassign).await;

    let mut verdicts = verdicts.into_iter();
    let result = |(asked, verdict): (ReassignablePartition, Verdict)| {
        let (error_code, error_message) = admin::status(&verdict);
        ReassignablePartitionResponse { partition_index: asked.partition_index, error_code, error_message }
    };
    let responses = request.topics.into_iter().map(|topic| ReassignableTopicResponse {
        name: topic.name,
        partitions: topic.partitions.into_iter().zip(&mut verdicts).map(result).collect(),
    });
    let (error_code, error_message) = admin::status(&permitted);
    AlterPartitionReassignmentsResponse {
        allow_replication_factor_change,
        error_code,
        error_message,
        responses: responses.collect(),
        ..Default::default()
    }
}

fn translate(topic: &str, asked: &ReassignablePartition) -> Verdict<Move> {
    let partition = admin::partition_name(topic, asked.partition_index)?;
    Ok(Move { partition, target: asked.replicas.as_deref().map(nodes) })
}
