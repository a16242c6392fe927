"""Each way to log in, with real clients, and each way to be refused."""

import json
import re
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import pytest
from confluent_kafka import KafkaError, Producer

from harness.access import (
    AUTHORIZER,
    acl,
    add_listeners,
    delete_password,
    grant,
    jaas,
    mutual_address,
    sasl_address,
    set_password,
    set_quota,
    with_password,
)
from harness.batches import encode_batch
from harness.clients import Settings, consume, create_topic, kcat, produce, settings, values_of
from harness.cluster import Layout
from harness.java import kafka_tool
from harness.klamm import ClusterFactory, Klamm
from harness.pki import Authority, Identity
from harness.protocol import fetch
from harness.protocol import produce as write
from harness.sasl import AUTHENTICATION_FAILED, HASHES, Session
from harness.schemas import ask, encode
from harness.wait import wait_for
from harness.wire import pack

PASSWORD = "sesame=open,please"
MECHANISMS = ["PLAIN", *HASHES]
RULES = "RULE:^CN=([^,]*),OU=Services$/$1/L,RULE:^(CN=.*)$/$1/"


@pytest.fixture(scope="module")
def secured(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Klamm]:
    """One node, on which `ann` has the same password for every mechanism, and may do everything."""
    overrides = {**AUTHORIZER, "ssl.principal.mapping.rules": RULES, "klamm.log.level": "trace"}
    cluster = Klamm(tmp_path_factory.mktemp("secured"), Layout(brokers=1, overrides=overrides))
    add_listeners(cluster, {"ann": PASSWORD, "bob": PASSWORD})
    with cluster:
        for mechanism in HASHES:
            set_password(cluster.bootstrap, mechanism, "ann", PASSWORD)
        grant(cluster.bootstrap, acl("ann", "All", "Topic"), acl("ann", "All", "Group"))
        yield cluster


def with_certificate(cluster: Klamm, identity: Identity | None) -> Settings:
    own = {"ssl.certificate.location": str(identity.path), "ssl.key.location": str(identity.path)} if identity else {}
    return {"security.protocol": "ssl", "ssl.ca.location": str(cluster.authority.path), **own}


def first_error(servers: str, config: Settings) -> KafkaError:
    errors: list[KafkaError] = []
    producer = Producer(settings(servers, {**config, "error_cb": errors.append, "log_level": 0}))
    producer.produce("unreached", b"x")
    return wait_for("an error", lambda: (producer.poll(0.05), errors)[1])[0]


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_librdkafka_old_and_new_log_in_with_a_password(secured: Klamm, mechanism: str) -> None:
    topic, address = create_topic(secured.bootstrap), sasl_address(secured[1])
    login = with_password(mechanism, "ann", PASSWORD)
    produce(address, topic, [b"new"], config=login)
    options = [part for name, value in login.items() for part in ("-X", f"{name}={value}")]
    kcat(address, *options, "-P", "-t", topic, stdin=b"old\n")
    assert values_of(consume(address, topic, config=login)) == [b"new", b"old"]


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_the_first_version_of_the_handshake_is_followed_by_bare_messages(secured: Klamm, mechanism: str) -> None:
    with Session(sasl_address(secured[1])) as right, Session(sasl_address(secured[1])) as wrong:
        right.log_in(mechanism, "ann", PASSWORD, handshake_version=0)
        assert right.is_served()
        with pytest.raises(ConnectionError):
            wrong.log_in(mechanism, "ann", "wrong", handshake_version=0)


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_a_wrong_password_is_refused_even_if_the_client_carries_on(secured: Klamm, mechanism: str) -> None:
    topic, address = create_topic(secured.bootstrap), sasl_address(secured[1])
    failures = secured[1].metric("klamm_authentication_failures_total", listener="SASL")
    assert first_error(address, with_password(mechanism, "ann", "wrong")).code() == KafkaError._AUTHENTICATION
    answers = []
    for user in ("ann", "stranger"):
        with Session(address) as session:
            answers.append(session.log_in(mechanism, user, "wrong"))
            with pytest.raises(ConnectionError):
                session.call(write(topic, encode_batch([b"x"])))
    assert answers[0]["ErrorCode"] == AUTHENTICATION_FAILED
    assert answers[0] == answers[1], "the answer tells who exists"
    assert consume(secured.bootstrap, topic) == []
    wait_for("the log", lambda: f'{mechanism} as "ann": the password is wrong' in secured[1].log())
    assert secured[1].metric("klamm_authentication_failures_total", listener="SASL") >= failures + 3


