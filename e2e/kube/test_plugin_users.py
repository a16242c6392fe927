"""`kubectl klamm` against a cluster that checks its clients, and real clients with the settings that it prints."""

import json
from functools import partial
from pathlib import Path

import pytest
from confluent_kafka import Producer
from cryptography import x509

from harness.java import kafka_tool
from harness.wait import eventually
from kube import pools
from kube.api import PATIENCE, Namespace, Object, manifest, run
from kube.certificates import authority
from kube.laptop import Laptop, Plugin, grant
from kube.rolls import annotate
from kube.secured import SCRAM, TLS, Secured, rule, secret

AWKWARD = ' a "quoted" \\n pass;word = é😀\n'


@pytest.fixture(scope="module")
def cluster(module_namespace: Namespace, tmp_path_factory: pytest.TempPathFactory) -> Secured:
    root = authority("CN=company")
    hosts = [
        f"secured-kafka-bootstrap.{module_namespace.name}.svc",
        f"*.secured-kafka-brokers.{module_namespace.name}.svc",
    ]
    pair = root.issue("CN=kafka", list(map(x509.DNSName, hosts)))
    module_namespace.apply(secret("issued", {"tls.key": pair.key_pem, "tls.crt": pair.pem, "ca.crt": root.pem}))
    own = {"brokerCertChainAndKey": {"secretName": "issued", "certificate": "tls.crt", "key": "tls.key"}}
    listeners = [
        {"name": "clear", "port": 9092, "type": "internal", "tls": False, "authentication": SCRAM},
        *manifest("secured.yaml")[0]["spec"]["kafka"]["listeners"],
        {"name": "own", "port": 9095, "type": "internal", "tls": True, "authentication": SCRAM, "configuration": own},
    ]
    nodes = {"replicas": 1, "listeners": listeners, "config": {"auto.create.topics.enable": False}}
    started = Secured.start(module_namespace, tmp_path_factory.mktemp("clients"), nodes)
    started.settled()
    return started


@pytest.fixture
def klamm(laptop: Laptop, cluster: Secured) -> Plugin:
    return Plugin(laptop, f"-n {cluster.namespace.name}")


def kcat(settings: bytes, directory: Path, *arguments: str, stdin: str = "") -> str:
    """With nothing but those settings."""
    (directory / "printed").write_bytes(settings)
    return run("kcat", "-F", directory / "printed", "-m", 60, "-q", *arguments, stdin=stdin)


def test_records_need_a_chosen_identity_and_a_user_is_held_to_its_acls(klamm: Plugin, cluster: Secured) -> None:
    for command in ("produce orders", "consume orders --tail 1"):
        assert "--kafka-user NAME" in klamm.failure(command)
    klamm.run("produce orders -p 0 --kafka-user writer", b"by certificate\n")
    for identity in ("", "--listener clear", "--listener own"):
        assert klamm.run(f"consume orders -p 0 --tail 1 --kafka-user reader {identity}") == b"by certificate\n"
    assert klamm.run("consume orders -p 0 --tail 1 --operator") == b"by certificate\n"
    assert "an ACL that allows Write on topic orders" in klamm.failure("produce orders --kafka-user reader", b"x\n")
    assert "an ACL that allows Read on topic orders" in klamm.failure("consume orders --tail 1 --kafka-user writer")
    assert "an ACL that allows Describe on the cluster" in klamm.failure("status --kafka-user reader")
    assert "listener tls has tls authentication" in klamm.failure("topics --kafka-user reader --listener tls")
    assert "belongs to Kafka" in klamm.failure("topics --kafka-user reader --kafka other")
    eventually(partial(klamm.run, "status"))


def test_acting_as_a_user_needs_only_that_users_secret(klamm: Plugin, cluster: Secured, name: str) -> None:
    for verbs, resource, *names in [
        ("get", "kafkausers.kafka.klamm.io", "reader"),
        ("get", "secrets", "reader"),
        ("get", "kafkas.kafka.klamm.io", "secured"),
        ("list", "pods"),
        ("get create", "pods/portforward"),
    ]:
        grant(cluster.namespace, name, verbs, resource, *names)
    assert eventually(partial(klamm.rows, f"topics --kafka-user reader --as {name}"))[1][0] == "orders"
    assert klamm.json(f"client-config reader --as {name}")["properties"]["security.protocol"] == "SASL_SSL"
    refusal = klamm.failure(f"topics --kafka secured --as {name}")
    assert "the right to get secrets secured-cluster-operator-certs" in refusal
    assert "--kafka-user" in refusal


def test_java_tools_work_with_what_client_config_prints(klamm: Plugin, cluster: Secured, name: str) -> None:
    cluster.namespace.apply(cluster.topic(name), secret(f"{name}-source", {"word": AWKWARD.encode()}))
    awkward = SCRAM | {"password": {"valueFrom": {"secretKeyRef": {"name": f"{name}-source", "key": "word"}}}}
    rights = [rule("topic", name, "Read", "Write"), rule("group", "*", "Read")]
    cluster.add(cluster.user(f"{name}-tls", TLS, *rights), cluster.user(f"{name}-scram", awkward, *rights))
    cluster.namespace.settled("kafkatopic", name)

    def tool(kind: str, user: str, *arguments: object, stdin: str = "") -> str:
        printed = klamm.run(f"client-config {user}")
        servers = printed.decode().splitlines()[0].removeprefix("bootstrap.servers=")
        options = ["--bootstrap-server", servers, "--command-config", cluster.file(printed), "--topic", name]
        return kafka_tool(f"console-{kind}", *options, *arguments, stdin=stdin)

    # Java frames Snappy in its own way.
    tool("producer", f"{name}-tls", "--compression-codec", "snappy", stdin="from Java\n")
    assert klamm.run(f"consume {name} --from-beginning --kafka-user {name}-scram") == b"from Java\n"
    start = ["--partition", 0, "--offset", "earliest", "--max-messages", 1]
    assert tool("consumer", f"{name}-scram", *start).splitlines()[-1] == "from Java"
    for_kcat = f"client-config {name}-scram --client librdkafka --listener clear"
    assert "sasl.password has a line break" in klamm.failure(for_kcat)


