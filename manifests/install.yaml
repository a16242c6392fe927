# Generated from helm/klamm by `make generate`. Do not edit.
# Deleting these objects deletes the CRDs, and with them every Kafka cluster.
apiVersion: v1
kind: Namespace
metadata:
  name: klamm
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: klamm-operator
  namespace: "klamm"
  labels:
    app.kubernetes.io/name: klamm-operator
    app.kubernetes.io/instance: "klamm"
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: kafkanodepools.kafka.klamm.io
spec:
  group: kafka.klamm.io
  names:
    categories:
    - klamm
    kind: KafkaNodePool
    plural: kafkanodepools
    shortNames:
    - knp
    singular: kafkanodepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: Desired replicas
      type: integer
    - jsonPath: .status.roles
      name: Roles
      type: string
    - jsonPath: .status.nodeIds
      name: NodeIds
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A set of like nodes in the Kafka that its cluster label names.
        properties:
          spec:
            description: The nodes that are wanted.
            properties:
              jvmOptions:
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              replicas:
                description: The number of nodes. Those with the highest ids go first, once they have given up their replicas and votes.
                format: int32
                maximum: 500
                minimum: 0
                type: integer
              resources:
                description: The CPU and memory of each node. The default is the Kafka's `spec.kafka.resources`.
                properties:
                  limits:
                    additionalProperties:
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: The most that the node may use.
                    type: object
                  requests:
                    additionalProperties:
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: What the scheduler sets aside for the node.
                    type: object
                type: object
              roles:
                description: A broker holds partitions; a controller votes in the metadata quorum. A node can be both.
                items:
                  enum:
                  - broker
                  - controller
                  type: string
                maxItems: 2
                minItems: 1
                type: array
              storage:
                description: The storage of each node.
                properties:
                  class:
                    description: The StorageClass of a `persistent-claim`. The default is the Kubernetes cluster's.
                    type: string
                  deleteClaim:
                    description: Whether a `persistent-claim` is deleted with the Kafka, and with a node that is removed. The default is false.
                    type: boolean
                  id:
                    description: Names a volume within `jbod` storage.
                    format: int32
                    minimum: 0
                    type: integer
                  kraftMetadata:
                    description: Marks the one volume that also holds the metadata log. The default is the volume with the lowest id.
                    enum:
                    - shared
                    type: string
                  overrides:
                    description: Accepted with a warning; has no effect.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  selector:
                    additionalProperties:
                      type: string
                    description: Labels that the PersistentVolume behind a `persistent-claim` must have.
                    type: object
                  size:
                    description: The size of a `persistent-claim`, such as 100Gi. It can grow, if the StorageClass allows that.
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  sizeLimit:
                    description: The most that an `ephemeral` volume may hold.
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  type:
                    description: '`ephemeral` is lost with its pod, `persistent-claim` outlives it, and `jbod` is a list of such volumes.'
                    enum:
                    - ephemeral
                    - persistent-claim
                    - jbod
                    type: string
                  volumeAttributesClass:
                    description: Accepted with a warning; has no effect.
                    type: string
                  volumes:
                    description: The volumes of `jbod` storage.
                    items:
                      properties:
                        class:
                          description: The StorageClass of a `persistent-claim`. The default is the Kubernetes cluster's.
                          type: string
                        deleteClaim:
                          description: Whether a `persistent-claim` is deleted with the Kafka, and with a node that is removed. The default is false.
                          type: boolean
                        id:
                          description: Names a volume within `jbod` storage.
                          format: int32
                          minimum: 0
                          type: integer
                        kraftMetadata:
                          description: Marks the one volume that also holds the metadata log. The default is the volume with the lowest id.
                          enum:
                          - shared
                          type: string
                        overrides:
                          description: Accepted with a warning; has no effect.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        selector:
                          additionalProperties:
                            type: string
                          description: Labels that the PersistentVolume behind a `persistent-claim` must have.
                          type: object
                        size:
                          description: The size of a `persistent-claim`, such as 100Gi. It can grow, if the StorageClass allows that.
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        sizeLimit:
                          description: The most that an `ephemeral` volume may hold.
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        type:
                          description: '`ephemeral` is lost with its pod, `persistent-claim` outlives it, and `jbod` is a list of such volumes.'
                          enum:
                          - ephemeral
                          - persistent-claim
                          - jbod
                          type: string
                        volumeAttributesClass:
                          description: Accepted with a warning; has no effect.
                          type: string
                      required:
                      - type
                      type: object
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: a jbod volume is ephemeral or persistent-claim
                      rule: self.all(v, v.type != 'jbod')
                    - message: a persistent-claim needs a size
                      rule: self.all(v, v.type != 'persistent-claim' || has(v.size))
                    - message: each volume needs an id of its own
                      rule: self.all(a, has(a.id) && self.exists_one(b, has(b.id) && a.id == b.id))
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: a persistent-claim needs a size
                  rule: self.type != 'persistent-claim' || has(self.size)
                - message: jbod needs volumes, and no other type takes them
                  rule: (self.type == 'jbod') == has(self.volumes)
              template:
                description: What to add to the pool's pods and objects. Each part takes the place of that part of the Kafka's template.
                properties:
                  bootstrapService:
                    description: 'In a Kafka: the bootstrap Service''s metadata, ipFamilyPolicy and ipFamilies.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  brokersService:
                    description: 'In a Kafka: the headless Service''s metadata, ipFamilyPolicy and ipFamilies.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  clusterCaCert:
                    description: 'In a Kafka: the metadata of the Secret with the cluster CA''s certificate.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  clusterRoleBinding:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  externalBootstrapIngress:
                    description: 'In a Kafka: the bootstrap Ingresses'' metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  externalBootstrapRoute:
                    description: 'In a Kafka: the bootstrap Routes'' metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  externalBootstrapService:
                    description: 'In a Kafka: the metadata of the listeners'' own bootstrap Services.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  externalBootstrapTLSRoute:
                    description: 'In a Kafka: the bootstrap TLSRoutes'' metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  initContainer:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  jmxSecret:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  kafkaContainer:
                    description: The container's env, securityContext and volumeMounts.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  perBrokerTLSRoute:
                    description: The metadata of each broker's TLSRoutes.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  perPodIngress:
                    description: The metadata of each broker's Ingresses.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  perPodRoute:
                    description: The metadata of each broker's Routes.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  perPodService:
                    description: The metadata of each broker's Services.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  persistentVolumeClaim:
                    description: The claims' metadata.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  pod:
                    description: The pods' metadata, affinity, tolerations, topologySpreadConstraints, nodeSelector, priorityClassName, schedulerName, securityContext, hostUsers, imagePullSecrets, terminationGracePeriodSeconds, hostAliases, dnsPolicy, dnsConfig, enableServiceLinks and volumes.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  podDisruptionBudget:
                    description: 'In a Kafka: the budget''s metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  podSet:
                    description: The StatefulSets' metadata.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceAccount:
                    description: 'In a Kafka: the ServiceAccount''s metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulset:
                    description: The older name of podSet.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
            required:
            - replicas
            - roles
            - storage
            type: object
          status:
            default:
              observedGeneration: -1
            description: The pool as the operator last saw it.
            properties:
              clusterId:
                description: The id that the metadata quorum gave the cluster.
                type: string
              conditions:
                description: Whether the pool's cluster is ready, and why not.
                items:
                  description: One fact about the resource. There can be several of type Warning.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: Ready, NotReady, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              labelSelector:
                description: Selects the pool's pods.
                type: string
              nodeIds:
                description: The ids of the pool's nodes.
                items:
                  format: int32
                  type: integer
                type: array
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              replicas:
                description: The number of those nodes.
                format: int32
                type: integer
              roles:
                description: The roles that those nodes have.
                items:
                  enum:
                  - broker
                  - controller
                  type: string
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.labelSelector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: Desired replicas
      type: integer
    - jsonPath: .status.roles
      name: Roles
      type: string
    - jsonPath: .status.nodeIds
      name: NodeIds
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A set of like nodes in the Kafka that its cluster label names.
        properties:
          spec:
            description: The nodes that are wanted.
            properties:
              jvmOptions:
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              replicas:
                description: The number of nodes. Those with the highest ids go first, once they have given up their replicas and votes.
                format: int32
                maximum: 500
                minimum: 0
                type: integer
              resources:
                description: The CPU and memory of each node. The default is the Kafka's `spec.kafka.resources`.
                properties:
                  limits:
                    additionalProperties:
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: The most that the node may use.
                    type: object
                  requests:
                    additionalProperties:
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: What the scheduler sets aside for the node.
                    type: object
                type: object
              roles:
                description: A broker holds partitions; a controller votes in the metadata quorum. A node can be both.
                items:
                  enum:
                  - broker
                  - controller
                  type: string
                maxItems: 2
                minItems: 1
                type: array
              storage:
                description: The storage of each node.
                properties:
                  class:
                    description: The StorageClass of a `persistent-claim`. The default is the Kubernetes cluster's.
                    type: string
                  deleteClaim:
                    description: Whether a `persistent-claim` is deleted with the Kafka, and with a node that is removed. The default is false.
                    type: boolean
                  id:
                    description: Names a volume within `jbod` storage.
                    format: int32
                    minimum: 0
                    type: integer
                  kraftMetadata:
                    description: Marks the one volume that also holds the metadata log. The default is the volume with the lowest id.
                    enum:
                    - shared
                    type: string
                  overrides:
                    description: Accepted with a warning; has no effect.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  selector:
                    additionalProperties:
                      type: string
                    description: Labels that the PersistentVolume behind a `persistent-claim` must have.
                    type: object
                  size:
                    description: The size of a `persistent-claim`, such as 100Gi. It can grow, if the StorageClass allows that.
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  sizeLimit:
                    description: The most that an `ephemeral` volume may hold.
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  type:
                    description: '`ephemeral` is lost with its pod, `persistent-claim` outlives it, and `jbod` is a list of such volumes.'
                    enum:
                    - ephemeral
                    - persistent-claim
                    - jbod
                    type: string
                  volumeAttributesClass:
                    description: Accepted with a warning; has no effect.
                    type: string
                  volumes:
                    description: The volumes of `jbod` storage.
                    items:
                      properties:
                        class:
                          description: The StorageClass of a `persistent-claim`. The default is the Kubernetes cluster's.
                          type: string
                        deleteClaim:
                          description: Whether a `persistent-claim` is deleted with the Kafka, and with a node that is removed. The default is false.
                          type: boolean
                        id:
                          description: Names a volume within `jbod` storage.
                          format: int32
                          minimum: 0
                          type: integer
                        kraftMetadata:
                          description: Marks the one volume that also holds the metadata log. The default is the volume with the lowest id.
                          enum:
                          - shared
                          type: string
                        overrides:
                          description: Accepted with a warning; has no effect.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        selector:
                          additionalProperties:
                            type: string
                          description: Labels that the PersistentVolume behind a `persistent-claim` must have.
                          type: object
                        size:
                          description: The size of a `persistent-claim`, such as 100Gi. It can grow, if the StorageClass allows that.
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        sizeLimit:
                          description: The most that an `ephemeral` volume may hold.
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        type:
                          description: '`ephemeral` is lost with its pod, `persistent-claim` outlives it, and `jbod` is a list of such volumes.'
                          enum:
                          - ephemeral
                          - persistent-claim
                          - jbod
                          type: string
                        volumeAttributesClass:
                          description: Accepted with a warning; has no effect.
                          type: string
                      required:
                      - type
                      type: object
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: a jbod volume is ephemeral or persistent-claim
                      rule: self.all(v, v.type != 'jbod')
                    - message: a persistent-claim needs a size
                      rule: self.all(v, v.type != 'persistent-claim' || has(v.size))
                    - message: each volume needs an id of its own
                      rule: self.all(a, has(a.id) && self.exists_one(b, has(b.id) && a.id == b.id))
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: a persistent-claim needs a size
                  rule: self.type != 'persistent-claim' || has(self.size)
                - message: jbod needs volumes, and no other type takes them
                  rule: (self.type == 'jbod') == has(self.volumes)
              template:
                description: What to add to the pool's pods and objects. Each part takes the place of that part of the Kafka's template.
                properties:
                  bootstrapService:
                    description: 'In a Kafka: the bootstrap Service''s metadata, ipFamilyPolicy and ipFamilies.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  brokersService:
                    description: 'In a Kafka: the headless Service''s metadata, ipFamilyPolicy and ipFamilies.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  clusterCaCert:
                    description: 'In a Kafka: the metadata of the Secret with the cluster CA''s certificate.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  clusterRoleBinding:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  externalBootstrapIngress:
                    description: 'In a Kafka: the bootstrap Ingresses'' metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  externalBootstrapRoute:
                    description: 'In a Kafka: the bootstrap Routes'' metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  externalBootstrapService:
                    description: 'In a Kafka: the metadata of the listeners'' own bootstrap Services.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  externalBootstrapTLSRoute:
                    description: 'In a Kafka: the bootstrap TLSRoutes'' metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  initContainer:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  jmxSecret:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  kafkaContainer:
                    description: The container's env, securityContext and volumeMounts.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  perBrokerTLSRoute:
                    description: The metadata of each broker's TLSRoutes.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  perPodIngress:
                    description: The metadata of each broker's Ingresses.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  perPodRoute:
                    description: The metadata of each broker's Routes.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  perPodService:
                    description: The metadata of each broker's Services.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  persistentVolumeClaim:
                    description: The claims' metadata.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  pod:
                    description: The pods' metadata, affinity, tolerations, topologySpreadConstraints, nodeSelector, priorityClassName, schedulerName, securityContext, hostUsers, imagePullSecrets, terminationGracePeriodSeconds, hostAliases, dnsPolicy, dnsConfig, enableServiceLinks and volumes.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  podDisruptionBudget:
                    description: 'In a Kafka: the budget''s metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  podSet:
                    description: The StatefulSets' metadata.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceAccount:
                    description: 'In a Kafka: the ServiceAccount''s metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulset:
                    description: The older name of podSet.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
            required:
            - replicas
            - roles
            - storage
            type: object
          status:
            default:
              observedGeneration: -1
            description: The pool as the operator last saw it.
            properties:
              clusterId:
                description: The id that the metadata quorum gave the cluster.
                type: string
              conditions:
                description: Whether the pool's cluster is ready, and why not.
                items:
                  description: One fact about the resource. There can be several of type Warning.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: Ready, NotReady, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              labelSelector:
                description: Selects the pool's pods.
                type: string
              nodeIds:
                description: The ids of the pool's nodes.
                items:
                  format: int32
                  type: integer
                type: array
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              replicas:
                description: The number of those nodes.
                format: int32
                type: integer
              roles:
                description: The roles that those nodes have.
                items:
                  enum:
                  - broker
                  - controller
                  type: string
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      scale:
        labelSelectorPath: .status.labelSelector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: kafkas.kafka.klamm.io
