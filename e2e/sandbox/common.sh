# What the parts of the sandbox share.
# shellcheck shell=bash disable=SC2034 # The scripts that source this file use its variables.

SANDBOX_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=e2e/tools/common.sh
source "$SANDBOX_DIR/../tools/common.sh"

STATE=${KLAMM_SANDBOX:-/var/tmp/klamm-sandbox}
[[ $STATE == /* ]] || die "KLAMM_SANDBOX must be an absolute path, not '$STATE'"
# Tells this instance's cgroups or containers from another's.
INSTANCE=klamm-$(cksum <<<"$STATE" | cut -d' ' -f1)
CONTROL_IP=10.77.0.1
export KUBECONFIG=$STATE/kubeconfig KUBECACHEDIR=$STATE/cache PATH=$tools/kubernetes/bin:$PATH:/usr/sbin

node_ip() { echo "10.77.0.$((10 + $1))"; }

# spawn LOG CMD...
spawn() {
    local log=$1
    shift
    "$@" </dev/null >"$STATE/logs/$log.log" 2>&1 &
}

# wait_for WHAT CMD...
wait_for() {
    local what=$1 deadline=$((SECONDS + 240))
    shift
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || die "timed out waiting for $what; see $STATE/logs"
        sleep 0.5
    done
}
