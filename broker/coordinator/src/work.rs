//! What a shard asks of its surroundings, and what it is told in return.

use std::fmt;

use klamm_types::{Marker, Permit, Producer};
use klamm_wire::ErrorCode;
use klamm_wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatResponse;
use klamm_wire::messages::join_group::JoinGroupResponse;
use klamm_wire::messages::sync_group::SyncGroupResponse;

use crate::Record;

/// Names a request that may have to wait. Each gets exactly one [`Reply`], unless the shard is dropped first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Join(JoinGroupResponse),
    Sync(SyncGroupResponse),
    Heartbeat(ConsumerGroupHeartbeatResponse),
    /// The refusal of any request, or the success of one that has nothing more to say.
    Code(ErrorCode),
}

impl From<ErrorCode> for Reply {
    fn from(code: ErrorCode) -> Reply {
        Reply::Code(code)
    }
}

impl Reply {
    pub fn code(&self) -> ErrorCode {
        match self {
            Reply::Join(response) => response.error_code,
            Reply::Sync(response) => response.error_code,
            Reply::Heartbeat(response) => response.error_code,
            Reply::Code(code) => *code,
        }
    }
}

#[derive(Debug, Default)]
pub struct Work {
    pub replies: Vec<(Ticket, Reply)>,
    /// To be appended in this order. Each is owed one call of [`crate::Shard::finish_write`], in the same order.
    pub writes: Vec<Entry>,
    /// Each with the id of its group.
    pub notices: Vec<(String, Notice)>,
}

/// One write to a coordinator's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Plain(Vec<Record>),
    /// It needs no permit if the transaction is already open in this log.
    Transactional(Vec<Record>, Producer, Option<Permit>),
    Marker(Marker),
}

/// How a write ended. If that is unknown, the shard has to be dropped and loaded again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Committed,
    /// None of it is in the log, or ever will be.
    Refused,
    /// Refused because of the producer that it was for, who is told this.
    Rejected(ErrorCode),
}

/// Something that an operator wants to find in the broker's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    Rebalancing { reason: String },
    Stable { generation: i32, members: usize },
    TooLarge { what: &'static str, bytes: usize, limit: usize },
    NoRoom { what: &'static str },
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Notice::Rebalancing { reason } => write!(f, "rebalancing because {}", reason.escape_debug()),
            Notice::Stable { generation, members } => {
                write!(f, "stable in generation {generation} with {members} members")
            }
            Notice::NoRoom { what } => write!(f, "this node has no room for {what}; raise klamm.groups.max.bytes"),
            Notice::TooLarge { what, bytes, limit } => write!(
                f,
                "{what} of {bytes} bytes is over the limit of {limit}; raise max.message.bytes of __consumer_offsets"
            ),
        }
    }
}
