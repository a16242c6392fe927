"""Ways to look at the metadata quorum from outside."""

import socket
import struct
import subprocess
from dataclasses import dataclass

from harness import paths
from harness.node import Node
from harness.ports import HOST
from harness.wait import PATIENCE

CHECK_STOP = 19533

Row = dict[str, str]


@dataclass(frozen=True)
class Inspection:
    facts: dict[str, str]
    members: list[Row]
    brokers: list[Row]
    partitions: list[Row]

    @property
    def controller(self) -> str:
        return self.facts["Controller"].split()[0]

    @property
    def voters(self) -> dict[int, str]:
        """Their directory ids."""
        return {int(row["MEMBER"]): row["DIRECTORY"] for row in self.members if row["ROLE"] == "voter"}

    @property
    def active_brokers(self) -> list[int]:
        return [int(row["BROKER"]) for row in self.brokers if row["STATE"] == "active"]


def broker_command(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [str(paths.broker()), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)


def rows_of(table: str) -> list[Row]:
    heads, *lines = (line.split() for line in table.strip().splitlines())
    return [dict(zip(heads, line, strict=True)) for line in lines]


def inspect(*arguments: object) -> Inspection:
    result = broker_command("inspect", *arguments)
    assert result.returncode == 0, result.stderr
    head, members, brokers, partitions = result.stdout.split("\n\n")
    facts = {name: value.strip() for name, _, value in (line.partition(":") for line in head.splitlines())}
    return Inspection(facts, rows_of(members), rows_of(brokers), rows_of(partitions))


def live(node: Node) -> Inspection:
    return inspect("--bootstrap-server", node.address)


def stored(node: Node) -> Inspection:
    return inspect("--config", node.config_path)


def check_stop(port: int, node_id: int) -> tuple[int, str]:
    """The error code, and the bytes after the controller's id as text: the blockers, or nothing."""
    request = struct.pack(">hhihbib", CHECK_STOP, 0, 1, -1, 0, node_id, 0)
    with socket.create_connection((HOST, port), PATIENCE) as connection, connection.makefile("rb") as reader:
        connection.sendall(struct.pack(">i", len(request)) + request)
        response = reader.read(struct.unpack(">i", reader.read(4))[0])
    code: int = struct.unpack_from(">h", response, 5)[0]
    has_blockers = code == 0 and response[12] > 1
    return code, response[13:].decode(errors="replace") if has_blockers else ""
