"""KafkaUsers: their Secrets, ACLs and quotas, as clients meet them."""

from collections.abc import Callable
from functools import partial

import pytest
from confluent_kafka import KafkaException

from harness import access, clients
from harness.java import kafka_tool
from harness.sasl import Session
from harness.schemas import Fields
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Namespace, Object
from kube.certificates import new_rsa_key
from kube.release import Release, scrape, total
from kube.rolls import annotate
from kube.secured import SCRAM, SCRAM_PORT, TLS, TLS_PORT, Secured, from_secret, held, rule, secret

AWKWARD = 'a "quoted" \\n pass;word = é\n'
TOPIC_REFUSED, GROUP_REFUSED, CLUSTER_REFUSED, TRANSACTION_REFUSED = 29, 30, 31, 53


@pytest.fixture(scope="module")
def cluster(module_namespace: Namespace, tmp_path_factory: pytest.TempPathFactory) -> Secured:
    return Secured.with_admin(module_namespace, tmp_path_factory.mktemp("clients"))


def properties(cluster: Secured, own: dict[str, str]) -> str:
    """A file for the Java client, which trusts the cluster CA's PKCS#12 store."""
    store = cluster.entries("secured-cluster-ca-cert")
    trust = {"location": cluster.file(store["ca.p12"]), "password": store["ca.password"].decode(), "type": "PKCS12"}
    settings = own | {f"ssl.truststore.{name}": value for name, value in trust.items()}
    escaped = {name: "".join(f"\\u{ord(each):04x}" for each in value) for name, value in settings.items()}
    return cluster.file("".join(f"{name}={value}\n" for name, value in escaped.items()).encode())


def test_resources_show_strimzis_status_columns_and_secret_keys(cluster: Secured) -> None:
    namespace = cluster.namespace
    [external] = cluster.add(cluster.user("external", {"type": "tls-external"}))
    statuses = [namespace.get("kafkauser", name)["status"] for name in ("writer", "reader")] + [external["status"]]
    names = [(each["username"], each.get("secret")) for each in statuses]
    assert names == [("CN=writer", "writer"), ("reader", "reader"), ("CN=external", None)]
    assert cluster.entries("writer").keys() == {"ca.crt", "user.crt", "user.key", "user.p12", "user.password"}
    assert cluster.entries("reader").keys() == {"password", "sasl.jaas.config"}
    assert not namespace.find("secret", "external")
    header, row = namespace.kubectl("get", f"ku.{namespace.group}", "writer").splitlines()
    assert header.split()[:5] == ["NAME", "CLUSTER", "AUTHENTICATION", "AUTHORIZATION", "READY"]
    assert row.split()[:5] == ["writer", "secured", "tls", "simple", "True"]


def test_java_client_writes_with_the_p12_files_and_reads_with_the_jaas_line(cluster: Secured, name: str) -> None:
    cluster.namespace.apply(cluster.topic(name), secret(f"{name}-source", {"word": AWKWARD.encode()}))
    reads = [rule("topic", name, "Read"), {"resource": {"type": "group", "name": "*"}, "operation": "Read"}]
    cluster.add(cluster.user(f"{name}-w", TLS, rule("topic", name, "Write")))
    cluster.add(cluster.user(name, from_secret(f"{name}-source"), *reads))
    cluster.namespace.settled("kafkatopic", name)

    writer = cluster.entries(f"{name}-w")
    store = {"location": cluster.file(writer["user.p12"]), "password": writer["user.password"].decode()}
    own = {"security.protocol": "SSL", **{f"ssl.keystore.{key}": value for key, value in store.items()}}
    options = ["--topic", name, "--command-config", properties(cluster, own)]
    kafka_tool("console-producer", "--bootstrap-server", cluster.bootstrap, *options, stdin="one\ntwo\n")

    jaas = cluster.entries(name)["sasl.jaas.config"].decode()
    own = {"security.protocol": "SASL_SSL", "sasl.mechanism": "SCRAM-SHA-512", "sasl.jaas.config": jaas}
    options = ["--topic", name, "--command-config", properties(cluster, own), "--from-beginning", "--max-messages", "2"]
    read = kafka_tool("console-consumer", "--bootstrap-server", f"{cluster.host}:{SCRAM_PORT}", *options)
    assert read.split() == ["one", "two"]


