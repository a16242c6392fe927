//! The series that Kafka Exporter has for brokers and topics. One node reports each.

use klamm_metadata::{Image, Partition};
use klamm_types::Offset;

use super::exposition::Page;
use crate::config::ExporterConfig;
use crate::node::Node;
use crate::partitions::PartitionStats;

type Figure = fn(&Partition) -> i64;

const LAYOUT: [(&str, &str, Figure); 5] = [
    ("leader", "The partition's leader, or -1.", |it| it.leader.map_or(-1, |leader| leader.0.into())),
    ("leader_is_preferred", "1 if the first replica leads.", |it| (it.leader.as_ref() == it.replicas.first()).into()),
    ("replicas", "Assigned replicas.", |it| it.replicas.len() as i64),
    ("in_sync_replica", "Replicas in the ISR.", |it| it.isr.len() as i64),
    ("under_replicated_partition", "1 if a replica is out of sync.", |it| (it.isr.len() < it.replicas.len()).into()),
];

/// From the active controller, which can speak for the partitions that have no leader too.
pub(super) fn layout(page: &mut Page, node: &Node, image: &Image, exporter: &ExporterConfig) {
    page.gauge("kafka_exporter_build_info", "The version of the node that stands in for Kafka Exporter.")
        .sample(&[("version", &env!("CARGO_PKG_VERSION"))], 1);
    let brokers = || image.brokers().filter(|broker| !broker.is_fenced());
    page.gauge("kafka_brokers", "Brokers that are not fenced.").value(brokers().count());
    // A node that is only a controller has no inter-broker listener, but usually the brokers' property for it.
    let listener = node.config.inter_broker_listener().map(|listener| &listener.name);
    let listener = listener.or_else(|| node.config.properties.get("inter.broker.listener.name"));
    let mut family = page.gauge("kafka_broker_info", "1 for each of those.");
    for broker in brokers() {
        let address = listener.and_then(|name| broker.listeners.get(name)).or_else(|| broker.listeners.values().next());
        family.sample(&[("id", &broker.id), ("address", &address.map(ToString::to_string).unwrap_or_default())], 1);
    }

    let topics: Vec<_> = image.topics().filter(|topic| exporter.topics.admits(&topic.name)).collect();
    let mut family = page.gauge("kafka_topic_partitions", "The topic's partitions.");
    topics.iter().for_each(|topic| family.sample(&[("topic", &topic.name)], topic.partitions.len()));
    for (what, help, figure) in LAYOUT {
        let name = format!("kafka_topic_partition_{what}");
        let mut family = page.gauge(&name, help);
        for topic in &topics {
            topic.partitions_with_ids().for_each(|(id, it)| family.of_partition(&topic.name, id.index, figure(it)));
        }
    }
}

/// From each partition's leader.
pub(super) fn offsets(page: &mut Page, replicas: &[PartitionStats], exporter: &ExporterConfig) {
    let topics = replicas.chunk_by(|one, next| one.topic == next.topic);
    let admitted = topics.filter(|replicas| exporter.topics.admits(&replicas[0].topic));
    let leaders: Vec<_> = admitted.flatten().filter(|replica| replica.is_leader).collect();
    let mut write = |name, help, offset: fn(&PartitionStats) -> Offset| {
        let mut family = page.gauge(name, help);
        leaders.iter().for_each(|it| family.of_partition(&it.topic, it.index, offset(it)));
    };
    write("kafka_topic_partition_current_offset", "The high watermark.", |it| it.high_watermark);
    write("kafka_topic_partition_oldest_offset", "The first offset.", |it| it.start);
}
