"""Kafka's framing and primitive types over a plain socket, for what no well-behaved client would send."""

import socket
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from harness.batches import unsigned_varint
from harness.wait import PATIENCE

T = TypeVar("T")

API_VERSIONS = 18


@dataclass(frozen=True)
class Writer:
    flexible: bool

    def string(self, text: str | None) -> bytes:
        return self._length("h", -1) if text is None else self._length("h", len(text.encode())) + text.encode()

    def blob(self, data: bytes | None) -> bytes:
        return self._length("i", -1) if data is None else self._length("i", len(data)) + data

    def structs(self, items: Sequence[bytes]) -> bytes:
        return self._length("i", len(items)) + b"".join(item + self.tags() for item in items)

    def tags(self) -> bytes:
        return b"\0" * self.flexible

    def _length(self, layout: str, length: int) -> bytes:
        return unsigned_varint(length + 1) if self.flexible else pack(layout, length)


def pack(layout: str, *values: object) -> bytes:
    return struct.pack(">" + layout, *values)


class Reader:
    def __init__(self, data: bytes, flexible: bool) -> None:
        self.rest = data
        self._flexible = flexible

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(">" + layout, self.take(struct.calcsize(">" + layout)))

    def take(self, size: int) -> bytes:
        assert size <= len(self.rest), "the response is cut short"
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def string(self) -> str | None:
        return None if (size := self._length("h")) < 0 else self.take(size).decode()

    def blob(self) -> bytes | None:
        return None if (size := self._length("i")) < 0 else self.take(size)

    def integers(self) -> list[int]:
        return list(self.unpack(f"{self._length('i')}i"))

    def structs(self, read: Callable[[], T]) -> list[T]:
        items = []
        for _ in range(self._length("i")):
            items.append(read())
            self.tags()
        return items

    def tags(self) -> None:
        for _ in range(self._varint() if self._flexible else 0):
            self._varint()
            self.take(self._varint())

    def _length(self, layout: str) -> int:
        return self._varint() - 1 if self._flexible else int(self.unpack(layout)[0])

    def _varint(self) -> int:
        byte = self.take(1)[0]
        return byte if byte < 0x80 else byte & 0x7F | self._varint() << 7


@dataclass(frozen=True)
class Request(Generic[T]):
    key: int
    version: int
    flexible: bool
    # Without its closing tagged fields.
    body: bytes
    read: Callable[[Reader], T]

    def frame(self, correlation_id: int = 0) -> bytes:
        tags = Writer(self.flexible).tags()
        header = pack("hhi", self.key, self.version, correlation_id) + Writer(False).string("klamm-e2e") + tags
        return framed(header + self.body + tags)


def framed(payload: bytes) -> bytes:
    return pack("i", len(payload)) + payload


class Connection:
    def __init__(self, address: str) -> None:
        host, port = address.rsplit(":", 1)
        self.socket = socket.create_connection((host, int(port)), timeout=PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._sent = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def call(self, request: Request[T]) -> T:
        return self.send(request)()

    def send(self, request: Request[T]) -> Callable[[], T]:
        """Returns what reads the response, which must be the next to arrive when it is called."""
        self._sent += 1
        correlation_id = self._sent
        self.socket.sendall(request.frame(correlation_id))

        def receive() -> T:
            reader = Reader(self.receive_frame(), request.flexible)
            assert reader.unpack("i") == (correlation_id,), "the response belongs to another request"
            if request.key != API_VERSIONS:
                reader.tags()
            response = request.read(reader)
            reader.tags()
            assert reader.rest == b"", "the response has bytes left over"
            return response

        return receive

    def receive_frame(self) -> bytes:
        return self._receive(int.from_bytes(self._receive(4)))

    def is_closed_without_a_response(self) -> bool:
        try:
            return self.socket.recv(1) == b""
        except ConnectionResetError:
            return True

    def _receive(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if not (more := self.socket.recv(size - len(data))):
                raise ConnectionResetError("the broker closed the connection")
            data += more
        return bytes(data)
