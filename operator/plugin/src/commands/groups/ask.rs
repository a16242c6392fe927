//! What the coordinators know of their groups.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use klamm_client::{ErrorCode, NodeId, PartitionName, Topic};
use klamm_coordinator::assigned_partitions;
use klamm_wire::messages::consumer_group_describe::ConsumerGroupDescribeRequest;
use klamm_wire::messages::describe_groups::DescribeGroupsRequest;
use klamm_wire::messages::list_groups::ListGroupsRequest;
use klamm_wire::messages::offset_fetch::{OffsetFetchRequest, OffsetFetchRequestGroup};

use super::Member;
use crate::failure::Failure;
use crate::kafka::Brokers;

/// Both the type of a group with the newer protocol, and the protocol of a classic group of consumers.
const CONSUMER: &str = "consumer";
const OFFSETS_TOPIC: &str = "__consumer_offsets";

#[derive(Default)]
pub struct Group {
    pub kind: String,
    pub state: String,
    pub coordinator: NodeId,
    pub members: Vec<Member>,
    /// The id of the member that reads each partition.
    pub owners: BTreeMap<PartitionName, String>,
    pub committed: BTreeMap<PartitionName, i64>,
}

type Groups = BTreeMap<String, Group>;

impl Group {
    pub fn partitions(&self) -> BTreeSet<PartitionName> {
        self.committed.keys().chain(self.owners.keys()).cloned().collect()
    }

    fn add<'a>(&mut self, member: Member, assigned: impl IntoIterator<Item = (&'a str, Vec<i32>)>) {
        for (topic, indexes) in assigned {
            self.owners.extend(indexes.into_iter().map(|index| ((topic.to_owned(), index), member.member_id.clone())));
        }
        self.members.push(member);
    }
}

/// Those of the given names, or else all. Asking for a group's coordinator would create the offsets' topic.
pub async fn groups(brokers: &Brokers<'_>, names: &[String]) -> Result<Groups, Failure> {
    let survey = brokers.any(async |admin| Ok((admin.describe_cluster().await?, admin.all_topics().await?)));
    let (cluster, topics) = survey.await?;
    let mut shards = topics.get(OFFSETS_TOPIC).into_iter().flat_map(|topic| &topic.partitions);
    if let Some(shard) = shards.find(|shard| shard.leader.is_none()) {
        let index = shard.index;
        return Err(Failure::Passing(format!("some groups have no coordinator: {OFFSETS_TOPIC}-{index} is offline")));
    }
    let live = cluster.brokers.iter().filter(|broker| !broker.fenced);
    let found = try_join_all(live.map(|broker| of_coordinator(brokers, broker.id, names, &topics))).await?;
    let mut groups: Groups = found.into_iter().flatten().collect();
    for group in groups.values_mut() {
        // A member may still name a topic that is gone, or one that this identity may not see.
        group.owners.retain(|(topic, _), _| topics.contains_key(topic));
    }
    Ok(groups)
}

async fn of_coordinator(
    brokers: &Brokers<'_>,
    node: NodeId,
    names: &[String],
    topics: &BTreeMap<String, Topic>,
) -> Result<Groups, Failure> {
    let listed = brokers.send(node, ListGroupsRequest::default()).await?;
    Failure::check(listed.error_code, "Describe", "the groups")?;
    let wanted = listed.groups.into_iter().filter(|group| names.is_empty() || names.contains(&group.group_id));
    let wanted = wanted.map(|listed| {
        let (kind, state) = (listed.group_type.to_lowercase(), listed.group_state);
        (listed.group_id, Group { kind, state, coordinator: node, ..Default::default() })
    });
    let mut groups: Groups = wanted.collect();
    if !groups.is_empty() {
        add_members(brokers, node, &mut groups).await?;
        add_offsets(brokers, node, &mut groups, topics).await?;
    }
    Ok(groups)
}

async fn add_members(brokers: &Brokers<'_>, node: NodeId, groups: &mut Groups) -> Result<(), Failure> {
    let (newer, classic): (Vec<String>, Vec<String>) =
        groups.keys().cloned().partition(|id| groups[id].kind == CONSUMER);
    if !classic.is_empty() {
        let request = DescribeGroupsRequest { groups: classic, ..Default::default() };
        for described in brokers.send(node, request).await?.groups {
            let Some(group) = answered(groups, &described.group_id, described.error_code)? else { continue };
            for it in described.members {
                let assigned =
                    assigned_partitions(&it.member_assignment).filter(|_| described.protocol_type == CONSUMER);
                let (member_id, instance_id) = (it.member_id, it.group_instance_id);
                let member = Member { member_id, instance_id, client_id: it.client_id, host: it.client_host };
                group.add(member, assigned.unwrap_or_default());
            }
        }
    }
    if !newer.is_empty() {
        let request = ConsumerGroupDescribeRequest { group_ids: newer, ..Default::default() };
        for described in brokers.send(node, request).await?.groups {
            let Some(group) = answered(groups, &described.group_id, described.error_code)? else { continue };
            for it in described.members {
                let assigned = it.assignment.topic_partitions.iter();
                let (member_id, instance_id) = (it.member_id, it.instance_id);
                let member = Member { member_id, instance_id, client_id: it.client_id, host: it.client_host };
                group.add(member, assigned.map(|topic| (topic.topic_name.as_str(), topic.partitions.clone())));
            }
        }
    }
    Ok(())
}

async fn add_offsets(
    brokers: &Brokers<'_>,
    node: NodeId,
    groups: &mut Groups,
    topics: &BTreeMap<String, Topic>,
) -> Result<(), Failure> {
    let names: BTreeMap<_, _> = topics.iter().map(|(name, topic)| (topic.id.0, name)).collect();
    let of_all_topics =
        |id: &String| OffsetFetchRequestGroup { group_id: id.clone(), topics: None, ..Default::default() };
    let request = OffsetFetchRequest { groups: groups.keys().map(of_all_topics).collect(), ..Default::default() };
    for fetched in brokers.send(node, request).await?.groups {
        let Some(group) = answered(groups, &fetched.group_id, fetched.error_code)? else { continue };
        for topic in fetched.topics {
            // Each version carries either the id or the name.
            let by_name = || topics.get_key_value(&topic.name).map(|(name, _)| name);
            let Some(name) = names.get(&topic.topic_id).copied().or_else(by_name) else { continue };
            for partition in &topic.partitions {
                Failure::check(partition.error_code, "Describe", format_args!("topic {name}"))?;
                if partition.committed_offset >= 0 {
                    group.committed.insert((name.clone(), partition.partition_index), partition.committed_offset);
                }
            }
        }
    }
    Ok(())
}

/// `None` for a group that has gone since it was listed, or that this identity may list and not describe.
fn answered<'a>(groups: &'a mut Groups, id: &str, code: ErrorCode) -> Result<Option<&'a mut Group>, Failure> {
    match code {
        ErrorCode::GROUP_ID_NOT_FOUND
        | ErrorCode::GROUP_AUTHORIZATION_FAILED
        | ErrorCode::TOPIC_AUTHORIZATION_FAILED => {
            groups.remove(id);
        }
        _ => Failure::check(code, "Describe", format_args!("group {id}"))?,
    }
    Ok(groups.get_mut(id))
}
