//! A shard in memory, with the requests that wait for it.

use std::collections::BTreeMap;
use std::time::Instant;

use klamm_coordinator::{Notice, Record, Reply, Shard, Ticket, Work};
use tokio::sync::oneshot;
use tracing::{info, warn};

pub struct Loaded {
    pub shard: Shard,
    waiting: BTreeMap<Ticket, oneshot::Sender<Reply>>,
    last_ticket: Ticket,
    /// When the timer will next look at the shard.
    wake_at: Option<Instant>,
    is_writing: bool,
}

impl Loaded {
    pub fn new(shard: Shard) -> Loaded {
        Loaded { shard, waiting: BTreeMap::new(), last_ticket: Ticket(0), wake_at: None, is_writing: true }
    }

    pub fn new_ticket(&mut self) -> (Ticket, oneshot::Receiver<Reply>) {
        let (sender, receiver) = oneshot::channel();
        self.last_ticket.0 += 1;
        self.waiting.insert(self.last_ticket, sender);
        (self.last_ticket, receiver)
    }

    /// From now on writes are dropped, and time out. One that followed the barrier would be missed by the next load.
    pub fn stop_writing(&mut self) {
        self.is_writing = false;
    }

    /// Sends the shard's replies, logs its notices, and returns what is to be written.
    pub fn deliver(&mut self) -> Vec<Vec<Record>> {
        let Work { replies, writes, notices } = self.shard.take_work();
        for (ticket, reply) in replies {
            // The client may have gone.
            let _ = self.waiting.remove(&ticket).expect("a ticket gets one reply").send(reply);
        }
        for (group, notice) in notices {
            match notice {
                Notice::TooLarge { .. } => warn!(?group, "{notice}"),
                Notice::Rebalancing { .. } | Notice::Stable { .. } => info!(?group, "{notice}"),
            }
        }
        if self.is_writing { writes } else { Vec::new() }
    }

    pub fn plan_wake(&mut self) -> Option<Instant> {
        self.wake_at = self.shard.next_deadline();
        self.wake_at
    }

    pub fn must_wake_earlier(&self) -> bool {
        self.shard.next_deadline().is_some_and(|deadline| self.wake_at.is_none_or(|planned| deadline < planned))
    }
}
