# Each node gets a cgroup that its kubelet takes for the root of the hierarchy.
# The suites run under cgroup v1. ../cgroup-v2/run tries the other branches.
# shellcheck shell=bash

has_cgroup_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

# The directories below which the nodes' cgroups go, one for each hierarchy.
parent_cgroups() {
    if has_cgroup_v2; then
        # A v2 cgroup that holds processes, as the caller's does, cannot hand controllers to children.
        echo /sys/fs/cgroup
    else
        # Below the caller's, so that the caller's limits still bind the pods.
        awk -F: '$2 != "" { sub("name=", "", $2); print "/sys/fs/cgroup/" $2 $3 }' /proc/self/cgroup
    fi
}

# Lets the children of a v2 cgroup use all of its controllers.
delegate_controllers() {
    sed 's/[^ ]\+/+&/g' "$1/cgroup.controllers" >"$1/cgroup.subtree_control"
}

# In a container the root is an ordinary v2 cgroup, which hands down no controller while it holds processes.
vacate_root_cgroup() {
    local pid
    [[ -e /sys/fs/cgroup/cgroup.type ]] || return 0
    mkdir -p /sys/fs/cgroup/init
    # A process can end, or start another, while they are moved.
    for _ in 1 2 3; do
        for pid in $(</sys/fs/cgroup/cgroup.procs); do
            { echo "$pid" >/sys/fs/cgroup/init/cgroup.procs; } 2>/dev/null || true
        done
    done
}

# Moves the calling shell into the cgroups of node $1.
join_node_cgroups() {
    local parent group file
    while read -r parent; do
        group=$parent/$INSTANCE/node-$1
        mkdir -p "$group"
        if has_cgroup_v2; then
            vacate_root_cgroup
            delegate_controllers "$parent"
            delegate_controllers "$parent/$INSTANCE"
        elif [[ -e $group/cpuset.cpus ]]; then
            # A new v1 cpuset is empty, and takes no process until it is filled.
            for file in cpuset.cpus cpuset.mems; do
                cat "$parent/$file" >"$parent/$INSTANCE/$file"
                cat "$parent/$file" >"$group/$file"
            done
        fi
        # By default all pods together would weigh as much as one busy thread of the host.
        [[ ! -e $group/cpu.shares ]] || echo 16384 >"$parent/$INSTANCE/cpu.shares"
        [[ ! -e $group/cpu.weight ]] || echo 1600 >"$parent/$INSTANCE/cpu.weight"
        echo "$BASHPID" >"$group/cgroup.procs"
    done <"$STATE/cgroups"
}

# Inside a node's namespaces: mounts /sys anew, so that it shows the node's network and cgroups.
mount_node_cgroups() {
    local is_v2=false controller
    ! has_cgroup_v2 || is_v2=true
    umount -R /sys/fs/cgroup
    mount -t sysfs sysfs /sys
    if $is_v2; then
        mount -t cgroup2 cgroup2 /sys/fs/cgroup
        mkdir /sys/fs/cgroup/init
        echo $$ >/sys/fs/cgroup/init/cgroup.procs
        # The process that made the namespaces has to leave too; `start_node` moves it.
        wait_for "the node's cgroup to empty" delegate_controllers /sys/fs/cgroup
        return
    fi
    mount -t tmpfs tmpfs /sys/fs/cgroup
    while IFS=: read -r _ controller _; do
        [[ -n $controller ]] || continue
        mkdir "/sys/fs/cgroup/${controller#name=}"
        mount -t cgroup -o "${controller/name=/none,name=}" cgroup "/sys/fs/cgroup/${controller#name=}"
    done </proc/self/cgroup
}

# leave_node_cgroup NODE PID: takes a process that is outside the node out of the node's v2 cgroup.
leave_node_cgroup() {
    has_cgroup_v2 || return 0
    mkdir -p "/sys/fs/cgroup/$INSTANCE/parent-$1"
    echo "$2" >"/sys/fs/cgroup/$INSTANCE/parent-$1/cgroup.procs"
}

remove_cgroups() {
    local parent
    [[ -e $STATE/cgroups ]] || return 0
    while read -r parent; do
        [[ ! -d $parent/$INSTANCE ]] || find "$parent/$INSTANCE" -depth -type d -delete
    done <"$STATE/cgroups"
}
