//! A machine in memory, with the requests that wait for it.

use std::collections::BTreeMap;
use std::time::Instant;

use klamm_coordinator::{Entry, Ticket};
use tokio::sync::oneshot;

use super::memory::Account;
use super::{Machine, Refusals, Work};

pub struct Loaded<M: Machine> {
    pub machine: M,
    pub account: Account,
    waiting: BTreeMap<Ticket, oneshot::Sender<M::Reply>>,
    last_ticket: Ticket,
    /// When the timer will next look at the machine.
    wake_at: Option<Instant>,
    is_writing: bool,
}

impl<M: Machine> Loaded<M> {
    pub fn new(machine: M, mut account: Account) -> Loaded<M> {
        account.declare(machine.used());
        Loaded { machine, account, waiting: BTreeMap::new(), last_ticket: Ticket(0), wake_at: None, is_writing: true }
    }

    pub fn new_ticket(&mut self) -> (Ticket, oneshot::Receiver<M::Reply>) {
        let (sender, receiver) = oneshot::channel();
        self.last_ticket.0 += 1;
        self.waiting.insert(self.last_ticket, sender);
        (self.last_ticket, receiver)
    }

    /// From now on writes are dropped, and time out. One that followed the barrier would be missed by the next load.
    pub fn stop_writing(&mut self) {
        self.is_writing = false;
    }

    /// Sends the machine's replies, and returns what is to be written and done.
    pub fn deliver(&mut self, refusals: &Refusals) -> (Vec<Entry>, Vec<M::Errand>) {
        self.account.declare(self.machine.used());
        let Work { replies, writes, errands } = self.machine.drain_work(refusals);
        for (ticket, reply) in replies {
            // The client may have gone.
            let _ = self.waiting.remove(&ticket).expect("a ticket gets one reply").send(reply);
        }
        (if self.is_writing { writes } else { Vec::new() }, errands)
    }

    pub fn plan_wake(&mut self) -> Option<Instant> {
        self.wake_at = self.machine.wake_at();
        self.wake_at
    }

    pub fn must_wake_earlier(&self) -> bool {
        self.machine.wake_at().is_some_and(|deadline| self.wake_at.is_none_or(|planned| deadline < planned))
    }
}
