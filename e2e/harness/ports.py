"""Loopback ports that stay ours while the node that uses them is down."""

import random
import socket
from contextlib import ExitStack

HOST = "127.0.0.1"

# Below the ports that the kernel gives to outgoing connections, and below Kubernetes's node ports.
_FIRST, _LAST = 20000, 29999


class Ports:
    """Claims each TCP port by holding the UDP port of the same number, which other test runs then leave alone."""

    def __init__(self) -> None:
        self._claims = ExitStack()

    def take(self, count: int = 1) -> int:
        """Returns the first of `count` free ports in a row."""
        for _ in range(1000):
            first = random.SystemRandom().randint(_FIRST, _LAST - count)
            with ExitStack() as claims:
                try:
                    for port in range(first, first + count):
                        claims.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((HOST, port))
                        with socket.socket() as probe:
                            probe.bind((HOST, port))
                except OSError:
                    continue
                self._claims.push(claims.pop_all())
                return first
        raise OSError(f"found no {count} free ports in a row between {_FIRST} and {_LAST}")

    def release(self) -> None:
        self._claims.close()
