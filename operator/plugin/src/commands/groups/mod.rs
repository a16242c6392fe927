//! `groups`: consumer groups, and how far each is behind.

mod ask;

use std::collections::{BTreeMap, BTreeSet};

use clap::Args;
use klamm_client::PartitionName;
use klamm_plan::names::Names;
use serde::Serialize;

use self::ask::Group;
use super::{Listed, Session, Survey};
use crate::failure::{BRIEFLY, Failure, retry};
use crate::kafka::Brokers;
use crate::kafka::offsets::{self, At};
use crate::output::{Table, or_dash};

#[derive(Args)]
pub struct Options {
    /// Show the partitions of these
    #[arg(value_name = "GROUP")]
    names: Vec<String>,
    #[command(flatten)]
    survey: Survey,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    namespace: String,
    kafka: String,
    name: String,
    #[serde(rename = "type")]
    kind: String,
    state: String,
    coordinator: i32,
    /// Over the partitions with a committed offset. Unknown if there are none, or if the end of one is.
    lag: Option<i64>,
    members: Vec<Member>,
    partitions: Vec<Partition>,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Member {
    member_id: String,
    instance_id: Option<String>,
    client_id: String,
    host: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Partition {
    topic: String,
    partition: i32,
    committed_offset: Option<i64>,
    end_offset: Option<i64>,
    lag: Option<i64>,
    member_id: Option<String>,
}

impl Listed for Item {
    const KIND: &str = "GroupList";
    const NOUN: &str = "group";

    fn name(&self) -> &str {
        &self.name
    }
}

pub async fn run(session: &Session, options: Options) -> Result<(), Failure> {
    let ask = async |brokers: &Brokers, failures: &mut Vec<Failure>| {
        let groups = retry(BRIEFLY, &session.progress, async || ask::groups(brokers, &options.names).await).await?;
        // After the committed offsets, so that no lag is negative.
        let read = groups.values().flat_map(Group::partitions).collect();
        let ends = offsets::list(brokers, &session.progress, &read, At::End).await;
        failures.extend(ends.failure);
        Ok(groups.into_iter().map(|(name, group)| item(&brokers.cluster.names, name, group, &ends.found)).collect())
    };
    let (listing, hidden) = (session.survey(&options.survey, ask).await?, options.survey.hidden_columns());
    session.list::<Item>(listing, &options.names, |items| match options.names[..] {
        [] => summary(items).skip_columns(hidden).to_string(),
        _ => details(items).skip_columns(hidden).to_string(),
    })
}

fn item(names: &Names, name: String, group: Group, ends: &BTreeMap<PartitionName, i64>) -> Item {
    let partition = |key: PartitionName| {
        let (committed_offset, end_offset) = (group.committed.get(&key).copied(), ends.get(&key).copied());
        let lag = end_offset.zip(committed_offset).map(|(end, committed)| (end - committed).max(0));
        let member_id = group.owners.get(&key).cloned();
        Partition { topic: key.0, partition: key.1, committed_offset, end_offset, lag, member_id }
    };
    let partitions: Vec<Partition> = group.partitions().into_iter().map(partition).collect();
    let lags = partitions.iter().filter(|it| it.committed_offset.is_some()).map(|it| it.lag);
    Item {
        namespace: names.namespace.clone(),
        kafka: names.cluster.clone(),
        name,
        kind: group.kind,
        state: group.state,
        coordinator: group.coordinator.0,
        lag: lags.sum::<Option<i64>>().filter(|_| !group.committed.is_empty()),
        members: group.members,
        partitions,
    }
}

fn summary(items: &[Item]) -> Table {
    let mut table = Table::new("NAMESPACE KAFKA NAME TYPE STATE MEMBERS TOPICS LAG");
    for Item { namespace, kafka, name, kind, state, lag, members, partitions, .. } in items {
        let topics: BTreeSet<&str> = partitions.iter().map(|partition| partition.topic.as_str()).collect();
        table.row(&[namespace, kafka, name, kind, state, &members.len(), &topics.len(), &or_dash(*lag)]);
    }
    table
}

fn details(items: &[Item]) -> Table {
    let mut table = Table::new("NAMESPACE KAFKA GROUP TOPIC PARTITION COMMITTED END LAG CLIENT HOST");
    for Item { namespace, kafka, name, members, partitions, .. } in items {
        for it in partitions {
            let member = members.iter().find(|member| Some(&member.member_id) == it.member_id.as_ref());
            let (client, host) = (or_dash(member.map(|it| &it.client_id)), or_dash(member.map(|it| &it.host)));
            let [committed, end, lag] = [it.committed_offset, it.end_offset, it.lag].map(or_dash);
            table.row(&[namespace, kafka, name, &it.topic, &it.partition, &committed, &end, &lag, &client, &host]);
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lags(committed: &[(i32, i64)], ends: &[(i32, i64)]) -> (Option<i64>, Vec<Option<i64>>) {
        let named = |pairs: &[(i32, i64)]| pairs.iter().map(|&(index, at)| (("t".to_owned(), index), at)).collect();
        let owners = BTreeMap::from([(("t".to_owned(), 2), "m".to_owned())]);
        let group = Group { committed: named(committed), owners, ..Default::default() };
        let names = Names { namespace: "ns".to_owned(), cluster: "c".to_owned() };
        let item = item(&names, "g".to_owned(), group, &named(ends));
        (item.lag, item.partitions.iter().map(|partition| partition.lag).collect())
    }

    #[test]
    fn a_lag_that_is_not_known_is_never_shown_as_zero() {
        let ends = [(0, 10), (1, 5), (2, 9)];
        assert_eq!(lags(&[(0, 3), (1, 8)], &ends), (Some(7), vec![Some(7), Some(0), None]));
        assert_eq!(lags(&[(0, 3), (1, 1)], &ends[..1]), (None, vec![Some(7), None, None]));
        assert_eq!(lags(&[], &ends), (None, vec![None]));
    }
}
