"""A way to the API server that can fail as a real one does, for one operator and nobody else."""

import json
import socket
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kube.api import Object, reader

# Given a request's method and path, the status to refuse it with, if any.
Fault = Callable[[str, str], int | None]
REASONS = {
    403: "Forbidden",
    409: "Conflict",
    410: "Expired",
    429: "TooManyRequests",
    500: "InternalError",
    504: "Timeout",
}


class Relay(ThreadingHTTPServer):
    """Plain HTTP on loopback, with one request to a connection."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.is_down = False
        self.fault: Fault = lambda _method, _path: None
        self.refused: Counter[int] = Counter()
        self.connections: set[socket.socket] = set()
        self.muted: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def kubeconfig(self) -> Object:
        return {
            "clusters": [{"name": "relay", "cluster": {"server": f"http://127.0.0.1:{self.server_port}"}}],
            "contexts": [{"name": "relay", "context": {"cluster": "relay"}}],
            "current-context": "relay",
        }

    def cut(self) -> None:
        """Ends every request that is under way, and so every watch."""
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def mute(self) -> None:
        """Every request that is under way hears nothing more, as from a machine that is gone, until it hangs up."""
        self.muted |= self.connections


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.connections.add(self.connection)
        with suppress(OSError, HTTPException):
            if self.server.is_down:
                pass
            elif code := self.server.fault(self.command, self.path):
                self.refuse(code)
            else:
                self.pass_on(body)
            if self.connection in self.server.muted:
                self.connection.recv(1)
        self.server.connections.discard(self.connection)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def refuse(self, code: int) -> None:
        self.server.refused[code] += 1
        status = {
            "kind": "Status",
            "status": "Failure",
            "code": code,
            "reason": REASONS[code],
            "message": "by the test",
        }
        # The API server accepts a watch, and tells in its first event that it cannot serve it from that version.
        is_event = "watch=true" in self.path and code in (410, 504)
        self.send_response(200 if is_event else code)
        self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(json.dumps({"type": "ERROR", "object": status} if is_event else status).encode() + b"\n")

    def pass_on(self, body: bytes) -> None:
        headers = {name: value for name in ("Accept", "Content-Type") if (value := self.headers[name])}
        with reader().send(self.command, self.path, headers, body) as answer:
            self.send_response(answer.getcode() or 500)
            self.end_headers()
            for line in answer:
                if self.connection in self.server.muted:
                    break
                self.wfile.write(line)

    def log_message(self, *_: object) -> None:
        """A failed test shows the operator's log, which says more."""
