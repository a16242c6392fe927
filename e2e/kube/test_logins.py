"""Listeners' authentication, as clients meet it."""

import base64
import ssl
from collections.abc import Iterator
from contextlib import suppress

import pytest
from confluent_kafka import Producer
from cryptography import x509

from harness import access, clients, issuer
from harness.pki import Authority
from harness.sasl import AUTHENTICATION_FAILED
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Namespace, Object, RefusedError, conditions, manifest
from kube.certificates import Pair, authority, new_rsa_key
from kube.release import Release, scrape
from kube.rolls import edit
from kube.secured import REPLICATION_PORT, SCRAM, SCRAM_PORT, TLS, TLS_PORT, Secured, from_secret, rule, secret

OAUTH_PORT, ACCOUNTS_PORT = 9095, 9096
# Where the tests run, as the sandbox's pods reach it.
TESTS_ADDRESS = "10.77.0.1"
API_SERVER = "https://kubernetes.default.svc"
KEY = issuer.SigningKey("first")
# It signs the certificate that the OAuth listener brings.
PUBLIC_CA = authority("CN=public")
CLUSTER_REFUSED = 31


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
        root = wait_for("Kubernetes' CA", lambda: module_namespace.find("configmap", "kube-root-ca.crt"))["data"]
        trusted = {"ca.crt": provider.path.read_bytes(), "api.crt": root["ca.crt"].encode()}
        module_namespace.apply(issued(module_namespace)[1], secret("provider", trusted))
        authentication = {
            "type": "oauth",
            "jwksEndpointUri": keys.url,
            "tlsTrustedCertificates": [{"secretName": "provider", "certificate": "ca.crt"}],
            "validIssuerUri": issuer.NAME,
            "checkAudience": True,
            "clientId": issuer.AUDIENCE,
        }
        of_accounts = {
            "type": "oauth",
            "jwksEndpointUri": f"{API_SERVER}/openid/v1/jwks",
            "tlsTrustedCertificates": [{"secretName": "provider", "certificate": "api.crt"}],
            "validIssuerUri": API_SERVER,
        }
        own = {"brokerCertChainAndKey": {"secretName": "issued", "certificate": "tls.crt", "key": "tls.key"}}
        shared = {"type": "internal", "tls": True, "configuration": own}
        oauth = [
            shared | {"name": "oauth", "port": OAUTH_PORT, "authentication": authentication},
            shared | {"name": "accounts", "port": ACCOUNTS_PORT, "authentication": of_accounts},
        ]
        listeners = manifest("secured.yaml")[0]["spec"]["kafka"]["listeners"]
        nodes = {
            "replicas": 1,
            "listeners": [*listeners, *oauth],
            "authorization": {"type": "simple", "superUsers": ["admin"]},
            "config": {"klamm.log.level": "debug", "auto.create.topics.enable": False},
        }
        started = Secured.start(module_namespace, directory, nodes)
        started.add(started.user("admin", SCRAM))
        yield started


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


def test_service_account_is_admitted_for_any_audience_where_none_is_checked(cluster: Secured, name: str) -> None:
    def log_in(token: str) -> int | None:
        """A broker that has no keys yet hangs up."""
        context = cluster.context(trust=PUBLIC_CA.pem)
        with suppress(ConnectionError), cluster.connect(ACCOUNTS_PORT, context) as connection:
            return int(connection.log_in("OAUTHBEARER", "", token)["ErrorCode"])
        return None

    kubectl, may_read_keys = cluster.namespace.kubectl, "--clusterrole=system:service-account-issuer-discovery"
    kubectl("create", "serviceaccount", name)
    token = kubectl("create", "token", name, "--audience=other").strip()
    kubectl("create", "clusterrolebinding", name, may_read_keys, "--group=system:unauthenticated")
    try:
        wait_for("the broker to read the keys", lambda: log_in(token) is not None)
        assert [log_in(token), log_in(KEY.token(name))] == [0, AUTHENTICATION_FAILED]
    finally:
        kubectl("delete", "clusterrolebinding", name)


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
