//! A transactional producer, in either protocol. It writes to several topics, and commits an offset along with that.

use std::collections::BTreeMap;

use futures::future::{join, join_all};
use klamm_checker::{Event, Transaction};
use klamm_metadata::{OFFSETS_TOPIC, TRANSACTIONS_TOPIC};
use klamm_wire::messages::add_offsets_to_txn::AddOffsetsToTxnRequest;
use klamm_wire::messages::add_partitions_to_txn::{AddPartitionsToTxnRequest, AddPartitionsToTxnTopic};
use klamm_wire::messages::end_txn::EndTxnRequest;
use klamm_wire::messages::init_producer_id::InitProducerIdRequest;
use klamm_wire::messages::txn_offset_commit::{
    TxnOffsetCommitRequest, TxnOffsetCommitRequestPartition, TxnOffsetCommitRequestTopic,
};
use klamm_wire::{ErrorCode, Request};

use super::producer::Enrolment;
use super::{Client, Entry, NO_ANSWER, Outcome, Producer, checked};
use crate::cluster::{Cluster, Kind, Phase};
use crate::world::{MachineId, Millis};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Old,
    /// KIP-890
    V2,
}

pub struct Transactor {
    client: Client,
    group_client: Client,
    /// Also names its group.
    pub name: &'static str,
    protocol: Protocol,
    pub timeout: Millis,
    /// Its producer id and epoch.
    pub life: (i64, i16),
    producers: BTreeMap<&'static str, Producer>,
    transaction: Transaction,
    /// A request of this epoch may still be on its way. The old protocol could count it towards a later transaction.
    is_in_doubt: bool,
    /// The last request to the coordinator was sent more than once.
    has_repeated: bool,
}

const NO_LIFE: (i64, i16) = (-1, -1);

/// The rest say that the transaction cannot go on.
fn is_transient(code: ErrorCode) -> bool {
    use ErrorCode as E;
    let fatal = [E::INVALID_PRODUCER_EPOCH, E::PRODUCER_FENCED, E::INVALID_PRODUCER_ID_MAPPING, E::INVALID_TXN_STATE];
    !fatal.contains(&code) && ![E::TRANSACTION_ABORTABLE, E::OUT_OF_ORDER_SEQUENCE_NUMBER].contains(&code)
}

impl Transactor {
    /// It has yet to call [`Transactor::init`].
    pub fn new(cluster: &Cluster, name: &'static str, protocol: Protocol, timeout: Millis) -> Transactor {
        cluster.has_transactions.set(true);
        let (client, group_client, producers) = (Client::new(cluster), Client::new(cluster), BTreeMap::new());
        let transaction = cluster.next_value();
        Transactor {
            client,
            group_client,
            name,
            protocol,
            timeout,
            life: NO_LIFE,
            producers,
            transaction,
            is_in_doubt: false,
            has_repeated: false,
        }
    }

    fn cluster(&self) -> &Cluster {
        &self.client.cluster
    }

    /// Repeats a request until the coordinator has decided on it.
    async fn ask<R: Request + Clone>(
        &mut self,
        version: i16,
        request: R,
        code: fn(&R::Response) -> ErrorCode,
    ) -> Outcome<R::Response> {
        self.has_repeated = false;
        loop {
            let coordinator = self.client.leader(TRANSACTIONS_TOPIC).await;
            let answer = self.client.call(coordinator.node, version, request.clone()).await;
            let outcome = answer.and_then(|response| checked(code(&response)).map(|()| response));
            match self.client.note(TRANSACTIONS_TOPIC, outcome) {
                Err(code) if is_transient(code) => self.is_in_doubt |= code == NO_ANSWER,
                outcome => return outcome,
            }
            self.has_repeated = true;
        }
    }

    /// Takes a new epoch, and so aborts whatever is open. It goes on from its own if it may.
    pub async fn init(&mut self) {
        loop {
            let request = InitProducerIdRequest {
                transactional_id: Some(self.name.into()),
                transaction_timeout_ms: self.timeout as i32,
                producer_id: self.life.0,
                producer_epoch: self.life.1,
            };
            match self.ask(5, request, |response| response.error_code).await {
                Ok(response) => return self.live((response.producer_id, response.producer_epoch)),
                Err(_) => self.life = NO_LIFE,
            }
        }
    }

