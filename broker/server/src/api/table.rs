//! The one list of APIs. It drives both dispatch and ApiVersions, so nothing is advertised that is not served.

use super::dispatch::{Api, Served, answer};
use super::*;

/// A row for a handler of the form `async fn(Call, XRequest) -> XResponse`, at every version that `wire` knows.
macro_rules! api {
    ($module:ident, $served:ident) => {
        Api::new(&$module::handle, Served::$served, |call, request| answer($module::handle, call, request))
    };
}

pub const APIS: &[Api] = &[
    produce::API,
    fetch::API,
    api!(list_offsets, ByBrokers),
    api!(offset_for_leader_epoch, ByBrokers),
    api!(init_producer_id, ByBrokers),
    api!(describe_log_dirs, ByBrokers),
    api!(find_coordinator, ByBrokers),
    api!(join_group, ByBrokers),
    api!(sync_group, ByBrokers),
    api!(heartbeat, ByBrokers),
    api!(leave_group, ByBrokers),
    api!(offset_commit, ByBrokers),
    api!(offset_fetch, ByBrokers),
    api!(offset_delete, ByBrokers),
    api!(describe_groups, ByBrokers),
    api!(list_groups, ByBrokers),
    api!(delete_groups, ByBrokers),
    api!(api_versions, Everywhere),
    api!(describe_quorum, Everywhere),
    api!(add_raft_voter, Everywhere),
    api!(remove_raft_voter, Everywhere),
    api!(check_stop, ToNodes),
    api!(metadata, ByBrokers),
    api!(describe_cluster, Everywhere),
    api!(describe_topic_partitions, ByBrokers),
    api!(create_topics, ByBrokers),
    api!(delete_topics, ByBrokers),
    api!(create_partitions, ByBrokers),
    api!(describe_configs, ByBrokers),
    api!(alter_configs, ByBrokers),
    api!(incremental_alter_configs, ByBrokers),
    api!(list_config_resources, ByBrokers),
    api!(elect_leaders, ByBrokers),
    api!(alter_partition_reassignments, ByBrokers),
    api!(list_partition_reassignments, ByBrokers),
    api!(unregister_broker, ByBrokers),
];
