"""Any request at any version, as a dictionary. The layouts come from the schemas in Apache Kafka's own jar,
and for Klamm's own APIs from `broker/wire/schemas`.

Fields have the schemas' names, and those left out get their defaults. A tagged field is sent if it is given, and
is in a response if the broker sent it.
"""

import json
import re
import socket
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from typing import Any

from harness import paths
from harness.batches import read_unsigned_varint, unsigned_varint
from harness.wait import PATIENCE

Fields = dict[str, Any]

INTEGERS = {"int8": "b", "int16": ">h", "uint16": ">H", "int32": ">i", "int64": ">q"}
FIXED = {**INTEGERS, "bool": "?", "float64": ">d", "uuid": "16s"}
BINARY = ("bytes", "records")
_OWN = paths.REPOSITORY / "broker/wire/schemas"


@cache
def _jar() -> zipfile.ZipFile:
    return zipfile.ZipFile(next((paths.kafka() / "libs").glob("kafka-clients-*.jar")))


def api_names() -> dict[int, str]:
    """Of all that Kafka has, by key."""
    found = (re.fullmatch(r"common/message/(\w+)Request\.json", path) for path in _jar().namelist())
    return {schema(f"{match[1]}Request")["apiKey"]: match[1] for match in found if match}


def own_api_names() -> dict[int, str]:
    return {schema(path.stem)["apiKey"]: path.stem.removesuffix("Request") for path in _OWN.glob("*Request.json")}


@cache
def schema(message: str) -> Fields:
    own = _OWN / f"{message}.json"
    text = own.read_text() if own.exists() else _jar().read(f"common/message/{message}.json").decode()
    parsed: Fields = json.loads(re.sub(r"^\s*//.*$", "", text, flags=re.MULTILINE))
    shared = {each["name"]: each["fields"] for each in parsed.get("commonStructs", [])}

    def fill_in(fields: list[Fields]) -> None:
        for field in fields:
            field.setdefault("fields", shared.get(field["type"].removeprefix("[]"), []))
            fill_in(field["fields"])

    fill_in(parsed.get("fields", []))
    return parsed


def versions(api: str) -> range:
    return _span(schema(f"{api}Request")["validVersions"])


def fields_at(layout: Fields, version: int) -> list[Fields]:
    return [field for field in layout["fields"] if version in _span(field["versions"])]


def is_nullable(field: Fields, version: int) -> bool:
    return version in _span(field.get("nullableVersions", "none"))


def ask(address: str, api: str, version: int | None = None, /, **fields: object) -> Fields:
    """Sends one request on a connection of its own, at the newest version unless told."""
    version = versions(api)[-1] if version is None else version
    host, port = address.rsplit(":", 1)
    with socket.create_connection((host, int(port)), PATIENCE) as connection, connection.makefile("rb") as incoming:
        connection.sendall(encode(api, version, fields))
        size = incoming.read(4)
        assert size, f"{address} hung up on {api} v{version}"
        return decode(api, version, incoming.read(int.from_bytes(size)))


def first_partition(address: str, topic: str) -> Fields:
    """As that node describes it, with the eligible replicas that the clients' metadata leaves out."""
    found: Fields = ask(address, "DescribeTopicPartitions", Topics=[{"Name": topic}])["Topics"][0]["Partitions"][0]
    return found


def encode(api: str, version: int, fields: Fields) -> bytes:
    """A whole request, with its length."""
    request, codec = schema(f"{api}Request"), _Codec.of(api, version)
    header = struct.pack(">hhih", request["apiKey"], version, 1, 4) + b"test" + b"\0" * codec.flexible
    frame = header + codec.write_struct(request, fields)
    return struct.pack(">i", len(frame)) + frame


def decode(api: str, version: int, frame: bytes) -> Fields:
    """A response, without its length."""
    body, codec = BytesIO(frame), _Codec.of(api, version)
    body.read(4 + (codec.flexible and api != "ApiVersions"))
    response = codec.read_struct(schema(f"{api}Response"), body)
    assert not body.read(), f"{api} v{version} has bytes after its last field"
    return response


