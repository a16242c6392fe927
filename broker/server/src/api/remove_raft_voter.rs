use std::time::Duration;

use klamm_types::{DirId, NodeId};
use klamm_wire::messages::remove_raft_voter::{RemoveRaftVoterRequest, RemoveRaftVoterResponse};

use super::Call;
use super::add_raft_voter::set_voter;

/// The request carries no timeout of its own.
const PATIENCE: Duration = Duration::from_secs(15);

pub async fn handle(call: Call, request: RemoveRaftVoterRequest) -> RemoveRaftVoterResponse {
    let voter = (NodeId(request.voter_id), DirId(request.voter_directory_id));
    let (error_code, error_message) = set_voter(&call, request.cluster_id, voter, false, PATIENCE).await;
    RemoveRaftVoterResponse { error_code, error_message, ..Default::default() }
}
