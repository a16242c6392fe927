# Three nodes that admit only known users, a topic, and two users with a Secret each.
# `writer` connects to secured-kafka-bootstrap:9093 with its certificate, `reader` to port 9094 with its password.
apiVersion: kafka.klamm.io/v1
kind: Kafka
metadata:
  name: secured
spec:
  kafka:
    replicas: 3
    listeners:
      - name: tls
        port: 9093
        type: internal
        tls: true
        authentication:
          type: tls
      - name: scram
        port: 9094
        type: internal
        tls: true
        authentication:
          type: scram-sha-512
    authorization:
      type: simple
    config:
      default.replication.factor: 3
      min.insync.replicas: 2
    storage:
      type: persistent-claim
      size: 10Gi
---
apiVersion: kafka.klamm.io/v1
kind: KafkaTopic
metadata:
  name: orders
  labels:
    klamm.io/cluster: secured
spec:
  partitions: 3
---
apiVersion: kafka.klamm.io/v1
kind: KafkaUser
metadata:
  name: writer
  labels:
    klamm.io/cluster: secured
spec:
  authentication:
    type: tls
  authorization:
    type: simple
    acls:
      - resource: {type: topic, name: orders}
        operations: [Write]
  quotas:
    producerByteRate: 10485760
---
apiVersion: kafka.klamm.io/v1
kind: KafkaUser
metadata:
  name: reader
  labels:
    klamm.io/cluster: secured
spec:
  authentication:
    type: scram-sha-512
  authorization:
    type: simple
    acls:
      - resource: {type: topic, name: orders}
        operations: [Read]
      - resource: {type: group, name: billing-, patternType: prefix}
        operations: [Read]
