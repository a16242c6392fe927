//! The settings of the transaction coordinator.

use std::time::Duration;

use super::ConfigError;
use super::values::Values;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TransactionSettings {
    /// This and the next three are for `__transaction_state`, when it is created.
    pub partitions: i32,
    pub replication_factor: Option<i16>,
    pub min_isr: Option<i32>,
    pub segment_bytes: i32,
    pub max_timeout: Duration,
    pub id_expiry: Duration,
}

pub(super) fn read(values: Values) -> Result<TransactionSettings, ConfigError> {
    Ok(TransactionSettings {
        partitions: values.number("transaction.state.log.num.partitions")?,
        replication_factor: values.given_number("transaction.state.log.replication.factor")?,
        min_isr: values.given_number("transaction.state.log.min.isr")?,
        segment_bytes: values.number("transaction.state.log.segment.bytes")?,
        max_timeout: Duration::from_millis(values.number("transaction.max.timeout.ms")?),
        id_expiry: Duration::from_millis(values.number("transactional.id.expiration.ms")?),
    })
}
