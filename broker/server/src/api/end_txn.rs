use klamm_auth::Operation::Write;
use klamm_auth::Resource;
use klamm_coordinator::transactions::Ask;
use klamm_types::{Producer, Verdict};
use klamm_wire::messages::end_txn::{EndTxnRequest, EndTxnResponse};

use super::Call;
use crate::transactions::fenced_since;

const FIRST_WITH_PRODUCER_FENCED: i16 = 2;
const FIRST_THAT_BUMPS: i16 = 5;

pub async fn handle(call: Call, request: EndTxnRequest) -> EndTxnResponse {
    let ask = Ask::End {
        producer: Producer { id: request.producer_id, epoch: request.producer_epoch },
        verdict: Verdict::commit_if(request.committed),
        bumps: call.version >= FIRST_THAT_BUMPS,
    };
    let ended = async {
        call.check(Write, Resource::TransactionalId(&request.transactional_id))?;
        call.node.transactions.ask(&request.transactional_id, ask).await
    };
    match ended.await {
        Ok(next) => EndTxnResponse { producer_id: next.id, producer_epoch: next.epoch, ..Default::default() },
        Err(code) => EndTxnResponse {
            error_code: fenced_since(FIRST_WITH_PRODUCER_FENCED, call.version, code),
            ..Default::default()
        },
    }
}