def test_librdkafka_writes_with_the_pem_files_and_reads_with_the_password(cluster: Secured) -> None:
    values = clients.numbered(3)
    [first, *_] = clients.produce(cluster.bootstrap, "orders", values, config=cluster.with_certificate("writer"))
    assert first is not None
    read = clients.consume(cluster.bootstrap, "orders", offset=first, config=cluster.with_password("reader"))
    assert clients.values_of(read) == values
    with pytest.raises(KafkaException, match="TOPIC_AUTHORIZATION_FAILED"):
        clients.produce(
            cluster.bootstrap, "orders", values, config=cluster.with_password("reader") | {"acks": -1, "log_level": 0}
        )


def errors_in(answer: object) -> set[int]:
    if isinstance(answer, dict):
        return {answer.get("ErrorCode", 0)}.union(*map(errors_in, answer.values()))
    return set[int]().union(*map(errors_in, answer)) if isinstance(answer, list) else set()


TOPIC = {"ResourceType": 2, "ResourceName": "orders"}
# Each with a request that needs it, and the refusal of one who lacks it.
NEEDS: dict[tuple[str, str], tuple[Callable[[Session], Fields], int]] = {
    ("topic", "Describe"): (lambda it: it.ask("Metadata", 4, Topics=[{"Name": "orders"}]), TOPIC_REFUSED),
    ("topic", "Read"): (
        lambda it: it.ask("Fetch", 4, ReplicaId=-1, Topics=[{"Topic": "orders", "Partitions": [{"Partition": 2}]}]),
        TOPIC_REFUSED,
    ),
    ("topic", "Write"): (
        lambda it: it.ask("Produce", 7, Acks=1, TopicData=[{"Name": "orders", "PartitionData": [{"Index": 9}]}]),
        TOPIC_REFUSED,
    ),
    ("topic", "Create"): (lambda it: it.ask("CreateTopics", Topics=[{"Name": "orders"}]), TOPIC_REFUSED),
    ("topic", "Delete"): (lambda it: it.ask("DeleteTopics", 4, TopicNames=["orders-spare"]), TOPIC_REFUSED),
    ("topic", "Alter"): (lambda it: it.ask("CreatePartitions", Topics=[{"Name": "orders", "Count": 1}]), TOPIC_REFUSED),
    ("topic", "DescribeConfigs"): (lambda it: it.ask("DescribeConfigs", Resources=[TOPIC]), TOPIC_REFUSED),
    ("topic", "AlterConfigs"): (lambda it: it.ask("IncrementalAlterConfigs", Resources=[TOPIC]), TOPIC_REFUSED),
    ("group", "Read"): (lambda it: it.ask("Heartbeat", GroupId="orders", MemberId="none"), GROUP_REFUSED),
    ("transactionalId", "Write"): (
        lambda it: it.ask("InitProducerId", 1, TransactionalId="orders", TransactionTimeoutMs=1000),
        TRANSACTION_REFUSED,
    ),
    ("cluster", "IdempotentWrite"): (lambda it: it.ask("InitProducerId", 1, TransactionalId=None), CLUSTER_REFUSED),
    ("cluster", "Alter"): (lambda it: it.ask("CreateAcls", Creations=[{"ResourceType": 2}]), CLUSTER_REFUSED),
}


