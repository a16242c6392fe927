"""The operator, as a Helm release."""

import json
import urllib.request
from dataclasses import dataclass, field

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from harness.paths import REPOSITORY
from harness.wait import eventually
from kube.api import PATIENCE, Namespace, Object, is_ready, name_of, run, sandbox_state

CHART = REPOSITORY / "helm/klamm"
STRIMZI_GROUP = "kafka.strimzi.io"


def install_crds(group: str) -> None:
    """Makes them those of the chart, for a release that installs none."""
    crds = run("helm", "template", CHART, f"--set=apiGroup={group}", "--show-only=templates/crds/*")
    names = run("kubectl", "apply", "--server-side", "--force-conflicts", "--output=name", "-f", "-", stdin=crds)

    # `kubectl wait` fails on a CRD that has no conditions yet.
    def are_established() -> None:
        for name in (each for each in names.split() if each.startswith("customresourcedefinition")):
            status = Namespace("default").get("crd", name.partition("/")[2])["status"]
            assert ("Established", "True") in [(each["type"], each["status"]) for each in status["conditions"] or []]

    eventually(are_established, PATIENCE)


def delete_crds(group: str) -> list[str]:
    """Deletes what the chart keeps, and names it."""
    kinds = "crd,validatingadmissionpolicy,validatingadmissionpolicybinding"
    kept = [each for each in run("kubectl", "get", kinds, "--output=name").split() if each.endswith(f".{group}")]
    if kept:
        run("kubectl", "delete", "--wait=false", *kept)
    return kept


def scrape(pod: Object, port_name: str) -> list[Sample]:
    """Reads a pod's metrics as a PodMonitor would: through a named port."""
    [port] = (each["containerPort"] for each in pod["spec"]["containers"][0]["ports"] if each["name"] == port_name)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{pod['status']['podIP']}:{port}/metrics", timeout=PATIENCE) as response:
        families = text_string_to_metric_families(response.read().decode())
    return [sample for family in families for sample in family.samples]


def total(samples: list[Sample], name: str, **labels: str) -> float:
    values = [each.value for each in samples if each.name == name and labels.items() <= each.labels.items()]
    assert values, f"no {name} {labels} among {sorted({each.name for each in samples})}"
    return sum(values)


@dataclass(frozen=True)
class Release:
    namespace: Namespace
    # What every installation of this release sets.
    values: Object = field(default_factory=dict)

    @property
    def user(self) -> str:
        return f"system:serviceaccount:{self.namespace.name}:klamm-operator"

    def helm(self, *arguments: object) -> None:
        run("helm", "--namespace", self.namespace.name, *arguments)

    def upgrade(self, values: Object) -> list[object]:
        """The arguments of `helm` that install or upgrade to the release's own values and `values`."""
        settings = [f"--set-json={name}={json.dumps(value)}" for name, value in (self.values | values).items()]
        return ["upgrade", "--install", "--reset-values", "klamm", CHART, *settings]

    def install(self, **values: object) -> None:
        """Installs or upgrades to the release's own values and `values`, and waits until a new pod leads."""
        self.helm(*self.upgrade(values))
        self.wait_for_rollout()

    def wait_for_rollout(self) -> None:
        self.namespace.kubectl("rollout", "status", "deployment/klamm-operator", f"--timeout={PATIENCE}s")
        self.leader()

    def pods(self) -> dict[str, Object]:
        pods = self.namespace.all("pods", "app.kubernetes.io/name=klamm-operator")
        return {name_of(pod): pod for pod in pods if is_ready(pod)}

    def leader(self) -> Object:
        """Waits until a ready pod holds the Lease."""

        def check() -> Object:
            holder, pods = self.namespace.get("lease", "klamm-operator")["spec"].get("holderIdentity"), self.pods()
            assert holder in pods
            return pods[holder]

        return eventually(check, PATIENCE)

    def requests(self) -> list[Object]:
        """All that the operator has asked of the API server, from the audit log."""
        *lines, _unfinished = (sandbox_state() / "logs/audit.log").read_text().split("\n")
        return [entry for entry in map(json.loads, lines) if entry["user"]["username"] == self.user]

    def denied(self) -> list[tuple[str, str]]:
        requests = self.requests()
        assert requests
        decision = "authorization.k8s.io/decision"
        # A request that the server throttled was never judged.
        denied = (each for each in requests if each.get("annotations", {}).get(decision) == "forbid")
        return [(each["verb"], each["requestURI"]) for each in denied]
