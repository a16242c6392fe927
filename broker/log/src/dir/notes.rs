//! What a log directory records for the next start.

use klamm_types::{Offset, PartitionId, TopicId, Uuid};
use prost::Message;

pub const CLEAN_FILE: &str = "klamm.clean-shutdown";
pub const HIGH_WATERMARKS_FILE: &str = "klamm.high-watermarks";

#[derive(Message)]
pub struct CleanShutdown {
    #[prost(int64, optional, tag = "1")]
    pub broker_epoch: Option<i64>,
    /// Reveals a partition that was removed while the node was down.
    #[prost(uint64, tag = "2")]
    pub partitions: u64,
}

#[derive(Message)]
pub struct HighWatermarks {
    #[prost(message, repeated, tag = "1")]
    pub partitions: Vec<HighWatermark>,
}

#[derive(Message)]
pub struct HighWatermark {
    #[prost(bytes, tag = "1")]
    topic: Vec<u8>,
    #[prost(int32, tag = "2")]
    index: i32,
    #[prost(int64, tag = "3")]
    offset: i64,
}

impl HighWatermark {
    pub fn new((id, offset): (PartitionId, Offset)) -> HighWatermark {
        HighWatermark { topic: id.topic.0.to_bytes().into(), index: id.index, offset: offset.0 }
    }

    pub fn entry(self) -> Option<(PartitionId, Offset)> {
        Some((PartitionId { topic: TopicId(Uuid::from_slice(&self.topic)?), index: self.index }, Offset(self.offset)))
    }
}