spec:
  group: kafka.klamm.io
  names:
    categories:
    - klamm
    kind: Kafka
    plural: kafkas
    shortNames:
    - k
    singular: kafka
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Warning")].status
      name: Warnings
      type: string
    - jsonPath: .status.kafkaMetadataVersion
      name: Metadata version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A Kafka cluster.
        properties:
          spec:
            description: The cluster that is wanted.
            properties:
              clientsCa:
                description: The certificate authority that signs the users' certificates.
                properties:
                  certificateExpirationPolicy:
                    description: Whether the CA keeps its key when its certificate is due. The default is `renew-certificate`, which does.
                    enum:
                    - renew-certificate
                    - replace-key
                    type: string
                  generateCertificateAuthority:
                    description: False if you supply the CA's Secrets, which the operator then only reads. The default is true.
                    type: boolean
                  generateSecretOwnerReference:
                    description: Whether the CA's Secrets are deleted with the Kafka. The default is true.
                    type: boolean
                  renewalDays:
                    description: How many days before its end a certificate is renewed. The default is 30.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  validityDays:
                    description: For how many days new certificates are valid. The default is 365.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: renewalDays (default 30) must be less than validityDays (default 365)
                  rule: '(has(self.renewalDays) ? self.renewalDays : 30) < (has(self.validityDays) ? self.validityDays : 365)'
              clusterCa:
                description: The certificate authority that signs the nodes' certificates.
                properties:
                  certificateExpirationPolicy:
                    description: Whether the CA keeps its key when its certificate is due. The default is `renew-certificate`, which does.
                    enum:
                    - renew-certificate
                    - replace-key
                    type: string
                  generateCertificateAuthority:
                    description: False if you supply the CA's Secrets, which the operator then only reads. The default is true.
                    type: boolean
                  generateSecretOwnerReference:
                    description: Whether the CA's Secrets are deleted with the Kafka. The default is true.
                    type: boolean
                  renewalDays:
                    description: How many days before its end a certificate is renewed. The default is 30.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  validityDays:
                    description: For how many days new certificates are valid. The default is 365.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: renewalDays (default 30) must be less than validityDays (default 365)
                  rule: '(has(self.renewalDays) ? self.renewalDays : 30) < (has(self.validityDays) ? self.validityDays : 365)'
              cruiseControl:
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              entityOperator:
                description: Topics and users are always managed. `userOperator.secretPrefix` is honoured, and other fields raise a warning.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              jmxTrans:
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              kafka:
                description: What all nodes of the cluster share.
                properties:
                  authorization:
                    description: What clients may do. Without this, everything.
                    properties:
                      superUsers:
                        description: Users who may do everything, such as `admin` or `CN=admin`.
                        items:
                          type: string
                        type: array
                      type:
                        description: '`simple`, for ACLs. A cluster with another type is refused.'
                        type: string
                    required:
                    - type
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  brokerRackInitImage:
                    description: Accepted with a warning; has no effect.
                    type: string
                  config:
                    description: Broker settings, by Apache Kafka's names. Those that the operator owns are dropped with a warning.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  image:
                    description: The nodes' container image. The default is the operator's own.
                    type: string
                  jmxOptions:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  jvmOptions:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  listeners:
                    description: The ports that clients connect to.
                    items:
                      description: A port that clients connect to.
                      properties:
                        authentication:
                          description: How clients prove who they are. Without this, they are all ANONYMOUS.
                          properties:
                            checkAudience:
                              description: 'For `oauth`: whether a token''s `aud` must hold `clientId`. The default is false.'
                              type: boolean
                            checkIssuer:
                              description: 'For `oauth`: whether `iss` is checked. The default is true.'
                              type: boolean
                            clientId:
                              description: 'For `oauth`: the audience that `checkAudience` asks for.'
                              type: string
                            jwksEndpointUri:
                              description: 'For `oauth`: the http or https address of the keys that sign tokens.'
                              type: string
                            jwksRefreshSeconds:
                              description: 'For `oauth`: how often those keys are fetched again. The default is 300.'
                              format: int32
                              minimum: 1
                              type: integer
                            maxSecondsWithoutReauthentication:
                              description: 'For `oauth`: after how long a connection must authenticate again, or be closed.'
                              format: int32
                              minimum: 1
                              type: integer
                            tlsTrustedCertificates:
                              description: 'For `oauth`: the certificates to trust for an https address, which needs at least one.'
                              items:
                                description: Certificates, in PEM, from a Secret in the Kafka's namespace.
                                properties:
                                  certificate:
                                    description: The key that holds them.
                                    type: string
                                  pattern:
                                    description: 'Instead of `certificate`: every key that matches this, in which `*` stands for any text.'
                                    type: string
                                  secretName:
                                    description: The Secret's name.
                                    type: string
                                required:
                                - secretName
                                type: object
                              type: array
                            type:
                              description: '`tls`, `scram-sha-512` or `oauth`. A cluster with another type is refused.'
                              type: string
                            userNameClaim:
                              description: 'For `oauth`: the claim that names the user. The default is `sub`.'
                              type: string
                            validIssuerUri:
                              description: 'For `oauth`: what a token''s `iss` must be. Required unless `checkIssuer` is false.'
                              type: string
                          required:
                          - type
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        configuration:
                          description: Addresses, and the objects that lead to the brokers. A field that the type does not take is an error.
                          properties:
                            advertisedHostTemplate:
                              description: The host that each broker tells clients, with `{nodeId}` and `{nodePodName}` filled in.
                              type: string
                            advertisedPortTemplate:
                              description: 'The port that each broker tells clients: a number, or a formula such as `9000 + {nodeId}`.'
                              x-kubernetes-int-or-string: true
                            allocateLoadBalancerNodePorts:
                              description: 'For `loadbalancer`: whether the Services get node ports. The default is true.'
                              type: boolean
                            bootstrap:
                              description: The address at which clients find any broker.
                              properties:
                                alternativeNames:
                                  description: Further names and IP addresses for every broker's certificate.
                                  items:
                                    type: string
                                  type: array
                                annotations:
                                  additionalProperties:
                                    type: string
                                  description: Annotations for the Service, and for its Ingress, Route or TLSRoute.
                                  type: object
                                externalIPs:
                                  description: 'For `nodeport`: the Service''s `externalIPs`.'
                                  items:
                                    type: string
                                  type: array
                                host:
                                  description: The host of the Ingress, Route or TLSRoute.
                                  type: string
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: Labels for the Service, and for its Ingress, Route or TLSRoute.
                                  type: object
                                loadBalancerIP:
                                  description: 'For `loadbalancer`: the address to ask for.'
                                  type: string
                                nodePort:
                                  description: 'For `nodeport`: the port on the Kubernetes nodes. The default is a free one.'
                                  format: int32
                                  maximum: 65535
                                  minimum: 1
                                  type: integer
                              type: object
                            brokerCertChainAndKey:
                              description: A certificate of your own, which the listener shows in place of the one from the cluster CA.
                              properties:
                                certificate:
                                  description: The key that holds the certificate, followed by its chain.
                                  type: string
                                key:
                                  description: The key that holds the private key.
                                  type: string
                                secretName:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - certificate
                              - key
                              - secretName
                              type: object
                            brokers:
                              description: What holds for single brokers. It goes before the templates.
                              items:
                                properties:
                                  advertisedHost:
                                    description: The host that the broker tells clients.
                                    type: string
                                  advertisedPort:
                                    description: The port that the broker tells clients.
                                    format: int32
                                    maximum: 65535
                                    minimum: 1
                                    type: integer
                                  annotations:
                                    additionalProperties:
                                      type: string
                                    description: Annotations for the Service, and for its Ingress, Route or TLSRoute.
                                    type: object
                                  broker:
                                    description: The broker's node id.
                                    format: int32
                                    type: integer
                                  externalIPs:
                                    description: 'For `nodeport`: the Service''s `externalIPs`.'
                                    items:
                                      type: string
                                    type: array
                                  host:
                                    description: The host of the Ingress, Route or TLSRoute.
                                    type: string
                                  labels:
                                    additionalProperties:
                                      type: string
                                    description: Labels for the Service, and for its Ingress, Route or TLSRoute.
                                    type: object
                                  loadBalancerIP:
                                    description: 'For `loadbalancer`: the address to ask for.'
                                    type: string
                                  nodePort:
                                    description: 'For `nodeport`: the port on the Kubernetes nodes. The default is a free one.'
                                    format: int32
                                    maximum: 65535
                                    minimum: 1
                                    type: integer
                                required:
                                - broker
                                type: object
                              type: array
                            class:
                              description: The `ingressClassName` for `ingress`, and the `loadBalancerClass` for `loadbalancer`.
                              type: string
                            createBootstrapService:
                              description: 'For `loadbalancer`: false saves a load balancer, and clients start from the brokers'' addresses.'
                              type: boolean
                            externalTrafficPolicy:
                              description: 'For `nodeport` and `loadbalancer`: the Services'' `externalTrafficPolicy`.'
                              enum:
                              - Cluster
                              - Local
                              type: string
                            finalizers:
                              description: 'For `loadbalancer`: the Services'' finalizers.'
                              items:
                                type: string
                              type: array
                            hostTemplate:
                              description: The host of each broker's Ingress, Route or TLSRoute, with `{nodeId}` and `{nodePodName}` filled in.
                              type: string
                            ipFamilies:
                              description: The Services' `ipFamilies`.
                              items:
                                type: string
                              type: array
                            ipFamilyPolicy:
                              description: The Services' `ipFamilyPolicy`.
                              enum:
                              - SingleStack
                              - PreferDualStack
                              - RequireDualStack
                              type: string
                            loadBalancerSourceRanges:
                              description: 'For `loadbalancer`: the CIDR ranges from which clients may connect.'
                              items:
                                type: string
                              type: array
                            maxConnectionCreationRate:
                              description: The most connections that a broker accepts on this listener in a second.
                              format: int32
                              minimum: 1
                              type: integer
                            maxConnections:
                              description: The most connections that a broker holds on this listener. Further ones wait.
                              format: int32
                              minimum: 0
                              type: integer
                            parentRefs:
                              description: 'For `tlsroute`: the Gateways that the routes attach to, as in a TLSRoute''s `parentRefs`.'
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            perBrokerAnnotationsTemplate:
                              additionalProperties:
                                type: string
                              description: Annotations for each broker's objects, with `{nodeId}` and `{nodePodName}` filled in.
                              type: object
                            perBrokerLabelsTemplate:
                              additionalProperties:
                                type: string
                              description: Labels for each broker's objects, with `{nodeId}` and `{nodePodName}` filled in.
                              type: object
                            preferredNodePortAddressType:
                              description: 'For `nodeport`: which of a Kubernetes node''s addresses is advertised, if it has one of that type.'
                              enum:
                              - ExternalDNS
                              - ExternalIP
                              - InternalDNS
                              - InternalIP
                              - Hostname
                              type: string
                            publishNotReadyAddresses:
                              description: Whether the Services also lead to brokers that are not ready. The default is false.
                              type: boolean
                            useServiceDnsDomain:
                              description: 'For `internal` and `cluster-ip`: whether advertised hosts end in the cluster''s DNS domain.'
                              type: boolean
                          type: object
                        name:
                          description: Up to 11 lower-case letters and digits.
                          maxLength: 11
                          pattern: ^[a-z0-9]{1,11}$
                          type: string
                        networkPolicyPeers:
                          description: Who may connect, as in a NetworkPolicy's `from`. The default is everybody.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        port:
                          description: 9092 or above, except 9404 and 9999.
                          format: int32
                          maximum: 65535
                          minimum: 9092
                          type: integer
                        tls:
                          description: Whether connections are encrypted. `ingress` and `route` need it.
                          type: boolean
                        type:
                          description: How the brokers are reached. Each type but `internal` gives every broker a Service of its own.
                          enum:
                          - internal
                          - cluster-ip
                          - nodeport
                          - loadbalancer
                          - ingress
                          - route
                          - tlsroute
                          type: string
                      required:
                      - name
                      - port
                      - tls
                      - type
                      type: object
                      x-kubernetes-validations:
                      - message: ports 9404 and 9999 are reserved
                        rule: self.port != 9404 && self.port != 9999
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: listener names must be unique
                      rule: self.all(a, self.exists_one(b, a.name == b.name))
                    - message: listener ports must be unique
                      rule: self.all(a, self.exists_one(b, a.port == b.port))
                  livenessProbe:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  logging:
                    description: Accepted with a warning; has no effect. Set `klamm.log.level` in `config`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  metadataVersion:
                    description: |-
                      Holds the format level at this number, so that an upgrade can be rolled back. Any of Kafka's versions, such as
                      4.1-IV1, stands for level 1. The default is the highest level that all nodes support.
                    type: string
                  metricsConfig:
                    description: Accepted with a warning; has no effect. Metrics are always served on port 9404.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  quotas:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  rack:
                    description: Spreads the pods, and the replicas of each partition, over zones.
                    properties:
                      envVarName:
                        description: 'For `environment-variable`: the variable, in the container `kafka`.'
                        type: string
                      topologyKey:
                        description: 'For `topology-label`: the label of the Kubernetes nodes, such as `topology.kubernetes.io/zone`.'
                        type: string
                      type:
                        description: Where a broker's rack comes from. The default is `topology-label`.
                        enum:
                        - topology-label
                        - environment-variable
                        type: string
                    type: object
                  readinessProbe:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicas:
                    description: The number of nodes, each both broker and controller, of a cluster that has no KafkaNodePool.
                    format: int32
                    maximum: 500
                    minimum: 1
                    type: integer
                  replicationThrottle:
                    description: |-
                      The bytes per second that a broker may send, and receive, for replicas that the operator moves. The default is
                      50Mi, and 0 is no limit.
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  resources:
                    description: The CPU and memory of each node whose pool sets none.
                    properties:
                      limits:
                        additionalProperties:
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: The most that the node may use.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: What the scheduler sets aside for the node.
                        type: object
                    type: object
                  storage:
                    description: The storage of each node of a cluster that has no KafkaNodePool.
                    properties:
                      class:
                        description: The StorageClass of a `persistent-claim`. The default is the Kubernetes cluster's.
                        type: string
                      deleteClaim:
                        description: Whether a `persistent-claim` is deleted with the Kafka, and with a node that is removed. The default is false.
                        type: boolean
                      id:
                        description: Names a volume within `jbod` storage.
                        format: int32
                        minimum: 0
                        type: integer
                      kraftMetadata:
                        description: Marks the one volume that also holds the metadata log. The default is the volume with the lowest id.
                        enum:
                        - shared
                        type: string
                      overrides:
                        description: Accepted with a warning; has no effect.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      selector:
                        additionalProperties:
                          type: string
                        description: Labels that the PersistentVolume behind a `persistent-claim` must have.
                        type: object
                      size:
                        description: The size of a `persistent-claim`, such as 100Gi. It can grow, if the StorageClass allows that.
                        pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        x-kubernetes-int-or-string: true
                      sizeLimit:
                        description: The most that an `ephemeral` volume may hold.
                        pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        x-kubernetes-int-or-string: true
                      type:
                        description: '`ephemeral` is lost with its pod, `persistent-claim` outlives it, and `jbod` is a list of such volumes.'
                        enum:
                        - ephemeral
                        - persistent-claim
                        - jbod
                        type: string
                      volumeAttributesClass:
                        description: Accepted with a warning; has no effect.
                        type: string
                      volumes:
                        description: The volumes of `jbod` storage.
                        items:
                          properties:
                            class:
                              description: The StorageClass of a `persistent-claim`. The default is the Kubernetes cluster's.
                              type: string
                            deleteClaim:
                              description: Whether a `persistent-claim` is deleted with the Kafka, and with a node that is removed. The default is false.
                              type: boolean
                            id:
                              description: Names a volume within `jbod` storage.
                              format: int32
                              minimum: 0
                              type: integer
                            kraftMetadata:
                              description: Marks the one volume that also holds the metadata log. The default is the volume with the lowest id.
                              enum:
                              - shared
                              type: string
                            overrides:
                              description: Accepted with a warning; has no effect.
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            selector:
                              additionalProperties:
                                type: string
                              description: Labels that the PersistentVolume behind a `persistent-claim` must have.
                              type: object
                            size:
                              description: The size of a `persistent-claim`, such as 100Gi. It can grow, if the StorageClass allows that.
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            sizeLimit:
                              description: The most that an `ephemeral` volume may hold.
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            type:
                              description: '`ephemeral` is lost with its pod, `persistent-claim` outlives it, and `jbod` is a list of such volumes.'
                              enum:
                              - ephemeral
                              - persistent-claim
                              - jbod
                              type: string
                            volumeAttributesClass:
                              description: Accepted with a warning; has no effect.
                              type: string
                          required:
                          - type
                          type: object
                        maxItems: 64
                        minItems: 1
                        type: array
                        x-kubernetes-validations:
                        - message: a jbod volume is ephemeral or persistent-claim
                          rule: self.all(v, v.type != 'jbod')
                        - message: a persistent-claim needs a size
                          rule: self.all(v, v.type != 'persistent-claim' || has(v.size))
                        - message: each volume needs an id of its own
                          rule: self.all(a, has(a.id) && self.exists_one(b, has(b.id) && a.id == b.id))
                    required:
                    - type
                    type: object
                    x-kubernetes-validations:
                    - message: a persistent-claim needs a size
                      rule: self.type != 'persistent-claim' || has(self.size)
                    - message: jbod needs volumes, and no other type takes them
                      rule: (self.type == 'jbod') == has(self.volumes)
                  template:
                    description: What to add to the pods and to the other objects of the cluster.
                    properties:
                      bootstrapService:
                        description: 'In a Kafka: the bootstrap Service''s metadata, ipFamilyPolicy and ipFamilies.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      brokersService:
                        description: 'In a Kafka: the headless Service''s metadata, ipFamilyPolicy and ipFamilies.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      clusterCaCert:
                        description: 'In a Kafka: the metadata of the Secret with the cluster CA''s certificate.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      clusterRoleBinding:
                        description: Accepted with a warning; has no effect.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      externalBootstrapIngress:
                        description: 'In a Kafka: the bootstrap Ingresses'' metadata.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      externalBootstrapRoute:
                        description: 'In a Kafka: the bootstrap Routes'' metadata.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      externalBootstrapService:
                        description: 'In a Kafka: the metadata of the listeners'' own bootstrap Services.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      externalBootstrapTLSRoute:
                        description: 'In a Kafka: the bootstrap TLSRoutes'' metadata.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      initContainer:
                        description: Accepted with a warning; has no effect.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      jmxSecret:
                        description: Accepted with a warning; has no effect.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      kafkaContainer:
                        description: The container's env, securityContext and volumeMounts.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      perBrokerTLSRoute:
                        description: The metadata of each broker's TLSRoutes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      perPodIngress:
                        description: The metadata of each broker's Ingresses.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      perPodRoute:
                        description: The metadata of each broker's Routes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      perPodService:
                        description: The metadata of each broker's Services.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      persistentVolumeClaim:
                        description: The claims' metadata.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      pod:
                        description: The pods' metadata, affinity, tolerations, topologySpreadConstraints, nodeSelector, priorityClassName, schedulerName, securityContext, hostUsers, imagePullSecrets, terminationGracePeriodSeconds, hostAliases, dnsPolicy, dnsConfig, enableServiceLinks and volumes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      podDisruptionBudget:
                        description: 'In a Kafka: the budget''s metadata.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      podSet:
                        description: The StatefulSets' metadata.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      serviceAccount:
                        description: 'In a Kafka: the ServiceAccount''s metadata.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      statefulset:
                        description: The older name of podSet.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  tieredStorage:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  version:
                    description: Accepted with a warning; has no effect. The image decides what the nodes run.
                    type: string
                required:
                - listeners
                type: object
              kafkaExporter:
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              maintenanceTimeWindows:
                description: 'When certificates that are due may be renewed: Quartz cron expressions, in UTC. The default is at any time.'
                items:
                  type: string
                type: array
              zookeeper:
                description: Accepted with a warning; has no effect. The nodes keep their metadata in a quorum of their own.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - kafka
            type: object
          status:
            default:
              observedGeneration: -1
            description: The cluster as the operator last saw it.
            properties:
              certificateRotation:
                description: What a change of certificates still waits for. Absent once every node uses the newest.
                type: string
              clusterId:
                description: The id that the metadata quorum gave the cluster.
                type: string
              conditions:
                description: Whether the cluster is ready, why not, and what in the spec has no effect.
                items:
                  description: One fact about the resource. There can be several of type Warning.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: Ready, NotReady, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              image:
                description: The image that all nodes ran when the cluster was last ready.
                type: string
              kafkaMetadataVersion:
                description: The finalized format level. An image that does not support it cannot run this cluster.
                type: string
              kafkaNodePools:
                description: The KafkaNodePools of this cluster.
                items:
                  properties:
                    name:
                      description: The KafkaNodePool's name.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              listeners:
                description: Where clients connect.
                items:
                  properties:
                    addresses:
                      description: The bootstrap addresses.
                      items:
                        properties:
                          host:
                            description: A DNS name or an IP address.
                            type: string
                          port:
                            description: A TCP port.
                            format: int32
                            type: integer
                        required:
                        - host
                        - port
                        type: object
                      type: array
                    bootstrapServers:
                      description: The same, as a client's `bootstrap.servers`.
                      type: string
                    certificates:
                      description: The certificates, in PEM, that a client of a TLS listener must trust.
                      items:
                        type: string
                      type: array
                    name:
                      description: The listener's name.
                      type: string
                  required:
                  - addresses
                  - bootstrapServers
                  - name
                  type: object
                type: array
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              operatorLastSuccessfulVersion:
                description: The version of the operator that last found the cluster ready.
                type: string
              scaling:
                description: How far the adding and removing of brokers has come.
                properties:
                  addingBrokers:
                    description: The brokers that are being given their share of the replicas.
                    items:
                      format: int32
                      type: integer
                    type: array
                  bytesLeft:
                    description: The bytes that have yet to be copied, rounded up.
                    format: int64
                    type: integer
                  partitionsLeft:
                    description: The partitions that have yet to move.
                    format: int64
                    type: integer
                  removingBrokers:
                    description: The brokers that are being drained.
                    items:
                      format: int32
                      type: integer
                    type: array
                required:
                - addingBrokers
                - removingBrokers
                type: object
              supportedMetadataVersion:
                description: The highest format level that the nodes support.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Warning")].status
      name: Warnings
      type: string
    - jsonPath: .status.kafkaMetadataVersion
      name: Metadata version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A Kafka cluster.
        properties:
          spec:
            description: The cluster that is wanted.
            properties:
              clientsCa:
                description: The certificate authority that signs the users' certificates.
                properties:
                  certificateExpirationPolicy:
                    description: Whether the CA keeps its key when its certificate is due. The default is `renew-certificate`, which does.
                    enum:
                    - renew-certificate
                    - replace-key
                    type: string
                  generateCertificateAuthority:
                    description: False if you supply the CA's Secrets, which the operator then only reads. The default is true.
                    type: boolean
                  generateSecretOwnerReference:
                    description: Whether the CA's Secrets are deleted with the Kafka. The default is true.
                    type: boolean
                  renewalDays:
                    description: How many days before its end a certificate is renewed. The default is 30.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  validityDays:
                    description: For how many days new certificates are valid. The default is 365.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: renewalDays (default 30) must be less than validityDays (default 365)
                  rule: '(has(self.renewalDays) ? self.renewalDays : 30) < (has(self.validityDays) ? self.validityDays : 365)'
              clusterCa:
                description: The certificate authority that signs the nodes' certificates.
                properties:
                  certificateExpirationPolicy:
                    description: Whether the CA keeps its key when its certificate is due. The default is `renew-certificate`, which does.
                    enum:
                    - renew-certificate
                    - replace-key
                    type: string
                  generateCertificateAuthority:
                    description: False if you supply the CA's Secrets, which the operator then only reads. The default is true.
                    type: boolean
                  generateSecretOwnerReference:
                    description: Whether the CA's Secrets are deleted with the Kafka. The default is true.
                    type: boolean
                  renewalDays:
                    description: How many days before its end a certificate is renewed. The default is 30.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  validityDays:
                    description: For how many days new certificates are valid. The default is 365.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: renewalDays (default 30) must be less than validityDays (default 365)
                  rule: '(has(self.renewalDays) ? self.renewalDays : 30) < (has(self.validityDays) ? self.validityDays : 365)'
              cruiseControl:
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              entityOperator:
                description: Topics and users are always managed. `userOperator.secretPrefix` is honoured, and other fields raise a warning.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              jmxTrans:
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              kafka:
                description: What all nodes of the cluster share.
                properties:
                  authorization:
                    description: What clients may do. Without this, everything.
                    properties:
                      superUsers:
                        description: Users who may do everything, such as `admin` or `CN=admin`.
                        items:
                          type: string
                        type: array
                      type:
                        description: '`simple`, for ACLs. A cluster with another type is refused.'
                        type: string
                    required:
                    - type
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  brokerRackInitImage:
                    description: Accepted with a warning; has no effect.
                    type: string
                  config:
                    description: Broker settings, by Apache Kafka's names. Those that the operator owns are dropped with a warning.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  image:
                    description: The nodes' container image. The default is the operator's own.
                    type: string
                  jmxOptions:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  jvmOptions:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  listeners:
                    description: The ports that clients connect to.
                    items:
                      description: A port that clients connect to.
                      properties:
                        authentication:
                          description: How clients prove who they are. Without this, they are all ANONYMOUS.
                          properties:
                            checkAudience:
                              description: 'For `oauth`: whether a token''s `aud` must hold `clientId`. The default is false.'
                              type: boolean
                            checkIssuer:
                              description: 'For `oauth`: whether `iss` is checked. The default is true.'
                              type: boolean
                            clientId:
                              description: 'For `oauth`: the audience that `checkAudience` asks for.'
                              type: string
                            jwksEndpointUri:
                              description: 'For `oauth`: the http or https address of the keys that sign tokens.'
                              type: string
                            jwksRefreshSeconds:
                              description: 'For `oauth`: how often those keys are fetched again. The default is 300.'
                              format: int32
                              minimum: 1
                              type: integer
                            maxSecondsWithoutReauthentication:
                              description: 'For `oauth`: after how long a connection must authenticate again, or be closed.'
                              format: int32
                              minimum: 1
                              type: integer
                            tlsTrustedCertificates:
                              description: 'For `oauth`: the certificates to trust for an https address, which needs at least one.'
                              items:
                                description: Certificates, in PEM, from a Secret in the Kafka's namespace.
                                properties:
                                  certificate:
                                    description: The key that holds them.
                                    type: string
                                  pattern:
                                    description: 'Instead of `certificate`: every key that matches this, in which `*` stands for any text.'
                                    type: string
                                  secretName:
                                    description: The Secret's name.
                                    type: string
                                required:
                                - secretName
                                type: object
                              type: array
                            type:
                              description: '`tls`, `scram-sha-512` or `oauth`. A cluster with another type is refused.'
                              type: string
                            userNameClaim:
                              description: 'For `oauth`: the claim that names the user. The default is `sub`.'
                              type: string
                            validIssuerUri:
                              description: 'For `oauth`: what a token''s `iss` must be. Required unless `checkIssuer` is false.'
                              type: string
                          required:
                          - type
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        configuration:
                          description: Addresses, and the objects that lead to the brokers. A field that the type does not take is an error.
                          properties:
                            advertisedHostTemplate:
                              description: The host that each broker tells clients, with `{nodeId}` and `{nodePodName}` filled in.
                              type: string
                            advertisedPortTemplate:
                              description: 'The port that each broker tells clients: a number, or a formula such as `9000 + {nodeId}`.'
                              x-kubernetes-int-or-string: true
                            allocateLoadBalancerNodePorts:
                              description: 'For `loadbalancer`: whether the Services get node ports. The default is true.'
                              type: boolean
                            bootstrap:
                              description: The address at which clients find any broker.
                              properties:
                                alternativeNames:
                                  description: Further names and IP addresses for every broker's certificate.
                                  items:
                                    type: string
                                  type: array
                                annotations:
                                  additionalProperties:
                                    type: string
                                  description: Annotations for the Service, and for its Ingress, Route or TLSRoute.
                                  type: object
                                externalIPs:
                                  description: 'For `nodeport`: the Service''s `externalIPs`.'
                                  items:
                                    type: string
                                  type: array
                                host:
                                  description: The host of the Ingress, Route or TLSRoute.
                                  type: string
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: Labels for the Service, and for its Ingress, Route or TLSRoute.
                                  type: object
                                loadBalancerIP:
                                  description: 'For `loadbalancer`: the address to ask for.'
                                  type: string
                                nodePort:
                                  description: 'For `nodeport`: the port on the Kubernetes nodes. The default is a free one.'
                                  format: int32
                                  maximum: 65535
                                  minimum: 1
                                  type: integer
                              type: object
                            brokerCertChainAndKey:
                              description: A certificate of your own, which the listener shows in place of the one from the cluster CA.
                              properties:
                                certificate:
                                  description: The key that holds the certificate, followed by its chain.
                                  type: string
                                key:
                                  description: The key that holds the private key.
                                  type: string
                                secretName:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - certificate
                              - key
                              - secretName
                              type: object
                            brokers:
                              description: What holds for single brokers. It goes before the templates.
                              items:
                                properties:
                                  advertisedHost:
                                    description: The host that the broker tells clients.
                                    type: string
                                  advertisedPort:
                                    description: The port that the broker tells clients.
                                    format: int32
                                    maximum: 65535
                                    minimum: 1
                                    type: integer
                                  annotations:
                                    additionalProperties:
                                      type: string
                                    description: Annotations for the Service, and for its Ingress, Route or TLSRoute.
                                    type: object
                                  broker:
                                    description: The broker's node id.
                                    format: int32
                                    type: integer
                                  externalIPs:
                                    description: 'For `nodeport`: the Service''s `externalIPs`.'
                                    items:
                                      type: string
                                    type: array
                                  host:
                                    description: The host of the Ingress, Route or TLSRoute.
                                    type: string
                                  labels:
                                    additionalProperties:
                                      type: string
                                    description: Labels for the Service, and for its Ingress, Route or TLSRoute.
                                    type: object
                                  loadBalancerIP:
                                    description: 'For `loadbalancer`: the address to ask for.'
                                    type: string
                                  nodePort:
                                    description: 'For `nodeport`: the port on the Kubernetes nodes. The default is a free one.'
                                    format: int32
                                    maximum: 65535
                                    minimum: 1
                                    type: integer
                                required:
                                - broker
                                type: object
                              type: array
                            class:
                              description: The `ingressClassName` for `ingress`, and the `loadBalancerClass` for `loadbalancer`.
                              type: string
                            createBootstrapService:
                              description: 'For `loadbalancer`: false saves a load balancer, and clients start from the brokers'' addresses.'
                              type: boolean
                            externalTrafficPolicy:
                              description: 'For `nodeport` and `loadbalancer`: the Services'' `externalTrafficPolicy`.'
                              enum:
                              - Cluster
                              - Local
                              type: string
                            finalizers:
                              description: 'For `loadbalancer`: the Services'' finalizers.'
                              items:
                                type: string
                              type: array
                            hostTemplate:
                              description: The host of each broker's Ingress, Route or TLSRoute, with `{nodeId}` and `{nodePodName}` filled in.
                              type: string
                            ipFamilies:
                              description: The Services' `ipFamilies`.
                              items:
                                type: string
                              type: array
                            ipFamilyPolicy:
                              description: The Services' `ipFamilyPolicy`.
                              enum:
                              - SingleStack
                              - PreferDualStack
                              - RequireDualStack
                              type: string
                            loadBalancerSourceRanges:
                              description: 'For `loadbalancer`: the CIDR ranges from which clients may connect.'
                              items:
                                type: string
                              type: array
                            maxConnectionCreationRate:
                              description: The most connections that a broker accepts on this listener in a second.
                              format: int32
                              minimum: 1
                              type: integer
                            maxConnections:
                              description: The most connections that a broker holds on this listener. Further ones wait.
                              format: int32
                              minimum: 0
                              type: integer
                            parentRefs:
                              description: 'For `tlsroute`: the Gateways that the routes attach to, as in a TLSRoute''s `parentRefs`.'
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            perBrokerAnnotationsTemplate:
                              additionalProperties:
                                type: string
                              description: Annotations for each broker's objects, with `{nodeId}` and `{nodePodName}` filled in.
                              type: object
                            perBrokerLabelsTemplate:
                              additionalProperties:
                                type: string
                              description: Labels for each broker's objects, with `{nodeId}` and `{nodePodName}` filled in.
                              type: object
                            preferredNodePortAddressType:
                              description: 'For `nodeport`: which of a Kubernetes node''s addresses is advertised, if it has one of that type.'
                              enum:
                              - ExternalDNS
                              - ExternalIP
                              - InternalDNS
                              - InternalIP
                              - Hostname
                              type: string
                            publishNotReadyAddresses:
                              description: Whether the Services also lead to brokers that are not ready. The default is false.
                              type: boolean
                            useServiceDnsDomain:
                              description: 'For `internal` and `cluster-ip`: whether advertised hosts end in the cluster''s DNS domain.'
                              type: boolean
                          type: object
                        name:
                          description: Up to 11 lower-case letters and digits.
                          maxLength: 11
                          pattern: ^[a-z0-9]{1,11}$
                          type: string
                        networkPolicyPeers:
                          description: Who may connect, as in a NetworkPolicy's `from`. The default is everybody.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        port:
                          description: 9092 or above, except 9404 and 9999.
                          format: int32
                          maximum: 65535
                          minimum: 9092
                          type: integer
                        tls:
                          description: Whether connections are encrypted. `ingress` and `route` need it.
                          type: boolean
                        type:
                          description: How the brokers are reached. Each type but `internal` gives every broker a Service of its own.
                          enum:
                          - internal
                          - cluster-ip
                          - nodeport
                          - loadbalancer
                          - ingress
                          - route
                          - tlsroute
                          type: string
                      required:
                      - name
                      - port
                      - tls
                      - type
                      type: object
                      x-kubernetes-validations:
                      - message: ports 9404 and 9999 are reserved
                        rule: self.port != 9404 && self.port != 9999
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-validations:
                    - message: listener names must be unique
                      rule: self.all(a, self.exists_one(b, a.name == b.name))
                    - message: listener ports must be unique
                      rule: self.all(a, self.exists_one(b, a.port == b.port))
                  livenessProbe:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  logging:
                    description: Accepted with a warning; has no effect. Set `klamm.log.level` in `config`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  metadataVersion:
                    description: |-
                      Holds the format level at this number, so that an upgrade can be rolled back. Any of Kafka's versions, such as
                      4.1-IV1, stands for level 1. The default is the highest level that all nodes support.
                    type: string
                  metricsConfig:
                    description: Accepted with a warning; has no effect. Metrics are always served on port 9404.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  quotas:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  rack:
                    description: Spreads the pods, and the replicas of each partition, over zones.
                    properties:
                      envVarName:
                        description: 'For `environment-variable`: the variable, in the container `kafka`.'
                        type: string
                      topologyKey:
                        description: 'For `topology-label`: the label of the Kubernetes nodes, such as `topology.kubernetes.io/zone`.'
                        type: string
                      type:
                        description: Where a broker's rack comes from. The default is `topology-label`.
                        enum:
                        - topology-label
                        - environment-variable
                        type: string
                    type: object
                  readinessProbe:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicas:
                    description: The number of nodes, each both broker and controller, of a cluster that has no KafkaNodePool.
                    format: int32
                    maximum: 500
                    minimum: 1
                    type: integer
                  replicationThrottle:
                    description: |-
                      The bytes per second that a broker may send, and receive, for replicas that the operator moves. The default is
                      50Mi, and 0 is no limit.
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  resources:
                    description: The CPU and memory of each node whose pool sets none.
                    properties:
                      limits:
                        additionalProperties:
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: The most that the node may use.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: What the scheduler sets aside for the node.
                        type: object
                    type: object
                  storage:
                    description: The storage of each node of a cluster that has no KafkaNodePool.
                    properties:
                      class:
                        description: The StorageClass of a `persistent-claim`. The default is the Kubernetes cluster's.
                        type: string
                      deleteClaim:
                        description: Whether a `persistent-claim` is deleted with the Kafka, and with a node that is removed. The default is false.
                        type: boolean
                      id:
                        description: Names a volume within `jbod` storage.
                        format: int32
                        minimum: 0
                        type: integer
                      kraftMetadata:
                        description: Marks the one volume that also holds the metadata log. The default is the volume with the lowest id.
                        enum:
                        - shared
                        type: string
                      overrides:
                        description: Accepted with a warning; has no effect.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      selector:
                        additionalProperties:
                          type: string
                        description: Labels that the PersistentVolume behind a `persistent-claim` must have.
                        type: object
                      size:
                        description: The size of a `persistent-claim`, such as 100Gi. It can grow, if the StorageClass allows that.
                        pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        x-kubernetes-int-or-string: true
                      sizeLimit:
                        description: The most that an `ephemeral` volume may hold.
                        pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        x-kubernetes-int-or-string: true
                      type:
                        description: '`ephemeral` is lost with its pod, `persistent-claim` outlives it, and `jbod` is a list of such volumes.'
                        enum:
                        - ephemeral
                        - persistent-claim
                        - jbod
                        type: string
                      volumeAttributesClass:
                        description: Accepted with a warning; has no effect.
                        type: string
                      volumes:
                        description: The volumes of `jbod` storage.
                        items:
                          properties:
                            class:
                              description: The StorageClass of a `persistent-claim`. The default is the Kubernetes cluster's.
                              type: string
                            deleteClaim:
                              description: Whether a `persistent-claim` is deleted with the Kafka, and with a node that is removed. The default is false.
                              type: boolean
                            id:
                              description: Names a volume within `jbod` storage.
                              format: int32
                              minimum: 0
                              type: integer
                            kraftMetadata:
                              description: Marks the one volume that also holds the metadata log. The default is the volume with the lowest id.
                              enum:
                              - shared
                              type: string
                            overrides:
                              description: Accepted with a warning; has no effect.
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            selector:
                              additionalProperties:
                                type: string
                              description: Labels that the PersistentVolume behind a `persistent-claim` must have.
                              type: object
                            size:
                              description: The size of a `persistent-claim`, such as 100Gi. It can grow, if the StorageClass allows that.
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            sizeLimit:
                              description: The most that an `ephemeral` volume may hold.
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            type:
                              description: '`ephemeral` is lost with its pod, `persistent-claim` outlives it, and `jbod` is a list of such volumes.'
                              enum:
                              - ephemeral
                              - persistent-claim
                              - jbod
                              type: string
                            volumeAttributesClass:
                              description: Accepted with a warning; has no effect.
                              type: string
                          required:
                          - type
                          type: object
                        maxItems: 64
                        minItems: 1
                        type: array
                        x-kubernetes-validations:
                        - message: a jbod volume is ephemeral or persistent-claim
                          rule: self.all(v, v.type != 'jbod')
                        - message: a persistent-claim needs a size
                          rule: self.all(v, v.type != 'persistent-claim' || has(v.size))
                        - message: each volume needs an id of its own
                          rule: self.all(a, has(a.id) && self.exists_one(b, has(b.id) && a.id == b.id))
                    required:
                    - type
                    type: object
                    x-kubernetes-validations:
                    - message: a persistent-claim needs a size
                      rule: self.type != 'persistent-claim' || has(self.size)
                    - message: jbod needs volumes, and no other type takes them
                      rule: (self.type == 'jbod') == has(self.volumes)
                  template:
                    description: What to add to the pods and to the other objects of the cluster.
                    properties:
                      bootstrapService:
                        description: 'In a Kafka: the bootstrap Service''s metadata, ipFamilyPolicy and ipFamilies.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      brokersService:
                        description: 'In a Kafka: the headless Service''s metadata, ipFamilyPolicy and ipFamilies.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      clusterCaCert:
                        description: 'In a Kafka: the metadata of the Secret with the cluster CA''s certificate.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      clusterRoleBinding:
                        description: Accepted with a warning; has no effect.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      externalBootstrapIngress:
                        description: 'In a Kafka: the bootstrap Ingresses'' metadata.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      externalBootstrapRoute:
                        description: 'In a Kafka: the bootstrap Routes'' metadata.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      externalBootstrapService:
                        description: 'In a Kafka: the metadata of the listeners'' own bootstrap Services.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      externalBootstrapTLSRoute:
                        description: 'In a Kafka: the bootstrap TLSRoutes'' metadata.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      initContainer:
                        description: Accepted with a warning; has no effect.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      jmxSecret:
                        description: Accepted with a warning; has no effect.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      kafkaContainer:
                        description: The container's env, securityContext and volumeMounts.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      perBrokerTLSRoute:
                        description: The metadata of each broker's TLSRoutes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      perPodIngress:
                        description: The metadata of each broker's Ingresses.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      perPodRoute:
                        description: The metadata of each broker's Routes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      perPodService:
                        description: The metadata of each broker's Services.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      persistentVolumeClaim:
                        description: The claims' metadata.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      pod:
                        description: The pods' metadata, affinity, tolerations, topologySpreadConstraints, nodeSelector, priorityClassName, schedulerName, securityContext, hostUsers, imagePullSecrets, terminationGracePeriodSeconds, hostAliases, dnsPolicy, dnsConfig, enableServiceLinks and volumes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      podDisruptionBudget:
                        description: 'In a Kafka: the budget''s metadata.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      podSet:
                        description: The StatefulSets' metadata.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      serviceAccount:
                        description: 'In a Kafka: the ServiceAccount''s metadata.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      statefulset:
                        description: The older name of podSet.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  tieredStorage:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  version:
                    description: Accepted with a warning; has no effect. The image decides what the nodes run.
                    type: string
                required:
                - listeners
                type: object
              kafkaExporter:
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              maintenanceTimeWindows:
                description: 'When certificates that are due may be renewed: Quartz cron expressions, in UTC. The default is at any time.'
                items:
                  type: string
                type: array
              zookeeper:
                description: Accepted with a warning; has no effect. The nodes keep their metadata in a quorum of their own.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - kafka
            type: object
          status:
            default:
              observedGeneration: -1
            description: The cluster as the operator last saw it.
            properties:
              certificateRotation:
                description: What a change of certificates still waits for. Absent once every node uses the newest.
                type: string
              clusterId:
                description: The id that the metadata quorum gave the cluster.
                type: string
              conditions:
                description: Whether the cluster is ready, why not, and what in the spec has no effect.
                items:
                  description: One fact about the resource. There can be several of type Warning.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: Ready, NotReady, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              image:
                description: The image that all nodes ran when the cluster was last ready.
                type: string
              kafkaMetadataVersion:
                description: The finalized format level. An image that does not support it cannot run this cluster.
                type: string
              kafkaNodePools:
                description: The KafkaNodePools of this cluster.
                items:
                  properties:
                    name:
                      description: The KafkaNodePool's name.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              listeners:
                description: Where clients connect.
                items:
                  properties:
                    addresses:
                      description: The bootstrap addresses.
                      items:
                        properties:
                          host:
                            description: A DNS name or an IP address.
                            type: string
                          port:
                            description: A TCP port.
                            format: int32
                            type: integer
                        required:
                        - host
                        - port
                        type: object
                      type: array
                    bootstrapServers:
                      description: The same, as a client's `bootstrap.servers`.
                      type: string
                    certificates:
                      description: The certificates, in PEM, that a client of a TLS listener must trust.
                      items:
                        type: string
                      type: array
                    name:
                      description: The listener's name.
                      type: string
                  required:
                  - addresses
                  - bootstrapServers
                  - name
                  type: object
                type: array
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              operatorLastSuccessfulVersion:
                description: The version of the operator that last found the cluster ready.
                type: string
              scaling:
                description: How far the adding and removing of brokers has come.
                properties:
                  addingBrokers:
                    description: The brokers that are being given their share of the replicas.
                    items:
                      format: int32
                      type: integer
                    type: array
                  bytesLeft:
                    description: The bytes that have yet to be copied, rounded up.
                    format: int64
                    type: integer
                  partitionsLeft:
                    description: The partitions that have yet to move.
                    format: int64
                    type: integer
                  removingBrokers:
                    description: The brokers that are being drained.
                    items:
                      format: int32
                      type: integer
                    type: array
                required:
                - addingBrokers
                - removingBrokers
                type: object
              supportedMetadataVersion:
                description: The highest format level that the nodes support.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: kafkatopics.kafka.klamm.io
