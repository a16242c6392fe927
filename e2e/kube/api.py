"""kubectl and Helm, pointed at the sandbox."""

import base64
import json
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from harness.paths import REPOSITORY
from harness.wait import eventually
from kube.reader import Object as Object
from kube.reader import Reader
from kube.reader import RefusedError as RefusedError

GROUP = "kafka.klamm.io"
SANDBOX = REPOSITORY / "e2e/sandbox/sandbox"
# Long enough to restart every node of a cluster on an overloaded machine.
PATIENCE = 180.0


def sandbox_state() -> Path:
    state = os.environ.get("KLAMM_SANDBOX_ENTERED")
    # Anywhere else, kubectl would delete pods in whichever cluster the user has selected.
    if not state or os.environ.get("KUBECONFIG") != f"{state}/kubeconfig":
        raise RuntimeError("these tests run only inside the sandbox: use `make test-kube`")
    return Path(state)


@cache
def reader() -> Reader:
    return Reader(sandbox_state() / "kubeconfig")


def run(*command: object, stdin: str = "") -> str:
    sandbox_state()
    words = [str(word) for word in command]
    result = subprocess.run(words, input=stdin, capture_output=True, text=True, timeout=PATIENCE + 10, check=False)
    if result.returncode != 0:
        raise RefusedError(f"{result.stdout}{result.stderr}\nfrom: {' '.join(words)}")
    return result.stdout


def manifest(name: str) -> list[Object]:
    return list(yaml.safe_load_all((REPOSITORY / "manifests" / name).read_text()))


def conditions(resource: Object, kind: str) -> list[Object]:
    return [each for each in resource.get("status", {}).get("conditions", []) if each["type"] == kind]


def name_of(resource: Object) -> str:
    return str(resource["metadata"]["name"])


def is_ready(pod: Object) -> bool:
    is_leaving = "deletionTimestamp" in pod["metadata"]
    return not is_leaving and any(each["status"] == "True" for each in conditions(pod, "Ready"))


@dataclass(frozen=True)
class Namespace:
    name: str
    group: str = GROUP

    def create(self) -> None:
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name, "labels": labels}})

    def kubectl(self, *arguments: object, stdin: str = "") -> str:
        return run("kubectl", "--namespace", self.name, *arguments, stdin=stdin)

    def qualified(self, kind: str) -> str:
        """Both API groups may be installed, and then a bare `kafka` is ambiguous."""
        return f"{kind}.{self.group}" if kind.startswith("kafka") and "." not in kind else kind

    def apply(self, *resources: Object, dry_run: bool = False) -> None:
        mode = "server" if dry_run else "none"
        self.kubectl("apply", f"--dry-run={mode}", "-f", "-", stdin=yaml.safe_dump_all(resources))

    def find(self, kind: str, name: str) -> Object | None:
        return reader().find(self.name, self.qualified(kind), name)

    def get(self, kind: str, name: str) -> Object:
        found = self.find(kind, name)
        assert found, f"there is no {kind} {name} in {self.name}"
        return found

    def all(self, kinds: str, selector: str = "") -> list[Object]:
        """`kinds` is one kind, or several with commas between them."""
        return [each for kind in kinds.split(",") for each in reader().all(self.name, self.qualified(kind), selector)]

    def patch(self, kind: str, name: str, change: Object) -> None:
        self.kubectl("patch", self.qualified(kind), name, "--type=merge", "-p", json.dumps(change))

    def delete(self, kind: str, name: str, *options: str) -> None:
        self.kubectl("delete", self.qualified(kind), name, f"--timeout={PATIENCE}s", *options)

    def secret(self, name: str, key: str) -> bytes:
        return base64.b64decode(self.get("secret", name)["data"][key])

    def events(self, name: str) -> list[Object]:
        return [each for each in self.all("events.events.k8s.io") if each["regarding"].get("name") == name]

    def settled(self, kind: str, name: str, *, ready: bool = True, reason: str | None = None) -> Object:
        """Waits for a Ready condition that describes the present spec, and returns the resource."""

        def check() -> Object:
            resource = self.get(kind, name)
            status = resource.get("status", {})
            assert status.get("observedGeneration") == resource["metadata"]["generation"], status
            assert [each["status"] for each in conditions(resource, "Ready")] == [str(ready)], status
            assert reason in (None, conditions(resource, "Ready")[0].get("reason")), status
            return resource

        return eventually(check, PATIENCE)
