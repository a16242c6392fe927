"""Kafka's record batches, written and read without any client library, so that a test controls every field."""

import gzip
import struct
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
LOG_APPEND_TIME = 1 << 3
CONTROL = 1 << 5

# Base offset, length, leader epoch, magic and CRC; then what the CRC covers.
_OUTER = struct.Struct(">qiibI")
_INNER = struct.Struct(">hiqqqhii")
_BEFORE_LENGTH_COUNTS = 12


def _crc_of_byte(value: int) -> int:
    for _ in range(8):
        value = value >> 1 ^ 0x82F63B78 * (value & 1)
    return value


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]


def crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ _CRC_TABLE[(crc ^ byte) & 0xFF]
    return crc ^ 0xFFFFFFFF


def unsigned_varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + unsigned_varint(value >> 7)


def read_unsigned_varint(data: BytesIO) -> int:
    byte = data.read(1)[0]
    return byte if byte < 0x80 else byte & 0x7F | read_unsigned_varint(data) << 7


def _varint(value: int) -> bytes:
    return unsigned_varint(value << 1 ^ value >> 63)


def _nullable(data: bytes | None) -> bytes:
    return _varint(-1) if data is None else _varint(len(data)) + data


def now_ms() -> int:
    return time.time_ns() // 1_000_000


@dataclass(frozen=True)
class Sender:
    """An idempotent producer's place in its sequence."""

    id: int = -1
    epoch: int = -1
    sequence: int = -1


NO_SENDER = Sender()


def encode_batch(
    values: Sequence[bytes | None],
    *,
    keys: Sequence[bytes | None] | None = None,
    timestamps: Sequence[int] | None = None,
    sender: Sender = NO_SENDER,
    codec: str = "none",
    flags: int = 0,
    magic: int = 2,
    leader_epoch: int = -1,
    max_timestamp: int | None = None,
    count: int | None = None,
    offset_deltas: Sequence[int] | None = None,
) -> bytes:
    """Records, keyless unless told, under a correct CRC. Fields that are left out get their true values."""
    times = timestamps or [now_ms()] * len(values)
    records = b""
    deltas = offset_deltas or range(len(values))
    for key, value, stamp, delta in zip(keys or [None] * len(values), values, times, deltas, strict=True):
        record = b"\0" + _varint(stamp - times[0]) + _varint(delta) + _nullable(key) + _nullable(value) + b"\0"
        records += _varint(len(record)) + record
    count = len(values) if count is None else count
    latest = max(times) if max_timestamp is None else max_timestamp
    attributes = CODECS.index(codec) | flags
    inner = _INNER.pack(attributes, count - 1, times[0], latest, sender.id, sender.epoch, sender.sequence, count)
    inner += _COMPRESSORS[codec](records)
    length = _OUTER.size - _BEFORE_LENGTH_COUNTS + len(inner)
    return _OUTER.pack(0, length, leader_epoch, magic, crc32c(inner)) + inner


def _zstd_frame(data: bytes) -> bytes:
    """Only a block that repeats one byte gets shorter."""
    frame, largest = b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)), 128 << 10
    for start in range(0, len(data) or 1, largest):
        block, is_last = data[start : start + largest], start + largest >= len(data)
        repeats = block == data[start : start + 1] * largest != b""
        frame += (len(block) << 3 | repeats << 1 | is_last).to_bytes(3, "little") + (block[:1] if repeats else block)
    return frame


_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "none": bytes,
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "zstd": _zstd_frame,
}


@dataclass(frozen=True)
class Batch:
    base_offset: int
    leader_epoch: int
    attributes: int
    max_timestamp: int
    count: int
    raw: bytes

    @property
    def codec(self) -> str:
        return CODECS[self.attributes & 7]

    @property
    def has_valid_crc(self) -> bool:
        return bool(_OUTER.unpack_from(self.raw)[-1] == crc32c(self.raw[_OUTER.size :]))


def split_batches(data: bytes) -> list[Batch]:
    """The whole batches in `data`. A fetch may end with part of another."""
    batches, position = [], 0
    while position + _OUTER.size + _INNER.size <= len(data):
        base_offset, length, leader_epoch, _, _ = _OUTER.unpack_from(data, position)
        end = position + _BEFORE_LENGTH_COUNTS + length
        if end > len(data):
            break
        attributes, _, _, max_timestamp, _, _, _, count = _INNER.unpack_from(data, position + _OUTER.size)
        batches.append(Batch(base_offset, leader_epoch, attributes, max_timestamp, count, data[position:end]))
        position = end
    return batches


def stored_batches(segments: Iterable[Path]) -> list[Batch]:
    return [batch for segment in segments for batch in split_batches(segment.read_bytes())]