def test_each_acl_admits_its_request_and_none_of_the_others(cluster: Secured) -> None:
    # An operation allows a look at what it acts on, and whoever may write a topic may get a producer id.
    implied = {("topic", each): {("topic", "Describe")} for each in ("Read", "Write", "Delete", "Alter")}
    implied[("topic", "Write")].add(("cluster", "IdempotentWrite"))
    implied[("topic", "AlterConfigs")] = {("topic", "DescribeConfigs")}
    names = {need: "-".join(need).lower() for need in NEEDS}

    def user(kind: str, operation: str) -> Object:
        acl = {"resource": {"type": kind, "name": "orders", "patternType": "prefix"}, "operations": [operation]}
        return cluster.user(names[kind, operation], TLS, acl)

    denied = cluster.user("denied", TLS, rule("topic", "*", "All"), rule("topic", "orders", "Read", type="deny"))
    cluster.add(denied, *(user(*need) for need in NEEDS))

    def admitted(name: str) -> set[tuple[str, str]]:
        with cluster.log_in("admin") as admin:
            admin.ask("CreateTopics", Topics=[{"Name": "orders-spare", "NumPartitions": 1, "ReplicationFactor": 1}])
        with cluster.connect(TLS_PORT, cluster.context(cluster.pair(name))) as connection:
            return {need for need, (ask, refusal) in NEEDS.items() if refusal not in errors_in(ask(connection))}

    assert {need: admitted(name) for need, name in names.items()} == {
        need: {need} | implied.get(need, set()) for need in NEEDS
    }
    assert {operation for kind, operation in NEEDS.keys() - admitted("denied") if kind == "topic"} == {"Read"}


def test_password_is_adopted_and_then_followed(cluster: Secured, name: str) -> None:
    namespace, source = cluster.namespace, f"{name}-source"
    namespace.apply(secret(name, {"password": b"adopted"}))
    cluster.add(cluster.user(name, SCRAM, template={"secret": {"metadata": {"labels": {"team": "billing"}}}}))
    assert cluster.admits_password(name, "adopted")
    assert namespace.get("secret", name)["metadata"]["labels"]["team"] == "billing"

    namespace.apply(cluster.user(name, from_secret(source)))
    namespace.settled("kafkauser", name, ready=False, reason="SecretNotFound")
    for password in ("first", "second"):
        namespace.apply(secret(source, {"word": password.encode()}))
        wait_for("the new password", partial(cluster.admits_password, name, password))
    assert not cluster.admits_password(name, "first")
    assert cluster.entries(name)["password"] == b"second"
    assert "team" not in namespace.get("secret", name)["metadata"]["labels"]


def test_certificate_is_adopted_and_renewed_on_request(cluster: Secured, name: str) -> None:
    existing = cluster.signer("clients").issue(f"CN={name}", key=new_rsa_key())
    cluster.namespace.apply(secret(name, {"user.crt": existing.pem, "user.key": existing.key_pem}))
    cluster.add(cluster.user(name, TLS))
    assert cluster.entries(name)["user.key"] == existing.key_pem
    annotate(cluster, "secret", name, "strimzi.io/force-renew")
    wait_for("a new certificate", lambda: cluster.pair(name).pem != existing.pem)
    assert all(cluster.admits(cluster.context(pair)) for pair in (existing, cluster.pair(name)))


def test_user_gets_at_no_secret_that_is_not_its_own(cluster: Secured, name: str) -> None:
    namespace = cluster.namespace
    namespace.apply(secret(name, {"username": b"postgres", "password": b"theirs"}))
    before = [cluster.entries(each) for each in (name, "secured-clients-ca")]
    users = {
        name: (SCRAM, "ResourceConflict"),
        "secured-clients-ca": (SCRAM, "InvalidSpec"),
        f"{name}-thief": (from_secret("admin"), "InvalidSpec"),
    }
    namespace.apply(*(cluster.user(user, authentication) for user, (authentication, _) in users.items()))
    for user, (_, reason) in users.items():
        namespace.settled("kafkauser", user, ready=False, reason=reason)
    namespace.kubectl("delete", namespace.qualified("kafkauser"), *users)
    assert [cluster.entries(each) for each in (name, "secured-clients-ca")] == before


