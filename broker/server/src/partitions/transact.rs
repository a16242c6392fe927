//! Lets a transaction begin in a partition only with its coordinator's word, so that a marker is sure to follow.

use std::collections::btree_map::Entry;
use std::sync::Arc;

use klamm_log::{Log, ProducerReport};
use klamm_types::{LeaderEpoch, Marker, Offset, Permit, Producer};
use klamm_wire::ErrorCode;

use super::leading::Leading;
use super::partition::{Partition, Replica, Role};
use super::produce::Write;
use super::receipt::ProduceError;

/// The last transaction's marker often outdates the first answer. More than a few mean a stale coordinator.
pub const MAX_VERIFICATIONS: u8 = 4;

/// What a client says about the transaction that its records belong to.
#[derive(Debug)]
pub struct Claim {
    /// The transactional id.
    pub id: String,
    /// In version 2 of the protocol a write adds its partition to the transaction. Before that, the client did.
    pub adds: bool,
}

/// What a write has to do with a transaction.
pub(super) enum Part {
    /// A client's records. They wait here while their coordinator is asked.
    Claimed {
        claim: Arc<Claim>,
        permit: Option<Permit>,
        verifications: u8,
    },
    /// A group coordinator's records. They must keep their place among its other writes, so it has asked beforehand.
    Verified(Option<Permit>),
    Marker(Marker),
}

/// A question for a producer's coordinator. Its writes wait for [`Inquiry::answer`].
pub struct Inquiry {
    pub partition: Arc<Partition>,
    pub claim: Arc<Claim>,
    pub producer: Producer,
    leader_epoch: LeaderEpoch,
    asked_at: Offset,
}

impl Partition {
    /// Returns the write if it may be appended now.
    pub(super) fn vet(self: &Arc<Self>, leading: &mut Leading, log: &Log, mut write: Write) -> Option<Write> {
        let outdated = ProduceError::Unverified(ErrorCode::CONCURRENT_TRANSACTIONS);
        let refusal = match (write.part.as_deref_mut(), write.batch.transaction()) {
            (Some(Part::Marker(marker)), _) => log.check_marker(*marker).err().map(ProduceError::from),
            (Some(Part::Verified(permit)), Some(producer)) => (!log.admits(producer, *permit)).then_some(outdated),
            (Some(Part::Claimed { claim, permit, verifications }), Some(producer)) => {
                match leading.held.entry(producer) {
                    Entry::Occupied(mut ahead) => {
                        ahead.get_mut().push(write);
                        return None;
                    }
                    Entry::Vacant(_) if log.admits(producer, *permit) => None,
                    Entry::Vacant(_) if *verifications >= MAX_VERIFICATIONS => Some(outdated),
                    Entry::Vacant(place) => {
                        *verifications += 1;
                        let (partition, claim) = (self.clone(), claim.clone());
                        let (leader_epoch, asked_at) = (leading.rules.epoch(), log.end_offset());
                        self.shared.inquiries.push(Inquiry { partition, claim, producer, leader_epoch, asked_at });
                        place.insert(vec![write]);
                        return None;
                    }
                }
            }
            _ => None,
        };
        let Some(refusal) = refusal else { return Some(write) };
        write.refuse(refusal);
        None
    }

    /// What a permit for `producer` has to be asked at, if it needs one. `None` unless this node leads in `epoch`.
    pub fn before_verifying(&self, producer: Producer, epoch: LeaderEpoch) -> Option<Option<Offset>> {
        self.with(|replica| {
            leading_in(replica, epoch)?;
            Some((!replica.log.admits(producer, None)).then(|| replica.log.end_offset()))
        })?
    }

    /// `None` if the log is not at hand.
    pub fn producers(&self) -> Option<Vec<ProducerReport>> {
        self.with(|replica| replica.log.producers().collect())
    }
}

impl Inquiry {
    /// Takes the epoch of a coordinator that has the partition in the transaction, or its refusal.
    pub fn answer(self, answer: Result<LeaderEpoch, ErrorCode>) {
        let Inquiry { partition, producer, leader_epoch, asked_at, .. } = self;
        let appended = partition.with(|replica| {
            let mut writes = leading_in(replica, leader_epoch)?.held.remove(&producer)?;
            let coordinator = match answer {
                Ok(coordinator) => coordinator,
                Err(code) => {
                    writes.into_iter().for_each(|write| write.refuse(ProduceError::Unverified(code)));
                    return None;
                }
            };
            for write in &mut writes {
                if let Some(Part::Claimed { permit, .. }) = write.part.as_deref_mut() {
                    *permit = Some(Permit { asked_at, coordinator });
                }
            }
            partition.append(replica, writes).err()
        });
        if let Some(error) = appended.flatten() {
            partition.report(&error);
        }
    }
}

fn leading_in(replica: &mut Replica, epoch: LeaderEpoch) -> Option<&mut Leading> {
    match &mut replica.role {
        Role::Leading(leading) if leading.rules.epoch() == epoch => Some(leading),
        _ => None,
    }
}
