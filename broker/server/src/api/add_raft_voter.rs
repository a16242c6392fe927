use std::time::Duration;

use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_types::{DirId, NodeId, Uuid};
use klamm_wire::ErrorCode;
use klamm_wire::messages::add_raft_voter::{AddRaftVoterRequest, AddRaftVoterResponse};

use super::Call;
use crate::control::SeatRefusalKind;

/// The request's listeners are not needed: a controller has told the quorum its address before it can be added.
pub async fn handle(call: Call, request: AddRaftVoterRequest) -> AddRaftVoterResponse {
    let voter = (NodeId(request.voter_id), DirId(request.voter_directory_id));
    let patience = Duration::from_millis(request.timeout_ms.max(0) as u64);
    let (error_code, error_message) = set_voter(&call, request.cluster_id, voter, true, patience).await;
    AddRaftVoterResponse { error_code, error_message, ..Default::default() }
}

pub(super) async fn set_voter(
    call: &Call,
    cluster_id: Option<String>,
    (node, dir): (NodeId, DirId),
    votes: bool,
    patience: Duration,
) -> (ErrorCode, Option<String>) {
    if let Err(failure) = call.require(Alter, Resource::Cluster) {
        return (failure.code, Some(failure.message));
    }
    if let Some((asked, own)) = cluster_id.as_deref().zip(call.node.image().cluster_id())
        && asked != own
    {
        return (ErrorCode::INCONSISTENT_CLUSTER_ID, Some(format!("This is cluster {own}, not {asked}.")));
    }
    if node.0 < 0 || dir.0 == Uuid::ZERO {
        return (ErrorCode::INVALID_REQUEST, Some("A voter is named by its node id and its directory id.".to_owned()));
    }
    match call.node.control.set_voter(node, dir, votes, patience).await {
        Ok(Ok(())) => (ErrorCode::NONE, None),
        Ok(Err(refusal)) => {
            let code = match refusal.kind() {
                SeatRefusalKind::AlreadyVoter => ErrorCode::DUPLICATE_VOTER,
                SeatRefusalKind::NotVoter => ErrorCode::VOTER_NOT_FOUND,
                SeatRefusalKind::Unsafe => ErrorCode::INVALID_REQUEST,
            };
            (code, Some(refusal.message))
        }
        Err(error) => (ErrorCode::REQUEST_TIMED_OUT, Some(error.to_string())),
    }
}
