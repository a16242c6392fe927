"""The suite starts where the demo ends: with its operator, its cluster and its topic."""

import uuid
from collections.abc import Generator, Iterator
from contextlib import suppress

import pytest

pytest.register_assert_rewrite("kube.api", "kube.cluster", "kube.release")

from kube.api import Namespace, RefusedError, run  # noqa: E402
from kube.cluster import Kafka  # noqa: E402
from kube.release import Release  # noqa: E402


@pytest.fixture
def kafka() -> Kafka:
    """The demo's cluster. A test may disturb it, if it can recover."""
    cluster = Kafka(Namespace("kafka"), "my-cluster")
    cluster.settled()
    return cluster


@pytest.fixture
def operator() -> Release:
    return Release(Namespace("klamm"))


@pytest.fixture
def changed_operator(operator: Release) -> Iterator[Release]:
    """The demo's operator, which gets its default values back afterwards."""
    yield operator
    operator.install()


@pytest.fixture
def name() -> str:
    return f"test-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def namespace(name: str) -> Iterator[Namespace]:
    created = Namespace(name)
    created.create()
    yield created
    created.delete("namespace", name, "--wait=false", "--ignore-not-found")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """The sandbox is gone by the time that anyone reads of a failure."""
    report = yield
    if report.failed:
        with suppress(RefusedError, RuntimeError):
            pods = run("kubectl", "get", "pods", "--all-namespaces", "--no-headers")
            report.sections.append(("pods", pods))
            for namespace, pod, *_ in map(str.split, pods.splitlines()):
                with suppress(RefusedError):
                    report.sections.append((f"log of {pod}", Namespace(namespace).kubectl("logs", pod, "--tail=25")))
    return report
