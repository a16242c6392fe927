"""The kinds of file and record that a build can store, and those that a recording holds."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from harness.batches import CONTROL, read_unsigned_varint, stored_batches
from harness.paths import REPOSITORY

BROKER = REPOSITORY / "broker"
INTERNAL_TOPICS = ("__consumer_offsets", "__transaction_state")
COMMITTED_OFFSET = 1
# The numbers of the metadata's records that have kinds within them.
CONFIGS_CHANGED, ACCESS_CHANGED = 8, 20
BATCH_HEADER, QUORUM_PREAMBLE, FRAME_HEADER = 61, 12, 12


def missing(directories: list[Path]) -> list[str]:
    """What the source can write and none of these data directories holds."""
    held = {kind for directory in directories for kind in (*_in_quorum_log(directory), *_in_internal_topics(directory))}
    lacking = [name for kind, name in _record_kinds().items() if kind not in held]
    return lacking + [name for name in _files() if not any(any(each.rglob(name)) for each in directories)]


def undocumented(directory: Path) -> list[str]:
    files = (path for path in directory.rglob("*") if path.is_file())
    return sorted({path.name for path in files if not any(map(path.match, _files()))})


def _files() -> list[str]:
    """The patterns in the manual's table."""
    table = (REPOSITORY / "docs/formats.md").read_text().partition("## On a node's disk")[2].partition("\n## ")[0]
    cells = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    assert cells
    return [name.replace("<offset>", "*") for cell in cells for name in cell.split("`")[1::2]]


def _record_kinds() -> dict[tuple[str, int], str]:
    kinds = {("Quorum", 0): "a snapshot", ("Quorum", 1): "a change of membership"}
    kinds["key", COMMITTED_OFFSET] = "a committed offset"
    schema = "".join(path.read_text() for path in (BROKER / "metadata/src/format").glob("*.rs"))
    for family in ("Record", "AccessRecord", "ConfigResource"):
        [listed] = re.findall(rf"^choice!\({family} \{{(.*?)\}}\);", schema, re.MULTILINE | re.DOTALL)
        kinds |= {(family, int(number)): name for number, name in re.findall(r"(\d+): ([A-Z]\w+)", listed)}
    for path in (BROKER / "coordinator/src").rglob("*.rs"):
        keys = re.findall(r"const (\w+): u16 = (0x4b\w\w);", path.read_text())
        kinds |= {("key", int(number, 16)): name for name, number in keys}
    # There is no level to rise to before there is a second.
    unwritten = "FormatFinalized" if "const FORMAT_LEVEL: u32 = 1;" in schema else None
    return {kind: name for kind, name in kinds.items() if name != unwritten}


def _in_quorum_log(directory: Path) -> Iterator[tuple[str, int]]:
    log = BytesIO((directory / "__cluster_metadata/quorum.log").read_bytes()[QUORUM_PREAMBLE:])
    _identity, *frames = iter(lambda: log.read(int.from_bytes(log.read(FRAME_HEADER)[:4])), b"")
    for frame in frames:
        for snapshot in _each(frame, 1):
            # The one that founds a quorum holds nothing yet.
            if int.from_bytes(_each(snapshot, 1)[0]) > 1:
                yield "Quorum", 0
        for entry in _each(frame, 2):
            if _each(entry, 3):
                yield "Quorum", 1
            else:
                lists = [records for data in _each(entry, 4) for records in _each(data, 2)]
                yield from (kind for records in lists for record in _each(records, 1) for kind in _kinds_of(record))


def _kinds_of(record: bytes) -> Iterator[tuple[str, int]]:
    [(number, body)] = _fields(record)
    yield "Record", number
    if family := {CONFIGS_CHANGED: "ConfigResource", ACCESS_CHANGED: "AccessRecord"}.get(number):
        [(inner, _)] = _fields(_each(body, 1)[0])
        yield family, inner


def _in_internal_topics(directory: Path) -> Iterator[tuple[str, int]]:
    segments = [segment for topic in INTERNAL_TOPICS for segment in directory.glob(f"{topic}-*/*.log")]
    for batch in (each for each in stored_batches(segments) if not each.attributes & CONTROL):
        records = BytesIO(batch.raw[BATCH_HEADER:])
        for _ in range(batch.count):
            record = BytesIO(records.read(read_unsigned_varint(records) // 2))
            # Attributes, timestamp, offset, and the key's length.
            for _ in range(4):
                read_unsigned_varint(record)
            yield "key", int.from_bytes(record.read(2))


def _each(message: bytes, tag: int) -> list[bytes]:
    return [value for other, value in _fields(message) if other == tag]


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Those of a Protocol Buffers message. A number comes as eight big-endian bytes."""
    data = BytesIO(message)
    while data.tell() < len(message):
        tag, wire_type = divmod(read_unsigned_varint(data), 8)
        if wire_type == 0:
            yield tag, read_unsigned_varint(data).to_bytes(8)
        else:
            yield tag, data.read({1: 8, 5: 4}.get(wire_type) or read_unsigned_varint(data))
