"""`kubectl klamm` against the quickstart's cluster, from a machine that reaches only the API server."""

import json
import os
import pty
import signal
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from pathlib import Path

import pytest
import yaml
from confluent_kafka import Consumer, Producer, TopicPartition

from harness import clients
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Object
from kube.cluster import Kafka
from kube.laptop import PORT, Laptop, Plugin, grant
from kube.rolls import annotate, roll, send


@pytest.fixture
def klamm(laptop: Laptop, kafka: Kafka) -> Plugin:
    return Plugin(laptop, f"-n {kafka.namespace.name}")


def lines(values: Iterable[bytes]) -> bytes:
    return b"".join(value + b"\n" for value in values)


def test_status_needs_no_route_to_a_pod_or_a_service_and_no_cluster_dns(klamm: Plugin, kafka: Kafka) -> None:
    pods = kafka.pods()
    service = kafka.namespace.get("service", "my-cluster-kafka-bootstrap")["spec"]["clusterIP"]
    hosts = [kafka.host, service, *(pod["status"]["podIP"] for pod in pods.values())]
    assert not any(klamm.laptop.can_connect(host, 9092) for host in hosts)
    assert klamm.laptop.can_connect("127.0.0.1", PORT)

    def healthy() -> Object:
        status = klamm.json("status")
        assert status["healthy"], status
        return status

    status = eventually(healthy)
    assert status["clusterId"] == kafka.settled()["status"]["clusterId"]
    assert [(node["pod"], node["state"]) for node in status["nodes"]] == [(pod, "Ready") for pod in sorted(pods)]
    assert [(each["id"], each["voter"]) for each in status["quorum"]["members"]] == [(0, True), (1, True), (2, True)]
    assert status["partitions"]["total"] >= 3
    ends = {each["kind"]: datetime.fromisoformat(each["notAfter"]) for each in status["certificates"]}
    assert ends.keys() == {"cluster-ca", "clients-ca", "nodes"}
    assert ends["cluster-ca"] == kafka.authority().not_valid_after_utc
    print(text := klamm.run("status my-cluster").decode())
    assert "Nodes:       3 of 3 ready" in text
    assert "there is no Kafka named other" in klamm.failure("status other")


def test_kubectls_flags_and_kubeconfig_lists_are_followed(laptop: Laptop, kafka: Kafka, tmp_path: Path) -> None:
    home, server = kafka.namespace.name, laptop.server.geturl()
    cluster, token = laptop.config["clusters"][0]["cluster"], laptop.config["users"][0]["user"]["token"]
    contexts = [{"name": "work", "context": {"cluster": "sandbox", "user": "wrong", "namespace": home}}]
    first = {"current-context": "work", "contexts": contexts, "users": [{"name": "wrong", "user": {"token": "x"}}]}
    (tmp_path / "first").write_text(yaml.safe_dump(first))
    (tmp_path / "second").write_text(yaml.safe_dump(laptop.config))
    listed = Plugin(laptop, "", {"KUBECONFIG": ":".join(str(tmp_path / each) for each in ("first", "none", "second"))})
    assert "does not accept your credentials" in listed.failure("topics my-topic")
    for flags in ("--user admin", f"--token {token}", f"--context sandbox -n {home} --request-timeout 0"):
        assert listed.rows(f"topics my-topic {flags}")[1][0] == "my-topic"
    assert "gave no answer in 1µs" in listed.failure("topics --user admin --request-timeout 0.001ms")

    # With no kubeconfig, and through a proxy, since the API server's own address has no route from here.
    flags = f"-s {server} --certificate-authority {cluster['certificate-authority']} --token {token} -n {home}"
    bare = {"KUBECONFIG": str(tmp_path / "none")}
    assert "cannot use the API server" in Plugin(laptop, flags, bare).failure("topics my-topic")
    assert Plugin(laptop, flags, bare | {"HTTPS_PROXY": f"http://127.0.0.1:{PORT}"}).run("topics my-topic")
    assert "the kubeconfig selects none" in Plugin(laptop, "", bare).failure("topics")


