"""The nodes' metrics, against traffic that is known."""

import math
import re
import socket
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from confluent_kafka.admin import AdminClient
from prometheus_client.samples import Sample

from harness import clients, monitoring
from harness.batches import encode_batch
from harness.clients import create_topic
from harness.cluster import Layout
from harness.consumers import Member, commit, new_group
from harness.klamm import ClusterFactory, Klamm
from harness.ports import HOST
from harness.protocol import Error, connect_to_leader, fetch, produce
from harness.wait import PATIENCE, eventually, wait_for

EXPORTER = {"klamm.metrics.exporter.enable": "true", "offsets.topic.num.partitions": 3}
OF_NODES = ("The nodes' metrics", "Topics and consumer lag")
RAFT = "kafka_server_raftmetrics"
BATCH = encode_batch([b"x" * 100] * 5)


@pytest.fixture(scope="module")
def watched(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Klamm]:
    """Three brokers and a controller, with a group that has committed an offset."""
    overrides = {**EXPORTER, "broker.session.timeout.ms": 20_000, "group.initial.rebalance.delay.ms": 0}
    with Klamm(tmp_path_factory.mktemp("watched"), Layout(controllers=1, tls=True, overrides=overrides)) as cluster:
        commit(cluster.bootstrap, new_group(), create_topic(cluster.bootstrap), {0: 0})
        yield cluster


def scrape(cluster: Klamm) -> list[Sample]:
    return [sample for node in cluster.nodes.values() if node.is_running for sample in node.samples()]


def values(samples: list[Sample], name: str, **labels: str) -> list[float]:
    """In the order of their partitions."""
    found = [each for each in samples if each.name == name and labels.items() <= each.labels.items()]
    return [each.value for each in sorted(found, key=lambda each: int(each.labels.get("partition", 0)))]


def expect(cluster: Klamm, wanted: dict[str, list[float]], **labels: str) -> None:
    def check() -> None:
        samples = scrape(cluster)
        assert {name: values(samples, name, **labels) for name in wanted} == wanted

    eventually(check)


def until_served(cluster: Klamm, wanted: monitoring.Catalog) -> None:
    def check() -> None:
        assert monitoring.catalog_of(scrape(cluster)) == wanted

    eventually(check)


def test_the_manual_lists_what_is_served_and_that_covers_strimzis_queries(watched: Klamm) -> None:
    documented = monitoring.documented(*OF_NODES)
    until_served(watched, documented)
    assert monitoring.STRIMZI_JMX - documented.keys() == set()


def test_the_reporters_names_are_the_manuals_and_cover_strimzis_queries(start_cluster: ClusterFactory) -> None:
    def renamed(name: str) -> str:
        for old, new in monitoring.manual_rows("The reporter's names"):
            if found := re.fullmatch(monitoring.code_in(old)[0].replace("*", "(.*)"), name):
                return monitoring.code_in(new)[0].replace("*", found[1])
        return name

    cluster = start_cluster(Layout(brokers=1, overrides={**EXPORTER, "klamm.metrics.names": "reporter"}))
    commit(cluster.bootstrap, new_group(), create_topic(cluster.bootstrap), {0: 0})
    documented = {renamed(name): labels for name, labels in monitoring.documented(*OF_NODES).items()}
    until_served(cluster, documented)
    assert monitoring.STRIMZI_REPORTER - documented.keys() == set()
    for pattern in re.findall(r'__name__=~\\?"([^"\\]+)', str(monitoring.rule_file()) + str(monitoring.dashboard())):
        assert any(re.fullmatch(pattern, name) for name in documented), pattern


def test_the_exporters_series_are_off_unless_asked_for(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, overrides={"offsets.topic.num.partitions": 1}))
    commit(cluster.bootstrap, new_group(), create_topic(cluster.bootstrap), {0: 0})
    until_served(cluster, monitoring.documented(OF_NODES[0]))


def test_a_topics_counters_and_logs_follow_its_traffic(watched: Klamm) -> None:
    topic = create_topic(watched.bootstrap, assignment=[[1, 2], [1, 2]], config={"min.insync.replicas": 2})
    packed = encode_batch([b"y"], codec="zstd")
    with connect_to_leader(watched[1].address, topic, 2) as connection:
        for batch, partition in [(BATCH, 0), (BATCH, 0), (packed, 1)]:
            assert connection.call(produce(topic, batch, partition=partition)).error == Error.NONE
        assert connection.call(produce(topic, encode_batch([b"z"], count=2))).error == Error.INVALID_RECORD
        assert connection.call(fetch(topic, {0: 5}))[0].base_offsets == [5]
        assert connection.call(fetch(topic, {1: 0}, version=9))[0].error == Error.UNSUPPORTED_COMPRESSION_TYPE
        assert connection.call(fetch(topic, {0: 99}))[0].error == Error.OFFSET_OUT_OF_RANGE

    counted = {
        "bytesin": 2 * len(BATCH) + len(packed),
        "messagesin": 11,
        "bytesout": len(BATCH),
        "totalproducerequests": 4,
        "failedproducerequests": 1,
        "totalfetchrequests": 2,
        "failedfetchrequests": 1,
    }
    wanted: dict[str, list[float]] = {
        **{f"kafka_server_brokertopicmetrics_{name}_total": [count, 0] for name, count in counted.items()},
        "kafka_log_log_size": [2 * len(BATCH), 2 * len(BATCH), len(packed), len(packed)],
        "kafka_log_log_logendoffset": [10, 10, 1, 1],
        "kafka_cluster_partition_replicascount": [2, 2],
        "kafka_cluster_partition_atminisr": [1, 1],
        "kafka_cluster_partition_underminisr": [0, 0],
        "kafka_topic_partitions": [2],
        "kafka_topic_partition_leader": [1, 1],
        "kafka_topic_partition_in_sync_replica": [2, 2],
        "kafka_topic_partition_current_offset": [10, 1],
        "kafka_topic_partition_oldest_offset": [0, 0],
    }
    expect(watched, wanted, topic=topic)


