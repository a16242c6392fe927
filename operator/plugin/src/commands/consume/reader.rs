//! Fetches from each partition's leader, and follows it when it moves.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use klamm_client::{ErrorCode, NodeId, Topic};
use klamm_wire::Records;
use klamm_wire::messages::fetch::{FetchPartition, FetchRequest, FetchResponse, FetchTopic, PartitionData};
use tokio::time::Instant;

use super::Isolation;
use super::cursor::Cursor;
use super::print::Printer;
use crate::failure::Failure;
use crate::kafka::Brokers;
use crate::kafka::offsets::{self, At};
use crate::output::Progress;

const MAX_WAIT: Duration = Duration::from_millis(500);
/// Small enough to arrive within the request's limit on a slow link.
const MAX_BYTES: i32 = 2 << 20;
const MAX_PARTITION_BYTES: i32 = 1 << 20;
const METADATA_AGE: Duration = Duration::from_secs(10);

pub struct Reader<'a> {
    brokers: &'a Brokers<'a>,
    progress: &'a Progress,
    name: &'a str,
    topic: Topic,
    /// When the leaders are to be read again.
    outdated_at: Instant,
    cursors: BTreeMap<i32, Cursor>,
    isolation: Isolation,
    takes_new_partitions: bool,
    /// While there are records, an idle leader must not hold up the round.
    is_busy: bool,
    rounds: usize,
}

impl<'a> Reader<'a> {
    pub fn new(
        brokers: &'a Brokers<'a>,
        progress: &'a Progress,
        (name, topic): (&'a str, Topic),
        cursors: BTreeMap<i32, Cursor>,
        isolation: Isolation,
        takes_new_partitions: bool,
    ) -> Reader<'a> {
        let (outdated_at, is_busy, rounds) = (Instant::now() + METADATA_AGE, false, 0);
        Reader {
            brokers,
            progress,
            name,
            topic,
            outdated_at,
            cursors,
            isolation,
            takes_new_partitions,
            is_busy,
            rounds,
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.cursors.values().all(Cursor::is_at_end)
    }

    /// One fetch from each leader. What the others sent is printed even if one fails.
    pub async fn round(&mut self, printer: &mut Printer<'_>) -> Result<(), Failure> {
        if Instant::now() >= self.outdated_at {
            self.refresh().await?;
        }
        let (brokers, mut worst) = (self.brokers, None);
        let requests = self.requests(&mut worst).into_iter();
        let mut answers: FuturesUnordered<_> =
            requests.map(|(leader, request)| brokers.send(leader, request)).collect();
        let mut out_of_range = Vec::new();
        self.is_busy = false;
        while let Some(answer) = answers.next().await {
            for data in self.partitions_of(answer).map_err(|failure| failure.note_in(&mut worst)).unwrap_or_default() {
                if data.error_code == ErrorCode::OFFSET_OUT_OF_RANGE {
                    out_of_range.push(data.partition_index);
                } else if let Err(failure) = self.take(data, printer) {
                    failure.note_in(&mut worst);
                }
            }
            printer.flush()?;
            if printer.is_full() {
                return Ok(());
            }
        }
        for index in out_of_range {
            self.skip_deleted(index).await.unwrap_or_else(|failure| failure.note_in(&mut worst));
        }
        if worst.is_some() {
            self.outdated_at = Instant::now();
            brokers.ask_another();
        }
        worst.map_or(Ok(()), Err)
    }

    async fn refresh(&mut self) -> Result<(), Failure> {
        self.topic = self.brokers.same_topic(self.name, &self.topic).await?;
        self.outdated_at = Instant::now() + METADATA_AGE;
        for partition in self.topic.partitions.iter().filter(|_| self.takes_new_partitions) {
            self.cursors.entry(partition.index).or_insert(Cursor { next: 0, end: None });
        }
        Ok(())
    }

    fn requests(&mut self, worst: &mut Option<Failure>) -> Vec<(NodeId, FetchRequest)> {
        let mut by_leader: BTreeMap<NodeId, Vec<FetchPartition>> = BTreeMap::new();
        for (&partition, cursor) in self.cursors.iter().filter(|(_, cursor)| !cursor.is_at_end()) {
            let (fetch_offset, partition_max_bytes) = (cursor.next, MAX_PARTITION_BYTES);
            let wanted = FetchPartition { partition, fetch_offset, partition_max_bytes, ..Default::default() };
            match self.topic.partitions.get(partition as usize).and_then(|partition| partition.leader) {
                Some(leader) => by_leader.entry(leader).or_default().push(wanted),
                None => {
                    Failure::Passing(format!("partition {partition} of {} has no leader", self.name)).note_in(worst)
                }
            }
        }
        self.rounds += 1;
        let request = |(leader, mut partitions): (NodeId, Vec<FetchPartition>)| {
            // A response is filled in this order, so the first partitions would starve the others.
            let first = self.rounds % partitions.len();
            partitions.rotate_left(first);
            let request = FetchRequest {
                max_wait_ms: if self.is_busy { 0 } else { self.brokers.hold_ms(MAX_WAIT) },
                min_bytes: 1,
                max_bytes: MAX_BYTES,
                isolation_level: self.isolation as i8,
                topics: vec![FetchTopic { topic: self.name.to_owned(), topic_id: self.topic.id.0, partitions }],
                ..Default::default()
            };
            (leader, request)
        };
        by_leader.into_iter().map(request).collect()
    }

    fn partitions_of(&self, answer: Result<FetchResponse, Failure>) -> Result<Vec<PartitionData>, Failure> {
        let answer = answer?;
        Failure::check(answer.error_code, "Read", format_args!("topic {}", self.name))?;
        Ok(answer.responses.into_iter().flat_map(|topic| topic.partitions).collect())
    }

    fn take(&mut self, data: PartitionData, printer: &mut Printer) -> Result<(), Failure> {
        let (name, index) = (self.name, data.partition_index);
        Failure::check(data.error_code, "Read", format_args!("topic {name}"))?;
        let (Records::Bytes(fetched), Some(cursor)) = (data.records, self.cursors.get_mut(&index)) else {
            return Ok(());
        };
        self.is_busy |= !fetched.is_empty();
        let aborted = data.aborted_transactions.unwrap_or_default();
        cursor.advance(fetched, aborted, |record, headers| printer.add(index, &record, headers)).map_err(|why| {
            Failure::Final(format!("cannot read partition {index} of {name} from offset {}: {why}", cursor.next))
        })
    }

    /// Retention can overtake a slow reader.
    async fn skip_deleted(&mut self, index: i32) -> Result<(), Failure> {
        let (name, key) = (self.name, (self.name.to_owned(), index));
        let start =
            offsets::list(self.brokers, self.progress, &[key.clone()].into(), At::Start).await.complete()?[&key];
        let Some(Cursor { next, .. }) = self.cursors.get_mut(&index) else { return Ok(()) };
        if start <= *next {
            return Err(Failure::Final(format!("partition {index} of {name} has been cut back below offset {next}")));
        }
        self.progress
            .say(&format!("warning: offsets {next} to {} of partition {index} were deleted unread", start - 1));
        *next = start;
        Ok(())
    }
}
