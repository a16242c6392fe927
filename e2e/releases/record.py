"""`python -m releases.record` records this build, for every later one to be held to. Run it once for each release."""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from harness import paths
from harness.batches import CONTROL, stored_batches
from releases import data, interface, kinds

HERE = Path(__file__).parent


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def record_data(work: Path, archive: Path) -> dict[str, Any]:
    copies = [work / form for form in data.FORMS]
    with data.node_in(work) as cluster:
        node = cluster[1]
        data.fill(cluster)
        seen = data.observe(cluster)
        assert all(seen.values()), seen
        for times, copy in enumerate(copies):
            if times:
                node.properties["metadata.log.max.record.bytes.between.snapshots"] = "512"
                node.start()
            data.open_transaction(cluster)
            assert node.stop() == 0
            assert not stored_batches(node.segments("ledger"))[-1].attributes & CONTROL, "the transaction timed out"
            shutil.copytree(node.log_dirs[0], copy)
    # Otherwise the recording would pass for a test of a format that it lacks.
    assert not kinds.missing(copies), f"releases/data.py stores no {kinds.missing(copies)}"
    with tarfile.open(archive, "w:xz") as packed:
        for copy in copies:
            packed.add(copy, copy.name, filter=without_owner)
    return seen


def this_version() -> str:
    return subprocess.run([paths.broker(), "--version"], capture_output=True, text=True, check=True).stdout.split()[1]


def main() -> None:
    target = HERE / this_version()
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
