use klamm_auth::Operation::IdempotentWrite;
use klamm_auth::Resource;
use klamm_wire::ErrorCode;
use klamm_wire::messages::init_producer_id::{InitProducerIdRequest, InitProducerIdResponse};

use super::Call;

pub async fn handle(call: Call, request: InitProducerIdRequest) -> InitProducerIdResponse {
    let refuse = |error_code| InitProducerIdResponse { error_code, producer_epoch: -1, ..Default::default() };
    if request.transactional_id.is_none()
        && !call.may_write_somewhere()
        && let Err(code) = call.check(IdempotentWrite, Resource::Cluster)
    {
        return refuse(code);
    }
    match request.transactional_id.as_deref() {
        Some("") => return refuse(ErrorCode::INVALID_REQUEST),
        // Not retriable, so that a transactional client fails at once.
        Some(_) => return refuse(ErrorCode::UNSUPPORTED_VERSION),
        None if (request.producer_id == -1) != (request.producer_epoch == -1) => {
            return refuse(ErrorCode::INVALID_REQUEST);
        }
        None => {}
    }
    match call.node.producer_ids.next(&call.node.control).await {
        Some(producer_id) => InitProducerIdResponse { producer_id, producer_epoch: 0, ..Default::default() },
        None => refuse(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS),
    }
}
