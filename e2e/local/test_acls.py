"""ACLs as users meet them: through Kafka's tools and real clients, on open connections, and after a restart."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer

from harness.access import (
    AUTHORIZER,
    acl,
    acl_filter,
    add_listeners,
    grant,
    jaas,
    sasl_address,
    set_password,
    set_quota,
    with_password,
)
from harness.batches import encode_batch
from harness.clients import Settings, create_topic, metadata, produce, settings
from harness.cluster import Cluster, Layout
from harness.java import kafka_tool, run_tool
from harness.klamm import ClusterFactory, Klamm
from harness.node import Node
from harness.protocol import fetch
from harness.protocol import produce as write
from harness.sasl import Session
from harness.schemas import ask
from harness.wait import PATIENCE, wait_for

USERS = ["ann", "bob", "cy"]
TOPIC_REFUSED, SECURITY_DISABLED = 29, 54


@pytest.fixture(scope="module")
def secured(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Klamm]:
    small = {"offsets.topic.num.partitions": 1, "transaction.state.log.num.partitions": 1}
    overrides = {**AUTHORIZER, **small, "group.initial.rebalance.delay.ms": 0}
    cluster = Klamm(tmp_path_factory.mktemp("secured"), Layout(brokers=1, overrides=overrides))
    add_listeners(cluster, dict.fromkeys(USERS, "pw"))
    with cluster:
        yield cluster


def read_in_group(address: str, topic: str, login: Settings) -> bytes | int | None:
    """The first value, or the code of the first error."""
    consumer = Consumer(
        settings(address, {**login, "group.id": topic, "auto.offset.reset": "earliest", "log_level": 0})
    )
    try:
        consumer.subscribe([topic])
        message = wait_for("a record or an error", lambda: [it] if (it := consumer.poll(0.1)) is not None else None)[0]
        return error.code() if (error := message.error()) else message.value()
    finally:
        consumer.close()


def test_a_client_is_refused_for_each_acl_that_it_lacks(secured: Klamm) -> None:
    admin, address, login = secured.bootstrap, sasl_address(secured[1]), with_password("PLAIN", "ann", "pw")
    topic = create_topic(admin)

    def write_error(config: Settings) -> int | None:
        try:
            produce(address, topic, [b"x"], config={**login, **config, "log_level": 0})
        except KafkaException as refusal:
            return int(refusal.args[0].code())
        return None

    assert Producer(settings(address, login)).list_topics(timeout=PATIENCE).topics == {}
    grant(admin, acl("ann", "Describe", "Topic", topic))
    assert list(Producer(settings(address, login)).list_topics(timeout=PATIENCE).topics) == [topic]
    assert write_error({"acks": 1}) == KafkaError.TOPIC_AUTHORIZATION_FAILED
    grant(admin, acl("ann", "Write", "Topic", topic))
    assert write_error({}) is None

    assert read_in_group(address, topic, login) == KafkaError.GROUP_AUTHORIZATION_FAILED
    grant(admin, acl("ann", "Read", "Group", topic))
    assert read_in_group(address, topic, login) == KafkaError.TOPIC_AUTHORIZATION_FAILED
    grant(admin, acl("ann", "Read", "Topic", topic))
    assert read_in_group(address, topic, login) == b"x"

    transactional = settings(address, {**login, "transactional.id": topic, "log_level": 0})
    with pytest.raises(KafkaException, match="TRANSACTIONAL_ID_AUTHORIZATION_FAILED"):
        Producer(transactional).init_transactions(PATIENCE)
    grant(admin, acl("ann", "Write", "TransactionalId", topic))
    Producer(transactional).init_transactions(PATIENCE)

    for operation, kind in (
        ("Write", "Topic"),
        ("Describe", "Group"),
        ("Read", "Topic"),
        ("Describe", "TransactionalId"),
    ):
        assert f"refused a request principal=User:ann operation={operation} resource={kind}:{topic}" in secured[1].log()
    assert secured[1].metric("klamm_authorization_refusals_total") >= 4


def test_a_change_of_acls_holds_on_open_connections(secured: Klamm) -> None:
    admin, topic = secured.bootstrap, create_topic(secured.bootstrap)
    grant(admin, acl("bob", "All", "Topic", topic[:-1] + "*"))
    with Session(sasl_address(secured[1])) as writer, Session(sasl_address(secured[1])) as reader:
        request = write(topic, encode_batch([b"x"]))
        wait_for("a write", lambda: writer.as_user("PLAIN", "bob", "pw").call(request).error == 0)
        assert reader.as_user("PLAIN", "bob", "pw").call(fetch(topic, {0: 0}))[0].base_offsets == [0]
        parked = reader.send(fetch(topic, {0: 1}, max_wait_ms=600_000))
        grant(admin, acl("bob", "Read", "Topic", topic, deny=True))
        assert writer.call(request).error == 0
        assert [(each.error, each.records) for each in parked()] == [(TOPIC_REFUSED, b"")]
        ask(admin, "DeleteAcls", Filters=[acl_filter(PrincipalFilter="User:bob")])
        assert writer.call(request).error == TOPIC_REFUSED


def test_a_topic_is_created_on_demand_only_for_whoever_may_create_it(secured: Klamm) -> None:
    grant(secured.bootstrap, acl("cy", "Describe", "Topic", "cy-*"), acl("cy", "Create", "Topic", "cy-own"))
    names = ["cy-own", "cy-other", "__transaction_state"]
    with Session(sasl_address(secured[1])).as_user("PLAIN", "cy", "pw") as session:
        topics = session.ask("Metadata", Topics=[{"Name": name} for name in names])["Topics"]
    assert [topic["ErrorCode"] == TOPIC_REFUSED for topic in topics] == [False, True, True]
    wait_for("the topic", lambda: "cy-own" in metadata(secured.bootstrap).topics)
    assert "cy-other" not in metadata(secured.bootstrap).topics


def test_kafkas_tools_manage_users_acls_and_quotas(secured: Klamm, tmp_path: Path) -> None:
    topic, user = create_topic(secured.bootstrap), ["--entity-type", "users", "--entity-name", "eve"]
    secured.tool(
        "configs",
        "--alter",
        *user,
        "--add-config",
        "SCRAM-SHA-256=[iterations=8192,password=pw],SCRAM-SHA-512=[password=pw]",
    )
    secured.tool("configs", "--alter", *user, "--add-config", "producer_byte_rate=1048576,request_percentage=50")
    described = secured.tool("configs", "--describe", *user)
    for part in (
        "producer_byte_rate=1048576.0",
        "request_percentage=50.0",
        "SCRAM-SHA-256=iterations=8192",
        "SCRAM-SHA-512",
    ):
        assert part in described

    secured.tool("acls", "--add", "--allow-principal", "User:eve", "--producer", "--topic", topic)
    listed = secured.tool("acls", "--list", "--topic", topic, "--resource-pattern-type", "match")
    assert sorted(re.findall(r"principal=User:eve, host=\*, operation=(\w+)", listed)) == [
        "CREATE",
        "DESCRIBE",
        "WRITE",
    ]

    java = tmp_path / "eve.properties"
    login = jaas("SCRAM-SHA-256", username="eve", password="pw")
    java.write_text(f"security.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-256\nsasl.jaas.config={login}\n")
    as_eve = ["--bootstrap-server", sasl_address(secured[1]), "--command-config", java, "--topic", topic]
    kafka_tool("console-producer", *as_eve, "--sync", stdin="x\n")
    assert "ClusterAuthorizationException" in (refused := run_tool("acls", *as_eve, "--list")).stdout + refused.stderr

    secured.tool("acls", "--remove", "--force", "--topic", topic)
    assert ask(secured.bootstrap, "DescribeAcls", **acl_filter(PrincipalFilter="User:eve"))["Resources"] == []


def test_users_acls_and_quotas_reach_every_node_and_survive_a_snapshot(new_cluster: ClusterFactory) -> None:
    """Everything is open unless an ACL closes it, so a node that served before it knew them would let `ann` in."""
    overrides = {
        **AUTHORIZER,
        "allow.everyone.if.no.acl.found": True,
        "metadata.log.max.record.bytes.between.snapshots": 1,
    }
    cluster = new_cluster(Layout(brokers=2, controllers=1, overrides=overrides))
    add_listeners(cluster, {"ann": "pw"})
    cluster.start()
    admin, late = cluster[1].address, cluster[2]
    late.stop()
    late.wipe()
    set_password(admin, "SCRAM-SHA-512", "ann", "pw")
    set_quota(admin, {"user": "ann"}, consumer_byte_rate=1000)
    grant(admin, *(acl(f"user-{index}", "Read", "Topic", f"closed-{index}") for index in range(2000)))
    for node in (cluster[101], cluster[1]):
        node.kill()
    late.start(wait=False)

    def first_answer() -> list[int] | None:
        try:
            with Session(sasl_address(late)).as_user("PLAIN", "ann", "pw") as session:
                asked = [{"Name": name} for name in ("closed-1999", "open")]
                topics = session.ask("Metadata", Topics=asked, AllowAutoTopicCreation=False)["Topics"]
                return [topic["ErrorCode"] for topic in topics]
        except ConnectionError:
            return None

    wait_for("the node to listen", lambda: "started" in late.log().rsplit("stopped", 1)[-1])
    assert first_answer() is None
    for node in (cluster[101], cluster[1]):
        node.start(wait=False)
    assert wait_for("an answer", first_answer) == [TOPIC_REFUSED, KafkaError.UNKNOWN_TOPIC_OR_PART]
    with Session(sasl_address(late)).as_user("SCRAM-SHA-512", "ann", "pw") as session:
        assert session.ask("DescribeClientQuotas")["Entries"][0]["Values"] == [
            {"Key": "consumer_byte_rate", "Value": 1000}
        ]


def test_without_an_authorizer_there_are_no_acls_to_rely_on(single: Cluster[Node]) -> None:
    [created] = ask(single.bootstrap, "CreateAcls", Creations=[acl("ann", "Read", "Topic")])["Results"]
    [deleted] = ask(single.bootstrap, "DeleteAcls", Filters=[acl_filter()])["FilterResults"]
    listed = ask(single.bootstrap, "DescribeAcls", **acl_filter())
    assert {each["ErrorCode"] for each in (created, deleted, listed)} == {SECURITY_DISABLED}
