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
                description: The number of nodes. It can grow in a pool without the controller role; other changes are refused.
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
                    description: Whether a `persistent-claim` is deleted with the Kafka. The default is false.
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
                    description: The size of a `persistent-claim`, such as 100Gi. A later change is not applied, and raises a warning.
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
                          description: Whether a `persistent-claim` is deleted with the Kafka. The default is false.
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
                          description: The size of a `persistent-claim`, such as 100Gi. A later change is not applied, and raises a warning.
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
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - replicas
            - roles
            - storage
            type: object
          status:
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
                      description: Ready, NotReady, Warning, Unmanaged or ReconciliationPaused.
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
                description: The number of nodes. It can grow in a pool without the controller role; other changes are refused.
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
                    description: Whether a `persistent-claim` is deleted with the Kafka. The default is false.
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
                    description: The size of a `persistent-claim`, such as 100Gi. A later change is not applied, and raises a warning.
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
                          description: Whether a `persistent-claim` is deleted with the Kafka. The default is false.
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
                          description: The size of a `persistent-claim`, such as 100Gi. A later change is not applied, and raises a warning.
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
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - replicas
            - roles
            - storage
            type: object
          status:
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
                      description: Ready, NotReady, Warning, Unmanaged or ReconciliationPaused.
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
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              clusterCa:
                description: The certificate authority that signs the nodes' certificates.
                properties:
                  certificateExpirationPolicy:
                    description: Only `renew-certificate`, the default, is supported; a cluster that asks for `replace-key` is refused.
                    enum:
                    - renew-certificate
                    - replace-key
                    type: string
                  generateCertificateAuthority:
                    description: Only true, the default, is supported; a cluster that brings its own CA is refused.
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
                description: Topics are always managed, so an empty `topicOperator` is honoured. Anything else raises a warning.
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
                    description: 'Not supported: a cluster that sets this is refused.'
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
                          description: 'Not supported: a cluster that sets this is refused.'
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        configuration:
                          description: A cluster that sets `brokerCertChainAndKey` is refused. Anything else is accepted with a warning.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: Up to 11 lower-case letters and digits.
                          maxLength: 11
                          pattern: ^[a-z0-9]{1,11}$
                          type: string
                        networkPolicyPeers:
                          description: 'Not supported: a cluster that sets this is refused.'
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
                          description: Whether connections are encrypted, with a certificate from the cluster CA.
                          type: boolean
                        type:
                          description: From where the listener is reached. Only `internal` is supported; a cluster with another type is refused.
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
                    description: Accepted with a warning; has no effect.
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
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  readinessProbe:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicas:
                    description: The number of nodes, each both broker and controller, of a cluster that has no KafkaNodePool. It cannot change.
                    format: int32
                    maximum: 500
                    minimum: 1
                    type: integer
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
                        description: Whether a `persistent-claim` is deleted with the Kafka. The default is false.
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
                        description: The size of a `persistent-claim`, such as 100Gi. A later change is not applied, and raises a warning.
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
                              description: Whether a `persistent-claim` is deleted with the Kafka. The default is false.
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
                              description: The size of a `persistent-claim`, such as 100Gi. A later change is not applied, and raises a warning.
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
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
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
                description: Accepted with a warning; has no effect.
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
            description: The cluster as the operator last saw it.
            properties:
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
                      description: Ready, NotReady, Warning, Unmanaged or ReconciliationPaused.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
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
                            description: A DNS name.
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
                description: Accepted with a warning; has no effect.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              clusterCa:
                description: The certificate authority that signs the nodes' certificates.
                properties:
                  certificateExpirationPolicy:
                    description: Only `renew-certificate`, the default, is supported; a cluster that asks for `replace-key` is refused.
                    enum:
                    - renew-certificate
                    - replace-key
                    type: string
                  generateCertificateAuthority:
                    description: Only true, the default, is supported; a cluster that brings its own CA is refused.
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
                description: Topics are always managed, so an empty `topicOperator` is honoured. Anything else raises a warning.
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
                    description: 'Not supported: a cluster that sets this is refused.'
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
                          description: 'Not supported: a cluster that sets this is refused.'
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        configuration:
                          description: A cluster that sets `brokerCertChainAndKey` is refused. Anything else is accepted with a warning.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: Up to 11 lower-case letters and digits.
                          maxLength: 11
                          pattern: ^[a-z0-9]{1,11}$
                          type: string
                        networkPolicyPeers:
                          description: 'Not supported: a cluster that sets this is refused.'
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
                          description: Whether connections are encrypted, with a certificate from the cluster CA.
                          type: boolean
                        type:
                          description: From where the listener is reached. Only `internal` is supported; a cluster with another type is refused.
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
                    description: Accepted with a warning; has no effect.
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
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  readinessProbe:
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicas:
                    description: The number of nodes, each both broker and controller, of a cluster that has no KafkaNodePool. It cannot change.
                    format: int32
                    maximum: 500
                    minimum: 1
                    type: integer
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
                        description: Whether a `persistent-claim` is deleted with the Kafka. The default is false.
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
                        description: The size of a `persistent-claim`, such as 100Gi. A later change is not applied, and raises a warning.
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
                              description: Whether a `persistent-claim` is deleted with the Kafka. The default is false.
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
                              description: The size of a `persistent-claim`, such as 100Gi. A later change is not applied, and raises a warning.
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
                    description: Accepted with a warning; has no effect.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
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
                description: Accepted with a warning; has no effect.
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
            description: The cluster as the operator last saw it.
            properties:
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
                      description: Ready, NotReady, Warning, Unmanaged or ReconciliationPaused.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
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
                            description: A DNS name.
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
                description: The copies of each partition, which cannot change. The default is the brokers' `default.replication.factor`.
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
                      description: Ready, NotReady, Warning, Unmanaged or ReconciliationPaused.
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
                description: The copies of each partition, which cannot change. The default is the brokers' `default.replication.factor`.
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
                      description: Ready, NotReady, Warning, Unmanaged or ReconciliationPaused.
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
    verbs: [list, watch]
  - apiGroups: [kafka.klamm.io]
    resources: [kafkatopics]
    verbs: [list, watch, patch]
  - apiGroups: [kafka.klamm.io]
    resources: [kafkas/status, kafkanodepools/status, kafkatopics/status]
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
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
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
