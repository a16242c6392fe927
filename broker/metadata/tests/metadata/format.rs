//! The harness passes every request, response and record through the format. Here are its fixed bytes and its limits.

use klamm_metadata::*;
use klamm_types::*;

use crate::harness::{configs, nodes};

/// Written at level 1. Clusters hold such bytes, so these files never change: a new level gets new ones.
const LOG_ENTRY: &str = include_str!("golden/log-entry-1.hex");
const SNAPSHOT: &str = include_str!("golden/snapshot-1.hex");

fn unhex(text: &str) -> Vec<u8> {
    let digits: String = text.split_whitespace().collect();
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

/// Every kind of record, with no field left at zero.
fn records() -> Vec<Record> {
    let broker = Broker {
        id: NodeId(1),
        epoch: BrokerEpoch(7),
        incarnation: Uuid(0xa1),
        state: BrokerState::ShuttingDown,
        stopping: true,
        rack: Some("east".to_owned()),
        listeners: [("TLS".to_owned(), "one:9093".parse().unwrap())].into(),
        dirs: vec![DirId(Uuid(0xd1))],
        formats: FormatLevels { min: 1, max: 2 },
        defaults: BrokerDefaults { min_isr: 2, unclean_election: true },
        capacity: None,
    };
    let partition = Partition {
        replicas: nodes(&[0, 1, 2, 3, 4]),
        isr: nodes(&[0]),
        eligible: nodes(&[1]),
        last_eligible: nodes(&[2]),
        leader: Some(NodeId(0)),
        leader_epoch: LeaderEpoch(5),
        partition_epoch: PartitionEpoch(300),
        reassignment: Some(Reassignment { original: nodes(&[3, 4]), target: nodes(&[0, 1, 2]) }),
        dirs: [(NodeId(1), DirId(Uuid(0xd1)))].into(),
        offline: nodes(&[3]),
        wiped: nodes(&[4]),
        lost_dirs: Default::default(),
        log_ends: [(NodeId(2), LogEnd { epoch: Some(LeaderEpoch(4)), end: Offset(1 << 40) })].into(),
    };
    let (id, plain) = (TopicId(Uuid(0x71)), Partition { replicas: nodes(&[1]), ..Partition::default() });
    let topic = Topic {
        name: "t".to_owned(),
        id,
        configs: configs(&[("a", "b")]),
        partitions: SharedList::from_iter([plain.clone()]),
    };
    let set = |resource| Record::ConfigsChanged { resource, configs: configs(&[("c", "d")]) };
    vec![
        Record::ClusterFounded { cluster_id: "golden".to_owned(), format_level: 1 },
        Record::BrokerChanged(broker),
        Record::BrokerUnregistered(NodeId(9)),
        Record::TopicCreated(topic),
        Record::TopicDeleted(TopicId(Uuid(0x72))),
        Record::PartitionsAdded { topic: id, partitions: vec![plain] },
        Record::PartitionChanged { id: PartitionId { topic: id, index: 1 }, partition },
        set(ConfigResource::Topic("t".to_owned())),
        set(ConfigResource::Broker(NodeId(1))),
        set(ConfigResource::Cluster),
        Record::ProducerIdsAllocated { next: 2000 },
    ]
}

fn image() -> Image {
    let mut image = Image::default();
    records().iter().for_each(|record| image.apply(record, &mut Changes::default()));
    image
}

#[test]
fn log_entries_keep_their_bytes() {
    assert_eq!(Record::decode_batch(&unhex(LOG_ENTRY), Default::default()), Ok(records()));
    assert_eq!(Record::encode_batch(&records(), 1), unhex(LOG_ENTRY));
}

#[test]
fn snapshots_keep_their_bytes() {
    assert_eq!(Image::decode(&unhex(SNAPSHOT), Default::default()), Ok(image()));
    assert_eq!(image().encode(), unhex(SNAPSHOT));
}

#[test]
fn a_brokers_capacity_keeps_its_bytes() {
    let Record::BrokerChanged(broker) = records().remove(1) else { panic!("the second record is a broker") };
    let capacity = Some(Capacity { replicas: 5, metadata_bytes: 6 });
    let bytes = Record::encode_batch(&[Record::BrokerChanged(Broker { capacity, ..broker })], 1);
    assert!(bytes.ends_with(&unhex("5a04 0805 1006")));
}

#[test]
fn newer_level_is_refused_with_both_levels_named() {
    let mut bytes = unhex(SNAPSHOT);
    bytes[1] = 2;
    let message = Image::decode(&bytes, Default::default()).unwrap_err().to_string();
    assert!(message.starts_with("the metadata has format level 2, and this version of Klamm reads up to level 1"));
}

#[test]
fn unknown_field_is_skipped_but_an_unknown_record_is_refused() {
    // Level 1, and a list of one record: kind 9 with field 1 = 5 and field 15 = 1; then kind 15.
    let widened = Record::decode_batch(&unhex("0801 1208 0a06 4a04 0805 7801"), Default::default());
    assert_eq!(widened, Ok(vec![Record::ProducerIdsAllocated { next: 5 }]));
    let unknown = Record::decode_batch(&unhex("0801 1204 0a02 7a00"), Default::default());
    assert_eq!(unknown, Err(FormatError::UnknownVariant { of: "Record", number: 15 }));
}

#[test]
fn truncated_bytes_are_refused_and_damaged_ones_do_not_panic() {
    let bytes = unhex(SNAPSHOT);
    for at in 0..bytes.len() {
        assert!(Image::decode(&bytes[..at], Default::default()).is_err(), "cut at {at}");
        for flip in [0x01, 0x80, 0xff] {
            let mut damaged = bytes.clone();
            damaged[at] ^= flip;
            if let Ok(image) = Image::decode(&damaged, Default::default()) {
                assert!(Image::decode(&image.encode(), Default::default()).is_ok());
            }
        }
    }
}
