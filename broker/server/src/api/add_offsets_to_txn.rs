use klamm_auth::Operation::{Read, Write};
use klamm_auth::Resource;
use klamm_coordinator::transactions::Ask;
use klamm_types::Producer;
use klamm_wire::ErrorCode;
use klamm_wire::messages::add_offsets_to_txn::{AddOffsetsToTxnRequest, AddOffsetsToTxnResponse};

use super::Call;
use crate::transactions::fenced_since;

const FIRST_WITH_PRODUCER_FENCED: i16 = 2;

pub async fn handle(call: Call, request: AddOffsetsToTxnRequest) -> AddOffsetsToTxnResponse {
    let code = add(&call, &request).await.err().unwrap_or_default();
    let error_code = fenced_since(FIRST_WITH_PRODUCER_FENCED, call.version, code);
    AddOffsetsToTxnResponse { error_code, ..Default::default() }
}

async fn add(call: &Call, request: &AddOffsetsToTxnRequest) -> Result<Producer, ErrorCode> {
    call.check(Write, Resource::TransactionalId(&request.transactional_id))?;
    call.check(Read, Resource::Group(&request.group_id))?;
    // A client looks for the group's coordinator only after this.
    let groups = &call.node.groups;
    groups.ensure_topic().await.map_err(|_| ErrorCode::COORDINATOR_NOT_AVAILABLE)?;
    let partition = groups.partition_of(&request.group_id).ok_or(ErrorCode::COORDINATOR_NOT_AVAILABLE)?;
    let producer = Producer { id: request.producer_id, epoch: request.producer_epoch };
    call.node.transactions.ask(&request.transactional_id, Ask::Add { producer, partitions: vec![partition] }).await
}