def test_drift_is_reverted_and_a_pass_with_nothing_to_do_writes_nothing(
    cluster: Secured, name: str, changed_operator: Release
) -> None:
    cluster.add(cluster.user(name, SCRAM, rule("topic", "a", "Read"), quotas={"consumerByteRate": 7000}))
    foreign, password = f"{name}-foreign", cluster.entries(name)["password"].decode()
    with cluster.log_in("admin") as admin:
        assert held(admin, name) == ({("a", 3)}, {"consumer_byte_rate": 7000})
        wanted = held(admin, name)
        admin.ask("DeleteAcls", Filters=[access.acl_filter(PrincipalFilter=f"User:{name}")])
        for user in (name, foreign):
            admin.ask("CreateAcls", Creations=[access.acl(user, "Write", "Topic", "b")])
            admin.ask("AlterClientQuotas", Entries=[access.quota({"user": user}, producer_byte_rate=1)])
            admin.ask("AlterUserScramCredentials", Upsertions=[access.credential("SCRAM-SHA-512", user, "by hand")])
        cluster.namespace.patch("secret", name, {"data": {"sasl.jaas.config": None}})
        changed_operator.install(resyncSeconds=1)

        def is_reverted() -> bool:
            return held(admin, name) == wanted and cluster.admits_password(name, password)

        wait_for("the drift to be reverted", is_reverted)
        assert "sasl.jaas.config" in cluster.entries(name)

        def passes() -> float:
            samples = scrape(changed_operator.leader(), "http")
            return total(samples, "strimzi_reconciliations_successful_total", kind="KafkaUser")

        def written() -> object:
            log = [{"TopicName": "__cluster_metadata", "Partitions": [{"PartitionIndex": 0}]}]
            records = admin.ask("DescribeQuorum", Topics=log)["Topics"][0]["Partitions"][0]["HighWatermark"]
            writes = (each for each in changed_operator.requests() if each["verb"] not in ("get", "list", "watch"))
            own = tuple(f"/{cluster.namespace.name}/{kind}/" for kind in ("kafkausers", "secrets"))
            return records, [each["requestURI"] for each in writes if any(path in each["requestURI"] for path in own)]

        def pass_thrice() -> None:
            goal = eventually(passes) + 3
            wait_for("three passes", lambda: passes() >= goal)

        pass_thrice()
        before = written()
        pass_thrice()
        assert written() == before
        assert held(admin, foreign) == ({("b", 4)}, {"producer_byte_rate": 1})
        assert cluster.admits_password(foreign, "by hand")


def test_user_that_changes_its_type_or_its_cluster_loses_what_it_had(cluster: Secured, name: str) -> None:
    cluster.add(cluster.user(name, TLS, rule("topic", "a", "Read")))
    with cluster.connect(TLS_PORT, cluster.context(cluster.pair(name))) as old, cluster.log_in("admin") as admin:
        assert old.is_served()
        cluster.add(cluster.user(name, SCRAM, rule("topic", "a", "Read")))
        wait_for("the certificate to be revoked", lambda: not old.is_served())
        assert [held(admin, each)[0] for each in (f"CN={name}", name)] == [set(), {("a", 3)}]
        assert cluster.entries(name).keys() == {"password", "sasl.jaas.config"}
        with cluster.log_in(name) as moved:
            cluster.namespace.patch("kafkauser", name, {"metadata": {"labels": {"klamm.io/cluster": "elsewhere"}}})
            wait_for("the password to be deleted", lambda: not moved.is_served())
    cluster.namespace.settled("kafkauser", name, ready=False, reason="ClusterNotFound")


def test_more_users_than_one_batch_holds_come_and_go(cluster: Secured, name: str) -> None:
    namespace, names = cluster.namespace, [f"{name}-{index}" for index in range(70)]
    users = [cluster.user(each, SCRAM if index % 10 else TLS) for index, each in enumerate(names)]
    for user in users:
        user["metadata"]["labels"]["batch"] = name
    cluster.add(*users)
    secrets = [cluster.entries(each) for each in names]

    # A change to the Kafka brings a pass over all its users.
    namespace.patch("kafka", cluster.name, {"spec": {"entityOperator": {"userOperator": {}}}})
    cluster.add(cluster.user(name, SCRAM))
    assert [cluster.entries(each) for each in names] == secrets
    assert cluster.admits_password(names[-1], secrets[-1]["password"].decode())

    namespace.kubectl("delete", namespace.qualified("kafkauser"), f"--selector=batch={name}", "--wait=false")
    wait_for("the users to go", lambda: not namespace.all("kafkauser", f"batch={name}"), PATIENCE)
    assert not cluster.admits_password(names[-1], secrets[-1]["password"].decode())
