//! What an administrator asks for. Each request goes to one node, once.

use klamm_wire::ErrorCode;
use klamm_wire::messages::add_raft_voter::AddRaftVoterRequest;
use klamm_wire::messages::alter_partition_reassignments::{
    AlterPartitionReassignmentsRequest, ReassignablePartition, ReassignableTopic,
};
use klamm_wire::messages::create_topics::{
    CreatableReplicaAssignment, CreatableTopic, CreatableTopicConfig, CreateTopicsRequest,
};
use klamm_wire::messages::delete_topics::DeleteTopicsRequest;
use klamm_wire::messages::describe_quorum::{DescribeQuorumRequest, PartitionData, TopicData};
use klamm_wire::messages::elect_leaders::{ElectLeadersRequest, TopicPartitions};
use klamm_wire::messages::incremental_alter_configs::{
    AlterConfigsResource, AlterableConfig, IncrementalAlterConfigsRequest,
};
use klamm_wire::messages::remove_raft_voter::RemoveRaftVoterRequest;

use super::{Client, Outcome, checked};
use crate::cluster::Topic;
use crate::world::MachineId;

const TIMEOUT_MS: i32 = 2_000;
const TOPIC_RESOURCE: i8 = 2;
const BROKER_RESOURCE: i8 = 4;

fn ids(nodes: &[MachineId]) -> Vec<i32> {
    nodes.iter().map(|&node| node as i32).collect()
}

impl Client {
    pub async fn create_topic(&mut self, via: MachineId, topic: &Topic) -> Outcome {
        let config = |(name, value): (&str, String)| CreatableTopicConfig { name: name.into(), value: Some(value) };
        let topics = vec![CreatableTopic {
            name: topic.name.into(),
            num_partitions: -1,
            replication_factor: -1,
            assignments: vec![CreatableReplicaAssignment { partition_index: 0, broker_ids: ids(&topic.replicas) }],
            configs: topic.configs().into_iter().map(config).collect(),
        }];
        let request = CreateTopicsRequest { topics, timeout_ms: TIMEOUT_MS, validate_only: false };
        checked(self.call(via, 7, request).await?.topics[0].error_code)
    }

    pub async fn delete_topic(&mut self, via: MachineId, topic: &str) -> Outcome {
        let request = DeleteTopicsRequest { topic_names: vec![topic.into()], timeout_ms: TIMEOUT_MS, topics: vec![] };
        checked(self.call(via, 5, request).await?.responses[0].error_code)
    }

    /// With no replicas, cancels the move.
    pub async fn reassign(&mut self, via: MachineId, topic: &str, replicas: Option<&[MachineId]>) -> Outcome {
        let partitions = vec![ReassignablePartition { partition_index: 0, replicas: replicas.map(ids) }];
        let topics = vec![ReassignableTopic { name: topic.into(), partitions }];
        let request = AlterPartitionReassignmentsRequest { timeout_ms: TIMEOUT_MS, topics, ..Default::default() };
        let response = self.call(via, 1, request).await?;
        checked(response.error_code)?;
        checked(response.responses[0].partitions[0].error_code)
    }

    pub async fn elect_preferred(&mut self, via: MachineId, topic: &str) -> Outcome {
        self.elect(via, topic, 0).await
    }

    pub async fn elect_uncleanly(&mut self, via: MachineId, topic: &'static str) -> Outcome {
        self.cluster.promise().waive(&self.cluster, topic);
        self.elect(via, topic, 1).await
    }

    async fn elect(&mut self, via: MachineId, topic: &str, election_type: i8) -> Outcome {
        let topic_partitions = Some(vec![TopicPartitions { topic: topic.into(), partitions: vec![0] }]);
        let request = ElectLeadersRequest { election_type, topic_partitions, timeout_ms: TIMEOUT_MS };
        let response = self.call(via, 2, request).await?;
        checked(response.error_code)?;
        checked(response.replica_election_results[0].partition_result[0].error_code)
    }

    /// Limits what every leader sends to its throttled followers. `None` lifts the limit.
    pub async fn throttle(&mut self, via: MachineId, bytes_per_second: Option<u64>) -> Outcome {
        self.configure(via, None, "leader.replication.throttled.rate", bytes_per_second).await
    }

    /// Sets or removes a setting of a topic, or else of all brokers.
    pub async fn configure(&mut self, via: MachineId, topic: Option<&str>, name: &str, value: Option<u64>) -> Outcome {
        let configs = vec![AlterableConfig {
            name: name.into(),
            config_operation: value.is_none().into(),
            value: value.map(|value| value.to_string()),
        }];
        let resource_type = if topic.is_some() { TOPIC_RESOURCE } else { BROKER_RESOURCE };
        let resource = AlterConfigsResource { resource_type, resource_name: topic.unwrap_or("").into(), configs };
        let request = IncrementalAlterConfigsRequest { resources: vec![resource], validate_only: false };
        checked(self.call(via, 1, request).await?.responses[0].error_code)
    }

    /// Takes a voter's seat, or gives an observer one.
    pub async fn toggle_voter(&mut self, via: MachineId, node: MachineId) -> Outcome {
        let partitions = vec![PartitionData { partition_index: 0 }];
        let topics = vec![TopicData { topic_name: "__cluster_metadata".into(), partitions }];
        let response = self.call(via, 2, DescribeQuorumRequest { topics }).await?;
        checked(response.error_code)?;
        let (quorum, voter_id) = (&response.topics[0].partitions[0], node as i32);
        let mut members = quorum.current_voters.iter().chain(&quorum.observers);
        let member = members.find(|member| member.replica_id == voter_id).ok_or(ErrorCode::VOTER_NOT_FOUND)?;
        let (cluster_id, voter_directory_id) = (None, member.replica_directory_id);
        if quorum.current_voters.contains(member) {
            let request = RemoveRaftVoterRequest { cluster_id, voter_id, voter_directory_id };
            checked(self.call(via, 0, request).await?.error_code)
        } else {
            let timeout_ms = TIMEOUT_MS;
            let request =
                AddRaftVoterRequest { cluster_id, timeout_ms, voter_id, voter_directory_id, ..Default::default() };
            checked(self.call(via, 0, request).await?.error_code)
        }
    }
}
