"""What manifests/quickstart.yaml turns into."""

import socket
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from confluent_kafka import KafkaException, Producer
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, pkcs12

from harness import clients
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, RefusedError, conditions
from kube.cluster import Kafka
from kube.release import Release, scrape, total


def test_status_says_where_and_what_the_cluster_is(kafka: Kafka) -> None:
    resource = kafka.settled()
    status = resource["status"]
    assert [each["type"] for each in status["conditions"]] == ["Ready"]
    assert status["observedGeneration"] == resource["metadata"]["generation"]
    assert {each["name"]: (each["bootstrapServers"], each["addresses"]) for each in status["listeners"]} == {
        "plain": (f"{kafka.host}:9092", [{"host": kafka.host, "port": 9092}]),
        "tls": (f"{kafka.host}:9093", [{"host": kafka.host, "port": 9093}]),
    }
    assert status["clusterId"] == clients.metadata(kafka.bootstrap).cluster_id


def test_objects_have_strimzis_names(kafka: Kafka) -> None:
    namespace = kafka.namespace
    pods = [f"my-cluster-kafka-{node}" for node in range(3)]
    assert sorted(kafka.pods()) == pods
    brokers = clients.metadata(kafka.bootstrap).brokers
    domain = f"my-cluster-kafka-brokers.{namespace.name}.svc"
    assert [brokers[node].host for node in range(3)] == [f"{pod}.{domain}" for pod in pods]
    assert [namespace.get("pvc", f"data-{pod}")["status"]["phase"] for pod in pods] == ["Bound"] * 3
    assert namespace.get("service", "my-cluster-kafka-brokers")["spec"]["clusterIP"] == "None"
    assert namespace.get("pdb", "my-cluster-kafka")["spec"]["minAvailable"] == 2


def test_short_names_print_readiness(kafka: Kafka) -> None:
    for short_name, name in (("k", "my-cluster"), ("kt", "my-topic")):
        header, row = kafka.namespace.kubectl("get", f"{short_name}.{kafka.namespace.group}", name).splitlines()
        assert row[header.index("READY") :].startswith("True"), (header, row)


def test_tls_listener_is_trusted_through_the_cluster_ca_alone(kafka: Kafka, name: str, tmp_path: Path) -> None:
    authority = kafka.namespace.secret("my-cluster-cluster-ca-cert", "ca.crt")
    [listener] = (each for each in kafka.settled()["status"]["listeners"] if each["name"] == "tls")
    assert listener["certificates"] == [authority.decode()]
    (tmp_path / "ca.crt").write_bytes(authority)
    untrusting = {"security.protocol": "ssl", "ssl.endpoint.identification.algorithm": "https"}
    trusting = {**untrusting, "ssl.ca.location": str(tmp_path / "ca.crt")}

    # A partition on each broker, so that each has to prove its own name.
    clients.create_topic(kafka.bootstrap, name=name, assignment=[[0, 1, 2], [1, 2, 0], [2, 0, 1]])
    servers, values = listener["bootstrapServers"], clients.numbered(10)
    for partition in range(3):
        clients.produce(servers, name, values, partition=partition, config=trusting)
        assert clients.values_of(clients.consume(servers, name, partition=partition, config=trusting)) == values

    errors: list[object] = []
    stranger = Producer(clients.settings(servers, {**untrusting, "error_cb": errors.append, "log_level": 0}))
    with pytest.raises(KafkaException):
        stranger.list_topics(timeout=1)
    wait_for("a failed handshake", lambda: stranger.poll(0) >= 0 and "certificate verify failed" in str(errors))


def test_certificates_are_renewed_with_no_restart(kafka: Kafka) -> None:
    before, first = kafka.lives(), kafka.authority()
    # A client that still holds the first certificate of the CA must trust the new ones.
    context = ssl.create_default_context(cadata=first.public_bytes(Encoding.PEM).decode())

    def served_until(pod: str) -> datetime:
        host = f"{pod}.my-cluster-kafka-brokers.{kafka.namespace.name}.svc"
        with context.wrap_socket(socket.create_connection((host, 9093)), server_hostname=host) as connection:
            return x509.load_der_x509_certificate(connection.getpeercert(binary_form=True) or b"").not_valid_after_utc

    # Every present certificate falls into the renewal period.
    days_left = (first.not_valid_after_utc - datetime.now(UTC)).days
    lifetime = {"validityDays": days_left + 100, "renewalDays": days_left + 10}
    kafka.namespace.patch("kafka", kafka.name, {"spec": {"clusterCa": lifetime}})
    later = first.not_valid_after_utc + timedelta(days=90)
    wait_for("new certificates", lambda: all(served_until(pod) > later for pod in before), PATIENCE)
    assert kafka.authority().not_valid_after_utc > later
    kafka.settled()
    assert kafka.lives() == before


def test_java_trust_store_holds_the_cluster_ca(kafka: Kafka) -> None:
    pem, store, password = (
        kafka.namespace.secret("my-cluster-cluster-ca-cert", key) for key in ("ca.crt", "ca.p12", "ca.password")
    )
    trusted = pkcs12.load_pkcs12(store, password).additional_certs
    assert [each.certificate.public_bytes(Encoding.PEM) for each in trusted] == [pem]


def test_namespaces_enforce_the_restricted_standard(kafka: Kafka, operator: Release) -> None:
    """Without this, the running pods would prove nothing."""
    for namespace in (operator.namespace.name, kafka.namespace.name):
        with pytest.raises(RefusedError, match='violates PodSecurity "restricted:latest"'):
            kafka.namespace.kubectl("run", "-n", namespace, "root", "--image=localhost/busybox:sandbox")


def test_brokers_hold_no_token_for_the_kubernetes_api(kafka: Kafka) -> None:
    for pod in kafka.pods().values():
        assert "serviceAccountToken" not in str(pod["spec"]["volumes"])


def test_brokers_serve_metrics_on_strimzis_port(kafka: Kafka) -> None:
    def check() -> None:
        samples = [sample for pod in kafka.pods().values() for sample in scrape(pod, "tcp-prometheus")]
        assert total(samples, "klamm_ready") == 3
        assert total(samples, "kafka_controller_kafkacontroller_activecontrollercount") == 1
        assert total(samples, "kafka_server_replicamanager_leadercount") >= 3

    eventually(check)


def test_setting_for_the_jvm_is_named_in_a_warning_and_restarts_nothing(kafka: Kafka) -> None:
    before = kafka.lives()
    kafka.namespace.patch("kafka", kafka.name, {"spec": {"kafka": {"jvmOptions": {"-Xmx": "8g"}}}})
    [warning] = conditions(kafka.settled(), "Warning")
    assert "jvmOptions" in warning["message"]
    kafka.namespace.patch("kafka", kafka.name, {"spec": {"kafka": {"jvmOptions": None}}})
    assert not conditions(kafka.settled(), "Warning")
    assert kafka.lives() == before


def test_deleted_service_is_made_again(kafka: Kafka) -> None:
    kafka.namespace.delete("service", "my-cluster-kafka-bootstrap")
    wait_for("the bootstrap Service", lambda: kafka.namespace.find("service", "my-cluster-kafka-bootstrap"))
    kafka.wait_for_service(9092)
    assert sorted(clients.metadata(kafka.bootstrap).brokers) == [0, 1, 2]
