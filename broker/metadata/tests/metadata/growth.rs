//! What a change costs must follow its own size, not the cluster's.

use klamm_metadata::*;
use klamm_types::PartitionId;

use crate::harness::*;

/// How many partitions the two images do not share, after one has changed.
fn copied_by_one_change(before: &Image) -> usize {
    let (id, _, partition): (PartitionId, _, _) = before.partitions().nth(1_000).unwrap();
    let mut after = before.clone();
    let partition = Partition { leader: None, ..partition.clone() };
    after.apply(&Record::PartitionChanged { id, partition }, &mut Changes::default());
    assert_eq!([before, &after].map(|image| image.partition(id).unwrap().leader.is_some()), [true, false]);
    before.partitions().zip(after.partitions()).filter(|(old, new)| !std::ptr::eq(old.2, new.2)).count()
}

#[test]
fn a_change_to_one_partition_copies_few_of_a_wide_topic() {
    let mut cluster = Cluster::of(3);
    cluster.create(placed(TOPIC, 5_000, 3)).unwrap();
    assert_eq!(copied_by_one_change(&cluster.image), 64);
}
