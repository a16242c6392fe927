"""What Flux, Argo CD and `kubectl wait` make of a resource."""

import json
from dataclasses import dataclass
from functools import cache

import yaml

from harness.paths import REPOSITORY, TOOLS
from kube.api import GROUP, Namespace, Object, RefusedError, name_of, run

ARGO_PATCH = REPOSITORY / "manifests/argocd/argocd-cm.yaml"


@dataclass(frozen=True)
class Verdict:
    # By kstatus itself.
    flux: str
    # By Klamm's health check.
    argo: str
    # By the rules of the checks that Argo CD has for Strimzi's kinds.
    argo_for_strimzi: str

    def among(self, kind: str) -> "Verdict":
        """Argo CD has no check of its own for a pool."""
        return Verdict(self.flux, self.argo, "") if kind == "KafkaNodePool" else self


HEALTHY = Verdict("Current", "Healthy", "Healthy")
IN_PROGRESS = Verdict("InProgress", "Progressing", "Progressing")
# Argo CD's own checks do not look at the generation.
NOT_SEEN = Verdict("InProgress", "Progressing", "Healthy")
REFUSED = Verdict("Failed", "Degraded", "Degraded")
FAILING_FOR_NOW = Verdict("InProgress", "Degraded", "Degraded")
PAUSED = Verdict("Current", "Suspended", "Progressing")
HELD_BACK = Verdict("InProgress", "Suspended", "Progressing")
UNMANAGED = Verdict("Current", "Healthy", "Progressing")
GOING = Verdict("Terminating", "Progressing", "Progressing")


@cache
def health_check(kind: str) -> str:
    return str(yaml.safe_load(ARGO_PATCH.read_text())["data"][f"resource.customizations.health.{GROUP}_{kind}"])


def strimzi_health(resource: Object) -> str:
    """The first condition that is Ready or NotReady, and true, decides. Only a Kafka may still be Creating."""
    if "deletionTimestamp" in resource["metadata"]:
        return "Progressing"
    for each in resource.get("status", {}).get("conditions", []):
        is_excused = resource["kind"] == "Kafka" and each.get("reason") == "Creating"
        if each["status"] == "True" and each["type"] in ("Ready", "NotReady") and not is_excused:
            return "Healthy" if each["type"] == "Ready" else "Degraded"
    return "Progressing"


def answers(resources: list[Object]) -> list[Object]:
    """With the judges' messages."""
    cases = [{"resource": each, "healthCheck": health_check(each["kind"])} for each in resources]
    return list(json.loads(run(TOOLS / "judge", stdin=json.dumps(cases))))


def assert_judged(expected: Verdict, *resources: Object) -> None:
    assert resources
    for resource, answer in zip(resources, answers(list(resources)), strict=True):
        kind, found = resource["kind"], Verdict(answer["flux"], answer["argo"], strimzi_health(resource))
        assert found.among(kind) == expected.among(kind), f"{found} of {kind} {name_of(resource)}: {resource['status']}"


def passing_wait(namespace: Namespace, condition: str = "Ready") -> set[str]:
    """The resources of all four kinds for which `kubectl wait` ends at once, as `kind/name`."""
    try:
        output = namespace.kubectl("wait", "klamm", "--all", f"--for=condition={condition}", "--timeout=0")
    except RefusedError as error:
        output = str(error)
    met = [line.removesuffix(" condition met") for line in output.splitlines() if line.endswith(" condition met")]
    return {each.replace(f".{namespace.group}", "") for each in met}
