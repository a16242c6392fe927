//! The entries of the metadata log. They state results, so replaying them takes no decision.

use klamm_types::{NodeId, PartitionId, TopicId};

use crate::access::AccessRecord;
use crate::{Broker, ConfigResource, Configs, Partition, Topic};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    ClusterFounded {
        cluster_id: String,
        format_level: u32,
    },
    /// From this entry on, entries and snapshots have this level.
    FormatFinalized {
        level: u32,
    },
    /// A registration, or a change of state.
    BrokerChanged(Broker),
    BrokerUnregistered(NodeId),
    TopicCreated(Topic),
    TopicDeleted(TopicId),
    PartitionsAdded {
        topic: TopicId,
        partitions: Vec<Partition>,
    },
    PartitionChanged {
        id: PartitionId,
        partition: Partition,
    },
    /// Replaces all of the resource's dynamic settings.
    ConfigsChanged {
        resource: ConfigResource,
        configs: Configs,
    },
    ProducerIdsAllocated {
        next: i64,
    },
    AccessChanged(AccessRecord),
}
