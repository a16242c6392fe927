use std::collections::BTreeSet;

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_transactions::{
    DescribeTransactionsRequest, DescribeTransactionsResponse, TopicData, TransactionState,
};

use super::Call;

pub async fn handle(call: Call, request: DescribeTransactionsRequest) -> DescribeTransactionsResponse {
    // An id is answered once, or a short request could repeat it into a response of any size.
    let mut seen = BTreeSet::new();
    let states = request.transactional_ids.iter().filter(|&id| seen.insert(id)).map(|id| {
        let state =
            describe(&call, id).unwrap_or_else(|error_code| TransactionState { error_code, ..Default::default() });
        TransactionState { transactional_id: id.clone(), ..state }
    });
    DescribeTransactionsResponse { transaction_states: states.collect(), ..Default::default() }
}

fn describe(call: &Call, id: &str) -> Result<TransactionState, ErrorCode> {
    call.check(Describe, Resource::TransactionalId(id))?;
    if id.is_empty() {
        return Err(ErrorCode::INVALID_REQUEST);
    }
    let known = call.node.transactions.coordinators.with_shard(id, |shard, _| shard.get(id).cloned())?;
    let known = known.ok_or(ErrorCode::TRANSACTIONAL_ID_NOT_FOUND)?;
    let (image, partitions) = (call.node.image(), Vec::from_iter(known.partitions));
    let topics = partitions.chunk_by(|a, b| a.topic == b.topic).filter_map(|run| {
        let topic = image.topic_by_id(run[0].topic).filter(|topic| call.may(Describe, Resource::Topic(&topic.name)))?;
        Some(TopicData { topic: topic.name.clone(), partitions: run.iter().map(|partition| partition.index).collect() })
    });
    Ok(TransactionState {
        transaction_state: known.phase.name().to_owned(),
        transaction_timeout_ms: known.timeout.as_millis() as i32,
        transaction_start_time_ms: known.started.map_or(-1, |at| at.0),
        producer_id: known.producer.id,
        producer_epoch: known.producer.epoch,
        topics: topics.collect(),
        ..Default::default()
    })
}