def test_latency_includes_a_fetchs_wait_and_counts_each_request_once(start_cluster: ClusterFactory) -> None:
    cluster, name = start_cluster(Layout(brokers=1)), "klamm_request_duration_seconds"
    topic = create_topic(cluster.bootstrap)
    with connect_to_leader(cluster.bootstrap, topic) as connection:
        connection.call(fetch(topic, {0: 0}, max_wait_ms=300))
        for receive in [connection.send(produce(topic, BATCH)) for _ in range(7)]:
            receive()
    samples = scrape(cluster)
    assert [values(samples, f"{name}_count", api=api) for api in ("Produce", "Fetch")] == [[7], [1]]
    assert values(samples, f"{name}_sum", api="Fetch")[0] >= 0.3
    assert [values(samples, f"{name}_bucket", api="Fetch", le=le) for le in ("0.25", "+Inf")] == [[0], [1]]
    assert values(samples, f"{name}_sum", api="Produce")[0] > 0
    assert 0 < values(samples, "kafka_network_socketserver_networkprocessoravgidle_percent")[0] < 1


def test_the_quorums_metrics_agree_on_its_leader_and_its_log(watched: Klamm) -> None:
    create_topic(watched.bootstrap)

    def check() -> None:
        samples = scrape(watched)
        states = [each.labels["current_state"] for each in samples if each.name == f"{RAFT}_current_state"]
        assert states == ["observer"] * 3 + ["leader"]
        assert values(samples, f"{RAFT}_current_leader") == [101] * 4
        assert values(samples, f"{RAFT}_current_vote") == [-1, -1, -1, 101]
        ends = [f"{RAFT}_high_watermark", f"{RAFT}_log_end_offset", "klamm_quorum_applied_index"]
        assert len({value for name in ends for value in values(samples, name)}) == 1
        assert [rate > 0 for rate in values(samples, f"{RAFT}_append_records_rate")] == [False] * 3 + [True]
        assert [rate > 0 for rate in values(samples, f"{RAFT}_fetch_records_rate")] == [True] * 3 + [False]
        *observers, leader = values(samples, f"{RAFT}_commit_latency_avg")
        assert (all(map(math.isnan, observers)), leader > 0) == (True, True)
        assert all(values(samples, "kafka_server_raftchannelmetrics_incoming_byte_total"))

    eventually(check)


def test_lag_covers_partitions_led_elsewhere_and_ends_with_its_topic_or_group(watched: Klamm) -> None:
    servers, group = watched.bootstrap, 'a"b\\n\nc} 1 é'
    kept, doomed = (create_topic(servers, assignment=[[1], [2], [3]]) for _ in range(2))
    for partition, count in enumerate([10, 20, 30]):
        clients.produce(servers, kept, clients.numbered(count), partition=partition)
    commit(servers, group, kept, {0: 1, 1: 5, 2: 1000})
    commit(servers, group, doomed, {0: 0})
    wanted: dict[str, list[float]] = {
        "kafka_consumergroup_current_offset": [1, 5, 1000],
        "kafka_consumergroup_lag": [9, 15, 0],
        "kafka_consumergroup_lag_sum": [24],
    }
    expect(watched, wanted, consumergroup=group, topic=kept)
    expect(watched, {"kafka_consumergroup_lag": [0]}, consumergroup=group, topic=doomed)
    exported = [each for each in scrape(watched) if each.name in monitoring.documented(OF_NODES[1])]
    assert set(Counter((each.name, *each.labels.items()) for each in exported).values()) == {1}
    for node in watched.nodes.values():
        # It fails with 1 on a page that it cannot parse, and with 3 on names like Kafka's, which are not to its taste.
        check = [str(monitoring.program("promtool")), "check", "metrics"]
        checked = subprocess.run(check, input=node.get("/metrics")[1], text=True, capture_output=True, check=False)
        assert checked.returncode in (0, 3), checked.stderr

    def is_gone(label: str, value: str) -> Callable[[], bool]:
        return lambda: not any(each.labels.get(label) == value for each in scrape(watched))

    admin = AdminClient(clients.settings(servers))
    admin.delete_topics([doomed], request_timeout=PATIENCE)[doomed].result()
    wait_for("the topic's series to end", is_gone("topic", doomed))
    admin.delete_consumer_groups([group], request_timeout=PATIENCE)[group].result()
    wait_for("the group's series to end", is_gone("consumergroup", group))


