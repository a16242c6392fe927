use std::time::Duration;

use klamm_auth::Operation::ClusterAction;
use klamm_auth::Resource;
use klamm_types::NodeId;
use klamm_wire::ErrorCode;
use klamm_wire::messages::check_stop::{CheckStopRequest, CheckStopResponse};

use super::Call;
use crate::control::StopReport;

const PATIENCE: Duration = Duration::from_secs(3);

pub async fn handle(call: Call, request: CheckStopRequest) -> CheckStopResponse {
    if let Err(error_code) = call.check(ClusterAction, Resource::Cluster) {
        return CheckStopResponse { error_code, ..Default::default() };
    }
    let node = (request.node_id >= 0).then_some(NodeId(request.node_id));
    match call.node.control.check_stop(node, PATIENCE).await {
        Ok(StopReport { controller, blockers }) => {
            CheckStopResponse { active_controller_id: controller, blockers, ..Default::default() }
        }
        Err(error) => CheckStopResponse {
            error_code: ErrorCode::REQUEST_TIMED_OUT,
            error_message: Some(error.to_string()),
            ..Default::default()
        },
    }
}
