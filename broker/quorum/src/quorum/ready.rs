//! raft-rs' persistence contract: what is written, what waits for the write, and what is applied.

use std::collections::VecDeque;
use std::mem;
use std::time::Instant;

use bytes::Bytes;
use raft::eraftpb::{self, ConfChange, ConfChangeType, MessageType};

use super::{Fault, Output, Quorum};
use crate::log_file::Write;
use crate::membership::{Membership, RaftId};
use crate::record::{Entry, Record, Snapshot};
use crate::store::Store;
use crate::{Machine, Malformed, message};

/// While a disk is stuck the oldest waiting messages are dropped, which Raft tolerates.
const MAX_HELD: usize = 1024;
/// Counted for each entry on top of its data, so that tiny ones also lead to a snapshot.
const ENTRY_COST: usize = 128;

/// raft-rs' readies that share one write.
#[derive(Default)]
struct Batch {
    last_ready: u64,
    /// Messages that speak of this write, and so must not leave before it is durable.
    held: VecDeque<(RaftId, Bytes)>,
}

impl Batch {
    fn add(&mut self, ready: u64, messages: Vec<(RaftId, Bytes)>) {
        self.last_ready = ready;
        self.held.extend(messages);
        self.held.drain(..self.held.len().saturating_sub(MAX_HELD));
    }
}

#[derive(Default)]
pub(super) struct Writes {
    /// With the owner since the given time.
    running: Option<(Batch, Instant)>,
    /// Waiting for `running` to end.
    queued: Option<Batch>,
    released: Vec<(RaftId, Bytes)>,
    /// The last index at which the log and all writes handed out agree.
    agreed: u64,
    is_snapshot_unwritten: bool,
    /// The term and commit index in the last write handed out.
    term: u64,
    commit: u64,
    commit_due: Option<Instant>,
    durable_term: u64,
    growth: usize,
    pub snapshot_size: usize,
    last_snapshot: u64,
}

impl Writes {
    pub fn new(store: &Store) -> Writes {
        let state = &store.initial.0;
        Writes {
            agreed: store.entries.last().map_or(state.commit, |entry| entry.index),
            term: state.term,
            commit: state.commit,
            durable_term: state.term,
            ..Writes::default()
        }
    }

    pub fn started(&self) -> Option<Instant> {
        self.running.as_ref().map(|(_, since)| *since)
    }
}

impl Quorum {
    /// Call this when the last [`Write`] is durable.
    pub fn written(&mut self) {
        let (batch, _) = self.writes.running.take().expect("a write was handed out");
        self.writes.durable_term = self.writes.term;
        self.writes.released.extend(batch.held);
        self.raw.on_persist_ready(batch.last_ready);
        self.report_applied();
    }

    pub(super) fn drain(&mut self, machine: &mut impl Machine, now: Instant, output: &mut Output) -> Result<(), Fault> {
        output.messages.append(&mut self.writes.released);
        while self.raw.has_ready() {
            let mut ready = self.raw.ready();
            let (number, must_sync) = (ready.number(), ready.must_sync());
            if !ready.snapshot().is_empty() {
                let index = ready.snapshot().get_metadata().index;
                self.install(ready.snapshot(), machine).map_err(|reason| Fault::Unreadable { index, reason })?;
            }
            for entry in ready.entries() {
                self.writes.agreed = self.writes.agreed.min(entry.index - 1);
                self.raw.mut_store().append(entry.into());
            }

            // A sole voter leads as soon as it has voted for itself. Were its entries to leave before that vote is
            // durable, it could restart, win the same term again, and send different ones.
            let may_lead = self.writes.durable_term == self.term();
            let early = ready.take_messages().into_iter().map(|message| (message, may_lead));
            // An answer to a heartbeat promises nothing, and a slow disk must not look like a dead follower.
            let late = ready.take_persisted_messages().into_iter().map(|message| {
                let is_free = message.msg_type == MessageType::MsgHeartbeatResponse;
                (message, is_free)
            });
            let mut held = Vec::new();
            for (message, is_free) in early.chain(late) {
                let encoded = self.encode(&message, machine, now);
                if is_free { &mut output.messages } else { &mut held }.push(encoded);
            }

            let tokens = ready.take_read_states().into_iter().filter_map(|read| read.request_ctx.try_into().ok());
            output.confirmed.extend(tokens.map(u64::from_be_bytes));
            let committed = ready.take_committed_entries();
            self.raw.advance_append_async(ready);
            if must_sync || self.writes.queued.is_some() {
                self.writes.queued.get_or_insert_default().add(number, held);
            } else if let Some((running, _)) = &mut self.writes.running {
                running.add(number, held);
            } else {
                output.messages.append(&mut held);
                self.raw.on_persist_ready(number);
            }

            for entry in committed.iter().map(Entry::from) {
                let index = entry.index;
                self.apply(entry, machine).map_err(|reason| Fault::Unreadable { index, reason })?;
            }
            self.report_applied();
        }
        Ok(())
    }

