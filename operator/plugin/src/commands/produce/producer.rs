//! An idempotent producer with `acks=all`: a batch is sent until it is acknowledged, and is stored once.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use futures::future::join_all;
use k8s_openapi::jiff;
use klamm_client::{ErrorCode, NodeId, Refusal, Topic};
use klamm_log::{Batch, Stamp};
use klamm_types::Timestamp;
use klamm_wire::Records;
use klamm_wire::messages::init_producer_id::InitProducerIdRequest;
use klamm_wire::messages::produce::{PartitionProduceData, PartitionProduceResponse, ProduceRequest, TopicProduceData};
use serde::Serialize;

use super::lines::Line;
use super::murmur;
use crate::failure::{BRIEFLY, Failure, PATIENTLY, retry};
use crate::kafka::Brokers;
use crate::output::Progress;

const ALL_REPLICAS: i16 = -1;
const MAX_HOLD: Duration = Duration::from_secs(30);

pub struct Producer<'a> {
    brokers: &'a Brokers<'a>,
    progress: &'a Progress,
    name: &'a str,
    topic: Topic,
    /// The leaders are read again before the next request.
    is_outdated: bool,
    id: i64,
    epoch: i16,
    only_partition: Option<i32>,
    /// Chooses the partition of the next records without a key.
    turn: usize,
    lanes: BTreeMap<i32, Lane>,
}

#[derive(Default)]
struct Lane {
    batches: VecDeque<Vec<Line>>,
    written: Written,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    partition: i32,
    records: u64,
    first_offset: i64,
    last_offset: i64,
}

impl<'a> Producer<'a> {
    pub async fn start(
        brokers: &'a Brokers<'a>,
        progress: &'a Progress,
        name: &'a str,
        only_partition: Option<i32>,
    ) -> Result<Producer<'a>, Failure> {
        let topic = retry(BRIEFLY, progress, async || brokers.topic(name).await).await?;
        let count = topic.partitions.len();
        if let Some(index) = only_partition.filter(|index| *index as usize >= count) {
            return Err(Failure::Final(format!("topic {name} has no partition {index}, only 0 to {}", count - 1)));
        }
        let register = async || {
            let request = || InitProducerIdRequest { transactional_id: None, ..Default::default() };
            let answer = brokers.any(async |admin| admin.send(request()).await).await?;
            Failure::check(answer.error_code, "Write", format_args!("topic {name}")).map(|()| answer)
        };
        let answer = retry(BRIEFLY, progress, register).await?;
        let (id, epoch, lanes) = (answer.producer_id, answer.producer_epoch, BTreeMap::new());
        // From the id, so that runs of one record each do not all choose the same partition.
        let turn = id as usize % count;
        Ok(Producer { brokers, progress, name, topic, is_outdated: false, id, epoch, only_partition, turn, lanes })
    }

    pub fn written(&self) -> Vec<&Written> {
        self.lanes.values().map(|lane| &lane.written).filter(|written| written.records > 0).collect()
    }

    pub fn count(&self) -> u64 {
        self.lanes.values().map(|lane| lane.written.records).sum()
    }

    /// Returns once every line is acknowledged.
    pub async fn send(&mut self, lines: Vec<Line>) -> Result<(), Failure> {
        let count = self.topic.partitions.len();
        let mut batches: BTreeMap<i32, Vec<Line>> = BTreeMap::new();
        for line in lines {
            let by_key = || line.key.as_ref().map_or(self.turn, |key| murmur::partition_of(key, count)) as i32;
            batches.entry(self.only_partition.unwrap_or_else(by_key)).or_default().push(line);
        }
        self.turn = (self.turn + 1) % count;
        for (index, batch) in batches {
            self.lanes.entry(index).or_default().batches.push_back(batch);
        }
        while self.lanes.values().any(|lane| !lane.batches.is_empty()) {
            retry(PATIENTLY, self.progress, async || self.round().await).await?;
        }
        Ok(())
    }

    /// Sends the first batch of each partition.
    async fn round(&mut self) -> Result<(), Failure> {
        let (brokers, name) = (self.brokers, self.name);
        if self.is_outdated {
            brokers.ask_another();
            self.topic = brokers.same_topic(name, &self.topic).await?;
        }
        let mut worst = None;
        let mut by_leader: BTreeMap<NodeId, Vec<PartitionProduceData>> = BTreeMap::new();
        for (&index, lane) in &self.lanes {
            let Some(records) = lane.encode(self.id, self.epoch) else { continue };
            match self.topic.partitions.get(index as usize).and_then(|partition| partition.leader) {
                Some(leader) => by_leader.entry(leader).or_default().push(PartitionProduceData { index, records }),
                None => Failure::Passing(format!("partition {index} of {name} has no leader")).note_in(&mut worst),
            }
        }
        let requests = by_leader.into_iter().map(|(leader, partition_data)| {
            let topic_data =
                vec![TopicProduceData { name: name.to_owned(), topic_id: self.topic.id.0, partition_data }];
            let timeout_ms = brokers.hold_ms(MAX_HOLD);
            brokers.send(leader, ProduceRequest { transactional_id: None, acks: ALL_REPLICAS, timeout_ms, topic_data })
        });
        for answer in join_all(requests).await {
            let topics = answer.map(|answer| answer.responses).map_err(|failure| failure.note_in(&mut worst));
            for answer in topics.into_iter().flatten().flat_map(|topic| topic.partition_responses) {
                if let Some(Err(refusal)) = self.lanes.get_mut(&answer.index).map(|lane| lane.settle(answer)) {
                    Failure::refused(refusal, "Write", &format!("topic {name}")).note_in(&mut worst);
                }
            }
        }
        self.is_outdated = worst.is_some();
        worst.map_or(Ok(()), Err)
    }
}

impl Lane {
    fn encode(&self, producer: i64, epoch: i16) -> Option<Records> {
        let entries = self.batches.front()?.iter().map(|line| (line.key.as_deref(), line.value.as_deref()));
        let stamp = Stamp { producer, epoch, sequence: (self.written.records % (1 << 31)) as i32 };
        let batch = Batch::build(Timestamp(jiff::Timestamp::now().as_millisecond()), entries).stamped(stamp);
        let (header, body) = batch.parts();
        Some(Records::Bytes([header, body].concat().into()))
    }

    fn settle(&mut self, answer: PartitionProduceResponse) -> Result<(), Refusal> {
        let Some(mut batch) = self.batches.pop_front() else { return Ok(()) };
        match answer.error_code {
            ErrorCode::NONE => {
                let (count, earlier) = (batch.len(), &self.written);
                self.written = Written {
                    partition: answer.index,
                    records: earlier.records + count as u64,
                    first_offset: if earlier.records == 0 { answer.base_offset } else { earlier.first_offset },
                    last_offset: answer.base_offset + count as i64 - 1,
                };
            }
            // The topic's limit is lower than a chunk, and each record alone may still fit.
            ErrorCode::MESSAGE_TOO_LARGE | ErrorCode::RECORD_LIST_TOO_LARGE if batch.len() > 1 => {
                self.batches.push_front(batch.split_off(batch.len() / 2));
                self.batches.push_front(batch);
            }
            code => {
                self.batches.push_front(batch);
                let detail = answer.record_errors.into_iter().find_map(|error| error.batch_index_error_message);
                return Err(Refusal { code, message: detail.or(answer.error_message) });
            }
        }
        Ok(())
    }
}
