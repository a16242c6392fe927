//! Surveys a cluster's replicas, and moves them. Both the clusters' and the topics' passes do.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use klamm_client::{Admin, Disks, Error, ErrorCode, Reassignment};
use klamm_plan::model::NodeId;
use klamm_plan::scale::throttle::{self, LISTS, RATES, Throttles};
use klamm_plan::scale::{self, BrokerView, Moves, PartitionView, Survey};

use crate::nodes::Nodes;

const DISKS_LIMIT: Duration = Duration::from_secs(5);
/// Each topic's answer has all of its settings.
const TOPICS_PER_REQUEST: usize = 500;

/// The cordons are read before the partitions, so a broker that shows as cordoned and empty stays empty.
pub async fn survey(nodes: &Nodes, admin: &mut Admin) -> Result<Survey, Error> {
    let mut disks = disks(nodes).await;
    // This broker's image is then no older than what the others have just said.
    admin.describe_quorum().await?;
    let mut brokers = BTreeMap::new();
    for broker in admin.describe_cluster().await?.brokers {
        let id = NodeId(broker.id.0);
        let answer = disks.get(&id).filter(|_| !broker.fenced);
        let answer = answer.map(|it| scale::Disks { free_bytes: it.free_bytes, is_cordoned: it.is_cordoned });
        brokers.insert(id, BrokerView { rack: broker.rack, is_fenced: broker.fenced, disks: answer });
    }
    // A move that starts or ends meanwhile must be in one of the lists, or its extra replica would pass for a real one.
    let mut moving = admin.list_reassignments().await?;
    let topics = admin.all_topics().await?;
    moving.extend(admin.list_reassignments().await?);

    let ids = |nodes: Vec<klamm_client::NodeId>| nodes.into_iter().map(|node| NodeId(node.0)).collect::<Vec<_>>();
    let throttles = throttles(admin, &Vec::from_iter(topics.keys().map(String::as_str))).await?;
    let mut partitions = BTreeMap::new();
    for (topic, described) in topics {
        for partition in described.partitions {
            let name = (topic.clone(), partition.index);
            let still = Reassignment { replicas: partition.replicas, adding: Vec::new(), removing: Vec::new() };
            let Reassignment { replicas, adding, removing } = moving.remove(&name).unwrap_or(still);
            let replicas = ids(replicas);
            let sizes = replicas.iter().filter_map(|node| Some((*node, disks.get_mut(node)?.sizes.remove(&name)?)));
            let view = PartitionView {
                sizes: sizes.collect(),
                replicas,
                adding: ids(adding),
                removing: ids(removing),
                leader: partition.leader.map(|node| NodeId(node.0)),
                in_sync: ids(partition.in_sync),
            };
            partitions.insert(name, view);
        }
    }
    Ok(Survey { brokers, partitions, throttles })
}

async fn disks(nodes: &Nodes) -> BTreeMap<NodeId, Disks> {
    let answers = nodes.running().iter().filter(|pod| pod.is_broker).map(async |pod| {
        let mut admin = nodes.dial(pod).await.ok()?;
        admin.set_timeout(DISKS_LIMIT);
        Some((pod.id, admin.describe_disks().await.ok()?))
    });
    join_all(answers).await.into_iter().flatten().collect()
}

async fn throttles(admin: &mut Admin, topics: &[&str]) -> Result<Throttles, Error> {
    let mut rates = admin.dynamic_broker_configs(None).await?;
    rates.retain(|name, _| RATES.contains(&name.as_str()));
    let mut lists = BTreeMap::<_, BTreeMap<_, _>>::new();
    for batch in topics.chunks(TOPICS_PER_REQUEST) {
        for (topic, settings) in admin.topic_configs(batch).await? {
            let own = settings.into_iter().flatten().filter(|(name, it)| it.overridden && LISTS.contains(&&**name));
            for (name, setting) in own {
                lists.entry(topic.clone()).or_default().insert(name, setting.value.unwrap_or_default());
            }
        }
    }
    Ok(Throttles { rates, lists })
}

/// Gives why the first of the moves that were refused was. `may_resize` lets a move change the number of replicas.
pub async fn start(
    admin: &mut Admin,
    throttle: &throttle::Changes,
    moves: &Moves,
    may_resize: bool,
) -> Result<Option<String>, Error> {
    let is_gone =
        |code| [ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, ErrorCode::NO_REASSIGNMENT_IN_PROGRESS].contains(&code);
    let lists: Vec<_> = throttle.lists.iter().map(|(topic, edits)| (topic.as_str(), edits.clone())).collect();
    if !lists.is_empty() {
        let outcomes = admin.alter_topic_configs(&lists, false).await?;
        if let Some(refusal) = outcomes.into_values().filter_map(Result::err).find(|refusal| !is_gone(refusal.code)) {
            return Err(refusal.into());
        }
    }
    if !throttle.rates.is_empty() {
        admin.alter_broker_configs(None, &throttle.rates).await?;
    }
    if moves.is_empty() {
        return Ok(None);
    }
    let ids = |nodes: &Vec<NodeId>| nodes.iter().map(|node| klamm_client::NodeId(node.0)).collect();
    let targets = moves.iter().map(|(name, target)| (name.clone(), target.as_ref().map(ids))).collect();
    let refused = admin.reassign(&targets, may_resize).await?.into_iter().find(|(_, it)| !is_gone(it.code));
    Ok(refused.map(|((topic, index), refusal)| format!("the move of {topic}-{index} was refused: {refusal}")))
}