def test_produced_keys_land_where_other_clients_put_them(klamm: Plugin, kafka: Kafka, name: str) -> None:
    # The limit is far below a chunk of the input, so batches must be split.
    clients.create_topic(kafka.bootstrap, name=name, partition_count=5, replicas=3, config={"max.message.bytes": 2000})
    keys = [b"k" * (index % 7) + b"\xff%d" % index for index in range(300)]
    report = klamm.json(f"produce {name} --key-separator =", lines(key + b"=" + b"v" * 100 for key in keys))
    assert report["records"] == 300

    expected = {}
    producer = Producer(clients.settings(kafka.bootstrap, {"partitioner": "murmur2", "batch.size": 1500}))
    for key in keys:
        producer.produce(name, key=key, on_delivery=lambda _, sent: expected.update({sent.key(): sent.partition()}))
    assert producer.flush(PATIENCE) == 0
    for written in report["partitions"]:
        stored = clients.consume(kafka.bootstrap, name, partition=written["partition"])[: written["lastOffset"] + 1]
        assert [each.key() for each in stored] == [key for key in keys if expected[key] == written["partition"]]
        assert set(clients.values_of(stored)) == {b"v" * 100}

    assert ["5", "3", "0", "0", "600"] in [row[1:] for row in klamm.rows("topics") if row[0] == name]
    [topic] = klamm.json(f"topics {name}")["items"]
    assert topic["config"] == {"max.message.bytes": "2000"}
    leaders = [each.leader for each in clients.partitions(kafka.bootstrap, name)]
    assert [each["leader"] for each in topic["partitions"]] == leaders

    status, output, errors = klamm.attempt(f"produce {name} -p 4 --key k --tombstones", lines([b"", b"x" * 3000]))
    assert (status, output) == (1, f"1 record written to {name}\n".encode())
    assert "MESSAGE_TOO_LARGE" in errors
    assert [(each["key"], each["value"]) for each in klamm.records(f"consume {name} -p 4 --tail 1")] == [("k", None)]
    assert "has no partition 5" in klamm.failure(f"produce {name} -p 5")
    assert f"has no topic {name}x" in klamm.failure(f"produce {name}x", b"lost\n")
    assert f"there is no topic {name}x" in klamm.failure(f"topics {name}x")


def test_consume_reads_every_codec_and_skips_what_was_aborted(klamm: Plugin, kafka: Kafka, name: str) -> None:
    clients.create_topic(kafka.bootstrap, name=name, partition_count=2, replicas=3)
    values: list[bytes] = []
    for codec in ("none", "gzip", "snappy", "lz4", "zstd"):
        batch = clients.numbered(20, start=len(values), size=200)
        clients.produce(kafka.bootstrap, name, batch, config={"compression.type": codec})
        values += batch
    producer = Producer(clients.settings(kafka.bootstrap, {"transactional.id": name}))
    producer.init_transactions(PATIENCE)
    endings = {b"aborted": producer.abort_transaction, b"kept": producer.commit_transaction, b"open": producer.flush}
    for value, end in endings.items():
        producer.begin_transaction()
        producer.produce(name, value, b"\xff", partition=1, headers=[("h", b"1")])
        assert producer.flush(PATIENCE) == 0
        end(PATIENCE)

    consume = f"consume {name}"
    assert klamm.run(f"{consume} -p 0 --from-beginning") == lines(values)
    assert klamm.run(f"{consume} -p 0 --offset 45 --count 30") == lines(values[45:75])
    assert klamm.run(f"{consume} -p 0 --tail 1 --print-offset --print-key") == lines([b"0:99\t\t" + values[99]])
    assert sorted(klamm.run(f"{consume} --since 1h").split()) == sorted([*values, b"kept"])
    assert klamm.run(f"{consume} --since 0s") == b""
    assert klamm.run(f"{consume} -p 1 --from-beginning --isolation-level read_uncommitted") == lines(endings)
    [kept] = klamm.records(f"{consume} -p 1 --from-beginning")
    assert (kept["offset"], kept["key"], kept["keyEncoding"], kept["value"]) == (2, "/w==", "base64", "kept")
    assert kept["headers"] == [{"key": "h", "value": "1", "valueEncoding": "utf-8"}]
    assert "it starts at 0 and ends at 100" in klamm.failure(f"{consume} -p 0 --offset 101")

    with klamm.start(f"{consume} --count 1") as waiting:
        wait_for("the reader to wait", lambda: b"Waiting for new records" in waiting.stderr.readline())
        producer.commit_transaction(PATIENCE)
        assert (waiting.communicate(timeout=PATIENCE)[0], waiting.returncode) == (b"open\n", 0)


