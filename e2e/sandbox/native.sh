# The native backend: real etcd, API server, scheduler, kubelets, containerd, kube-proxy and CoreDNS
# as processes of this Linux machine, with no Docker and no image registry. They live in namespaces
# that have no link to the host's network, so no packet can leave; `run` joins those namespaces.
# To cut node 2 off: sandbox run ip link set node2 down
# shellcheck shell=bash

# shellcheck source=e2e/sandbox/native/api-server.sh
source "$SANDBOX_DIR/native/api-server.sh"
# shellcheck source=e2e/sandbox/native/cgroups.sh
source "$SANDBOX_DIR/native/cgroups.sh"
# shellcheck source=e2e/sandbox/native/machine.sh
source "$SANDBOX_DIR/native/machine.sh"
# shellcheck source=e2e/sandbox/native/prepare.sh
source "$SANDBOX_DIR/native/prepare.sh"

[[ $(uname) == Linux ]] || die "on this system the sandbox needs kind and a running Docker engine"
((EUID == 0)) || die "without kind and Docker this needs root; $HOW_TO_BE_ROOT"

install_tools() {
    "$SANDBOX_DIR/../tools/install-kubernetes"
    "$SANDBOX_DIR/../tools/install-kcat"
    check_machine
}

# The host's pid of the sandbox's first process; fails when it is down.
init_pid() {
    local pid
    pid=$(cat "$STATE/unshare.pid" 2>/dev/null) &&
        grep -qs native/control-plane "/proc/$pid/cmdline" &&
        pgrep -P "$pid"
}

is_inside() { [[ ${KLAMM_SANDBOX_ENTERED:-} == "$STATE" ]]; }
is_up() { is_inside || init_pid >/dev/null; }

has_started_or_ended() { [[ -e $STATE/started || ! -e /proc/$1 ]]; }

start() {
    local nodes=$1 n
    mkdir "$STATE/logs"
    parent_cgroups >"$STATE/cgroups"
    write_credentials
    build_busybox_image
    spawn control setsid unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc \
        "$SANDBOX_DIR/native/control-plane" "$nodes"
    echo $! >"$STATE/unshare.pid"
    wait_for "the control plane" has_started_or_ended $!
    [[ -e $STATE/started ]] || die "the control plane has ended: $(tail -n 3 "$STATE/logs/control.log")"
    for ((n = 1; n <= nodes; n++)); do
        wait_for "node $n" run kubectl wait --for=condition=Ready "node/node-$n" --timeout=30s
    done
    wait_for "the default service account" run kubectl get serviceaccount default
    volume_manifests "$nodes" | run kubectl create -f - >/dev/null
}

run() {
    local pid
    if is_inside; then
        command "$@"
    else
        pid=$(init_pid) || return
        KLAMM_SANDBOX_ENTERED=$STATE nsenter -t "$pid" --net --mount --pid --wdns="$PWD" "$@"
    fi
}

kcat() { run kcat "$@"; }

on() {
    local node=$1
    shift
    [[ -e $STATE/node-$node/pid ]] || die "there is no node '$node'"
    run nsenter -t "$(cat "$STATE/node-$node/pid")" --net --mount --pid --uts --wdns="$PWD" "$@"
}

restart_api_server() {
    if is_inside; then
        kill_api_server
        sleep "$1"
        start_api_server
    else
        run "$SANDBOX_DIR/sandbox" restart-api "$1"
    fi
}

load() {
    local dir
    [[ -f $1 ]] || die "there is no image archive at $1"
    for dir in "$STATE"/node-*; do
        on "${dir##*-}" ctr -n k8s.io images import - <"$1" >/dev/null
    done
}

stop() {
    local pid
    ! is_inside || die "the sandbox cannot be stopped from a shell inside it"
    if pid=$(init_pid); then
        kill -KILL "$pid"
        wait_for "the sandbox to stop" test ! -e "/proc/$pid"
    fi
    remove_cgroups
}
