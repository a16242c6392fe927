"""OAUTHBEARER: signed tokens, checked against keys that their issuer publishes and rotates."""

import hashlib
import hmac
import json
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import pytest

from harness.access import AUTHORIZER, acl, add_listeners, grant, sasl_address
from harness.clients import consume, create_topic, produce, values_of
from harness.cluster import Layout
from harness.issuer import AUDIENCE, NAME, Issuer, SigningKey, base64url, key_set
from harness.klamm import ClusterFactory, Klamm
from harness.pki import Authority
from harness.sasl import AUTHENTICATION_FAILED, Session
from harness.wait import wait_for

ALGORITHMS = ["RS256", "RS512", "PS256", "ES256", "ES384", "EdDSA"]
PREFIX = "listener.name.sasl.oauthbearer."


def use_tokens(cluster: Klamm, url: str, more: Mapping[str, str] = {}) -> Klamm:
    add_listeners(cluster, {"unused": "unused"})
    rules = {
        "jwks.endpoint.url": url,
        "expected.issuer": NAME,
        "expected.audience": f"other,{AUDIENCE}",
        "clock.skew.seconds": "0",
    }
    cluster[1].properties |= {f"{PREFIX}sasl.oauthbearer.{name}": value for name, value in rules.items()}
    cluster[1].properties |= {"listener.name.sasl.sasl.enabled.mechanisms": "OAUTHBEARER", **more}
    return cluster


@pytest.fixture(scope="module")
def issuer() -> Iterator[Issuer]:
    with Issuer([SigningKey(algorithm, algorithm) for algorithm in ALGORITHMS]) as started:
        yield started


@pytest.fixture(scope="module")
def secured(issuer: Issuer, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Klamm]:
    cluster = Klamm(tmp_path_factory.mktemp("secured"), Layout(brokers=1, overrides=AUTHORIZER))
    with use_tokens(cluster, issuer.url):
        yield cluster


def outcome(cluster: Klamm, token: str) -> str:
    with Session(sasl_address(cluster[1])) as session:
        try:
            code = session.log_in("OAUTHBEARER", "", token)["ErrorCode"]
        except ConnectionError:
            return "closed"
        assert session.is_served() == (code == 0)
        return {0: "accepted", AUTHENTICATION_FAILED: "refused"}[code]


def assert_refused(cluster: Klamm, token: str, cause: str) -> None:
    logged = cluster[1].log().count(cause)
    assert outcome(cluster, token) == "refused", cause
    wait_for(f"the log to say that {cause}", lambda: cluster[1].log().count(cause) > logged)


def test_librdkafka_logs_in_as_the_subject_of_its_token(secured: Klamm, issuer: Issuer) -> None:
    topic, address = create_topic(secured.bootstrap), sasl_address(secured[1])
    grant(secured.bootstrap, acl("ann", "Write", "Topic", topic))
    login = {"security.protocol": "sasl_plaintext", "sasl.mechanism": "OAUTHBEARER"}
    token = (issuer.keys[0].token("ann"), time.time() + 3600)
    produce(address, topic, [b"x"], config={**login, "oauth_cb": lambda _: token})
    assert values_of(consume(secured.bootstrap, topic)) == [b"x"]
    assert token[0].split(".")[2] not in secured[1].log()


def test_each_kind_of_signature_is_accepted(secured: Klamm, issuer: Issuer) -> None:
    assert {outcome(secured, key.token("ann", aud=AUDIENCE)) for key in issuer.keys} == {"accepted"}


def test_a_forged_or_expired_token_or_one_for_others_is_refused(secured: Klamm, issuer: Issuer) -> None:
    key = issuer.keys[0]
    header, claims, signature = key.token("ann").split(".")
    unsigned, shared = (base64url(json.dumps({"alg": it, "kid": key.id}).encode()) for it in ("none", "HS256"))
    by_public_key = hmac.digest(key.public()["n"].encode(), f"{shared}.{claims}".encode(), hashlib.sha256)
    tokens = [
        (SigningKey(key.id, "RS256").token("ann"), "signature is wrong"),
        (f"{header}.{key.token('admin').split('.')[1]}.{signature}", "signature is wrong"),
        (f"{unsigned}.{claims}.", "algorithm is not supported"),
        (f"{shared}.{claims}.{base64url(by_public_key)}", "algorithm is not supported"),
        (SigningKey("unpublished").token("ann"), "does not publish"),
        (key.token("ann", lifetime=-1), "has expired"),
        (key.token("ann", exp=None), "has no expiry"),
        (key.token("ann", nbf=time.time() + 3600), "not valid yet"),
        (key.token("ann", iss="https://elsewhere.example"), "another issuer"),
        (key.token("ann", aud=["elsewhere"]), "another audience"),
        (key.token("ann", aud=None), "another audience"),
        (key.token("ann", sub=None), "names its user"),
        ("nonsense", "not a signed JWT"),
    ]
    for token, cause in tokens:
        assert_refused(secured, token, cause)

    with Session(sasl_address(secured[1])) as carrying_on:
        carrying_on.handshake("OAUTHBEARER")
        assert b"invalid_token" in carrying_on.exchange(f"n,,\x01auth=Bearer {tokens[0][0]}\x01\x01")["AuthBytes"]
        assert not carrying_on.is_served()


