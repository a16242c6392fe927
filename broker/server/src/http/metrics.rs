//! What a node reports. Dashboards and alerts rely on these names: add new ones, and change none.

use std::fmt::Display;

use klamm_metadata::{BrokerState, Image, Partition};

use super::exposition::{Family, Page};
use crate::node::Node;
use crate::partitions::PartitionStats;

pub(super) fn write(page: &mut Page, node: &Node) {
    let (image, status) = (node.image(), node.control.status().get());
    page.gauge("klamm_node_info", "This node's identity.").sample(
        &[
            ("node_id", &node.config.node_id),
            ("cluster_id", &image.cluster_id().unwrap_or_default()),
            ("roles", &node.config.roles),
            ("rack", &node.config.rack.as_deref().unwrap_or_default()),
        ],
        1,
    );
    page.gauge("klamm_controller_active", "1 on the active controller.").value(u8::from(status.is_active_controller));
    page.counter("klamm_controller_unclean_elections_total", "Elections held here that may have lost records.")
        .value(node.control.unclean_elections());
    page.gauge("klamm_quorum_has_leader", "1 if this node knows the quorum's leader.")
        .value(u8::from(status.leader.is_some()));
    page.gauge("klamm_quorum_term", "Rises with each election of a controller.").value(status.term);
    page.gauge("klamm_quorum_applied_index", "The last metadata entry that this node has applied.")
        .value(status.applied_index);

    super::access::write(page, node);

    // From one node only, so that a sum over all of them is right.
    if status.is_active_controller {
        cluster(page, &image);
    }
    if node.config.roles.broker {
        let mut replicas = node.partitions.stats();
        replicas.sort_by(|one, other| (&one.topic, one.index).cmp(&(&other.topic, other.index)));
        broker(page, node, &replicas);
        partitions(page, &replicas);
    }
}

fn cluster(page: &mut Page, image: &Image) {
    let mut brokers = page.gauge("klamm_cluster_brokers", "Registered brokers.");
    let states = [
        ("starting", BrokerState::Starting),
        ("active", BrokerState::Active),
        ("stopping", BrokerState::ShuttingDown),
        ("fenced", BrokerState::Fenced),
    ];
    for (name, state) in states {
        brokers.sample(&[("state", &name)], image.brokers().filter(|broker| broker.state == state).count());
    }
    page.gauge("klamm_cluster_topics", "Topics.").value(image.topic_count());
    page.gauge("klamm_cluster_partitions", "Partitions.").value(image.partition_count());

    let count = |wanted: fn(&Partition) -> bool| image.partitions().filter(|(_, _, each)| wanted(each)).count();
    page.gauge("klamm_cluster_offline_partitions", "Partitions with no leader.")
        .value(count(|partition| partition.leader.is_none()));
    page.gauge("klamm_cluster_imbalanced_partitions", "Partitions led by another replica than their first.")
        .value(count(|partition| partition.leader.is_some_and(|leader| partition.replicas.first() != Some(&leader))));
    page.gauge("klamm_cluster_reassigning_partitions", "Partitions that are being moved.")
        .value(count(|partition| partition.reassignment.is_some()));
}

fn broker(page: &mut Page, node: &Node, replicas: &[PartitionStats]) {
    let led =
        |wanted: fn(&PartitionStats) -> bool| replicas.iter().filter(|each| each.is_leader && wanted(each)).count();
    page.gauge("klamm_broker_replicas", "Replicas on this broker.").value(replicas.len());
    page.gauge("klamm_broker_leaders", "Partitions that this broker leads.").value(led(|_| true));
    page.gauge("klamm_broker_under_replicated_partitions", "Partitions led here with a replica out of sync.")
        .value(led(|partition| partition.in_sync < partition.replicas));
    page.gauge("klamm_broker_under_min_isr_partitions", "Partitions led here that refuse writes with acks=all.")
        .value(led(|partition| partition.in_sync < partition.min_isr));
    page.gauge("klamm_broker_offline_log_dirs", "Log directories that have failed.")
        .value(node.partitions.offline_dirs());
    page.gauge("klamm_broker_fetch_sessions", "Fetch sessions in the cache.").value(node.fetch_sessions.count());
    page.gauge("klamm_broker_request_memory_bytes", "The part of queued.max.request.bytes that is in use.")
        .value(node.config.request_memory.saturating_sub(node.request_memory.available_permits()));
}

/// Counters stay per partition: a topic's sum would fall when a partition moved away, and read as a restart.
fn partitions(page: &mut Page, replicas: &[PartitionStats]) {
    page.gauge("klamm_partition_leader", "1 if this replica leads.").each(replicas, |each| u8::from(each.is_leader));
    page.gauge("klamm_partition_size_bytes", "The size of this replica's log.").each(replicas, |each| each.size_bytes);
    page.gauge("klamm_partition_start_offset", "This replica's first offset.").each(replicas, |each| each.start);
    page.gauge("klamm_partition_end_offset", "The offset after this replica's last.").each(replicas, |each| each.end);
    page.counter("klamm_partition_produced_bytes_total", "Bytes that producers wrote here.")
        .each(replicas, |each| each.bytes_in);
    page.counter("klamm_partition_produced_records_total", "Records that producers wrote here.")
        .each(replicas, |each| each.records_in);
    page.counter("klamm_partition_fetched_bytes_total", "Bytes that consumers read here.")
        .each(replicas, |each| each.bytes_out);

    let led = || replicas.iter().filter(|each| each.is_leader);
    page.gauge("klamm_partition_high_watermark", "The offset up to which consumers may read.")
        .each(led(), |each| each.high_watermark);
    page.gauge("klamm_partition_last_stable_offset", "The offset up to which every transaction has ended.")
        .each(led(), |each| each.last_stable);
    page.gauge("klamm_partition_replicas", "Assigned replicas.").each(led(), |each| each.replicas);
    page.gauge("klamm_partition_in_sync_replicas", "Replicas in the ISR.").each(led(), |each| each.in_sync);
}

impl Family<'_> {
    fn each<'a, T: Display>(
        &mut self,
        replicas: impl IntoIterator<Item = &'a PartitionStats>,
        value: impl Fn(&PartitionStats) -> T,
    ) {
        for replica in replicas {
            self.sample(&[("topic", &replica.topic), ("partition", &replica.index)], value(replica));
        }
    }
}
