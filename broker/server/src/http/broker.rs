//! What a broker says about its replicas, and about the traffic of their topics.

use klamm_metadata::Image;

use super::exposition::Page;
use crate::access::Counter;
use crate::metrics::TopicTraffic;
use crate::node::Node;
use crate::partitions::PartitionStats;

/// The end of a name, its help, and where its value comes from.
type Row<F> = (&'static str, &'static str, F);
type CounterOf = fn(&TopicTraffic) -> &Counter;
type GaugeOf = fn(&PartitionStats) -> i64;

const TRAFFIC: [Row<CounterOf>; 7] = [
    ("bytesin", "Bytes that were written here as the leader.", |it| &it.bytes_in),
    ("messagesin", "Records that were written here as the leader.", |it| &it.records_in),
    ("bytesout", "Bytes that consumers read here.", |it| &it.bytes_out),
    ("totalproducerequests", "Producers' writes to a partition.", |it| &it.writes),
    ("failedproducerequests", "Producers' writes to a partition that failed.", |it| &it.failed_writes),
    ("totalfetchrequests", "Consumers' reads of a partition that gave records or failed.", |it| &it.reads),
    ("failedfetchrequests", "Consumers' reads of a partition that failed.", |it| &it.failed_reads),
];

const OF_EACH_REPLICA: [Row<GaugeOf>; 3] = [
    ("size", "The bytes in this replica's log.", |it| it.size_bytes as i64),
    ("logstartoffset", "This replica's first offset.", |it| it.start.0),
    ("logendoffset", "The offset after this replica's last.", |it| it.end.0),
];

const OF_EACH_LEADER: [Row<GaugeOf>; 5] = [
    ("replicascount", "Assigned replicas.", |it| it.replicas as i64),
    ("insyncreplicascount", "Replicas in the ISR.", |it| it.in_sync as i64),
    ("atminisr", "1 if the ISR has no replica to spare.", |it| (it.in_sync == it.min_isr).into()),
    ("underminisr", "1 if writes with acks=all are refused.", |it| (it.in_sync < it.min_isr).into()),
    ("laststableoffsetlag", "Committed offsets behind an open transaction.", |it| it.high_watermark - it.last_stable),
];

pub(super) fn write(page: &mut Page, node: &Node, image: &Image, replicas: &[PartitionStats]) {
    let leaders = || replicas.iter().filter(|replica| replica.is_leader);
    let led = |wanted: fn(&PartitionStats) -> bool| leaders().filter(|leader| wanted(leader)).count();
    let moving = image.partitions().filter(|(_, _, it)| it.reassignment.is_some());
    let moving = moving.filter(|(_, _, it)| it.leader == Some(node.config.node_id)).count();
    for (what, help, value) in [
        ("partitioncount", "Replicas on this broker.", replicas.len()),
        ("leadercount", "Partitions that this broker leads.", leaders().count()),
        ("underreplicatedpartitions", "Of those, with a replica out of sync.", under_replicated(node, image)),
        ("atminisrpartitioncount", "Of those, with no replica to spare.", led(|it| it.in_sync == it.min_isr)),
        ("underminisrpartitioncount", "Of those, refusing acks=all.", led(|it| it.in_sync < it.min_isr)),
        ("reassigningpartitions", "Of those, being moved.", moving),
    ] {
        page.gauge(&format!("kafka_server_replicamanager_{what}"), help).value(value);
    }
    page.gauge("kafka_log_logmanager_offlinelogdirectorycount", "Log directories that have failed.")
        .value(node.partitions.offline_dirs());
    page.gauge("kafka_server_fetchsessioncache_numincrementalfetchsessions", "Fetch sessions in the cache.")
        .value(node.fetch_sessions.count());
    page.gauge("klamm_request_memory_bytes", "The part of queued.max.request.bytes that is in use.")
        .value(node.request_memory.in_use());

    let traffic = node.partitions.traffic();
    let topics: Vec<_> = image.topics().filter_map(|topic| Some((&topic.name, traffic.get(topic.id)?))).collect();
    for (what, help, counter) in TRAFFIC {
        let name = format!("kafka_server_brokertopicmetrics_{what}{}_total", page.either("", "persec"));
        let mut family = page.counter(&name, help);
        topics.iter().for_each(|(topic, traffic)| family.sample(&[("topic", topic)], counter(traffic).get()));
    }
    for (what, help, value) in OF_EACH_REPLICA {
        let name = format!("kafka_log_log_{what}");
        let mut family = page.gauge(&name, help);
        replicas.iter().for_each(|it| family.of_partition(&it.topic, it.index, value(it)));
    }
    for (what, help, value) in OF_EACH_LEADER {
        let name = format!("kafka_cluster_partition_{what}");
        let mut family = page.gauge(&name, help);
        leaders().for_each(|it| family.of_partition(&it.topic, it.index, value(it)));
    }
}

/// As in Kafka, a replica that a reassignment is still filling is not missed, or every move would raise an alert.
fn under_replicated(node: &Node, image: &Image) -> usize {
    let led = image.partitions().map(|(_, _, partition)| partition).filter(|it| it.leader == Some(node.config.node_id));
    led.filter(|it| it.isr.len() + it.adding().len() < it.replicas.len()).count()
}
