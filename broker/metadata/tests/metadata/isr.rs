//! The compare-and-set by which leaders change their ISRs.

use klamm_metadata::RefusalKind::*;
use klamm_metadata::{Request, TopicRef};

use crate::harness::{Cluster, Stop, TOPIC, manual, outcome};

/// KIP-497.
#[test]
fn proposal_from_a_stale_partition_epoch_is_refused() {
    let mut cluster = Cluster::with_topic(1);
    let delayed = cluster.proposal(&[1]);
    cluster.propose(&[1, 2]).unwrap();
    assert_eq!(outcome(cluster.ask(delayed)), Err(StalePartitionEpoch));
    assert_eq!(cluster.isr(), [1, 2]);
}

/// KIP-497: this is how a leader whose proposal timed out makes sure that it will never land.
#[test]
fn proposing_the_same_isr_cancels_a_delayed_proposal() {
    let mut cluster = Cluster::with_topic(1);
    let (delayed, before) = (cluster.proposal(&[1]), cluster.partition().clone());
    cluster.propose(&[1, 2, 3]).unwrap();
    assert_eq!(cluster.partition().partition_epoch.0, before.partition_epoch.0 + 1);
    assert_eq!(cluster.partition().leader_epoch, before.leader_epoch);
    assert_eq!(outcome(cluster.ask(delayed)), Err(StalePartitionEpoch));
}

/// KIP-320.
#[test]
fn deposed_leader_cannot_change_the_isr() {
    let mut cluster = Cluster::with_topic(1);
    let delayed = cluster.proposal(&[1]);
    cluster.fence(&[1]);
    assert_eq!(outcome(cluster.ask(delayed)), Err(StaleLeaderEpoch));
    assert_eq!(cluster.isr(), [2, 3]);
}

#[test]
fn earlier_life_of_a_leader_cannot_change_the_isr() {
    let mut cluster = Cluster::with_topic(1);
    let delayed = cluster.proposal(&[1]);
    cluster.restart(1, Stop::Clean);
    assert_eq!(outcome(cluster.ask(delayed)), Err(StaleBrokerEpoch));
}

/// KIP-841.
#[test]
fn fenced_or_stopping_replica_cannot_be_added_back() {
    let mut cluster = Cluster::with_topic(1);
    cluster.fence(&[2]);
    cluster.begin_shutdown(3);
    assert_eq!(cluster.propose(&[1, 2]), Err(IneligibleReplica));
    assert_eq!(cluster.propose(&[1, 3]), Err(IneligibleReplica));
    assert_eq!(cluster.isr(), [1]);
}

#[test]
fn refused_proposal_stays_refused_once_its_replica_is_back() {
    let mut cluster = Cluster::with_topic(1);
    cluster.fence(&[2]);
    let proposal = cluster.proposal(&[1, 2, 3]);
    assert_eq!(outcome(cluster.ask(proposal.clone())), Err(IneligibleReplica));
    cluster.unfence(2).unwrap();
    assert_eq!(outcome(cluster.ask(proposal)), Err(StalePartitionEpoch));
}

/// KIP-903.
#[test]
fn delayed_proposal_cannot_add_a_replica_that_has_restarted() {
    for (stop, refusal) in [(Stop::Unclean, IneligibleReplica), (Stop::DiskReplaced, StalePartitionEpoch)] {
        let mut cluster = Cluster::with_topic(1);
        cluster.propose(&[1]).unwrap();
        let delayed = cluster.proposal(&[1, 2]);
        cluster.restart(2, stop);
        assert_eq!(outcome(cluster.ask(delayed)), Err(refusal));
        cluster.fence(&[1]);
        assert_eq!(cluster.leader(), None);
    }
}

#[test]
fn malformed_isr_is_refused() {
    let mut cluster = Cluster::with_topic(1);
    for isr in [&[][..], &[2, 3], &[1, 4], &[1, 2, 2]] {
        assert_eq!(cluster.propose(isr), Err(InvalidRequest), "{isr:?}");
    }
}

#[test]
fn proposal_for_a_deleted_topic_does_not_touch_its_namesake() {
    let mut cluster = Cluster::with_topic(1);
    let delayed = cluster.proposal(&[1]);
    cluster.ask(Request::DeleteTopics { topics: vec![TopicRef::Name(TOPIC.to_owned())] });
    cluster.create(manual(TOPIC, &[&[1, 2, 3]])).unwrap();
    assert_eq!(outcome(cluster.ask(delayed)), Err(UnknownTopicId));
    assert_eq!(cluster.isr(), [1, 2, 3]);
}