def test_a_session_ends_with_its_token_unless_a_new_one_is_shown(secured: Klamm, issuer: Issuer) -> None:
    key, address = issuer.keys[0], sasl_address(secured[1])
    with Session(address) as renewing, Session(address) as lapsing:
        token = key.token("ann", lifetime=4)
        for session in (renewing, lapsing):
            assert 0 < session.log_in("OAUTHBEARER", "", token)["SessionLifetimeMs"] <= 4000
        wait_for("the session to end", lambda: not lapsing.is_served())
        assert renewing.as_user("OAUTHBEARER", "", key.token("ann")).is_served()


def test_keys_rotate_and_outlast_an_outage_of_the_issuer(new_cluster: ClusterFactory, tmp_path: Path) -> None:
    old, new, newest = (SigningKey(name) for name in ("old", "new", "newest"))
    authority = Authority(tmp_path / "issuer")
    with Issuer([old], authority.issue("issuer")) as issuer:
        trust = {f"{PREFIX}klamm.oauthbearer.truststore.location": str(authority.path)}
        cluster = use_tokens(new_cluster(Layout(brokers=1)), issuer.url, trust)
        cluster.start()
        assert outcome(cluster, old.token("ann")) == "accepted"
        issuer.keys = [new]
        assert [outcome(cluster, key.token("ann")) for key in (new, old)] == ["accepted", "refused"]

        issuer.keys, issuer.is_down = [new, newest], True
        assert [outcome(cluster, key.token("ann")) for key in (newest, new)] == ["closed", "accepted"]
        issuer.is_down = False
        assert outcome(cluster, newest.token("ann")) == "accepted"
        requests = issuer.requests
        assert {outcome(cluster, new.token("ann")) for _ in range(20)} == {"accepted"}
        assert issuer.requests <= requests + 1


def test_keys_are_not_taken_from_a_server_that_is_not_trusted(new_cluster: ClusterFactory, tmp_path: Path) -> None:
    key, cluster = SigningKey("key"), new_cluster(Layout(brokers=1))
    with Issuer([key], Authority(tmp_path / "impostor").issue("issuer")) as issuer:
        trust = {"klamm.oauthbearer.truststore.location": str(cluster.authority.path)}
        use_tokens(cluster, issuer.url, trust).start()
        assert outcome(cluster, key.token("ann")) == "closed"
        assert "TLS handshake failed" in cluster[1].log()


def test_a_key_that_leaves_the_file_stops_working(new_cluster: ClusterFactory, tmp_path: Path) -> None:
    key, path = SigningKey("key"), tmp_path / "keys.json"
    path.write_text(key_set([key]))
    often = {"sasl.oauthbearer.jwks.endpoint.refresh.ms": "1000", "sasl.oauthbearer.sub.claim.name": "client_id"}
    cluster = use_tokens(new_cluster(Layout(brokers=1)), path.as_uri(), often)
    cluster.start()
    token = key.token("ann", client_id="billing")
    assert [outcome(cluster, each) for each in (token, key.token("ann"))] == ["accepted", "refused"]
    path.write_text(key_set([]))
    wait_for("the key to go", lambda: outcome(cluster, token) == "refused")


def test_a_key_serves_only_for_what_it_is_published_for(new_cluster: ClusterFactory, tmp_path: Path) -> None:
    key, path = SigningKey("key", "PS256"), tmp_path / "keys.json"
    cluster = use_tokens(new_cluster(Layout(brokers=1)), path.as_uri())
    labels: dict[str, dict[str, object]] = {
        "fitting": {"alg": "PS256", "key_ops": ["verify"]},
        "other-algorithm": {"alg": "RS256"},
        "other-use": {"use": "enc"},
        "other-operation": {"key_ops": ["encrypt"]},
    }
    path.write_text(json.dumps({"keys": [{**key.public(), "kid": name, **label} for name, label in labels.items()]}))
    cluster.start()

    def token(key_id: str) -> str:
        key.id = key_id
        return key.token("ann")

    assert outcome(cluster, token("fitting")) == "accepted"
    assert_refused(cluster, token("other-algorithm"), "published for another algorithm")
    for name in ("other-use", "other-operation"):
        assert_refused(cluster, token(name), "does not publish")


def test_an_unsupported_algorithm_is_named_as_the_cause_and_fetches_no_keys(secured: Klamm, issuer: Issuer) -> None:
    header, requests = base64url(json.dumps({"alg": "ES512", "kid": "left-out"}).encode()), issuer.requests
    assert_refused(secured, f"{header}.{issuer.keys[0].token('ann').partition('.')[2]}", "algorithm is not supported")
    assert issuer.requests == requests