    pub(super) fn next_write(&mut self, machine: &impl Machine, now: Instant) -> Option<Write> {
        let state = self.raw.raft.hard_state();
        let writes = &mut self.writes;
        // Raft does not need the commit index stored, so it waits a tick for another write to ride on. Stored, it
        // lets a stopped node be inspected, and tells damage to the record before it from a torn write.
        let is_commit_due = state.commit > writes.commit
            && (self.is_stopping || *writes.commit_due.get_or_insert(now + self.timers.tick) <= now);
        if writes.running.is_some() || (writes.queued.is_none() && !is_commit_due) {
            return None;
        }
        writes.running = Some((writes.queued.take().unwrap_or_default(), now));
        (writes.term, writes.commit, writes.commit_due) = (state.term, state.commit, None);
        let agreed = mem::replace(&mut writes.agreed, self.raw.store().last());
        let is_snapshot_unwritten = mem::take(&mut writes.is_snapshot_unwritten);
        let has_grown = writes.growth > self.settings.snapshot_after.max(writes.snapshot_size);

        let applied = self.applied_index();
        let record = |snapshot, after| {
            let entries = self.raw.store().after(after).to_vec();
            let leader = self.raw.raft.leader_id;
            Record { snapshot, entries, term: state.term, vote: state.vote, commit: state.commit, leader }
        };
        if !is_snapshot_unwritten && !has_grown {
            return Some(Write { record: record(None, agreed), compacted: None });
        }
        let snapshot = self.snapshot(machine);
        let size = snapshot.machine.len();
        let compacted = record(Some(snapshot), applied);
        let record = if is_snapshot_unwritten { compacted.clone() } else { record(None, agreed) };
        (self.writes.growth, self.writes.snapshot_size) = (0, size);
        // Entries since the snapshot before this one stay in memory, for followers that are only a little behind.
        let previous = mem::replace(&mut self.writes.last_snapshot, applied);
        self.raw.mut_store().forget_through(previous);
        Some(Write { record, compacted: Some(compacted) })
    }

    fn snapshot(&self, machine: &impl Machine) -> Snapshot {
        let membership = self.membership.as_ref().expect("a log starts with a membership").encode();
        Snapshot { index: self.applied_index(), term: self.applied_term(), membership, machine: machine.snapshot() }
    }

    fn encode(&mut self, message: &eraftpb::Message, machine: &impl Machine, now: Instant) -> (RaftId, Bytes) {
        let to = RaftId(message.to);
        let snapshot = (message.msg_type == MessageType::MsgSnapshot).then(|| {
            self.peers.entry(to).or_default().snapshot_sent = Some(now);
            self.snapshot(machine)
        });
        let branch = self.membership.as_ref().map_or(0, |known| known.lineage.branch);
        (to, message::encode(message, branch, snapshot))
    }

    fn install(&mut self, wrapped: &eraftpb::Snapshot, machine: &mut impl Machine) -> Result<(), Malformed> {
        let Snapshot { index, term, membership, machine: state } = message::unwrap_snapshot(wrapped)?;
        self.membership = Some(Membership::decode(&membership)?);
        machine.restore(index, state)?;
        *self.raw.mut_store() = Store { base: (index, term), applied: index, ..Store::default() };
        (self.writes.agreed, self.writes.is_snapshot_unwritten) = (index, true);
        Ok(())
    }

    fn apply(&mut self, entry: Entry, machine: &mut impl Machine) -> Result<(), Malformed> {
        self.raw.mut_store().applied = entry.index;
        self.writes.growth += entry.data.len() + ENTRY_COST;
        if entry.is_membership {
            self.change_membership(Membership::decode(&entry.data)?)
        } else if entry.data.is_empty() {
            Ok(())
        } else {
            machine.apply(entry.index, entry.data)
        }
    }

    fn change_membership(&mut self, next: Membership) -> Result<(), Malformed> {
        let old = self.membership.take().ok_or_else(|| Malformed::new("the log does not start with a snapshot"))?;
        let role = |known: &Membership, id| known.member(id).map(|member| member.is_voter);
        let dropped = old.members.values().filter(|member| next.member(member.identity.id).is_none());
        for identity in next.members.values().chain(dropped).map(|member| member.identity) {
            let (change_type, what) = match role(&next, identity.id) {
                same if same == role(&old, identity.id) => continue,
                Some(true) => (ConfChangeType::AddNode, "a voter"),
                Some(false) => (ConfChangeType::AddLearnerNode, "an observer"),
                None => (ConfChangeType::RemoveNode, "no member"),
            };
            let change = ConfChange { change_type, node_id: identity.id.0, ..ConfChange::default() };
            self.raw.apply_conf_change(&change).map_err(Malformed::new)?;
            if self.has_met_leader || self.is_leader() {
                tracing::info!("node {} with directory {} is now {what}", identity.node, identity.dir);
            }
        }
        if self.is_leader() && !next.is_voter(self.identity.id) {
            // raft-rs would lead on without a vote.
            self.raw.raft.become_follower(self.term(), raft::INVALID_ID);
        }
        self.membership = Some(next);
        Ok(())
    }

    /// A snapshot is applied at once, but raft-rs must not hear of that before it is durable.
    fn report_applied(&mut self) {
        let applied = self.applied_index();
        if applied <= self.raw.raft.raft_log.persisted {
            self.raw.advance_apply_to(applied);
        }
    }
}
