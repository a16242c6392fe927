//! Brokers send each other markers on a lane of their own. This is how an administrator ends a transaction.

use futures::future::join_all;
use klamm_auth::Operation::{Alter, ClusterAction};
use klamm_auth::Resource;
use klamm_metadata::TRANSACTIONS_TOPIC;
use klamm_types::{LeaderEpoch, Marker, Producer, Verdict};
use klamm_wire::ErrorCode;
use klamm_wire::messages::write_txn_markers::{
    WritableTxnMarker, WritableTxnMarkerPartitionResult, WritableTxnMarkerResult, WritableTxnMarkerTopicResult,
    WriteTxnMarkersRequest, WriteTxnMarkersResponse,
};
use tracing::info;

use super::Call;
use super::partition_lookup::{by_name, replica};

pub async fn handle(call: Call, request: WriteTxnMarkersRequest) -> WriteTxnMarkersResponse {
    let permitted =
        if call.may(Alter, Resource::Cluster) { Ok(()) } else { call.check(ClusterAction, Resource::Cluster) };
    let mut markers = Vec::new();
    for wanted in request.markers {
        let marker = permitted.and_then(|()| marker(&wanted));
        let mut topics = Vec::new();
        for topic in wanted.topics {
            let results = topic.partition_indexes.iter().map(async |&partition_index| {
                let error_code = write(&call, &topic.name, partition_index, marker).await.unwrap_or_else(|code| code);
                WritableTxnMarkerPartitionResult { partition_index, error_code }
            });
            topics.push(WritableTxnMarkerTopicResult { partitions: join_all(results).await, name: topic.name });
        }
        markers.push(WritableTxnMarkerResult { producer_id: wanted.producer_id, topics });
    }
    WriteTxnMarkersResponse { markers }
}

fn marker(wanted: &WritableTxnMarker) -> Result<Marker, ErrorCode> {
    if wanted.producer_id < 0 {
        return Err(ErrorCode::INVALID_RECORD);
    }
    if wanted.producer_epoch < 0 {
        return Err(ErrorCode::INVALID_PRODUCER_EPOCH);
    }
    Ok(Marker {
        producer: Producer { id: wanted.producer_id, epoch: wanted.producer_epoch },
        verdict: Verdict::commit_if(wanted.transaction_result),
        coordinator: LeaderEpoch(wanted.coordinator_epoch),
        is_bumped: wanted.transaction_version >= 2,
    })
}

async fn write(
    call: &Call,
    topic: &str,
    index: i32,
    marker: Result<Marker, ErrorCode>,
) -> Result<ErrorCode, ErrorCode> {
    let marker = marker?;
    // A marker there would make the coordinator's own log unreadable.
    if topic == TRANSACTIONS_TOPIC {
        return Err(ErrorCode::INVALID_TOPIC_EXCEPTION);
    }
    let partition = replica(call, by_name(&call.node.image(), topic), index)?;
    let epoch = partition.leader_epoch().ok_or(ErrorCode::NOT_LEADER_OR_FOLLOWER)?;
    let code = call.node.transactions.courier.write_here(partition.id, epoch, marker).await;
    if !code.is_error() {
        let (principal, producer, verdict) = (call.principal(), marker.producer.id, marker.verdict);
        info!(%principal, %partition, producer, ?verdict, "wrote a transaction marker on request");
    }
    Ok(code)
}