spec:
  group: kafka.klamm.io
  names:
    categories:
    - klamm
    kind: KafkaTopic
    plural: kafkatopics
    shortNames:
    - kt
    singular: kafkatopic
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.klamm\.io/cluster
      name: Cluster
      type: string
    - jsonPath: .spec.partitions
      name: Partitions
      type: integer
    - jsonPath: .spec.replicas
      name: Replication factor
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A topic in the Kafka that its cluster label names.
        properties:
          spec:
            description: The topic that is wanted.
            properties:
              config:
                description: Topic settings, by Apache Kafka's names. A setting that is missing here is removed from the topic.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              partitions:
                description: The number of partitions, which can only grow. The default is the brokers' `num.partitions`.
                format: int32
                minimum: 1
                type: integer
              replicas:
                description: The copies of each partition. The default is the brokers' `default.replication.factor`.
                format: int32
                maximum: 32767
                minimum: 1
                type: integer
              topicName:
                description: The topic's name, where the resource's own cannot be. It cannot change once the topic is managed.
                maxLength: 249
                type: string
                x-kubernetes-validations:
                - message: a topic's name is made of letters, digits, '.', '_' and '-'
                  rule: self.matches('^[a-zA-Z0-9._-]+$') && self != '.' && self != '..'
            type: object
          status:
            default:
              observedGeneration: -1
            description: The topic as the operator last saw it.
            properties:
              conditions:
                description: Whether the topic matches the spec, and why not.
                items:
                  description: One fact about the resource. There can be several of type Warning.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: Ready, NotReady, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              replicasChange:
                description: How far a change of `spec.replicas` has come.
                properties:
                  message:
                    description: What is left to do.
                    type: string
                  state:
                    description: '`pending` until the first replica moves, and then `ongoing`.'
                    enum:
                    - pending
                    - ongoing
                    type: string
                  targetReplicas:
                    description: The number of replicas that each partition is to have.
                    format: int32
                    type: integer
                required:
                - message
                - state
                - targetReplicas
                type: object
              topicId:
                description: The id of that topic. Deleting the resource deletes no topic but this one.
                type: string
              topicName:
                description: The name of the topic that this resource manages.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.klamm\.io/cluster
      name: Cluster
      type: string
    - jsonPath: .spec.partitions
      name: Partitions
      type: integer
    - jsonPath: .spec.replicas
      name: Replication factor
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A topic in the Kafka that its cluster label names.
        properties:
          spec:
            description: The topic that is wanted.
            properties:
              config:
                description: Topic settings, by Apache Kafka's names. A setting that is missing here is removed from the topic.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              partitions:
                description: The number of partitions, which can only grow. The default is the brokers' `num.partitions`.
                format: int32
                minimum: 1
                type: integer
              replicas:
                description: The copies of each partition. The default is the brokers' `default.replication.factor`.
                format: int32
                maximum: 32767
                minimum: 1
                type: integer
              topicName:
                description: The topic's name, where the resource's own cannot be. It cannot change once the topic is managed.
                maxLength: 249
                type: string
                x-kubernetes-validations:
                - message: a topic's name is made of letters, digits, '.', '_' and '-'
                  rule: self.matches('^[a-zA-Z0-9._-]+$') && self != '.' && self != '..'
            type: object
          status:
            default:
              observedGeneration: -1
            description: The topic as the operator last saw it.
            properties:
              conditions:
                description: Whether the topic matches the spec, and why not.
                items:
                  description: One fact about the resource. There can be several of type Warning.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: Ready, NotReady, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              replicasChange:
                description: How far a change of `spec.replicas` has come.
                properties:
                  message:
                    description: What is left to do.
                    type: string
                  state:
                    description: '`pending` until the first replica moves, and then `ongoing`.'
                    enum:
                    - pending
                    - ongoing
                    type: string
                  targetReplicas:
                    description: The number of replicas that each partition is to have.
                    format: int32
                    type: integer
                required:
                - message
                - state
                - targetReplicas
                type: object
              topicId:
                description: The id of that topic. Deleting the resource deletes no topic but this one.
                type: string
              topicName:
                description: The name of the topic that this resource manages.
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: kafkausers.kafka.klamm.io
spec:
  group: kafka.klamm.io
  names:
    categories:
    - klamm
    kind: KafkaUser
    plural: kafkausers
    shortNames:
    - ku
    singular: kafkauser
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.klamm\.io/cluster
      name: Cluster
      type: string
    - jsonPath: .spec.authentication.type
      name: Authentication
      type: string
    - jsonPath: .spec.authorization.type
      name: Authorization
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A user of the Kafka that its cluster label names.
        properties:
          spec:
            description: The user that is wanted.
            properties:
              authentication:
                description: The user's credentials. Without this it gets none, which suits one who logs in with a token.
                properties:
                  password:
                    description: 'For `scram-sha-512`: the password, instead of a generated one.'
                    properties:
                      valueFrom:
                        description: Where the password is. It is followed when it changes.
                        properties:
                          secretKeyRef:
                            description: A key of a Secret in the KafkaUser's namespace.
                            properties:
                              key:
                                description: The key.
                                type: string
                              name:
                                description: The Secret's name.
                                type: string
                              optional:
                                description: 'Has no effect: a password that is missing is always an error.'
                                type: boolean
                            required:
                            - key
                            - name
                            type: object
                        required:
                        - secretKeyRef
                        type: object
                    required:
                    - valueFrom
                    type: object
                  renewalDays:
                    description: 'For `tls`: how many days before its end a certificate is renewed. The default is the clients CA''s.'
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  type:
                    description: '`tls` for a certificate from the clients CA, `tls-external` for one that you issue, or `scram-sha-512`.'
                    enum:
                    - tls
                    - tls-external
                    - scram-sha-512
                    type: string
                  validityDays:
                    description: 'For `tls`: for how many days a certificate is valid. The default is the clients CA''s.'
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: password is only for the type scram-sha-512
                  rule: '!has(self.password) || self.type == ''scram-sha-512'''
                - message: validityDays and renewalDays go together, for the type tls, and renewalDays must be the smaller
                  rule: 'has(self.validityDays) ? self.type == ''tls'' && has(self.renewalDays) && self.renewalDays < self.validityDays : !has(self.renewalDays)'
              authorization:
                description: What the user may do. The Kafka must have `authorization`.
                properties:
                  acls:
                    description: The user's ACLs. Any other that the cluster has for this user is deleted.
                    items:
                      properties:
                        host:
                          description: The client's IP address. The default is `*`, for any.
                          type: string
                        operation:
                          description: The older way to name one operation.
                          enum:
                          - Read
                          - Write
                          - Create
                          - Delete
                          - Alter
                          - Describe
                          - ClusterAction
                          - AlterConfigs
                          - DescribeConfigs
                          - IdempotentWrite
                          - All
                          type: string
                        operations:
                          description: What is allowed or denied.
                          items:
                            enum:
                            - Read
                            - Write
                            - Create
                            - Delete
                            - Alter
                            - Describe
                            - ClusterAction
                            - AlterConfigs
                            - DescribeConfigs
                            - IdempotentWrite
                            - All
                            type: string
                          type: array
                        resource:
                          description: What the rule is about.
                          properties:
                            name:
                              description: Its name, or `*` for all. The cluster has none.
                              type: string
                            patternType:
                              description: Whether `name` is the whole name, which is the default, or its beginning.
                              enum:
                              - literal
                              - prefix
                              type: string
                            type:
                              description: The kind of resource.
                              enum:
                              - topic
                              - group
                              - cluster
                              - transactionalId
                              type: string
                          required:
                          - type
                          type: object
                        type:
                          description: '`allow`, the default, or `deny`, which wins.'
                          enum:
                          - allow
                          - deny
                          type: string
                      required:
                      - resource
                      type: object
                    type: array
                  type:
                    description: '`simple`.'
                    enum:
                    - simple
                    type: string
                required:
                - acls
                - type
                type: object
              quotas:
                description: Limits on the user, at each broker.
                properties:
                  consumerByteRate:
                    description: Bytes that may be fetched in a second.
                    format: int64
                    minimum: 0
                    type: integer
                  controllerMutationRate:
                    description: Partitions that may be created or deleted in a second.
                    format: double
                    minimum: 0
                    type: number
                  producerByteRate:
                    description: Bytes that may be produced in a second.
                    format: int64
                    minimum: 0
                    type: integer
                  requestPercentage:
                    description: The share of one thread's time that requests may take.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              template:
                description: Additions to the objects that are made for the user.
                properties:
                  secret:
                    description: For the user's Secret.
                    properties:
                      metadata:
                        description: Labels and annotations.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations to add.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels to add. The operator's own win.
                            type: object
                        type: object
                    type: object
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: The user as the operator last saw it.
            properties:
              conditions:
                description: Whether the cluster and the Secret match the spec, and why not.
                items:
                  description: One fact about the resource. There can be several of type Warning.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: Ready, NotReady, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              secret:
                description: The Secret that holds the user's credentials.
                type: string
              username:
                description: The name by which the cluster knows the user.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.klamm\.io/cluster
      name: Cluster
      type: string
    - jsonPath: .spec.authentication.type
      name: Authentication
      type: string
    - jsonPath: .spec.authorization.type
      name: Authorization
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A user of the Kafka that its cluster label names.
        properties:
          spec:
            description: The user that is wanted.
            properties:
              authentication:
                description: The user's credentials. Without this it gets none, which suits one who logs in with a token.
                properties:
                  password:
                    description: 'For `scram-sha-512`: the password, instead of a generated one.'
                    properties:
                      valueFrom:
                        description: Where the password is. It is followed when it changes.
                        properties:
                          secretKeyRef:
                            description: A key of a Secret in the KafkaUser's namespace.
                            properties:
                              key:
                                description: The key.
                                type: string
                              name:
                                description: The Secret's name.
                                type: string
                              optional:
                                description: 'Has no effect: a password that is missing is always an error.'
                                type: boolean
                            required:
                            - key
                            - name
                            type: object
                        required:
                        - secretKeyRef
                        type: object
                    required:
                    - valueFrom
                    type: object
                  renewalDays:
                    description: 'For `tls`: how many days before its end a certificate is renewed. The default is the clients CA''s.'
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  type:
                    description: '`tls` for a certificate from the clients CA, `tls-external` for one that you issue, or `scram-sha-512`.'
                    enum:
                    - tls
                    - tls-external
                    - scram-sha-512
                    type: string
                  validityDays:
                    description: 'For `tls`: for how many days a certificate is valid. The default is the clients CA''s.'
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: password is only for the type scram-sha-512
                  rule: '!has(self.password) || self.type == ''scram-sha-512'''
                - message: validityDays and renewalDays go together, for the type tls, and renewalDays must be the smaller
                  rule: 'has(self.validityDays) ? self.type == ''tls'' && has(self.renewalDays) && self.renewalDays < self.validityDays : !has(self.renewalDays)'
              authorization:
                description: What the user may do. The Kafka must have `authorization`.
                properties:
                  acls:
                    description: The user's ACLs. Any other that the cluster has for this user is deleted.
                    items:
                      properties:
                        host:
                          description: The client's IP address. The default is `*`, for any.
                          type: string
                        operation:
                          description: The older way to name one operation.
                          enum:
                          - Read
                          - Write
                          - Create
                          - Delete
                          - Alter
                          - Describe
                          - ClusterAction
                          - AlterConfigs
                          - DescribeConfigs
                          - IdempotentWrite
                          - All
                          type: string
                        operations:
                          description: What is allowed or denied.
                          items:
                            enum:
                            - Read
                            - Write
                            - Create
                            - Delete
                            - Alter
                            - Describe
                            - ClusterAction
                            - AlterConfigs
                            - DescribeConfigs
                            - IdempotentWrite
                            - All
                            type: string
                          type: array
                        resource:
                          description: What the rule is about.
                          properties:
                            name:
                              description: Its name, or `*` for all. The cluster has none.
                              type: string
                            patternType:
                              description: Whether `name` is the whole name, which is the default, or its beginning.
                              enum:
                              - literal
                              - prefix
                              type: string
                            type:
                              description: The kind of resource.
                              enum:
                              - topic
                              - group
                              - cluster
                              - transactionalId
                              type: string
                          required:
                          - type
                          type: object
                        type:
                          description: '`allow`, the default, or `deny`, which wins.'
                          enum:
                          - allow
                          - deny
                          type: string
                      required:
                      - resource
                      type: object
                    type: array
                  type:
                    description: '`simple`.'
                    enum:
                    - simple
                    type: string
                required:
                - acls
                - type
                type: object
              quotas:
                description: Limits on the user, at each broker.
                properties:
                  consumerByteRate:
                    description: Bytes that may be fetched in a second.
                    format: int64
                    minimum: 0
                    type: integer
                  controllerMutationRate:
                    description: Partitions that may be created or deleted in a second.
                    format: double
                    minimum: 0
                    type: number
                  producerByteRate:
                    description: Bytes that may be produced in a second.
                    format: int64
                    minimum: 0
                    type: integer
                  requestPercentage:
                    description: The share of one thread's time that requests may take.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              template:
                description: Additions to the objects that are made for the user.
                properties:
                  secret:
                    description: For the user's Secret.
                    properties:
                      metadata:
                        description: Labels and annotations.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations to add.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels to add. The operator's own win.
                            type: object
                        type: object
                    type: object
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: The user as the operator last saw it.
            properties:
              conditions:
                description: Whether the cluster and the Secret match the spec, and why not.
                items:
                  description: One fact about the resource. There can be several of type Warning.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: Ready, NotReady, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              secret:
                description: The Secret that holds the user's credentials.
                type: string
              username:
                description: The name by which the cluster knows the user.
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: klamm-operator:klamm:nodes
  labels:
    app.kubernetes.io/name: klamm-operator
    app.kubernetes.io/instance: "klamm"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: klamm-operator:klamm
  labels:
    app.kubernetes.io/name: klamm-operator
    app.kubernetes.io/instance: "klamm"
