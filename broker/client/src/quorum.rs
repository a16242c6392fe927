//! The metadata quorum and its voters.

use klamm_types::{DirId, NodeId};
use klamm_wire::messages::add_raft_voter::AddRaftVoterRequest;
use klamm_wire::messages::describe_quorum::{DescribeQuorumRequest, PartitionData, ReplicaState, TopicData};
use klamm_wire::messages::remove_raft_voter::RemoveRaftVoterRequest;

use crate::{Admin, Error, Refusal};

const METADATA_LOG: &str = "__cluster_metadata";
/// The first version of DescribeQuorum that has directory ids.
const WITH_DIRECTORIES: i16 = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quorum {
    pub leader: NodeId,
    /// Voters and observers.
    pub members: Vec<QuorumMember>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QuorumMember {
    pub id: NodeId,
    pub dir: DirId,
    pub is_voter: bool,
    /// How long ago it last had all of the leader's log, if it ever did.
    pub lag_ms: Option<u64>,
}

impl Admin {
    /// Once this returns, the node that was asked shows every change that was committed before.
    pub async fn describe_quorum(&mut self) -> Result<Quorum, Error> {
        let log = TopicData { topic_name: METADATA_LOG.to_owned(), partitions: vec![PartitionData::default()] };
        let response = self.send_at_least(WITH_DIRECTORIES, DescribeQuorumRequest { topics: vec![log] }).await?;
        Refusal::check(response.error_code, response.error_message)?;
        let log = response.topics.into_iter().flat_map(|topic| topic.partitions).next();
        let log = log.ok_or_else(|| self.bad_answer::<DescribeQuorumRequest>("it describes no log".to_owned()))?;
        Refusal::check(log.error_code, log.error_message)?;
        // The leader is always caught up, so its time is the present on the clock that gave the others.
        let now = log.current_voters.iter().map(|voter| voter.last_caught_up_timestamp).max().unwrap_or_default();
        let member = |state: &ReplicaState, is_voter| QuorumMember {
            id: NodeId(state.replica_id),
            dir: DirId(state.replica_directory_id),
            is_voter,
            lag_ms: (state.last_caught_up_timestamp >= 0).then(|| now.abs_diff(state.last_caught_up_timestamp)),
        };
        let voters = log.current_voters.iter().map(|state| member(state, true));
        let members = voters.chain(log.observers.iter().map(|state| member(state, false))).collect();
        Ok(Quorum { leader: NodeId(log.leader_id), members })
    }

    /// Returns once the node votes. It must be a controller that has caught up as an observer.
    pub async fn add_voter(&mut self, node: NodeId, dir: DirId) -> Result<(), Error> {
        let request = AddRaftVoterRequest {
            cluster_id: None,
            timeout_ms: self.node_timeout_ms(),
            voter_id: node.0,
            voter_directory_id: dir.0,
            ..Default::default()
        };
        let response = self.send(request).await?;
        Ok(Refusal::check(response.error_code, response.error_message)?)
    }

    /// Returns once the node no longer votes. It is refused if the others would have no working majority.
    pub async fn remove_voter(&mut self, node: NodeId, dir: DirId) -> Result<(), Error> {
        let request = RemoveRaftVoterRequest { cluster_id: None, voter_id: node.0, voter_directory_id: dir.0 };
        let response = self.send(request).await?;
        Ok(Refusal::check(response.error_code, response.error_message)?)
    }
}
