//! A leader's side of a partition: who waits for the high watermark, and who belongs in the ISR.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use klamm_replica::{Leader, Proposal};
use klamm_types::{LeaderEpoch, Offset, Producer};

use super::errands::Errand;
use super::feeding::Feed;
use super::partition::{Partition, Replica, Role};
use super::produce::Write;
use super::receipt::{ProduceError, Waiter};
use super::trimming::TrimWaiter;

/// Dropping this ends every wait, with the answer that this node does not lead.
pub(super) struct Leading {
    pub rules: Leader,
    pub since: Instant,
    pub feeds: Vec<Feed>,
    pub awaiting_commit: VecDeque<Waiter>,
    pub awaiting_sync: VecDeque<Waiter>,
    /// Transactional writes whose coordinator is being asked, in order.
    pub held: BTreeMap<Producer, Vec<Write>>,
    pub awaiting_trim: Vec<TrimWaiter>,
    /// A write was refused for lack of space since the last tick.
    pub is_full: bool,
}

impl Leading {
    pub fn new(rules: Leader, now: Instant) -> Leading {
        Leading {
            rules,
            since: now,
            feeds: Vec::new(),
            awaiting_commit: VecDeque::new(),
            awaiting_sync: VecDeque::new(),
            held: BTreeMap::new(),
            is_full: false,
            awaiting_trim: Vec::new(),
        }
    }
}

fn release(waiters: &mut VecDeque<Waiter>, upto: Offset) {
    while let Some(waiter) = waiters.pop_front_if(|waiter| waiter.next <= upto) {
        waiter.succeed();
    }
}

impl Partition {
    /// The epoch in which this node leads, if it does.
    pub fn leader_epoch(&self) -> Option<LeaderEpoch> {
        self.peek(|replica| match &replica.role {
            Role::Leading(leading) => Some(leading.rules.epoch()),
            _ => None,
        })?
    }

    /// Acts on whatever may have moved the high watermark. Does nothing unless the replica leads.
    pub(super) fn settle(self: &Arc<Self>, replica: &mut Replica) {
        let stored = replica.stored();
        let Role::Leading(leading) = &mut replica.role else { return };
        leading.rules.stored(stored);
        release(&mut leading.awaiting_sync, stored);
        let high_watermark = leading.rules.high_watermark();
        release(&mut leading.awaiting_commit, high_watermark);
        if !leading.rules.has_enough_in_sync() {
            leading.awaiting_commit.drain(..).for_each(|waiter| waiter.fail(ProduceError::TooFewAfterAppend));
        }
        if high_watermark > replica.high_watermark {
            replica.high_watermark = high_watermark;
            replica.log.note_committed(high_watermark);
        }
        replica.tombstone_floor = leading.rules.tombstone_floor(replica.log.compacted_to());
        replica.announce();
        replica.release_trims();
        self.note_outdated_marks(replica);
    }

    /// Asks the controller for another ISR, if the present one is out of date.
    pub(super) fn review_isr(self: &Arc<Self>, replica: &mut Replica, now: Instant) {
        let Role::Leading(leading) = &mut replica.role else { return };
        let is_active = |node, life| {
            let image = self.shared.control.image();
            // The controller would refuse an offline replica, and each refusal would bring on the next proposal.
            image.partition(self.id).is_some_and(|partition| !partition.offline.contains(&node))
                && image.broker(node).is_some_and(|broker| broker.is_active() && broker.epoch == life)
        };
        if let Some(proposal) = leading.rules.propose(now, self.shared.config.replica_lag_max, is_active) {
            self.shared.errands.push(Errand::ChangeIsr(self.clone(), proposal));
        }
        self.settle(replica);
    }

    pub(super) async fn proposal_failed(&self, proposal: &Proposal) {
        let doubt = |replica: &mut Replica| {
            if let Role::Leading(leading) = &mut replica.role {
                leading.rules.proposal_failed(proposal);
            }
        };
        self.when_at_hand(doubt).await;
    }
}