def error_codes(value: Any) -> Iterator[int]:
    """Those that are not 0, wherever they are in an answer."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from [inner] if name.endswith("ErrorCode") and inner else error_codes(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from error_codes(inner)


@cache
def _span(text: str) -> range:
    if text == "none":
        return range(0)
    first, _, last = text.replace("+", "-32767").partition("-")
    return range(int(first), int(last or first) + 1)


def _default(field: Fields) -> object:
    kind, default = field["type"], str(field.get("default", ""))
    if default == "null":
        return None
    if kind.startswith("int") or kind == "uint16":
        return int(default or "0", 0)
    plain = {"bool": default.lower() == "true", "string": default, "uuid": bytes(16), "float64": 0.0}
    return b"" if kind in BINARY else plain.get(kind, [])


@dataclass(frozen=True)
class _Codec:
    version: int
    flexible: bool

    @staticmethod
    def of(api: str, version: int) -> "_Codec":
        return _Codec(version, version in _span(schema(f"{api}Request")["flexibleVersions"]))

    def write_struct(self, layout: Fields, values: Fields) -> bytes:
        unknown = values.keys() - {field["name"] for field in layout["fields"]}
        assert not unknown, f"{layout['name']} has no {unknown}"
        parts = [self._write(it, it["type"], values.get(it["name"], _default(it))) for it in self._present(layout)]
        given = {tag: field for tag, field in self._tagged(layout).items() if field["name"] in values}
        parts.append(unsigned_varint(len(given)) * self.flexible)
        for tag, field in sorted(given.items()):
            content = self._write(field, field["type"], values[field["name"]])
            parts += [unsigned_varint(tag), unsigned_varint(len(content)), content]
        return b"".join(parts)

    def read_struct(self, layout: Fields, data: BytesIO) -> Fields:
        values = {field["name"]: self._read(field, field["type"], data) for field in self._present(layout)}
        for _ in range(read_unsigned_varint(data) if self.flexible else 0):
            field = self._tagged(layout)[read_unsigned_varint(data)]
            values[field["name"]] = self._read(field, field["type"], BytesIO(data.read(read_unsigned_varint(data))))
        return values

    def _present(self, layout: Fields) -> list[Fields]:
        return [field for field in fields_at(layout, self.version) if "tag" not in field]

    def _tagged(self, layout: Fields) -> dict[int, Fields]:
        return {int(it["tag"]): it for it in fields_at(layout, self.version) if "tag" in it}

    def _is_optional_struct(self, field: Fields) -> bool:
        return not field["type"].startswith("[]") and is_nullable(field, self.version)

    def _write(self, field: Fields, kind: str, value: Any) -> bytes:
        if kind in FIXED:
            return struct.pack(FIXED[kind], value)
        if kind == "string":
            content = (value or "").encode()
            return self._write_length(-1 if value is None else len(content), "int16") + content
        if kind in BINARY:
            return self._write_length(-1 if value is None else len(value), "int32") + bytes(value or b"")
        if kind.startswith("[]"):
            content = b"".join(self._write(field, kind[2:], item) for item in value or [])
            return self._write_length(-1 if value is None else len(value), "int32") + content
        return b"\xff" if value is None else b"\1" * self._is_optional_struct(field) + self.write_struct(field, value)

    def _write_length(self, length: int, kind: str) -> bytes:
        return unsigned_varint(length + 1) if self.flexible else struct.pack(FIXED[kind], length)

    def _read(self, field: Fields, kind: str, data: BytesIO) -> Any:
        if kind in FIXED:
            return struct.unpack(FIXED[kind], data.read(struct.calcsize(FIXED[kind])))[0]
        if kind not in ("string", *BINARY) and not kind.startswith("[]"):
            is_null = self._is_optional_struct(field) and data.read(1) == b"\xff"
            return None if is_null else self.read_struct(field, data)
        length_kind = "int16" if kind == "string" else "int32"
        length = read_unsigned_varint(data) - 1 if self.flexible else self._read(field, length_kind, data)
        if length < 0:
            return None
        if kind == "string":
            return data.read(length).decode()
        if kind in BINARY:
            return data.read(length)
        return [self._read(field, kind[2:], data) for _ in range(length)]
