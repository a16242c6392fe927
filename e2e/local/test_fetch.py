"""Reading from any offset or time, and the limits of a fetch."""

import pytest

from harness.batches import encode_batch, now_ms
from harness.cluster import Cluster
from harness.node import Node
from harness.protocol import (
    EARLIEST,
    FETCH,
    LATEST,
    MAX_TIMESTAMP,
    Error,
    Fetched,
    OpenTopic,
    api_versions,
    fetch,
    list_offset,
    produce,
    topic_id,
)
from harness.wire import Connection

pytestmark = pytest.mark.like_kafka

SMALL_SEGMENTS = {"internal.segment.bytes": 20_000}


def test_every_advertised_version_returns_the_batch_as_it_was_sent(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    batch = encode_batch([b"x", b"y"], leader_epoch=0)
    connection.call(produce(topic, batch))
    identity = connection.call(topic_id(topic))
    for version in connection.call(api_versions())[1][FETCH]:
        request = fetch(identity if version >= 13 else topic, {0: 0}, version=version)
        assert connection.call(request) == [Fetched(0, Error.NONE, 2, batch)], version


def test_a_fetch_from_any_offset_starts_with_the_batch_that_holds_it(
    single: Cluster[Node], open_topic: OpenTopic
) -> None:
    topic, connection = open_topic(SMALL_SEGMENTS)
    batch = encode_batch([b"x" * 200] * 3)
    for _ in range(100):
        connection.call(produce(topic, batch))
    assert len(single[1].segments(topic)) > 2
    for offset in range(300):
        [fetched] = connection.call(fetch(topic, {0: offset}, partition_max_bytes=2000))
        assert fetched.base_offsets[0] == offset - offset % 3


def test_no_records_are_empty_and_never_null(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    for version in (4, 12):
        at_end, absent = connection.call(fetch(topic, {0: 0, 9: 0}, version=version))
        assert (at_end.error, at_end.records) == (Error.NONE, b"")
        assert (absent.error, absent.records) == (Error.UNKNOWN_TOPIC_OR_PARTITION, b"")


def test_a_fetch_that_cannot_succeed_fails_without_waiting(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    forever = 2**31 - 1
    for request, error in [
        (fetch(topic, {0: 1}, max_wait_ms=forever), Error.OFFSET_OUT_OF_RANGE),
        (fetch(topic, {0: -7}, max_wait_ms=forever), Error.OFFSET_OUT_OF_RANGE),
        (fetch(topic, {0: 0}, max_wait_ms=forever, leader_epoch=5), Error.UNKNOWN_LEADER_EPOCH),
        (fetch(b"\7" * 16, {0: 0}, max_wait_ms=forever, version=13), Error.UNKNOWN_TOPIC_ID),
    ]:
        assert connection.call(request)[0].error == error


def test_a_session_may_be_asked_for_and_an_unknown_one_is_refused(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    connection.call(produce(topic, encode_batch([b"x"])))
    assert connection.call(fetch(topic, {0: 0}, session=(0, 0)))[0].base_offsets == [0]
    assert connection.call(fetch(topic, {0: 0}, session=(12345, 1)))[0].error == Error.FETCH_SESSION_ID_NOT_FOUND


def test_only_the_first_batch_found_may_exceed_the_limits(open_topic: OpenTopic) -> None:
    topic, connection = open_topic(partition_count=3)
    for partition in (0, 0, 1, 1):
        connection.call(produce(topic, encode_batch([b"x" * 1000]), partition=partition))
    fetched = connection.call(fetch(topic, {2: 0, 1: 0, 0: 0}, max_bytes=10, partition_max_bytes=10))
    assert [(each.partition, each.base_offsets) for each in fetched] == [(2, []), (1, [0]), (0, [])]
    fetched = connection.call(fetch(topic, {1: 0, 0: 0}, max_bytes=3500))
    assert [(each.partition, each.base_offsets) for each in fetched] == [(1, [0, 1]), (0, [0])]


def test_a_fetch_waits_until_min_bytes_have_arrived(single: Cluster[Node], open_topic: OpenTopic) -> None:
    topic, writer = open_topic()
    with Connection(single.bootstrap) as reader:
        response = reader.send(fetch(topic, {0: 0}, max_wait_ms=600_000, min_bytes=2500))
        for _ in range(3):
            writer.call(produce(topic, encode_batch([b"x" * 1000])))
        assert response()[0].base_offsets == [0, 1, 2]


@pytest.mark.parametrize("codec", ["none", "gzip"])
def test_a_time_leads_to_the_first_record_at_or_after_it(open_topic: OpenTopic, codec: str) -> None:
    topic, connection = open_topic({"internal.segment.bytes": 1000})
    start = now_ms()
    # Rising on the whole, and out of order both within batches and between them.
    times = [start + 10 * index + index * 37 % 101 for index in range(120)]
    for first in range(0, 120, 4):
        connection.call(produce(topic, encode_batch([b"x" * 20] * 4, timestamps=times[first : first + 4], codec=codec)))

    for wanted in [0, *times, *(time + 1 for time in times)]:
        found = connection.call(list_offset(topic, wanted))
        expected = next(((offset, time) for offset, time in enumerate(times) if time >= wanted), (-1, -1))
        assert (found.offset, found.timestamp) == expected
    special = [connection.call(list_offset(topic, which)).offset for which in (EARLIEST, LATEST, MAX_TIMESTAMP)]
    assert special == [0, 120, times.index(max(times))]
