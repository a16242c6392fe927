//! Partitions' offsets, from their leaders.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use klamm_client::{NodeId, PartitionName};
use klamm_wire::messages::list_offsets::{ListOffsetsPartition, ListOffsetsRequest, ListOffsetsTopic};

use super::Brokers;
use crate::failure::{BRIEFLY, Failure, retry};
use crate::output::Progress;

#[derive(Clone, Copy)]
pub enum At {
    Start,
    /// The high watermark.
    End,
    /// Where the first open transaction begins, or else the end.
    StableEnd,
    /// The first record of this time or later. Gives -1 if there is none.
    Time(i64),
}

/// Those that could be had, and why not all.
pub struct Offsets {
    pub found: BTreeMap<PartitionName, i64>,
    pub failure: Option<Failure>,
}

impl At {
    /// The timestamp and the isolation level that ask for it.
    fn in_request(self) -> (i64, i8) {
        match self {
            At::Start => (-2, 0),
            At::End => (-1, 0),
            At::StableEnd => (-1, 1),
            At::Time(time) => (time.max(0), 0),
        }
    }
}

impl Offsets {
    pub fn complete(self) -> Result<BTreeMap<PartitionName, i64>, Failure> {
        self.failure.map_or(Ok(self.found), Err)
    }
}

pub async fn list(brokers: &Brokers<'_>, progress: &Progress, wanted: &BTreeSet<PartitionName>, at: At) -> Offsets {
    let mut found = BTreeMap::new();
    let attempt = async || add_missing(brokers, wanted, at, &mut found).await.inspect_err(|_| brokers.ask_another());
    let failure = retry(BRIEFLY, progress, attempt).await.err();
    Offsets { found, failure }
}

async fn add_missing(
    brokers: &Brokers<'_>,
    wanted: &BTreeSet<PartitionName>,
    at: At,
    found: &mut BTreeMap<PartitionName, i64>,
) -> Result<(), Failure> {
    let missing: Vec<&PartitionName> = wanted.iter().filter(|name| !found.contains_key(name)).collect();
    let mut names: Vec<&str> = missing.iter().map(|(topic, _)| topic.as_str()).collect();
    names.dedup();
    if names.is_empty() {
        return Ok(());
    }
    let topics = brokers.any(async |admin| admin.describe_topics(&names).await).await?;
    let (timestamp, isolation_level) = at.in_request();
    let mut worst = None;
    let mut by_leader: BTreeMap<NodeId, BTreeMap<&str, Vec<ListOffsetsPartition>>> = BTreeMap::new();
    for (name, index) in missing {
        let partitions = topics[name].as_ref().map(|topic| &topic.partitions);
        match partitions.map(|all| all.get(*index as usize).and_then(|partition| partition.leader)) {
            Ok(Some(leader)) => {
                let partition = ListOffsetsPartition { partition_index: *index, timestamp, ..Default::default() };
                by_leader.entry(leader).or_default().entry(name).or_default().push(partition);
            }
            Ok(None) => Failure::Passing(format!("partition {index} of {name} has no leader")).note_in(&mut worst),
            Err(it) => Failure::refused(it.clone(), "Describe", &format!("topic {name}")).note_in(&mut worst),
        }
    }
    let requests = by_leader.into_iter().map(|(leader, topics)| {
        let topics =
            topics.into_iter().map(|(name, partitions)| ListOffsetsTopic { name: name.to_owned(), partitions });
        let timeout_ms = brokers.hold_ms(BRIEFLY);
        brokers
            .send(leader, ListOffsetsRequest { replica_id: -1, isolation_level, topics: topics.collect(), timeout_ms })
    });
    for answer in join_all(requests).await {
        let topics = answer.map(|answer| answer.topics).map_err(|failure| failure.note_in(&mut worst));
        for topic in topics.unwrap_or_default() {
            for partition in topic.partitions {
                match Failure::check(partition.error_code, "Describe", format_args!("topic {}", topic.name)) {
                    Ok(()) => drop(found.insert((topic.name.clone(), partition.partition_index), partition.offset)),
                    Err(failure) => failure.note_in(&mut worst),
                }
            }
        }
    }
    if let Some((name, index)) = wanted.iter().find(|name| !found.contains_key(name)) {
        Failure::Passing(format!("no offset was given for partition {index} of {name}")).note_in(&mut worst);
    }
    worst.map_or(Ok(()), Err)
}
