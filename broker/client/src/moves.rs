//! Moving replicas between brokers, and what that depends on: sizes, room, throttles and cordons.

use std::collections::BTreeMap;

use klamm_types::NodeId;
use klamm_wire::ErrorCode;
use klamm_wire::messages::alter_partition_reassignments::{
    AlterPartitionReassignmentsRequest, ReassignablePartition, ReassignableTopic,
};
use klamm_wire::messages::describe_log_dirs::DescribeLogDirsRequest;
use klamm_wire::messages::list_partition_reassignments::ListPartitionReassignmentsRequest;
use klamm_wire::messages::unregister_broker::UnregisterBrokerRequest;

use crate::{Admin, Error, Refusal};

/// A topic's name and a partition's index.
pub type PartitionName = (String, i32);

/// A move in progress.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reassignment {
    /// The old and the new together.
    pub replicas: Vec<NodeId>,
    pub adding: Vec<NodeId>,
    pub removing: Vec<NodeId>,
}

/// A broker's working log directories, taken together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Disks {
    pub free_bytes: u64,
    pub is_cordoned: bool,
    pub sizes: BTreeMap<PartitionName, u64>,
}

impl Admin {
    /// Those of the broker that is asked.
    pub async fn describe_disks(&mut self) -> Result<Disks, Error> {
        let response = self.send(DescribeLogDirsRequest { topics: None }).await?;
        Refusal::check(response.error_code, None)?;
        let bytes = |count: i64| u64::try_from(count).unwrap_or(0);
        let mut disks = Disks::default();
        for dir in response.results.into_iter().filter(|dir| !dir.error_code.is_error()) {
            disks.free_bytes = disks.free_bytes.saturating_add(bytes(dir.usable_bytes));
            disks.is_cordoned |= dir.is_cordoned;
            for topic in dir.topics {
                for log in topic.partitions {
                    disks.sizes.insert((topic.name.clone(), log.partition_index), bytes(log.partition_size));
                }
            }
        }
        Ok(disks)
    }

    pub async fn list_reassignments(&mut self) -> Result<BTreeMap<PartitionName, Reassignment>, Error> {
        let request = ListPartitionReassignmentsRequest { timeout_ms: self.node_timeout_ms(), topics: None };
        let response = self.send(request).await?;
        Refusal::check(response.error_code, response.error_message)?;
        let nodes = |ids: Vec<i32>| ids.into_iter().map(NodeId).collect();
        let mut moves = BTreeMap::new();
        for topic in response.topics {
            for moving in topic.partitions {
                let (adding, removing) = (nodes(moving.adding_replicas), nodes(moving.removing_replicas));
                let name = (topic.name.clone(), moving.partition_index);
                moves.insert(name, Reassignment { replicas: nodes(moving.replicas), adding, removing });
            }
        }
        Ok(moves)
    }

    /// Starts each partition's move to its list, or with `None` cancels the move. Gives those that were refused.
    /// Unless `may_resize`, a list of another length than the partition's is.
    pub async fn reassign(
        &mut self,
        targets: &BTreeMap<PartitionName, Option<Vec<NodeId>>>,
        may_resize: bool,
    ) -> Result<BTreeMap<PartitionName, Refusal>, Error> {
        let mut topics = BTreeMap::<_, Vec<_>>::new();
        for ((topic, index), target) in targets {
            let replicas = target.as_ref().map(|nodes| nodes.iter().map(|node| node.0).collect());
            topics.entry(topic.clone()).or_default().push(ReassignablePartition { partition_index: *index, replicas });
        }
        let request = AlterPartitionReassignmentsRequest {
            timeout_ms: self.node_timeout_ms(),
            topics: topics.into_iter().map(|(name, partitions)| ReassignableTopic { name, partitions }).collect(),
            allow_replication_factor_change: may_resize,
        };
        let response = self.send_at_least(i16::from(!may_resize), request).await?;
        Refusal::check(response.error_code, response.error_message)?;
        let mut refused = BTreeMap::new();
        for topic in response.responses {
            for partition in topic.partitions {
                if let Err(refusal) = Refusal::check(partition.error_code, partition.error_message) {
                    refused.insert((topic.name.clone(), partition.partition_index), refusal);
                }
            }
        }
        Ok(refused)
    }

    /// A broker that is not registered counts as done. One that still runs registers again.
    pub async fn unregister_broker(&mut self, node: NodeId) -> Result<(), Error> {
        let response = self.send(UnregisterBrokerRequest { broker_id: node.0 }).await?;
        match response.error_code {
            ErrorCode::BROKER_ID_NOT_REGISTERED => Ok(()),
            code => Ok(Refusal::check(code, response.error_message)?),
        }
    }
}
