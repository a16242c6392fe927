//! What a leader and a follower say to each other. A frame holds any number of messages, for any partitions.
//!
//! Each message is a length and a protobuf header. Batches follow their header as they lie in the log.

use bytes::{Buf, Bytes, BytesMut};
use klamm_replica::Position;
use klamm_types::{BrokerEpoch, EpochEnd, LeaderEpoch, Offset, PartitionId, TopicId, Uuid};
use prost::Message;

/// One attempt by a follower to follow one partition. Whatever belongs to an earlier attempt is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Session {
    pub partition: PartitionId,
    pub number: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Follow {
    pub leader_epoch: LeaderEpoch,
    pub broker_epoch: BrokerEpoch,
    pub position: Position,
}

/// How much of its log a follower vouches for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ack {
    /// Where the log starts, even after a power loss.
    pub start: Offset,
    pub stored: Offset,
    pub compacted_to: Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FromFollower {
    Follow(Follow),
    Ack(Ack),
    /// The follower cannot store what it was sent, and ends the session.
    Withdraw,
    /// Asks any replica for committed batches, to replace corrupt ones. It belongs to no session.
    AskCopy {
        from: Offset,
        to: Offset,
    },
}

/// The leader's offsets that a follower keeps a copy of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub log_start: Offset,
    pub high_watermark: Offset,
    pub tombstone_floor: Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FromLeader {
    /// The batches after `from`, if any. The first message of this kind tells that the logs match.
    Append {
        from: Offset,
        marks: Marks,
    },
    Diverged(EpochEnd),
    Disjoint(Offset),
    /// The leader has ended the session, and the follower should open another.
    Dismissed,
    /// The batches that [`FromFollower::AskCopy`] asked for.
    Copy,
}

#[derive(Debug, thiserror::Error)]
#[error("a replication message is malformed")]
pub struct Malformed;

impl From<Malformed> for std::io::Error {
    fn from(error: Malformed) -> Self {
        std::io::Error::new(std::io::ErrorKind::InvalidData, error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, prost::Enumeration)]
enum Kind {
    Follow = 0,
    Ack = 1,
    Append = 2,
    Diverged = 3,
    Disjoint = 4,
    Withdraw = 5,
    AskCopy = 6,
    Copy = 7,
    Dismissed = 8,
}

#[derive(Message)]
struct Header {
    #[prost(enumeration = "Kind", tag = "1")]
    kind: i32,
    #[prost(fixed64, tag = "2")]
    topic_high: u64,
    #[prost(fixed64, tag = "3")]
    topic_low: u64,
    #[prost(int32, tag = "4")]
    partition: i32,
    #[prost(uint64, tag = "5")]
    session: u64,
    #[prost(int64, tag = "6")]
    offset: i64,
    #[prost(int32, optional, tag = "7")]
    offset_epoch: Option<i32>,
    #[prost(int32, tag = "8")]
    leader_epoch: i32,
    #[prost(int64, tag = "9")]
    broker_epoch: i64,
    #[prost(int64, tag = "10")]
    log_start: i64,
    #[prost(int64, tag = "11")]
    high_watermark: i64,
    #[prost(int64, tag = "12")]
    compacted_to: i64,
    #[prost(uint64, tag = "13")]
    batch_bytes: u64,
}

impl Header {
    fn new(kind: Kind, session: Session, offset: Offset) -> Header {
        let Uuid(topic) = session.partition.topic.0;
        Header {
            kind: kind.into(),
            topic_high: (topic >> 64) as u64,
            topic_low: topic as u64,
            partition: session.partition.index,
            session: session.number,
            offset: offset.0,
            ..Header::default()
        }
    }

    fn write(&self, out: &mut BytesMut) {
        self.encode_length_delimited(out).expect("the buffer grows");
    }

    fn read(frame: &mut Bytes) -> Result<(Header, Kind, Session), Malformed> {
        let mut rest = &frame[..];
        let header = Header::decode_length_delimited(&mut rest).map_err(|_| Malformed)?;
        frame.advance(frame.len() - rest.len());
        let topic = TopicId(Uuid(u128::from(header.topic_high) << 64 | u128::from(header.topic_low)));
        let session = Session { partition: PartitionId { topic, index: header.partition }, number: header.session };
        let kind = Kind::try_from(header.kind).map_err(|_| Malformed)?;
        if header.offset < 0 { Err(Malformed) } else { Ok((header, kind, session)) }
    }
}

impl FromFollower {
    pub fn write(self, session: Session, out: &mut BytesMut) {
        let header = match self {
            FromFollower::Follow(follow) => Header {
                offset_epoch: follow.position.last_epoch.map(|epoch| epoch.0),
                leader_epoch: follow.leader_epoch.0,
                broker_epoch: follow.broker_epoch.0,
                ..Header::new(Kind::Follow, session, follow.position.end)
            },
            FromFollower::Ack(ack) => Header {
                log_start: ack.start.0,
                compacted_to: ack.compacted_to.0,
                ..Header::new(Kind::Ack, session, ack.stored)
            },
            FromFollower::Withdraw => Header::new(Kind::Withdraw, session, Offset(0)),
            FromFollower::AskCopy { from, to } => {
                Header { log_start: from.0, ..Header::new(Kind::AskCopy, session, to) }
            }
        };
        header.write(out);
    }

