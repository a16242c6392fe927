"""KafkaUsers and listeners' authentication, as clients meet them."""

import base64
import ssl
from collections.abc import Callable, Iterator
from functools import partial

import pytest
from confluent_kafka import KafkaException, Producer
from cryptography import x509

from harness import access, clients, issuer
from harness.java import kafka_tool
from harness.pki import Authority
from harness.sasl import AUTHENTICATION_FAILED, Session
from harness.schemas import Fields
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Namespace, Object, RefusedError, conditions, manifest
from kube.certificates import Pair, authority, new_rsa_key
from kube.release import Release, scrape, total
from kube.rolls import annotate, edit
from kube.secured import REPLICATION_PORT, SCRAM, SCRAM_PORT, TLS, TLS_PORT, Secured, rule, secret

OAUTH_PORT = 9095
# Where the tests run, as the sandbox's pods reach it.
TESTS_ADDRESS = "10.77.0.1"
KEY = issuer.SigningKey("first")
# It signs the certificate that the OAuth listener brings.
PUBLIC_CA = authority("CN=public")
AWKWARD = 'a "quoted" \\n pass;word = é\n'
TOPIC_REFUSED, GROUP_REFUSED, CLUSTER_REFUSED, TRANSACTION_REFUSED = 29, 30, 31, 53


def issued(namespace: Namespace) -> tuple[Pair, Object]:
    """A certificate for the cluster, and its Secret as cert-manager writes it."""
    intermediate = authority("CN=issuing", PUBLIC_CA)
    hosts = [f"secured-kafka-bootstrap.{namespace.name}.svc", f"*.secured-kafka-brokers.{namespace.name}.svc"]
    pair = intermediate.issue("CN=kafka", list(map(x509.DNSName, hosts)), new_rsa_key())
    entries = {"tls.key": pair.key_pem, "tls.crt": pair.pem + intermediate.pem, "ca.crt": PUBLIC_CA.pem}
    return pair, secret("issued", entries, "kubernetes.io/tls")


@pytest.fixture(scope="module")
def cluster(module_namespace: Namespace, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Secured]:
    directory = tmp_path_factory.mktemp("clients")
    provider = Authority(directory)
    with issuer.Issuer([KEY], provider.issue("issuer", TESTS_ADDRESS), TESTS_ADDRESS) as keys:
        module_namespace.apply(issued(module_namespace)[1], secret("provider", {"ca.crt": provider.path.read_bytes()}))
        authentication = {
            "type": "oauth",
            "jwksEndpointUri": keys.url,
            "tlsTrustedCertificates": [{"secretName": "provider", "certificate": "ca.crt"}],
            "validIssuerUri": issuer.NAME,
            "checkAudience": True,
            "clientId": issuer.AUDIENCE,
        }
        own = {"brokerCertChainAndKey": {"secretName": "issued", "certificate": "tls.crt", "key": "tls.key"}}
        oauth = {"name": "oauth", "port": OAUTH_PORT, "type": "internal", "tls": True}
        listeners = manifest("secured.yaml")[0]["spec"]["kafka"]["listeners"]
        nodes = {
            "replicas": 1,
            "listeners": [*listeners, oauth | {"authentication": authentication, "configuration": own}],
            "authorization": {"type": "simple", "superUsers": ["admin"]},
            "config": {"klamm.log.level": "debug", "auto.create.topics.enable": False},
        }
        started = Secured.start(module_namespace, directory, nodes)
        started.add(started.user("admin", SCRAM))
        yield started


def from_secret(name: str) -> Object:
    return SCRAM | {"password": {"valueFrom": {"secretKeyRef": {"name": name, "key": "word"}}}}