rules:
  - apiGroups: [kafka.klamm.io]
    resources: [kafkas]
    verbs: [get, list, watch]
  - apiGroups: [kafka.klamm.io]
    resources: [kafkanodepools]
    verbs: [list, watch, patch]
  - apiGroups: [kafka.klamm.io]
    resources: [kafkatopics, kafkausers]
    verbs: [list, watch, patch]
  - apiGroups: [kafka.klamm.io]
    resources: [kafkas/status, kafkanodepools/status, kafkatopics/status, kafkausers/status]
    verbs: [patch]
  # Where OwnerReferencesPermissionEnforcement is on, changing an object's owner takes `delete`.
  - apiGroups: [""]
    resources: [configmaps, secrets, serviceaccounts, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies, ingresses]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [tlsroutes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [route.openshift.io]
    resources: [routes]
    verbs: [get, list, watch, create, patch, delete]
  # OpenShift asks for this where a Route names its host.
  - apiGroups: [route.openshift.io]
    resources: [routes/custom-host]
    verbs: [create, update]
  # An annotation there says whether OpenShift chooses the pods' ids. In a Role this covers only its own namespace.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: klamm-operator:klamm:nodes
  labels:
    app.kubernetes.io/name: klamm-operator
    app.kubernetes.io/instance: "klamm"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: klamm-operator:klamm:nodes
subjects:
  - kind: ServiceAccount
    name: klamm-operator
    namespace: "klamm"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: klamm-operator:klamm
  labels:
    app.kubernetes.io/name: klamm-operator
    app.kubernetes.io/instance: "klamm"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: klamm-operator:klamm
subjects:
  - kind: ServiceAccount
    name: klamm-operator
    namespace: "klamm"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: klamm-operator-lease
  namespace: "klamm"
  labels:
    app.kubernetes.io/name: klamm-operator
    app.kubernetes.io/instance: "klamm"
rules:
  # RBAC cannot tie `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [klamm-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: klamm-operator-lease
  namespace: "klamm"
  labels:
    app.kubernetes.io/name: klamm-operator
    app.kubernetes.io/instance: "klamm"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: klamm-operator-lease
subjects:
  - kind: ServiceAccount
    name: klamm-operator
    namespace: "klamm"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: klamm-operator
  namespace: "klamm"
  labels:
    app.kubernetes.io/name: klamm-operator
    app.kubernetes.io/instance: "klamm"
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: klamm-operator
      app.kubernetes.io/instance: "klamm"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: klamm-operator
        app.kubernetes.io/instance: "klamm"
    spec:
      serviceAccountName: klamm-operator
      enableServiceLinks: false
      # No runAsUser: the image names a numeric user, and OpenShift assigns one of its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: "localhost/klamm:dev"
          imagePullPolicy: IfNotPresent
          command: [/klamm-operator]
          env:
            - name: KLAMM_API_GROUP
              value: "kafka.klamm.io"
            - name: KLAMM_BROKER_IMAGE
              value: "localhost/klamm:dev"
            - name: KLAMM_BROKER_IMAGE_PULL_POLICY
              value: IfNotPresent
            - name: KLAMM_RESYNC_SECONDS
              value: "120"
            - name: KLAMM_CLUSTER_DOMAIN
              value: "cluster.local"
            - name: KLAMM_LOG_LEVEL
              value: info
            - name: KLAMM_LEASE_NAME
              value: klamm-operator
            - name: KLAMM_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: KLAMM_IDENTITY
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
