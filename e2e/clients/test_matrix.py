"""One scenario through every client library, on three nodes.

Given a name, a client
1. creates the topics NAME (a partition for each codec, with a setting), NAME-txn and NAME-gone;
2. writes 20 records to each partition of NAME, in that partition's codec;
3. reads them as the group NAME and commits; then describes the group, its offsets and the topic's setting;
4. writes three transactions to NAME-txn, aborts the second, commits offset 7 of NAME-0 for the group NAME-txn inside
   the others, and reads what was committed;
5. deletes NAME-gone.
It reports what it saw, and the test also looks at the cluster through another client and at the disk.
"""

import uuid
from collections.abc import Callable, Iterable

import pytest

from clients import python_matrix
from clients.programs import Toolbox, installed, jvm, node, run
from clients.python_matrix import RECORDS
from harness import paths
from harness.batches import CODECS, stored_batches
from harness.clients import consume, create_topic, kcat, metadata, partitions, values_of
from harness.cluster import Cluster
from harness.consumers import committed
from harness.node import Node
from harness.schemas import ask
from harness.wait import wait_for

# From the toolbox, the servers, the name and the group protocol to the lines of a report.
Client = Callable[[Toolbox, str, str, str], Iterable[str]]

CLIENTS: dict[str, Client] = {
    "java": lambda box, *args: run(*jvm(paths.kafka() / "libs", "Matrix", classes=box.java_matrix), *args).splitlines(),
    "java-2.1": lambda box, *args: run(
        *jvm(installed("jars/old-java"), "Matrix", classes=box.java_matrix), *args
    ).splitlines(),
    "confluent-kafka": lambda _, *args: python_matrix.confluent_kafka(*args),
    "franz-go": lambda box, *args: run(box.go_matrix, "franz-go", *args).splitlines(),
    "sarama": lambda box, *args: run(box.go_matrix, "sarama", *args).splitlines(),
    "kafkajs": lambda _, *args: run(*node("matrix.js"), *args).splitlines(),
    "kafka-python": lambda _, servers, name, __: python_matrix.kafka_python(servers, name),
}
WITH_CONSUMER_PROTOCOL = ["java", "confluent-kafka", "franz-go"]

RECORDS_READ = [f"read {at} key-{n} {codec * 100}" for at, codec in enumerate(CODECS) for n in range(RECORDS)]


def check_topic_and_group(cluster: Cluster[Node], name: str, report: list[str], protocol: str) -> None:
    by_partition = sorted((line for line in report if line.startswith("read ")), key=lambda line: line.split()[1])
    assert by_partition == RECORDS_READ
    # Some clients fall back to no compression without a word if they dislike the broker's versions.
    for partition in partitions(cluster.bootstrap, name):
        batches = stored_batches(cluster[partition.leader].segments(name, partition.id))
        assert {batch.codec for batch in batches} == {CODECS[partition.id]}
    assert committed(cluster.bootstrap, name, name, len(CODECS)) == dict.fromkeys(range(len(CODECS)), RECORDS)

    def listed() -> list[str]:
        groups = [group for each in cluster.brokers for group in ask(each.address, "ListGroups")["Groups"]]
        return [group["GroupType"].lower() for group in groups if group["GroupId"] == name]

    assert wait_for("the group to be listed", listed) == [protocol]


@pytest.mark.parametrize(
    ("client", "protocol"),
    [(each, "classic") for each in CLIENTS] + [(each, "consumer") for each in WITH_CONSUMER_PROTOCOL],
)
def test_codecs_group_admin_and_transactions(
    cluster: Cluster[Node], toolbox: Toolbox, client: str, protocol: str
) -> None:
    servers, name = cluster.bootstrap, f"{client}-{uuid.uuid4().hex[:8]}"
    report = list(CLIENTS[client](toolbox, servers, name, protocol))
    check_topic_and_group(cluster, name, report, protocol)
    seen = [line for line in report if not line.startswith("read ")]
    assert seen == ["members 1", "offsets 100", "retention 3600000", "committed first", "committed last"]
    everything = consume(servers, f"{name}-txn", config={"isolation.level": "read_uncommitted"})
    assert values_of(everything) == [b"first", b"aborted", b"last"]
    assert committed(servers, f"{name}-txn", name, len(CODECS))[0] == 7
    wait_for("the deleted topic to go", lambda: f"{name}-gone" not in metadata(servers).topics)


def test_kcat_with_codecs_a_group_metadata_and_a_transaction(cluster: Cluster[Node]) -> None:
    """It has no admin calls, and commits its whole input as one transaction."""
    servers = cluster.bootstrap
    name = create_topic(servers, partition_count=len(CODECS), replicas=3)
    assert f'topic "{name}" with {len(CODECS)} partitions' in kcat(servers, "-L", "-t", name).decode()
    for partition, codec in enumerate(CODECS):
        lines = "".join(f"key-{n} {codec * 100}\n" for n in range(RECORDS)).encode()
        kcat(servers, "-P", "-t", name, "-p", partition, "-K", " ", "-X", f"compression.codec={codec}", stdin=lines)
    in_group = ["-G", name, "-X", "auto.offset.reset=earliest", "-c", RECORDS * len(CODECS), "-q"]
    report = kcat(servers, *in_group, "-f", "read %p %k %s\n", name).decode().splitlines()
    check_topic_and_group(cluster, name, report, "classic")

    topic = create_topic(servers, replicas=3)
    kcat(servers, "-P", "-t", topic, "-X", f"transactional.id={topic}", stdin=b"first\nlast\n")
    assert kcat(servers, "-C", "-t", topic, "-c", 2, "-q", "-X", "isolation.level=read_committed") == b"first\nlast\n"
