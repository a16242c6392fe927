"""A request for each API, on the topic `t`, the group `g` and the transactional id `x`.

Most change nothing even when they are allowed, so that one cluster can be asked as many users.
"""

from harness.access import acl, acl_filter, quota
from harness.batches import encode_batch
from harness.schemas import Fields

TOPIC, BROKER, GROUP = 2, 4, 32
UNKNOWN_ID = bytes(range(16))
PRODUCER = {"TransactionalId": "x", "ProducerId": 999_999, "ProducerEpoch": 0}


def requests(topic_id: bytes, transactional_batch: bytes) -> dict[str, list[Fields]]:
    def topics(name_field: str, **fields: object) -> list[Fields]:
        """One that exists and one that does not, for versions that name topics either way."""
        both = [("t", topic_id), ("missing", UNKNOWN_ID)]
        return [{name_field: name, "TopicId": its_id, **fields} for name, its_id in both]

    def named(name_field: str, **fields: object) -> list[Fields]:
        return [{name_field: name, **fields} for name in ("t", "missing")]

    def produce(batch: bytes, transactional_id: str | None) -> Fields:
        data = topics("Name", PartitionData=[{"Index": 0, "Records": batch}])
        return {"TransactionalId": transactional_id, "Acks": 1, "TimeoutMs": 10_000, "TopicData": data}

    def resources(**fields: object) -> Fields:
        all_kinds = [(TOPIC, "t"), (TOPIC, "missing"), (BROKER, ""), (GROUP, "g")]
        return {"Resources": [{"ResourceType": kind, "ResourceName": name, **fields} for kind, name in all_kinds]}

    first = [{"PartitionIndex": 0}]
    fetch = {"Topics": topics("Topic", Partitions=[{"Partition": 0}]), "SessionEpoch": -1, "MaxBytes": 0}
    member = {"GroupId": "g", "MemberId": "nobody", "GenerationId": 5}
    with_operations = {"IncludeTopicAuthorizedOperations": True, "IncludeClusterAuthorizedOperations": True}
    voter = {"ClusterId": "another", "VoterId": 77, "VoterDirectoryId": UNKNOWN_ID}
    wait = {"TimeoutMs": 10_000}
    to_transaction = named("Name", Partitions=[0])
    marker = {"ProducerId": 999_999, "Topics": [{"Name": "missing", "PartitionIndexes": [0]}]}
    return {
        "Produce": [produce(encode_batch([b"x"]), None), produce(transactional_batch, "x")],
        "Fetch": [fetch, {**fetch, "ReplicaId": 7, "ReplicaState": {"ReplicaId": 7, "ReplicaEpoch": 1}}],
        "ListOffsets": [{"ReplicaId": -1, "Topics": named("Name", Partitions=[{"Timestamp": -2}])}],
        "Metadata": [
            {"Topics": [{"Name": "t"}, {"Name": "not valid"}], "AllowAutoTopicCreation": False, **with_operations},
            {"Topics": [{"Name": "not valid"}], "AllowAutoTopicCreation": True},
            {"Topics": None},
        ],
        "OffsetCommit": [{"GroupId": "g", "GenerationIdOrMemberEpoch": -1, "Topics": topics("Name", Partitions=first)}],
        "OffsetFetch": [
            {
                "GroupId": "g",
                "Topics": wanted and named("Name", PartitionIndexes=[0]),
                "Groups": [{"GroupId": "g", "Topics": wanted}],
            }
            for wanted in (topics("Name", PartitionIndexes=[0]), None)
        ],
        "FindCoordinator": [{"Key": key, "KeyType": kind, "CoordinatorKeys": [key]} for kind, key in enumerate("gx")],
        "JoinGroup": [{"GroupId": "g", "MemberId": "nobody", "SessionTimeoutMs": 1, "ProtocolType": "consumer"}],
        "Heartbeat": [member],
        "LeaveGroup": [{"GroupId": "g", "MemberId": "nobody", "Members": [{"MemberId": "nobody"}]}],
        "SyncGroup": [{**member, "ProtocolType": "consumer", "ProtocolName": "range"}],
        "DescribeGroups": [{"Groups": ["g"], "IncludeAuthorizedOperations": True}],
        "ListGroups": [{}],
        "SaslHandshake": [],
        "ApiVersions": [],
        "CreateTopics": [
            {
                "Topics": [{"Name": name, "NumPartitions": 1, "ReplicationFactor": 1} for name in ("t", "new")],
                "validateOnly": True,
                "timeoutMs": 10_000,
            }
        ],
        "DeleteTopics": [{"TopicNames": ["missing"], "Topics": [{"Name": "missing"}, {"TopicId": UNKNOWN_ID}], **wait}],
        "DeleteRecords": [{"Topics": named("Name", Partitions=[{"Offset": 0}]), **wait}],
        "InitProducerId": [{"TransactionalId": name, "TransactionTimeoutMs": 60_000} for name in (None, "x")],
        "OffsetForLeaderEpoch": [{"ReplicaId": -1, "Topics": named("Topic", Partitions=[{"Partition": 0}])}],
        "AddPartitionsToTxn": [
            {
                **{f"V3AndBelow{name}": value for name, value in PRODUCER.items()},
                "V3AndBelowTopics": to_transaction,
                "Transactions": [{**PRODUCER, "Topics": to_transaction}],
            }
        ],
        "AddOffsetsToTxn": [{**PRODUCER, "GroupId": "g"}],
        "EndTxn": [PRODUCER],
        "WriteTxnMarkers": [{"Markers": [marker]}],
        "TxnOffsetCommit": [{**PRODUCER, "GroupId": "g", "Topics": named("Name", Partitions=first)}],
        "DescribeAcls": [acl_filter(PrincipalFilter="User:absent")],
        "CreateAcls": [{"Creations": [acl("bystander", "Read", "Topic", "elsewhere")]}],
        "DeleteAcls": [{"Filters": [acl_filter(PrincipalFilter="User:absent")]}],
        "DescribeConfigs": [resources(ConfigurationKeys=["none"])],
        "AlterConfigs": [{**resources(), "ValidateOnly": True}],
        "AlterReplicaLogDirs": [{"Dirs": [{"Path": "/nowhere", "Topics": named("Name", Partitions=[0])}]}],
        "DescribeLogDirs": [{"Topics": []}],
        "SaslAuthenticate": [],
        "CreatePartitions": [{"Topics": named("Name", Count=2, Assignments=None), "ValidateOnly": True, **wait}],
        "DeleteGroups": [{"GroupsNames": ["missing"]}],
        "ElectLeaders": [{"TopicPartitions": named("Topic", Partitions=[0]), **wait}],
        "IncrementalAlterConfigs": [{**resources(), "ValidateOnly": True}],
        "AlterPartitionReassignments": [{"Topics": named("Name", Partitions=first), **wait}],
        "ListPartitionReassignments": [{"Topics": None, **wait}],
        "OffsetDelete": [{"GroupId": "g", "Topics": named("Name", Partitions=[{"PartitionIndex": 9}])}],
        "DescribeClientQuotas": [{}],
        "AlterClientQuotas": [{"Entries": [quota({"user": "bystander"}, producer_byte_rate=1)], "ValidateOnly": True}],
        "DescribeUserScramCredentials": [{"Users": []}],
        "AlterUserScramCredentials": [{"Deletions": [{"Name": "absent", "Mechanism": 1}]}],
        "DescribeQuorum": [{"Topics": [{"TopicName": "__cluster_metadata", "Partitions": first}]}],
        "UpdateFeatures": [{"FeatureUpdates": [{"Feature": "none", "MaxVersionLevel": 1}], "timeoutMs": 10_000}],
        "DescribeCluster": [{"IncludeClusterAuthorizedOperations": True}],
        "DescribeProducers": [{"Topics": named("Name", PartitionIndexes=[0])}],
        "UnregisterBroker": [{"BrokerId": 77}],
        "DescribeTransactions": [{"TransactionalIds": ["x"]}],
        "ListTransactions": [{}],
        "ConsumerGroupHeartbeat": [
            {"GroupId": "modern", "MemberId": "nobody", "MemberEpoch": 5, "SubscribedTopicNames": ["t"]}
        ],
        "ConsumerGroupDescribe": [{"GroupIds": ["modern"], "IncludeAuthorizedOperations": True}],
        "ListConfigResources": [{"ResourceTypes": [BROKER]}],
        "DescribeTopicPartitions": [{"Topics": named("Name")}, {"Topics": []}],
        "AddRaftVoter": [{**voter, **wait}],
        "RemoveRaftVoter": [voter],
    }
