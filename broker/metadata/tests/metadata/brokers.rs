//! Registration, fencing, shutdown and failed disks.

use klamm_metadata::RefusalKind::*;
use klamm_metadata::{DirAssignment, FormatLevels, Registration, Request, Response, stop_blockers};
use klamm_types::{DirId, NodeId};

use crate::harness::{Cluster, Stop, TOPIC, manual, outcome, sorted};

#[test]
fn cluster_id_is_set_once() {
    let mut cluster = Cluster::of(0);
    cluster.ask(Request::Found { cluster_id: "other".to_owned(), format_level: 1 });
    assert_eq!(cluster.image.cluster_id(), Some("test"));
}

#[test]
fn repeated_registration_is_not_a_restart() {
    let mut cluster = Cluster::of(0);
    let request = Request::Register(cluster.registration(1, Stop::Unclean));
    let first = cluster.ask(request.clone());
    cluster.unfence(1).unwrap();
    assert_eq!(cluster.ask(request), first);
    assert!(cluster.image.is_active(NodeId(1)));
}

#[test]
fn broker_that_cannot_read_the_stored_format_is_turned_away() {
    let mut cluster = Cluster::of(0);
    let registration =
        Registration { formats: FormatLevels { min: 7, max: 9 }, ..cluster.registration(1, Stop::Unclean) };
    assert_eq!(outcome(cluster.ask(Request::Register(registration))), Err(UnsupportedFormat));
}

#[test]
fn fencing_meant_for_an_earlier_life_is_refused() {
    let mut cluster = Cluster::of(1);
    let delayed = Request::Fence { node: NodeId(1), epoch: cluster.epoch(1) };
    cluster.restart(1, Stop::Clean);
    assert_eq!(outcome(cluster.ask(delayed)), Err(StaleBrokerEpoch));
}

#[test]
fn leader_that_restarts_before_it_is_fenced_loses_the_lead() {
    let mut cluster = Cluster::with_topic(1);
    cluster.restart(1, Stop::Unclean);
    assert_eq!((cluster.leader(), cluster.isr()), (Some(2), vec![2, 3]));
}

#[test]
fn shutdown_hands_over_while_the_broker_is_still_listed() {
    let mut cluster = Cluster::with_topic(2);
    cluster.begin_shutdown(1);
    assert_eq!((cluster.leader(), cluster.isr()), (Some(2), vec![2, 3]));
    assert!(!cluster.image.broker(NodeId(1)).unwrap().is_fenced());
}

/// KIP-841.
#[test]
fn late_heartbeat_cannot_revive_a_broker_that_has_shut_down() {
    let mut cluster = Cluster::of(1);
    cluster.begin_shutdown(1);
    cluster.fence(&[1]);
    assert_eq!(cluster.unfence(1), Err(InvalidRequest));
    cluster.restart(1, Stop::Clean);
    assert!(cluster.image.is_active(NodeId(1)));
}

#[test]
fn unregistered_broker_leaves_the_isr_and_never_gets_its_epoch_again() {
    let mut cluster = Cluster::with_topic(1);
    cluster.restart(1, Stop::Clean);
    let epoch = cluster.epoch(1);
    for node in [1, 2] {
        cluster.ask(Request::UnregisterBroker { node: NodeId(node) });
    }
    assert_eq!((cluster.isr(), sorted(&cluster.partition().replicas)), (vec![3], vec![1, 2, 3]));
    assert_eq!(outcome(cluster.ask(Request::UnregisterBroker { node: NodeId(1) })), Err(UnknownBroker));
    cluster.restart(1, Stop::Unclean);
    assert!(cluster.epoch(1) > epoch);
}

