"""A cluster as Flux and Argo CD judge it. Neither runs here: the tests apply their rules to the objects."""

from harness.wait import wait_for
from kube.api import PATIENCE, Namespace, Object, conditions, is_ready, manifest
from kube.cluster import Kafka
from kube.rolls import edit
from kube.sites import Site

TRACKING_LABELS = {"app.kubernetes.io/instance": "shop", "kustomize.toolkit.fluxcd.io/name": "shop"}
TRACKING_ANNOTATIONS = {"argocd.argoproj.io/tracking-id": "shop:kafka.klamm.io/Kafka:shop/my-cluster"}


def is_healthy_for_flux(resource: Object) -> bool:
    """What kstatus makes of a custom resource: whatever does not say otherwise is healthy."""
    generation = resource["metadata"]["generation"]
    is_behind = resource.get("status", {}).get("observedGeneration", generation) != generation
    return not is_behind and all(each["status"] == "True" for each in conditions(resource, "Ready"))


def test_cluster_is_not_healthy_early_and_its_volumes_belong_to_no_application(site: Site, name: str) -> None:
    resource, topic = manifest("quickstart.yaml")
    resource["metadata"] |= {"labels": TRACKING_LABELS, "annotations": TRACKING_ANNOTATIONS}
    resource["spec"]["kafka"] |= {"replicas": 1, "config": {"log.retention.ms": "soon"}}
    topic["spec"]["replicas"] = 1
    namespace = Namespace(name)
    kafka = Kafka(namespace, "my-cluster")

    def wait_for_health() -> Object:
        wait_for("Flux's verdict", lambda: is_healthy_for_flux(namespace.get("kafka", kafka.name)), PATIENCE)
        [pod] = kafka.pods().values()
        assert is_ready(pod)
        return pod

    # No operator serves the namespace yet, as in the moment after any `kubectl apply`.
    namespace.create()
    namespace.apply(resource, topic)
    try:
        assert not any(map(is_healthy_for_flux, namespace.all("kafka,kafkatopic")))
    finally:
        site.open(namespace)
    try:
        # It serves, and so has an id, though not as its spec asks.
        wait_for("the cluster's id", lambda: namespace.get("kafka", kafka.name)["status"].get("clusterId"), PATIENCE)
        assert not is_healthy_for_flux(namespace.get("kafka", kafka.name))
        edit(kafka, config={"log.retention.ms": None})
        first = wait_for_health()
        edit(kafka, config={"num.partitions": 2})
        assert wait_for_health()["metadata"]["uid"] != first["metadata"]["uid"]

        # Argo CD prunes what bears its marks and is neither in Git nor owned by something that is.
        [claim] = namespace.all("pvc")
        assert not claim["metadata"].get("ownerReferences")
        for each in namespace.all("pvc,pods,statefulsets,secrets,configmaps,services"):
            marks = each["metadata"].get("labels", {}).keys() | each["metadata"].get("annotations", {}).keys()
            assert not marks & (TRACKING_LABELS | TRACKING_ANNOTATIONS).keys(), each["metadata"]
    finally:
        site.close(namespace)
