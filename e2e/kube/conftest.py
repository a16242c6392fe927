"""Tests run against the demo's operator and cluster, or with `--site` against ones of their own."""

import os
import uuid
from collections.abc import Generator, Iterator
from contextlib import closing, suppress

import pytest

pytest.register_assert_rewrite("kube.api", "kube.cluster", "kube.laptop", "kube.release", "kube.rolls")

from kube.api import Namespace, RefusedError, name_of  # noqa: E402
from kube.cluster import Kafka  # noqa: E402
from kube.laptop import Laptop  # noqa: E402
from kube.release import Release  # noqa: E402
from kube.sites import DemoSite, OwnSite, Site  # noqa: E402


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--site", help="install an operator for each pytest process, in namespaces with this prefix")
    parser.addoption("--image-tag", default="dev", help="the tag of localhost/klamm that such an operator runs")


@pytest.fixture(scope="session")
def site(pytestconfig: pytest.Config) -> Iterator[Site]:
    prefix, worker = pytestconfig.getoption("--site"), os.environ.get("PYTEST_XDIST_WORKER", "main")
    chosen = OwnSite(f"{prefix}-{worker}", pytestconfig.getoption("--image-tag")) if prefix else DemoSite()
    yield chosen
    chosen.remove()


@pytest.fixture
def kafka(site: Site) -> Kafka:
    """The quickstart's cluster. A test may disturb it, if it can recover."""
    cluster = site.quickstart()
    cluster.settled()
    return cluster


@pytest.fixture
def operator(site: Site) -> Release:
    return site.operator


@pytest.fixture
def changed_operator(operator: Release) -> Iterator[Release]:
    """The operator, which gets its values back afterwards."""
    yield operator
    operator.install()


@pytest.fixture(scope="module")
def laptop(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Laptop]:
    """Where `kubectl klamm` runs."""
    with closing(Laptop(tmp_path_factory.mktemp("laptop"))) as started:
        yield started


def new_name() -> str:
    return f"test-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def name() -> str:
    return new_name()


def served_namespace(site: Site, name: str) -> Iterator[Namespace]:
    created = Namespace(name)
    site.open(created)
    yield created
    site.close(created)


@pytest.fixture
def namespace(site: Site, name: str) -> Iterator[Namespace]:
    yield from served_namespace(site, name)


@pytest.fixture(scope="module")
def module_namespace(site: Site) -> Iterator[Namespace]:
    """For a cluster that the tests of one file share."""
    yield from served_namespace(site, new_name())


def namespaces_of(item: pytest.Item) -> set[Namespace]:
    arguments = getattr(item, "funcargs", {}).values()
    holders = [each.operator if isinstance(each, DemoSite | OwnSite) else each for each in arguments]
    found = [getattr(each, "namespace", each) for each in holders]
    return {each for each in found if isinstance(each, Namespace)}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """The sandbox is gone by the time that anyone reads of a failure."""
    report = yield
    if report.failed:
        for namespace in namespaces_of(item):
            with suppress(RefusedError, RuntimeError):
                report.sections.append((f"pods in {namespace.name}", namespace.kubectl("get", "pods", "--no-headers")))
                for pod in map(name_of, namespace.all("pods")):
                    with suppress(RefusedError):
                        report.sections.append((f"log of {pod}", namespace.kubectl("logs", pod, "--tail=25")))
    return report