def test_patterns_narrow_the_exporters_series_and_empty_groups_can_be_left_out(start_cluster: ClusterFactory) -> None:
    narrow = {"topic.regex": "shop", "topic.exclude.regex": "tmp$", "group.exclude.regex": "^tool"}
    narrow |= {"group.regex": "-", "show.all.offsets": "false"}
    overrides = {f"klamm.metrics.exporter.{name}": value for name, value in narrow.items()}
    cluster = start_cluster(Layout(brokers=1, overrides={**EXPORTER, **overrides}))
    for topic in ("my-shop", "my-shop-tmp", "other"):
        create_topic(cluster.bootstrap, name=topic)
        for group in ("busy-group", "idle-group", "tool-group", "plain"):
            commit(cluster.bootstrap, group, topic, {0: 0})

    with Member(cluster.bootstrap, "busy-group", "my-shop"):
        expect(cluster, {"kafka_consumergroup_members": [1]}, consumergroup="busy-group")
        samples = scrape(cluster)

    def labels(name: str, label: str) -> list[str]:
        return sorted(each.labels[label] for each in samples if each.name == name)

    assert labels("kafka_consumergroup_members", "consumergroup") == ["busy-group", "idle-group"]
    assert labels("kafka_consumergroup_lag", "consumergroup") == ["busy-group"]
    for name in ("kafka_consumergroup_lag", "kafka_topic_partitions", "kafka_topic_partition_current_offset"):
        assert labels(name, "topic") == ["my-shop"]


def test_lost_brokers_show_and_no_lag_is_made_up_for_them(start_cluster: ClusterFactory) -> None:
    cluster, group = start_cluster(Layout(controllers=1, overrides=EXPORTER)), new_group()
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2], [1, 3]])
    clients.produce(cluster.bootstrap, topic, clients.numbered(4))
    commit(cluster.bootstrap, group, topic, {0: 1, 1: 0})
    expect(cluster, {"kafka_consumergroup_lag": [3, 0], "kafka_consumergroup_lag_sum": [3]})

    cluster[3].kill()
    cluster[1].kill()
    wanted: dict[str, list[float]] = {
        "kafka_consumergroup_current_offset": [1, 0],
        "kafka_consumergroup_lag": [3],
        "kafka_consumergroup_lag_sum": [],
        "kafka_topic_partition_leader": [2, -1],
        "kafka_topic_partition_leader_is_preferred": [0, 0],
        "kafka_topic_partition_under_replicated_partition": [1, 1],
        "kafka_topic_partition_current_offset": [4],
    }
    expect(cluster, wanted, topic=topic)
    # With the three partitions of __consumer_offsets.
    counts = {"activebrokercount": 1, "fencedbrokercount": 2, "globalpartitioncount": 5, "offlinepartitionscount": 1}
    expect(cluster, {f"kafka_controller_kafkacontroller_{name}": [count] for name, count in counts.items()})
    expect(cluster, {"kafka_server_replicamanager_underreplicatedpartitions": [4], "kafka_brokers": [1]})

    cluster[101].kill()
    expect(cluster, {"kafka_consumergroup_current_offset": [], f"{RAFT}_current_leader": [-1]})


@pytest.mark.soak
def test_scrapers_of_10000_partitions_that_stall_hold_up_nothing_and_little_memory(
    start_cluster: ClusterFactory,
) -> None:
    cluster = start_cluster(Layout(brokers=1, overrides=EXPORTER))
    node, topic = cluster[1], create_topic(cluster.bootstrap, name="t" * 200, partition_count=10_000)
    commit(cluster.bootstrap, "g", topic, dict.fromkeys(range(0, 10_000, 5), 0))

    def page() -> str:
        return node.get("/metrics")[1]

    def memory() -> int:
        return 1024 * int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{node.pid}/status").read_text())[0])

    wait_for("all partitions to be led", lambda: page().count("\nkafka_topic_partition_current_offset{") == 10_003)
    size, before = len(page()), memory()
    stalled = [socket.create_connection((HOST, node.http_port)) for _ in range(2)]
    for scraper in stalled:
        scraper.sendall(b"GET /metrics HTTP/1.1\r\nHost: node\r\nConnection: close\r\n\r\n")
        assert scraper.recv(12) == b"HTTP/1.1 200"
    assert node.get("/readyz")[0] == 200
    assert clients.produce(cluster.bootstrap, topic, [b"x"], partition=9_999) == [0]
    assert memory() - before < size / 2
    # This one gets its turn when the first of the others has been dropped.
    assert page().count("\nkafka_consumergroup_lag{") == 2_000
    with stalled[0] as first, stalled[1] as second:
        pages = [scraper.makefile("rb").read() for scraper in (first, second)]
    assert not all(page.endswith(b"\r\n0\r\n\r\n") for page in pages), "a page that was cut short passed for whole"
