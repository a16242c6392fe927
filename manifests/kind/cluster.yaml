# Three workers in three zones, so that each broker of quickstart.yaml has a node and a rack of its own.
#   kind create cluster --config manifests/kind/cluster.yaml
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
name: klamm
nodes:
  - role: control-plane
  - role: worker
    labels: {topology.kubernetes.io/zone: zone-1}
  - role: worker
    labels: {topology.kubernetes.io/zone: zone-2}
  - role: worker
    labels: {topology.kubernetes.io/zone: zone-3}
