"""What `make dist` builds, used with no checkout."""

import tarfile
from pathlib import Path

import pytest

from harness import clients
from harness.paths import REPOSITORY
from kube.api import SANDBOX, Namespace, run
from kube.cluster import Kafka
from kube.release import Release


@pytest.mark.soak
def test_packaged_chart_and_image_run_the_quickstart(
    name: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    run(REPOSITORY / "e2e/tools/package", ".")
    assert run("sha256sum", "--check", "SHA256SUMS").count(": OK") == len(list(tmp_path.iterdir())) - 1
    [chart], [programs] = tmp_path.glob("*.tgz"), tmp_path.glob("*.tar.gz")
    with tarfile.open(programs) as archive:
        assert archive.getnames() == ["LICENSE", "NOTICE", "klamm-broker", "klamm-operator", "kubectl-klamm"]
    run("tar", "-xf", programs, "kubectl-klamm", "NOTICE")
    notice = Path("NOTICE").read_text()
    assert "/zstd/LICENSE\n\nBSD License" in notice
    assert "== ring-" in notice
    assert "== proptest-" not in notice
    run(SANDBOX, "load", "klamm.tar")

    namespace = Namespace(name)
    operator, kafka = Release(namespace), Kafka(namespace, "my-cluster")
    namespace.create()
    try:
        # Other operators run beside this one, and the CRDs are theirs.
        operator.helm("install", "klamm", chart, f"--set=crds.install=false,watchNamespaces={{{name}}}")
        namespace.kubectl("apply", "-f", "quickstart.yaml")
        kafka.settled()
        namespace.settled("kafkatopic", "my-topic")
        clients.produce(kafka.bootstrap, "my-topic", [b"packaged"])
        assert run("./kubectl-klamm", "-n", name, "consume", "my-topic", "--from-beginning") == "packaged\n"
    finally:
        operator.helm("uninstall", "klamm", "--ignore-not-found")
        namespace.delete("namespace", name, "--wait=false")
