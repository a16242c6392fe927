"""Every limit of a node with 128 MiB, reached at the same time."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count, takewhile
from pathlib import Path
from threading import Event

import pytest

from bench.growth.connections import allow_open_files
from harness.batches import Sender, encode_batch
from harness.clients import create_topic
from harness.protocol import Error, Listed, Produced, api_versions, connect_to_leader, fetch, list_offset, produce
from harness.schemas import ask, encode, error_codes
from harness.small import MIB, POLICY_VIOLATION, THROTTLING_QUOTA_EXCEEDED, small_cluster, small_node
from harness.transactions import GROUP, TRANSACTION, coordinator
from harness.wire import Connection, Request
from local.greed import GREEDS, PARTITIONS, Greedy, take_all, take_all_metadata, take_the_crumbs, write_to_each

WIDE = range(2048 - PARTITIONS - 2)
EAGER = {"cleanup.policy": "compact", "internal.segment.bytes": 1000, "min.cleanable.dirty.ratio": 0}
# As many threads as such a node has on a machine with many cores.
OVERRIDES = {"num.network.threads": 2, "log.cleaner.backoff.ms": 100, "group.initial.rebalance.delay.ms": 0}


def fill_partitions(address: str, wide: str) -> None:
    """With records, producers and fetch sessions."""
    connect_to_leader(address, wide, len(WIDE)).socket.close()
    assert write_to_each(address, wide, WIDE, encode_batch([bytes(10_000)])) == {Error.NONE}
    batches = (encode_batch([b"x"], sender=Sender(producer, 0, 0)) for producer in range(100))
    assert any(THROTTLING_QUOTA_EXCEEDED in write_to_each(address, wide, WIDE, batch) for batch in batches)
    wanted = [{"Topic": wide, "Partitions": [{"Partition": index, "PartitionMaxBytes": 1} for index in WIDE]}]
    sessions = (ask(address, "Fetch", 12, SessionEpoch=0, MaxBytes=1, Topics=wanted)["SessionId"] for _ in range(100))
    assert 0 < len(list(takewhile(bool, sessions))) < 100


def fill_coordinators(address: str, topic: str) -> None:
    with Connection(address) as connection:
        greedy = Greedy(connection, topic)
        for key_type in (GROUP, TRANSACTION):
            greedy.ask("FindCoordinator", 3, Key="any", KeyType=key_type)
        for kind in ("metadata of members", "partitions in transactions"):
            assert take_all(greedy, GREEDS[kind], "greed") > 0
        take_the_crumbs(greedy)


def stand_still(address: str, request: bytes, stack: ExitStack) -> None:
    for _ in range(20 if len(request) < MIB else 2):
        with suppress(ConnectionError):
            client = stack.enter_context(Connection(address)).socket
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.sendall(request)


def keep_asking(address: str, request: Request[Produced] | Request[Listed], stop: Event) -> set[int]:
    errors: set[int] = set()
    while not (stop.is_set() and errors):
        with suppress(ConnectionResetError, BrokenPipeError), Connection(address) as connection:
            errors |= {answer().error for answer in [connection.send(request) for _ in range(8)]}
    return errors


@pytest.mark.soak
def test_a_node_outlives_clients_that_reach_all_its_limits_at_once(tmp_path: Path) -> None:
    allow_open_files(4096)
    with small_node(tmp_path, OVERRIDES) as small:
        address, stop = small.node.address, Event()
        compacted = create_topic(address, config=EAGER)
        narrow, wide = (create_topic(address, partition_count=it) for it in (PARTITIONS, len(WIDE)))
        fill_partitions(address, wide)
        fill_coordinators(address, narrow)
        assert take_all_metadata(address) == [POLICY_VIOLATION] * 3

        groups = [{"ResourceType": 32, "ResourceName": str(it), "ConfigurationKeys": None} for it in range(10_000)]
        waiting = [{"Topic": narrow, "Partitions": [{"Partition": 0, "PartitionMaxBytes": 1}] * 30_000}]
        unfinished = [
            encode("DescribeConfigs", 3, {"Resources": groups, "IncludeDocumentation": True}),
            encode("Fetch", 4, {"MaxWaitMs": 10**9, "MinBytes": 1, "Topics": waiting}),
            fetch(wide, dict.fromkeys(WIDE, 0)).frame(),
            produce(small.topic, bytes(4 * MIB)).frame()[:-1],
        ]
        costly: list[Request[Produced] | Request[Listed]] = [
            produce(compacted, encode_batch([bytes(7 * MIB)], keys=[b"expanding"], codec="zstd")),
            produce(compacted, encode_batch([bytes(1_000_000)], keys=[b"large"])),
            list_offset(compacted, 1),
        ]
        with small.beside_a_bystander() as crowd, ThreadPoolExecutor(32) as pool:
            for _ in range(900):
                crowd.enter_context(Connection(address)).socket.sendall(api_versions().frame()[:-1])
            askers = [pool.submit(keep_asking, address, request, stop) for request in costly * 8]
            try:
                for _ in range(3):
                    with ExitStack() as stack:
                        for standing in [pool.submit(stand_still, address, it, stack) for it in unfinished]:
                            standing.result()
            finally:
                stop.set()
            assert [asker.result() for asker in askers] == [{Error.NONE}] * len(askers)


def test_full_nodes_inherit_all_groups_and_transactions_of_a_full_node(tmp_path: Path) -> None:
    with small_cluster(tmp_path, OVERRIDES) as (cluster, limits):
        topic = create_topic(cluster.bootstrap, partition_count=PARTITIONS, replicas=3)
        create_topic(cluster.bootstrap, partition_count=len(WIDE) - 100, replicas=3)

        def take_all_of_each(kind: str, key_type: int) -> list[str]:
            taken, full = list[str](), set[int]()
            for name in map(str, count()):
                if len(full) == len(limits):
                    break
                node = coordinator(cluster, name, key_type)
                with Connection(node.address) as connection:
                    errors = set(error_codes(GREEDS[kind](Greedy(connection, topic), name)))
                assert errors <= {POLICY_VIOLATION}
                full |= {node.id} if errors else set()
                taken += [] if errors else [name]
            return taken

        groups = take_all_of_each("offsets with metadata", GROUP)
        ids = take_all_of_each("partitions in transactions", TRANSACTION)
        assert take_all_metadata(cluster[1].address) == [POLICY_VIOLATION] * 3
        cluster[1].kill()

        def ask_heir(name: str, key_type: int, api: str, version: int, **fields: object) -> str:
            with Connection(coordinator(cluster, name, key_type).address) as connection:
                return str(Greedy(connection, topic).ask(api, version, **fields))

        for name in groups:
            assert ask_heir(name, GROUP, "OffsetFetch", 7, GroupId=name, Topics=None).count("m" * 4000) == PARTITIONS
        for name in ids:
            assert "Ongoing" in ask_heir(name, TRANSACTION, "DescribeTransactions", 0, TransactionalIds=[name])
        cluster.start()
        assert [limit.kills() for limit in limits] == [0, 0, 0]
