//! What travels on the lane for transactions. Each frame holds all the questions, or all the answers, that were ready.

use klamm_coordinator::transactions::Ask;
use klamm_types::{LeaderEpoch, Marker, PartitionId, Producer, TopicId, Uuid, Verdict};
use klamm_wire::ErrorCode;
use prost::{Message, Oneof};

use crate::partitions::Claim;

#[derive(Message)]
pub struct Questions {
    #[prost(message, repeated, tag = "1")]
    pub all: Vec<Question>,
}

#[derive(Message)]
pub struct Question {
    #[prost(uint64, tag = "1")]
    pub number: u64,
    #[prost(oneof = "Matter", tags = "2, 3")]
    pub matter: Option<Matter>,
}

#[derive(Oneof)]
pub enum Matter {
    #[prost(message, tag = "2")]
    Enlist(Enlist),
    #[prost(message, tag = "3")]
    Mark(Mark),
}

/// From a partition's leader to a coordinator.
#[derive(Message)]
pub struct Enlist {
    #[prost(message, required, tag = "1")]
    subject: Subject,
    #[prost(string, tag = "2")]
    pub transactional_id: String,
    #[prost(bool, tag = "3")]
    adds: bool,
}

/// From a coordinator to a partition's leader.
#[derive(Message)]
pub struct Mark {
    #[prost(message, required, tag = "1")]
    subject: Subject,
    #[prost(int32, tag = "2")]
    leader_epoch: i32,
    #[prost(bool, tag = "3")]
    commits: bool,
    #[prost(int32, tag = "4")]
    coordinator: i32,
    #[prost(bool, tag = "5")]
    is_bumped: bool,
}

#[derive(Message)]
struct Subject {
    #[prost(fixed64, tag = "1")]
    topic_high: u64,
    #[prost(fixed64, tag = "2")]
    topic_low: u64,
    #[prost(int32, tag = "3")]
    index: i32,
    #[prost(int64, tag = "4")]
    producer: i64,
    #[prost(int32, tag = "5")]
    epoch: i32,
}

#[derive(Message)]
pub struct Answers {
    #[prost(message, repeated, tag = "1")]
    pub all: Vec<Answer>,
}

#[derive(Message)]
pub struct Answer {
    #[prost(uint64, tag = "1")]
    pub number: u64,
    /// Kafka's.
    #[prost(int32, tag = "2")]
    error: i32,
    /// The epoch of the coordinator that enlisted a partition.
    #[prost(int32, tag = "3")]
    pub coordinator: i32,
}

impl Subject {
    fn new(partition: PartitionId, producer: Producer) -> Subject {
        let topic = partition.topic.0.0;
        let (topic_high, topic_low) = ((topic >> 64) as u64, topic as u64);
        Subject { topic_high, topic_low, index: partition.index, producer: producer.id, epoch: producer.epoch.into() }
    }

    fn read(&self) -> (PartitionId, Producer) {
        let topic = TopicId(Uuid(u128::from(self.topic_high) << 64 | u128::from(self.topic_low)));
        (PartitionId { topic, index: self.index }, Producer { id: self.producer, epoch: self.epoch as i16 })
    }
}

impl Enlist {
    pub fn new(claim: &Claim, producer: Producer, partition: PartitionId) -> Enlist {
        Enlist { subject: Subject::new(partition, producer), transactional_id: claim.id.clone(), adds: claim.adds }
    }

    pub fn ask(&self) -> Ask {
        let (partition, producer) = self.subject.read();
        if self.adds { Ask::Add { producer, partitions: vec![partition] } } else { Ask::Verify { producer, partition } }
    }
}

impl Mark {
    pub fn new(partition: PartitionId, leader_epoch: LeaderEpoch, marker: Marker) -> Mark {
        Mark {
            subject: Subject::new(partition, marker.producer),
            leader_epoch: leader_epoch.0,
            commits: marker.verdict == Verdict::Commit,
            coordinator: marker.coordinator.0,
            is_bumped: marker.is_bumped,
        }
    }

    pub fn read(&self) -> (PartitionId, LeaderEpoch, Marker) {
        let (partition, producer) = self.subject.read();
        let (verdict, coordinator) = (Verdict::commit_if(self.commits), LeaderEpoch(self.coordinator));
        (
            partition,
            LeaderEpoch(self.leader_epoch),
            Marker { producer, verdict, coordinator, is_bumped: self.is_bumped },
        )
    }
}

impl Answer {
    pub fn enlisted_by(coordinator: LeaderEpoch) -> Answer {
        Answer { coordinator: coordinator.0, ..Answer::default() }
    }

    pub fn code(&self) -> ErrorCode {
        ErrorCode(self.error as i16)
    }
}

impl From<ErrorCode> for Answer {
    fn from(code: ErrorCode) -> Answer {
        Answer { error: code.0.into(), ..Answer::default() }
    }
}
