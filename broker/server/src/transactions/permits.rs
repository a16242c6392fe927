//! Asks a producer's coordinator before a partition lets a transaction begin.

use std::sync::Arc;
use std::time::Duration;

use klamm_coordinator::Commit;
use klamm_types::{LeaderEpoch, PartitionId, Permit, Producer};
use klamm_wire::ErrorCode;
use tokio::time::{sleep, timeout};

use super::Transactions;
use super::message::{Enlist, Matter};
use crate::partitions::{Claim, MAX_VERIFICATIONS};

const FIRST_RETRY: Duration = Duration::from_millis(5);
const SLOWEST_RETRY: Duration = Duration::from_millis(200);
/// After this the producer is told to try again.
const PATIENCE: Duration = Duration::from_secs(5);

impl Transactions {
    pub(super) async fn answer_inquiries(self: Arc<Self>) {
        loop {
            for inquiry in self.context.partitions.inquiries().await {
                let this = self.clone();
                tokio::spawn(async move {
                    let answer = this.enlist(&inquiry.claim, inquiry.producer, inquiry.partition.id).await;
                    inquiry.answer(answer);
                });
            }
        }
    }

    /// Commits offsets as part of a transaction, at the group coordinator on this node.
    ///
    /// A `Commit` repeats its topic's name for each partition, which can be many times the request that the connection
    /// is charged for. It is therefore made only when it is handed over, and not held during a wait.
    pub async fn commit_offsets<'a>(
        &self,
        claim: &Claim,
        producer: Producer,
        group: &str,
        commit: impl Fn() -> Commit<'a>,
    ) -> Result<(), ErrorCode> {
        if group.is_empty() {
            return Err(ErrorCode::INVALID_GROUP_ID);
        }
        let groups = &self.courier.groups;
        for _ in 0..MAX_VERIFICATIONS {
            let seat = groups.seat_of(group)?;
            let partition = self.context.partitions.get(seat.partition);
            let asked_at = partition.and_then(|partition| partition.before_verifying(producer, seat.epoch));
            let permit = match asked_at.ok_or(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)? {
                Some(asked_at) => {
                    Some(Permit { asked_at, coordinator: self.enlist(claim, producer, seat.partition).await? })
                }
                None => None,
            };
            let pending = groups.submit_in(seat, |shard, ticket, now| {
                shard.commit_in_transaction(ticket, commit(), (producer, permit), now)
            });
            match pending.reply().await.code() {
                ErrorCode::NONE => return Ok(()),
                // A marker came in between.
                ErrorCode::CONCURRENT_TRANSACTIONS => {}
                code => return Err(code),
            }
        }
        Err(ErrorCode::COORDINATOR_NOT_AVAILABLE)
    }

    /// The epoch of a coordinator that has the partition in the producer's transaction.
    async fn enlist(
        &self,
        claim: &Claim,
        producer: Producer,
        partition: PartitionId,
    ) -> Result<LeaderEpoch, ErrorCode> {
        if claim.id.is_empty() {
            return Err(ErrorCode::INVALID_REQUEST);
        }
        let persist = async {
            let mut pause = FIRST_RETRY;
            loop {
                match self.ask_coordinator(Enlist::new(claim, producer, partition)).await {
                    Err(
                        ErrorCode::NOT_COORDINATOR
                        | ErrorCode::COORDINATOR_LOAD_IN_PROGRESS
                        | ErrorCode::COORDINATOR_NOT_AVAILABLE
                        | ErrorCode::CONCURRENT_TRANSACTIONS
                        | ErrorCode::NETWORK_EXCEPTION,
                    ) => sleep(pause).await,
                    Err(ErrorCode::PRODUCER_FENCED) => return Err(ErrorCode::INVALID_PRODUCER_EPOCH),
                    answer => return answer,
                }
                pause = SLOWEST_RETRY.min(pause * 2);
            }
        };
        timeout(PATIENCE, persist).await.unwrap_or(Err(ErrorCode::COORDINATOR_NOT_AVAILABLE))
    }

    async fn ask_coordinator(&self, enlist: Enlist) -> Result<LeaderEpoch, ErrorCode> {
        let node = self.coordinators.coordinating_node(&self.context.control.image(), &enlist.transactional_id);
        let answer = match node.ok_or(ErrorCode::COORDINATOR_NOT_AVAILABLE)? {
            node if node == self.context.config.node_id => self.begin(Matter::Enlist(enlist)).await,
            node => self.courier.lines.call(node, Matter::Enlist(enlist)).await,
        };
        if answer.code().is_error() { Err(answer.code()) } else { Ok(LeaderEpoch(answer.coordinator)) }
    }
}