    fn live(&mut self, life: (i64, i16)) {
        (self.life, self.is_in_doubt, self.transaction) = (life, false, self.cluster().next_value());
        self.producers.values_mut().for_each(|producer| producer.live(life));
    }

    /// Only the old protocol needs this.
    pub async fn add(&mut self, topics: &[&'static str]) -> Outcome {
        if self.protocol == Protocol::V2 {
            return Ok(());
        }
        let topic = |name: &&str| AddPartitionsToTxnTopic { name: (*name).into(), partitions: vec![0] };
        let request = AddPartitionsToTxnRequest {
            v3_and_below_transactional_id: self.name.into(),
            v3_and_below_producer_id: self.life.0,
            v3_and_below_producer_epoch: self.life.1,
            v3_and_below_topics: topics.iter().map(topic).collect(),
            ..Default::default()
        };
        let code = |response: &<AddPartitionsToTxnRequest as Request>::Response| {
            response.results_by_topic_v3_and_below[0].results_by_partition[0].partition_error_code
        };
        self.ask(3, request, code).await.map(drop)
    }

    /// Writes to `topic` as part of the present transaction.
    pub fn producer(&mut self, topic: &'static str) -> &mut Producer {
        let (cluster, life) = (&self.client.cluster, self.life);
        let producer = self.producers.entry(topic).or_insert_with(|| {
            let mut producer = Producer::with_made_up_id(cluster, topic);
            producer.live(life);
            producer
        });
        let adds = self.protocol == Protocol::V2;
        producer.enrolment = Some(Enrolment { name: self.name, transaction: self.transaction, adds });
        producer
    }

    pub async fn write(&mut self, topic: &'static str, entries: &[Entry]) -> Outcome {
        self.add(&[topic]).await?;
        self.producer(topic).queue(entries);
        self.flush(false).await
    }

    /// Sends what is queued for every topic. An impatient producer gives up at the first failure.
    async fn flush(&mut self, is_impatient: bool) -> Outcome {
        let deliver = async |producer: &mut Producer| {
            let mut has_failed = false;
            loop {
                match producer.attempt().await {
                    Err(code) if is_transient(code) && !is_impatient => has_failed = true,
                    outcome => return (outcome, has_failed),
                }
            }
        };
        let outcomes = join_all(self.producers.values_mut().filter(|it| it.has_pending()).map(deliver)).await;
        self.is_in_doubt |= outcomes.iter().any(|(outcome, has_failed)| *has_failed || outcome.is_err());
        if outcomes.iter().any(|(outcome, _)| *outcome == Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER)) {
            self.cluster().complain(format!("a leader lost the place of {}", self.name));
        }
        outcomes.into_iter().try_for_each(|(outcome, _)| outcome)
    }

    /// Fetches its group's offset, which must be that of its last transaction that committed, and sets it anew.
    pub async fn commit_offset(&mut self, topic: &'static str) -> Outcome {
        let (group, (producer_id, producer_epoch), offset) = (self.name, self.life, self.transaction);
        if self.protocol == Protocol::Old {
            let request = AddOffsetsToTxnRequest {
                transactional_id: group.into(),
                producer_id,
                producer_epoch,
                group_id: group.into(),
            };
            self.ask(4, request, |response| response.error_code).await?;
        }
        let partitions =
            vec![TxnOffsetCommitRequestPartition { committed_offset: offset as i64, ..Default::default() }];
        let request = TxnOffsetCommitRequest {
            transactional_id: group.into(),
            group_id: group.into(),
            producer_id,
            producer_epoch,
            topics: vec![TxnOffsetCommitRequestTopic { name: topic.into(), partitions }],
            ..Default::default()
        };
        let (version, mut is_sent) = (if self.protocol == Protocol::V2 { 5 } else { 4 }, false);
        let (client, partition) = (&mut self.group_client, topic.to_owned());
        loop {
            let leader = client.leader(OFFSETS_TOPIC).await;
            let attempt = async {
                // Its own offset would keep the group's unstable.
                let fetched = if is_sent { None } else { Some(client.fetch_offset(group, topic, leader).await?) };
                if !std::mem::replace(&mut is_sent, true) {
                    let (group, partition) = (group.into(), partition.clone());
                    client.cluster.record(Event::Commit { group, partition, offset, transaction: Some(offset) });
                }
                checked(client.call(leader.node, version, request.clone()).await?.topics[0].partitions[0].error_code)?;
                if let Some(offset) = fetched
                    && client.earliest(OFFSETS_TOPIC, leader).await.is_ok()
                {
                    client.cluster.record(Event::Fetched { group: group.into(), partition: partition.clone(), offset });
                    return Ok(());
                }
                // Only a commit in the same epoch shows that no deposed coordinator gave the offset.
                self.is_in_doubt = true;
                Ok(())
            };
            let outcome = attempt.await;
            match client.note(OFFSETS_TOPIC, outcome) {
                Err(code) if is_transient(code) => self.is_in_doubt |= is_sent,
                outcome => return outcome,
            }
        }
    }

