//! Turning a classic group into a consumer group, and back.

use std::collections::BTreeSet;

use klamm_types::{PartitionId, Timestamp};

use super::Consumer;
use super::classic::profile;
use super::member::{Claims, Due, Member};
use super::stored::MemberKey;
use super::weight::subscription;
use crate::Catalog;
use crate::assign::Share;
use crate::classic::Step;
use crate::embedded::{self, Assignment, PROTOCOL_TYPE, Subscription};
use crate::record::{StoredGroup, StoredMember};

/// Some clients pass these assignors' own state along with the partitions, and do well without it.
const STOCK_ASSIGNORS: [&str; 4] = ["range", "roundrobin", "sticky", "cooperative-sticky"];

impl Consumer {
    /// Every member keeps its generation as its epoch, and its partitions. `leftovers` are the members' records that
    /// the log may still hold from an earlier consumer group. The error says why the group has to stay classic.
    pub fn from_classic(
        classic: &StoredGroup,
        leftovers: BTreeSet<MemberKey>,
        step: &mut Step<'_>,
        catalog: &dyn Catalog,
    ) -> Result<Consumer, String> {
        let limits = &step.settings.consumer;
        match classic.members.len() {
            0 => {}
            _ if !limits.may_upgrade => return Err("group.consumer.migration.policy forbids it".to_owned()),
            _ if classic.protocol_type != PROTOCOL_TYPE => return Err("its members are not consumers".to_owned()),
            size if size > limits.max_size => return Err("it is larger than group.consumer.max.size".to_owned()),
            _ => {}
        }
        // Zero is the epoch with which a member joins.
        let epoch = classic.generation.max(1);
        let empty_since = classic.empty_since.map(Timestamp);
        let mut group = Consumer { epoch, target_epoch: epoch, empty_since, ..Consumer::default() };
        leftovers.into_iter().for_each(|key| group.store.note(key));

        // Member by member, since names and partitions take many times as much once they are parsed.
        let mut growth = 0;
        let mut grow = |step: &mut Step<'_>, bytes: usize| {
            growth += bytes;
            let checked = step.check_room("a change of protocol", growth);
            checked.map_err(|_| "its coordinator has no room for that (klamm.groups.max.bytes)".to_owned())
        };
        let mut members = Vec::new();
        for stored in &classic.members {
            let (subscription, assignment) = parse(stored, &classic.protocol)?;
            let owned = embedded::identify(&subscription.owned, catalog);
            // Between a join and its sync, a member has only what it said that it kept.
            let assigned = assignment.map_or_else(|| owned.clone(), |it| embedded::identify(&it.partitions, catalog));
            let assigned = group.claim(assigned);
            let member = Member {
                profile: profile(stored, &subscription),
                epoch,
                previous_epoch: epoch,
                classic_assignment: Assignment::encode(subscription.version, assigned.keys(), catalog),
                assigned,
                ..Member::new(None, step.now.instant)
            };
            grow(step, member.weight(&stored.id, step.group) + owned.len() * size_of::<PartitionId>())?;
            members.push((stored.id.clone(), member, owned));
        }
        for (id, mut member, owned) in members {
            // A cooperative member may still have what its last assignment took away.
            member.revoking = group.claim(owned);
            let topics = member.profile.topics.iter().cloned().collect();
            grow(step, if group.subscriptions.contains(&topics) { 0 } else { 2 * subscription(&topics) })?;
            group.store.note(member.key(&id));
            group.adopt(id, member, step.now.instant);
        }
        group.shapes = group.wanted_shapes(catalog);
        grow(step, group.partitions_weight())?;
        Ok(group)
    }

    fn claim(&mut self, partitions: Share) -> Claims {
        partitions.into_iter().filter(|&id| self.held.insert(id)).map(|id| (id, self.epoch)).collect()
    }

    /// True once only classic members are left, all in one epoch. That epoch can then be the classic group's
    /// generation, and no member loses its partitions to ILLEGAL_GENERATION.
    pub fn can_become_classic(&self, step: &Step<'_>) -> bool {
        let Some(first) = self.members.values().next() else { return false };
        let is_ready = |member: &Member| {
            member.is_classic() && member.epoch == first.epoch && !matches!(member.due, Some((Due::Sync, _)))
        };
        step.settings.consumer.may_downgrade
            && self.store.is_idle()
            && self.members.len() <= step.settings.max_group_size
            && self.members.values().all(is_ready)
    }

    /// For a group that is empty, or that [can become classic](Consumer::can_become_classic).
    pub fn retire(&mut self, step: &mut Step<'_>) -> StoredGroup {
        self.store.abandon(step);
        let members = self.members.iter().map(|(id, Member { profile, classic_assignment, .. })| StoredMember {
            id: id.clone(),
            instance: profile.instance.clone(),
            client_id: profile.client_id.clone(),
            client_host: profile.client_host.clone(),
            session_timeout_ms: profile.session_timeout_ms,
            rebalance_timeout_ms: profile.rebalance_timeout_ms,
            protocols: profile.protocols.clone(),
            assignment: classic_assignment.clone(),
        });
        StoredGroup {
            generation: self.members.values().next().map_or(self.epoch, |member| member.epoch),
            members: members.collect(),
            is_consumer_group: false,
            ..self.stored_head()
        }
    }
}

fn parse<'a>(member: &'a StoredMember, protocol: &str) -> Result<(Subscription<'a>, Option<Assignment<'a>>), String> {
    let unreadable = || format!("the subscription or the assignment of {} is not a consumer's", member.id);
    let offered = member.protocols.iter().find(|offered| offered.name == protocol).or(member.protocols.first());
    let subscription = offered.and_then(|offered| Subscription::parse(&offered.metadata)).ok_or_else(unreadable)?;
    if member.assignment.is_empty() {
        return Ok((subscription, None));
    }
    let assignment = Assignment::parse(&member.assignment).ok_or_else(unreadable)?;
    if assignment.has_user_data && !STOCK_ASSIGNORS.contains(&protocol) {
        return Err(format!("its assignor `{protocol}` hands out more than partitions"));
    }
    Ok((subscription, Some(assignment)))
}
