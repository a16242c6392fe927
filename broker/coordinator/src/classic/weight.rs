//! How much memory a classic group's members take.

use std::time::Instant;

use klamm_wire::ErrorCode;

use super::member::Member;
use super::{Classic, Step};
use crate::Notice;
use crate::weight::{self, entry, heap, root};

const ROOTS: usize = root::<(String, Member)>() + root::<(String, String)>() + root::<(String, Instant)>();

impl Classic {
    pub fn weight(&self) -> usize {
        let members = self.members.iter().map(|(id, member)| member.weight(id.len(), &self.protocol_type));
        let invited = self.invited.keys().map(|id| entry::<(String, Instant)>() + heap(id.len()));
        let names = heap(self.protocol_type.len()) + heap(self.protocol.len());
        let roots = if self.is_idle() { 0 } else { ROOTS };
        roots + names + members.chain(invited).sum::<usize>()
    }

    /// A map that has been emptied keeps a node, and a group may stay empty for days.
    pub fn shrink(&mut self) {
        if self.is_idle() {
            (self.members, self.instances, self.invited) = Default::default();
        }
    }

    /// Whether `joiner` may join, in the place of the member `existing` if there is one.
    pub(super) fn check_room(
        &self,
        step: &mut Step<'_>,
        (joiner, id_bytes): (&Member, usize),
        protocol_type: &str,
        existing: Option<&str>,
    ) -> Result<(), ErrorCode> {
        let old = existing.and_then(|id| self.members.get_key_value(id));
        let old_weight =
            old.map_or(0, |(id, old)| old.weight(id.len(), &self.protocol_type) - heap(old.assignment.len()));
        let founding = if self.is_idle() { ROOTS + heap(protocol_type.len()) } else { 0 };
        let growth = founding + joiner.weight(id_bytes, protocol_type).saturating_sub(old_weight);
        // No such group could ever be stored, even if most of its members turned out to be dead.
        let offered = self.members.values().chain([joiner]).flat_map(|member| &member.protocols);
        let (bytes, limit) = (offered.map(|it| it.metadata.len()).sum::<usize>(), step.settings.max_write_bytes);
        if growth > 0 && bytes / 3 > limit {
            step.notice(Notice::TooLarge { what: "a membership", bytes, limit });
            return Err(ErrorCode::MESSAGE_TOO_LARGE);
        }
        step.check_room("a member", growth)
    }
}

impl Member {
    /// Each member's reply repeats the protocol type.
    fn weight(&self, id_bytes: usize, protocol_type: &str) -> usize {
        let instance = self.instance.as_ref().map(|it| entry::<(String, String)>() + 2 * heap(it.len()) + id_bytes);
        let names =
            2 * heap(id_bytes) + heap(self.client_id.len()) + heap(self.client_host.len()) + protocol_type.len();
        let payload = weight::protocols(&self.protocols) + heap(self.assignment.len());
        entry::<(String, Member)>() + instance.unwrap_or(0) + names + payload
    }
}