def test_it_shows_progress_on_a_terminal_and_ends_quietly(klamm: Plugin, kafka: Kafka, name: str) -> None:
    clients.create_topic(kafka.bootstrap, name=name, replicas=3)
    values = clients.numbered(3000, size=1000)
    assert klamm.run(f"produce {name}", lines(values)) == f"3000 records written to {name}\n".encode()
    assert klamm.run(f"consume {name} --from-beginning") == lines(values)

    with klamm.start(f"consume {name} --from-beginning --follow") as head:
        assert head.stdout.readline() == lines(values[:1])
        head.stdout.close()
        assert head.wait(PATIENCE) == 0
        errors = head.stderr.read()
        assert not [word for word in (b"error", b"panic", b"pipe") if word in errors]

    screen, terminal = pty.openpty()
    on_terminal = Plugin(klamm.laptop, klamm.flags, {"TERM": "xterm"})
    with on_terminal.start(f"consume {name} --tail 2 --follow", stderr=terminal) as follower:
        os.close(terminal)
        shown = b""
        while shown.count(b"2 records read") < 2:
            shown += os.read(screen, 4096)
        follower.send_signal(signal.SIGINT)
        assert follower.wait(PATIENCE) == -signal.SIGINT
    os.close(screen)
    assert b"\n" not in shown


def is_assigned(consumer: Consumer) -> bool:
    consumer.poll(0.1)
    return bool(consumer.assignment())


def test_groups_of_both_protocols_show_their_members_and_lag(klamm: Plugin, kafka: Kafka, name: str) -> None:
    clients.create_topic(kafka.bootstrap, name=name, partition_count=2, replicas=3)
    klamm.run(f"produce {name} -p 0", lines(clients.numbered(10)))
    consumers = []
    for protocol, offset in (("classic", 3), ("consumer", 8)):
        own = {"group.id": f"{name}-{protocol}", "group.protocol": protocol, "enable.auto.commit": False}
        consumer = Consumer(clients.settings(kafka.bootstrap, own | {"client.id": protocol}))
        consumer.subscribe([name])
        consumers.append((consumer, offset))
    for consumer, offset in consumers:
        wait_for("an assignment", partial(is_assigned, consumer))
        consumer.commit(offsets=[TopicPartition(name, 0, offset)], asynchronous=False)

    def are_stable() -> None:
        assert [row for row in klamm.rows("groups") if row[0].startswith(name)] == [
            [f"{name}-classic", "classic", "Stable", "1", "1", "7"],
            [f"{name}-consumer", "consumer", "Stable", "1", "1", "2"],
        ]

    # A member has its partitions a moment before its coordinator hears that it has taken them.
    eventually(are_stable)
    assert [row[2:7] for row in klamm.rows(f"groups {name}-classic {name}-consumer")[1:]] == [
        ["0", "3", "10", "7", "classic"],
        ["1", "-", "0", "-", "classic"],
        ["0", "8", "10", "2", "consumer"],
        ["1", "-", "0", "-", "consumer"],
    ]
    for consumer, _ in consumers:
        consumer.close()
    [group] = klamm.json(f"groups {name}-classic")["items"]
    assert (group["state"], group["members"], group["lag"]) == ("Empty", [], 7)
    assert f"there is no group {name}," in klamm.failure(f"groups {name}")


