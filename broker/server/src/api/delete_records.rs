use std::collections::BTreeMap;
use std::time::Duration;

use klamm_auth::Operation::Delete;
use klamm_metadata::Image;
use klamm_types::Offset;
use klamm_wire::ErrorCode;
use klamm_wire::messages::delete_records::{
    DeleteRecordsPartitionResult, DeleteRecordsRequest, DeleteRecordsResponse, DeleteRecordsTopicResult,
};
use tokio::time::timeout_at;

use super::{Call, partition_lookup};
use crate::env;
use crate::partitions::{Trim, TrimError};

const HIGH_WATERMARK: i64 = -1;

pub async fn handle(call: Call, request: DeleteRecordsRequest) -> DeleteRecordsResponse {
    let deadline = env::now() + Duration::from_millis(request.timeout_ms.max(0) as u64);
    // Of two offsets for one partition, the last counts.
    let mut wanted = BTreeMap::<String, BTreeMap<i32, i64>>::new();
    for topic in request.topics.into_iter().filter(|topic| !topic.partitions.is_empty()) {
        wanted.entry(topic.name).or_default().extend(topic.partitions.iter().map(|it| (it.partition_index, it.offset)));
    }
    let image = call.node.image();
    let start_all = |(name, offsets): (String, BTreeMap<i32, i64>)| {
        let trims = offsets.into_iter().map(|(index, offset)| (index, start(&call, &image, &name, index, offset)));
        (Vec::from_iter(trims), name)
    };
    let started: Vec<_> = wanted.into_iter().map(start_all).collect();

    let mut response = DeleteRecordsResponse::default();
    for (trims, name) in started {
        let mut partitions = Vec::with_capacity(trims.len());
        for (partition_index, trim) in trims {
            let (low_watermark, error_code) = match trim {
                Err(code) => (-1, code),
                Ok(trim) => match (trim.low_watermark, timeout_at(deadline.into(), trim.done()).await) {
                    (_, Ok(Ok(reached))) => (reached.0, ErrorCode::NONE),
                    (_, Ok(Err(error))) => (-1, error.code()),
                    (before, Err(_)) => (before.0, ErrorCode::REQUEST_TIMED_OUT),
                },
            };
            partitions.push(DeleteRecordsPartitionResult { partition_index, low_watermark, error_code });
        }
        response.topics.push(DeleteRecordsTopicResult { name, partitions });
    }
    response
}

fn start(call: &Call, image: &Image, name: &str, index: i32, offset: i64) -> Result<Trim, ErrorCode> {
    let topic = call.topic(Delete, image, name)?;
    if topic.is_internal() && topic.partition(index).is_some() {
        return Err(ErrorCode::INVALID_TOPIC_EXCEPTION);
    }
    let partition = partition_lookup::replica(call, Ok(topic), index)?;
    partition.trim((offset != HIGH_WATERMARK).then_some(Offset(offset))).map_err(TrimError::code)
}
