use std::time::Duration;

use klamm_auth::Operation::{IdempotentWrite, Write};
use klamm_auth::Resource;
use klamm_coordinator::transactions::Ask;
use klamm_types::Producer;
use klamm_wire::ErrorCode;
use klamm_wire::messages::init_producer_id::{InitProducerIdRequest, InitProducerIdResponse};

use super::Call;
use crate::transactions::fenced_since;

const FIRST_WITH_PRODUCER_FENCED: i16 = 4;

pub async fn handle(call: Call, request: InitProducerIdRequest) -> InitProducerIdResponse {
    let (Producer { id, epoch }, code) = match init(&call, &request).await {
        Ok(producer) => (producer, ErrorCode::NONE),
        Err(code) => (Producer { id: -1, epoch: -1 }, code),
    };
    let error_code = fenced_since(FIRST_WITH_PRODUCER_FENCED, call.version, code);
    InitProducerIdResponse { error_code, producer_id: id, producer_epoch: epoch, ..Default::default() }
}

async fn init(call: &Call, request: &InitProducerIdRequest) -> Result<Producer, ErrorCode> {
    match &request.transactional_id {
        Some(id) => call.check(Write, Resource::TransactionalId(id))?,
        None if call.may_write_somewhere() => {}
        None => call.check(IdempotentWrite, Resource::Cluster)?,
    }
    let resuming = match (request.producer_id, request.producer_epoch) {
        (-1, -1) => None,
        (-1, _) | (_, -1) => return Err(ErrorCode::INVALID_REQUEST),
        (id, epoch) => Some(Producer { id, epoch }),
    };
    let transactions = &call.node.transactions;
    let Some(id) = &request.transactional_id else {
        return Ok(Producer { id: transactions.new_producer_id().await?, epoch: 0 });
    };
    let timeout = Duration::from_millis(request.transaction_timeout_ms.max(0) as u64);
    if !id.is_empty() && (timeout.is_zero() || timeout > call.node.config.transactions.max_timeout) {
        return Err(ErrorCode::INVALID_TRANSACTION_TIMEOUT);
    }
    transactions.ask(id, Ask::Init { timeout, resuming }).await
}
