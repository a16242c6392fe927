//! Kafka's messages: whatever decodes must encode to something that means the same.

use std::ops::RangeInclusive;

use bytes::Bytes;
use klamm_wire::{
    ApiKey, Request, decode_header, decode_request, decode_response, encode_request, encode_response, messages,
};

const SIZE_PREFIX: usize = 4;

struct Api {
    key: ApiKey,
    versions: RangeInclusive<i16>,
    check: fn(Bytes, i16),
    blank: fn(i16) -> Bytes,
}

impl Api {
    const fn of<R: Request + Default>() -> Api {
        Api {
            key: R::KEY,
            versions: R::VERSIONS,
            check: check_body::<R>,
            blank: |version| frame(&R::default(), version),
        }
    }
}

fn frame<R: Request>(request: &R, version: i16) -> Bytes {
    encode_request(0, "fuzz", version, request).slice(SIZE_PREFIX..)
}

/// Compares bytes and not values, since a NaN differs from itself.
fn check_body<R: Request>(body: Bytes, version: i16) {
    if let Ok(request) = decode_request::<R>(body.clone(), version) {
        let first = frame(&request, version);
        let again = decode_request::<R>(decode_header(first.clone()).unwrap().1, version).unwrap();
        assert_eq!(frame(&again, version), first);
    }
    // The operator and the plugin read responses.
    let encode = |response| encode_response::<R>(0, version, &response).bytes.slice(SIZE_PREFIX..);
    if let Ok((_, response)) = decode_response::<R>(body, version) {
        let first = encode(response);
        assert_eq!(encode(decode_response::<R>(first.clone(), version).unwrap().1), first);
    }
}

/// The input is a frame without its size.
pub fn check(input: &[u8]) {
    let Ok((header, body)) = decode_header(Bytes::copy_from_slice(input)) else { return };
    if let Some(api) = APIS.iter().find(|api| api.key == header.api_key && api.versions.contains(&header.version)) {
        (api.check)(body, header.version);
    } else {
        // What a group's leader puts inside a SyncGroup request.
        klamm_coordinator::assigned_partitions(&body);
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let generated = include_str!("../../broker/wire/src/generated/mod.rs");
    assert_eq!(generated.matches("Response},").count(), APIS.len(), "an API is missing from APIS");
    APIS.iter().flat_map(|api| api.versions.clone().map(|version| (api.blank)(version).to_vec())).collect()
}

const APIS: &[Api] = &[
    Api::of::<messages::add_offsets_to_txn::AddOffsetsToTxnRequest>(),
    Api::of::<messages::add_partitions_to_txn::AddPartitionsToTxnRequest>(),
    Api::of::<messages::add_raft_voter::AddRaftVoterRequest>(),
    Api::of::<messages::alter_client_quotas::AlterClientQuotasRequest>(),
    Api::of::<messages::alter_configs::AlterConfigsRequest>(),
    Api::of::<messages::alter_partition_reassignments::AlterPartitionReassignmentsRequest>(),
    Api::of::<messages::alter_replica_log_dirs::AlterReplicaLogDirsRequest>(),
    Api::of::<messages::alter_user_scram_credentials::AlterUserScramCredentialsRequest>(),
    Api::of::<messages::api_versions::ApiVersionsRequest>(),
    Api::of::<messages::check_stop::CheckStopRequest>(),
    Api::of::<messages::consumer_group_describe::ConsumerGroupDescribeRequest>(),
    Api::of::<messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest>(),
    Api::of::<messages::create_acls::CreateAclsRequest>(),
    Api::of::<messages::create_partitions::CreatePartitionsRequest>(),
    Api::of::<messages::create_topics::CreateTopicsRequest>(),
    Api::of::<messages::delete_acls::DeleteAclsRequest>(),
    Api::of::<messages::delete_groups::DeleteGroupsRequest>(),
    Api::of::<messages::delete_records::DeleteRecordsRequest>(),
    Api::of::<messages::delete_topics::DeleteTopicsRequest>(),
    Api::of::<messages::describe_acls::DescribeAclsRequest>(),
    Api::of::<messages::describe_certificates::DescribeCertificatesRequest>(),
    Api::of::<messages::describe_client_quotas::DescribeClientQuotasRequest>(),
    Api::of::<messages::describe_cluster::DescribeClusterRequest>(),
    Api::of::<messages::describe_configs::DescribeConfigsRequest>(),
    Api::of::<messages::describe_groups::DescribeGroupsRequest>(),
    Api::of::<messages::describe_log_dirs::DescribeLogDirsRequest>(),
    Api::of::<messages::describe_producers::DescribeProducersRequest>(),
    Api::of::<messages::describe_quorum::DescribeQuorumRequest>(),
    Api::of::<messages::describe_topic_partitions::DescribeTopicPartitionsRequest>(),
    Api::of::<messages::describe_transactions::DescribeTransactionsRequest>(),
    Api::of::<messages::describe_user_scram_credentials::DescribeUserScramCredentialsRequest>(),
    Api::of::<messages::elect_leaders::ElectLeadersRequest>(),
    Api::of::<messages::end_txn::EndTxnRequest>(),
    Api::of::<messages::fetch::FetchRequest>(),
    Api::of::<messages::find_coordinator::FindCoordinatorRequest>(),
    Api::of::<messages::heartbeat::HeartbeatRequest>(),
    Api::of::<messages::incremental_alter_configs::IncrementalAlterConfigsRequest>(),
    Api::of::<messages::init_producer_id::InitProducerIdRequest>(),
    Api::of::<messages::join_group::JoinGroupRequest>(),
    Api::of::<messages::leave_group::LeaveGroupRequest>(),
    Api::of::<messages::list_config_resources::ListConfigResourcesRequest>(),
    Api::of::<messages::list_groups::ListGroupsRequest>(),
    Api::of::<messages::list_offsets::ListOffsetsRequest>(),
    Api::of::<messages::list_partition_reassignments::ListPartitionReassignmentsRequest>(),
    Api::of::<messages::list_transactions::ListTransactionsRequest>(),
    Api::of::<messages::metadata::MetadataRequest>(),
    Api::of::<messages::offset_commit::OffsetCommitRequest>(),
    Api::of::<messages::offset_delete::OffsetDeleteRequest>(),
    Api::of::<messages::offset_fetch::OffsetFetchRequest>(),
    Api::of::<messages::offset_for_leader_epoch::OffsetForLeaderEpochRequest>(),
    Api::of::<messages::produce::ProduceRequest>(),
    Api::of::<messages::remove_raft_voter::RemoveRaftVoterRequest>(),
    Api::of::<messages::revoke_certificates::RevokeCertificatesRequest>(),
    Api::of::<messages::sasl_authenticate::SaslAuthenticateRequest>(),
    Api::of::<messages::sasl_handshake::SaslHandshakeRequest>(),
    Api::of::<messages::sync_group::SyncGroupRequest>(),
    Api::of::<messages::txn_offset_commit::TxnOffsetCommitRequest>(),
    Api::of::<messages::unregister_broker::UnregisterBrokerRequest>(),
    Api::of::<messages::update_features::UpdateFeaturesRequest>(),
    Api::of::<messages::write_txn_markers::WriteTxnMarkersRequest>(),
];
