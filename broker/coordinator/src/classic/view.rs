//! A classic group as tools see it, and as the log holds it.

use std::time::Instant;

use bytes::Bytes;
use klamm_types::Timestamp;
use klamm_wire::messages::describe_groups::{DescribedGroup, DescribedGroupMember};
use klamm_wire::messages::list_groups::ListedGroup;

use super::member::Member;
use super::{Classic, State};
use crate::record::StoredGroup;

impl Classic {
    pub fn listing(&self, id: &str) -> ListedGroup {
        ListedGroup {
            group_id: id.to_owned(),
            protocol_type: self.protocol_type.clone(),
            group_state: self.state_name().to_owned(),
            group_type: "classic".to_owned(),
        }
    }

    /// Subscriptions and assignments are shown only while they hold.
    pub fn describe(&self, id: &str) -> DescribedGroup {
        let is_stable = matches!(self.state, State::Stable { .. });
        let shown = |bytes: &[u8]| if is_stable { Bytes::copy_from_slice(bytes) } else { Bytes::new() };
        let members = self.members.iter().map(|(id, member)| DescribedGroupMember {
            member_id: id.clone(),
            group_instance_id: member.instance.clone(),
            client_id: member.client_id.clone(),
            client_host: member.client_host.clone(),
            member_metadata: shown(member.metadata(&self.protocol).unwrap_or_default()),
            member_assignment: shown(&member.assignment),
        });
        DescribedGroup {
            group_id: id.to_owned(),
            group_state: self.state_name().to_owned(),
            protocol_type: self.protocol_type.clone(),
            protocol_data: if is_stable { self.protocol.clone() } else { String::new() },
            members: members.collect(),
            ..Default::default()
        }
    }

    pub fn to_stored(&self) -> StoredGroup {
        StoredGroup {
            protocol_type: self.protocol_type.clone(),
            generation: self.generation,
            protocol: self.protocol.clone(),
            leader: self.leader.clone(),
            empty_since: self.empty_since().map(|since| since.0),
            members: self.members.iter().map(|(id, member)| member.to_stored(id)).collect(),
            is_consumer_group: false,
        }
    }

    pub fn restore(stored: StoredGroup, now: Instant) -> Classic {
        let mut group = Classic {
            state: if stored.members.is_empty() {
                State::Empty { since: stored.empty_since.map(Timestamp) }
            } else {
                State::Stable { sync_by: None }
            },
            generation: stored.generation,
            protocol_type: stored.protocol_type,
            protocol: stored.protocol,
            leader: stored.leader,
            ..Classic::default()
        };
        for (id, member) in stored.members.into_iter().map(|member| Member::restore(member, now)) {
            group.insert(id, member);
        }
        group
    }

    fn state_name(&self) -> &'static str {
        match self.state {
            State::Empty { .. } => "Empty",
            State::Gathering { .. } | State::Joining { .. } => "PreparingRebalance",
            State::Assigning { .. } | State::Storing { .. } => "CompletingRebalance",
            State::Stable { .. } => "Stable",
        }
    }
}
