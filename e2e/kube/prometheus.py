"""A real Prometheus that finds its targets through the Kubernetes API, as the shipped PodMonitors direct."""

import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import yaml

from harness import monitoring
from harness.klamm import http_get
from harness.ports import HOST, Ports
from harness.wait import wait_for
from kube.api import Object, manifest, sandbox_state


def scrape_config(monitor: Object, namespaces: Sequence[str]) -> Object:
    """What the Prometheus Operator makes of a PodMonitor, but for `namespaces` alone: other tests have clusters too."""
    spec, pod = monitor["spec"], "__meta_kubernetes_pod"
    [endpoint] = spec["podMetricsEndpoints"]
    assert (spec["namespaceSelector"], spec["selector"].keys()) == ({"any": True}, {"matchLabels"})
    assert endpoint.keys() <= {"port", "path", "relabelings"}
    wanted = {"label_" + re.sub(r"\W", "_", key): value for key, value in spec["selector"]["matchLabels"].items()}
    wanted["container_port_name"] = endpoint["port"]
    keep = [{"action": "keep", "source_labels": [f"{pod}_{key}"], "regex": value} for key, value in wanted.items()]
    usual = {"namespace": "__meta_kubernetes_namespace", "pod": f"{pod}_name", "container": f"{pod}_container_name"}
    copy = [{"source_labels": [source], "target_label": label} for label, source in usual.items()]
    own = [
        {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in relabeling.items()}
        for relabeling in endpoint.get("relabelings", [])
    ]
    discovery = {"kubeconfig_file": str(sandbox_state() / "kubeconfig"), "namespaces": {"names": list(namespaces)}}
    return {
        "job_name": monitor["metadata"]["name"],
        "metrics_path": endpoint["path"],
        "kubernetes_sd_configs": [{"role": "pod", **discovery}],
        "relabel_configs": [*keep, *copy, *own],
    }


@dataclass(frozen=True)
class Prometheus:
    port: int

    def query(self, expression: str) -> list[Object]:
        status, body = http_get(self.port, f"/api/v1/query?{urlencode({'query': expression})}", timeout=60)
        if status != 200:
            raise ValueError(f"{expression}: {body}")
        return list(json.loads(body)["data"]["result"])

    def numbers(self, expression: str) -> list[float]:
        """Without NaN, which a dashboard would not draw."""
        return [float(each["value"][1]) for each in self.query(expression) if each["value"][1] != "NaN"]

    def is_ready(self) -> bool:
        with suppress(OSError):
            return http_get(self.port, "/-/ready")[0] == 200
        return False


@contextmanager
def run_prometheus(directory: Path, namespaces: Sequence[str], rules: Object) -> Iterator[Prometheus]:
    config = {
        "global": {"scrape_interval": "2s", "evaluation_interval": "1s"},
        "rule_files": ["rules.yaml"],
        "scrape_configs": [scrape_config(each, namespaces) for each in manifest("monitoring/pod-monitors.yaml")],
    }
    (directory / "rules.yaml").write_text(yaml.safe_dump(rules))
    (directory / "prometheus.yml").write_text(yaml.safe_dump(config))
    ports = Ports()
    prometheus = Prometheus(ports.take(1))
    command = [
        str(monitoring.program("prometheus")),
        f"--web.listen-address={HOST}:{prometheus.port}",
        "--log.level=warn",
    ]
    with subprocess.Popen(command, cwd=directory) as process:
        try:
            wait_for("Prometheus to start", prometheus.is_ready)
            yield prometheus
        finally:
            process.kill()
            ports.release()
