# What the native backend needs of its machine. Each lack would otherwise show as a timeout, minutes later.
# shellcheck shell=bash

check_machine() {
    local controller
    unshare --net --mount --pid --fork --mount-proc true 2>/dev/null ||
        die "root may not make namespaces here. In a container, run it with --privileged"
    [[ $(nsenter --help) == *--wdns* ]] || die "install util-linux 2.38 or later, whose nsenter has --wdns"
    if [[ ! -e /proc/sys/net/bridge/bridge-nf-call-iptables ]]; then
        modprobe br_netfilter 2>/dev/null || die "Services need a kernel module: on the host, run modprobe br_netfilter"
    fi
    [[ $(stat --file-system --format=%T "$(dirname "$STATE")") != overlayfs ]] ||
        die "containerd cannot keep images on overlayfs: set KLAMM_SANDBOX to a new directory on another file system"
    has_cgroup_v2 || return 0
    for controller in cpu cpuset memory pids; do
        grep -qw $controller /sys/fs/cgroup/cgroup.controllers ||
            die "the kubelet needs the cgroup controller $controller, which /sys/fs/cgroup/cgroup.controllers lacks"
    done
}
