use std::time::Duration;

use klamm_types::NodeId;
use klamm_wire::ErrorCode;
use klamm_wire::messages::check_stop::{CheckStopRequest, CheckStopResponse};

use super::Call;
use crate::control::StopReport;

const PATIENCE: Duration = Duration::from_secs(3);

pub async fn handle(call: Call, request: CheckStopRequest) -> CheckStopResponse {
    match call.node.control.check_stop(NodeId(request.node_id), PATIENCE).await {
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
