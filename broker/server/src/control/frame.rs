//! What nodes say to each other on the control lane.

use bytes::Bytes;
use prost::{Enumeration, Message, Oneof};

/// One with no content only shows that the link works.
#[derive(Clone, PartialEq, Message)]
pub struct Frame {
    #[prost(oneof = "Content", tags = "1, 2, 3, 4, 5")]
    pub content: Option<Content>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum Content {
    /// The first frame of a link, repeated whenever it changes.
    #[prost(message, tag = "1")]
    Greeting(Greeting),
    #[prost(bytes = "bytes", tag = "2")]
    Raft(Bytes),
    #[prost(message, tag = "3")]
    Heartbeat(Heartbeat),
    #[prost(message, tag = "4")]
    Question(Question),
    #[prost(message, tag = "5")]
    Reply(Reply),
}

#[derive(Clone, PartialEq, Message)]
pub struct Greeting {
    /// A [`klamm_quorum::Hello`].
    #[prost(bytes = "bytes", tag = "1")]
    pub hello: Bytes,
    /// Tells this process from others that have used its disk.
    #[prost(bytes = "vec", tag = "2")]
    pub incarnation: Vec<u8>,
    /// Accepts connections for as long as this process lives.
    #[prost(string, optional, tag = "3")]
    pub listener: Option<String>,
    /// The format levels that this process supports.
    #[prost(uint32, tag = "4")]
    pub min_format: u32,
    #[prost(uint32, tag = "5")]
    pub max_format: u32,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub struct Heartbeat {
    #[prost(int64, tag = "1")]
    pub epoch: i64,
    /// The broker knows that it is fenced, and its partitions have acted on that.
    #[prost(bool, tag = "2")]
    pub wants_unfencing: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Question {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(oneof = "Ask", tags = "2, 3, 4, 5, 9")]
    pub ask: Option<Ask>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum Ask {
    /// A [`klamm_metadata::Request`].
    #[prost(bytes = "bytes", tag = "2")]
    Decide(Bytes),
    #[prost(message, tag = "3")]
    Describe(()),
    #[prost(int32, tag = "4")]
    CheckStop(i32),
    #[prost(message, tag = "5")]
    Seat(Seat),
    #[prost(message, tag = "9")]
    CheckAnyStop(()),
}

#[derive(Clone, PartialEq, Message)]
pub struct Seat {
    #[prost(int32, tag = "1")]
    pub node: i32,
    #[prost(bytes = "vec", tag = "2")]
    pub dir: Vec<u8>,
    #[prost(bool, tag = "3")]
    pub votes: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Reply {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    /// The answer holds from this entry on.
    #[prost(uint64, tag = "2")]
    pub index: u64,
    #[prost(oneof = "Answer", tags = "3, 4, 5, 6, 7, 8, 9, 10")]
    pub answer: Option<Answer>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum Answer {
    /// Nothing was done, so any question may be asked again.
    #[prost(message, tag = "3")]
    NotNow(()),
    /// The controller was deposed with its decision in flight.
    #[prost(message, tag = "4")]
    Lost(()),
    #[prost(string, tag = "5")]
    Unreadable(String),
    /// A [`klamm_metadata::Response`].
    #[prost(bytes = "bytes", tag = "6")]
    Decided(Bytes),
    #[prost(message, tag = "7")]
    Quorum(QuorumReport),
    #[prost(message, tag = "8")]
    Stop(StopReport),
    #[prost(message, tag = "9")]
    Seated(()),
    #[prost(message, tag = "10")]
    SeatRefused(SeatRefusal),
}

#[derive(Clone, PartialEq, Message)]
pub struct QuorumReport {
    #[prost(int32, tag = "1")]
    pub leader: i32,
    #[prost(uint64, tag = "2")]
    pub term: u64,
    #[prost(uint64, tag = "3")]
    pub commit_index: u64,
    #[prost(message, repeated, tag = "4")]
    pub members: Vec<MemberReport>,
}

#[derive(Clone, PartialEq, Message)]
pub struct MemberReport {
    #[prost(int32, tag = "1")]
    pub node: i32,
    #[prost(bytes = "vec", tag = "2")]
    pub dir: Vec<u8>,
    #[prost(string, optional, tag = "3")]
    pub address: Option<String>,
    #[prost(bool, tag = "4")]
    pub is_voter: bool,
    /// The last entry known to be on its disk, or zero.
    #[prost(uint64, tag = "5")]
    pub matched: u64,
    /// Ages, since the nodes' clocks may disagree.
    #[prost(uint64, optional, tag = "6")]
    pub heard_ms_ago: Option<u64>,
    #[prost(uint64, optional, tag = "7")]
    pub caught_up_ms_ago: Option<u64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct StopReport {
    #[prost(int32, tag = "1")]
    pub controller: i32,
    /// Empty if the node may stop.
    #[prost(string, repeated, tag = "2")]
    pub blockers: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct SeatRefusal {
    #[prost(enumeration = "SeatRefusalKind", tag = "1")]
    pub kind: i32,
    #[prost(string, tag = "2")]
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum SeatRefusalKind {
    Unsafe = 0,
    AlreadyVoter = 1,
    NotVoter = 2,
}

impl Content {
    pub fn into_bytes(self) -> Bytes {
        Frame { content: Some(self) }.encode_to_vec().into()
    }
}
