use klamm_metadata::RefusalKind::*;
use klamm_metadata::{Move, Request};

use crate::harness::{Cluster, name, nodes, outcome};

#[test]
fn old_replicas_stay_until_every_new_one_is_in_sync() {
    let mut cluster = Cluster::with_topic(2);
    cluster.reassign(Some(&[4, 5, 3])).unwrap();
    cluster.propose(&[1, 2, 3, 4]).unwrap();
    let moving = cluster.partition();
    assert_eq!(moving.replicas, nodes(&[4, 5, 3, 1, 2]));
    assert_eq!((moving.adding(), moving.removing()), (nodes(&[4, 5]), nodes(&[1, 2])));

    cluster.propose(&[1, 2, 3, 4, 5]).unwrap();
    assert_eq!((&cluster.partition().replicas, &cluster.partition().reassignment), (&nodes(&[4, 5, 3]), &None));
    assert_eq!((cluster.leader(), cluster.isr()), (Some(4), vec![3, 4, 5]));
}

#[test]
fn leader_that_stays_gets_a_new_epoch_when_a_replica_is_dropped() {
    let mut cluster = Cluster::with_topic(1);
    cluster.reassign(Some(&[1, 2])).unwrap();
    assert_eq!((cluster.leader(), cluster.partition().leader_epoch.0, cluster.isr()), (Some(1), 1, vec![1, 2]));
}

#[test]
fn reordering_is_done_at_once_and_leaves_the_leader() {
    let mut cluster = Cluster::with_topic(1);
    cluster.reassign(Some(&[3, 2, 1])).unwrap();
    assert_eq!((&cluster.partition().replicas, &cluster.partition().reassignment), (&nodes(&[3, 2, 1]), &None));
    assert_eq!(cluster.leader(), Some(1));
}

#[test]
fn move_does_not_finish_below_min_isr() {
    let mut cluster = Cluster::with_topic(2);
    cluster.fence(&[2, 3]);
    cluster.reassign(Some(&[4, 2, 3])).unwrap();
    cluster.propose(&[1, 4]).unwrap();
    assert_eq!(cluster.partition().removing(), nodes(&[1]));
    cluster.unfence(2).unwrap();
    cluster.propose(&[1, 2, 4]).unwrap();
    assert_eq!(cluster.isr(), [2, 4]);
}

#[test]
fn fewer_replicas_must_all_be_in_sync_before_the_rest_go() {
    let mut cluster = Cluster::with_topic(1);
    cluster.propose(&[1, 3]).unwrap();
    cluster.reassign(Some(&[1, 2])).unwrap();
    assert_eq!(cluster.isr(), [1, 3]);
    cluster.propose(&[1, 2, 3]).unwrap();
    assert_eq!(cluster.partition().replicas, nodes(&[1, 2]));
}

#[test]
fn cancel_restores_the_original_order_even_after_a_second_move() {
    let mut cluster = Cluster::with_topic(1);
    cluster.reassign(Some(&[4, 3, 2])).unwrap();
    cluster.reassign(Some(&[5, 2, 1])).unwrap();
    cluster.reassign(None).unwrap();
    assert_eq!(cluster.partition().replicas, nodes(&[1, 2, 3]));
    assert_eq!(cluster.reassign(None), Err(NoReassignment));
}

#[test]
fn cancel_that_would_drop_the_only_complete_copy_needs_unclean_election() {
    let mut cluster = Cluster::with_topic(1);
    cluster.reassign(Some(&[4, 5])).unwrap();
    cluster.propose(&[1, 4]).unwrap();
    cluster.fence(&[1]);
    assert_eq!(cluster.reassign(None), Err(InvalidAssignment));
    cluster.set("unclean.leader.election.enable", "true").unwrap();
    cluster.reassign(None).unwrap();
    assert_eq!(cluster.leader(), Some(2));
}

#[test]
fn second_move_keeps_the_only_complete_copy_that_the_first_one_made() {
    let mut cluster = Cluster::with_topic(1);
    cluster.reassign(Some(&[4, 5])).unwrap();
    cluster.propose(&[1, 4]).unwrap();
    cluster.fence(&[1]);
    cluster.reassign(Some(&[1, 2, 3])).unwrap();
    assert_eq!(cluster.leader(), Some(4));
    cluster.propose(&[4, 2]).unwrap();
    assert_eq!((cluster.leader(), &cluster.partition().replicas), (Some(2), &nodes(&[1, 2, 3])));
}

#[test]
fn bad_targets_change_nothing() {
    let mut cluster = Cluster::with_topic(1);
    let before = cluster.image.clone();
    for target in [&[][..], &[1, 1, 2], &[1, 2, 9]] {
        assert_eq!(cluster.reassign(Some(target)), Err(InvalidAssignment), "{target:?}");
    }
    let moves = vec![Move { partition: name(), target: Some(nodes(&[1, 2])) }];
    let resize = Request::Reassign { moves, allow_replication_factor_change: false };
    assert_eq!(outcome(cluster.ask(resize)), Err(InvalidReplicationFactor));
    assert_eq!(cluster.image, before);
}
