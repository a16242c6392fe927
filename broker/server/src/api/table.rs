//! The one list of APIs. It drives both dispatch and ApiVersions, so nothing is advertised that is not served.

use klamm_auth::{Operation, ResourceKind};

use super::dispatch::{Api, Served, answer};
use super::*;

macro_rules! rule {
    ($($operation:ident $kind:ident),*) => {
        &[$((Operation::$operation, ResourceKind::$kind)),*]
    };
}

/// A row for a handler of the form `async fn(Call, XRequest) -> XResponse`, at every version that `wire` knows.
macro_rules! api {
    ($module:ident, $served:ident, [$($rule:tt)*]) => {
        Api::new(&$module::handle, Served::$served, |call, request| answer($module::handle, call, request))
            .needs(rule![$($rule)*])
    };
}

pub const APIS: &[Api] = &[
    produce::API.needs(rule![Write Topic, Write TransactionalId]),
    fetch::API.needs(rule![Read Topic, ClusterAction Cluster]),
    api!(list_offsets, ByBrokers, [Describe Topic]),
    api!(delete_records, ByBrokers, [Delete Topic]),
    api!(offset_for_leader_epoch, ByBrokers, [Describe Topic]),
    api!(init_producer_id, ByBrokers, [IdempotentWrite Cluster, Write Topic, Write TransactionalId]),
    api!(add_partitions_to_txn, ByBrokers, [Write TransactionalId, Write Topic, ClusterAction Cluster]),
    api!(add_offsets_to_txn, ByBrokers, [Write TransactionalId, Read Group]),
    api!(txn_offset_commit, ByBrokers, [Write TransactionalId, Read Group, Read Topic]),
    api!(end_txn, ByBrokers, [Write TransactionalId]),
    api!(write_txn_markers, ByBrokers, [Alter Cluster, ClusterAction Cluster]),
    api!(describe_producers, ByBrokers, [Read Topic]),
    api!(describe_transactions, ByBrokers, [Describe TransactionalId, Describe Topic]),
    api!(list_transactions, ByBrokers, [Describe TransactionalId]),
    api!(alter_replica_log_dirs, ByBrokers, [Alter Cluster]),
    api!(describe_log_dirs, ByBrokers, [Describe Cluster]),
    api!(find_coordinator, ByBrokers, [Describe Group, Describe TransactionalId]),
    api!(join_group, ByBrokers, [Read Group]),
    api!(sync_group, ByBrokers, [Read Group]),
    api!(heartbeat, ByBrokers, [Read Group]),
    api!(leave_group, ByBrokers, [Read Group]),
    api!(offset_commit, ByBrokers, [Read Group, Read Topic]),
    api!(offset_fetch, ByBrokers, [Describe Group, Describe Topic]),
    api!(offset_delete, ByBrokers, [Delete Group, Read Topic]),
    api!(consumer_group_heartbeat, ByBrokers, [Read Group, Describe Topic]),
    api!(consumer_group_describe, ByBrokers, [Describe Group, Describe Topic]),
    api!(describe_groups, ByBrokers, [Describe Group]),
    api!(list_groups, ByBrokers, [Describe Cluster, Describe Group]),
    api!(delete_groups, ByBrokers, [Delete Group]),
    api!(api_versions, Everywhere, []),
    api!(update_features, Everywhere, [Alter Cluster]),
    api!(describe_quorum, Everywhere, [Describe Cluster]),
    api!(add_raft_voter, Everywhere, [Alter Cluster]),
    api!(remove_raft_voter, Everywhere, [Alter Cluster]),
    api!(check_stop, ToNodes, [ClusterAction Cluster]),
    api!(describe_certificates, ToNodes, [ClusterAction Cluster]),
    api!(metadata, ByBrokers, [Describe Topic, Create Cluster, Create Topic]),
    api!(describe_cluster, Everywhere, [Alter Cluster]),
    api!(describe_topic_partitions, ByBrokers, [Describe Topic]),
    api!(create_topics, Everywhere, [Create Cluster, Create Topic]),
    api!(delete_topics, Everywhere, [Delete Cluster, Delete Topic, Describe Topic]),
    api!(create_partitions, Everywhere, [Alter Topic]),
    api!(describe_configs, Everywhere, [DescribeConfigs Cluster, DescribeConfigs Topic, DescribeConfigs Group]),
    api!(alter_configs, Everywhere, [AlterConfigs Cluster, AlterConfigs Topic, AlterConfigs Group]),
    api!(incremental_alter_configs, Everywhere, [AlterConfigs Cluster, AlterConfigs Topic, AlterConfigs Group]),
    api!(list_config_resources, ByBrokers, [DescribeConfigs Cluster]),
    api!(elect_leaders, Everywhere, [Alter Cluster]),
    api!(alter_partition_reassignments, Everywhere, [Alter Cluster]),
    api!(list_partition_reassignments, Everywhere, [Describe Cluster]),
    api!(unregister_broker, Everywhere, [Alter Cluster]),
    api!(sasl_handshake, Everywhere, []),
    api!(sasl_authenticate, Everywhere, []),
    api!(describe_acls, Everywhere, [Describe Cluster]),
    api!(create_acls, Everywhere, [Alter Cluster]),
    api!(delete_acls, Everywhere, [Alter Cluster]),
    api!(describe_user_scram_credentials, Everywhere, [Describe Cluster]),
    api!(alter_user_scram_credentials, Everywhere, [Alter Cluster]),
    api!(describe_client_quotas, ByBrokers, [DescribeConfigs Cluster]),
    api!(alter_client_quotas, Everywhere, [AlterConfigs Cluster]),
    api!(revoke_certificates, ToNodes, [Alter Cluster]),
];

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    const MANUAL: &str = include_str!("../../../../docs/access.md");

    /// The rule in each row of the manual's table, by API.
    fn documented() -> BTreeMap<&'static str, BTreeSet<String>> {
        let section = MANUAL.split("\n### ").find(|section| section.starts_with("What each API needs")).unwrap();
        let rows = section
            .split("\n## ")
            .next()
            .unwrap()
            .lines()
            .filter_map(|line| line.strip_prefix("| ")?.split_once(" | "));
        let quoted = |cell: &'static str| cell.split('`').skip(1).step_by(2);
        rows.flat_map(|(apis, rule)| quoted(apis).map(move |api| (api, quoted(rule).map(str::to_owned).collect())))
            .collect()
    }

    #[test]
    fn every_api_has_a_rule_and_the_manual_states_it() {
        let mut documented = documented();
        for api in APIS {
            let rule = api.rule.unwrap_or_else(|| panic!("{:?} has no rule", api.key));
            let rule = rule.iter().map(|(operation, kind)| format!("{operation:?} {kind:?}")).collect();
            assert_eq!(documented.remove(api.key.name()), Some(rule), "{:?}", api.key);
        }
        assert_eq!(documented, BTreeMap::new());
    }

    #[test]
    fn only_what_precedes_a_login_is_open_to_all() {
        let open = APIS.iter().filter(|api| api.rule.is_some_and(<[_]>::is_empty)).map(|api| api.key.name());
        assert_eq!(open.collect::<Vec<_>>(), ["ApiVersions", "SaslHandshake", "SaslAuthenticate"]);
    }
}
