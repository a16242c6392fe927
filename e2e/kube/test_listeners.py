"""The listeners that are not `internal`, used from outside the pods, and the NetworkPolicy."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import pytest

from harness.wait import eventually
from kube.api import PATIENCE, Namespace, Object, conditions, name_of
from kube.cluster import Kafka
from kube.outside import POD_NAME, Broker, brokers_at, listener_status, minimal_definition, set_statuses
from kube.pools import pool, start
from kube.release import Release
from kube.rolls import edit

IDS = (0, 1, 2)
PLAIN = {"name": "plain", "port": 9092, "type": "internal", "tls": False}
NODEPORT = {"name": "external", "port": 9094, "type": "nodeport", "tls": True}
CLUSTER_IP = {"name": "own", "port": 9095, "type": "cluster-ip", "tls": True}
USUAL = [PLAIN, NODEPORT, CLUSTER_IP]


def hosts(domain: str) -> Object:
    return {"bootstrap": {"host": f"any.{domain}"}, "hostTemplate": f"broker-{{nodeId}}.{domain}"}


BALANCED = {
    "name": "balanced",
    "port": 9096,
    "type": "loadbalancer",
    "tls": True,
    "configuration": {
        "allocateLoadBalancerNodePorts": False,
        "perBrokerAnnotationsTemplate": {"example.com/pod": "{nodePodName}"},
    },
}
INGRESS = {"name": "ingress", "port": 9097, "type": "ingress", "tls": True, "configuration": hosts("ingress.test")}
ROUTE = {"name": "route", "port": 9098, "type": "route", "tls": True}
GATEWAY = {
    "name": "gateway",
    "port": 9099,
    "type": "tlsroute",
    "tls": True,
    "configuration": hosts("gateway.test") | {"parentRefs": [{"name": "edge"}], "advertisedPortTemplate": 8443},
}


@pytest.fixture(scope="module")
def cluster(module_namespace: Namespace) -> Kafka:
    return start(module_namespace, pool("main", 3, "broker", "controller"), listeners=USUAL)


@pytest.fixture
def route_apis(module_namespace: Namespace) -> Iterator[list[Object]]:
    """For the test to install. They are removed afterwards."""
    apis = [
        minimal_definition("route.openshift.io", "Route"),
        minimal_definition("gateway.networking.k8s.io", "TLSRoute"),
    ]
    yield apis
    module_namespace.kubectl("delete", "crd", *map(name_of, apis), "--ignore-not-found")


def load_through(kafka: Kafka, listener: str, topic: str, directory: Path) -> AbstractContextManager[Object]:
    """The client knows only what the status says, and verifies every host's name."""
    status, authority = listener_status(kafka, listener), directory / "ca.crt"
    authority.write_text("".join(status["certificates"]))
    return kafka.under_load(topic, "-brokers", status["bootstrapServers"], "-tls-ca", str(authority))


def advertised(kafka: Kafka, listener: str) -> dict[int, Broker]:
    status = listener_status(kafka, listener)
    return brokers_at(status["bootstrapServers"].split(",")[0], trust=status["certificates"][0])


def why_not_ready(kafka: Kafka, reason: str) -> str:
    return str(
        conditions(kafka.namespace.settled("kafka", kafka.name, ready=False, reason=reason), "Ready")[0]["message"]
    )


def test_nodeport_serves_through_a_restart(cluster: Kafka, name: str, tmp_path: Path) -> None:
    namespace = cluster.namespace
    machines = [namespace.get("pod", f"scaled-main-{node}")["status"]["hostIP"] for node in IDS]
    ports = [namespace.get("service", f"scaled-main-{node}")["spec"]["ports"][0]["nodePort"] for node in IDS]
    assert advertised(cluster, "external") == {node: Broker(machines[node], ports[node]) for node in IDS}

    status = listener_status(cluster, "external")
    shared = namespace.get("service", "scaled-kafka-external-bootstrap")["spec"]["ports"][0]["nodePort"]
    assert status["addresses"] == [{"host": machine, "port": shared} for machine in dict.fromkeys(machines)]
    for node in IDS:
        for machine in machines:
            assert brokers_at(f"{machines[node]}:{ports[node]}", trust=status["certificates"][0], server_name=machine)

    with load_through(cluster, "external", name, tmp_path):
        old = namespace.get("pod", "scaled-main-1")
        namespace.kubectl("annotate", "pod", name_of(old), "klamm.io/manual-rolling-update=true")
        cluster.wait_for_replacement(old)


