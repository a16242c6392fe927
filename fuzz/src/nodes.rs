//! Messages between nodes. Those that prost reads alone are left out.

// Included, which spares the fuzzers a build of the whole server.
#[path = "../../broker/server/src/replication/message.rs"]
mod replication;

use std::cell::RefCell;
use std::time::Instant;

use bytes::{Bytes, BytesMut};
use klamm_disk::MemoryDisk;
use klamm_metadata::{ConfigChange, ConfigEdit, ConfigOp, ConfigResource, ElectionKind, FormatLevels, Growth, Image};
use klamm_metadata::{Move, PartitionName, Request, Response, TopicRef};
use klamm_quorum::{Hello, RaftId};
use klamm_types::{BrokerEpoch, NodeId, Offset, PartitionId, TopicId, Uuid};

use self::replication::{FromFollower, FromLeader, Session};
use crate::metadata::{IMAGE, Node, decide, history};
use crate::tagged;

const FROM_LEADER: u8 = 0;
const FROM_FOLLOWER: u8 = 1;
const HELLO: u8 = 2;
const RAFT: u8 = 3;
const REQUEST: u8 = 4;
const RESPONSE: u8 = 5;

thread_local! {
    /// It has no peers, so it reads a Raft message and drops it. Raft itself assumes that no member lies.
    static NODE: RefCell<Node> = RefCell::new(Node::start(&MemoryDisk::new()).unwrap());
}

fn from_leader(session: Session, message: FromLeader, batches: &[u8]) -> Bytes {
    let mut frame = BytesMut::new();
    message.write(session, batches.len(), &mut frame);
    frame.extend_from_slice(batches);
    frame.freeze()
}

fn from_follower(session: Session, message: FromFollower) -> Bytes {
    let mut frame = BytesMut::new();
    message.write(session, &mut frame);
    frame.freeze()
}

/// Admin clients reach the controller through these, so it must decide on anything.
fn check_request(request: Request) {
    let mut image = IMAGE.clone();
    let response = decide(&mut image, request).response.encode();
    assert_eq!(Response::decode(&response).unwrap().encode(), response);
    let snapshot = image.encode();
    assert!(Image::decode(&snapshot, FormatLevels::default()).unwrap().encode() == snapshot);
}

pub fn check(input: &[u8]) {
    let Some((&tag, rest)) = input.split_first() else { return };
    let mut frame = Bytes::copy_from_slice(rest);
    match tag % 6 {
        FROM_LEADER => {
            while let Ok(read) = FromLeader::read(&mut frame) {
                assert_eq!(FromLeader::read(&mut from_leader(read.0, read.1, &read.2)).unwrap(), read);
            }
        }
        FROM_FOLLOWER => {
            while let Ok(read) = FromFollower::read(&mut frame) {
                assert_eq!(FromFollower::read(&mut from_follower(read.0, read.1)).unwrap(), read);
            }
        }
        HELLO => Hello::decode(rest).into_iter().for_each(|it| assert_eq!(Hello::decode(&it.encode()), Ok(it))),
        RAFT => drop(NODE.with_borrow_mut(|node| node.quorum.receive(RaftId(2), frame, Instant::now()))),
        REQUEST => Request::decode(rest).into_iter().for_each(check_request),
        _ => drop(Response::decode(rest)),
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let (topic, node) = (|| "t".to_owned(), NodeId(1));
    let partition = || PartitionName { topic: topic(), index: 0 };
    let edit = ConfigEdit { name: "cleanup.policy".to_owned(), op: ConfigOp::Append("compact".to_owned()) };
    let change = ConfigChange { resource: ConfigResource::Topic(topic()), edits: vec![edit], replace: false };
    let moves = vec![Move { partition: partition(), target: Some(vec![node]) }];
    let changes = [
        Request::Fence { node, epoch: BrokerEpoch(1) },
        Request::DeleteTopics { topics: vec![TopicRef::Name(topic())] },
        Request::CreatePartitions {
            topics: vec![Growth { topic: topic(), count: 3, assignments: None }],
            validate_only: false,
        },
        Request::AlterConfigs { changes: vec![change], validate_only: false },
        Request::ElectLeaders { kind: ElectionKind::Preferred, partitions: vec![partition()] },
        Request::Reassign { moves, allow_replication_factor_change: true },
    ];
    let session = Session { partition: PartitionId { topic: TopicId(Uuid(1)), index: 1 }, number: 1 };
    let mut seeds = vec![
        tagged(FROM_LEADER, from_leader(session, FromLeader::Copy, b"batches")),
        tagged(FROM_FOLLOWER, from_follower(session, FromFollower::AskCopy { from: Offset(1), to: Offset(2) })),
        tagged(HELLO, NODE.with_borrow(|node| node.quorum.hello().encode())),
        // An append of one entry after entry 1, all in term 1.
        tagged(RAFT, [0x18, 1, 0x20, 1, 0x28, 1, 0x32, 4, 0x08, 2, 0x10, 1]),
    ];
    for request in history().into_iter().chain(changes) {
        seeds.push(tagged(REQUEST, request.encode()));
        seeds.push(tagged(RESPONSE, decide(&mut IMAGE.clone(), request).response.encode()));
    }
    seeds
}
