//! Finding a leader by comparing logs, after every eligible replica stopped uncleanly (KIP-966).

use klamm_metadata::{Context, ElectionKind, Registration, Request};
use klamm_types::NodeId;

use crate::harness::{Cluster, Stop, TOPIC, manual, sorted};

/// Brokers 2 and 3 were the last eligible. Broker 1 left first, and is still down.
fn after_a_power_cut() -> Cluster {
    let mut cluster = Cluster::with_topic(2);
    cluster.fence(&[1]);
    cluster.restart(2, Stop::Unclean);
    cluster.restart(3, Stop::Unclean);
    assert_eq!((cluster.leader(), sorted(&cluster.partition().last_eligible)), (None, vec![2, 3]));
    cluster
}

#[test]
fn highest_epoch_wins_and_then_the_longest_log() {
    for (second, third, leader) in [((1, 50), (1, 60), 3), ((1, 50), (0, 60), 2), ((1, 50), (1, 50), 2)] {
        let mut cluster = after_a_power_cut();
        cluster.report(3, third.0, third.1);
        assert_eq!(cluster.leader(), None);
        cluster.report(2, second.0, second.1);
        assert_eq!(cluster.leader(), Some(leader));
    }
}

#[test]
fn going_on_without_one_of_the_last_eligible_takes_an_unclean_election() {
    let mut cluster = after_a_power_cut();
    cluster.fence(&[3]);
    cluster.restart(1, Stop::Unclean);
    cluster.report(1, 0, 10);
    cluster.report(2, 1, 50);
    assert_eq!(cluster.leader(), None);
    cluster.elect(ElectionKind::Unclean).unwrap();
    assert_eq!(cluster.leader(), Some(2));
}

#[test]
fn most_complete_replica_is_awaited_if_it_goes_down_after_its_report() {
    let mut cluster = after_a_power_cut();
    cluster.report(3, 1, 60);
    cluster.fence(&[3]);
    cluster.report(2, 1, 50);
    assert_eq!(cluster.leader(), None);
    cluster.unfence(3).unwrap();
    assert_eq!(cluster.leader(), Some(3));
}

#[test]
fn report_is_forgotten_when_its_broker_restarts() {
    let mut cluster = after_a_power_cut();
    cluster.report(3, 1, 60);
    cluster.restart(3, Stop::Unclean);
    cluster.report(2, 1, 50);
    assert!(cluster.partition().awaits_log_end_of(NodeId(3)));
    cluster.report(3, 1, 40);
    assert_eq!(cluster.leader(), Some(2));
}

#[test]
fn report_from_an_earlier_outage_is_ignored() {
    let mut cluster = after_a_power_cut();
    cluster.restart(1, Stop::Unclean);
    let delayed = cluster.log_end(1, Some(1), 99);
    [1, 2, 3].into_iter().for_each(|node| cluster.report(node, 1, 40 + i64::from(node)));
    cluster.restart(3, Stop::Unclean);
    cluster.restart(2, Stop::Unclean);
    cluster.ask(delayed);
    assert!(cluster.partition().awaits_log_end_of(NodeId(1)));
}

#[test]
fn first_node_back_wins_if_its_log_continues_the_others() {
    for (epoch, leader) in [(0, 1), (1, 3)] {
        let mut cluster = Cluster::with_topic(1);
        [1, 2, 3].into_iter().for_each(|node| cluster.restart(node, Stop::Unclean));
        cluster.report(3, 0, 50);
        cluster.report(2, 0, 40);
        // Under another epoch, the longer log could be a fork that was never committed.
        cluster.report(1, epoch, 60);
        assert_eq!(cluster.leader(), Some(leader));
    }
}

#[test]
fn log_emptied_by_retention_competes_by_its_end_offset() {
    let mut cluster = after_a_power_cut();
    cluster.report(2, 1, 50);
    cluster.ask(cluster.log_end(3, None, 60));
    assert_eq!(cluster.leader(), Some(3));
}

