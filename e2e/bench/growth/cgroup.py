"""A limit on memory such as a container has: it counts the page cache and the kernel's share, and allows no swap."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

MOUNT = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Version:
    limit: str
    swap_limit: str
    # Version 1 limits memory and swap together.
    swap_includes_memory: bool
    events: str


V1 = Version("memory.limit_in_bytes", "memory.memsw.limit_in_bytes", True, "memory.oom_control")
V2 = Version("memory.max", "memory.swap.max", False, "memory.events")


def find_parent(memberships: str, mount: Path) -> tuple[Version, Path]:
    """The nearest group to this process that can have children with a memory limit."""
    groups = {line.split(":")[1]: line.split(":", 2)[2].lstrip("/") for line in memberships.splitlines()}
    for controllers, path in groups.items():
        if "memory" in controllers.split(","):
            # Inside a container, only the process's own group may be mounted.
            return V1, own if (own := mount / "memory" / path).is_dir() else mount / "memory"
    own = Path(groups.get("", ""))
    for group in (mount / each for each in (own, *own.parents)):
        if (control := group / "cgroup.subtree_control").exists() and "memory" in control.read_text().split():
            return V2, group
    raise OSError(f"no group from {mount / own} upwards gives its children the memory controller")


class MemoryGroup:
    def __init__(self, name: str, limit_bytes: int) -> None:
        self._version, parent = find_parent(Path("/proc/self/cgroup").read_text(), MOUNT)
        self._path, self._limit = parent / f"{name}-{os.getpid()}", limit_bytes
        # The prefix that runs a command in the group.
        self.launcher = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(self._path / "cgroup.procs")]

    def __enter__(self) -> Self:
        try:
            self._path.mkdir()
        except OSError as error:
            error.add_note("Making a memory cgroup needs root, or a delegated group of cgroup v2.")
            raise
        try:
            (self._path / self._version.limit).write_text(str(self._limit))
            # A machine without swap need not account for it.
            if len(Path("/proc/swaps").read_text().splitlines()) > 1:
                (self._path / self._version.swap_limit).write_text(
                    str(self._limit * self._version.swap_includes_memory)
                )
        except OSError:
            self._path.rmdir()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._path.rmdir()

    def kills(self) -> int:
        """How many processes the kernel has ended for lack of memory."""
        return int(dict(map(str.split, (self._path / self._version.events).read_text().splitlines()))["oom_kill"])
