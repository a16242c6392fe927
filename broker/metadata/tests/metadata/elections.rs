//! Who leads while some replica is known to be complete, and the elections that users ask for.

use klamm_metadata::ElectionKind::{Preferred, Unclean};
use klamm_metadata::RefusalKind::*;
use klamm_metadata::{ConfigOp, ConfigResource, Request, preferred_elections};
use klamm_types::NodeId;

use crate::harness::{Cluster, Stop, TOPIC, manual, name};

#[test]
fn next_replica_in_the_list_takes_over_and_keeps_the_lead() {
    let mut cluster = Cluster::of(3);
    cluster.create(manual(TOPIC, &[&[2, 3, 1]])).unwrap();
    cluster.fence(&[2]);
    assert_eq!(cluster.leader(), Some(3));
    cluster.restart(2, Stop::Clean);
    cluster.propose(&[1, 2, 3]).unwrap();
    assert_eq!(cluster.leader(), Some(3));
}

#[test]
fn preferred_replica_gets_the_lead_back_only_once_it_is_in_sync() {
    let mut cluster = Cluster::with_topic(1);
    assert_eq!(cluster.elect(Preferred), Err(ElectionNotNeeded));
    cluster.restart(1, Stop::Clean);
    assert_eq!(cluster.elect(Preferred), Err(PreferredLeaderUnavailable));
    assert_eq!(preferred_elections(&cluster.image), []);
    cluster.propose(&[1, 2, 3]).unwrap();
    assert_eq!(preferred_elections(&cluster.image), [name()]);
    cluster.elect(Preferred).unwrap();
    assert_eq!((cluster.leader(), cluster.isr()), (Some(1), vec![1, 2, 3]));
}

/// Jepsen, 2013: the ISR shrank to the leader, and then a lagging replica was elected.
#[test]
fn lagging_replica_is_not_elected_when_the_isr_is_gone() {
    let mut cluster = Cluster::with_topic(1);
    cluster.propose(&[1]).unwrap();
    cluster.fence(&[1]);
    assert_eq!(cluster.leader(), None);
    cluster.unfence(1).unwrap();
    assert_eq!(cluster.leader(), Some(1));
}

#[test]
fn unclean_election_on_request_needs_a_leaderless_partition_and_a_running_replica() {
    let mut cluster = Cluster::with_topic(1);
    assert_eq!(cluster.elect(Unclean), Err(ElectionNotNeeded));
    cluster.fence(&[3, 2, 1]);
    assert_eq!(cluster.elect(Unclean), Err(NoReplicaAvailable));
    cluster.unfence(3).unwrap();
    cluster.elect(Unclean).unwrap();
    assert_eq!((cluster.leader(), cluster.isr()), (Some(3), vec![3]));
}

#[test]
fn replica_passed_over_by_an_unclean_election_is_no_longer_eligible() {
    let mut cluster = Cluster::with_topic(2);
    cluster.fence(&[3, 2, 1]);
    cluster.unfence(3).unwrap();
    cluster.elect(Unclean).unwrap();
    cluster.fence(&[3]);
    cluster.unfence(1).unwrap();
    assert_eq!(cluster.leader(), None);
}

#[test]
fn enabling_unclean_election_ends_an_outage_at_once() {
    for resource in [ConfigResource::Topic(TOPIC.to_owned()), ConfigResource::Cluster] {
        let mut cluster = Cluster::with_topic(1);
        cluster.propose(&[1]).unwrap();
        cluster.fence(&[1]);
        cluster.edit(resource, "unclean.leader.election.enable", ConfigOp::Set("TRUE".to_owned())).unwrap();
        assert_eq!(cluster.leader(), Some(2));
    }
}

#[test]
fn unclean_election_prefers_a_lagging_replica_to_an_empty_one() {
    let mut cluster = Cluster::with_topic(1);
    cluster.propose(&[1]).unwrap();
    cluster.restart(2, Stop::DiskReplaced);
    cluster.fence(&[1]);
    cluster.elect(Unclean).unwrap();
    assert_eq!(cluster.leader(), Some(3));
}

/// KIP-966.
#[test]
fn eligible_replica_leads_instead_of_the_last_in_sync_one_that_lost_power() {
    let mut cluster = Cluster::with_topic(2);
    cluster.propose(&[1, 2]).unwrap();
    cluster.fence(&[2]);
    assert_eq!((cluster.isr(), cluster.eligible()), (vec![1], vec![2]));
    cluster.restart(1, Stop::Unclean);
    assert_eq!(cluster.leader(), None);
    cluster.unfence(2).unwrap();
    assert_eq!((cluster.leader(), cluster.isr()), (Some(2), vec![2]));
}

/// KIP-966.
#[test]
fn eligibility_ends_when_the_high_watermark_can_move_again() {
    let refill: fn(&mut Cluster) = |cluster| cluster.propose(&[1, 3]).unwrap();
    let lower_min_isr: fn(&mut Cluster) = |cluster| cluster.set("min.insync.replicas", "1").unwrap();
    for thaw in [refill, lower_min_isr] {
        let mut cluster = Cluster::with_topic(2);
        cluster.propose(&[1, 2]).unwrap();
        cluster.propose(&[1]).unwrap();
        assert_eq!(cluster.eligible(), [2]);
        thaw(&mut cluster);
        assert_eq!(cluster.eligible(), []);
    }
}

#[test]
fn replica_stays_eligible_through_a_clean_restart_only() {
    for (stop, leader) in [(Stop::Clean, Some(2)), (Stop::Unclean, None), (Stop::DiskReplaced, None)] {
        let mut cluster = Cluster::with_topic(2);
        cluster.fence(&[3, 2, 1]);
        cluster.restart(2, stop);
        assert_eq!(cluster.leader(), leader, "{stop:?}");
    }
}

#[test]
fn clean_stop_of_an_earlier_life_proves_nothing() {
    let mut cluster = Cluster::with_topic(2);
    cluster.fence(&[3, 2, 1]);
    let restored_from_backup = cluster.registration(2, Stop::Clean);
    cluster.register(2, Stop::Clean);
    cluster.ask(Request::Register(restored_from_backup));
    assert_eq!(cluster.eligible(), [1]);
}

/// KIP-501.
#[test]
fn slow_leader_resigns_only_to_a_replica_that_is_in_sync() {
    let mut cluster = Cluster::with_topic(1);
    let resign = |cluster: &mut Cluster, node| {
        cluster.ask(Request::Resign { node: NodeId(node), epoch: cluster.epoch(node), partitions: vec![cluster.id()] });
        cluster.leader()
    };
    cluster.propose(&[1, 3]).unwrap();
    assert_eq!(resign(&mut cluster, 1), Some(3));
    cluster.propose(&[3]).unwrap();
    assert_eq!(resign(&mut cluster, 3), Some(3));
}

#[test]
fn replica_with_no_room_for_its_log_gives_up_the_lead_and_then_the_isr() {
    let mut cluster = Cluster::with_topic(1);
    for isr_size in [3, 2] {
        cluster.ask(Request::Resign { node: NodeId(1), epoch: cluster.epoch(1), partitions: vec![cluster.id()] });
        assert_eq!((cluster.leader(), cluster.partition().isr.len()), (Some(2), isr_size));
    }
    assert!(!cluster.partition().isr.contains(&NodeId(1)));
}
