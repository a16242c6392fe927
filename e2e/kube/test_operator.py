"""The operator itself: its election, its rights and its metrics."""

import pytest

from harness.wait import eventually
from kube.api import Namespace, RefusedError, name_of
from kube.cluster import Kafka
from kube.release import Release, scrape, total

WRITES = {"create", "update", "patch", "delete"}


def passes(operator: Release) -> float:
    return total(scrape(operator.leader(), "http"), "strimzi_reconciliations_total", kind="Kafka")


def test_one_of_two_replicas_acts_and_another_takes_over(kafka: Kafka, name: str, changed_operator: Release) -> None:
    operator, before = changed_operator, kafka.lives()
    operator.install(replicas=2)
    first = name_of(operator.leader())
    [standby] = operator.pods().keys() - {first}
    kafka.namespace.apply(kafka.topic(name))
    kafka.namespace.settled("kafkatopic", name)

    def leading() -> dict[str, float]:
        return {name: total(scrape(pod, "http"), "klamm_operator_leader") for name, pod in operator.pods().items()}

    assert leading() == {first: 1, standby: 0}
    assert {
        entry["objectRef"]["resource"]
        for entry in operator.requests()
        if entry["user"]["extra"]["authentication.kubernetes.io/pod-name"] == [standby] and entry["verb"] in WRITES
    } <= {"leases"}

    operator.namespace.delete("pod", first)
    kafka.namespace.patch("kafkatopic", name, {"spec": {"partitions": 7}})
    kafka.namespace.settled("kafkatopic", name)
    assert name_of(operator.leader()) != first
    assert sum(leading().values()) == 1
    assert kafka.lives() == before


def test_pass_over_an_unchanged_cluster_changes_no_object(kafka: Kafka, changed_operator: Release) -> None:
    def versions() -> dict[str, str]:
        kinds = "configmaps,secrets,services,statefulsets,serviceaccounts,pvc," + kafka.namespace.qualified("kafka")
        found = kafka.namespace.all(kinds)
        return {f"{each['kind']}/{name_of(each)}": each["metadata"]["resourceVersion"] for each in found}

    def writes() -> list[str]:
        """A write that changes nothing leaves no new version, but it is in the audit log."""
        made = (entry for entry in changed_operator.requests() if entry["verb"] in WRITES)
        return [each["requestURI"] for each in made if each["objectRef"].get("namespace") == kafka.namespace.name]

    before, written = versions(), writes()
    changed_operator.install(resyncSeconds=1)

    def has_passed_thrice() -> None:
        assert passes(changed_operator) >= 3

    eventually(has_passed_thrice)
    assert versions() == before
    assert writes() == written


def test_events_tell_how_the_cluster_came_up(kafka: Kafka) -> None:
    assert {"CertificateAuthorityIssued", "Ready"} <= {each["reason"] for each in kafka.namespace.events(kafka.name)}


@pytest.mark.alone
@pytest.mark.parametrize(
    "request_",
    ["create pods", "delete pods", "create pods --subresource=exec", "list nodes", "create rolebindings", "get leases"],
)
def test_operator_lacks_rights_that_it_does_not_need(operator: Release, request_: str) -> None:
    with pytest.raises(RefusedError, match=r"^no\b"):
        Namespace("kafka").kubectl("auth", "can-i", *request_.split(), f"--as={operator.user}")


@pytest.mark.alone
def test_operator_was_never_denied_a_request(operator: Release) -> None:
    assert operator.denied() == []
