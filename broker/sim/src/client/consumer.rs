//! Reads records and offsets.

use std::collections::BTreeSet;

use klamm_checker::{Event, Offset, Record};
use klamm_wire::messages::fetch::{FetchPartition, FetchRequest, FetchTopic, PartitionData};
use klamm_wire::messages::list_offsets::{ListOffsetsPartition, ListOffsetsRequest, ListOffsetsTopic};
use klamm_wire::{ErrorCode, Records};

use super::records::Nature;
use super::{Client, Leader, Outcome, checked, records};
use crate::cluster::Phase;
use crate::world::Millis;

const LATEST: i64 = -1;
const EARLIEST: i64 = -2;

impl Client {
    fn isolation_level(&self) -> i8 {
        self.cluster.has_transactions.get().into()
    }

    pub async fn fetch(&mut self, topic: &str, leader: Leader, wanted: FetchPartition) -> Outcome<PartitionData> {
        let partition_max_bytes = self.rng.pick(&[600, 1 << 20, 1 << 20, 1 << 20]);
        let partitions = vec![FetchPartition { current_leader_epoch: leader.epoch, partition_max_bytes, ..wanted }];
        let topics = vec![FetchTopic { topic: topic.into(), partitions, ..Default::default() }];
        let isolation_level = self.isolation_level();
        let request = FetchRequest { max_wait_ms: 500, min_bytes: 1, isolation_level, topics, ..Default::default() };
        let data = self.call(leader.node, 12, request).await?.responses.remove(0).partitions.remove(0);
        checked(data.error_code).map(|()| data)
    }

    /// The next records from `position`, which moves past them. A corrupt batch is an error, as it is to any client.
    async fn next_records(&mut self, topic: &str, leader: Leader, position: &mut Offset) -> Outcome<Vec<Record>> {
        let from = *position;
        let data =
            self.fetch(topic, leader, FetchPartition { fetch_offset: from as i64, ..Default::default() }).await?;
        let Records::Bytes(bytes) = data.records else { panic!("a fetch response has no records field") };
        let (mut found, mut aborting) = (Vec::new(), BTreeSet::new());
        let mut aborted = data.aborted_transactions.iter().flatten().peekable();
        // As Java's consumer does it.
        for batch in records::batches(&bytes) {
            while let Some(begun) = aborted.next_if(|it| it.first_offset < batch.next as i64) {
                aborting.insert(begun.producer_id);
            }
            match batch.nature {
                Nature::Marker { commits: false } => drop(aborting.remove(&batch.producer)),
                Nature::Transactional if aborting.contains(&batch.producer) => {}
                _ => found.extend(batch.records.into_iter().filter(|(offset, _)| *offset >= from)),
            }
            *position = batch.next;
        }
        if !bytes.is_empty() && data.aborted_transactions.is_some() && *position as i64 > data.last_stable_offset {
            self.cluster.complain(format!("node {} served {topic} beyond its last stable offset", leader.node));
        }
        if *position == from && !bytes.is_empty() { Err(ErrorCode::CORRUPT_MESSAGE) } else { Ok(found) }
    }

    pub async fn read(&mut self, topic: &str, leader: Leader, position: &mut Offset) -> Outcome<usize> {
        let (from, records) = (*position, self.next_records(topic, leader, position).await?);
        let count = records.len();
        if count > 0 {
            self.cluster.record(Event::Read { partition: topic.into(), from, records });
        }
        Ok(count)
    }

    pub(super) async fn list_offset(&mut self, topic: &str, leader: Leader, timestamp: i64) -> Outcome<Offset> {
        let partitions =
            vec![ListOffsetsPartition { partition_index: 0, current_leader_epoch: leader.epoch, timestamp }];
        let topics = vec![ListOffsetsTopic { name: topic.into(), partitions }];
        let request = ListOffsetsRequest {
            replica_id: -1,
            isolation_level: self.isolation_level(),
            topics,
            ..Default::default()
        };
        let answer = self.call(leader.node, 7, request).await?.topics.remove(0).partitions.remove(0);
        checked(answer.error_code).map(|()| answer.offset as Offset)
    }

    pub async fn earliest(&mut self, topic: &str, leader: Leader) -> Outcome<Offset> {
        self.list_offset(topic, leader, EARLIEST).await
    }

    /// Only one client may ask this of a topic, and never of an older leader than before.
    pub async fn latest(&mut self, topic: &str, leader: Leader) -> Outcome<Offset> {
        let offset = self.list_offset(topic, leader, LATEST).await?;
        self.cluster.record(Event::Latest { partition: topic.into(), client: "watcher".into(), offset });
        Ok(offset)
    }

    /// Follows the end of a log, asks for its latest offset, and now and then reads something old again.
    pub async fn consume(mut self, topic: &'static str, pace: Millis) {
        let (mut position, mut outcome) = (0, Ok(0));
        while self.cluster.phase() != Phase::Healed {
            let leader = self.leader(topic).await;
            if outcome.is_err() || self.rng.one_in(2) {
                let latest = self.latest(topic, leader).await;
                // A new leader that does not know its latest offset yet still serves reads.
                if latest != Err(ErrorCode::OFFSET_NOT_AVAILABLE) && self.note(topic, latest).is_err() {
                    continue;
                }
            }
            if self.rng.one_in(if self.cluster.has_transactions.get() { 8 } else { 30 }) {
                let mut earlier = self.rng.within(0..=position);
                // A follower must know of the same aborts.
                let node = if self.cluster.has_transactions.get() { self.any_broker() } else { leader.node };
                self.read(topic, Leader { node, ..leader }, &mut earlier).await.ok();
            }
            outcome = self.read(topic, leader, &mut position).await;
            if outcome == Err(ErrorCode::OFFSET_OUT_OF_RANGE) {
                position = self.earliest(topic, leader).await.unwrap_or(position);
            }
            if self.note(topic, outcome).is_ok() && self.rng.one_in(3) {
                self.rest(pace).await;
            }
        }
    }

    pub async fn read_to_end(&mut self, topic: &'static str) {
        loop {
            let leader = self.leader(topic).await;
            let whole = self.read_whole(topic, leader).await;
            if let Ok((start, records)) = self.note(topic, whole) {
                return self.cluster.record(Event::Final { partition: topic.into(), start, records });
            }
        }
    }

    async fn read_whole(&mut self, topic: &str, leader: Leader) -> Outcome<(Offset, Vec<Record>)> {
        let (start, end) = (self.earliest(topic, leader).await?, self.list_offset(topic, leader, LATEST).await?);
        let (mut position, mut records) = (start, Vec::new());
        while position < end {
            records.extend(self.next_records(topic, leader, &mut position).await?);
        }
        Ok((start, records))
    }
}
