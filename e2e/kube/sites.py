"""An operator and the quickstart's cluster, for one pytest process to use and to disturb."""

from contextlib import suppress

from harness.wait import wait_for
from kube.api import GROUP, PATIENCE, Namespace, RefusedError, manifest
from kube.cluster import Kafka
from kube.release import Release, install_crds


def finalizers(namespace: Namespace) -> set[str]:
    """Those on the kinds to which the operator gives one."""
    found = namespace.all("kafkatopics,kafkausers,rolebindings")
    return {finalizer for each in found for finalizer in each["metadata"].get("finalizers", [])}


class DemoSite:
    """What the demo leaves behind. Its operator watches every namespace, so no other site can run beside it."""

    def __init__(self) -> None:
        self.operator = Release(Namespace("klamm"))

    def quickstart(self) -> Kafka:
        return Kafka(Namespace("kafka"), "my-cluster")

    def open(self, namespace: Namespace) -> None:
        """Creates a namespace that the operator serves."""
        namespace.create()

    def close(self, namespace: Namespace) -> None:
        namespace.delete("namespace", namespace.name, "--wait=false", "--ignore-not-found")

    def remove(self) -> None:
        """The demo's objects belong to whoever started it."""


class OwnSite:
    """An operator that watches only the namespaces of this process, so that several processes share one Kubernetes."""

    def __init__(self, name: str, image_tag: str, group: str = GROUP) -> None:
        if group != GROUP:
            install_crds(group)
        self._home = Namespace(f"{name}-kafka", group)
        self._watched = [self._home.name]
        values = {"apiGroup": group, "crds.install": False, "image.tag": image_tag, "watchNamespaces": self._watched}
        self.operator = Release(Namespace(f"{name}-operator"), values)
        self._home.create()
        self.operator.namespace.create()
        self.operator.install()

    def quickstart(self) -> Kafka:
        if not self._home.find("kafka", "my-cluster"):
            self._home.apply(*manifest("quickstart.yaml"))
            self._home.settled("kafkatopic", "my-topic")
        return Kafka(self._home, "my-cluster")

    def open(self, namespace: Namespace) -> None:
        namespace.create()
        self._watched.append(namespace.name)
        self.operator.install()

    def close(self, namespace: Namespace) -> None:
        self._watched.remove(namespace.name)
        self._empty(namespace)
        # Helm cannot upgrade a release that lists a namespace which is gone.
        self.operator.install()
        namespace.delete("namespace", namespace.name, "--wait=false", "--ignore-not-found")

    def remove(self) -> None:
        self._empty(self._home)
        try:
            # With their cluster gone the operator removes its finalizers, which is quicker than the chart's hook.
            wait_for("the finalizers to go", lambda: not finalizers(self._home))
        finally:
            self.operator.helm("uninstall", "klamm", "--no-hooks")
            self._home.kubectl("delete", "namespace", self._home.name, self.operator.namespace.name, "--wait=false")

    @staticmethod
    def _empty(namespace: Namespace) -> None:
        """A test's clusters must not take the machine from the next test."""
        with suppress(RefusedError):
            namespace.kubectl("delete", f"{namespace.qualified('kafka')},statefulsets", "--all", "--wait=false")
            namespace.kubectl("delete", "pods", "--all", "--grace-period=1", "--wait=false")
        wait_for("the StatefulSets to go", lambda: not namespace.all("statefulsets"), PATIENCE)


Site = DemoSite | OwnSite
