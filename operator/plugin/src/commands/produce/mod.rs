//! `produce`: a record for each line of standard input.

mod lines;
mod murmur;
mod producer;

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use serde::Serialize;
use tokio::sync::mpsc;

use self::lines::{CHUNK_BYTES, Layout, Line};
use self::producer::{Producer, Written};
use super::{Session, fail_on, records};
use crate::failure::Failure;
use crate::kafka::{Brokers, Identity, Purpose};

const CHUNKS_AHEAD: usize = 16;

#[derive(Args)]
pub struct Options {
    /// The topic, which must exist
    topic: String,
    /// The key of every record
    #[arg(long, conflicts_with = "key_separator")]
    key: Option<OsString>,
    /// Each line is a key, this text, and a value
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    key_separator: Option<String>,
    /// Write an empty value as null, which deletes its key from a compacted topic
    #[arg(long)]
    tombstones: bool,
    /// The partition of every record; otherwise a key decides, as in Java's producer
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    partition: Option<i32>,
    #[command(flatten)]
    identity: Identity,
}

#[derive(Serialize)]
struct Outcome<'a> {
    topic: &'a str,
    /// Those that were acknowledged.
    records: u64,
    partitions: Vec<&'a Written>,
    errors: Vec<String>,
}

pub async fn run(session: &Session, options: Options) -> Result<(), Failure> {
    let Options { topic, key, key_separator, tombstones, partition, identity } = options;
    let (cluster, user) = session.target(&session.choice, &identity).await?;
    let brokers = Brokers::new(&cluster, identity.access(&cluster, user.as_ref(), Purpose::Records).await?);
    let mut producer = Producer::start(&brokers, &session.progress, &topic, partition).await?;
    session.progress.set("");
    if io::stdin().is_terminal() {
        session.progress.make_way();
        session.progress.say(&format!("Each line is a record for {topic}. Ctrl-D ends."));
    }

    let layout = Layout { key: key.map(OsString::into_encoded_bytes), separator: key_separator, tombstones };
    let (sender, chunks) = mpsc::channel(CHUNKS_AHEAD);
    // Not a task: a read that waits for a line must not hold up the end of the process.
    std::thread::spawn(move || layout.read(io::stdin(), |chunk| sender.blocking_send(chunk).is_ok()));
    let errors = Vec::from_iter(forward(session, chunks, &mut producer).await.err().map(|it| it.to_string()));

    let outcome = Outcome { topic: &topic, records: producer.count(), partitions: producer.written(), errors };
    session.print("Produced", &outcome, || format!("{} written to {topic}\n", records(outcome.records)))?;
    fail_on(&outcome.errors)
}

/// Sends whatever has arrived, so a line that is typed goes at once and a file goes in large batches.
async fn forward(
    session: &Session,
    mut chunks: mpsc::Receiver<Result<Vec<Line>, Failure>>,
    producer: &mut Producer<'_>,
) -> Result<(), Failure> {
    while let Some(first) = chunks.recv().await {
        let (mut lines, mut bad_input) = (first?, Ok(()));
        while lines.iter().map(Line::size).sum::<usize>() < CHUNK_BYTES
            && let Ok(next) = chunks.try_recv()
        {
            bad_input = next.map(|more| lines.extend(more));
        }
        producer.send(lines).await?;
        session.progress.set(format!("{} written", records(producer.count())));
        bad_input?;
    }
    Ok(())
}
