//! One member of a consumer group.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klamm_types::PartitionId;
use klamm_wire::ErrorCode;

use super::Topics;
use super::stored::{MemberKey, Profile};
use crate::assign::Share;

/// Partitions, each with the epoch in which the member got it.
pub(super) type Claims = BTreeMap<PartitionId, i32>;

pub(super) struct Member {
    pub profile: Profile,
    pub epoch: i32,
    /// The last epoch that it is known to have heard of. It comes back with that one if a reply is lost.
    pub previous_epoch: i32,
    /// A static member that has stopped, and keeps its share until its session ends.
    pub is_away: bool,
    pub assigned: Claims,
    /// What it has been told to give up. It stays in its epoch until it has.
    pub revoking: Claims,
    pub target: Share,
    /// Those that it names, and those that its pattern matches.
    pub topics: Topics,
    /// The catalog's edition against which its pattern was matched.
    pub matched_at: Option<u64>,
    /// Whether a reply has carried its present assignment.
    pub is_told: bool,
    /// What a classic member's SyncGroup gets.
    pub classic_assignment: Vec<u8>,
    pub session_ends: Instant,
    pub due: Option<(Due, Instant)>,
}

/// What a member must do within its rebalance timeout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Due {
    Revocation,
    Join,
    Sync,
}

impl Due {
    pub fn verb(self) -> &'static str {
        match self {
            Due::Revocation => "give up its partitions",
            Due::Join => "join again",
            Due::Sync => "sync",
        }
    }
}

impl Member {
    pub fn new(instance: Option<&str>, now: Instant) -> Member {
        Member {
            profile: Profile { instance: instance.map(str::to_owned), ..Profile::default() },
            epoch: 0,
            previous_epoch: 0,
            is_away: false,
            assigned: Claims::new(),
            revoking: Claims::new(),
            target: Share::new(),
            topics: Topics::default(),
            matched_at: None,
            is_told: false,
            classic_assignment: Vec::new(),
            session_ends: now,
            due: None,
        }
    }

    pub fn key(&self, id: &str) -> MemberKey {
        self.profile.instance.clone().map_or_else(|| MemberKey::Id(id.to_owned()), MemberKey::Instance)
    }

    pub fn is_classic(&self) -> bool {
        !self.profile.protocols.is_empty()
    }

    /// What a pattern matches depends on who asks, so a new coordinator does not know until the member's heartbeat.
    pub fn awaits_matching(&self) -> bool {
        self.profile.pattern.is_some() && self.matched_at.is_none()
    }

    pub fn is_settled(&self, target_epoch: i32) -> bool {
        // In the target's epoch, it has nothing that is not in its target.
        self.epoch == target_epoch && self.revoking.is_empty() && self.assigned.len() == self.target.len()
    }

    pub fn held_since(&self, partition: PartitionId) -> Option<i32> {
        self.assigned.get(&partition).or_else(|| self.revoking.get(&partition)).copied()
    }

    pub fn stale_code(&self) -> ErrorCode {
        if self.is_classic() { ErrorCode::ILLEGAL_GENERATION } else { ErrorCode::STALE_MEMBER_EPOCH }
    }

    pub fn session_timeout(&self) -> Duration {
        Duration::from_millis(self.profile.session_timeout_ms.into())
    }

    pub fn owe(&mut self, due: Due, now: Instant) {
        self.due = Some((due, now + Duration::from_millis(self.profile.rebalance_timeout_ms.into())));
    }

    pub fn deadline(&self) -> Instant {
        self.due.map_or(self.session_ends, |(_, at)| at.min(self.session_ends))
    }
}
