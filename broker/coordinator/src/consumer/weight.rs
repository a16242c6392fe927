//! How much memory a consumer group takes, and what a request would add to that.

use std::collections::{BTreeMap, BTreeSet};

use klamm_types::PartitionId;

use super::Consumer;
use super::member::Member;
use super::stored::Profile;
use crate::weight::{self, Weigh, entry, heap, root};
use crate::{Catalog, Identity, TopicShape};

pub(super) type Shapes = BTreeMap<String, Option<TopicShape>>;

/// Those of the members, and about as much for the other maps.
const ROOTS: usize = root::<(String, Member)>() + (3 << 10);
/// With the first nodes of its claims and its target, and its entries in the group's other maps.
const MEMBER: usize = entry::<(String, Member)>() + root::<(PartitionId, i32)>() + root::<PartitionId>() + 256;
const HELD: usize = entry::<PartitionId>() + entry::<(PartitionId, i32)>();
const TARGETED: usize = entry::<PartitionId>();

impl Consumer {
    pub fn weight(&self, group: &str) -> usize {
        let unstored = self.store.keys().map(|key| (key, &()).weight() + group.len()).sum();
        if self.is_empty() {
            return unstored;
        }
        let members = self.members.iter().map(|(id, member)| member.weight(id, group));
        let subscriptions: usize = self.subscriptions.iter().map(|topics| subscription(topics)).sum();
        // A group that has just been loaded has no shapes yet, and they outlast a subscription until the next plan.
        let names = subscriptions + subscriptions.max(self.shapes.keys().map(|name| topic(name)).sum());
        ROOTS + unstored + members.sum::<usize>() + names + self.partitions_weight()
    }

    /// Members may still hold partitions that are no longer planned.
    pub(super) fn partitions_weight(&self) -> usize {
        let targeted: usize = self.members.values().map(|member| member.target.len()).sum();
        planned(&self.shapes).max(self.held.len() * HELD + targeted * TARGETED)
    }

    /// Whether the weight may have changed since the last call. Most heartbeats change nothing, and must not visit
    /// the other members.
    pub fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.store.has_changed)
    }

    pub fn note_change(&mut self) {
        self.store.has_changed = true;
    }

    /// What it adds if `who` comes to have this profile.
    pub(super) fn growth_by_member(&self, who: Identity<'_>, new: &Profile, group: &str) -> usize {
        let earlier = who.instance.and_then(|instance| self.instances.get(instance));
        let old = self.members.get_key_value(earlier.map_or(who.member, String::as_str));
        let roots = if self.is_empty() { ROOTS } else { 0 };
        roots
            + member(who.member, new, group).saturating_sub(old.map_or(0, |(id, old)| member(id, &old.profile, group)))
    }

    /// What it adds if a member comes to read these topics.
    pub(super) fn growth_by_topics(&self, topics: &BTreeSet<String>, catalog: &dyn Catalog) -> usize {
        if self.subscriptions.contains(topics) {
            return 0;
        }
        let known: BTreeSet<&String> = self.subscriptions.iter().flat_map(|topics| topics.iter()).collect();
        let new = topics.iter().filter(|name| !known.contains(name));
        2 * subscription(topics) + new.map(|name| partitions(name, catalog.topic(name))).sum::<usize>()
    }
}

impl Member {
    pub(super) fn weight(&self, id: &str, group: &str) -> usize {
        member(id, &self.profile, group) + heap(self.classic_assignment.len())
    }
}

pub(super) fn planned(shapes: &Shapes) -> usize {
    shapes.iter().map(|(name, shape)| partitions(name, *shape)).sum()
}

/// A description of the group may repeat the name for each partition.
fn partitions(name: &str, shape: Option<TopicShape>) -> usize {
    shape.map_or(0, |shape| shape.partitions as usize * (HELD + TARGETED + name.len()))
}

/// Its record repeats the group's id.
fn member(id: &str, profile: &Profile, group: &str) -> usize {
    let Profile { instance, rack, client_id, client_host, topics, pattern, assignor, protocols, .. } = profile;
    let ids = 2 * heap(id.len()) + 2 * heap(instance.as_ref().map_or(0, String::len));
    let texts = [rack, pattern, assignor].into_iter().flatten().chain([client_id, client_host]).chain(topics);
    let texts: usize = texts.map(|text| size_of::<String>() + heap(text.len())).sum();
    MEMBER + group.len() + ids + texts + weight::protocols(protocols)
}

pub(super) fn subscription(topics: &BTreeSet<String>) -> usize {
    root::<String>() + topics.iter().map(|name| topic(name)).sum::<usize>()
}

/// The mean of its entry in a subscription and its shape, since both count by this.
fn topic(name: &str) -> usize {
    (entry::<String>() + entry::<(String, Option<TopicShape>)>()) / 2 + heap(name.len())
}