    pub fn read(frame: &mut Bytes) -> Result<(Session, FromFollower), Malformed> {
        let (header, kind, session) = Header::read(frame)?;
        let offset = Offset(header.offset);
        let message = match kind {
            Kind::Follow => FromFollower::Follow(Follow {
                leader_epoch: LeaderEpoch(header.leader_epoch),
                broker_epoch: BrokerEpoch(header.broker_epoch),
                position: Position { end: offset, last_epoch: header.offset_epoch.map(LeaderEpoch) },
            }),
            Kind::Ack => FromFollower::Ack(Ack {
                start: Offset(header.log_start),
                stored: offset,
                compacted_to: Offset(header.compacted_to),
            }),
            Kind::Withdraw => FromFollower::Withdraw,
            Kind::AskCopy => FromFollower::AskCopy { from: Offset(header.log_start), to: offset },
            Kind::Append | Kind::Diverged | Kind::Disjoint | Kind::Copy | Kind::Dismissed => return Err(Malformed),
        };
        Ok((session, message))
    }
}

impl FromLeader {
    /// Writes the header. The caller adds `batch_bytes` of batches.
    pub fn write(self, session: Session, batch_bytes: usize, out: &mut BytesMut) {
        let header = match self {
            FromLeader::Append { from, marks } => Header {
                log_start: marks.log_start.0,
                high_watermark: marks.high_watermark.0,
                compacted_to: marks.tombstone_floor.0,
                ..Header::new(Kind::Append, session, from)
            },
            FromLeader::Diverged(shared) => {
                Header { offset_epoch: Some(shared.epoch.0), ..Header::new(Kind::Diverged, session, shared.end) }
            }
            FromLeader::Disjoint(start) => Header::new(Kind::Disjoint, session, start),
            FromLeader::Dismissed => Header::new(Kind::Dismissed, session, Offset(0)),
            FromLeader::Copy => Header::new(Kind::Copy, session, Offset(0)),
        };
        Header { batch_bytes: batch_bytes as u64, ..header }.write(out);
    }

    pub fn read(frame: &mut Bytes) -> Result<(Session, FromLeader, Bytes), Malformed> {
        let (header, kind, session) = Header::read(frame)?;
        let offset = Offset(header.offset);
        let message = match kind {
            Kind::Append => FromLeader::Append {
                from: offset,
                marks: Marks {
                    log_start: Offset(header.log_start),
                    high_watermark: Offset(header.high_watermark),
                    tombstone_floor: Offset(header.compacted_to),
                },
            },
            Kind::Diverged => FromLeader::Diverged(EpochEnd {
                epoch: LeaderEpoch(header.offset_epoch.ok_or(Malformed)?),
                end: offset,
            }),
            Kind::Disjoint => FromLeader::Disjoint(offset),
            Kind::Dismissed => FromLeader::Dismissed,
            Kind::Copy => FromLeader::Copy,
            Kind::Follow | Kind::Ack | Kind::Withdraw | Kind::AskCopy => return Err(Malformed),
        };
        if header.batch_bytes > frame.len() as u64 {
            return Err(Malformed);
        }
        Ok((session, message, frame.split_to(header.batch_bytes as usize)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SESSION: Session =
        Session { partition: PartitionId { topic: TopicId(Uuid(u128::MAX - 5)), index: 3 }, number: 9 };

    #[test]
    fn a_followers_messages_round_trip_in_one_frame() {
        let position = Position { end: Offset(7), last_epoch: Some(LeaderEpoch(0)) };
        let messages = [
            FromFollower::Follow(Follow { leader_epoch: LeaderEpoch(4), broker_epoch: BrokerEpoch(8), position }),
            FromFollower::Ack(Ack { start: Offset(1), stored: Offset(11), compacted_to: Offset(2) }),
            FromFollower::Withdraw,
            FromFollower::AskCopy { from: Offset(3), to: Offset(8) },
        ];
        let mut frame = BytesMut::new();
        messages.iter().for_each(|message| message.write(SESSION, &mut frame));
        let mut frame = Bytes::from(frame);
        assert_eq!(messages.map(|_| FromFollower::read(&mut frame).unwrap()), messages.map(|sent| (SESSION, sent)));
        assert!(frame.is_empty());
    }

    #[test]
    fn a_leaders_message_round_trips_and_no_prefix_of_it_parses() {
        let marks = Marks { log_start: Offset(1), high_watermark: Offset(5), tombstone_floor: Offset(2) };
        let diverged = FromLeader::Diverged(EpochEnd { epoch: LeaderEpoch(0), end: Offset(4) });
        for message in [FromLeader::Append { from: Offset(6), marks }, diverged, FromLeader::Disjoint(Offset(3))] {
            let mut frame = BytesMut::new();
            message.write(SESSION, 3, &mut frame);
            frame.extend(b"abc");
            let frame = Bytes::from(frame);
            assert_eq!(FromLeader::read(&mut frame.clone()).unwrap(), (SESSION, message, Bytes::from("abc")));
            assert!((0..frame.len()).all(|len| FromLeader::read(&mut frame.slice(..len)).is_err()));
        }
    }
}
