//! An idempotent producer with `acks=all` and up to five batches in flight.

use bytes::Bytes;
use klamm_checker::{Event, Transaction, Value};
use klamm_wire::messages::init_producer_id::InitProducerIdRequest;
use klamm_wire::messages::produce::{PartitionProduceData, ProduceRequest, TopicProduceData};
use klamm_wire::{ErrorCode, Records};

use super::records::Stamp;
use super::{Client, Outcome, PATIENCE, checked, records};
use crate::cluster::{Cluster, Kind, Phase};
use crate::world::{EPOCH_MS, MachineId, Millis};

/// The last in which a write does not add its partition to its transaction.
const VERSION: i16 = 11;
const MAX_IN_FLIGHT: u64 = 5;

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: Option<u64>,
    /// `None` makes a tombstone.
    pub size: Option<usize>,
}

struct Pending {
    values: Vec<Value>,
    batch: Bytes,
}

/// The transaction that a producer's writes belong to.
#[derive(Clone, Copy)]
pub(super) struct Enrolment {
    pub name: &'static str,
    pub transaction: Transaction,
    pub adds: bool,
}

pub struct Producer {
    client: Client,
    topic: &'static str,
    stamp: Stamp,
    pub(super) enrolment: Option<Enrolment>,
    /// Until then a broker that knows nothing of the producer takes any of its batches as the first.
    has_been_acknowledged: bool,
    pending: Vec<Pending>,
}

impl Producer {
    pub async fn new(cluster: &Cluster, topic: &'static str) -> Producer {
        let mut producer = Producer::with_made_up_id(cluster, topic);
        producer.start_over().await;
        producer
    }

    /// For times when no id can be had from the cluster.
    pub fn with_made_up_id(cluster: &Cluster, topic: &'static str) -> Producer {
        let (client, id) = (Client::new(cluster), i64::MAX - cluster.next_value() as i64);
        let stamp = Stamp { producer: id, ..Stamp::default() };
        Producer { client, topic, stamp, enrolment: None, has_been_acknowledged: false, pending: Vec::new() }
    }

    /// Leaves the outcome of what is pending unknown.
    pub(super) fn live(&mut self, (producer, epoch): (i64, i16)) {
        (self.stamp, self.has_been_acknowledged, self.pending) =
            (Stamp { producer, epoch, sequence: 0 }, false, Vec::new());
    }

    pub(super) fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    async fn start_over(&mut self) {
        let id = loop {
            let request = InitProducerIdRequest { transactional_id: None, ..Default::default() };
            let node = self.client.any_broker();
            match self.client.call(node, 4, request).await {
                Ok(response) if !response.error_code.is_error() => break response.producer_id,
                _ => self.client.back_off().await,
            }
        };
        self.live((id, 0));
    }

    pub fn queue(&mut self, entries: &[Entry]) {
        let cluster = &self.client.cluster;
        let entries: Vec<_> = entries.iter().map(|&entry| (cluster.next_value(), entry)).collect();
        for &(value, Entry { key, size }) in &entries {
            let (partition, producer) = (self.topic.into(), self.stamp.producer.to_string());
            let transaction = self.enrolment.map(|enrolment| enrolment.transaction);
            cluster.record(Event::Send { partition, producer, value, key, tombstone: size.is_none(), transaction });
        }
        let batch =
            records::encode(&entries, self.stamp, self.enrolment.is_some(), EPOCH_MS + cluster.world.now() as i64);
        self.stamp.sequence += entries.len() as i32;
        self.pending.push(Pending { values: entries.iter().map(|(value, _)| *value).collect(), batch });
    }

