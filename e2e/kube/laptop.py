"""`kubectl klamm` on a machine from which nothing but the Kubernetes API server can be reached.

The laptop is a network namespace with only a loopback interface, on which one port is relayed to the API server.
"""

import ctypes
import json
import os
import socket
import subprocess
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from harness import paths
from kube.api import PATIENCE, Namespace, Object, sandbox_state

CLONE_NEWNET = 0x40000000
PORT = 6443


def leave_the_network() -> None:
    """Moves the calling thread, and so the sockets and the processes that it makes."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "cannot make a network namespace")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


class Laptop:
    def __init__(self, directory: Path) -> None:
        self.config: Object = yaml.safe_load((sandbox_state() / "kubeconfig").read_text())
        cluster = self.config["clusters"][0]["cluster"]
        self.server = urlsplit(cluster["server"])
        cluster |= {"server": f"https://127.0.0.1:{PORT}", "tls-server-name": "kubernetes.default.svc"}
        (directory / "kubeconfig").write_text(yaml.safe_dump(self.config))
        (directory / "kubectl-klamm").symlink_to(paths.plugin())
        path = f"{directory}:{os.environ['PATH']}"
        self._environment = {"PATH": path, "HOME": str(directory), "KUBECONFIG": str(directory / "kubeconfig")}
        self._inside = ThreadPoolExecutor(max_workers=1, initializer=leave_the_network)
        self._listener = self._inside.submit(socket.create_server, ("127.0.0.1", PORT)).result()
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._inside.shutdown()

    def can_connect(self, host: str, port: int) -> bool:
        def connect() -> bool:
            with suppress(OSError), socket.create_connection((host, port), timeout=PATIENCE):
                return True
            return False

        return self._inside.submit(connect).result()

    @contextmanager
    def start(self, *words: object, env: Mapping[str, str] | None = None, **streams: int) -> Iterator[Any]:
        """Yields the `Popen`, whose streams are pipes unless they are given."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options: Object = {"env": {**self._environment, **(env or {})}, **pipes, **streams}
        # A suite that runs in the background ignores SIGINT, and its children would too.
        command = ["env", "--default-signal=INT", *map(str, words)]
        with self._inside.submit(lambda: subprocess.Popen(command, **options)).result() as process:
            try:
                yield process
            finally:
                process.kill()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=[self._listener.accept()[0]], daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        """It also plays an HTTP proxy, which leads to the same one place."""
        with suppress(OSError), client, socket.create_connection((self.server.hostname, self.server.port)) as server:
            if client.recv(1, socket.MSG_PEEK) == b"C":
                with client.makefile("rb") as request:
                    while request.readline().strip():
                        pass
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=pump, args=[server, client], daemon=True).start()
            pump(client, server)


@dataclass(frozen=True)
class Plugin:
    """The plugin on the laptop. A command is its words, with spaces between them."""

    laptop: Laptop
    flags: str
    env: Mapping[str, str] = field(default_factory=dict)

    def start(self, command: str, **streams: int) -> Any:
        return self.laptop.start("kubectl", "klamm", *f"{command} {self.flags}".split(), env=self.env, **streams)

    def attempt(self, command: str, stdin: bytes = b"") -> tuple[int, bytes, str]:
        with self.start(command) as process:
            output, errors = process.communicate(stdin, timeout=PATIENCE)
        return process.returncode, output, errors.decode()

    def run(self, command: str, stdin: bytes = b"") -> bytes:
        status, output, errors = self.attempt(command, stdin)
        assert status == 0, f"{command}: {errors}"
        return output

    def json(self, command: str, stdin: bytes = b"") -> Object:
        return dict(json.loads(self.run(f"{command} -o json", stdin)))

    def records(self, command: str) -> list[Object]:
        return [json.loads(line) for line in self.run(f"{command} -o json").splitlines()]

    def rows(self, command: str) -> list[list[str]]:
        return [line.split() for line in self.run(command).decode().splitlines()]

    def failure(self, command: str, stdin: bytes = b"") -> str:
        status, _, errors = self.attempt(command, stdin)
        assert status == 1, f"{command}: {errors}"
        return errors


def grant(namespace: Namespace, user: str, verbs: str, resource: str, *names: str) -> None:
    """Gives a Kubernetes user one more right. `resource` may end in its group, as in `statefulsets.apps`."""
    plural, _, group = resource.partition(".")
    rule = {"apiGroups": [group], "resources": [plural], "verbs": verbs.split(), "resourceNames": list(names)}
    rbac, name = "rbac.authorization.k8s.io", "-".join([user, *verbs.split(), plural.replace("/", "-"), *names])
    common = {"apiVersion": f"{rbac}/v1", "metadata": {"name": name}}
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "Role", "name": name},
        "subjects": [{"kind": "User", "name": user}],
    }
    namespace.apply(common | {"kind": "Role", "rules": [rule]}, common | {"kind": "RoleBinding"} | binding)
