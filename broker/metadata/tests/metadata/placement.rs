use std::collections::BTreeSet;

use klamm_metadata::{Growth, Partition, Request};
use klamm_types::NodeId;

use crate::harness::{Cluster, Stop, TOPIC, placed};

fn in_racks(racks: &str) -> Cluster {
    let mut cluster = Cluster::of(0);
    for (node, rack) in (1..).zip(racks.chars()) {
        cluster.racks.insert(node, rack.to_string());
        cluster.restart(node, Stop::Unclean);
    }
    cluster
}

/// The gap between the broker with the most partitions that `counts` for it, and the one with the fewest.
fn spread(cluster: &Cluster, counts: impl Fn(&Partition, NodeId) -> bool) -> usize {
    let count = |node| cluster.image.partitions().filter(|(.., partition)| counts(partition, node)).count();
    let counts: Vec<_> = cluster.image.brokers().map(|broker| count(broker.id)).collect();
    counts.iter().max().unwrap() - counts.iter().min().unwrap()
}

fn assert_even(cluster: &Cluster, case: &str) {
    assert!(spread(cluster, |partition, node| partition.leader == Some(node)) <= 1, "leaders of {case}");
    assert!(spread(cluster, |partition, node| partition.replicas.contains(&node)) <= 1, "replicas of {case}");
}

fn racks_of(cluster: &Cluster, partition: &Partition) -> usize {
    partition.replicas.iter().map(|node| &cluster.racks[&node.0]).collect::<BTreeSet<_>>().len()
}

#[test]
fn one_topic_is_spread_evenly() {
    for brokers in 1..=7 {
        for replicas in 1..=brokers.min(4) {
            for partitions in [1, 2, 3, 5, 8, 12, 50] {
                let mut cluster = Cluster::of(brokers);
                cluster.create(placed(TOPIC, partitions, replicas as i16)).unwrap();
                assert_even(&cluster, &format!("{partitions} x {replicas} on {brokers}"));
            }
        }
    }
}

#[test]
fn many_small_topics_are_spread_evenly() {
    let mut cluster = Cluster::of(5);
    (0..40).for_each(|index| cluster.create(placed(&format!("t{index}"), 1, 3)).unwrap());
    assert_even(&cluster, "40 topics");
}

#[test]
fn added_partitions_go_to_a_new_broker_first() {
    let mut cluster = Cluster::of(3);
    cluster.create(placed(TOPIC, 3, 2)).unwrap();
    cluster.restart(4, Stop::Unclean);
    let topics = vec![Growth { topic: TOPIC.to_owned(), count: 8, assignments: None }];
    cluster.ask(Request::CreatePartitions { topics, validate_only: false });
    assert_eq!(cluster.image.partition_count(), 8);
    assert_even(&cluster, "the grown topic");
}

#[test]
fn each_partition_spans_as_many_racks_as_it_can() {
    for (racks, replicas, spanned) in [("aabbcc", 3, 3), ("aaaabc", 3, 3), ("aaabbb", 3, 2), ("abcabcabc", 2, 2)] {
        let mut cluster = in_racks(racks);
        cluster.create(placed(TOPIC, 20, replicas)).unwrap();
        assert!(cluster.image.partitions().all(|(.., partition)| racks_of(&cluster, partition) == spanned), "{racks}");
    }
}

#[test]
fn equal_racks_cost_no_evenness() {
    for racks in ["aabbcc", "abcabc", "aaabbbccc", "aabb"] {
        let mut cluster = in_racks(racks);
        cluster.create(placed(TOPIC, 36, 3)).unwrap();
        assert_even(&cluster, racks);
    }
}

#[test]
fn failed_brokers_leaderships_go_to_all_the_others() {
    let mut cluster = Cluster::of(3);
    cluster.create(placed(TOPIC, 12, 3)).unwrap();
    cluster.fence(&[1]);
    assert_eq!(cluster.image.partitions().filter(|(.., partition)| partition.leader == Some(NodeId(2))).count(), 6);
}

#[test]
fn fenced_broker_is_used_only_to_reach_the_replication_factor() {
    let mut cluster = Cluster::of(3);
    cluster.fence(&[2]);
    cluster.create(placed("two", 6, 2)).unwrap();
    cluster.create(placed("three", 6, 3)).unwrap();
    for (_, topic, partition) in cluster.image.partitions() {
        assert_eq!(partition.replicas.contains(&NodeId(2)), topic.name == "three");
        assert_eq!((partition.isr.len(), partition.leader), (2, Some(partition.replicas[0])));
    }
}
