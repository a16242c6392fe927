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
                properties:
                  -XX: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  -Xms: {"type":"string"}
                  -Xmx: {"type":"string"}
                  gcLoggingEnabled: {"type":"boolean"}
                  javaSystemProperties: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                type: object
              replicas:
                description: The number of nodes. Those with the highest ids go first, once they have given up their replicas and votes.
                format: int32
                maximum: 500
                minimum: 0
                type: integer
              resources:
                description: The CPU and memory of each node. The default is the Kafka's `spec.kafka.resources`.
                properties:
                  claims:
                    description: Accepted with a warning; has no effect.
                    items: {"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"}
                    type: array
                  limits:
                    additionalProperties:
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-preserve-unknown-fields: true
                    description: The most that the node may use.
                    type: object
                  requests:
                    additionalProperties:
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                      x-kubernetes-preserve-unknown-fields: true
                    description: What the scheduler sets aside for the node.
                    type: object
                type: object
              roles:
                description: A broker holds partitions; a controller votes in the metadata quorum. A node can be both.
                items: {"enum":["broker","controller"],"type":"string"}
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
                    items: {"properties":{"broker":{"type":"integer"},"class":{"type":"string"}},"type":"object"}
                    type: array
                  selector:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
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
                          items: {"properties":{"broker":{"type":"integer"},"class":{"type":"string"}},"type":"object"}
                          type: array
                        selector:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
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
                - message: jbod needs volumes
                  rule: self.type != 'jbod' || has(self.volumes)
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
                    properties:
                      env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                      securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                      volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                    type: object
                  kafkaContainer:
                    description: The container's env, securityContext and volumeMounts.
                    properties:
                      env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"fieldRef":{"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"type":"object"},"resourceFieldRef":{"properties":{"containerName":{"type":"string"},"divisor":{"x-kubernetes-preserve-unknown-fields":true},"resource":{"type":"string"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                      securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                      volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                    type: object
                  perBrokerTLSRoute:
                    description: The metadata of each broker's TLSRoutes.
                    properties:
                      metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                    type: object
                  perPodIngress:
                    description: The metadata of each broker's Ingresses.
                    properties:
                      metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                    type: object
                  perPodRoute:
                    description: The metadata of each broker's Routes.
                    properties:
                      metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                    type: object
                  perPodService:
                    description: The metadata of each broker's Services.
                    properties:
                      metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                    type: object
                  persistentVolumeClaim:
                    description: The claims' metadata.
                    properties:
                      metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                    type: object
                  pod:
                    description: The pods' metadata, affinity, tolerations, topologySpreadConstraints, nodeSelector, priorityClassName, schedulerName, securityContext, hostUsers, imagePullSecrets, terminationGracePeriodSeconds, hostAliases, dnsPolicy, dnsConfig, enableServiceLinks and volumes.
                    properties:
                      affinity:
                        properties:
                          nodeAffinity: {"properties":{"preferredDuringSchedulingIgnoredDuringExecution":{"items":{"properties":{"preference":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchFields":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"},"requiredDuringSchedulingIgnoredDuringExecution":{"properties":{"nodeSelectorTerms":{"items":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchFields":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"}},"type":"object"}
                          podAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"podAffinityTerm":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"}
                              requiredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"type":"array"}
                            type: object
                          podAntiAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"podAffinityTerm":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"}
                              requiredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"type":"array"}
                            type: object
                        type: object
                      dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                      dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                      enableServiceLinks: {"type":"boolean"}
                      hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                      hostUsers: {"type":"boolean"}
                      imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                      metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                      nodeSelector: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                      priorityClassName: {"type":"string"}
                      schedulerName: {"type":"string"}
                      securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                      templatedVolumes:
                        description: Accepted with a warning; has no effect.
                        items: {"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"}
                        type: array
                      terminationGracePeriodSeconds: {"type":"integer"}
                      tmpDirSizeLimit:
                        description: Accepted with a warning; has no effect.
                        type: string
                      tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                      topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                      volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                    type: object
                  podDisruptionBudget:
                    description: 'In a Kafka: the budget''s metadata.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  podSet:
                    description: The StatefulSets' metadata.
                    properties:
                      metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                    type: object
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
                      description: Ready, NotReady, Reconciling, Stalled, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
                  type: object
                type: array
              labelSelector:
                description: Selects the pool's pods.
                type: string
              nodeIds:
                description: The ids of the pool's nodes.
                items: {"format":"int32","type":"integer"}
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
                items: {"enum":["broker","controller"],"type":"string"}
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
        properties:
          spec:
            properties:
              jvmOptions: {"properties":{"-XX":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"-Xms":{"type":"string"},"-Xmx":{"type":"string"},"gcLoggingEnabled":{"type":"boolean"},"javaSystemProperties":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}},"type":"object"}
              replicas: {"format":"int32","maximum":500,"minimum":0,"type":"integer"}
              resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"additionalProperties":{"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-preserve-unknown-fields":true},"type":"object"},"requests":{"additionalProperties":{"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-preserve-unknown-fields":true},"type":"object"}},"type":"object"}
              roles: {"items":{"enum":["broker","controller"],"type":"string"},"maxItems":2,"minItems":1,"type":"array"}
              storage:
                properties:
                  class: {"type":"string"}
                  deleteClaim: {"type":"boolean"}
                  id: {"format":"int32","minimum":0,"type":"integer"}
                  kraftMetadata: {"enum":["shared"],"type":"string"}
                  overrides: {"items":{"properties":{"broker":{"type":"integer"},"class":{"type":"string"}},"type":"object"},"type":"array"}
                  selector: {"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"}
                  size: {"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-int-or-string":true}
                  sizeLimit: {"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-int-or-string":true}
                  type: {"enum":["ephemeral","persistent-claim","jbod"],"type":"string"}
                  volumeAttributesClass: {"type":"string"}
                  volumes: {"items":{"properties":{"class":{"type":"string"},"deleteClaim":{"type":"boolean"},"id":{"format":"int32","minimum":0,"type":"integer"},"kraftMetadata":{"enum":["shared"],"type":"string"},"overrides":{"items":{"properties":{"broker":{"type":"integer"},"class":{"type":"string"}},"type":"object"},"type":"array"},"selector":{"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"},"size":{"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-int-or-string":true},"sizeLimit":{"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-int-or-string":true},"type":{"enum":["ephemeral","persistent-claim","jbod"],"type":"string"},"volumeAttributesClass":{"type":"string"}},"required":["type"],"type":"object"},"maxItems":64,"minItems":1,"type":"array","x-kubernetes-validations":[{"message":"a jbod volume is ephemeral or persistent-claim","rule":"self.all(v, v.type != 'jbod')"},{"message":"a persistent-claim needs a size","rule":"self.all(v, v.type != 'persistent-claim' || has(v.size))"},{"message":"each volume needs an id of its own","rule":"self.all(a, has(a.id) && self.exists_one(b, has(b.id) && a.id == b.id))"}]}
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: a persistent-claim needs a size
                  rule: self.type != 'persistent-claim' || has(self.size)
                - message: jbod needs volumes
                  rule: self.type != 'jbod' || has(self.volumes)
              template:
                properties:
                  bootstrapService: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  brokersService: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  clusterCaCert: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  externalBootstrapIngress: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  externalBootstrapRoute: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  externalBootstrapService: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  externalBootstrapTLSRoute: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  initContainer:
                    properties:
                      env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                      securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                      volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                    type: object
                  kafkaContainer:
                    properties:
                      env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"fieldRef":{"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"type":"object"},"resourceFieldRef":{"properties":{"containerName":{"type":"string"},"divisor":{"x-kubernetes-preserve-unknown-fields":true},"resource":{"type":"string"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                      securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                      volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                    type: object
                  perBrokerTLSRoute: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                  perPodIngress: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                  perPodRoute: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                  perPodService: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                  persistentVolumeClaim: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                  pod:
                    properties:
                      affinity:
                        properties:
                          nodeAffinity: {"properties":{"preferredDuringSchedulingIgnoredDuringExecution":{"items":{"properties":{"preference":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchFields":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"},"requiredDuringSchedulingIgnoredDuringExecution":{"properties":{"nodeSelectorTerms":{"items":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchFields":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"}},"type":"object"}
                          podAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"podAffinityTerm":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"}
                              requiredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"type":"array"}
                            type: object
                          podAntiAffinity:
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"podAffinityTerm":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"}
                              requiredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"type":"array"}
                            type: object
                        type: object
                      dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                      dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                      enableServiceLinks: {"type":"boolean"}
                      hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                      hostUsers: {"type":"boolean"}
                      imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                      metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                      nodeSelector: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                      priorityClassName: {"type":"string"}
                      schedulerName: {"type":"string"}
                      securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                      templatedVolumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                      terminationGracePeriodSeconds: {"type":"integer"}
                      tmpDirSizeLimit: {"type":"string"}
                      tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                      topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                      volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                    type: object
                  podDisruptionBudget: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  podSet: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                  serviceAccount: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  statefulset: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                type: object
            required:
            - replicas
            - roles
            - storage
            type: object
          status: {"default":{"observedGeneration":-1},"properties":{"clusterId":{"type":"string"},"conditions":{"items":{"properties":{"lastTransitionTime":{"type":"string"},"message":{"type":"string"},"reason":{"type":"string"},"status":{"type":"string"},"type":{"type":"string"}},"type":"object"},"type":"array"},"labelSelector":{"type":"string"},"nodeIds":{"items":{"format":"int32","type":"integer"},"type":"array"},"observedGeneration":{"format":"int64","type":"integer"},"replicas":{"format":"int32","type":"integer"},"roles":{"items":{"enum":["broker","controller"],"type":"string"},"type":"array"}},"type":"object"}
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
              allowedNamespaces:
                description: The other namespaces whose topics and users may bind to this cluster. The default is none.
                items:
                  description: A namespace whose KafkaTopics and KafkaUsers may bind to this cluster, and what they may claim.
                  properties:
                    name:
                      description: The namespace's name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    prefixes:
                      description: |-
                        The namespace owns every topic, group and transactional id whose name starts with one of these. No two
                        namespaces' prefixes may overlap. The default is its name and a dot.
                      items: {"maxLength":249,"pattern":"^[a-zA-Z0-9][a-zA-Z0-9._-]*$","type":"string"}
                      type: array
                    readableTopics:
                      description: Other topics that its users may be given the right to read. A `*` at the end stands for any text.
                      items: {"maxLength":250,"minLength":1,"pattern":"^[a-zA-Z0-9._-]*\\*?$","type":"string"}
                      type: array
                    userQuotas:
                      description: The quotas of each of its users, who may ask for less. They can set no quota that is missing here.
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
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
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
                x-kubernetes-preserve-unknown-fields: true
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
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: renewalDays (default 30) must be less than validityDays (default 365)
                  rule: '(has(self.renewalDays) ? self.renewalDays : 30) < (has(self.validityDays) ? self.validityDays : 365)'
              cruiseControl:
                description: Accepted with a warning; has no effect.
                properties:
                  apiUsers: {"properties":{"type":{"enum":["hashLoginService"],"type":"string"},"valueFrom":{"properties":{"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"}
                  autoRebalance: {"items":{"properties":{"mode":{"enum":["add-brokers","remove-brokers"],"type":"string"},"template":{"properties":{"name":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                  brokerCapacity: {"properties":{"cpu":{"type":"string"},"cpuUtilization":{"type":"integer"},"disk":{"type":"string"},"inboundNetwork":{"type":"string"},"outboundNetwork":{"type":"string"},"overrides":{"items":{"properties":{"brokers":{"items":{"type":"integer"},"type":"array"},"cpu":{"type":"string"},"inboundNetwork":{"type":"string"},"outboundNetwork":{"type":"string"}},"type":"object"},"type":"array"}},"type":"object"}
                  config: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  image: {"type":"string"}
                  jvmOptions: {"properties":{"-XX":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"-Xms":{"type":"string"},"-Xmx":{"type":"string"},"gcLoggingEnabled":{"type":"boolean"},"javaSystemProperties":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}},"type":"object"}
                  livenessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  logging: {"properties":{"loggers":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":{"enum":["external","inline"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"}
                  metricsConfig: {"properties":{"type":{"enum":["jmxPrometheusExporter","strimziMetricsReporter"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"},"values":{"properties":{"allowList":{"items":{"type":"string"},"type":"array"}},"type":"object"}},"type":"object"}
                  readinessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                  template:
                    properties:
                      apiService: {"properties":{"ipFamilies":{"items":{"enum":["IPv4","IPv6"],"type":"string"},"type":"array"},"ipFamilyPolicy":{"enum":["PreferDualStack","RequireDualStack","SingleStack"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      cruiseControlContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      deployment: {"properties":{"deploymentStrategy":{"enum":["Recreate","RollingUpdate"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      podDisruptionBudget: {"properties":{"maxUnavailable":{"type":"integer"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      tlsSidecarContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                    type: object
                  tlsSidecar: {"properties":{"image":{"type":"string"},"livenessProbe":{"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"},"logLevel":{"enum":["alert","crit","debug","emerg","err","info","notice","warning"],"type":"string"},"readinessProbe":{"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"},"resources":{"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                type: object
              entityOperator:
                description: Topics and users are always managed. `userOperator.secretPrefix` is honoured, and other fields raise a warning.
                properties:
                  template:
                    description: Accepted with a warning; has no effect.
                    properties:
                      deployment: {"properties":{"deploymentStrategy":{"enum":["Recreate","RollingUpdate"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      entityOperatorRole: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      podDisruptionBudget: {"properties":{"maxUnavailable":{"type":"integer"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      tlsSidecarContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      topicOperatorContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      topicOperatorRoleBinding: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      userOperatorContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      userOperatorRoleBinding: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                    type: object
                  tlsSidecar:
                    description: Accepted with a warning; has no effect.
                    properties:
                      image: {"type":"string"}
                      livenessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                      logLevel: {"enum":["alert","crit","debug","emerg","err","info","notice","warning"],"type":"string"}
                      readinessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                      resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                    type: object
                  topicOperator:
                    properties:
                      image:
                        description: Accepted with a warning; has no effect.
                        type: string
                      jvmOptions:
                        description: Accepted with a warning; has no effect.
                        properties:
                          -XX: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          -Xms: {"type":"string"}
                          -Xmx: {"type":"string"}
                          gcLoggingEnabled: {"type":"boolean"}
                          javaSystemProperties: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      livenessProbe:
                        description: Accepted with a warning; has no effect.
                        properties:
                          failureThreshold: {"type":"integer"}
                          initialDelaySeconds: {"type":"integer"}
                          periodSeconds: {"type":"integer"}
                          successThreshold: {"type":"integer"}
                          timeoutSeconds: {"type":"integer"}
                        type: object
                      logging:
                        description: Accepted with a warning; has no effect.
                        properties:
                          loggers: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          type: {"enum":["external","inline"],"type":"string"}
                          valueFrom: {"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}
                        type: object
                      readinessProbe:
                        description: Accepted with a warning; has no effect.
                        properties:
                          failureThreshold: {"type":"integer"}
                          initialDelaySeconds: {"type":"integer"}
                          periodSeconds: {"type":"integer"}
                          successThreshold: {"type":"integer"}
                          timeoutSeconds: {"type":"integer"}
                        type: object
                      reconciliationIntervalMs:
                        description: Accepted with a warning; has no effect.
                        type: integer
                      reconciliationIntervalSeconds:
                        description: Accepted with a warning; has no effect.
                        type: integer
                      resources:
                        description: Accepted with a warning; has no effect.
                        properties:
                          claims: {"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"}
                          limits: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          requests: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                        type: object
                      startupProbe:
                        description: Accepted with a warning; has no effect.
                        properties:
                          failureThreshold: {"type":"integer"}
                          initialDelaySeconds: {"type":"integer"}
                          periodSeconds: {"type":"integer"}
                          successThreshold: {"type":"integer"}
                          timeoutSeconds: {"type":"integer"}
                        type: object
                      topicMetadataMaxAttempts:
                        description: Accepted with a warning; has no effect.
                        type: integer
                      watchedNamespace:
                        description: Accepted with a warning; has no effect.
                        type: string
                      zookeeperSessionTimeoutSeconds:
                        description: Accepted with a warning; has no effect.
                        type: integer
                    type: object
                  userOperator:
                    properties:
                      image:
                        description: Accepted with a warning; has no effect.
                        type: string
                      jvmOptions:
                        description: Accepted with a warning; has no effect.
                        properties:
                          -XX: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          -Xms: {"type":"string"}
                          -Xmx: {"type":"string"}
                          gcLoggingEnabled: {"type":"boolean"}
                          javaSystemProperties: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      livenessProbe:
                        description: Accepted with a warning; has no effect.
                        properties:
                          failureThreshold: {"type":"integer"}
                          initialDelaySeconds: {"type":"integer"}
                          periodSeconds: {"type":"integer"}
                          successThreshold: {"type":"integer"}
                          timeoutSeconds: {"type":"integer"}
                        type: object
                      logging:
                        description: Accepted with a warning; has no effect.
                        properties:
                          loggers: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          type: {"enum":["external","inline"],"type":"string"}
                          valueFrom: {"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}
                        type: object
                      readinessProbe:
                        description: Accepted with a warning; has no effect.
                        properties:
                          failureThreshold: {"type":"integer"}
                          initialDelaySeconds: {"type":"integer"}
                          periodSeconds: {"type":"integer"}
                          successThreshold: {"type":"integer"}
                          timeoutSeconds: {"type":"integer"}
                        type: object
                      reconciliationIntervalMs:
                        description: Accepted with a warning; has no effect.
                        type: integer
                      reconciliationIntervalSeconds:
                        description: Accepted with a warning; has no effect.
                        type: integer
                      resources:
                        description: Accepted with a warning; has no effect.
                        properties:
                          claims: {"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"}
                          limits: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          requests: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                        type: object
                      secretPrefix: {"type":"string"}
                      watchedNamespace:
                        description: Accepted with a warning; has no effect.
                        type: string
                      zookeeperSessionTimeoutSeconds:
                        description: Accepted with a warning; has no effect.
                        type: integer
                    type: object
                type: object
              jmxTrans:
                description: Accepted with a warning; has no effect.
                properties:
                  image: {"type":"string"}
                  kafkaQueries: {"items":{"properties":{"attributes":{"items":{"type":"string"},"type":"array"},"outputs":{"items":{"type":"string"},"type":"array"},"targetMBean":{"type":"string"}},"type":"object"},"type":"array"}
                  logLevel: {"type":"string"}
                  outputDefinitions: {"items":{"properties":{"flushDelayInSeconds":{"type":"integer"},"host":{"type":"string"},"name":{"type":"string"},"outputType":{"type":"string"},"port":{"type":"integer"},"typeNames":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"}
                  resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                  template:
                    properties:
                      container:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      deployment: {"properties":{"deploymentStrategy":{"enum":["Recreate","RollingUpdate"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                    type: object
                type: object
              kafka:
                description: What all nodes of the cluster share.
                properties:
                  authorization:
                    description: What clients may do. Without this, everything.
                    properties:
                      allowOnError:
                        description: Not supported; the cluster is refused.
                        type: boolean
                      authorizerClass:
                        description: Not supported; the cluster is refused.
                        type: string
                      clientId:
                        description: Not supported; the cluster is refused.
                        type: string
                      connectTimeoutSeconds:
                        description: Not supported; the cluster is refused.
                        type: integer
                      delegateToKafkaAcls:
                        description: Not supported; the cluster is refused.
                        type: boolean
                      disableTlsHostnameVerification:
                        description: Not supported; the cluster is refused.
                        type: boolean
                      enableMetrics:
                        description: Not supported; the cluster is refused.
                        type: boolean
                      expireAfterMs:
                        description: Not supported; the cluster is refused.
                        type: integer
                      grantsAlwaysLatest:
                        description: Not supported; the cluster is refused.
                        type: boolean
                      grantsGcPeriodSeconds:
                        description: Not supported; the cluster is refused.
                        type: integer
                      grantsMaxIdleTimeSeconds:
                        description: Not supported; the cluster is refused.
                        type: integer
                      grantsRefreshPeriodSeconds:
                        description: Not supported; the cluster is refused.
                        type: integer
                      grantsRefreshPoolSize:
                        description: Not supported; the cluster is refused.
                        type: integer
                      httpRetries:
                        description: Not supported; the cluster is refused.
                        type: integer
                      includeAcceptHeader:
                        description: Not supported; the cluster is refused.
                        type: boolean
                      initialCacheCapacity:
                        description: Not supported; the cluster is refused.
                        type: integer
                      maximumCacheSize:
                        description: Not supported; the cluster is refused.
                        type: integer
                      readTimeoutSeconds:
                        description: Not supported; the cluster is refused.
                        type: integer
                      superUsers:
                        description: Users who may do everything, such as `admin` or `CN=admin`.
                        items: {"type":"string"}
                        type: array
                      supportsAdminApi:
                        description: Not supported; the cluster is refused.
                        type: boolean
                      tlsTrustedCertificates:
                        description: Not supported; the cluster is refused.
                        items: {"properties":{"certificate":{"type":"string"},"pattern":{"type":"string"},"secretName":{"type":"string"}},"type":"object","x-kubernetes-preserve-unknown-fields":true}
                        type: array
                      tokenEndpointUri:
                        description: Not supported; the cluster is refused.
                        type: string
                      type:
                        description: '`simple`, for ACLs. A cluster with another type is refused.'
                        type: string
                      url:
                        description: Not supported; the cluster is refused.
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
                    description: The nodes' container image. The default, which also replaces Strimzi's, is the operator's own.
                    type: string
                  jmxOptions:
                    description: Accepted with a warning; has no effect.
                    properties:
                      authentication: {"properties":{"type":{"enum":["password"],"type":"string"}},"type":"object"}
                    type: object
                  jvmOptions:
                    description: Accepted with a warning; has no effect.
                    properties:
                      -XX: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                      -Xms: {"type":"string"}
                      -Xmx: {"type":"string"}
                      gcLoggingEnabled: {"type":"boolean"}
                      javaSystemProperties: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                    type: object
                  listeners:
                    description: The ports that clients connect to.
                    items:
                      description: A port that clients connect to.
                      properties:
                        authentication:
                          description: How clients prove who they are. Without this, they are all ANONYMOUS.
                          properties:
                            accessTokenIsJwt:
                              description: Not supported; the cluster is refused.
                              type: boolean
                            checkAccessTokenType:
                              description: Not supported; the cluster is refused.
                              type: boolean
                            checkAudience:
                              description: 'For `oauth`: whether a token''s `aud` must hold `clientId`. The default is false.'
                              type: boolean
                            checkIssuer:
                              description: 'For `oauth`: whether `iss` is checked. The default is true.'
                              type: boolean
                            clientAudience:
                              description: Accepted with a warning; has no effect.
                              type: string
                            clientGrantType:
                              description: Accepted with a warning; has no effect.
                              type: string
                            clientId:
                              description: 'For `oauth`: the audience that `checkAudience` asks for.'
                              type: string
                            clientScope:
                              description: Accepted with a warning; has no effect.
                              type: string
                            clientSecret:
                              description: Accepted with a warning; has no effect.
                              properties:
                                key: {"type":"string"}
                                secretName: {"type":"string"}
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            connectTimeoutSeconds:
                              description: Accepted with a warning; has no effect.
                              type: integer
                            customClaimCheck:
                              description: Not supported; the cluster is refused.
                              type: string
                            disableTlsHostnameVerification:
                              description: Not supported; the cluster is refused.
                              type: boolean
                            enableECDSA:
                              description: Accepted with a warning; has no effect.
                              type: boolean
                            enableMetrics:
                              description: Accepted with a warning; has no effect.
                              type: boolean
                            enableOauthBearer:
                              description: Not supported; the cluster is refused.
                              type: boolean
                            enablePlain:
                              description: Not supported; the cluster is refused.
                              type: boolean
                            failFast:
                              description: Accepted with a warning; has no effect.
                              type: boolean
                            fallbackUserNameClaim:
                              description: Not supported; the cluster is refused.
                              type: string
                            fallbackUserNamePrefix:
                              description: Not supported; the cluster is refused.
                              type: string
                            groupsClaim:
                              description: Not supported; the cluster is refused.
                              type: string
                            groupsClaimDelimiter:
                              description: Not supported; the cluster is refused.
                              type: string
                            httpRetries:
                              description: Accepted with a warning; has no effect.
                              type: integer
                            httpRetryPauseMs:
                              description: Accepted with a warning; has no effect.
                              type: integer
                            includeAcceptHeader:
                              description: Accepted with a warning; has no effect.
                              type: boolean
                            introspectionEndpointUri:
                              description: Not supported; the cluster is refused.
                              type: string
                            jwksEndpointUri:
                              description: 'For `oauth`: the http or https address of the keys that sign tokens.'
                              type: string
                            jwksExpirySeconds:
                              description: Accepted with a warning; has no effect.
                              type: integer
                            jwksIgnoreKeyUse:
                              description: Not supported; the cluster is refused.
                              type: boolean
                            jwksMinRefreshPauseSeconds:
                              description: Accepted with a warning; has no effect.
                              type: integer
                            jwksRefreshSeconds:
                              description: 'For `oauth`: how often those keys are fetched again. The default is 300.'
                              format: int32
                              minimum: 1
                              type: integer
                            listenerConfig:
                              description: Not supported; the cluster is refused.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            maxSecondsWithoutReauthentication:
                              description: 'For `oauth`: after how long a connection must authenticate again, or be closed.'
                              format: int32
                              minimum: 1
                              type: integer
                            readTimeoutSeconds:
                              description: Accepted with a warning; has no effect.
                              type: integer
                            sasl:
                              description: Not supported; the cluster is refused.
                              type: boolean
                            secrets:
                              description: Not supported; the cluster is refused.
                              items: {"properties":{"key":{"type":"string"},"secretName":{"type":"string"}},"type":"object","x-kubernetes-preserve-unknown-fields":true}
                              type: array
                            serverBearerTokenLocation:
                              description: Not supported; the cluster is refused.
                              type: string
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
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            tokenEndpointUri:
                              description: Not supported; the cluster is refused.
                              type: string
                            type:
                              description: '`tls`, `scram-sha-512` or `oauth`. A cluster with another type is refused.'
                              type: string
                            userInfoEndpointUri:
                              description: Not supported; the cluster is refused.
                              type: string
                            userNameClaim:
                              description: 'For `oauth`: the claim that names the user. The default is `sub`.'
                              type: string
                            userNamePrefix:
                              description: Not supported; the cluster is refused.
                              type: string
                            validIssuerUri:
                              description: 'For `oauth`: what a token''s `iss` must be. Required unless `checkIssuer` is false.'
                              type: string
                            validTokenType:
                              description: Not supported; the cluster is refused.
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
                                  items: {"type":"string"}
                                  type: array
                                annotations:
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                  description: Annotations for the Service, and for its Ingress, Route or TLSRoute.
                                  type: object
                                externalIPs:
                                  description: 'For `nodeport`: the Service''s `externalIPs`.'
                                  items: {"type":"string"}
                                  type: array
                                host:
                                  description: The host of the Ingress, Route or TLSRoute.
                                  type: string
                                labels:
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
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
                              x-kubernetes-preserve-unknown-fields: true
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
                              x-kubernetes-preserve-unknown-fields: true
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
                                      x-kubernetes-preserve-unknown-fields: true
                                    description: Annotations for the Service, and for its Ingress, Route or TLSRoute.
                                    type: object
                                  broker:
                                    description: The broker's node id.
                                    format: int32
                                    type: integer
                                  externalIPs:
                                    description: 'For `nodeport`: the Service''s `externalIPs`.'
                                    items: {"type":"string"}
                                    type: array
                                  host:
                                    description: The host of the Ingress, Route or TLSRoute.
                                    type: string
                                  labels:
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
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
                                x-kubernetes-preserve-unknown-fields: true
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
                              items: {"type":"string"}
                              type: array
                            hostTemplate:
                              description: The host of each broker's Ingress, Route or TLSRoute, with `{nodeId}` and `{nodePodName}` filled in.
                              type: string
                            ipFamilies:
                              description: The Services' `ipFamilies`.
                              items: {"type":"string"}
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
                              items: {"type":"string"}
                              type: array
                            maxConnectionCreationRate:
                              description: The most connections that a broker accepts on this listener in a second.
                              format: int32
                              minimum: 1
                              type: integer
                            maxConnections:
                              description: The most connections that a broker holds on this listener. Further ones are reset.
                              format: int32
                              minimum: 0
                              type: integer
                            parentRefs:
                              description: 'For `tlsroute`: the Gateways that the routes attach to, as in a TLSRoute''s `parentRefs`.'
                              items: {"properties":{"group":{"type":"string"},"kind":{"type":"string"},"name":{"type":"string"},"namespace":{"type":"string"},"port":{"type":"integer"},"sectionName":{"type":"string"}},"type":"object","x-kubernetes-preserve-unknown-fields":true}
                              type: array
                            perBrokerAnnotationsTemplate:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: Annotations for each broker's objects, with `{nodeId}` and `{nodePodName}` filled in.
                              type: object
                            perBrokerLabelsTemplate:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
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
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: Up to 11 lower-case letters and digits.
                          maxLength: 11
                          pattern: ^[a-z0-9]{1,11}$
                          type: string
                        networkPolicyPeers:
                          description: Who may connect, as in a NetworkPolicy's `from`. The default is everybody.
                          items: {"properties":{"ipBlock":{"properties":{"cidr":{"type":"string"},"except":{"items":{"type":"string"},"type":"array"}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"podSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object","x-kubernetes-preserve-unknown-fields":true}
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
                      x-kubernetes-preserve-unknown-fields: true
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
                    properties:
                      failureThreshold: {"type":"integer"}
                      initialDelaySeconds: {"type":"integer"}
                      periodSeconds: {"type":"integer"}
                      successThreshold: {"type":"integer"}
                      timeoutSeconds: {"type":"integer"}
                    type: object
                  logging:
                    description: The nodes have one log level, which is that of the root logger here.
                    properties:
                      loggers:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: 'Log4j''s properties, such as `rootLogger.level: DEBUG`.'
                        type: object
                      type:
                        description: '`inline` for `loggers`, or `external` for `valueFrom`.'
                        enum:
                        - inline
                        - external
                        type: string
                      valueFrom:
                        description: Where a file of Log4j's properties is.
                        properties:
                          configMapKeyRef:
                            description: A key of a ConfigMap in the Kafka's namespace.
                            properties:
                              key:
                                description: The key.
                                type: string
                              name:
                                description: The ConfigMap's name.
                                type: string
                              optional:
                                description: Whether it may be missing without a warning. The default is false.
                                type: boolean
                            type: object
                        type: object
                    required:
                    - type
                    type: object
                  metadataVersion:
                    description: |-
                      Holds the format level at this number, so that an upgrade can be rolled back. Any of Kafka's versions, such as
                      4.1-IV1, stands for level 1. The default is the highest level that all nodes support.
                    x-kubernetes-preserve-unknown-fields: true
                  metricsConfig:
                    description: Chooses the names of the metrics, which are always served on port 9404.
                    properties:
                      type:
                        description: Which of Strimzi's two sets of names the metrics have. The default is that of `jmxPrometheusExporter`.
                        enum:
                        - jmxPrometheusExporter
                        - strimziMetricsReporter
                        type: string
                      valueFrom:
                        description: Accepted with a warning; has no effect.
                        properties:
                          configMapKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}
                        type: object
                      values:
                        description: Accepted with a warning; has no effect.
                        properties:
                          allowList: {"items":{"type":"string"},"type":"array"}
                        type: object
                    required:
                    - type
                    type: object
                  quotas:
                    description: Accepted with a warning; has no effect.
                    properties:
                      consumerByteRate: {"type":"integer"}
                      controllerMutationRate: {"type":"number"}
                      excludedPrincipals: {"items":{"type":"string"},"type":"array"}
                      minAvailableBytesPerVolume: {"type":"integer"}
                      minAvailableRatioPerVolume: {"type":"number"}
                      producerByteRate: {"type":"integer"}
                      requestPercentage: {"type":"integer"}
                      type: {"enum":["kafka","strimzi"],"type":"string"}
                    type: object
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
                    properties:
                      failureThreshold: {"type":"integer"}
                      initialDelaySeconds: {"type":"integer"}
                      periodSeconds: {"type":"integer"}
                      successThreshold: {"type":"integer"}
                      timeoutSeconds: {"type":"integer"}
                    type: object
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
                      claims:
                        description: Accepted with a warning; has no effect.
                        items: {"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"}
                        type: array
                      limits:
                        additionalProperties:
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-preserve-unknown-fields: true
                        description: The most that the node may use.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-preserve-unknown-fields: true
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
                        items: {"properties":{"broker":{"type":"integer"},"class":{"type":"string"}},"type":"object"}
                        type: array
                      selector:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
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
                              items: {"properties":{"broker":{"type":"integer"},"class":{"type":"string"}},"type":"object"}
                              type: array
                            selector:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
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
                        type: array
                    required:
                    - type
                    type: object
                  template:
                    description: What to add to the pods and to the other objects of the cluster.
                    properties:
                      bootstrapService:
                        description: 'In a Kafka: the bootstrap Service''s metadata, ipFamilyPolicy and ipFamilies.'
                        properties:
                          ipFamilies: {"items":{"enum":["IPv4","IPv6"],"type":"string"},"type":"array"}
                          ipFamilyPolicy: {"enum":["PreferDualStack","RequireDualStack","SingleStack"],"type":"string"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      brokersService:
                        description: 'In a Kafka: the headless Service''s metadata, ipFamilyPolicy and ipFamilies.'
                        properties:
                          ipFamilies: {"items":{"enum":["IPv4","IPv6"],"type":"string"},"type":"array"}
                          ipFamilyPolicy: {"enum":["PreferDualStack","RequireDualStack","SingleStack"],"type":"string"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      clusterCaCert:
                        description: 'In a Kafka: the metadata of the Secret with the cluster CA''s certificate.'
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      clusterRoleBinding:
                        description: Accepted with a warning; has no effect.
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      externalBootstrapIngress:
                        description: 'In a Kafka: the bootstrap Ingresses'' metadata.'
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      externalBootstrapRoute:
                        description: 'In a Kafka: the bootstrap Routes'' metadata.'
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      externalBootstrapService:
                        description: 'In a Kafka: the metadata of the listeners'' own bootstrap Services.'
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      externalBootstrapTLSRoute:
                        description: 'In a Kafka: the bootstrap TLSRoutes'' metadata.'
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      initContainer:
                        description: Accepted with a warning; has no effect.
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      jmxSecret:
                        description: Accepted with a warning; has no effect.
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      kafkaContainer:
                        description: The container's env, securityContext and volumeMounts.
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"fieldRef":{"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"type":"object"},"resourceFieldRef":{"properties":{"containerName":{"type":"string"},"divisor":{"x-kubernetes-preserve-unknown-fields":true},"resource":{"type":"string"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      perBrokerTLSRoute:
                        description: The metadata of each broker's TLSRoutes.
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      perPodIngress:
                        description: The metadata of each broker's Ingresses.
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      perPodRoute:
                        description: The metadata of each broker's Routes.
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      perPodService:
                        description: The metadata of each broker's Services.
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      persistentVolumeClaim:
                        description: The claims' metadata.
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      pod:
                        description: The pods' metadata, affinity, tolerations, topologySpreadConstraints, nodeSelector, priorityClassName, schedulerName, securityContext, hostUsers, imagePullSecrets, terminationGracePeriodSeconds, hostAliases, dnsPolicy, dnsConfig, enableServiceLinks and volumes.
                        properties:
                          affinity:
                            properties:
                              nodeAffinity: {"properties":{"preferredDuringSchedulingIgnoredDuringExecution":{"items":{"properties":{"preference":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchFields":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"},"requiredDuringSchedulingIgnoredDuringExecution":{"properties":{"nodeSelectorTerms":{"items":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchFields":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"}},"type":"object"}
                              podAffinity:
                                properties:
                                  preferredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"podAffinityTerm":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"}
                                  requiredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"type":"array"}
                                type: object
                              podAntiAffinity:
                                properties:
                                  preferredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"podAffinityTerm":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"}
                                  requiredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"type":"array"}
                                type: object
                            type: object
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          nodeSelector: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          templatedVolumes:
                            description: Accepted with a warning; has no effect.
                            items: {"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"}
                            type: array
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit:
                            description: Accepted with a warning; has no effect.
                            type: string
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      podDisruptionBudget:
                        description: 'In a Kafka: the budget''s metadata.'
                        properties:
                          maxUnavailable:
                            description: Accepted with a warning; has no effect.
                            type: integer
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      podSet:
                        description: The StatefulSets' metadata.
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      serviceAccount:
                        description: 'In a Kafka: the ServiceAccount''s metadata.'
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                        type: object
                      statefulset:
                        description: The older name of podSet.
                        properties:
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          podManagementPolicy:
                            description: Accepted with a warning; has no effect.
                            enum:
                            - OrderedReady
                            - Parallel
                            type: string
                        type: object
                    type: object
                  tieredStorage:
                    description: Accepted with a warning; has no effect.
                    properties:
                      remoteStorageManager: {"properties":{"className":{"type":"string"},"classPath":{"type":"string"},"config":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                      type: {"enum":["custom"],"type":"string"}
                    type: object
                  version:
                    description: Accepted with a warning; has no effect.
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - listeners
                type: object
              kafkaExporter:
                description: Has the brokers serve the metrics of topics, groups and lag that Kafka Exporter would. No pod is made for it.
                properties:
                  enableSaramaLogging:
                    description: Accepted with a warning; has no effect.
                    type: boolean
                  groupExcludeRegex:
                    description: No groups whose names hold a match.
                    type: string
                  groupRegex:
                    description: Only groups whose names hold a match. The default is all.
                    type: string
                  image:
                    description: Accepted with a warning; has no effect.
                    type: string
                  livenessProbe:
                    description: Accepted with a warning; has no effect.
                    properties:
                      failureThreshold: {"type":"integer"}
                      initialDelaySeconds: {"type":"integer"}
                      periodSeconds: {"type":"integer"}
                      successThreshold: {"type":"integer"}
                      timeoutSeconds: {"type":"integer"}
                    type: object
                  logging:
                    description: Accepted with a warning; has no effect.
                    type: string
                  readinessProbe:
                    description: Accepted with a warning; has no effect.
                    properties:
                      failureThreshold: {"type":"integer"}
                      initialDelaySeconds: {"type":"integer"}
                      periodSeconds: {"type":"integer"}
                      successThreshold: {"type":"integer"}
                      timeoutSeconds: {"type":"integer"}
                    type: object
                  resources:
                    description: Accepted with a warning; has no effect.
                    properties:
                      claims: {"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"}
                      limits: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                      requests: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                    type: object
                  showAllOffsets:
                    description: Whether groups without members are included. The default is true.
                    type: boolean
                  template:
                    description: Accepted with a warning; has no effect.
                    properties:
                      container:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      deployment: {"properties":{"deploymentStrategy":{"enum":["Recreate","RollingUpdate"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      podDisruptionBudget: {"properties":{"maxUnavailable":{"type":"integer"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      service: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                    type: object
                  topicExcludeRegex:
                    description: No topics whose names hold a match.
                    type: string
                  topicRegex:
                    description: Only topics whose names hold a match. The default is all.
                    type: string
                type: object
              maintenanceTimeWindows:
                description: 'When certificates that are due may be renewed: Quartz cron expressions, in UTC. The default is at any time.'
                items: {"type":"string"}
                type: array
              zookeeper:
                description: Accepted with a warning; has no effect.
                properties:
                  config: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  image: {"type":"string"}
                  jmxOptions: {"properties":{"authentication":{"properties":{"type":{"enum":["password"],"type":"string"}},"type":"object"}},"type":"object"}
                  jvmOptions: {"properties":{"-XX":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"-Xms":{"type":"string"},"-Xmx":{"type":"string"},"gcLoggingEnabled":{"type":"boolean"},"javaSystemProperties":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}},"type":"object"}
                  livenessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  logging: {"properties":{"loggers":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":{"enum":["external","inline"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"}
                  metricsConfig: {"properties":{"type":{"enum":["jmxPrometheusExporter","strimziMetricsReporter"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"},"values":{"properties":{"allowList":{"items":{"type":"string"},"type":"array"}},"type":"object"}},"type":"object"}
                  readinessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  replicas: {"type":"integer"}
                  resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                  storage: {"properties":{"class":{"type":"string"},"deleteClaim":{"type":"boolean"},"id":{"type":"integer"},"kraftMetadata":{"enum":["shared"],"type":"string"},"overrides":{"items":{"properties":{"broker":{"type":"integer"},"class":{"type":"string"}},"type":"object"},"type":"array"},"selector":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"size":{"type":"string"},"sizeLimit":{"type":"string"},"type":{"enum":["ephemeral","persistent-claim"],"type":"string"},"volumeAttributesClass":{"type":"string"}},"type":"object"}
                  template:
                    properties:
                      clientService: {"properties":{"ipFamilies":{"items":{"enum":["IPv4","IPv6"],"type":"string"},"type":"array"},"ipFamilyPolicy":{"enum":["PreferDualStack","RequireDualStack","SingleStack"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      jmxSecret: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      nodesService: {"properties":{"ipFamilies":{"items":{"enum":["IPv4","IPv6"],"type":"string"},"type":"array"},"ipFamilyPolicy":{"enum":["PreferDualStack","RequireDualStack","SingleStack"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      persistentVolumeClaim: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      podDisruptionBudget: {"properties":{"maxUnavailable":{"type":"integer"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      podSet: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      statefulset: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"podManagementPolicy":{"enum":["OrderedReady","Parallel"],"type":"string"}},"type":"object"}
                      zookeeperContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                    type: object
                type: object
            required:
            - kafka
            type: object
          status:
            default:
              observedGeneration: -1
            description: The cluster as the operator last saw it.
            properties:
              autoRebalance:
                description: Written only by Strimzi.
                properties:
                  lastTransitionTime: {"type":"string"}
                  modes: {"items":{"properties":{"brokers":{"items":{"type":"integer"},"type":"array"},"mode":{"enum":["add-brokers","remove-brokers"],"type":"string"}},"type":"object"},"type":"array"}
                  state: {"enum":["Idle","RebalanceOnScaleDown","RebalanceOnScaleUp"],"type":"string"}
                type: object
              certificateExpirations:
                description: When the first certificate of each kind ends.
                items:
                  properties:
                    kind:
                      description: cluster-ca, clients-ca, nodes or listeners.
                      type: string
                    notAfter:
                      description: The last moment at which it is valid.
                      type: string
                  type: object
                type: array
              certificateRotation:
                description: What a change of certificates still waits for. Absent once every node uses the newest.
                type: string
              clusterId:
                description: The id that the metadata quorum gave the cluster.
                type: string
              clusterSecurity:
                description: Written only by Strimzi.
                type: object
                x-kubernetes-preserve-unknown-fields: true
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
                      description: Ready, NotReady, Reconciling, Stalled, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
                  type: object
                type: array
              image:
                description: The image that all nodes ran when the cluster was last ready.
                type: string
              kafkaMetadataState:
                description: Written only by Strimzi.
                enum:
                - KRaft
                - KRaftDualWriting
                - KRaftMigration
                - KRaftPostMigration
                - PreKRaft
                - ZooKeeper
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
                  type: object
                type: array
              kafkaVersion:
                description: Written only by Strimzi.
                type: string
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
                        type: object
                      type: array
                    bootstrapServers:
                      description: The same, as a client's `bootstrap.servers`.
                      type: string
                    certificates:
                      description: The certificates, in PEM, that a client of a TLS listener must trust.
                      items: {"type":"string"}
                      type: array
                    name:
                      description: The listener's name.
                      type: string
                    type: {"type":"string"}
                  type: object
                type: array
              observedGeneration:
                description: The `metadata.generation` that this status describes.
                format: int64
                type: integer
              operatorLastSuccessfulVersion:
                description: The version of the operator that last found the cluster ready.
                type: string
              registeredNodeIds:
                description: Written only by Strimzi.
                items: {"type":"integer"}
                type: array
              scaling:
                description: How far the adding and removing of brokers has come.
                properties:
                  addingBrokers:
                    description: The brokers that are being given their share of the replicas.
                    items: {"format":"int32","type":"integer"}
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
                    items: {"format":"int32","type":"integer"}
                    type: array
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
        properties:
          spec:
            properties:
              allowedNamespaces: {"items":{"properties":{"name":{"maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$","type":"string"},"prefixes":{"items":{"maxLength":249,"pattern":"^[a-zA-Z0-9][a-zA-Z0-9._-]*$","type":"string"},"type":"array"},"readableTopics":{"items":{"maxLength":250,"minLength":1,"pattern":"^[a-zA-Z0-9._-]*\\*?$","type":"string"},"type":"array"},"userQuotas":{"properties":{"consumerByteRate":{"format":"int64","minimum":0,"type":"integer"},"controllerMutationRate":{"format":"double","minimum":0,"type":"number"},"producerByteRate":{"format":"int64","minimum":0,"type":"integer"},"requestPercentage":{"format":"int32","minimum":0,"type":"integer"}},"type":"object","x-kubernetes-preserve-unknown-fields":true}},"required":["name"],"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"}
              clientsCa: {"properties":{"certificateExpirationPolicy":{"enum":["renew-certificate","replace-key"],"type":"string"},"generateCertificateAuthority":{"type":"boolean"},"generateSecretOwnerReference":{"type":"boolean"},"renewalDays":{"format":"int32","maximum":36500,"minimum":1,"type":"integer"},"validityDays":{"format":"int32","maximum":36500,"minimum":1,"type":"integer"}},"type":"object","x-kubernetes-preserve-unknown-fields":true,"x-kubernetes-validations":[{"message":"renewalDays (default 30) must be less than validityDays (default 365)","rule":"(has(self.renewalDays) ? self.renewalDays : 30) < (has(self.validityDays) ? self.validityDays : 365)"}]}
              clusterCa: {"properties":{"certificateExpirationPolicy":{"enum":["renew-certificate","replace-key"],"type":"string"},"generateCertificateAuthority":{"type":"boolean"},"generateSecretOwnerReference":{"type":"boolean"},"renewalDays":{"format":"int32","maximum":36500,"minimum":1,"type":"integer"},"validityDays":{"format":"int32","maximum":36500,"minimum":1,"type":"integer"}},"type":"object","x-kubernetes-preserve-unknown-fields":true,"x-kubernetes-validations":[{"message":"renewalDays (default 30) must be less than validityDays (default 365)","rule":"(has(self.renewalDays) ? self.renewalDays : 30) < (has(self.validityDays) ? self.validityDays : 365)"}]}
              cruiseControl:
                properties:
                  apiUsers: {"properties":{"type":{"enum":["hashLoginService"],"type":"string"},"valueFrom":{"properties":{"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"}
                  autoRebalance: {"items":{"properties":{"mode":{"enum":["add-brokers","remove-brokers"],"type":"string"},"template":{"properties":{"name":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                  brokerCapacity: {"properties":{"cpu":{"type":"string"},"cpuUtilization":{"type":"integer"},"disk":{"type":"string"},"inboundNetwork":{"type":"string"},"outboundNetwork":{"type":"string"},"overrides":{"items":{"properties":{"brokers":{"items":{"type":"integer"},"type":"array"},"cpu":{"type":"string"},"inboundNetwork":{"type":"string"},"outboundNetwork":{"type":"string"}},"type":"object"},"type":"array"}},"type":"object"}
                  config: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  image: {"type":"string"}
                  jvmOptions: {"properties":{"-XX":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"-Xms":{"type":"string"},"-Xmx":{"type":"string"},"gcLoggingEnabled":{"type":"boolean"},"javaSystemProperties":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}},"type":"object"}
                  livenessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  logging: {"properties":{"loggers":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":{"enum":["external","inline"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"}
                  metricsConfig: {"properties":{"type":{"enum":["jmxPrometheusExporter","strimziMetricsReporter"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"},"values":{"properties":{"allowList":{"items":{"type":"string"},"type":"array"}},"type":"object"}},"type":"object"}
                  readinessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                  template:
                    properties:
                      apiService: {"properties":{"ipFamilies":{"items":{"enum":["IPv4","IPv6"],"type":"string"},"type":"array"},"ipFamilyPolicy":{"enum":["PreferDualStack","RequireDualStack","SingleStack"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      cruiseControlContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      deployment: {"properties":{"deploymentStrategy":{"enum":["Recreate","RollingUpdate"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      podDisruptionBudget: {"properties":{"maxUnavailable":{"type":"integer"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      tlsSidecarContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                    type: object
                  tlsSidecar: {"properties":{"image":{"type":"string"},"livenessProbe":{"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"},"logLevel":{"enum":["alert","crit","debug","emerg","err","info","notice","warning"],"type":"string"},"readinessProbe":{"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"},"resources":{"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                type: object
              entityOperator:
                properties:
                  template:
                    properties:
                      deployment: {"properties":{"deploymentStrategy":{"enum":["Recreate","RollingUpdate"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      entityOperatorRole: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      podDisruptionBudget: {"properties":{"maxUnavailable":{"type":"integer"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      tlsSidecarContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      topicOperatorContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      topicOperatorRoleBinding: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      userOperatorContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      userOperatorRoleBinding: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                    type: object
                  tlsSidecar: {"properties":{"image":{"type":"string"},"livenessProbe":{"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"},"logLevel":{"enum":["alert","crit","debug","emerg","err","info","notice","warning"],"type":"string"},"readinessProbe":{"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"},"resources":{"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                  topicOperator:
                    properties:
                      image: {"type":"string"}
                      jvmOptions: {"properties":{"-XX":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"-Xms":{"type":"string"},"-Xmx":{"type":"string"},"gcLoggingEnabled":{"type":"boolean"},"javaSystemProperties":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}},"type":"object"}
                      livenessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                      logging: {"properties":{"loggers":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":{"enum":["external","inline"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"}
                      readinessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                      reconciliationIntervalMs: {"type":"integer"}
                      reconciliationIntervalSeconds: {"type":"integer"}
                      resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                      startupProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                      topicMetadataMaxAttempts: {"type":"integer"}
                      watchedNamespace: {"type":"string"}
                      zookeeperSessionTimeoutSeconds: {"type":"integer"}
                    type: object
                  userOperator:
                    properties:
                      image: {"type":"string"}
                      jvmOptions: {"properties":{"-XX":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"-Xms":{"type":"string"},"-Xmx":{"type":"string"},"gcLoggingEnabled":{"type":"boolean"},"javaSystemProperties":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}},"type":"object"}
                      livenessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                      logging: {"properties":{"loggers":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":{"enum":["external","inline"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"}
                      readinessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                      reconciliationIntervalMs: {"type":"integer"}
                      reconciliationIntervalSeconds: {"type":"integer"}
                      resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                      secretPrefix: {"type":"string"}
                      watchedNamespace: {"type":"string"}
                      zookeeperSessionTimeoutSeconds: {"type":"integer"}
                    type: object
                type: object
              jmxTrans:
                properties:
                  image: {"type":"string"}
                  kafkaQueries: {"items":{"properties":{"attributes":{"items":{"type":"string"},"type":"array"},"outputs":{"items":{"type":"string"},"type":"array"},"targetMBean":{"type":"string"}},"type":"object"},"type":"array"}
                  logLevel: {"type":"string"}
                  outputDefinitions: {"items":{"properties":{"flushDelayInSeconds":{"type":"integer"},"host":{"type":"string"},"name":{"type":"string"},"outputType":{"type":"string"},"port":{"type":"integer"},"typeNames":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"}
                  resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                  template:
                    properties:
                      container:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      deployment: {"properties":{"deploymentStrategy":{"enum":["Recreate","RollingUpdate"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                    type: object
                type: object
              kafka:
                properties:
                  authorization: {"properties":{"allowOnError":{"type":"boolean"},"authorizerClass":{"type":"string"},"clientId":{"type":"string"},"connectTimeoutSeconds":{"type":"integer"},"delegateToKafkaAcls":{"type":"boolean"},"disableTlsHostnameVerification":{"type":"boolean"},"enableMetrics":{"type":"boolean"},"expireAfterMs":{"type":"integer"},"grantsAlwaysLatest":{"type":"boolean"},"grantsGcPeriodSeconds":{"type":"integer"},"grantsMaxIdleTimeSeconds":{"type":"integer"},"grantsRefreshPeriodSeconds":{"type":"integer"},"grantsRefreshPoolSize":{"type":"integer"},"httpRetries":{"type":"integer"},"includeAcceptHeader":{"type":"boolean"},"initialCacheCapacity":{"type":"integer"},"maximumCacheSize":{"type":"integer"},"readTimeoutSeconds":{"type":"integer"},"superUsers":{"items":{"type":"string"},"type":"array"},"supportsAdminApi":{"type":"boolean"},"tlsTrustedCertificates":{"items":{"properties":{"certificate":{"type":"string"},"pattern":{"type":"string"},"secretName":{"type":"string"}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"},"tokenEndpointUri":{"type":"string"},"type":{"type":"string"},"url":{"type":"string"}},"required":["type"],"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  brokerRackInitImage: {"type":"string"}
                  config: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  image: {"type":"string"}
                  jmxOptions: {"properties":{"authentication":{"properties":{"type":{"enum":["password"],"type":"string"}},"type":"object"}},"type":"object"}
                  jvmOptions: {"properties":{"-XX":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"-Xms":{"type":"string"},"-Xmx":{"type":"string"},"gcLoggingEnabled":{"type":"boolean"},"javaSystemProperties":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}},"type":"object"}
                  listeners:
                    items:
                      properties:
                        authentication:
                          properties:
                            accessTokenIsJwt: {"type":"boolean"}
                            checkAccessTokenType: {"type":"boolean"}
                            checkAudience: {"type":"boolean"}
                            checkIssuer: {"type":"boolean"}
                            clientAudience: {"type":"string"}
                            clientGrantType: {"type":"string"}
                            clientId: {"type":"string"}
                            clientScope: {"type":"string"}
                            clientSecret: {"properties":{"key":{"type":"string"},"secretName":{"type":"string"}},"type":"object","x-kubernetes-preserve-unknown-fields":true}
                            connectTimeoutSeconds: {"type":"integer"}
                            customClaimCheck: {"type":"string"}
                            disableTlsHostnameVerification: {"type":"boolean"}
                            enableECDSA: {"type":"boolean"}
                            enableMetrics: {"type":"boolean"}
                            enableOauthBearer: {"type":"boolean"}
                            enablePlain: {"type":"boolean"}
                            failFast: {"type":"boolean"}
                            fallbackUserNameClaim: {"type":"string"}
                            fallbackUserNamePrefix: {"type":"string"}
                            groupsClaim: {"type":"string"}
                            groupsClaimDelimiter: {"type":"string"}
                            httpRetries: {"type":"integer"}
                            httpRetryPauseMs: {"type":"integer"}
                            includeAcceptHeader: {"type":"boolean"}
                            introspectionEndpointUri: {"type":"string"}
                            jwksEndpointUri: {"type":"string"}
                            jwksExpirySeconds: {"type":"integer"}
                            jwksIgnoreKeyUse: {"type":"boolean"}
                            jwksMinRefreshPauseSeconds: {"type":"integer"}
                            jwksRefreshSeconds: {"format":"int32","minimum":1,"type":"integer"}
                            listenerConfig: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                            maxSecondsWithoutReauthentication: {"format":"int32","minimum":1,"type":"integer"}
                            readTimeoutSeconds: {"type":"integer"}
                            sasl: {"type":"boolean"}
                            secrets: {"items":{"properties":{"key":{"type":"string"},"secretName":{"type":"string"}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"}
                            serverBearerTokenLocation: {"type":"string"}
                            tlsTrustedCertificates: {"items":{"properties":{"certificate":{"type":"string"},"pattern":{"type":"string"},"secretName":{"type":"string"}},"required":["secretName"],"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"}
                            tokenEndpointUri: {"type":"string"}
                            type: {"type":"string"}
                            userInfoEndpointUri: {"type":"string"}
                            userNameClaim: {"type":"string"}
                            userNamePrefix: {"type":"string"}
                            validIssuerUri: {"type":"string"}
                            validTokenType: {"type":"string"}
                          required:
                          - type
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        configuration:
                          properties:
                            advertisedHostTemplate: {"type":"string"}
                            advertisedPortTemplate: {"x-kubernetes-int-or-string":true}
                            allocateLoadBalancerNodePorts: {"type":"boolean"}
                            bootstrap: {"properties":{"alternativeNames":{"items":{"type":"string"},"type":"array"},"annotations":{"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"},"externalIPs":{"items":{"type":"string"},"type":"array"},"host":{"type":"string"},"labels":{"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"},"loadBalancerIP":{"type":"string"},"nodePort":{"format":"int32","maximum":65535,"minimum":1,"type":"integer"}},"type":"object","x-kubernetes-preserve-unknown-fields":true}
                            brokerCertChainAndKey: {"properties":{"certificate":{"type":"string"},"key":{"type":"string"},"secretName":{"type":"string"}},"required":["certificate","key","secretName"],"type":"object","x-kubernetes-preserve-unknown-fields":true}
                            brokers: {"items":{"properties":{"advertisedHost":{"type":"string"},"advertisedPort":{"format":"int32","maximum":65535,"minimum":1,"type":"integer"},"annotations":{"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"},"broker":{"format":"int32","type":"integer"},"externalIPs":{"items":{"type":"string"},"type":"array"},"host":{"type":"string"},"labels":{"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"},"loadBalancerIP":{"type":"string"},"nodePort":{"format":"int32","maximum":65535,"minimum":1,"type":"integer"}},"required":["broker"],"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"}
                            class: {"type":"string"}
                            createBootstrapService: {"type":"boolean"}
                            externalTrafficPolicy: {"enum":["Cluster","Local"],"type":"string"}
                            finalizers: {"items":{"type":"string"},"type":"array"}
                            hostTemplate: {"type":"string"}
                            ipFamilies: {"items":{"type":"string"},"type":"array"}
                            ipFamilyPolicy: {"enum":["SingleStack","PreferDualStack","RequireDualStack"],"type":"string"}
                            loadBalancerSourceRanges: {"items":{"type":"string"},"type":"array"}
                            maxConnectionCreationRate: {"format":"int32","minimum":1,"type":"integer"}
                            maxConnections: {"format":"int32","minimum":0,"type":"integer"}
                            parentRefs: {"items":{"properties":{"group":{"type":"string"},"kind":{"type":"string"},"name":{"type":"string"},"namespace":{"type":"string"},"port":{"type":"integer"},"sectionName":{"type":"string"}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"}
                            perBrokerAnnotationsTemplate: {"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"}
                            perBrokerLabelsTemplate: {"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"}
                            preferredNodePortAddressType: {"enum":["ExternalDNS","ExternalIP","InternalDNS","InternalIP","Hostname"],"type":"string"}
                            publishNotReadyAddresses: {"type":"boolean"}
                            useServiceDnsDomain: {"type":"boolean"}
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name: {"maxLength":11,"pattern":"^[a-z0-9]{1,11}$","type":"string"}
                        networkPolicyPeers: {"items":{"properties":{"ipBlock":{"properties":{"cidr":{"type":"string"},"except":{"items":{"type":"string"},"type":"array"}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"podSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"}
                        port: {"format":"int32","maximum":65535,"minimum":9092,"type":"integer"}
                        tls: {"type":"boolean"}
                        type: {"enum":["internal","cluster-ip","nodeport","loadbalancer","ingress","route","tlsroute"],"type":"string"}
                      required:
                      - name
                      - port
                      - tls
                      - type
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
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
                  livenessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  logging: {"properties":{"loggers":{"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"},"type":{"enum":["inline","external"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"required":["type"],"type":"object"}
                  metadataVersion: {"x-kubernetes-preserve-unknown-fields":true}
                  metricsConfig: {"properties":{"type":{"enum":["jmxPrometheusExporter","strimziMetricsReporter"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"},"values":{"properties":{"allowList":{"items":{"type":"string"},"type":"array"}},"type":"object"}},"required":["type"],"type":"object"}
                  quotas: {"properties":{"consumerByteRate":{"type":"integer"},"controllerMutationRate":{"type":"number"},"excludedPrincipals":{"items":{"type":"string"},"type":"array"},"minAvailableBytesPerVolume":{"type":"integer"},"minAvailableRatioPerVolume":{"type":"number"},"producerByteRate":{"type":"integer"},"requestPercentage":{"type":"integer"},"type":{"enum":["kafka","strimzi"],"type":"string"}},"type":"object"}
                  rack: {"properties":{"envVarName":{"type":"string"},"topologyKey":{"type":"string"},"type":{"enum":["topology-label","environment-variable"],"type":"string"}},"type":"object"}
                  readinessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  replicas: {"format":"int32","maximum":500,"minimum":1,"type":"integer"}
                  replicationThrottle: {"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-int-or-string":true}
                  resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"additionalProperties":{"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-preserve-unknown-fields":true},"type":"object"},"requests":{"additionalProperties":{"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-preserve-unknown-fields":true},"type":"object"}},"type":"object"}
                  storage:
                    properties:
                      class: {"type":"string"}
                      deleteClaim: {"type":"boolean"}
                      id: {"format":"int32","minimum":0,"type":"integer"}
                      kraftMetadata: {"enum":["shared"],"type":"string"}
                      overrides: {"items":{"properties":{"broker":{"type":"integer"},"class":{"type":"string"}},"type":"object"},"type":"array"}
                      selector: {"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"}
                      size: {"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-int-or-string":true}
                      sizeLimit: {"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-int-or-string":true}
                      type: {"enum":["ephemeral","persistent-claim","jbod"],"type":"string"}
                      volumeAttributesClass: {"type":"string"}
                      volumes: {"items":{"properties":{"class":{"type":"string"},"deleteClaim":{"type":"boolean"},"id":{"format":"int32","minimum":0,"type":"integer"},"kraftMetadata":{"enum":["shared"],"type":"string"},"overrides":{"items":{"properties":{"broker":{"type":"integer"},"class":{"type":"string"}},"type":"object"},"type":"array"},"selector":{"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"},"size":{"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-int-or-string":true},"sizeLimit":{"pattern":"^([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$","x-kubernetes-int-or-string":true},"type":{"enum":["ephemeral","persistent-claim","jbod"],"type":"string"},"volumeAttributesClass":{"type":"string"}},"required":["type"],"type":"object"},"maxItems":64,"type":"array"}
                    required:
                    - type
                    type: object
                  template:
                    properties:
                      bootstrapService: {"properties":{"ipFamilies":{"items":{"enum":["IPv4","IPv6"],"type":"string"},"type":"array"},"ipFamilyPolicy":{"enum":["PreferDualStack","RequireDualStack","SingleStack"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      brokersService: {"properties":{"ipFamilies":{"items":{"enum":["IPv4","IPv6"],"type":"string"},"type":"array"},"ipFamilyPolicy":{"enum":["PreferDualStack","RequireDualStack","SingleStack"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      clusterCaCert: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      clusterRoleBinding: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      externalBootstrapIngress: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      externalBootstrapRoute: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      externalBootstrapService: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      externalBootstrapTLSRoute: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      initContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      jmxSecret: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      kafkaContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"fieldRef":{"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"type":"object"},"resourceFieldRef":{"properties":{"containerName":{"type":"string"},"divisor":{"x-kubernetes-preserve-unknown-fields":true},"resource":{"type":"string"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      perBrokerTLSRoute: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      perPodIngress: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      perPodRoute: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      perPodService: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      persistentVolumeClaim: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity:
                            properties:
                              nodeAffinity: {"properties":{"preferredDuringSchedulingIgnoredDuringExecution":{"items":{"properties":{"preference":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchFields":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"},"requiredDuringSchedulingIgnoredDuringExecution":{"properties":{"nodeSelectorTerms":{"items":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchFields":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"},"type":"array"}},"type":"object"}},"type":"object"}
                              podAffinity:
                                properties:
                                  preferredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"podAffinityTerm":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"}
                                  requiredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"type":"array"}
                                type: object
                              podAntiAffinity:
                                properties:
                                  preferredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"podAffinityTerm":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"weight":{"type":"integer"}},"type":"object"},"type":"array"}
                                  requiredDuringSchedulingIgnoredDuringExecution: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"mismatchLabelKeys":{"items":{"type":"string"},"type":"array"},"namespaceSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"namespaces":{"items":{"type":"string"},"type":"array"},"topologyKey":{"type":"string"}},"type":"object"},"type":"array"}
                                type: object
                            type: object
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          nodeSelector: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          templatedVolumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      podDisruptionBudget: {"properties":{"maxUnavailable":{"type":"integer"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      podSet: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      statefulset: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"podManagementPolicy":{"enum":["OrderedReady","Parallel"],"type":"string"}},"type":"object"}
                    type: object
                  tieredStorage: {"properties":{"remoteStorageManager":{"properties":{"className":{"type":"string"},"classPath":{"type":"string"},"config":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"type":{"enum":["custom"],"type":"string"}},"type":"object"}
                  version: {"x-kubernetes-preserve-unknown-fields":true}
                required:
                - listeners
                type: object
              kafkaExporter:
                properties:
                  enableSaramaLogging: {"type":"boolean"}
                  groupExcludeRegex: {"type":"string"}
                  groupRegex: {"type":"string"}
                  image: {"type":"string"}
                  livenessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  logging: {"type":"string"}
                  readinessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                  showAllOffsets: {"type":"boolean"}
                  template:
                    properties:
                      container:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                      deployment: {"properties":{"deploymentStrategy":{"enum":["Recreate","RollingUpdate"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      podDisruptionBudget: {"properties":{"maxUnavailable":{"type":"integer"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      service: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                    type: object
                  topicExcludeRegex: {"type":"string"}
                  topicRegex: {"type":"string"}
                type: object
              maintenanceTimeWindows: {"items":{"type":"string"},"type":"array"}
              zookeeper:
                properties:
                  config: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                  image: {"type":"string"}
                  jmxOptions: {"properties":{"authentication":{"properties":{"type":{"enum":["password"],"type":"string"}},"type":"object"}},"type":"object"}
                  jvmOptions: {"properties":{"-XX":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"-Xms":{"type":"string"},"-Xmx":{"type":"string"},"gcLoggingEnabled":{"type":"boolean"},"javaSystemProperties":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}},"type":"object"}
                  livenessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  logging: {"properties":{"loggers":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":{"enum":["external","inline"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"}
                  metricsConfig: {"properties":{"type":{"enum":["jmxPrometheusExporter","strimziMetricsReporter"],"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"},"values":{"properties":{"allowList":{"items":{"type":"string"},"type":"array"}},"type":"object"}},"type":"object"}
                  readinessProbe: {"properties":{"failureThreshold":{"type":"integer"},"initialDelaySeconds":{"type":"integer"},"periodSeconds":{"type":"integer"},"successThreshold":{"type":"integer"},"timeoutSeconds":{"type":"integer"}},"type":"object"}
                  replicas: {"type":"integer"}
                  resources: {"properties":{"claims":{"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"type":"object"},"type":"array"},"limits":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"requests":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                  storage: {"properties":{"class":{"type":"string"},"deleteClaim":{"type":"boolean"},"id":{"type":"integer"},"kraftMetadata":{"enum":["shared"],"type":"string"},"overrides":{"items":{"properties":{"broker":{"type":"integer"},"class":{"type":"string"}},"type":"object"},"type":"array"},"selector":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"size":{"type":"string"},"sizeLimit":{"type":"string"},"type":{"enum":["ephemeral","persistent-claim"],"type":"string"},"volumeAttributesClass":{"type":"string"}},"type":"object"}
                  template:
                    properties:
                      clientService: {"properties":{"ipFamilies":{"items":{"enum":["IPv4","IPv6"],"type":"string"},"type":"array"},"ipFamilyPolicy":{"enum":["PreferDualStack","RequireDualStack","SingleStack"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      jmxSecret: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      nodesService: {"properties":{"ipFamilies":{"items":{"enum":["IPv4","IPv6"],"type":"string"},"type":"array"},"ipFamilyPolicy":{"enum":["PreferDualStack","RequireDualStack","SingleStack"],"type":"string"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      persistentVolumeClaim: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      pod:
                        properties:
                          affinity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          dnsConfig: {"properties":{"nameservers":{"items":{"type":"string"},"type":"array"},"options":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"searches":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                          dnsPolicy: {"enum":["ClusterFirst","ClusterFirstWithHostNet","Default","None"],"type":"string"}
                          enableServiceLinks: {"type":"boolean"}
                          hostAliases: {"items":{"properties":{"hostnames":{"items":{"type":"string"},"type":"array"},"ip":{"type":"string"}},"type":"object"},"type":"array"}
                          hostUsers: {"type":"boolean"}
                          imagePullSecrets: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
                          metadata: {"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}
                          priorityClassName: {"type":"string"}
                          schedulerName: {"type":"string"}
                          securityContext: {"properties":{"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"fsGroup":{"type":"integer"},"fsGroupChangePolicy":{"type":"string"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxChangePolicy":{"type":"string"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"supplementalGroups":{"items":{"type":"integer"},"type":"array"},"supplementalGroupsPolicy":{"type":"string"},"sysctls":{"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          terminationGracePeriodSeconds: {"type":"integer"}
                          tmpDirSizeLimit: {"type":"string"}
                          tolerations: {"items":{"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"type":"integer"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                          topologySpreadConstraints: {"items":{"properties":{"labelSelector":{"properties":{"matchExpressions":{"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"type":"object"},"type":"array"},"matchLabels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"matchLabelKeys":{"items":{"type":"string"},"type":"array"},"maxSkew":{"type":"integer"},"minDomains":{"type":"integer"},"nodeAffinityPolicy":{"type":"string"},"nodeTaintsPolicy":{"type":"string"},"topologyKey":{"type":"string"},"whenUnsatisfiable":{"type":"string"}},"type":"object"},"type":"array"}
                          volumes: {"items":{"properties":{"configMap":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"csi":{"properties":{"driver":{"type":"string"},"fsType":{"type":"string"},"nodePublishSecretRef":{"properties":{"name":{"type":"string"}},"type":"object"},"readOnly":{"type":"boolean"},"volumeAttributes":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"emptyDir":{"properties":{"medium":{"type":"string"},"sizeLimit":{"x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"image":{"properties":{"pullPolicy":{"type":"string"},"reference":{"type":"string"}},"type":"object"},"name":{"type":"string"},"persistentVolumeClaim":{"properties":{"claimName":{"type":"string"},"readOnly":{"type":"boolean"}},"type":"object"},"secret":{"properties":{"defaultMode":{"type":"integer"},"items":{"items":{"properties":{"key":{"type":"string"},"mode":{"type":"integer"},"path":{"type":"string"}},"type":"object"},"type":"array"},"optional":{"type":"boolean"},"secretName":{"type":"string"}},"type":"object"}},"type":"object"},"type":"array"}
                        type: object
                      podDisruptionBudget: {"properties":{"maxUnavailable":{"type":"integer"},"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      podSet: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      serviceAccount: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"}},"type":"object"}
                      statefulset: {"properties":{"metadata":{"properties":{"annotations":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"labels":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object"},"podManagementPolicy":{"enum":["OrderedReady","Parallel"],"type":"string"}},"type":"object"}
                      zookeeperContainer:
                        properties:
                          env: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"},"valueFrom":{"properties":{"configMapKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"},"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"type":"object"}},"type":"object"}},"type":"object"},"type":"array"}
                          securityContext: {"properties":{"allowPrivilegeEscalation":{"type":"boolean"},"appArmorProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"capabilities":{"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"},"privileged":{"type":"boolean"},"procMount":{"type":"string"},"readOnlyRootFilesystem":{"type":"boolean"},"runAsGroup":{"type":"integer"},"runAsNonRoot":{"type":"boolean"},"runAsUser":{"type":"integer"},"seLinuxOptions":{"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"},"seccompProfile":{"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"type":"object"},"windowsOptions":{"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}},"type":"object"}
                          volumeMounts: {"items":{"properties":{"mountPath":{"type":"string"},"mountPropagation":{"type":"string"},"name":{"type":"string"},"readOnly":{"type":"boolean"},"recursiveReadOnly":{"type":"string"},"subPath":{"type":"string"},"subPathExpr":{"type":"string"}},"type":"object"},"type":"array"}
                        type: object
                    type: object
                type: object
            required:
            - kafka
            type: object
          status:
            default:
              observedGeneration: -1
            properties:
              autoRebalance: {"properties":{"lastTransitionTime":{"type":"string"},"modes":{"items":{"properties":{"brokers":{"items":{"type":"integer"},"type":"array"},"mode":{"enum":["add-brokers","remove-brokers"],"type":"string"}},"type":"object"},"type":"array"},"state":{"enum":["Idle","RebalanceOnScaleDown","RebalanceOnScaleUp"],"type":"string"}},"type":"object"}
              certificateExpirations: {"items":{"properties":{"kind":{"type":"string"},"notAfter":{"type":"string"}},"type":"object"},"type":"array"}
              certificateRotation: {"type":"string"}
              clusterId: {"type":"string"}
              clusterSecurity: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
              conditions: {"items":{"properties":{"lastTransitionTime":{"type":"string"},"message":{"type":"string"},"reason":{"type":"string"},"status":{"type":"string"},"type":{"type":"string"}},"type":"object"},"type":"array"}
              image: {"type":"string"}
              kafkaMetadataState: {"enum":["KRaft","KRaftDualWriting","KRaftMigration","KRaftPostMigration","PreKRaft","ZooKeeper"],"type":"string"}
              kafkaMetadataVersion: {"type":"string"}
              kafkaNodePools: {"items":{"properties":{"name":{"type":"string"}},"type":"object"},"type":"array"}
              kafkaVersion: {"type":"string"}
              listeners: {"items":{"properties":{"addresses":{"items":{"properties":{"host":{"type":"string"},"port":{"format":"int32","type":"integer"}},"type":"object"},"type":"array"},"bootstrapServers":{"type":"string"},"certificates":{"items":{"type":"string"},"type":"array"},"name":{"type":"string"},"type":{"type":"string"}},"type":"object"},"type":"array"}
              observedGeneration: {"format":"int64","type":"integer"}
              operatorLastSuccessfulVersion: {"type":"string"}
              registeredNodeIds: {"items":{"type":"integer"},"type":"array"}
              scaling: {"properties":{"addingBrokers":{"items":{"format":"int32","type":"integer"},"type":"array"},"bytesLeft":{"format":"int64","type":"integer"},"partitionsLeft":{"format":"int64","type":"integer"},"removingBrokers":{"items":{"format":"int32","type":"integer"},"type":"array"}},"type":"object"}
              supportedMetadataVersion: {"type":"string"}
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
                      description: Ready, NotReady, Reconciling, Stalled, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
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
                  sessionId: {"type":"string"}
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
        properties:
          spec: {"properties":{"config":{"type":"object","x-kubernetes-preserve-unknown-fields":true},"partitions":{"format":"int32","minimum":1,"type":"integer"},"replicas":{"format":"int32","maximum":32767,"minimum":1,"type":"integer"},"topicName":{"maxLength":249,"type":"string","x-kubernetes-validations":[{"message":"a topic's name is made of letters, digits, '.', '_' and '-'","rule":"self.matches('^[a-zA-Z0-9._-]+$') && self != '.' && self != '..'"}]}},"type":"object"}
          status: {"default":{"observedGeneration":-1},"properties":{"conditions":{"items":{"properties":{"lastTransitionTime":{"type":"string"},"message":{"type":"string"},"reason":{"type":"string"},"status":{"type":"string"},"type":{"type":"string"}},"type":"object"},"type":"array"},"observedGeneration":{"format":"int64","type":"integer"},"replicasChange":{"properties":{"message":{"type":"string"},"sessionId":{"type":"string"},"state":{"enum":["pending","ongoing"],"type":"string"},"targetReplicas":{"format":"int32","type":"integer"}},"type":"object"},"topicId":{"type":"string"},"topicName":{"type":"string"}},"type":"object"}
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
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - secretKeyRef
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - valueFrom
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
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
                x-kubernetes-preserve-unknown-fields: true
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
                          items: {"enum":["Read","Write","Create","Delete","Alter","Describe","ClusterAction","AlterConfigs","DescribeConfigs","IdempotentWrite","All"],"type":"string"}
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
                          x-kubernetes-preserve-unknown-fields: true
                        type:
                          description: '`allow`, the default, or `deny`, which wins.'
                          enum:
                          - allow
                          - deny
                          type: string
                      required:
                      - resource
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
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
                x-kubernetes-preserve-unknown-fields: true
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
                x-kubernetes-preserve-unknown-fields: true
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
                              x-kubernetes-preserve-unknown-fields: true
                            description: Annotations to add.
                            type: object
                          labels:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: Labels to add. The operator's own win.
                            type: object
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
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
                      description: Ready, NotReady, Reconciling, Stalled, Warning, Hibernated, Unmanaged or ReconciliationPaused.
                      type: string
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
        properties:
          spec:
            properties:
              authentication: {"properties":{"password":{"properties":{"valueFrom":{"properties":{"secretKeyRef":{"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object","x-kubernetes-preserve-unknown-fields":true}},"required":["secretKeyRef"],"type":"object","x-kubernetes-preserve-unknown-fields":true}},"required":["valueFrom"],"type":"object","x-kubernetes-preserve-unknown-fields":true},"renewalDays":{"format":"int32","maximum":36500,"minimum":1,"type":"integer"},"type":{"enum":["tls","tls-external","scram-sha-512"],"type":"string"},"validityDays":{"format":"int32","maximum":36500,"minimum":1,"type":"integer"}},"required":["type"],"type":"object","x-kubernetes-preserve-unknown-fields":true,"x-kubernetes-validations":[{"message":"password is only for the type scram-sha-512","rule":"!has(self.password) || self.type == 'scram-sha-512'"},{"message":"validityDays and renewalDays go together, for the type tls, and renewalDays must be the smaller","rule":"has(self.validityDays) ? self.type == 'tls' && has(self.renewalDays) && self.renewalDays < self.validityDays : !has(self.renewalDays)"}]}
              authorization: {"properties":{"acls":{"items":{"properties":{"host":{"type":"string"},"operation":{"enum":["Read","Write","Create","Delete","Alter","Describe","ClusterAction","AlterConfigs","DescribeConfigs","IdempotentWrite","All"],"type":"string"},"operations":{"items":{"enum":["Read","Write","Create","Delete","Alter","Describe","ClusterAction","AlterConfigs","DescribeConfigs","IdempotentWrite","All"],"type":"string"},"type":"array"},"resource":{"properties":{"name":{"type":"string"},"patternType":{"enum":["literal","prefix"],"type":"string"},"type":{"enum":["topic","group","cluster","transactionalId"],"type":"string"}},"required":["type"],"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":{"enum":["allow","deny"],"type":"string"}},"required":["resource"],"type":"object","x-kubernetes-preserve-unknown-fields":true},"type":"array"},"type":{"enum":["simple"],"type":"string"}},"required":["acls","type"],"type":"object","x-kubernetes-preserve-unknown-fields":true}
              quotas: {"properties":{"consumerByteRate":{"format":"int64","minimum":0,"type":"integer"},"controllerMutationRate":{"format":"double","minimum":0,"type":"number"},"producerByteRate":{"format":"int64","minimum":0,"type":"integer"},"requestPercentage":{"format":"int32","minimum":0,"type":"integer"}},"type":"object","x-kubernetes-preserve-unknown-fields":true}
              template: {"properties":{"secret":{"properties":{"metadata":{"properties":{"annotations":{"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"},"labels":{"additionalProperties":{"x-kubernetes-preserve-unknown-fields":true},"type":"object"}},"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object","x-kubernetes-preserve-unknown-fields":true}},"type":"object","x-kubernetes-preserve-unknown-fields":true}
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status: {"default":{"observedGeneration":-1},"properties":{"conditions":{"items":{"properties":{"lastTransitionTime":{"type":"string"},"message":{"type":"string"},"reason":{"type":"string"},"status":{"type":"string"},"type":{"type":"string"}},"type":"object"},"type":"array"},"observedGeneration":{"format":"int64","type":"integer"},"secret":{"type":"string"},"username":{"type":"string"}},"type":"object"}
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
  # A pod that is stopping asks whether its namespace is being deleted.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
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
            - name: KLAMM_LOG_FORMAT
              value: text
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: kafkas.kafka.klamm.io
spec:
  failurePolicy: Ignore
  matchConditions:
  - expression: oldObject == null || object.?spec != oldObject.?spec
    name: new-spec
  matchConstraints:
    resourceRules:
    - apiGroups:
      - kafka.klamm.io
      apiVersions:
      - '*'
      operations:
      - CREATE
      - UPDATE
      resources:
      - kafkas
  validations:
  - expression: variables.unknown == ''
    message: the spec has unknown fields
    messageExpression: variables.unknown.substring(2)
  variables:
  - expression: |-
      (object.?spec.?allowedNamespaces.hasValue() ? object.spec.allowedNamespaces.map(item0, item0.map(key, !(key in ['name', 'prefixes', 'readableTopics', 'userQuotas']), ', unknown field "spec.allowedNamespaces[].' + key + '"').join('')
      + (has(item0.userQuotas) ? item0.userQuotas.map(key, !(key in ['consumerByteRate', 'controllerMutationRate', 'producerByteRate', 'requestPercentage']), ', unknown field "spec.allowedNamespaces[].userQuotas.' + key + '"').join('') : '')).join('') : '')
      + (object.?spec.?clientsCa.hasValue() ? object.spec.clientsCa.map(key, !(key in ['certificateExpirationPolicy', 'generateCertificateAuthority', 'generateSecretOwnerReference', 'renewalDays', 'validityDays']), ', unknown field "spec.clientsCa.' + key + '"').join('') : '')
      + (object.?spec.?clusterCa.hasValue() ? object.spec.clusterCa.map(key, !(key in ['certificateExpirationPolicy', 'generateCertificateAuthority', 'generateSecretOwnerReference', 'renewalDays', 'validityDays']), ', unknown field "spec.clusterCa.' + key + '"').join('') : '')
      + (object.?spec.?kafka.?authorization.hasValue() ? object.spec.kafka.authorization.map(key, !(key in ['allowOnError', 'authorizerClass', 'clientId', 'connectTimeoutSeconds', 'delegateToKafkaAcls', 'disableTlsHostnameVerification', 'enableMetrics', 'expireAfterMs', 'grantsAlwaysLatest', 'grantsGcPeriodSeconds', 'grantsMaxIdleTimeSeconds', 'grantsRefreshPeriodSeconds', 'grantsRefreshPoolSize', 'httpRetries', 'includeAcceptHeader', 'initialCacheCapacity', 'maximumCacheSize', 'readTimeoutSeconds', 'superUsers', 'supportsAdminApi', 'tlsTrustedCertificates', 'tokenEndpointUri', 'type', 'url']), ', unknown field "spec.kafka.authorization.' + key + '"').join('')
      + (has(object.spec.kafka.authorization.tlsTrustedCertificates) ? object.spec.kafka.authorization.tlsTrustedCertificates.map(item0, item0.map(key, !(key in ['certificate', 'pattern', 'secretName']), ', unknown field "spec.kafka.authorization.tlsTrustedCertificates[].' + key + '"').join('')).join('') : '') : '')
      + (object.?spec.?kafka.?listeners.hasValue() ? object.spec.kafka.listeners.map(item0, item0.map(key, !(key in ['authentication', 'configuration', 'name', 'networkPolicyPeers', 'port', 'tls', 'type']), ', unknown field "spec.kafka.listeners[].' + key + '"').join('')
      + (has(item0.authentication) ? item0.authentication.map(key, !(key in ['accessTokenIsJwt', 'checkAccessTokenType', 'checkAudience', 'checkIssuer', 'clientAudience', 'clientGrantType', 'clientId', 'clientScope', 'clientSecret', 'connectTimeoutSeconds', 'customClaimCheck', 'disableTlsHostnameVerification', 'enableECDSA', 'enableMetrics', 'enableOauthBearer', 'enablePlain', 'failFast', 'fallbackUserNameClaim', 'fallbackUserNamePrefix', 'groupsClaim', 'groupsClaimDelimiter', 'httpRetries', 'httpRetryPauseMs', 'includeAcceptHeader', 'introspectionEndpointUri', 'jwksEndpointUri', 'jwksExpirySeconds', 'jwksIgnoreKeyUse', 'jwksMinRefreshPauseSeconds', 'jwksRefreshSeconds', 'listenerConfig', 'maxSecondsWithoutReauthentication', 'readTimeoutSeconds', 'sasl', 'secrets', 'serverBearerTokenLocation', 'tlsTrustedCertificates', 'tokenEndpointUri', 'type', 'userInfoEndpointUri', 'userNameClaim', 'userNamePrefix', 'validIssuerUri', 'validTokenType']), ', unknown field "spec.kafka.listeners[].authentication.' + key + '"').join('')
      + (has(item0.authentication.clientSecret) ? item0.authentication.clientSecret.map(key, !(key in ['key', 'secretName']), ', unknown field "spec.kafka.listeners[].authentication.clientSecret.' + key + '"').join('') : '')
      + (has(item0.authentication.secrets) ? item0.authentication.secrets.map(item1, item1.map(key, !(key in ['key', 'secretName']), ', unknown field "spec.kafka.listeners[].authentication.secrets[].' + key + '"').join('')).join('') : '')
      + (has(item0.authentication.tlsTrustedCertificates) ? item0.authentication.tlsTrustedCertificates.map(item1, item1.map(key, !(key in ['certificate', 'pattern', 'secretName']), ', unknown field "spec.kafka.listeners[].authentication.tlsTrustedCertificates[].' + key + '"').join('')).join('') : '') : '')
      + (has(item0.configuration) ? item0.configuration.map(key, !(key in ['advertisedHostTemplate', 'advertisedPortTemplate', 'allocateLoadBalancerNodePorts', 'bootstrap', 'brokerCertChainAndKey', 'brokers', 'class', 'createBootstrapService', 'externalTrafficPolicy', 'finalizers', 'hostTemplate', 'ipFamilies', 'ipFamilyPolicy', 'loadBalancerSourceRanges', 'maxConnectionCreationRate', 'maxConnections', 'parentRefs', 'perBrokerAnnotationsTemplate', 'perBrokerLabelsTemplate', 'preferredNodePortAddressType', 'publishNotReadyAddresses', 'useServiceDnsDomain']), ', unknown field "spec.kafka.listeners[].configuration.' + key + '"').join('')
      + (has(item0.configuration.bootstrap) ? item0.configuration.bootstrap.map(key, !(key in ['alternativeNames', 'annotations', 'externalIPs', 'host', 'labels', 'loadBalancerIP', 'nodePort']), ', unknown field "spec.kafka.listeners[].configuration.bootstrap.' + key + '"').join('') : '')
      + (has(item0.configuration.brokerCertChainAndKey) ? item0.configuration.brokerCertChainAndKey.map(key, !(key in ['certificate', 'key', 'secretName']), ', unknown field "spec.kafka.listeners[].configuration.brokerCertChainAndKey.' + key + '"').join('') : '')
      + (has(item0.configuration.brokers) ? item0.configuration.brokers.map(item1, item1.map(key, !(key in ['advertisedHost', 'advertisedPort', 'annotations', 'broker', 'externalIPs', 'host', 'labels', 'loadBalancerIP', 'nodePort']), ', unknown field "spec.kafka.listeners[].configuration.brokers[].' + key + '"').join('')).join('') : '')
      + (has(item0.configuration.parentRefs) ? item0.configuration.parentRefs.map(item1, item1.map(key, !(key in ['group', 'kind', 'name', 'namespace', 'port', 'sectionName']), ', unknown field "spec.kafka.listeners[].configuration.parentRefs[].' + key + '"').join('')).join('') : '') : '')
      + (has(item0.networkPolicyPeers) ? item0.networkPolicyPeers.map(item1, item1.map(key, !(key in ['ipBlock', 'namespaceSelector', 'podSelector']), ', unknown field "spec.kafka.listeners[].networkPolicyPeers[].' + key + '"').join('')
      + (has(item1.ipBlock) ? item1.ipBlock.map(key, !(key in ['cidr', 'except']), ', unknown field "spec.kafka.listeners[].networkPolicyPeers[].ipBlock.' + key + '"').join('') : '')
      + (has(item1.namespaceSelector) ? item1.namespaceSelector.map(key, !(key in ['matchExpressions', 'matchLabels']), ', unknown field "spec.kafka.listeners[].networkPolicyPeers[].namespaceSelector.' + key + '"').join('')
      + (has(item1.namespaceSelector.matchExpressions) ? item1.namespaceSelector.matchExpressions.map(item2, item2.map(key, !(key in ['key', 'operator', 'values']), ', unknown field "spec.kafka.listeners[].networkPolicyPeers[].namespaceSelector.matchExpressions[].' + key + '"').join('')).join('') : '') : '')
      + (has(item1.podSelector) ? item1.podSelector.map(key, !(key in ['matchExpressions', 'matchLabels']), ', unknown field "spec.kafka.listeners[].networkPolicyPeers[].podSelector.' + key + '"').join('')
      + (has(item1.podSelector.matchExpressions) ? item1.podSelector.matchExpressions.map(item2, item2.map(key, !(key in ['key', 'operator', 'values']), ', unknown field "spec.kafka.listeners[].networkPolicyPeers[].podSelector.matchExpressions[].' + key + '"').join('')).join('') : '') : '')).join('') : '')).join('') : '')
    name: unknown
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: kafkausers.kafka.klamm.io
spec:
  failurePolicy: Ignore
  matchConditions:
  - expression: oldObject == null || object.?spec != oldObject.?spec
    name: new-spec
  matchConstraints:
    resourceRules:
    - apiGroups:
      - kafka.klamm.io
      apiVersions:
      - '*'
      operations:
      - CREATE
      - UPDATE
      resources:
      - kafkausers
  validations:
  - expression: variables.unknown == ''
    message: the spec has unknown fields
    messageExpression: variables.unknown.substring(2)
  variables:
  - expression: |-
      (object.?spec.hasValue() ? object.spec.map(key, !(key in ['authentication', 'authorization', 'quotas', 'template']), ', unknown field "spec.' + key + '"').join('')
      + (has(object.spec.authentication) ? object.spec.authentication.map(key, !(key in ['password', 'renewalDays', 'type', 'validityDays']), ', unknown field "spec.authentication.' + key + '"').join('')
      + (has(object.spec.authentication.password) ? object.spec.authentication.password.map(key, !(key in ['valueFrom']), ', unknown field "spec.authentication.password.' + key + '"').join('')
      + (has(object.spec.authentication.password.valueFrom) ? object.spec.authentication.password.valueFrom.map(key, !(key in ['secretKeyRef']), ', unknown field "spec.authentication.password.valueFrom.' + key + '"').join('')
      + (has(object.spec.authentication.password.valueFrom.secretKeyRef) ? object.spec.authentication.password.valueFrom.secretKeyRef.map(key, !(key in ['key', 'name', 'optional']), ', unknown field "spec.authentication.password.valueFrom.secretKeyRef.' + key + '"').join('') : '') : '') : '') : '')
      + (has(object.spec.authorization) ? object.spec.authorization.map(key, !(key in ['acls', 'type']), ', unknown field "spec.authorization.' + key + '"').join('')
      + (has(object.spec.authorization.acls) ? object.spec.authorization.acls.map(item0, item0.map(key, !(key in ['host', 'operation', 'operations', 'resource', 'type']), ', unknown field "spec.authorization.acls[].' + key + '"').join('')
      + (has(item0.resource) ? item0.resource.map(key, !(key in ['name', 'patternType', 'type']), ', unknown field "spec.authorization.acls[].resource.' + key + '"').join('') : '')).join('') : '') : '')
      + (has(object.spec.quotas) ? object.spec.quotas.map(key, !(key in ['consumerByteRate', 'controllerMutationRate', 'producerByteRate', 'requestPercentage']), ', unknown field "spec.quotas.' + key + '"').join('') : '')
      + (has(object.spec.template) ? object.spec.template.map(key, !(key in ['secret']), ', unknown field "spec.template.' + key + '"').join('')
      + (has(object.spec.template.secret) ? object.spec.template.secret.map(key, !(key in ['metadata']), ', unknown field "spec.template.secret.' + key + '"').join('')
      + (has(object.spec.template.secret.metadata) ? object.spec.template.secret.metadata.map(key, !(key in ['annotations', 'labels']), ', unknown field "spec.template.secret.metadata.' + key + '"').join('') : '') : '') : '') : '')
    name: unknown
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: kafkas.kafka.klamm.io
spec:
  policyName: kafkas.kafka.klamm.io
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: kafkausers.kafka.klamm.io
spec:
  policyName: kafkausers.kafka.klamm.io
  validationActions:
  - Deny
