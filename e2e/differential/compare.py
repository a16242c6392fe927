"""Finds where two answers differ, apart from what differs between any two clusters."""

import gzip
import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.batches import CONTROL, LOG_APPEND_TIME, split_batches
from harness.schemas import Fields

ABSENT = "(absent)"

_PROSE = {"ErrorMessage", "BatchIndexErrorMessage", "Documentation"}

# Each cluster makes these up, and must then stick to them. By field: the kind of value, and what means "none".
_MADE_UP: dict[str, tuple[str, object]] = {
    "ClusterId": ("cluster", ""),
    "LogDir": ("directory", ""),
    "Path": ("directory", ""),
    "Leader": ("member", ""),
    "MemberId": ("member", ""),
    "Port": ("port", -1),
    "ProducerId": ("producer", -1),
    "ProducerIdFilters": ("producer", -1),
    "V3AndBelowProducerId": ("producer", -1),
    "SessionId": ("session", 0),
    "TopicId": ("topic", bytes(16)),
}

# Of these, only whether they are negative, which means "unknown", can be compared.
_ARBITRARY = {
    "ControllerId",
    "CoordinatorEpoch",
    "FinalizedFeaturesEpoch",
    "LastTimestamp",
    "LogAppendTimeMs",
    "TotalBytes",
    "TransactionStartTimeMs",
    "UsableBytes",
}
# The same, in the internal topics and the metadata log.
_ARBITRARY_IF_INTERNAL = {
    "HighWatermark",
    "LastCaughtUpTimestamp",
    "LastFetchTimestamp",
    "LeaderEpoch",
    "LogEndOffset",
    "PartitionSize",
}

# The lists of plain values whose order means something.
_ORDERED = {"ReplicaNodes", "Replicas"}
# The lists of structures whose order does. The entries of any other are paired by those of `_NAMES` that they have.
_POSITIONAL = {"AbortedTransactions", "FilterResults", "RecordErrors", "Records", "Synonyms"}
_NAMES = (
    *("ApiKey", "BrokerId", "NodeId", "ReplicaId", "Feature", "Key", "Mechanism", "User", "Entity", "EntityType"),
    *("Name", "Topic", "TopicName", "GroupId", "TransactionalId", "ResourceType", "ResourceName", "PatternType"),
    *("Principal", "Operation", "PermissionType", "PartitionIndex", "PartitionId", "Partition", "Index"),
)
_NAMES_OF_LAST_RESORT = ("TopicId", "MemberId", "ProducerId")


@dataclass(frozen=True)
class Mismatch:
    path: str
    ours: object
    theirs: object

    def __str__(self) -> str:
        return f"{self.path} is {self.ours!r:.120}, and Kafka has {self.theirs!r:.120}"


class Dictionary:
    """Pairs the values that the two clusters made up, when they first appear in the same place."""

    def __init__(self) -> None:
        self._ours: dict[tuple[str, object], object] = {}
        self._theirs: dict[tuple[str, object], object] = {}

    def to_ours(self, name: str, value: Any) -> Any:
        """Translates a request, or one of its fields, that was written with Kafka's values."""
        if isinstance(value, dict):
            return {inner: self.to_ours(inner, each) for inner, each in value.items()}
        if isinstance(value, list):
            return [self.to_ours(name, each) for each in value]
        return self._ours.get((_MADE_UP[name][0], value), value) if name in _MADE_UP else value

    def match(self, name: str, ours: object, theirs: object) -> bool:
        kind, none = _MADE_UP[name]
        if {ours, theirs} & {none, None}:
            return ours == theirs
        if (kind, theirs) not in self._ours and (kind, ours) not in self._theirs:
            self._ours[kind, theirs], self._theirs[kind, ours] = ours, theirs
        return self._ours.get((kind, theirs)) == ours


