//! What must hold after every decision.

use std::collections::BTreeSet;

use klamm_metadata::{Changes, Image, Partition, Topic};

pub fn check(before: &Image, after: &Image, changes: &Changes) {
    for (id, topic, partition) in after.partitions() {
        check_partition(after, topic, partition);
        if let Some(old) = before.partition(id).filter(|old| *old != partition) {
            assert!(partition.partition_epoch > old.partition_epoch, "{old:?} became {partition:?}");
            assert!(partition.leader_epoch >= old.leader_epoch);
            assert!(partition.leader == old.leader || partition.leader_epoch > old.leader_epoch);
        }
    }
    // A node that replays records must learn of all that one which loads a snapshot does.
    let differences = Changes::between(before, after);
    assert!(differences.partitions.is_subset(&changes.partitions));
    assert!(differences.topic_configs.is_subset(&changes.topic_configs));
    assert!(differences.brokers.is_subset(&changes.brokers));
    assert!(differences.removed_topics.keys().eq(changes.removed_topics.keys()));
    assert!(changes.broker_configs || !differences.broker_configs);
    assert_eq!(after.partition_count(), after.partitions().count());
}

fn check_partition(image: &Image, topic: &Topic, partition: &Partition) {
    let Partition { replicas, isr, eligible, last_eligible, leader, offline, wiped, dirs, log_ends, .. } = partition;
    let require = |holds: bool, rule: &str| assert!(holds, "{rule}: {partition:?}");
    let trusted: Vec<_> = isr.iter().chain(eligible).chain(last_eligible).collect();
    let mut named = trusted.iter().copied().chain(offline).chain(wiped).chain(dirs.keys()).chain(log_ends.keys());

    require(BTreeSet::from_iter(replicas).len() == replicas.len(), "no replica is listed twice");
    require(BTreeSet::from_iter(&trusted).len() == trusted.len(), "the three sets do not overlap");
    require(named.all(|node| replicas.contains(node)), "only replicas are named");
    require(leader.map_or(isr.is_empty(), |leader| isr.contains(&leader)), "an ISR has a leader in it");
    require(isr.iter().all(|node| image.is_active(*node)), "the ISR holds only active brokers");
    require(!isr.iter().chain(eligible).any(|node| offline.contains(node)), "a failed log is not relied on");
    require(!trusted.iter().any(|node| wiped.contains(node)), "a replaced disk is not relied on");
    require(
        isr.len() < image.min_isr(topic, partition) || trusted.len() == isr.len(),
        "nobody outside the ISR is relied on while the high watermark moves",
    );
    require(
        leader.is_some() || !eligible.iter().any(|node| image.is_active(*node)),
        "an eligible replica that is up is elected",
    );
    require(log_ends.is_empty() || partition.is_recovering(), "reports end with the recovery");
}
