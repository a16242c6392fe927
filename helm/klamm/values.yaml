# The operator's image. Brokers run it too, unless spec.kafka.image names another.
image:
  repository: localhost/klamm
  tag: dev
  pullPolicy: IfNotPresent

# Such as [{name: registry}]. The brokers' pods name them too, unless their template has its own,
# so each must also be in the namespaces of the clusters.
imagePullSecrets: []

# The API group of the custom resources. With kafka.strimzi.io, Strimzi's manifests apply untouched,
# but Strimzi itself can then not be installed in the same Kubernetes cluster.
apiGroup: kafka.klamm.io

# The namespaces whose resources are managed; they must exist. Empty means all.
# With a list, the operator has rights in these, in its own for its Lease, and elsewhere only readNodes.
watchNamespaces: []

# Whether the operator may read Kubernetes nodes by name, which takes a ClusterRole.
# rack.topologyKey and nodeport listeners need it.
readNodes: true

crds:
  # Whether this release owns the CRDs. They stay after `helm uninstall`.
  install: true

# KafkaTopics and KafkaUsers have finalizers that only the operator removes. These keep a namespace from waiting for them.
finalizers:
  # With watchNamespaces: keep the right to remove them in a namespace that is being deleted.
  # It takes a ClusterRole, which is bound only in those namespaces.
  holdRights: true
  # Remove them all in `helm uninstall`, through a Job. No topic is deleted.
  removeOnUninstall: true

# One replica leads; the others stand by.
replicas: 1

# How often every resource is checked though nothing changed. Drift in a topic is reverted then.
resyncSeconds: 120

clusterDomain: cluster.local

# error, warn, info, debug or trace.
logLevel: info
# text or json.
logFormat: text

# These apply to the operator's pods, not to the brokers'.
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 256Mi
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