#[test]
fn wiped_replica_is_never_elected() {
    let mut cluster = after_a_power_cut();
    cluster.restart(2, Stop::DiskReplaced);
    cluster.report(2, 9, 999);
    cluster.report(3, 1, 50);
    assert_eq!(cluster.leader(), Some(3));

    cluster.restart(3, Stop::DiskReplaced);
    cluster.restart(3, Stop::Clean);
    assert_eq!(cluster.leader(), None);
}

#[test]
fn wiped_replica_counts_again_once_it_has_caught_up() {
    let mut cluster = Cluster::with_topic(1);
    cluster.restart(2, Stop::DiskReplaced);
    cluster.propose(&[1, 2]).unwrap();
    cluster.fence(&[1]);
    assert_eq!(cluster.leader(), Some(2));
}

#[test]
fn only_replica_leads_again_after_a_crash_and_a_new_disk_counts_as_a_loss() {
    let mut cluster = Cluster::of(1);
    cluster.create(manual(TOPIC, &[&[1]])).unwrap();
    for (stop, losses) in [(Stop::Unclean, vec![]), (Stop::DiskReplaced, vec![true])] {
        cluster.register(1, stop);
        let unfence = Request::Unfence { node: NodeId(1), epoch: cluster.epoch(1) };
        let decision =
            klamm_metadata::decide(&cluster.image, unfence, &mut Context { random: &mut || 0, room: usize::MAX });
        assert_eq!(Vec::from_iter(decision.unclean_elections.iter().map(|election| election.is_wiped)), losses);
        cluster.unfence(1).unwrap();
        assert_eq!(cluster.leader(), Some(1));
    }
}

#[test]
fn only_replica_waits_for_a_directory_that_did_not_open() {
    let mut cluster = Cluster::of(1);
    cluster.create(manual(TOPIC, &[&[1]])).unwrap();
    let registration = Registration { has_failed_dir: true, ..cluster.registration(1, Stop::DiskReplaced) };
    cluster.ask(Request::Register(registration));
    cluster.unfence(1).unwrap();
    assert_eq!(cluster.leader(), None);
}

#[test]
fn a_new_disk_is_not_elected_while_a_move_may_have_copied_the_records() {
    let mut cluster = Cluster::of(2);
    cluster.create(manual(TOPIC, &[&[1]])).unwrap();
    cluster.reassign(Some(&[2])).unwrap();
    cluster.restart(1, Stop::DiskReplaced);
    assert_eq!(cluster.leader(), None);
}

#[test]
fn a_starting_broker_is_awaited_since_its_log_may_be_the_longest() {
    for (comes_up, leader) in [(true, 1), (false, 3)] {
        let mut cluster = after_a_power_cut();
        cluster.register(1, Stop::Unclean);
        cluster.report(2, 1, 50);
        cluster.report(3, 1, 60);
        cluster.report(1, 1, 70);
        assert_eq!(cluster.leader(), None);
        if comes_up {
            cluster.unfence(1).unwrap()
        } else {
            cluster.fence(&[1])
        }
        assert_eq!(cluster.leader(), Some(leader));
    }
}

#[test]
fn a_directory_that_was_only_missing_for_a_while_counts_again() {
    let mut cluster = Cluster::with_topic(1);
    cluster.fence(&[2, 3]);
    let dirs = cluster.image.broker(NodeId(1)).unwrap().dirs.clone();
    cluster.restart(1, Stop::DiskReplaced);
    assert_eq!((cluster.leader(), sorted(&cluster.partition().wiped)), (None, vec![1]));

    let registration = Registration { dirs, ..cluster.registration(1, Stop::Unclean) };
    cluster.ask(Request::Register(registration));
    cluster.unfence(1).unwrap();
    cluster.report(1, 0, 10);
    assert_eq!(cluster.leader(), Some(1));
}

#[test]
fn a_replica_that_must_drop_committed_records_is_not_elected() {
    let mut cluster = Cluster::with_topic(3);
    cluster.ask(Request::ReplicasDamaged { node: NodeId(2), epoch: cluster.epoch(2), partitions: vec![cluster.id()] });
    cluster.fence(&[3, 1]);
    assert_eq!((cluster.leader(), cluster.eligible()), (None, vec![1, 3]));
}