def properties(cluster: Secured, own: dict[str, str]) -> str:
    """A file for the Java client, which trusts the cluster CA's PKCS#12 store."""
    store = cluster.entries("secured-cluster-ca-cert")
    trust = {"location": cluster.file(store["ca.p12"]), "password": store["ca.password"].decode(), "type": "PKCS12"}
    settings = own | {f"ssl.truststore.{name}": value for name, value in trust.items()}
    escaped = {name: "".join(f"\\u{ord(each):04x}" for each in value) for name, value in settings.items()}
    return cluster.file("".join(f"{name}={value}\n" for name, value in escaped.items()).encode())


def held(admin: Session, user: str) -> tuple[set[tuple[str, int]], dict[str, float]]:
    """The names and operations of a user's ACLs, and its quotas."""
    resources = admin.ask("DescribeAcls", **access.acl_filter(PrincipalFilter=f"User:{user}"))["Resources"]
    named = [{"EntityType": "user", "MatchType": 0, "Match": user}]
    entries = admin.ask("DescribeClientQuotas", Components=named, Strict=True)["Entries"]
    acls = {(resource["ResourceName"], acl["Operation"]) for resource in resources for acl in resource["Acls"]}
    return acls, {each["Key"]: each["Value"] for entry in entries for each in entry["Values"]}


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


def test_wrong_password_is_refused_even_if_the_client_carries_on(cluster: Secured) -> None:
    errors: list[object] = []
    producer = Producer(cluster.with_password("reader", "wrong") | {"error_cb": errors.append, "log_level": 0})
    wait_for("a refusal", lambda: producer.poll(0) >= 0 and "_AUTHENTICATION" in str(errors))
    with cluster.connect(SCRAM_PORT, cluster.context()) as connection:
        assert connection.log_in("SCRAM-SHA-512", "reader", "wrong")["ErrorCode"] == AUTHENTICATION_FAILED
        assert not connection.is_served()


@pytest.mark.parametrize("is_announced", [False, True])
def test_request_before_authentication_is_refused(cluster: Secured, is_announced: bool) -> None:
    with cluster.connect(SCRAM_PORT, cluster.context()) as connection:
        assert not is_announced or connection.handshake("SCRAM-SHA-512")["ErrorCode"] == 0
        try:
            topics = connection.ask("Metadata", 4, Topics=None)
        except (ssl.SSLError, ConnectionError):
            return
        assert not topics["Brokers"]
        assert not topics["Topics"]


def test_expired_foreign_or_absent_certificate_is_refused(cluster: Secured) -> None:
    ours, writer = cluster.signer("clients"), cluster.pair("writer")
    namesake = authority(ours.certificate.subject.rfc4514_string())
    assert cluster.admits(cluster.context(ours.issue("CN=writer")))
    for pair in (ours.expired(writer), namesake.issue("CN=writer"), cluster.signer("cluster").issue("CN=writer"), None):
        assert not cluster.admits(cluster.context(pair))


@pytest.mark.parametrize("subject", ["CN=secured-kafka,O=io.klamm", "CN=cluster-operator,O=io.klamm"])
def test_certificate_from_the_clients_ca_passes_for_no_node_whatever_its_name(cluster: Secured, subject: str) -> None:
    context = cluster.context(cluster.signer("clients").issue(subject))
    assert not any(cluster.admits(context, port, "secured-kafka-0") for port in (9090, REPLICATION_PORT))
    with cluster.connect(TLS_PORT, context) as connection:
        assert connection.ask("DescribeAcls", **access.acl_filter())["ErrorCode"] == CLUSTER_REFUSED


def test_token_is_admitted_unless_it_is_forged_expired_or_for_another(cluster: Secured, name: str) -> None:
    cluster.add(cluster.user(name, None, rule("topic", "orders", "Write")))
    context = cluster.context(trust=PUBLIC_CA.pem)
    settings = {
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": cluster.file(PUBLIC_CA.pem),
        "sasl.mechanism": "OAUTHBEARER",
        "oauth_cb": lambda _: (KEY.token(name), 2**32),
    }
    assert clients.produce(f"{cluster.host}:{OAUTH_PORT}", "orders", [b"one"], partition=1, config=settings) == [0]
    forged = issuer.SigningKey(KEY.id).token(name)
    for token in (forged, KEY.token(name, -3600), KEY.token(name, aud="other"), KEY.token(name, iss="other")):
        with cluster.connect(OAUTH_PORT, context) as connection:
            assert connection.log_in("OAUTHBEARER", name, token)["ErrorCode"] == AUTHENTICATION_FAILED
            assert not connection.is_served()


