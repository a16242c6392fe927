//! What the active controller says about the whole cluster.

use klamm_metadata::{Image, Partition};

use super::exposition::Page;

pub(super) fn write(page: &mut Page, image: &Image) {
    let fenced = image.brokers().filter(|broker| broker.is_fenced()).count();
    let partitions = |wanted: fn(&Partition) -> bool| image.partitions().filter(|(_, _, each)| wanted(each)).count();
    let imbalanced = partitions(|it| it.leader.is_some() && it.leader.as_ref() != it.replicas.first());
    for (what, help, value) in [
        ("activebrokercount", "Registered brokers that are not fenced.", image.brokers().count() - fenced),
        ("fencedbrokercount", "Registered brokers that are fenced.", fenced),
        ("globaltopiccount", "Topics.", image.topic_count()),
        ("globalpartitioncount", "Partitions.", image.partition_count()),
        ("offlinepartitionscount", "Partitions with no leader.", partitions(|it| it.leader.is_none())),
        ("preferredreplicaimbalancecount", "Partitions led by another replica than their first.", imbalanced),
    ] {
        page.gauge(&format!("kafka_controller_kafkacontroller_{what}"), help).value(value);
    }
}