def test_librdkafka_works_with_what_client_config_prints(klamm: Plugin, tmp_path: Path) -> None:
    config, private = "client-config --client librdkafka", tmp_path / "writer"
    assert "--dir" in klamm.failure(f"{config} writer")
    printed = klamm.run(f"{config} writer --dir {private}")
    modes = {path.name: path.stat().st_mode & 0o777 for path in (private, *private.iterdir())}
    assert modes == {"writer": 0o700} | dict.fromkeys(["librdkafka.conf", "ca.crt", "user.crt", "user.key"], 0o600)
    assert (private / "librdkafka.conf").read_bytes() == printed
    kcat(printed, tmp_path, "-P", "-t", "orders", "-p", "1", stdin="from kcat\n")

    producer = Producer(klamm.json(f"{config} writer")["properties"])
    producer.produce("orders", b"from Python", partition=1)
    assert producer.flush(PATIENCE) == 0

    for listener in ("scram", "clear", "own"):
        printed = klamm.run(f"{config} reader --listener {listener} --dir {tmp_path / listener}")
        read = kcat(printed, tmp_path, "-C", "-t", "orders", "-p", "1", "-o", "-2", "-e")
        assert read == "from kcat\nfrom Python\n"


def test_a_user_in_another_namespace_needs_no_right_in_the_kafkas(
    laptop: Laptop, cluster: Secured, namespace: Namespace, name: str, tmp_path: Path
) -> None:
    cluster.namespace.patch("kafka", cluster.name, {"spec": {"allowedNamespaces": [{"name": namespace.name}]}})
    topic = f"{namespace.name}.events"
    resources = [cluster.topic(topic), cluster.user("app", SCRAM, rule("topic", topic, "Read", "Write"))]
    for resource in resources:
        resource["metadata"]["labels"]["klamm.io/cluster-namespace"] = cluster.namespace.name
    namespace.apply(*resources)
    namespace.settled("kafkatopic", topic)
    namespace.settled("kafkauser", "app")
    grant(namespace, name, "get", "kafkausers.kafka.klamm.io")
    grant(namespace, name, "get", "secrets")

    klamm = Plugin(laptop, f"-n {namespace.name}")
    config = f"client-config app --client librdkafka --as {name}"
    printed = eventually(partial(klamm.run, f"{config} --dir {tmp_path}"))
    assert f"sasl.username={namespace.name}/app\n".encode() in printed
    kcat(printed, tmp_path, "-P", "-t", topic, stdin="from next door\n")
    clear = klamm.json(f"{config} --listener clear")["properties"]
    assert clear["security.protocol"] == "SASL_PLAINTEXT"
    assert topic in Producer(clear).list_topics(timeout=PATIENCE).topics
    printed = klamm.run(f"{config} --listener own --dir {tmp_path}")
    assert kcat(printed, tmp_path, "-C", "-t", topic, "-e") == "from next door\n"
    assert "only these listeners: clear, own, scram" in klamm.failure(f"{config} --listener tls")
    assert klamm.run(f"consume {topic} --from-beginning --kafka-user app") == b"from next door\n"


def test_status_still_reports_while_no_broker_runs(klamm: Plugin, cluster: Secured) -> None:
    # A second Kafka, which has no nodes and so costs nothing.
    other: Object = manifest("secured.yaml")[0] | {"metadata": {"name": "other"}}
    other["spec"] = {"kafka": {"listeners": other["spec"]["kafka"]["listeners"]}}
    cluster.namespace.apply(other)
    assert "give --kafka one of other, secured" in klamm.failure("status")
    cluster.namespace.settled("kafka", "other", ready=False, reason="NoNodes")
    assert "other cannot be restarted now" in klamm.failure("restart --all --kafka other")

    annotate(cluster, "kafka", cluster.name, "klamm.io/hibernation", "on")
    cluster.namespace.settled("kafka", cluster.name, ready=False, reason="Hibernated")
    code, output, errors = klamm.attempt("status secured -o json")
    status = json.loads(output)
    assert (code, status["healthy"], status["operator"]["reason"]) == (1, False, "Hibernated")
    assert (status["nodes"], status["quorum"], status["partitions"]) == ([], None, None)
    assert len(status["certificates"]) == 4
    assert "no broker of Kafka" in errors
    assert "cannot be restarted now" in klamm.failure("restart --all --kafka secured")


def test_status_asks_the_controllers_while_the_brokers_cannot_start(laptop: Laptop, namespace: Namespace) -> None:
    unfit = pools.pool("brokers", 1, "broker", resources={"requests": {"cpu": "1000"}})
    namespace.apply(unfit, pools.pool("controllers", 1, "controller"), pools.resource())
    klamm = Plugin(laptop, f"-n {namespace.name}")

    def report() -> Object:
        status: Object = json.loads(klamm.attempt("status -o json")[1])
        assert [(node["id"], node["state"]) for node in status["nodes"]] == [(0, "NotRunning"), (1000, "Ready")]
        assert (status["quorum"] or {}).get("leader") == 1000
        return status

    status = eventually(report, PATIENCE)
    assert status["partitions"] is None
    assert status["errors"] == [f"no broker of Kafka {namespace.name}/{pools.CLUSTER} is running"]
    due = b"pod/scaled-controllers-1000 is due for a restart\n"
    assert klamm.run("restart --pool controllers --wait=false") == due
