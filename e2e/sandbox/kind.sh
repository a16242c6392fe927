# The kind backend, for machines with a Docker engine. UNTESTED: the project's own test machines
# have no such engine. Commands run on the host, from where the cluster's Services cannot be reached.
# shellcheck shell=bash

install_tools() {
    local program
    for program in docker kind kubectl helm; do
        command -v "$program" >/dev/null || die "install $program, or set KLAMM_SANDBOX_BACKEND=native on Linux"
    done
}

is_up() { [[ -e $KUBECONFIG ]] && kind get clusters 2>/dev/null | grep -qx "$INSTANCE"; }

start() {
    local n
    {
        echo "kind: Cluster"
        echo "apiVersion: kind.x-k8s.io/v1alpha4"
        echo "nodes:"
        echo "  - role: control-plane"
        for ((n = 1; n <= $1; n++)); do
            echo "  - {role: worker, labels: {topology.kubernetes.io/zone: zone-$n}}"
        done
    } >"$STATE/kind.yaml"
    kind create cluster --name "$INSTANCE" --config "$STATE/kind.yaml" --kubeconfig "$KUBECONFIG" --wait 5m
}

run() { "$@"; }

# A pod that stays, because `kubectl run --attach` can miss the first output of a short command.
kcat() {
    if ! kubectl -n default get pod kcat >/dev/null 2>&1; then
        kubectl -n default run kcat --image=edenhill/kcat:1.7.1 --command -- tail -f /dev/null >&2
    fi
    kubectl -n default wait --for=condition=Ready pod/kcat --timeout=5m >/dev/null
    kubectl -n default exec -i kcat -- kcat "$@"
}

on() {
    # kind numbers its workers from the second one on.
    local container=$INSTANCE-worker${1#1}
    shift
    docker exec -i "$container" "$@"
}

# The kubelet runs the API server for as long as its manifest is in place.
restart_api_server() {
    local node=$INSTANCE-control-plane
    docker exec "$node" mv /etc/kubernetes/manifests/kube-apiserver.yaml /etc/kubernetes/
    wait_for "the API server to stop" docker exec "$node" sh -c '! pidof kube-apiserver'
    sleep "$1"
    docker exec "$node" mv /etc/kubernetes/kube-apiserver.yaml /etc/kubernetes/manifests/
    wait_for "the API server" kubectl get --raw /readyz
}

load() { kind load image-archive "$1" --name "$INSTANCE"; }

stop() { kind delete cluster --name "$INSTANCE" --kubeconfig "$KUBECONFIG"; }