    /// Sends all that is pending to one node, once, and returns the first error.
    pub async fn offer(&mut self, node: MachineId) -> Outcome {
        let version = VERSION + i16::from(self.enrolment.is_some_and(|enrolment| enrolment.adds));
        let gap = self.client.rng.spread(4);
        for (place, pending) in self.pending.iter().enumerate() {
            if place > 0 {
                self.client.cluster.world.sleep(gap).await;
            }
            let partition_data =
                vec![PartitionProduceData { index: 0, records: Records::Bytes(pending.batch.clone()) }];
            let topic_data = vec![TopicProduceData { name: self.topic.into(), partition_data, ..Default::default() }];
            let transactional_id = self.enrolment.map(|enrolment| enrolment.name.into());
            let request = ProduceRequest { transactional_id, acks: -1, timeout_ms: PATIENCE as i32 - 500, topic_data };
            self.client.send(node, version, &request).await?;
        }
        let mut outcome = Ok(());
        for pending in std::mem::take(&mut self.pending) {
            let answer = self.client.receive::<ProduceRequest>(version).await.and_then(|response| {
                let answer = &response.responses[0].partition_responses[0];
                checked(answer.error_code).map(|()| answer.base_offset as u64)
            });
            match answer {
                Ok(base) => {
                    self.has_been_acknowledged |= outcome.is_ok();
                    for (offset, value) in (base..).zip(pending.values) {
                        self.client.cluster.record(Event::Ack { partition: self.topic.into(), value, offset });
                    }
                }
                Err(code) => {
                    outcome = outcome.and(Err(code));
                    self.pending.push(pending);
                }
            }
        }
        outcome
    }

    /// Offers all that is pending to the leader.
    pub(super) async fn attempt(&mut self) -> Outcome {
        let leader = self.client.leader(self.topic).await;
        let outcome = self.offer(leader.node).await;
        self.client.note(self.topic, outcome)
    }

    /// Retries until all that is pending is acknowledged, or can never be. Says which.
    pub async fn deliver(&mut self) -> bool {
        loop {
            let (leader, was_known) = (self.client.leader(self.topic).await, self.has_been_acknowledged);
            let (waiting, outcome) = (self.pending.len(), self.offer(leader.node).await);
            match self.client.note(self.topic, outcome) {
                Ok(()) => return true,
                Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER) => {
                    let cluster = &self.client.cluster;
                    // A real client would send it again under a new epoch, and so perhaps twice.
                    if was_known && !cluster.promise().was_ever_exceeded(self.topic) {
                        let (id, node) = (self.stamp.producer, leader.node);
                        cluster
                            .complain(format!("node {node} lost the place of producer {id}, {waiting} batches back"));
                    }
                    self.start_over().await;
                    return false;
                }
                Err(_) => {}
            }
        }
    }

    /// Writes these in one batch, and insists on an acknowledgement.
    pub async fn write(&mut self, entries: &[Entry]) {
        self.queue(entries);
        assert!(self.deliver().await, "the write was given up");
    }

    /// Writes in bursts until one that began after the healing is acknowledged.
    pub async fn run(mut self, kind: Kind, pace: Millis) {
        loop {
            self.client.rest(pace).await;
            let is_last = self.client.cluster.phase() == Phase::Healed;
            let batches = self.client.rng.within(1..=MAX_IN_FLIGHT);
            self.queue_some(kind, batches);
            if self.deliver().await && is_last {
                return;
            }
        }
    }

    pub(super) fn queue_some(&mut self, kind: Kind, batches: u64) {
        for _ in 0..batches {
            let entries: Vec<_> = (0..self.client.rng.within(1..=3)).map(|_| self.draw(kind)).collect();
            self.queue(&entries);
        }
    }

    fn draw(&mut self, kind: Kind) -> Entry {
        let rng = &mut self.client.rng;
        // The broker copies small batches and shares large ones.
        let largest = if kind != Kind::Retained && rng.one_in(100) { 20_000 } else { Kind::LARGEST_RETAINED };
        let size = Some(rng.within(0..=largest) as usize);
        match kind {
            // Some keys are written all the time, and others hardly ever.
            Kind::Compacted => Entry { key: Some(rng.spread(256)), size: size.filter(|_| !rng.one_in(3)) },
            _ => Entry { key: None, size },
        }
    }
}
