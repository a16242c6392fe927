"""How each fault begins and ends. Any of them may do so while others last."""

import signal
from collections.abc import Callable

from faults.cluster import RemoteCluster, RemoteNode
from faults.schedule import Fault, Kind

Undo = Callable[[], None]


def inject(cluster: RemoteCluster, fault: Fault) -> Undo:
    node = cluster[fault.node]
    others = [each for each in cluster.brokers if each is not node]
    hosts = "{ " + ", ".join(each.host for each in others) + " }"
    match fault.kind:
        case Kind.KILL:
            return _end([node], signal.SIGKILL)
        case Kind.KILL_ALL:
            return _end(cluster.brokers, signal.SIGKILL)
        case Kind.TERMINATE:
            return _end([node], signal.SIGTERM)
        case Kind.PAUSE:
            node.pause()
            return node.resume
        case Kind.WIPE:
            node.replace_disk()
            return node.bring_up
        case Kind.FULL_DISK:
            node.machine.fill_disk()
            return node.machine.free_disk
        case Kind.ISOLATE:
            return _drop(node, fault, f"ip saddr {hosts}", f"ip daddr {hosts}")
        case Kind.CUT_LINK:
            other = cluster[fault.other].host
            return _drop(node, fault, f"ip saddr {other}", f"ip daddr {other}")
        case Kind.DEAFEN:
            return _drop(node, fault, f"ip saddr {hosts}")
        case Kind.MUTE:
            return _drop(node, fault, f"ip daddr {hosts}")
        case Kind.BLOCK_DIALLING:
            listeners = ", ".join(f"{each.port}, {each.controller_port}" for each in others)
            return _drop(node, fault, f"ip daddr {hosts} tcp dport {{ {listeners} }}")


def _end(nodes: list[RemoteNode], how: signal.Signals) -> Undo:
    for node in nodes:
        node.bring_down(how)
    statuses = {node.id: node.wait_for_exit() for node in nodes}
    # A node that is only just starting has no handler yet, and another fault may have killed it before.
    assert set(statuses.values()) <= {0, -signal.SIGTERM, -signal.SIGKILL}, f"nodes ended with {statuses}"

    def restart() -> None:
        for node in nodes:
            node.bring_up()

    return restart


def _drop(node: RemoteNode, fault: Fault, *matches: str) -> Undo:
    """Clients still reach the node, so a leader that has been replaced goes on getting their requests."""
    table, rules = f"inet {fault.kind.name.lower()}_fault", "".join(f"{match} drop; " for match in matches)
    chains = [f"chain {hook} {{ type filter hook {hook} priority 0; {rules}}}" for hook in ("input", "output")]
    node.machine.run("nft", "--file", "-", stdin="\n".join([f"table {table} {{", *chains, "}\n"]))
    return lambda: node.machine.run("nft", f"delete table {table}")