def test_listener_follows_its_own_certificate_with_no_restart(cluster: Secured) -> None:
    before, context = cluster.lives(), cluster.context(trust=PUBLIC_CA.pem)
    renewed, stored = issued(cluster.namespace)
    cluster.namespace.apply(stored)

    def check() -> None:
        with cluster.connect(OAUTH_PORT, context) as connection:
            assert isinstance(connection.socket, ssl.SSLSocket)
            assert x509.load_der_x509_certificate(connection.socket.getpeercert(True) or b"") == renewed.certificate
        [listener] = (each for each in cluster.settled()["status"]["listeners"] if each["name"] == "oauth")
        assert listener["certificates"][0].startswith(renewed.pem.decode())

    eventually(check, PATIENCE)
    assert cluster.lives() == before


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
            return total(samples, "klamm_operator_reconciliations_total", kind="KafkaUser", result="success")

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


def test_no_secret_is_in_a_log_a_metric_an_event_or_a_status(
    cluster: Secured, name: str, changed_operator: Release
) -> None:
    namespace, token, mistyped = cluster.namespace, KEY.token(name), f"mistyped-{name}"
    changed_operator.install(logLevel="debug")
    namespace.apply(secret(f"{name}-source", {"word": f"given-{name}".encode()}))
    cluster.add(cluster.user(name, from_secret(f"{name}-source")), cluster.user(f"{name}-tls", TLS))
    assert cluster.admits_password(name, f"given-{name}")
    assert not cluster.admits_password(name, mistyped)
    for attempt in (token, token + "x"):
        with cluster.connect(OAUTH_PORT, cluster.context(trust=PUBLIC_CA.pem)) as connection:
            connection.log_in("OAUTHBEARER", name, attempt)
    namespace.apply(cluster.user(f"{name}-bad", SCRAM, template={"secret": {"metadata": {"labels": {"a b": "c"}}}}))
    namespace.settled("kafkauser", f"{name}-bad", ready=False, reason="KubernetesError")

    secrets = {token.split(".")[2], mistyped}
    for each in namespace.all("secrets"):
        for key, text in each["data"].items():
            content = base64.b64decode(text).decode(errors="replace")
            if key.endswith("word"):
                secrets |= {content, text}
            elif "PRIVATE KEY" in content:
                # Its first line begins alike in all keys of one kind.
                secrets |= {content.splitlines()[2], text[120:180]}
    [node], operator = cluster.pods().values(), changed_operator.leader()
    kinds = ",".join(map(namespace.qualified, ("kafka", "kafkauser")))
    shown = [
        namespace.kubectl("logs", node["metadata"]["name"]),
        changed_operator.namespace.kubectl("logs", operator["metadata"]["name"]),
        str([scrape(node, "tcp-prometheus"), scrape(operator, "http")]),
        str(namespace.all(f"{kinds},events.events.k8s.io,configmaps,pods")),
    ]
    assert all(name in each for each in (shown[0], shown[1], shown[3]))
    assert [each for each in secrets if len(each) > 7 and any(each in text for text in shown)] == []
    namespace.delete("kafkauser", f"{name}-bad")


