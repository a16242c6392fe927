# Runs inside the sandbox, whose process ids the file holds.
# shellcheck shell=bash

start_api_server() {
    local pki=$STATE/pki
    # In a session of its own, so that it outlives whoever restarts it.
    spawn apiserver setsid kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$CONTROL_IP" \
        --service-cluster-ip-range=10.96.0.0/16 --tls-cert-file="$pki/api.crt" --tls-private-key-file="$pki/api.key" \
        --token-auth-file="$pki/tokens.csv" --authorization-mode=RBAC --kubelet-preferred-address-types=InternalIP \
        --service-account-issuer=https://kubernetes.default.svc --service-account-key-file="$pki/accounts.key" \
        --service-account-signing-key-file="$pki/accounts.key" \
        --enable-admission-plugins=OwnerReferencesPermissionEnforcement \
        --audit-policy-file="$STATE/audit-policy.yaml" --audit-log-path="$STATE/logs/audit.log"
    echo $! >"$STATE/apiserver.pid"
    wait_for "the API server" kubectl get --raw /readyz
}

kill_api_server() {
    local pid
    pid=$(cat "$STATE/apiserver.pid")
    kill -KILL "$pid"
    wait_for "the API server to stop" test ! -e "/proc/$pid"
    mv "$STATE/logs/apiserver.log" "$STATE/logs/apiserver-killed.log"
}
