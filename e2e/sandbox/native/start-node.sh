# shellcheck shell=bash

# start_node N: starts that node in namespaces and cgroups of its own, and links it to the bridge `lan`.
start_node() {
    local n=$1 dir=$STATE/node-$1 parent pid
    mkdir -p "$dir"/{lib,log,cni,static}
    (
        join_node_cgroups "$n"
        exec unshare --net --mount --uts --ipc --cgroup --pid --fork --mount-proc "$SANDBOX_DIR/native/node" "$n"
    ) </dev/null >"$STATE/logs/node-$n.log" 2>&1 &
    parent=$!
    wait_for "the namespaces of node $n" pgrep -P "$parent" -f native/node
    pid=$(pgrep -P "$parent" -f native/node)
    echo "$pid" >"$dir/pid"
    leave_node_cgroup "$n" "$parent"
    ip link add "node$n" type veth peer name eth0 netns "$pid"
    ip link set "node$n" master lan up
    ip route add "10.244.$n.0/24" via "$(node_ip "$n")"
}
