"""Clusters for the tests of this directory. The end of each node's log is shown when a test fails."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from harness.apache import ApacheKafka
from harness.clients import Settings, create_topic
from harness.cluster import Cluster, Layout, RunCluster
from harness.consumers import Join, Member
from harness.klamm import ClusterFactory, Klamm
from harness.node import Node
from harness.protocol import OpenTopic, connect_to_leader
from harness.wire import Connection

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


@pytest.fixture(scope="session")
def run_cluster(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> RunCluster:
    """Runs whichever broker `--against` names. Every node must still be running at the end."""
    kind = ApacheKafka if pytestconfig.getoption("--against", "klamm") == "apache-kafka" else Klamm

    @contextmanager
    def run(layout: Layout) -> Iterator[Cluster[Node]]:
        with kind(tmp_path_factory.mktemp("cluster"), steady(layout)) as started:
            yield started
            ended = [node.id for node in started.nodes.values() if not node.is_running]
            assert not ended, f"nodes {ended} are not running:\n{started.log_tails()}"

    return run


@pytest.fixture(scope="session")
def cluster(run_cluster: RunCluster) -> Iterator[Cluster[Node]]:
    """Three nodes with both roles, shared by all tests: use topics of your own, and stop nothing."""
    with run_cluster(Layout()) as started:
        yield started


@pytest.fixture(scope="session")
def single(run_cluster: RunCluster) -> Iterator[Cluster[Node]]:
    """One node that applies retention often, shared like `cluster`."""
    with run_cluster(Layout(brokers=1, overrides={"log.retention.check.interval.ms": 200})) as started:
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


@pytest.fixture
def open_topic(single: Cluster[Node]) -> Iterator[OpenTopic]:
    """Creates a topic on `single`, and returns it with a raw connection to its leader."""
    with ExitStack() as stack:

        def create(config: Settings | None = None, partition_count: int = 1) -> tuple[str, Connection]:
            topic = create_topic(single.bootstrap, partition_count=partition_count, config=config)
            return topic, stack.enter_context(connect_to_leader(single.bootstrap, topic, partition_count))

        yield create


@pytest.fixture
def join() -> Iterator[Join]:
    """Starts a member of a group, which leaves at the end of the test."""
    with ExitStack() as stack:
        yield lambda servers, group, topic, config: stack.enter_context(Member(servers, group, topic, config))