def test_each_missing_right_is_named_and_an_open_cluster_needs_no_secret(
    klamm: Plugin, kafka: Kafka, name: str
) -> None:
    for command, verbs, resource in [
        ("topics", "list", "kafkas.kafka.klamm.io"),
        ("topics", "list", "pods"),
        ("topics", "get create", "pods/portforward"),
        ("status", "list", "statefulsets.apps"),
    ]:
        right = f"you need the right to {' and '.join(verbs.split())} {resource} in namespace {kafka.namespace.name}"
        eventually(partial(names, klamm, f"{command} --as {name}", right))
        grant(kafka.namespace, name, verbs, resource)
    eventually(partial(klamm.run, f"status --as {name}"))
    for command in ("groups", "produce my-topic", "consume my-topic --tail 1", "topics --listener tls"):
        klamm.run(f"{command} --as {name}")
    names(klamm, f"restart 0 --as {name}", "you need the right to patch pods")
    names(klamm, f"topics --operator --as {name}", "the right to get secrets my-cluster-cluster-operator-certs")
    names(klamm, f"topics -A --as {name}", "the right to list kafkas.kafka.klamm.io in any namespace")

    # Other namespaces' clusters can now be listed, and not reached. They must not hide this one.
    home = kafka.namespace
    home.kubectl("create", "clusterrole", name, "--verb=list", "--resource=kafkas.kafka.klamm.io")
    home.kubectl("create", "clusterrolebinding", name, f"--clusterrole={name}", f"--user={name}")
    elsewhere = Plugin(klamm.laptop, f"-n default -A --as {name}")

    def is_listed() -> None:
        rows = [line.split()[:3] for line in elsewhere.attempt("topics")[1].decode().splitlines()]
        assert [home.name, "my-cluster", "my-topic"] in rows

    try:
        eventually(is_listed)
        statuses = json.loads(elsewhere.attempt("status -o json")[1])["items"]
        assert [each["namespace"] for each in statuses if each["quorum"]] == [home.name]
    finally:
        home.kubectl("delete", "clusterrole,clusterrolebinding", name)


def names(klamm: Plugin, command: str, right: str) -> None:
    assert right in klamm.failure(command)


def test_records_pass_once_and_in_order_while_restart_rolls_every_node(klamm: Plugin, kafka: Kafka, name: str) -> None:
    clients.create_topic(kafka.bootstrap, name=name, partition_count=3, replicas=3)
    sent: list[bytes] = []
    over = threading.Event()
    with (
        klamm.start(f"produce {name} --key-separator :") as producer,
        klamm.start(f"consume {name} --from-beginning --follow --key-separator :") as consumer,
    ):

        def write() -> None:
            while not over.wait(0.1):
                sent.append(b"%d:%d\n" % (len(sent) % 10, len(sent)))
                producer.stdin.write(sent[-1])
                producer.stdin.flush()

        writer = threading.Thread(target=write)
        writer.start()
        try:
            received = [consumer.stdout.readline()]
            with ExitStack() as stack:
                started = []
                roll(kafka, lambda: started.append(stack.enter_context(klamm.start("restart --all -o json"))))
                output, progress = started[0].communicate(timeout=PATIENCE)
        finally:
            over.set()
            writer.join()
        assert producer.communicate(timeout=PATIENCE)[0] == f"{len(sent)} records written to {name}\n".encode()
        received += [consumer.stdout.readline() for _ in sent[1:]]

    print(progress.decode())
    assert started[0].returncode == 0
    assert [(node["id"], node["state"]) for node in json.loads(output)["nodes"]] == [(n, "Restarted") for n in range(3)]
    assert all(f"pod {pod} restarted\n" in progress.decode() for pod in kafka.pods())
    assert sorted(received, key=lambda line: line[:1]) == sorted(sent, key=lambda line: line[:1])
    assert sum(each["endOffset"] for each in klamm.json(f"topics {name}")["items"][0]["partitions"]) == len(sent)


def test_status_names_short_partitions_and_restart_waits_for_them(klamm: Plugin, kafka: Kafka) -> None:
    annotate(kafka, "kafka", kafka.name, "klamm.io/pause-reconciliation")
    refusal = klamm.failure("restart --pool kafka")
    annotate(kafka, "kafka", kafka.name, "klamm.io/pause-reconciliation", None)
    assert "pause-reconciliation" in refusal

    def short() -> None:
        status = klamm.json("status")
        found = [each for each in status["partitions"]["short"] if each["topic"] == "my-topic"]
        assert [(sorted(each["inSyncReplicas"]), each["minInSyncReplicas"]) for each in found] == 3 * [([0, 1], 2)]
        assert not status["healthy"]

    def held() -> None:
        status = klamm.json("status")
        assert [node["restartRequested"] for node in status["nodes"]] == [True, False, False]
        assert "my-cluster-kafka-" in (status["operator"]["message"] or "")

    before = kafka.pods()
    send(before["my-cluster-kafka-2"], "STOP")
    try:
        eventually(short)
        assert klamm.attempt("restart 0 --timeout 2s")[:2] == (1, b"pod/my-cluster-kafka-0 is due for a restart\n")
        eventually(held)
    finally:
        send(before["my-cluster-kafka-2"], "CONT")
    kafka.wait_for_replacement(before["my-cluster-kafka-0"])
