//! Raft's messages on the wire. raft-rs trusts what it is given, so decoding also checks their shape.

use bytes::Bytes;
use prost::Message as _;
use raft::eraftpb::{self, MessageType, SnapshotMetadata};

use crate::Malformed;
use crate::membership::{Membership, RaftId};
use crate::record::{Entry, Snapshot};

/// A message's kind is its position here, so this list may only grow.
const KINDS: [MessageType; 10] = [
    MessageType::MsgAppend,
    MessageType::MsgAppendResponse,
    MessageType::MsgRequestVote,
    MessageType::MsgRequestVoteResponse,
    MessageType::MsgRequestPreVote,
    MessageType::MsgRequestPreVoteResponse,
    MessageType::MsgHeartbeat,
    MessageType::MsgHeartbeatResponse,
    MessageType::MsgSnapshot,
    MessageType::MsgTimeoutNow,
];

/// Leaves room to count on from any term or index without overflow.
const MAX_NUMBER: u64 = 1 << 62;

#[derive(prost::Message)]
struct Data {
    #[prost(uint32, tag = "1")]
    kind: u32,
    #[prost(fixed64, tag = "2")]
    branch: u64,
    #[prost(uint64, tag = "3")]
    term: u64,
    #[prost(uint64, tag = "4")]
    log_term: u64,
    #[prost(uint64, tag = "5")]
    index: u64,
    #[prost(message, repeated, tag = "6")]
    entries: Vec<Entry>,
    #[prost(uint64, tag = "7")]
    commit: u64,
    #[prost(uint64, tag = "8")]
    commit_term: u64,
    #[prost(message, optional, tag = "9")]
    snapshot: Option<Snapshot>,
    #[prost(bool, tag = "10")]
    reject: bool,
    #[prost(uint64, tag = "11")]
    reject_hint: u64,
    #[prost(bytes = "bytes", tag = "12")]
    context: Bytes,
}

/// `branch` is the sender's lineage, or zero if it has none yet.
pub(crate) fn encode(message: &eraftpb::Message, branch: u64, snapshot: Option<Snapshot>) -> Bytes {
    let kind = KINDS.iter().position(|kind| *kind == message.msg_type);
    let data = Data {
        kind: kind.expect("proposals and reads are never forwarded") as u32,
        branch,
        term: message.term,
        log_term: message.log_term,
        index: message.index,
        entries: message.entries.iter().map(Entry::from).collect(),
        commit: message.commit,
        commit_term: message.commit_term,
        snapshot,
        reject: message.reject,
        reject_hint: message.reject_hint,
        context: message.context.clone(),
    };
    data.encode_to_vec().into()
}

/// Returns the message and its sender's branch.
pub(crate) fn decode(bytes: Bytes, from: RaftId, to: RaftId) -> Result<(eraftpb::Message, u64), Malformed> {
    let data = Data::decode(bytes)?;
    let Some(&msg_type) = KINDS.get(data.kind as usize) else {
        return Err(Malformed(format!("Raft message kind {} is unknown", data.kind)));
    };
    let numbers = [data.term, data.index, data.commit, data.reject_hint];
    if data.term == 0 || numbers.iter().any(|number| *number > MAX_NUMBER) {
        return Err(Malformed::new("a Raft message's term or index is out of range"));
    }
    let follows = |(entry, index): (&Entry, u64)| entry.index == index && (1..=data.term).contains(&entry.term);
    let is_anchored = msg_type != MessageType::MsgAppend || (data.index > 0 && data.log_term > 0);
    if !is_anchored || !data.entries.iter().zip(data.index + 1..).all(follows) {
        return Err(Malformed::new("a Raft message's entries are out of sequence"));
    }
    let mut message = eraftpb::Message {
        msg_type,
        from: from.0,
        to: to.0,
        term: data.term,
        log_term: data.log_term,
        index: data.index,
        entries: data.entries.into_iter().map(eraftpb::Entry::from).collect(),
        commit: data.commit,
        commit_term: data.commit_term,
        reject: data.reject,
        reject_hint: data.reject_hint,
        context: data.context,
        ..eraftpb::Message::default()
    };
    if msg_type == MessageType::MsgSnapshot {
        message.set_snapshot(wrap_snapshot(&data.snapshot.unwrap_or_default())?);
    }
    Ok((message, data.branch))
}

/// raft-rs carries a whole snapshot of ours as the data of its own.
pub(crate) fn wrap_snapshot(snapshot: &Snapshot) -> Result<eraftpb::Snapshot, Malformed> {
    if ![snapshot.index, snapshot.term].iter().all(|number| (1..=MAX_NUMBER).contains(number)) {
        return Err(Malformed::new("a snapshot's term or index is out of range"));
    }
    let mut metadata = SnapshotMetadata { index: snapshot.index, term: snapshot.term, ..SnapshotMetadata::default() };
    metadata.set_conf_state(Membership::decode(&snapshot.membership)?.conf_state());
    let mut wrapped = eraftpb::Snapshot { data: snapshot.encode_to_vec().into(), ..eraftpb::Snapshot::default() };
    wrapped.set_metadata(metadata);
    Ok(wrapped)
}

pub(crate) fn unwrap_snapshot(wrapped: &eraftpb::Snapshot) -> Result<Snapshot, Malformed> {
    Ok(Snapshot::decode(wrapped.data.clone())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn append() -> eraftpb::Message {
        let entry = |index, is_membership| Entry { index, term: 3, is_membership, data: "data".into() }.into();
        eraftpb::Message {
            msg_type: MessageType::MsgAppend,
            from: 1,
            to: 2,
            term: 3,
            log_term: 2,
            index: 7,
            commit: 6,
            entries: [entry(8, false), entry(9, true)].into_iter().collect(),
            ..eraftpb::Message::default()
        }
    }

    fn round_trip(message: &eraftpb::Message) -> Result<(eraftpb::Message, u64), Malformed> {
        decode(encode(message, 5, None), RaftId(1), RaftId(2))
    }

    #[test]
    fn append_survives_the_wire() {
        assert_eq!(round_trip(&append()), Ok((append(), 5)));
    }

    #[test]
    fn shapes_that_would_panic_raft_are_refused() {
        let bad = [
            eraftpb::Message { index: 3, ..append() },
            eraftpb::Message { index: u64::MAX, ..append() },
            eraftpb::Message { term: 0, ..append() },
            eraftpb::Message { log_term: 0, ..append() },
            eraftpb::Message { msg_type: MessageType::MsgSnapshot, ..append() },
        ];
        for message in bad {
            assert!(round_trip(&message).is_err(), "{message:?}");
        }
    }
}
