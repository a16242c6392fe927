"""One of the two clusters, as the requests reach it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from differential import scram
from harness.schemas import Fields, decode, encode, error_codes
from harness.wait import PATIENCE
from harness.wire import Connection

# What stands for the answer when a broker closes the connection.
HUNG_UP: Fields = {"HungUp": True}
# A user that can log in, and has no ACL.
STRANGER, PASSWORD = "stranger", "secret"

_COORDINATOR_LOAD_IN_PROGRESS, _CONCURRENT_TRANSACTIONS = 14, 51
_RETRIED_FOR = 10


@dataclass(frozen=True)
class Line:
    """Names a connection, which is opened when it is first used."""

    node: int
    # `plain` is a super user's, `sasl` has yet to log in, and `stranger` has.
    kind: str = "plain"
    # Tells apart connections that must be open at the same time.
    number: int = 0


class Side:
    def __init__(self, name: str, plain: Mapping[int, str], sasl: Mapping[int, str]) -> None:
        self.name, self.plain, self.sasl = name, plain, sasl
        self.last_answer: Fields = {}
        self._connections: dict[Line, Connection] = {}

    def ask(self, node: int, api: str, version: int, **fields: object) -> Fields:
        return self.send(Line(node), api, version, fields)()

    def send(self, line: Line, api: str, version: int, fields: Fields) -> Callable[[], Fields]:
        """Returns what reads the answer. It asks again while the answer only says that the broker is busy."""
        connection, request = self._connect(line), encode(api, version, fields)
        if api == "Produce" and fields["Acks"] == 0:
            # It has no answer, so the next request tells whether the connection is still open.
            request += encode("ApiVersions", 0, {})
        connection.socket.sendall(request)

        def read() -> Fields:
            try:
                frame = connection.receive_frame()
            except ConnectionResetError:
                self.close(line)
                return HUNG_UP
            except TimeoutError:
                self.close(line)
                raise TimeoutError(f"{self.name} does not answer {api}") from None
            return {} if api == "Produce" and fields["Acks"] == 0 else decode(api, version, frame)

        def receive() -> Fields:
            answer, deadline = read(), time.monotonic() + _RETRIED_FOR
            while {_COORDINATOR_LOAD_IN_PROGRESS, _CONCURRENT_TRANSACTIONS} & set(error_codes(answer)):
                if time.monotonic() > deadline:
                    break
                time.sleep(0.01)
                connection.socket.sendall(request)
                answer = read()
            self.last_answer = answer
            return answer

        return receive

    def close(self, line: Line) -> None:
        if connection := self._connections.pop(line, None):
            connection.socket.close()

    def close_all(self, *, but_shared: bool = False) -> None:
        for line in list(self._connections):
            if not but_shared or line.number or line.kind == "sasl":
                self.close(line)

    def _connect(self, line: Line) -> Connection:
        if line not in self._connections:
            self._connections[line] = Connection((self.plain if line.kind == "plain" else self.sasl)[line.node])
            self._connections[line].socket.settimeout(PATIENCE)
            if line.kind == "stranger":
                self._log_in(line)
        return self._connections[line]

    def _log_in(self, line: Line) -> None:
        self.send(line, "SaslHandshake", 1, {"Mechanism": scram.MECHANISM})()
        challenge = self.send(line, "SaslAuthenticate", 1, {"AuthBytes": scram.first(STRANGER)})()["AuthBytes"]
        answer = self.send(line, "SaslAuthenticate", 1, {"AuthBytes": scram.final(STRANGER, PASSWORD, challenge)})()
        assert answer.get("ErrorCode") == 0, answer