def test_unsupported_security_is_refused_by_name_and_changes_nothing(cluster: Secured) -> None:
    before, spec = cluster.lives(), cluster.namespace.get("kafka", cluster.name)["spec"]["kafka"]
    custom = spec["listeners"][0] | {"authentication": {"type": "custom", "sasl": True, "listenerConfig": {"a": "b"}}}
    edit(cluster, listeners=[custom], authorization={"type": "opa", "url": "http://opa"})
    refused = cluster.namespace.settled("kafka", cluster.name, ready=False, reason="NotSupported")
    message = conditions(refused, "Ready")[0]["message"]
    assert "authorization.type: opa" in message
    assert "listeners[tls].authentication.type: custom" in message
    assert cluster.admits(cluster.context(cluster.pair("writer")))
    edit(cluster, listeners=spec["listeners"], authorization={"type": "simple", "url": None})
    cluster.settled()
    assert cluster.lives() == before
    with pytest.raises(RefusedError, match="password is only for the type scram-sha-512"):
        cluster.namespace.apply(cluster.user("both", from_secret("a") | TLS), dry_run=True)


def test_deleted_user_loses_its_open_connections_even_without_acls(cluster: Secured, name: str) -> None:
    namespace, names = cluster.namespace, [f"{name}-{kind}" for kind in ("scram", "tls", "external")]
    users = [cluster.user(*each) for each in zip(names, (SCRAM, TLS, {"type": "tls-external"}), strict=True)]
    cluster.add(*users)
    pairs = [cluster.pair(names[1]), cluster.signer("clients").issue(f"CN={names[2]}")]
    password, before = cluster.entries(names[0])["password"].decode(), cluster.pods()["secured-kafka-0"]
    edit(cluster, authorization=None)
    cluster.wait_for_replacement(before)
    namespace.settled("kafkauser", "writer", ready=False, reason="NotSupported")
    # It tries again until the Service leads to the new pod.
    Producer(cluster.with_certificate(names[1]) | {"log_level": 0}).list_topics(timeout=PATIENCE)

    connections = [cluster.log_in(names[0]), *(cluster.connect(TLS_PORT, cluster.context(pair)) for pair in pairs)]
    assert all(each.is_served() for each in connections)
    namespace.kubectl("delete", namespace.qualified("kafkauser"), *names)
    for connection in connections:
        with connection:
            assert connection.is_closed_without_a_response()
    assert not cluster.admits_password(names[0], password)
    assert not any(cluster.admits(cluster.context(pair)) for pair in pairs)
    wait_for("the Secrets to go", lambda: not any(namespace.find("secret", each) for each in names))

    cluster.add(users[1])
    assert cluster.admits(cluster.context(cluster.pair(names[1])))
    assert not cluster.admits(cluster.context(pairs[0]))


def test_acls_are_kept_current_while_no_broker_enforces_them(cluster: Secured, name: str) -> None:
    namespace, before = cluster.namespace, cluster.lives()
    authorization = cluster.settled()["spec"]["kafka"].get("authorization")
    operator = cluster.entries("secured-cluster-operator-certs")
    context = cluster.context(Pair.load(operator["cluster-operator.key"], operator["cluster-operator.crt"]))
    annotate(cluster, "kafka", cluster.name, "klamm.io/pause-reconciliation")
    edit(cluster, authorization={"type": "simple"})
    cluster.add(cluster.user(name, None, rule("topic", "a", "Read")))
    with cluster.connect(REPLICATION_PORT, context) as node:
        assert held(node, name)[0] == {("a", 3)}
        edit(cluster, authorization=None)
        namespace.delete("kafkauser", name)
        assert held(node, name)[0] == set()
    edit(cluster, authorization=authorization)
    annotate(cluster, "kafka", cluster.name, "klamm.io/pause-reconciliation", None)
    cluster.settled()
    assert cluster.lives() == before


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


def test_users_of_a_deleted_cluster_hold_up_nothing(cluster: Secured) -> None:
    namespace = cluster.namespace
    assert namespace.get("kafkauser", "admin")["metadata"]["finalizers"] == ["klamm.io/user-operator"]
    namespace.delete("kafka", cluster.name, "--wait=false")
    namespace.kubectl("delete", namespace.qualified("kafkauser"), "--all", f"--timeout={PATIENCE}s")
    assert namespace.all("kafkauser") == []