@dataclass(frozen=True)
class Comparison:
    api: str
    dictionary: Dictionary
    # Whether a name in a list belongs to another case, which may have left the clusters unlike.
    is_foreign: Callable[[str], bool]

    def of(self, ours: Fields, theirs: Fields, path: str = "") -> Iterator[Mismatch]:
        # Lists come last, since their entries may be named by a made-up value that is paired beside them.
        for name in sorted((ours.keys() | theirs.keys()) - _PROSE, key=lambda it: (type(theirs.get(it)) is list, it)):
            own, other = ours.get(name, ABSENT), theirs.get(name, ABSENT)
            # Beside an error, a field that is otherwise made up may just hold its type's default.
            if own != other or not theirs.get("ErrorCode"):
                yield from self._field(f"{path}.{name}".lstrip("."), name, own, other)

    def _field(self, path: str, name: str, ours: Any, theirs: Any) -> Iterator[Mismatch]:
        if type(ours) is not type(theirs) or ABSENT in (ours, theirs):
            yield Mismatch(path, ours, theirs)
        elif isinstance(ours, dict):
            yield from self.of(ours, theirs, path)
        elif name == "Records" and isinstance(ours, bytes):
            yield from self._field(path, name, _batches(ours), _batches(theirs))
        elif isinstance(ours, list) and any(isinstance(each, dict) for each in ours + theirs):
            translated = self.dictionary.to_ours(name, theirs)
            own, other = self._entries(name, ours, ours), self._entries(name, theirs, translated)
            for key in {**other, **own}:
                yield from self._field(f"{path}[{key}]", "", own.get(key, ABSENT), other.get(key, ABSENT))
        elif not self._is_alike(path, name, ours, theirs):
            yield Mismatch(path, ours, theirs)

    def _is_alike(self, path: str, name: str, ours: Any, theirs: Any) -> bool:
        if isinstance(ours, list):
            return ours == theirs if name in _ORDERED else sorted(ours) == sorted(theirs)
        if name in _MADE_UP:
            return self.dictionary.match(name, ours, theirs)
        if name in _ARBITRARY or (name in _ARBITRARY_IF_INTERNAL and "[__" in path):
            return bool((ours < 0) == (theirs < 0))
        if name == "LeaderId" and self.api == "DescribeQuorum":
            return bool((ours < 0) == (theirs < 0))
        if name == "ReplicaDirectoryId":
            return any(ours) == any(theirs)
        if name == "AuthBytes":
            return _NONCES.sub(b"", ours) == _NONCES.sub(b"", theirs)
        return bool(ours == theirs)

    def _entries(self, name: str, entries: list[Fields], in_our_terms: list[Fields]) -> dict[str, Fields]:
        keyed: dict[str, Fields] = {}
        for place, (entry, named) in enumerate(zip(entries, in_our_terms, strict=True)):
            parts = [named[it] for it in _NAMES if named.get(it) is not None]
            parts = parts or [named[it] for it in _NAMES_OF_LAST_RESORT if it in named][:1]
            key = str(place) if name in _POSITIONAL or not parts else ",".join(map(_text, parts))
            if not self.is_foreign(key):
                while key in keyed:
                    key += " again"
                keyed[key] = entry
        return keyed


# The server's share of SCRAM's nonce, and the signature that depends on it.
_NONCES = re.compile(rb"(?<=^r=nonce)[^,]+|(?<=^v=).+")


def _text(name: Any) -> str:
    if isinstance(name, list):
        return "+".join(sorted(f"{it['EntityType']}={it['EntityName']}" for it in name))
    return name.hex() if isinstance(name, bytes) else str(name)


def _batches(records: bytes) -> list[Fields]:
    """The whole batches. Kafka may send part of another after them, which clients drop."""
    described = []
    for batch in split_batches(records):
        span, first_time, last_time, producer, epoch, sequence = struct.unpack_from(">iqqqhi", batch.raw, 23)
        body = batch.raw[61:]
        fields: Fields = {
            "Offsets": (batch.base_offset, span, batch.count),
            "LeaderEpoch": batch.leader_epoch,
            "Attributes": batch.attributes,
            "ProducerId": producer,
            "Sequence": (epoch, sequence),
            "HasValidCrc": batch.has_valid_crc,
            "Content": gzip.decompress(body) if batch.codec == "gzip" else body,
        }
        if batch.attributes & CONTROL:
            # Up to the end of the key, which says commit or abort. The value holds the coordinator's epoch.
            fields["Content"] = body[:9]
        elif not batch.attributes & LOG_APPEND_TIME:
            fields["Times"] = (first_time, last_time)
        described.append(fields)
    return described
