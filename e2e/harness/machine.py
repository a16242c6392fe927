"""A machine for one node: a small disk of its own and, if asked for, a network stack of its own."""

import errno
import os
import subprocess
from pathlib import Path
from typing import Self

from harness.wait import PATIENCE


class Machine:
    """The namespaces belong to a process that ends when its input closes, so they cannot outlive the test."""

    def __init__(self, disk: Path, disk_bytes: int, *, own_network: bool = False) -> None:
        disk.mkdir(parents=True, exist_ok=True)
        kinds = ["--mount", *["--net"] * own_network]
        is_root = os.geteuid() == 0
        hold = f'mount -t tmpfs -o size={disk_bytes},huge=never tmpfs "$0" && echo mounted && exec cat'
        command = ["unshare", *kinds, *["--map-root-user"] * (not is_root), "sh", "-c", hold, str(disk)]
        self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout
        assert self._holder.stdout.readline(), "cannot mount a small disk: this needs root, or user namespaces"
        self.pid = self._holder.pid
        as_root = [] if is_root else ["--user", "--preserve-credentials"]
        # The prefix that runs a command there.
        self.launcher = ["nsenter", f"--target={self.pid}", *kinds, *as_root]
        self._filler = self.path(disk / "filler")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._holder.kill()
        self._holder.communicate()

    def path(self, there: Path) -> Path:
        """Where this process finds a file of the machine."""
        return Path(f"/proc/{self.pid}/root") / there.relative_to("/")

    def run(self, *command: str, stdin: str = "") -> None:
        subprocess.run([*self.launcher, *command], input=stdin, text=True, timeout=PATIENCE, check=True)

    def fill_disk(self) -> None:
        """Takes every free page. A file can still grow to the end of its last one."""
        with self._filler.open("ab") as filler:
            while free := (space := os.fstatvfs(filler.fileno())).f_bavail * space.f_frsize:
                try:
                    # By halves, since a node that writes meanwhile would make a claim for all of it fail.
                    os.posix_fallocate(filler.fileno(), self._filler.stat().st_size, max(free // 2, space.f_frsize))
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise

    def free_disk(self) -> None:
        self._filler.unlink()
