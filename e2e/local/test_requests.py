"""Version negotiation, framing, and requests that cannot be read."""

from dataclasses import replace

import pytest

from harness.batches import encode_batch
from harness.cluster import Cluster
from harness.node import Node
from harness.protocol import METADATA, PRODUCE, Error, OpenTopic, api_versions, fetch, produce
from harness.wire import API_VERSIONS, Connection, Reader, framed, pack

pytestmark = pytest.mark.like_kafka


def test_api_versions_that_is_too_new_is_answered_in_the_oldest_layout(single: Cluster[Node]) -> None:
    with Connection(single.bootstrap) as connection:
        connection.socket.sendall(replace(api_versions(), version=99).frame(7))
        read = Reader(connection.receive_frame(), flexible=False)
        assert read.unpack("ih") == (7, Error.UNSUPPORTED_VERSION)
        [(key, lowest, highest)] = read.structs(lambda: read.unpack("hhh"))
        assert (key, lowest, read.rest) == (API_VERSIONS, 0, b"")
        assert highest >= 3
        assert connection.call(api_versions())[0] == Error.NONE


def test_every_version_of_api_versions_gives_the_same_list(single: Cluster[Node]) -> None:
    with Connection(single.bootstrap) as connection:
        first, *others = [connection.call(api_versions(version)) for version in range(5)]
    assert first[0] == Error.NONE
    assert others == [first] * 4


def test_a_malformed_software_name_is_an_invalid_request(single: Cluster[Node]) -> None:
    with Connection(single.bootstrap) as connection:
        assert connection.call(api_versions(software="two words"))[0] == Error.INVALID_REQUEST


def test_the_exact_versions_that_old_librdkafka_looks_for_are_advertised(single: Cluster[Node]) -> None:
    needed = {0: [0, 3, 7], 1: [4, 10], 2: [1], 8: [2], 9: [1], 10: [0], 11: [0], 12: [0], 13: [0], 14: [0], 22: [0]}
    with Connection(single.bootstrap) as connection:
        _, apis = connection.call(api_versions())
    assert [(key, each) for key, versions in needed.items() for each in versions if each not in apis[key]] == []


def header(key: int, version: int) -> bytes:
    return pack("hhih", key, version, 1, -1)


UNREADABLE = {
    "negative size": pack("i", -5),
    "size above the limit": pack("i", 2**31 - 1),
    "http": b"GET / HTTP/1.1\r\n\r\n",
    "tls": b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03",
    "cut-off header": framed(b"\0\3\0"),
    "unknown api": framed(header(9999, 0)),
    "version too new": framed(header(METADATA, 999)),
    "negative version": framed(header(METADATA, -1)),
    "produce v2": produce("any", encode_batch([b"x"]), version=2).frame(),
    "cut-off body": framed(produce("any", encode_batch([b"x"])).frame()[4:-30]),
    "array longer than the request": framed(header(METADATA, 1) + pack("i", 2**31 - 1)),
    "string longer than the request": framed(header(METADATA, 1) + pack("ih", 1, 30_000)),
    "endless varint": framed(header(PRODUCE, 9) + b"\0" + b"\xff" * 20),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_request_closes_its_connection_and_no_other(single: Cluster[Node], name: str) -> None:
    with Connection(single.bootstrap) as bystander:
        for is_first_request in (True, False):
            with Connection(single.bootstrap) as connection:
                if not is_first_request:
                    connection.call(api_versions())
                connection.socket.sendall(UNREADABLE[name])
                assert connection.is_closed_without_a_response()
        assert bystander.call(api_versions())[0] == Error.NONE


def test_a_request_may_arrive_one_byte_at_a_time(single: Cluster[Node]) -> None:
    with Connection(single.bootstrap) as connection, Connection(single.bootstrap) as other:
        for byte in api_versions().frame(7):
            connection.socket.sendall(bytes([byte]))
            # A round trip gives the broker time to read the byte alone.
            other.call(api_versions())
        assert connection.receive_frame()[:6] == pack("ih", 7, Error.NONE)


def test_a_waiting_fetch_is_answered_before_the_requests_behind_it(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    fetched = connection.send(fetch(topic, {0: 0}, max_wait_ms=200))
    produced = connection.send(produce(topic, encode_batch([b"x"])))
    assert fetched()[0].records == b""
    assert produced().base_offset == 0


def test_a_client_that_leaves_in_the_middle_of_a_write_adds_nothing(
    single: Cluster[Node], open_topic: OpenTopic
) -> None:
    topic, connection = open_topic()
    with Connection(single.bootstrap) as leaving:
        leaving.socket.sendall(produce(topic, encode_batch([b"x" * 1000])).frame()[:-1])
    assert connection.call(produce(topic, encode_batch([b"y"]))).base_offset == 0
