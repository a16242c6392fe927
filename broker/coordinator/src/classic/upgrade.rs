//! Handing a classic group's members over to a consumer group.

use klamm_wire::ErrorCode;

use super::{Classic, Step};
use crate::record::StoredGroup;

impl Classic {
    /// Leaves out those who are still in their first join. They own nothing, and may not know their ids.
    pub fn to_upgrade(&self) -> StoredGroup {
        let mut stored = self.to_stored();
        stored.members.retain(|member| !self.members[&member.id].is_new);
        stored
    }

    /// Has every waiting member ask again.
    pub fn dissolve(&mut self, step: &mut Step<'_>) {
        for member in self.members.values_mut() {
            let code = if member.is_new { ErrorCode::UNKNOWN_MEMBER_ID } else { ErrorCode::REBALANCE_IN_PROGRESS };
            for ticket in [member.join.take(), member.sync.take()].into_iter().flatten() {
                step.reply(ticket, code.into());
            }
        }
    }
}
