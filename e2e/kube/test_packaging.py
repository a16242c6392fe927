"""What is shipped for Helm, Kustomize and Argo CD."""

import base64
import os
import shutil
from pathlib import Path

import pytest
import yaml

from harness.paths import REPOSITORY
from harness.wait import eventually
from kube.api import PATIENCE, Namespace, Object, RefusedError, run
from kube.cluster import Kafka
from kube.judges import ARGO_PATCH, health_check
from kube.release import CHART, delete_crds

SECRET_LIMIT = 1024 * 1024
CRD = "CustomResourceDefinition"


def build(directory: Path, **kustomization: object) -> list[Object]:
    (directory / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
    return list(yaml.safe_load_all(run("kubectl", "kustomize", directory)))


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("watchNamespace={a}", "watchNamespace"),
        ("watchNamespaces=a", "watchNamespaces"),
        ("image.tags=1", "tags"),
        ("finalizers.holdRight=false", "holdRight"),
        ("resources.limit.memory=1Gi", "limit"),
        ("resources.limits.memroy=1Gi", "memroy"),
        ("tolerations[0].efect=NoSchedule", "efect"),
        ("logFormat=xml", "logFormat"),
    ],
)
def test_misspelt_value_fails(setting: str, named: str) -> None:
    with pytest.raises(RefusedError, match=rf"(?s)schema.*{named}.*\nfrom:"):
        run("helm", "template", CHART, f"--set={setting}")


def test_rendered_chart_has_no_hook_that_would_stop_the_operator() -> None:
    assert "kind: Job" not in run("helm", "template", CHART, "--set=crds.install=false")


def test_health_checks_are_added_to_argo_cds_settings(tmp_path: Path) -> None:
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": {"url": "kept"}}
    (tmp_path / "argocd.yaml").write_text(yaml.safe_dump(settings))
    shutil.copy(ARGO_PATCH, tmp_path)
    patched = run("kubectl", "patch", "--local", "-oyaml", "-f", tmp_path / "argocd.yaml", "--patch-file", ARGO_PATCH)
    [built] = build(tmp_path, resources=["argocd.yaml"], patches=[{"path": ARGO_PATCH.name}])
    for each in (yaml.safe_load(patched), built):
        assert each["data"].pop("url") == "kept"
        assert list(each["data"].values()) == [health_check("Kafka")] * 4


def test_overlay_moves_the_operator_and_changes_both_images(
    name: str, tmp_path: Path, pytestconfig: pytest.Config
) -> None:
    namespace, tag = Namespace(name), pytestconfig.getoption("--image-tag")
    base = [os.path.relpath(REPOSITORY / "manifests", tmp_path)]
    moved = build(tmp_path, resources=base, images=[{"name": "localhost/klamm", "newName": "elsewhere", "newTag": "1"}])
    assert (str(moved).count("'elsewhere:1'"), str(moved).count("localhost/klamm")) == (2, 0)

    # Other operators run beside this one.
    confined = {"name": "KLAMM_WATCH_NAMESPACES", "value": name}
    patch = [{"op": "add", "path": "/spec/template/spec/containers/0/env/-", "value": confined}]
    built = build(
        tmp_path,
        resources=base,
        namespace=name,
        nameSuffix=f"-{name}",
        images=[{"name": "localhost/klamm", "newTag": tag}],
        patches=[{"target": {"kind": "Deployment"}, "patch": yaml.safe_dump(patch)}],
    )
    crds, others = ([each for each in built if (each["kind"] == CRD) == is_crd] for is_crd in (True, False))
    assert [each["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"] for each in crds] == ["disabled"] * 4
    # A client-side apply keeps a copy in an annotation, which may hold 256 KiB.
    namespace.apply(*crds, dry_run=True)
    namespace.apply(*others)
    try:
        namespace.apply(Kafka(namespace, "absent").topic("orders"))
        namespace.settled("kafkatopic", "orders", ready=False, reason="ClusterNotFound")
    finally:
        namespace.kubectl("delete", "--wait=false", "-f", "-", stdin=yaml.safe_dump_all(others))


@pytest.mark.alone
def test_helm_upgrades_the_crds_and_has_room_for_them(name: str, tmp_path: Path) -> None:
    namespace = Namespace(name, f"kafka.{name}.test")
    older = Path(shutil.copytree(CHART, tmp_path / "klamm"))
    topics = older / "templates/crds/kafkatopics.yaml"
    topics.write_text(topics.read_text().replace("topicName", "formerName"))
    topic = Kafka(namespace, "absent").topic("orders", topicName="Orders")

    def install(chart: Path) -> None:
        values = f"--set=apiGroup={namespace.group},replicas=0,finalizers.removeOnUninstall=false"
        run("helm", "upgrade", "--install", "klamm", chart, "--namespace", name, "--wait", values)

    def takes_the_field() -> None:
        try:
            namespace.apply(topic)
        except RefusedError as error:
            raise AssertionError(error) from error

    namespace.create()
    try:
        install(older)
        with pytest.raises(RefusedError, match=r'unknown field "spec\.topicName"'):
            namespace.apply(topic)
        install(CHART)
        eventually(takes_the_field, PATIENCE)
        release = namespace.get("secret", "sh.helm.release.v1.klamm.v2")["data"]["release"]
        print(f"the release takes {len(base64.b64decode(release))} bytes")
        assert len(base64.b64decode(release)) < SECRET_LIMIT * 3 / 4
    finally:
        run("helm", "uninstall", "klamm", "--namespace", name, "--ignore-not-found")
        kept = delete_crds(namespace.group)
        namespace.kubectl("delete", f"namespace/{name}", "--wait=false")
    # The CRDs, and two policies with their bindings.
    assert len(kept) == 8