#[test]
fn failed_log_takes_only_its_own_partition_offline_until_a_restart() {
    let mut cluster = Cluster::with_topic(1);
    cluster.create(manual("other", &[&[1, 2]])).unwrap();
    cluster.ask(Request::ReplicasOffline { node: NodeId(1), epoch: cluster.epoch(1), partitions: vec![cluster.id()] });
    assert_eq!(cluster.leader(), Some(2));
    assert_eq!(cluster.image.topic("other").unwrap().partitions[0].leader, Some(NodeId(1)));
    assert_eq!(cluster.propose(&[1, 2, 3]), Err(IneligibleReplica));
    cluster.restart(1, Stop::Unclean);
    assert_eq!(cluster.propose(&[1, 2, 3]), Ok(()));
}

#[test]
fn lost_directory_costs_only_the_replicas_that_it_held() {
    let mut cluster = Cluster::of(0);
    let (kept, lost) = (DirId(cluster.fresh_id()), DirId(cluster.fresh_id()));
    cluster.disks.insert(1, vec![kept, lost]);
    cluster.restart(1, Stop::Unclean);
    cluster.create(manual(TOPIC, &[&[1], &[1], &[1]])).unwrap();
    let ids = cluster.image.partitions().map(|(id, ..)| id);
    let assignments = ids.zip([kept, lost]).map(|(partition, dir)| DirAssignment { partition, dir }).collect();
    cluster.ask(Request::AssignDirs { node: NodeId(1), epoch: cluster.epoch(1), assignments });

    cluster.disks.insert(1, vec![kept]);
    let registration = Registration { has_failed_dir: true, ..cluster.registration(1, Stop::Clean) };
    cluster.ask(Request::Register(registration));
    cluster.unfence(1).unwrap();
    let leaders: Vec<_> = cluster.image.partitions().map(|(.., partition)| partition.leader).collect();
    // The third was never assigned, so it may have been in either.
    assert_eq!(leaders, [Some(NodeId(1)), None, None]);
}

#[test]
fn replica_cannot_be_assigned_to_an_unregistered_directory() {
    let mut cluster = Cluster::with_topic(1);
    let assignments = vec![DirAssignment { partition: cluster.id(), dir: DirId(cluster.fresh_id()) }];
    let request = Request::AssignDirs { node: NodeId(1), epoch: cluster.epoch(1), assignments };
    assert_eq!(outcome(cluster.ask(request)), Err(InvalidRequest));
}

/// A roll that trusts stale health takes two brokers down together.
#[test]
fn second_broker_may_not_stop_until_the_first_is_back_in_sync() {
    let mut cluster = Cluster::with_topic(2);
    assert!(stop_blockers(&cluster.image, NodeId(2)).is_empty());
    cluster.restart(1, Stop::Clean);
    assert_eq!(
        stop_blockers(&cluster.image, NodeId(2)),
        ["partition orders-0 has in-sync replicas [2, 3] and needs 2 besides broker 2"]
    );
    assert!(stop_blockers(&cluster.image, NodeId(1)).is_empty());
    cluster.propose(&[1, 2, 3]).unwrap();
    assert!(stop_blockers(&cluster.image, NodeId(2)).is_empty());
}

#[test]
fn partition_with_no_replica_to_spare_does_not_block_a_roll_forever() {
    let mut cluster = Cluster::with_topic(3);
    cluster.create(manual("single", &[&[1]])).unwrap();
    assert!(stop_blockers(&cluster.image, NodeId(1)).is_empty());
}

#[test]
fn producer_id_blocks_never_overlap_even_after_a_quorum_recovery() {
    let mut cluster = Cluster::of(0);
    let recovered_from = cluster.image.clone();
    let allocate = |cluster: &mut Cluster| match cluster.ask(Request::AllocateProducerIds) {
        Response::ProducerIds { first, count } => first..first + count,
        other => panic!("{other:?}"),
    };
    let (first, second) = (allocate(&mut cluster), allocate(&mut cluster));
    assert!(!first.is_empty() && first.end <= second.start);
    cluster.image = recovered_from;
    cluster.image.skip_epochs(10);
    assert!(second.end <= allocate(&mut cluster).start);
}