def test_nothing_but_api_versions_is_served_before_a_login_is_complete(secured: Klamm) -> None:
    topic = create_topic(secured.bootstrap)
    for steps in range(3):
        with Session(sasl_address(secured[1])) as session:
            assert session.ask("ApiVersions", 0)["ErrorCode"] == 0
            if steps > 0:
                session.handshake("SCRAM-SHA-256")
            if steps > 1:
                assert session.exchange("n,,n=ann,r=nonce")["ErrorCode"] == 0
            with pytest.raises(ConnectionError):
                session.call(write(topic, encode_batch([b"x"])))
    assert consume(secured.bootstrap, topic) == []


def test_a_stranger_gets_little_memory_and_little_time(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(Layout(brokers=1, overrides={"klamm.sasl.timeout.ms": 1000}))
    add_listeners(cluster, {"ann": PASSWORD})
    cluster.start()
    address = sasl_address(cluster[1])
    with Session(address) as large, Session(address) as silent, Session(address) as slow:
        large.socket.sendall(pack("i", 1_000_000))
        slow.socket.sendall(encode("SaslHandshake", 1, {"Mechanism": "PLAIN"})[:-1])
        assert [session.is_closed_without_a_response() for session in (large, silent, slow)] == [True] * 3
    wait_for("the log", lambda: cluster[1].log().count("it took too long") == 2)
    assert "a frame of 1000000 bytes is over the limit of 65000" in cluster[1].log()


def test_a_certificate_names_its_user_as_java_would(secured: Klamm) -> None:
    topic, address = create_topic(secured.bootstrap), mutual_address(secured[1])
    subjects = {"CN=Billing,OU=Services": "billing", r"CN=Doe\, Jo,O=Example,C=CH": r"CN=Doe\, Jo,O=Example,C=CH"}
    for subject, user in subjects.items():
        grant(secured.bootstrap, acl(user, "Write", "Topic", topic))
        identity = secured.authority.issue("client", subject=subject)
        produce(address, topic, [b"x"], config=with_certificate(secured, identity))
    assert len(consume(secured.bootstrap, topic)) == len(subjects)


def test_an_expired_foreign_absent_or_unmapped_certificate_is_refused(secured: Klamm, tmp_path: Path) -> None:
    ours, address = secured.authority, mutual_address(secured[1])
    refused = [
        ours.issue("expired", age=timedelta(days=31)),
        ours.issue("early", age=timedelta(days=-1)),
        Authority(tmp_path, "ca").issue("foreign"),
        None,
        ours.issue("unmapped", subject="O=Example"),
    ]
    for identity in [ours.issue("valid"), *refused]:
        with Session(address, ours.client_context(identity)) as session:
            assert session.is_served() == (identity not in refused)
    for identity in refused[:4]:
        assert first_error(address, with_certificate(secured, identity)).code() in (
            KafkaError._SSL,
            KafkaError._TRANSPORT,
        )
    wait_for("the log", lambda: 'no mapping rule matches "O=Example"' in secured[1].log())


def test_deleting_a_user_closes_its_connections_and_a_new_password_does_not(secured: Klamm) -> None:
    topic, admin, address = create_topic(secured.bootstrap), secured.bootstrap, sasl_address(secured[1])
    grant(admin, acl("leaver", "Read", "Topic", topic))
    set_password(admin, "SCRAM-SHA-512", "leaver", "first")
    with Session(address) as idle, Session(address) as parked, Session(address) as other:
        idle.as_user("SCRAM-SHA-512", "leaver", "first")
        other.as_user("SCRAM-SHA-512", "ann", PASSWORD)
        set_password(admin, "SCRAM-SHA-512", "leaver", "second")
        assert idle.is_served()
        parked.as_user("SCRAM-SHA-512", "leaver", "second").send(fetch(topic, {0: 0}, max_wait_ms=600_000))
        delete_password(admin, "SCRAM-SHA-512", "leaver")
        assert idle.is_closed_without_a_response()
        assert parked.is_closed_without_a_response()
        assert other.is_served()
    with Session(address) as late:
        assert late.log_in("SCRAM-SHA-512", "leaver", "second")["ErrorCode"] == AUTHENTICATION_FAILED


def test_a_session_ends_unless_the_same_user_logs_in_again(new_cluster: ClusterFactory, tmp_path: Path) -> None:
    overrides = {"listener.name.sasl.connections.max.reauth.ms": 2000, "quota.window.num": 1}
    cluster = new_cluster(Layout(brokers=1, overrides=overrides))
    add_listeners(cluster, {"ann": PASSWORD, "bob": PASSWORD})
    cluster.start()
    topic, address = create_topic(cluster.bootstrap), sasl_address(cluster[1])
    with Session(address) as renewing, Session(address) as lapsing, Session(address) as changing:
        for session in (renewing, changing, lapsing):
            assert session.log_in("PLAIN", "ann", PASSWORD)["SessionLifetimeMs"] == 2000
        wait_for("the session to end", lambda: not lapsing.is_served())
        assert renewing.as_user("PLAIN", "ann", PASSWORD).is_served()
        assert changing.log_in("PLAIN", "bob", PASSWORD)["ErrorCode"] == AUTHENTICATION_FAILED
        assert not changing.is_served()

    set_password(cluster.bootstrap, "SCRAM-SHA-512", "ann", PASSWORD)
    # It stretches the writes over several sessions, however slowly the client starts.
    set_quota(cluster.bootstrap, {"user": "ann"}, producer_byte_rate=8000)
    java = tmp_path / "java.properties"
    login = jaas("SCRAM-SHA-512", username="ann", password=PASSWORD)
    java.write_text(
        f"security.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-512\nsasl.jaas.config={login}\nbatch.size=1000"
    )
    load = ["--topic", topic, "--num-records", 500, "--record-size", 100, "--throughput", -1, "--print-metrics"]
    report = kafka_tool("producer-perf-test", "--bootstrap-server", address, "--command-config", java, *load)
    totals = dict(re.findall(r"producer-metrics:(\w+-reauthentication-total):.*: ([\d.]+)", report))
    assert float(totals["successful-reauthentication-total"]) >= 1
    assert float(totals["failed-reauthentication-total"]) == 0
    assert len(consume(cluster.bootstrap, topic)) == 500


def test_no_secret_is_in_the_log_the_metrics_or_the_settings(secured: Klamm) -> None:
    guess = f"guess-{time.time_ns()}"
    for mechanism in MECHANISMS:
        for password in (PASSWORD, guess):
            with Session(sasl_address(secured[1])) as session:
                session.log_in(mechanism, "ann", password)
    resources = [{"ResourceType": 4, "ResourceName": "1", "ConfigurationKeys": None}]
    described = json.dumps(ask(secured.bootstrap, "DescribeConfigs", Resources=resources, IncludeSynonyms=True))
    assert "listener.name.sasl.plain.sasl.jaas.config" in described
    stored = b"".join(path.read_bytes() for path in secured[1].log_dirs[0].rglob("*") if path.is_file())
    for text in (secured[1].log(), secured[1].get("/metrics")[1], described, stored.decode(errors="replace")):
        assert PASSWORD not in text
        assert guess not in text