def test_cluster_ip_serves_while_one_broker_gets_a_new_address(cluster: Kafka, name: str, tmp_path: Path) -> None:
    namespace, before = cluster.namespace, cluster.lives()
    expected = {node: Broker(f"scaled-main-own-{node}.{namespace.name}.svc", 9095) for node in IDS}
    assert (
        listener_status(cluster, "own")["bootstrapServers"] == f"scaled-kafka-own-bootstrap.{namespace.name}.svc:9095"
    )
    assert advertised(cluster, "own") == expected

    address = namespace.get("service", "scaled-main-own-2")["spec"]["clusterIP"]
    with load_through(cluster, "own", name, tmp_path):
        old = namespace.get("pod", "scaled-main-2")
        moved = CLUSTER_IP | {"configuration": {"brokers": [{"broker": 2, "advertisedHost": address}]}}
        edit(cluster, listeners=[PLAIN, NODEPORT, moved])
        cluster.wait_for_replacement(old)
        assert advertised(cluster, "own") == expected | {2: Broker(address, 9095)}
    assert [pod for pod, life in cluster.lives().items() if life != before[pod]] == ["scaled-main-2"]


def test_network_policy_admits_the_peers_and_the_operator(cluster: Kafka, name: str, operator: Release) -> None:
    namespace, before = cluster.namespace, cluster.lives()
    listeners = cluster.settled()["spec"]["kafka"]["listeners"]
    peers = [{"podSelector": {"matchLabels": {"app": "shop"}}}, {"ipBlock": {"cidr": "10.77.0.0/24"}}]
    with cluster.under_load(name):
        edit(cluster, listeners=[PLAIN | {"networkPolicyPeers": peers}, *listeners[1:]])
        cluster.settled()
    assert cluster.lives() == before

    def admitted() -> dict[int, list[Object] | None]:
        rules = namespace.get("networkpolicy", "scaled-network-policy-kafka")["spec"]["ingress"]
        return {port["port"]: rule.get("from") for rule in rules for port in rule["ports"]}

    def selected(peer: Object) -> set[str]:
        def selector(field: str) -> str:
            return ",".join(map("=".join, peer[field]["matchLabels"].items()))

        spaces = namespace.all("namespaces", selector("namespaceSelector")) if "namespaceSelector" in peer else None
        names = map(name_of, spaces) if spaces is not None else [namespace.name]
        return {name_of(pod) for space in names for pod in Namespace(space).all("pods", selector("podSelector"))}

    rules = admitted()
    assert rules == {9090: rules[9091], 9091: rules[9091], 9092: peers, 9094: None, 9095: None, 9404: None}
    nodes, operators = map(selected, rules[9091] or [])
    assert nodes == set(before)
    assert name_of(operator.leader()) in operators

    opened = '[{"op": "add", "path": "/spec/ingress/-", "value": {"ports": [{"port": 9092}]}}]'
    namespace.kubectl("patch", "networkpolicy", "scaled-network-policy-kafka", "--type=json", "-p", opened)
    eventually(lambda: assert_equal(admitted(), rules), PATIENCE)


def assert_equal(found: object, expected: object) -> None:
    assert found == expected


def test_a_field_of_another_type_is_refused(cluster: Kafka) -> None:
    listeners = cluster.settled()["spec"]["kafka"]["listeners"]
    edit(cluster, listeners=[PLAIN | {"configuration": {"bootstrap": {"nodePort": 30000}}}, *listeners[1:]])
    assert "bootstrap.nodePort is not for type internal" in why_not_ready(cluster, "InvalidSpec")
    edit(cluster, listeners=listeners)
    cluster.settled()


def play_the_controllers(namespace: Namespace) -> None:
    """A load balancer gets its Service's own address, so that it carries traffic. Routes only get their status."""

    def status(each: Object) -> Object:
        match each["kind"]:
            case "Service":
                return {"loadBalancer": {"ingress": [{"ip": each["spec"]["clusterIP"], "ipMode": "Proxy"}]}}
            case "Ingress":
                return {"loadBalancer": {"ingress": [{"hostname": "edge.test"}]}}
            case "Route":
                admitted = [{"type": "Admitted", "status": "True"}]
                return {"ingress": [{"host": f"{name_of(each)}.route.test", "conditions": admitted}]}
            case _:
                accepted = [{"type": "Accepted", "status": "True"}]
                return {"parents": [{"parentRef": {"name": "edge"}, "conditions": accepted}]}

    waiting = namespace.all("services", "klamm.io/listener=balanced") + namespace.all("ingresses,routes,tlsroutes")
    set_statuses(namespace, ((each, status(each)) for each in waiting))


