use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use klamm_auth::Operation::{ClusterAction, Write};
use klamm_auth::Resource;
use klamm_coordinator::transactions::Ask;
use klamm_metadata::{Image, TRANSACTIONS_TOPIC};
use klamm_types::{PartitionId, Producer};
use klamm_wire::ErrorCode;
use klamm_wire::messages::add_partitions_to_txn::{
    AddPartitionsToTxnPartitionResult, AddPartitionsToTxnRequest, AddPartitionsToTxnResponse, AddPartitionsToTxnResult,
    AddPartitionsToTxnTopic, AddPartitionsToTxnTopicResult, AddPartitionsToTxnTransaction,
};

use super::Call;
use super::partition_lookup::{FoundTopic, by_name};
use crate::transactions::fenced_since;

const FIRST_WITH_PRODUCER_FENCED: i16 = 2;
/// From here on it is what Kafka's brokers send each other.
const FIRST_FOR_BROKERS: i16 = 4;

pub async fn handle(call: Call, request: AddPartitionsToTxnRequest) -> AddPartitionsToTxnResponse {
    if call.version < FIRST_FOR_BROKERS {
        let transaction = AddPartitionsToTxnTransaction {
            transactional_id: request.v3_and_below_transactional_id,
            producer_id: request.v3_and_below_producer_id,
            producer_epoch: request.v3_and_below_producer_epoch,
            verify_only: false,
            topics: request.v3_and_below_topics,
        };
        let results_by_topic_v3_and_below = add(&call, transaction).await.topic_results;
        return AddPartitionsToTxnResponse { results_by_topic_v3_and_below, ..Default::default() };
    }
    if let Err(error_code) = call.check(ClusterAction, Resource::Cluster) {
        return AddPartitionsToTxnResponse { error_code, ..Default::default() };
    }
    let results_by_transaction = join_all(request.transactions.into_iter().map(|it| add(&call, it))).await;
    AddPartitionsToTxnResponse { results_by_transaction, ..Default::default() }
}

async fn add(call: &Call, transaction: AddPartitionsToTxnTransaction) -> AddPartitionsToTxnResult {
    let mut codes = codes(call, &transaction).await.into_iter();
    let mut result = |partition_index| AddPartitionsToTxnPartitionResult {
        partition_index,
        partition_error_code: fenced_since(FIRST_WITH_PRODUCER_FENCED, call.version, codes.next().unwrap_or_default()),
    };
    let topic_results = transaction.topics.into_iter().map(|AddPartitionsToTxnTopic { name, partitions }| {
        AddPartitionsToTxnTopicResult { name, results_by_partition: partitions.into_iter().map(&mut result).collect() }
    });
    AddPartitionsToTxnResult { topic_results: topic_results.collect(), transactional_id: transaction.transactional_id }
}

/// One for each partition, in order. Either all are added or none.
async fn codes(call: &Call, transaction: &AddPartitionsToTxnTransaction) -> Vec<ErrorCode> {
    let (id, image) = (&transaction.transactional_id, call.node.image());
    let is_from_client = call.version < FIRST_FOR_BROKERS;
    let permitted = if is_from_client { call.check(Write, Resource::TransactionalId(id)) } else { Ok(()) };
    let found = transaction.topics.iter().flat_map(|wanted| {
        let topic = permitted.and_then(|()| find(call, &image, &wanted.name));
        wanted.partitions.iter().map(move |&index| {
            let topic = topic?;
            topic
                .partition(index)
                .map(|_| PartitionId { topic: topic.id, index })
                .ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
        })
    });
    let found: Vec<_> = found.collect();
    let Ok(partitions) = permitted.and_then(|()| found.iter().copied().collect::<Result<Vec<_>, _>>()) else {
        return found.into_iter().map(|it| it.err().unwrap_or(ErrorCode::OPERATION_NOT_ATTEMPTED)).collect();
    };
    let producer = Producer { id: transaction.producer_id, epoch: transaction.producer_epoch };
    let ask = async |ask| call.node.transactions.ask(id, ask).await.err().unwrap_or_default();
    if transaction.verify_only {
        // Once for each, since every question costs as much as the transactional id is long.
        let distinct = BTreeSet::from_iter(partitions.iter().copied());
        let codes = join_all(distinct.iter().map(|&partition| ask(Ask::Verify { producer, partition }))).await;
        let codes: BTreeMap<_, _> = distinct.into_iter().zip(codes).collect();
        return partitions.iter().map(|partition| codes[partition]).collect();
    }
    vec![ask(Ask::Add { producer, partitions }).await; found.len()]
}

fn find<'a>(call: &Call, image: &'a Image, name: &str) -> FoundTopic<'a> {
    match call.version {
        // A marker there would make the coordinator's own log unreadable.
        _ if name == TRANSACTIONS_TOPIC => Err(ErrorCode::TOPIC_AUTHORIZATION_FAILED),
        FIRST_FOR_BROKERS.. => by_name(image, name),
        _ if klamm_metadata::is_internal_topic(name) => Err(ErrorCode::TOPIC_AUTHORIZATION_FAILED),
        _ => call.topic(Write, image, name),
    }
}