    fn ending(&self, commits: bool) -> (i16, EndTxnRequest) {
        let (producer_id, producer_epoch) = self.life;
        let request =
            EndTxnRequest { transactional_id: self.name.into(), producer_id, producer_epoch, committed: commits };
        (if self.protocol == Protocol::V2 { 5 } else { 4 }, request)
    }

    /// Asks once, whether or not `node` is the coordinator.
    pub async fn offer_commit(&mut self, node: MachineId) -> Outcome {
        let (version, request) = self.ending(true);
        checked(self.client.call(node, version, request).await?.error_code)
    }

    pub async fn end(&mut self, commits: bool) -> Outcome {
        let transaction = self.transaction;
        if commits {
            self.cluster().record(Event::Committing { transaction });
        }
        let (version, request) = self.ending(commits);
        let outcome = self.ask(version, request, |response| response.error_code).await;
        let is_known = match outcome {
            Ok(_) | Err(ErrorCode::INVALID_TXN_STATE) => true,
            // An earlier attempt may have committed before the producer was fenced.
            Err(ErrorCode::PRODUCER_FENCED) => !self.has_repeated,
            Err(_) => false,
        };
        if is_known {
            self.cluster().record(Event::Ended { transaction, committed: commits && outcome.is_ok() });
        }
        let response = outcome?;
        match self.protocol {
            Protocol::V2 => self.live((response.producer_id, response.producer_epoch)),
            Protocol::Old => self.transaction = self.cluster().next_value(),
        }
        Ok(())
    }

    /// Runs transactions until one that began after the healing has committed in every topic.
    pub async fn run(mut self, topics: Vec<(&'static str, Kind)>, pace: Millis) {
        self.init().await;
        loop {
            self.client.rest(pace).await;
            let is_last = self.cluster().phase() == Phase::Healed;
            let filled = self.fill(&topics, is_last).await;
            if is_last && filled.is_ok() && !self.is_in_doubt && self.end(true).await.is_ok() {
                return;
            }
            let ended = match self.client.rng.index(16) {
                _ if filled.is_err() || is_last => self.end(false).await,
                0..3 => self.end(false).await,
                3 => {
                    self.hand_over().await;
                    continue;
                }
                4 => {
                    let dawdling = self.client.rng.within(self.timeout / 2..=self.timeout * 3 / 2);
                    tracing::debug!("{} dawdles for {dawdling} ms", self.name);
                    self.cluster().sleep(dawdling).await;
                    self.end(true).await
                }
                _ => self.end(true).await,
            };
            if ended.is_err() || self.is_in_doubt {
                self.init().await;
            }
        }
    }

    async fn fill(&mut self, topics: &[(&'static str, Kind)], is_last: bool) -> Outcome {
        let first = self.client.rng.index(topics.len());
        let chosen = &topics[if is_last { 0 } else { first }..];
        self.add(&Vec::from_iter(chosen.iter().map(|(topic, _)| *topic))).await?;
        for &(topic, kind) in chosen {
            let batches = self.client.rng.within(1..=3);
            self.producer(topic).queue_some(kind, batches);
        }
        let is_impatient = self.client.rng.one_in(3);
        self.flush(is_impatient).await?;
        if is_last || self.client.rng.one_in(2) {
            self.commit_offset(topics[0].0).await?;
        }
        self.client.rest(100).await;
        Ok(())
    }

    /// A new instance starts while this one, a zombie from then on, tries to commit.
    async fn hand_over(&mut self) {
        let mut successor = Transactor::new(self.cluster(), self.name, self.protocol, self.timeout);
        let (cluster, delay) = (self.cluster().clone(), self.client.rng.spread(200));
        let zombie = async {
            cluster.sleep(delay).await;
            self.end(true).await
        };
        let _ = join(zombie, successor.init()).await;
        *self = successor;
    }
}