def routing_table(namespace: Namespace, kind: str) -> dict[str, tuple[str, int]]:
    """The Service and the port to which a router would pass each host's connections."""
    table = {}
    for each in namespace.all(kind):
        spec = each["spec"]
        if kind == "ingresses":
            [rule] = spec["rules"]
            backend = rule["http"]["paths"][0]["backend"]["service"]
            assert each["metadata"]["annotations"]["nginx.ingress.kubernetes.io/ssl-passthrough"] == "true"
            table[rule["host"]] = backend["name"], backend["port"]["number"]
        elif kind == "routes":
            assert spec["tls"] == {"termination": "passthrough"}
            table[each["status"]["ingress"][0]["host"]] = spec["to"]["name"], spec["port"]["targetPort"]
        else:
            [backend] = spec["rules"][0]["backendRefs"]
            assert spec["parentRefs"] == [{"name": "edge"}]
            table[spec["hostnames"][0]] = backend["name"], backend["port"]
    return table


def check_routes(kafka: Kafka, listener: str, kind: str, bootstrap: str, expected: dict[int, Broker]) -> None:
    namespace, status = kafka.namespace, listener_status(kafka, listener)
    assert status["bootstrapServers"] == f"{bootstrap}:443"
    table = routing_table(namespace, kind)
    pods = {bootstrap: None} | {broker.host: f"scaled-main-{node}" for node, broker in expected.items()}
    assert table.keys() == pods.keys()
    for host, (backend, port) in table.items():
        service = namespace.get("service", backend)["spec"]
        assert service["selector"].get(POD_NAME) == pods[host]
        address = f"{service['clusterIP']}:{port}"
        assert brokers_at(address, trust=status["certificates"][0], server_name=host) == expected


def test_listeners_behind_controllers_come_and_go(
    cluster: Kafka, name: str, route_apis: list[Object], tmp_path: Path
) -> None:
    namespace, before = cluster.namespace, cluster.lives()
    usual = cluster.settled()["spec"]["kafka"]["listeners"]
    services = set(map(name_of, namespace.all("services")))
    with cluster.under_load(name):
        for listener, api in ((ROUTE, "Route in route.openshift.io/v1"), (GATEWAY, "TLSRoute in gateway.networking")):
            edit(cluster, listeners=[*usual, listener])
            assert f"this Kubernetes has no {api}" in why_not_ready(cluster, "NotSupported")
        edit(cluster, listeners=[*usual, BALANCED, ROUTE])
        namespace.apply(*route_apis)
        assert "has no load balancer yet" in why_not_ready(cluster, "AddressPending")
        assert cluster.lives() == before, "no broker restarts for a listener that has no addresses"

        edit(cluster, listeners=[*usual, BALANCED, ROUTE, INGRESS, GATEWAY])
        eventually(lambda: assert_equal(len(namespace.all("tlsroutes")), 4), PATIENCE)
        play_the_controllers(namespace)
        cluster.settled()

        balancers = [namespace.get("service", f"scaled-main-balanced-{node}") for node in IDS]
        assert advertised(cluster, "balanced") == {
            node: Broker(balancers[node]["spec"]["clusterIP"], 9096) for node in IDS
        }
        assert balancers[1]["metadata"]["annotations"]["example.com/pod"] == "scaled-main-1"
        with load_through(cluster, "balanced", f"{name}-balanced", tmp_path):
            behind = {node: Broker(f"broker-{node}.ingress.test", 443) for node in IDS}
            check_routes(cluster, "ingress", "ingresses", "any.ingress.test", behind)
            behind = {node: Broker(f"scaled-main-route-{node}.route.test", 443) for node in IDS}
            check_routes(cluster, "route", "routes", "scaled-kafka-route-bootstrap.route.test", behind)
            behind = {node: Broker(f"broker-{node}.gateway.test", 8443) for node in IDS}
            check_routes(cluster, "gateway", "tlsroutes", "any.gateway.test", behind)

        edit(cluster, listeners=usual)
        assert [each["name"] for each in cluster.settled()["status"]["listeners"]] == ["plain", "external", "own"]
    assert set(map(name_of, namespace.all("services"))) == services
    assert namespace.all("ingresses,routes,tlsroutes") == []
