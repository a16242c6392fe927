//! How a rebalance starts, how its joining ends, and what the timeouts do.

use std::time::{Duration, Instant};

use klamm_wire::ErrorCode;

use super::member::Member;
use super::{Classic, Purpose, State, Step};
use crate::{Notice, Reply};

/// Keeps a group whose members chose a tiny rebalance timeout from waking without pause.
const MIN_EXTENSION: Duration = Duration::from_secs(1);

impl Classic {
    pub fn next_deadline(&self) -> Option<Instant> {
        let sessions = self.members.values().filter_map(Member::deadline);
        sessions.chain(self.invited.values().copied()).chain(self.phase_deadline()).min()
    }

    pub fn expire(&mut self, step: &mut Step<'_>) {
        let now = step.now.instant;
        self.invited.retain(|_, lapses| *lapses > now);
        match self.evict(step, |member| member.deadline().is_some_and(|at| at <= now)) {
            Some(id) => self.rebalance(step, format!("the session of {id} timed out")),
            None => self.finish_joining_if_ready(step),
        }
        if self.phase_deadline().is_none_or(|at| at > now) {
            return;
        }
        match self.state {
            State::Gathering { limit, has_grown: true, .. } if now < limit => {
                let until = step.after(step.settings.initial_rebalance_delay).min(limit);
                self.state = State::Gathering { until, limit, has_grown: false };
            }
            State::Gathering { .. } | State::Joining { .. } => self.finish_joining(step),
            State::Assigning { .. } | State::Storing { .. } | State::Stable { .. } => {
                if let State::Storing { sync_by } | State::Stable { sync_by } = &mut self.state {
                    *sync_by = None;
                }
                if let Some(id) = self.evict(step, |member| member.owes_sync) {
                    self.rebalance(step, format!("{id} did not sync within the rebalance timeout"));
                }
            }
            State::Empty { .. } => {}
        }
    }

    /// Shrinks a stored group to a limit that was lowered since.
    pub fn enforce_size(&mut self, step: &mut Step<'_>) {
        if self.members.len() > step.settings.max_group_size {
            self.rebalance(step, "it has more members than group.max.size allows".to_owned());
        }
    }

    /// Has all members join again, unless they are at it already.
    pub fn rebalance(&mut self, step: &mut Step<'_>, reason: String) {
        if !self.is_joining() {
            step.notice(Notice::Rebalancing { reason });
            self.fail_syncs(step, ErrorCode::REBALANCE_IN_PROGRESS);
            let limit = step.after(self.rebalance_timeout());
            let delay = step.settings.initial_rebalance_delay;
            self.state = if self.is_empty() && !delay.is_zero() {
                State::Gathering { until: step.after(delay), limit, has_grown: false }
            } else {
                State::Joining { until: limit }
            };
        }
        self.finish_joining_if_ready(step);
    }

    pub(super) fn finish_joining_if_ready(&mut self, step: &mut Step<'_>) {
        let is_ready = match self.state {
            State::Joining { .. } => {
                self.invited.is_empty() && self.members.values().all(|member| member.join.is_some())
            }
            State::Gathering { .. } => self.members.is_empty(),
            _ => false,
        };
        if is_ready {
            self.finish_joining(step);
        }
    }

    /// Starts the next generation. A static member that is late keeps its place for as long as its session lasts.
    fn finish_joining(&mut self, step: &mut Step<'_>) {
        self.evict(step, |member| member.join.is_none() && member.instance.is_none());
        let has_joined = |id: &&String| self.members.get(*id).is_some_and(|member| member.join.is_some());
        let leader = self.leader.iter().chain(self.members.keys()).find(has_joined).cloned();
        if leader.is_none() && !self.members.is_empty() {
            self.state = State::Joining { until: step.after(self.rebalance_timeout().max(MIN_EXTENSION)) };
            return;
        }
        self.leader = leader;
        // Negative generations mean "not a member" on the wire.
        self.generation = self.generation.checked_add(1).unwrap_or(1);
        self.protocol = self.elect_protocol();
        if self.members.is_empty() {
            self.state = State::Empty { since: Some(step.now.wall) };
            step.store = Some(Purpose::Emptied);
            return;
        }
        self.state = State::Assigning { sync_by: step.after(self.rebalance_timeout()) };
        let mut waiting = Vec::new();
        for (id, member) in &mut self.members {
            member.assignment = Vec::new();
            member.owes_sync = true;
            member.is_new = false;
            if let Some(ticket) = member.join.take() {
                member.renew_session(step.now.instant);
                waiting.push((ticket, id.clone()));
            }
        }
        for (ticket, id) in waiting {
            step.reply(ticket, Reply::Join(self.joined(&id)));
        }
    }

    /// Removes the members that match, and names one of them.
    fn evict(&mut self, step: &mut Step<'_>, matches: impl Fn(&Member) -> bool) -> Option<String> {
        let mut ids: Vec<String> =
            self.members.iter().filter(|(_, member)| matches(member)).map(|(id, _)| id.clone()).collect();
        for id in &ids {
            self.remove(step, id, ErrorCode::UNKNOWN_MEMBER_ID);
        }
        ids.pop()
    }

    fn phase_deadline(&self) -> Option<Instant> {
        match self.state {
            State::Empty { .. } => None,
            State::Gathering { until, .. } | State::Joining { until } => Some(until),
            State::Assigning { sync_by } => Some(sync_by),
            State::Storing { sync_by } | State::Stable { sync_by } => sync_by,
        }
    }

    fn rebalance_timeout(&self) -> Duration {
        self.members.values().map(|member| member.rebalance_timeout).max().unwrap_or_default()
    }
}
