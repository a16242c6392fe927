//! The field numbers. They are on disks and between nodes of different versions: add, but never change or reuse.

use klamm_types::{Address, PartitionId};

use super::FormatError;
use super::field::{Field, Raw, Value, choice, message, write_message};
use crate::*;

message!(Address { 1: host, 2: port });
message!(PartitionId { 1: topic, 2: index });
message!(FormatLevels { 1: min, 2: max });
message!(BrokerDefaults { 1: min_isr, 2: unclean_election });
message!(Capacity { 1: replicas, 2: metadata_bytes });
choice!(BrokerState { 1: Fenced, 2: Active, 3: ShuttingDown, 4: Starting });
message!(Broker {
    1: id,
    2: epoch,
    3: incarnation,
    4: state,
    5: stopping,
    6: rack,
    7: listeners,
    8: dirs,
    9: formats,
    10: defaults,
    11: capacity,
});
message!(LogEnd { 1: epoch, 2: end });
message!(Reassignment { 1: original, 2: target });
message!(Partition {
    1: replicas,
    2: isr,
    3: eligible,
    4: last_eligible,
    5: leader,
    6: leader_epoch,
    7: partition_epoch,
    8: reassignment,
    9: dirs,
    10: offline,
    11: wiped,
    12: log_ends,
    13: lost_dirs,
});
message!(Topic { 1: name, 2: id, 3: configs, 4: partitions });
choice!(ConfigResource { 1: Topic(name), 2: Broker(node), 3: Cluster, 4: Group(id) });

choice!(Record {
    1: ClusterFounded { 1: cluster_id, 2: format_level },
    2: BrokerChanged(broker),
    3: BrokerUnregistered(node),
    4: TopicCreated(topic),
    5: TopicDeleted(id),
    6: PartitionsAdded { 1: topic, 2: partitions },
    7: PartitionChanged { 1: id, 2: partition },
    8: ConfigsChanged { 1: resource, 2: configs },
    9: ProducerIdsAllocated { 1: next },
    20: AccessChanged(record),
    21: FormatFinalized { 1: level },
});

message!(Registration {
    1: id,
    2: incarnation,
    3: rack,
    4: listeners,
    5: dirs,
    6: clean_epoch,
    7: formats,
    8: defaults,
    9: has_failed_dir,
    10: capacity,
});
message!(IsrMember { 1: node, 2: epoch });
message!(IsrChange { 1: partition, 2: leader_epoch, 3: partition_epoch, 4: isr });
message!(LogEndReport { 1: partition, 2: leader_epoch, 3: log_end });
message!(DirAssignment { 1: partition, 2: dir });
choice!(Layout { 1: Placed { 1: partitions, 2: replication_factor }, 2: Manual(assignments) });
message!(NewTopic { 1: name, 2: layout, 3: configs });
choice!(TopicRef { 1: Name(name), 2: Id(id) });
message!(Growth { 1: topic, 2: count, 3: assignments });
choice!(ConfigOp { 1: Set(value), 2: Delete, 3: Append(items), 4: Subtract(items) });
message!(ConfigEdit { 1: name, 2: op });
message!(ConfigChange { 1: resource, 2: replace, 3: edits });
choice!(ElectionKind { 1: Preferred, 2: Unclean });
message!(PartitionName { 1: topic, 2: index });
message!(Move { 1: partition, 2: target });

choice!(Request {
    1: Found { 1: cluster_id, 2: format_level },
    2: Register(registration),
    3: Fence { 1: node, 2: epoch },
    4: Unfence { 1: node, 2: epoch },
    5: BeginShutdown { 1: node, 2: epoch },
    6: UnregisterBroker { 1: node },
    7: ChangeIsr { 1: node, 2: epoch, 3: changes },
    8: ReportLogEnds { 1: node, 2: epoch, 3: reports },
    9: AssignDirs { 1: node, 2: epoch, 3: assignments },
    10: ReplicasOffline { 1: node, 2: epoch, 3: partitions },
    11: Resign { 1: node, 2: epoch, 3: partitions },
    12: AllocateProducerIds,
    13: CreateTopics { 1: topics, 2: validate_only },
    14: DeleteTopics { 1: topics },
    15: CreatePartitions { 1: topics, 2: validate_only },
    16: AlterConfigs { 1: changes, 2: validate_only },
    17: ElectLeaders { 1: kind, 2: partitions },
    18: Reassign { 1: moves, 2: allow_replication_factor_change },
    19: ReplicasDamaged { 1: node, 2: epoch, 3: partitions },
    30: Access(request),
    31: FinalizeFormat { 1: level, 2: validate_only },
});

message!(CreatedTopic { 1: id, 2: partitions, 3: replication_factor });
message!(DeletedTopic { 1: id, 2: name });
message!(Refusal { 1: kind, 2: message });
choice!(RefusalKind {
    1: InvalidRequest,
    2: UnknownBroker,
    3: StaleBrokerEpoch,
    4: UnsupportedFormat,
    5: UnknownTopicOrPartition,
    6: UnknownTopicId,
    7: StaleLeaderEpoch,
    8: StalePartitionEpoch,
    9: IneligibleReplica,
    10: InvalidTopicName,
    11: TopicExists,
    12: InvalidPartitions,
    13: InvalidReplicationFactor,
    14: InvalidAssignment,
    15: InvalidConfig,
    16: OverLimit,
    17: ElectionNotNeeded,
    18: PreferredLeaderUnavailable,
    19: NoReplicaAvailable,
    20: NoReassignment,
    30: UnknownCredential,
    31: InvalidLevel,
});

choice!(Response {
    1: Done,
    2: Refused(refusal),
    3: Registered(epoch),
    4: ProducerIds { 1: first, 2: count },
    5: TopicsCreated(outcomes),
    6: TopicsDeleted(outcomes),
    7: Each(outcomes),
    20: AclsDeleted(outcomes),
});
