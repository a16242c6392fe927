//! Computing the target, and moving one member a step towards it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{replace, take};
use std::sync::Arc;

use klamm_types::PartitionId;

use super::Consumer;
use super::member::{Claims, Due, Member};
use super::weight::{Shapes, planned};
use crate::assign::{Candidate, Problem, Share};
use crate::classic::Step;
use crate::{Assignor, Catalog, Notice, Settings, TopicShape};

impl Consumer {
    /// Brings the target up to date with the members and the topics.
    pub(super) fn plan(&mut self, step: &mut Step<'_>, catalog: &dyn Catalog) {
        if self.planned_for == Some(catalog.edition()) && !self.is_cramped {
            return;
        }
        let is_resubscribed = self.planned_for.is_none();
        if is_resubscribed {
            self.presume_matches(catalog);
        }
        self.planned_for = Some(catalog.edition());
        if !is_resubscribed && self.shapes.iter().all(|(name, known)| catalog.topic(name) == *known) {
            self.is_cramped = false;
            return;
        }
        let shapes = self.shapes_that_fit(step, catalog);
        if replace(&mut self.shapes, shapes) == self.shapes && !is_resubscribed {
            return;
        }
        self.note_change();
        if self.retarget(step.settings) && self.epoch == self.target_epoch {
            let reason = if is_resubscribed { "its subscriptions changed" } else { "its topics changed" };
            step.notice(Notice::Rebalancing { reason: reason.to_owned() });
            self.epoch = self.epoch.saturating_add(1);
        }
        self.target_epoch = self.epoch;
        // These own nothing now, so nobody need wait for their return.
        let away = self.members.iter().filter(|(_, member)| member.is_away).map(|(id, _)| id.clone());
        for id in away.collect::<Vec<_>>() {
            self.reconcile(step, &id, Some(&Share::new()));
        }
    }

    pub(super) fn wanted_shapes(&self, catalog: &dyn Catalog) -> Shapes {
        let names: BTreeSet<&String> = self.subscriptions.iter().flat_map(|topics| topics.iter()).collect();
        names.into_iter().map(|name| (name.clone(), catalog.topic(name))).collect()
    }

    /// Topics can grow without any member asking for it. Without room for that, the group goes on with what it has.
    fn shapes_that_fit(&mut self, step: &mut Step<'_>, catalog: &dyn Catalog) -> Shapes {
        let mut shapes = self.wanted_shapes(catalog);
        let growth = planned(&shapes).saturating_sub(self.partitions_weight());
        self.is_cramped = step.check_room("more partitions", growth).is_err();
        for (name, shape) in shapes.iter_mut().filter(|_| self.is_cramped) {
            let Some(TopicShape { id, partitions }) = shape else { continue };
            let known = self.shapes.get(name).copied().flatten().filter(|known| known.id == *id);
            // A group that has just been loaded knows only what its members hold.
            let last = self.held.range(..PartitionId { topic: *id, index: i32::MAX }).next_back();
            let held = last.filter(|last| last.topic == *id).map_or(0, |last| last.index + 1);
            *partitions = known.map_or(0, |known| known.partitions).max(held).min(*partitions);
        }
        shapes
    }

    /// Until its pattern has been matched, a member is taken to read the topics of the partitions that it has.
    fn presume_matches(&mut self, catalog: &dyn Catalog) {
        let unmatched = self.members.iter().filter(|(_, member)| member.awaits_matching()).map(|(id, member)| {
            let names: BTreeSet<&str> = member.assigned.keys().filter_map(|id| catalog.name_of(id.topic)).collect();
            (id.clone(), names.into_iter().map(str::to_owned).chain(member.topics.iter().cloned()).collect())
        });
        for (id, topics) in unmatched.collect::<Vec<_>>() {
            self.subscribe(&id, topics);
        }
    }

    /// True if any member's target has changed.
    fn retarget(&mut self, settings: &Settings) -> bool {
        let assignor = self.assignor(settings);
        let mut members: Vec<&mut Member> = self.members.values_mut().collect();
        // Static members go first, by their instance ids, which a restart does not change. The others keep their order.
        members.sort_by(|a, b| rank(a).cmp(&rank(b)));
        let (mut subscriptions, mut indexes) = (Vec::new(), BTreeMap::new());
        let candidates = members.iter().map(|member| {
            let subscription = *indexes.entry(Arc::as_ptr(&member.topics)).or_insert_with(|| {
                subscriptions.push(member.topics.iter().filter_map(|name| self.shapes[name]).collect());
                subscriptions.len() - 1
            });
            Candidate { subscription, previous: &member.target }
        });
        let candidates = candidates.collect();
        let shares = assignor.assign(&Problem { subscriptions, members: candidates });
        let mut has_changed = false;
        for (member, share) in members.into_iter().zip(shares) {
            has_changed |= replace(&mut member.target, share) != member.target;
        }
        has_changed
    }

    /// The one that most members ask for, or else the default.
    pub(super) fn assignor(&self, settings: &Settings) -> Assignor {
        let votes = |assignor: &Assignor| {
            self.members.values().filter(|member| member.profile.assignor.as_deref() == Some(assignor.name())).count()
        };
        settings.consumer.assignors.iter().copied().rev().max_by_key(votes).unwrap_or(Assignor::Uniform)
    }

    /// `owned` is what the member says that it has, if it says so.
    pub(super) fn reconcile(&mut self, step: &mut Step<'_>, id: &str, owned: Option<&Share>) {
        let member = self.members.get_mut(id).expect("the member was admitted");
        let still_owns = |claims: &Claims| claims.keys().any(|id| owned.is_none_or(|owned| owned.contains(id)));
        if member.is_settled(self.target_epoch) || still_owns(&member.revoking) {
            return;
        }
        let mut released = take(&mut member.revoking);
        let mut lost: Claims = member.assigned.extract_if(.., |id, _| !member.target.contains(id)).collect();
        let mut is_reassigned = !lost.is_empty();
        let earlier_epoch = member.epoch;
        if still_owns(&lost) {
            member.revoking = lost;
            member.owe(Due::Revocation, step.now.instant);
        } else {
            released.append(&mut lost);
            member.due = None;
            member.epoch = self.target_epoch;
        }
        released.keys().for_each(|partition| _ = self.held.remove(partition));
        if member.revoking.is_empty() {
            for &partition in member.target.iter().filter(|&&partition| self.held.insert(partition)) {
                member.assigned.insert(partition, member.epoch);
                is_reassigned = true;
            }
        }
        member.is_told &= !is_reassigned;
        if is_reassigned || !released.is_empty() || member.epoch != earlier_epoch {
            self.store.note(member.key(id));
            if self.is_stable() {
                step.notice(Notice::Stable { generation: self.epoch, members: self.members.len() });
            }
        }
    }

    pub(super) fn is_stable(&self) -> bool {
        self.members.values().all(|member| member.is_settled(self.epoch))
    }
}

fn rank(member: &Member) -> (bool, Option<&str>) {
    (member.profile.instance.is_none(), member.profile.instance.as_deref())
}
