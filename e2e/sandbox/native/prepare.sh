# What a real cluster gets from its installer, its registry and its storage provider.
# shellcheck shell=bash

# A volume is used once.
VOLUMES_PER_NODE=100

write_credentials() {
    local pki=$STATE/pki token
    local new_certificate=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30)
    token=$(openssl rand -hex 16)
    mkdir "$pki"
    {
        openssl genrsa -out "$pki/accounts.key" 2048
        "${new_certificate[@]}" -subj /CN=sandbox-ca -keyout "$pki/ca.key" -out "$pki/ca.crt"
        "${new_certificate[@]}" -subj /CN=kubernetes -CA "$pki/ca.crt" -CAkey "$pki/ca.key" \
            -addext basicConstraints=CA:FALSE \
            -addext "subjectAltName=IP:$CONTROL_IP,IP:10.96.0.1,DNS:kubernetes.default.svc" \
            -keyout "$pki/api.key" -out "$pki/api.crt"
    } 2>"$STATE/logs/openssl.log" || die "openssl failed; see $STATE/logs/openssl.log"
    echo "$token,admin,admin,system:masters" >"$pki/tokens.csv"
    cat >"$KUBECONFIG" <<YAML
apiVersion: v1
kind: Config
clusters: [{name: sandbox, cluster: {server: "https://$CONTROL_IP:6443", certificate-authority: "$pki/ca.crt"}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: sandbox, context: {cluster: sandbox, user: admin}}]
current-context: sandbox
YAML
    chmod 600 "$KUBECONFIG"
}

# One image is both the pods' pause container and a shell for tests: localhost/busybox:sandbox.
build_busybox_image() {
    local context=$STATE/busybox image=localhost/busybox:sandbox applet
    local buildah=(buildah --root "$STATE/buildah" --runroot "$STATE/buildah-run" --storage-driver vfs)
    mkdir -p "$context/bin"
    cp "$(command -v busybox)" "$context/bin/busybox"
    { ldd "$context/bin/busybox" || true; } | awk '{ for (i = 1; i <= NF; i++) if ($i ~ /^\//) print $i }' |
        xargs -r cp -L --parents -t "$context"
    for applet in $(busybox --list | grep -vx busybox); do
        ln -s busybox "$context/bin/$applet"
    done
    printf 'FROM scratch\nCOPY . /\nCMD ["/bin/sleep", "inf"]\n' >"$context/Dockerfile"
    "${buildah[@]}" build -q -t "$image" "$context" >/dev/null
    "${buildah[@]}" push -q "$image" "docker-archive:$STATE/busybox.tar:$image"
}

# Local volumes, made ahead of time for $1 nodes, stand in for a provisioner.
volume_manifests() {
    local n v
    cat <<YAML
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
YAML
    for ((n = 1; n <= $1; n++)); do
        for ((v = 1; v <= VOLUMES_PER_NODE; v++)); do
            mkdir -p "$STATE/volumes/node-$n-$v"
            cat <<YAML
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: node-$n-$v}
spec:
  capacity: {storage: 2Ti}
  accessModes: [ReadWriteOnce]
  storageClassName: standard
  local: {path: "$STATE/volumes/node-$n-$v"}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-$n]}]}]
YAML
        done
    done
}
