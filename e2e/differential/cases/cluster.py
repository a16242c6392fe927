"""The cluster, its nodes, their directories and the quorum. Nothing here may change who is in the cluster."""

from differential.case import Case, generates
from differential.cases.props import (
    FOREVER,
    METADATA_LOG,
    UNKNOWN_ID,
    batch,
    empty_topic,
    topic_or_not,
    writing,
    written_topic,
)


def _cluster_id(case: Case) -> str:
    return str(case.ask(1, "DescribeCluster")["ClusterId"])


@generates("ApiVersions")
def api_versions(case: Case) -> None:
    node, cluster = case.any_node(), _cluster_id(case)
    expected = case.pick(
        "expects",
        (None, -1),
        this_node=(cluster, node),
        another_node=(cluster, 9),
        another_cluster=("other", node),
        only_a_node=(None, node),
        only_a_cluster=(cluster, -1),
    )
    software = {
        "ClientSoftwareName": case.pick("software", "a-client.1", "", "-edge", "under_score"),
        "ClientSoftwareVersion": case.pick("software's version", "1.0", "", "1 0"),
    }
    case.send(node, ClusterId=expected[0], NodeId=expected[1], **software)


@generates("DescribeCluster")
def describe_cluster(case: Case) -> None:
    flags = {name: case.dice.random() < 0.5 for name in ("IncludeClusterAuthorizedOperations", "IncludeFencedBrokers")}
    case.send(case.any_node(), EndpointType=case.pick("endpoint type", 1, 0, 2, 3), **flags)


@generates("UnregisterBroker")
def unregister_broker(case: Case) -> None:
    case.send(case.any_node(), BrokerId=case.pick("broker", case.dice.randrange(9, 99), -1))


@generates("DescribeLogDirs")
def describe_log_dirs(case: Case) -> None:
    topic = written_topic(case)
    case.ask(1, "Produce", **writing(topic, 0, batch(case)))
    topics = [{"Topic": topic_or_not(case, topic).name, "Partitions": case.pick("partitions", [0, 2], [9], [0, 0], [])}]
    case.send(case.any_node(), Topics=case.pick("topics", topics, [], None))


@generates("AlterReplicaLogDirs")
def alter_replica_log_dirs(case: Case) -> None:
    topic = empty_topic(case)
    home = case.ask(2, "DescribeLogDirs", Topics=[])["Results"][0]["LogDir"]
    partitions = case.pick("partitions", [0, 1], [9], [], not_held=[2])
    topics = [{"Name": topic_or_not(case, topic).name, "Partitions": partitions}]
    case.send(2, Dirs=[{"Path": case.pick("directory", home, "/elsewhere", "relative", ""), "Topics": topics}])


@generates("DescribeQuorum")
def describe_quorum(case: Case) -> None:
    partitions = [{"PartitionIndex": case.pick("partition", 0, 1)}]
    topics = [
        {"TopicName": case.pick("topic", METADATA_LOG, "other"), "Partitions": case.pick("partitions", partitions, [])}
    ]
    case.send(case.any_node(), Topics=case.pick("topics", topics, [], twice=topics * 2))


@generates("AddRaftVoter", "RemoveRaftVoter")
def change_voters(case: Case) -> None:
    request = {
        "ClusterId": case.pick("cluster", _cluster_id(case), "other"),
        "VoterId": case.pick("voter", 9, -1),
        "VoterDirectoryId": case.pick("directory", UNKNOWN_ID, none=bytes(16)),
    }
    if case.api == "AddRaftVoter":
        listeners = [
            {"Name": "CONTROLLER", "Host": "127.0.0.1", "Port": case.ask(1, "DescribeCluster")["Brokers"][0]["Port"]}
        ]
        request |= {"TimeoutMs": FOREVER, "Listeners": case.pick("listeners", listeners, [])}
    case.send(case.any_node(), **request)


@generates("UpdateFeatures")
def update_features(case: Case) -> None:
    present = case.dice.choice([("transaction.version", 2), ("group.version", 1)])
    name, level = case.pick(
        "feature",
        present,
        ("group.version", 9),
        ("group.version", 0),
        ("group.version", -1),
        ("no.such.feature", 1),
        ("no.such.feature", 0),
        ("", 1),
    )
    update = {"Feature": name, "MaxVersionLevel": level, "UpgradeType": case.pick("type", 1, 0, 2, 9)}
    updates = case.pick("updates", [update], [], twice=[update] * 2)
    case.send(case.any_node(), timeoutMs=FOREVER, FeatureUpdates=updates, ValidateOnly=case.dice.random() < 0.5)
