//! Why one partition's batch was not taken, in the codes that the request's version knows.

use klamm_wire::ErrorCode;
use klamm_wire::messages::produce::{BatchIndexAndErrorMessage, PartitionProduceResponse};

use crate::partitions::ProduceError;

const FIRST_WITH_STORAGE_ERROR: i16 = 4;
const FIRST_WITH_ABORTABLE: i16 = 11;

pub struct Refusal {
    code: ErrorCode,
    message: Option<String>,
    /// The record that is at fault, which lets a client tell it from the innocent ones in its batch.
    culprit: Option<i32>,
}

impl From<ErrorCode> for Refusal {
    fn from(code: ErrorCode) -> Refusal {
        Refusal { code, message: None, culprit: None }
    }
}

impl Refusal {
    pub fn new(code: ErrorCode, message: impl ToString) -> Refusal {
        Refusal { message: Some(message.to_string()), ..code.into() }
    }

    pub fn of(version: i16, error: &ProduceError) -> Refusal {
        let code = match error.code() {
            ErrorCode::KAFKA_STORAGE_ERROR if version < FIRST_WITH_STORAGE_ERROR => ErrorCode::NOT_LEADER_OR_FOLLOWER,
            ErrorCode::TRANSACTION_ABORTABLE if version < FIRST_WITH_ABORTABLE => ErrorCode::INVALID_TXN_STATE,
            // Not every client would retry after these, and all do after this one.
            ErrorCode::CONCURRENT_TRANSACTIONS | ErrorCode::COORDINATOR_NOT_AVAILABLE => ErrorCode::NOT_ENOUGH_REPLICAS,
            code => code,
        };
        let culprit = if let ProduceError::Rejected(rejected) = error { rejected.culprit() } else { None };
        Refusal { culprit, ..Refusal::new(code, error) }
    }

    pub fn put_into(self, answer: &mut PartitionProduceResponse) {
        let blame =
            |batch_index| BatchIndexAndErrorMessage { batch_index, batch_index_error_message: self.message.clone() };
        answer.record_errors.extend(self.culprit.map(blame));
        (answer.error_code, answer.error_message) = (self.code, self.message);
    }
}
