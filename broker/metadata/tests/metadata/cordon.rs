use klamm_metadata::settings::CORDONED;
use klamm_metadata::{ConfigOp, ConfigResource, OFFSETS_TOPIC, RefusalKind, Request};
use klamm_types::NodeId;

use crate::harness::{Cluster, Stop, TOPIC, manual, placed};

fn cordon(cluster: &mut Cluster, node: i32, dirs: &str) -> Result<(), RefusalKind> {
    cluster.edit(ConfigResource::Broker(NodeId(node)), CORDONED, ConfigOp::Set(dirs.to_owned()))
}

fn replicas_on(cluster: &Cluster, node: i32) -> usize {
    cluster.image.partitions().filter(|(.., partition)| partition.replicas.contains(&NodeId(node))).count()
}

#[test]
fn a_cordoned_broker_gets_no_new_replica_in_any_way() {
    let mut cluster = Cluster::of(4);
    cluster.create(manual(TOPIC, &[&[1, 2]])).unwrap();
    cordon(&mut cluster, 4, "*").unwrap();
    cluster.restart(4, Stop::Clean);

    cluster.create(placed("placed", 12, 3)).unwrap();
    assert_eq!(cluster.create(placed("wide", 1, 4)), Err(RefusalKind::InvalidReplicationFactor));
    assert_eq!(cluster.create(manual("manual", &[&[4]])), Err(RefusalKind::InvalidAssignment));
    assert_eq!(cluster.reassign(Some(&[1, 4])), Err(RefusalKind::InvalidAssignment));
    assert_eq!(replicas_on(&cluster, 4), 0);

    cordon(&mut cluster, 4, "").unwrap();
    cluster.create(placed("wide", 1, 4)).unwrap();
}

#[test]
fn a_cordoned_broker_keeps_its_replicas_through_a_move() {
    let mut cluster = Cluster::of(3);
    cluster.create(manual(TOPIC, &[&[1, 2]])).unwrap();
    cordon(&mut cluster, 1, "*").unwrap();
    cluster.reassign(Some(&[1, 3])).unwrap();
    assert_eq!(cluster.leader(), Some(1));
}

#[test]
fn a_broker_can_be_cordoned_before_it_registers() {
    let mut cluster = Cluster::of(1);
    cordon(&mut cluster, 2, "*").unwrap();
    cluster.restart(2, Stop::Unclean);
    cluster.create(placed(TOPIC, 4, 1)).unwrap();
    assert_eq!(replicas_on(&cluster, 2), 0);
}

#[test]
fn only_a_whole_and_single_broker_can_be_cordoned() {
    let mut cluster = Cluster::of(1);
    assert!(cordon(&mut cluster, 1, "/var/lib/kafka").is_err());
    assert!(cluster.edit(ConfigResource::Cluster, CORDONED, ConfigOp::Set("*".to_owned())).is_err());
}

#[test]
fn an_internal_topic_fits_a_cluster_that_was_shrunk_and_waits_for_one_that_is_starting() {
    let mut cluster = Cluster::of(2);
    assert_eq!(cluster.create(placed(OFFSETS_TOPIC, 1, 3)), Err(RefusalKind::InvalidReplicationFactor));
    cordon(&mut cluster, 2, "*").unwrap();
    cluster.ask(Request::UnregisterBroker { node: NodeId(2) });
    assert_eq!(cluster.create(placed(TOPIC, 1, 3)), Err(RefusalKind::InvalidReplicationFactor));
    cluster.create(placed(OFFSETS_TOPIC, 1, 3)).unwrap();
    assert_eq!(replicas_on(&cluster, 1), 1);
}
