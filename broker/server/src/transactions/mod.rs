//! Runs a transaction coordinator for each partition of `__transaction_state` that this node leads, and the traffic
//! between coordinators and the leaders of partitions.

mod desk;
mod lines;
mod machine;
mod markers;
mod message;
mod permits;

use std::sync::Arc;

use klamm_coordinator::transactions::{Ask, Reply, Shard};
use klamm_types::Producer;
use klamm_wire::ErrorCode;

use self::desk::Callers;
use self::lines::Lines;
pub use self::markers::Courier;
use crate::coordinators::{Context, Coordinators};
use crate::groups::Groups;
use crate::net::peer::Dialer;
use crate::producer_ids::ProducerIds;

pub struct Transactions {
    pub coordinators: Coordinators<Shard>,
    pub courier: Arc<Courier>,
    context: Context,
    producer_ids: ProducerIds,
    callers: Callers,
}

impl Transactions {
    pub fn start(context: Context, groups: Arc<Groups>, dialer: Dialer) -> Arc<Transactions> {
        let courier =
            Arc::new(Courier { context: context.clone(), groups, lines: Lines::new(context.clone(), dialer) });
        let transactions = Arc::new(Transactions {
            coordinators: Coordinators::start(context.clone(), courier.clone()),
            courier,
            context,
            producer_ids: ProducerIds::default(),
            callers: Callers::default(),
        });
        tokio::spawn(transactions.clone().answer_inquiries());
        transactions
    }

    pub async fn new_producer_id(&self) -> Result<i64, ErrorCode> {
        self.producer_ids.next(&self.context.control).await.ok_or(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)
    }

    /// Puts a client's request to the coordinator on this node. Returns the life in which its producer goes on.
    pub async fn ask(&self, id: &str, ask: Ask) -> Result<Producer, ErrorCode> {
        if id.is_empty() {
            return Err(ErrorCode::INVALID_REQUEST);
        }
        let mut spare_id = None;
        loop {
            let hand_in = |shard: &mut Shard, ticket, now| shard.ask(ticket, id, ask.clone(), spare_id, now);
            match self.coordinators.submit(id, hand_in).reply().await {
                Reply::Done(producer) => return Ok(producer),
                Reply::Refused(code) => return Err(code),
                Reply::NeedsProducerId => spare_id = Some(self.new_producer_id().await?),
            }
        }
    }
}

/// For the versions of an API from before `first`, which do not know the newer code for a fenced producer.
pub fn fenced_since(first: i16, version: i16, code: ErrorCode) -> ErrorCode {
    if code == ErrorCode::PRODUCER_FENCED && version < first { ErrorCode::INVALID_PRODUCER_EPOCH } else { code }
}
