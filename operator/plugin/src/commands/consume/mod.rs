//! `consume`: prints records. It joins no group and commits nothing.

mod cursor;
mod print;
mod reader;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal};
use std::time::Duration;

use clap::{ArgGroup, Args, ValueEnum, value_parser};
use k8s_openapi::jiff::Timestamp;
use klamm_client::Topic;

use self::cursor::Cursor;
use self::print::{Printer, Style};
use self::reader::Reader;
use super::{Session, records};
use crate::cli;
use crate::failure::{BRIEFLY, Failure, PATIENTLY, retry};
use crate::kafka::offsets::{self, At};
use crate::kafka::{Brokers, Identity, Purpose};
use crate::output::Progress;

#[derive(Args)]
#[command(group(ArgGroup::new("start")))]
#[command(after_help = "Without a place to start, it waits for new records. With one, it stops at the present end.")]
pub struct Options {
    /// The topic, which must exist
    topic: String,
    /// Read only this partition; may be repeated
    #[arg(short, long = "partition", value_name = "N", value_delimiter = ',')]
    #[arg(value_parser = value_parser!(i32).range(0..))]
    partitions: Vec<i32>,
    /// Start at the oldest record
    #[arg(long, group = "start")]
    from_beginning: bool,
    /// Start at this offset
    #[arg(long, group = "start", value_name = "N", value_parser = value_parser!(i64).range(0..))]
    offset: Option<i64>,
    /// Start this many offsets before the end of each partition
    #[arg(long, group = "start", value_name = "N", value_parser = value_parser!(i64).range(0..))]
    tail: Option<i64>,
    /// Start at the first record that is at most this old
    #[arg(long, group = "start", value_name = "DURATION", value_parser = cli::duration)]
    since: Option<Duration>,
    /// Go on past the present end
    #[arg(short, long)]
    follow: bool,
    /// Stop after this many records
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Whether to show the records of aborted and of open transactions
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    isolation_level: Isolation,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    identity: Identity,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Isolation {
    ReadUncommitted = 0,
    #[default]
    ReadCommitted = 1,
}

impl Options {
    fn has_start(&self) -> bool {
        self.from_beginning || self.offset.is_some() || self.tail.is_some() || self.since.is_some()
    }

    fn is_endless(&self) -> bool {
        self.follow || !self.has_start()
    }
}

pub async fn run(session: &Session, options: Options) -> Result<(), Failure> {
    let (name, progress) = (options.topic.as_str(), &session.progress);
    let (cluster, user) = session.target(&session.choice, &options.identity).await?;
    let brokers = Brokers::new(&cluster, options.identity.access(&cluster, user.as_ref(), Purpose::Records).await?);
    let topic = retry(BRIEFLY, progress, async || brokers.topic(name).await).await?;
    let cursors = cursors(&brokers, progress, &options, &topic).await?;
    let takes_new_partitions = options.is_endless() && options.partitions.is_empty();
    let mut reader =
        Reader::new(&brokers, progress, (name, topic), cursors, options.isolation_level, takes_new_partitions);

    let is_on_terminal = io::stdout().is_terminal();
    if is_on_terminal {
        progress.make_way();
    }
    if !options.has_start() {
        progress.say(&format!("Waiting for new records in {name}. For earlier ones, add --from-beginning or --tail."));
    }
    let mut printer = Printer::new(name, session.format, &options.style, is_on_terminal, options.count);
    while !reader.is_at_end() && !printer.is_full() {
        progress.set(format!("{} read", records(printer.count())));
        retry(PATIENTLY, progress, async || reader.round(&mut printer).await).await?;
    }
    Ok(())
}

async fn cursors(
    brokers: &Brokers<'_>,
    progress: &Progress,
    options: &Options,
    topic: &Topic,
) -> Result<BTreeMap<i32, Cursor>, Failure> {
    let (name, count) = (&options.topic, topic.partitions.len() as i32);
    if let Some(index) = options.partitions.iter().find(|index| **index >= count) {
        return Err(Failure::Final(format!("topic {name} has no partition {index}, only 0 to {}", count - 1)));
    }
    let indexes = (0..count).filter(|index| options.partitions.is_empty() || options.partitions.contains(index));
    let wanted: BTreeSet<_> = indexes.map(|index| (name.clone(), index)).collect();
    let list = async |at| offsets::list(brokers, progress, &wanted, at).await.complete();
    let starts = list(At::Start).await?;
    let ends = list(At::End).await?;
    let is_committed = options.isolation_level == Isolation::ReadCommitted;
    let readable = if is_committed { list(At::StableEnd).await? } else { ends.clone() };
    let recent = match options.since {
        Some(age) => {
            let age = i64::try_from(age.as_millis()).unwrap_or(i64::MAX);
            list(At::Time(Timestamp::now().as_millisecond().saturating_sub(age))).await?
        }
        None => BTreeMap::new(),
    };
    let cursor = |key: &(String, i32)| {
        let (start, end, readable, index) = (starts[key], ends[key], readable[key], key.1);
        let next = match (options.offset, options.tail) {
            (Some(offset), _) if (start..=end).contains(&offset) => offset,
            (Some(offset), _) => {
                let held = format!("it starts at {start} and ends at {end}");
                return Err(Failure::Final(format!("partition {index} of {name} has no offset {offset}: {held}")));
            }
            (_, Some(tail)) => (readable - tail).max(start),
            _ if options.from_beginning => start,
            _ => recent.get(key).copied().filter(|offset| *offset >= 0).unwrap_or(readable),
        };
        Ok((index, Cursor { next, end: Some(readable).filter(|_| !options.is_endless()) }))
    };
    wanted.iter().map(cursor).collect()
}
