//! `topics`: what the brokers hold, with or without a `KafkaTopic`.

use std::collections::{BTreeMap, BTreeSet};

use clap::Args;
use klamm_client::Topic;
use serde::Serialize;

use super::{Listed, Session, Survey, ids};
use crate::failure::{BRIEFLY, Failure, retry};
use crate::kafka::Brokers;
use crate::kafka::offsets::{self, At};
use crate::output::{Table, list, or_dash, printable};

#[derive(Args)]
pub struct Options {
    /// Show the partitions and the settings of these
    #[arg(value_name = "TOPIC")]
    names: Vec<String>,
    /// List the brokers' own topics too
    #[arg(long)]
    internal: bool,
    #[command(flatten)]
    survey: Survey,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    namespace: String,
    kafka: String,
    name: String,
    id: String,
    internal: bool,
    /// The topic's own settings. Only for a topic that was named, and only if they may be read.
    config: Option<BTreeMap<String, String>>,
    partitions: Vec<Partition>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Partition {
    partition: i32,
    leader: Option<i32>,
    replicas: Vec<i32>,
    in_sync_replicas: Vec<i32>,
    start_offset: Option<i64>,
    end_offset: Option<i64>,
}

impl Listed for Item {
    const KIND: &str = "TopicList";
    const NOUN: &str = "topic";

    fn name(&self) -> &str {
        &self.name
    }
}

pub async fn run(session: &Session, options: Options) -> Result<(), Failure> {
    let ask = async |brokers: &Brokers, failures: &mut Vec<Failure>| items(session, &options, brokers, failures).await;
    let (listing, hidden) = (session.survey(&options.survey, ask).await?, options.survey.hidden_columns());
    session.list::<Item>(listing, &options.names, |items| match options.names[..] {
        [] => summary(items).skip_columns(hidden).to_string(),
        _ => details(items, hidden),
    })
}

async fn items(
    session: &Session,
    options: &Options,
    brokers: &Brokers<'_>,
    failures: &mut Vec<Failure>,
) -> Result<Vec<Item>, Failure> {
    let progress = &session.progress;
    let mut topics = retry(BRIEFLY, progress, async || brokers.any(async |it| it.all_topics().await).await).await?;
    topics.retain(|name, topic| match &options.names[..] {
        [] => options.internal || !topic.internal,
        names => names.contains(name),
    });
    let mut configs = BTreeMap::new();
    if !options.names.is_empty() && !topics.is_empty() {
        let names: Vec<&str> = topics.keys().map(String::as_str).collect();
        configs =
            retry(BRIEFLY, progress, async || brokers.any(async |it| it.topic_configs(&names).await).await).await?;
    }
    let led = topics.iter().flat_map(|(name, topic)| {
        let led = topic.partitions.iter().filter(|partition| partition.leader.is_some());
        led.map(|partition| (name.clone(), partition.index))
    });
    let led: BTreeSet<_> = led.collect();
    let starts = offsets::list(brokers, progress, &led, At::Start).await;
    let ends = offsets::list(brokers, progress, &starts.found.keys().cloned().collect(), At::End).await;
    failures.extend([starts.failure, ends.failure].into_iter().flatten());

    let item = |(name, topic): (String, Topic)| {
        let partitions = topic.partitions.iter().map(|partition| Partition {
            partition: partition.index,
            leader: partition.leader.map(|leader| leader.0),
            replicas: ids(&partition.replicas),
            in_sync_replicas: ids(&partition.in_sync),
            start_offset: starts.found.get(&(name.clone(), partition.index)).copied(),
            end_offset: ends.found.get(&(name.clone(), partition.index)).copied(),
        });
        let config = configs.remove(&name).and_then(Result::ok).map(|settings| {
            let own = settings.into_iter().filter(|(_, setting)| setting.overridden);
            own.filter_map(|(name, setting)| Some((name, setting.value?))).collect()
        });
        Item {
            namespace: brokers.cluster.names.namespace.clone(),
            kafka: brokers.cluster.names.cluster.clone(),
            id: topic.id.to_string(),
            internal: topic.internal,
            config,
            partitions: partitions.collect(),
            name,
        }
    };
    Ok(topics.into_iter().map(item).collect())
}

fn summary(items: &[Item]) -> Table {
    let mut table = Table::new("NAMESPACE KAFKA NAME PARTITIONS REPLICAS UNDER-REPLICATED OFFLINE OFFSETS");
    for Item { namespace, kafka, name, partitions, .. } in items {
        let replicas = partitions.iter().map(|it| it.replicas.len()).min();
        let short = partitions.iter().filter(|it| it.in_sync_replicas.len() < it.replicas.len()).count();
        let offline = partitions.iter().filter(|it| it.leader.is_none()).count();
        let held: Option<i64> = partitions.iter().map(|it| Some(it.end_offset? - it.start_offset?)).sum();
        table.row(&[namespace, kafka, name, &partitions.len(), &or_dash(replicas), &short, &offline, &or_dash(held)]);
    }
    table
}

fn details(items: &[Item], hidden_columns: usize) -> String {
    let describe = |Item { namespace, kafka, name, config, partitions, .. }: &Item| {
        let mut table = Table::new("NAMESPACE KAFKA TOPIC PARTITION LEADER REPLICAS IN-SYNC START END");
        for it in partitions {
            let (leader, replicas, in_sync) = (or_dash(it.leader), list(&it.replicas), list(&it.in_sync_replicas));
            let (start, end) = (or_dash(it.start_offset), or_dash(it.end_offset));
            table.row(&[namespace, kafka, name, &it.partition, &leader, &replicas, &in_sync, &start, &end]);
        }
        let settings = config.iter().flatten().map(|(name, value)| printable(&format!("  {name}={value}")) + "\n");
        let settings: String = settings.collect();
        format!(
            "{}{}{settings}",
            table.skip_columns(hidden_columns),
            if settings.is_empty() { "" } else { "Config:\n" }
        )
    };
    items.iter().map(describe).collect::<Vec<_>>().join("\n")
}
