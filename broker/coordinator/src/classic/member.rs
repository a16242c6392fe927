//! One member of a classic group.

use std::time::{Duration, Instant};

use crate::Ticket;
use crate::record::{Protocol, StoredMember};

/// How long a first join may wait. An old client that gave up and tried again has left a member behind.
const FIRST_JOIN_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Member {
    pub instance: Option<String>,
    pub client_id: String,
    pub client_host: String,
    pub session_timeout: Duration,
    pub rebalance_timeout: Duration,
    /// In order of preference, no name twice.
    pub protocols: Vec<Protocol>,
    pub assignment: Vec<u8>,
    /// Its waiting JoinGroup.
    pub join: Option<Ticket>,
    /// Its waiting SyncGroup.
    pub sync: Option<Ticket>,
    /// It has not asked for its share of this generation yet.
    pub owes_sync: bool,
    /// It has not been part of a generation yet.
    pub is_new: bool,
    pub last_seen: Instant,
}

impl Member {
    pub fn renew_session(&mut self, now: Instant) {
        self.last_seen = now;
    }

    /// A member cannot send heartbeats while its connection waits for a reply, so its session stands still.
    pub fn deadline(&self) -> Option<Instant> {
        if self.is_new {
            Some(self.last_seen + FIRST_JOIN_TIMEOUT)
        } else {
            (self.join.is_none() && self.sync.is_none()).then(|| self.last_seen + self.session_timeout)
        }
    }

    pub fn metadata(&self, protocol: &str) -> Option<&[u8]> {
        self.protocols.iter().find(|offered| offered.name == protocol).map(|offered| &offered.metadata[..])
    }

    pub fn to_stored(&self, id: &str) -> StoredMember {
        StoredMember {
            id: id.to_owned(),
            instance: self.instance.clone(),
            client_id: self.client_id.clone(),
            client_host: self.client_host.clone(),
            session_timeout_ms: self.session_timeout.as_millis() as u32,
            rebalance_timeout_ms: self.rebalance_timeout.as_millis() as u32,
            protocols: self.protocols.clone(),
            assignment: self.assignment.clone(),
        }
    }

    pub fn restore(stored: StoredMember, now: Instant) -> (String, Member) {
        let member = Member {
            instance: stored.instance,
            client_id: stored.client_id,
            client_host: stored.client_host,
            session_timeout: Duration::from_millis(stored.session_timeout_ms.into()),
            rebalance_timeout: Duration::from_millis(stored.rebalance_timeout_ms.into()),
            protocols: stored.protocols,
            assignment: stored.assignment,
            join: None,
            sync: None,
            owes_sync: false,
            is_new: false,
            last_seen: now,
        };
        (stored.id, member)
    }
}
