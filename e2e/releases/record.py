"""`python -m releases.record` records this build, for every later one to be held to. Run it once for each release."""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from harness import paths
from harness.batches import stored_batches
from releases import data, interface

HERE = Path(__file__).parent
# One of each kind, so that the recording does not pass for a test of a format that it lacks.
FILES = (
    "meta.properties",
    "klamm.clean-shutdown",
    "klamm.high-watermarks",
    "quorum.log",
    "partition.metadata",
    "*.log",
    "*.klamm-index",
    "klamm.checkpoint",
    "klamm.trimmed",
)


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def record_data(work: Path, archive: Path) -> dict[str, Any]:
    with data.node_in(work) as cluster:
        data.fill(cluster)
        seen = data.observe(cluster)
        assert all(seen.values()), seen
        data.open_transaction(cluster)
        assert cluster.stop() == [0]
    [directory] = cluster[1].log_dirs
    # Two transactions with their markers, and one without.
    assert len(stored_batches(cluster[1].segments("ledger"))) == 5, "the transaction timed out before the stop"
    missing = [name for name in FILES if not any(directory.rglob(name))]
    assert not missing, f"the directory has no {missing}"
    with tarfile.open(archive, "w:xz") as packed:
        packed.add(directory, ".", filter=without_owner)
    return seen


def main() -> None:
    version = subprocess.run([paths.broker(), "--version"], capture_output=True, text=True, check=True).stdout.split()[
        1
    ]
    target = HERE / version
    if target.exists():
        sys.exit(
            f"{target} exists. A release is recorded once: raise the version, or remove it if that was never released"
        )
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch) / "data.tar.xz"
        seen, offered = record_data(Path(scratch) / "node", archive), interface.current()
        target.mkdir()
        (target / archive.name).write_bytes(archive.read_bytes())
    (target / "data.json").write_text(json.dumps(seen, indent=1) + "\n")
    (target / "schemas.json").write_text(json.dumps(offered.pop("schemas"), separators=(",", ":")) + "\n")
    (target / "interface.json").write_text(json.dumps(offered, indent=1) + "\n")
    print(f"recorded {target}")


if __name__ == "__main__":
    main()
