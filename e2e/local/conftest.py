"""Clusters for the tests of this directory. The end of each node's log is shown when a test fails."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from harness.apache import ApacheKafka
from harness.cluster import Cluster, Layout
from harness.klamm import ClusterFactory, Klamm
from harness.node import Node

# A node that an overloaded machine starves must not be fenced in the middle of a test that is about something else.
# One that is killed is still noticed at once. A test that pauses a node sets its own timeout.
STEADY = {"broker.session.timeout.ms": 20_000, "group.initial.rebalance.delay.ms": 0}

_in_use: list[Cluster[Node]] = []


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--against",
        choices=["klamm", "apache-kafka"],
        default="klamm",
        help="apache-kafka runs only the tests marked like_kafka, to check what they expect",
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.getoption("--against", "klamm") == "apache-kafka":
        config.hook.pytest_deselected(items=[item for item in items if not item.get_closest_marker("like_kafka")])
        items[:] = [item for item in items if item.get_closest_marker("like_kafka")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed:
        arguments = getattr(item, "funcargs", {}).values()
        own = [each for each in arguments if isinstance(each, Cluster)]
        report.sections += [("Nodes' logs", cluster.log_tails()) for cluster in {*own, *_in_use}]
    return report


def steady(layout: Layout) -> Layout:
    return replace(layout, overrides={**STEADY, **layout.overrides})


@contextmanager
def shared(config: pytest.Config, directory: Path, layout: Layout) -> Iterator[Cluster[Node]]:
    kind = ApacheKafka if config.getoption("--against", "klamm") == "apache-kafka" else Klamm
    with kind(directory, steady(layout)) as cluster:
        yield cluster
        ended = [node.id for node in cluster.nodes.values() if not node.is_running]
        assert not ended, f"nodes {ended} of a shared cluster ended:\n{cluster.log_tails()}"


@pytest.fixture(scope="session")
def cluster(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster[Node]]:
    """Three nodes with both roles, shared by all tests: use topics of your own, and stop nothing."""
    with shared(pytestconfig, tmp_path_factory.mktemp("cluster"), Layout()) as started:
        yield started


@pytest.fixture(scope="session")
def single(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster[Node]]:
    """One node that applies retention often, shared like `cluster`."""
    layout = Layout(brokers=1, overrides={"log.retention.check.interval.ms": 200})
    with shared(pytestconfig, tmp_path_factory.mktemp("single"), layout) as started:
        yield started


@pytest.fixture
def new_cluster(tmp_path: Path) -> Iterator[ClusterFactory]:
    """Configures a cluster of the test's own, and leaves starting it to the test."""
    with ExitStack() as stack:
        stack.callback(_in_use.clear)

        def configure(layout: Layout) -> Klamm:
            created = Klamm(tmp_path / f"cluster-{len(_in_use)}", steady(layout))
            stack.callback(created.close)
            _in_use.append(created)
            return created

        yield configure


@pytest.fixture
def start_cluster(new_cluster: ClusterFactory) -> ClusterFactory:
    """Starts a cluster of the test's own, and waits until it is ready."""

    def start(layout: Layout) -> Klamm:
        started = new_cluster(layout)
        started.start()
        return started

    return start
