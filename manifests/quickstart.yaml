# Three nodes, each both broker and controller, and one topic.
# Clients connect to my-cluster-kafka-bootstrap:9092, or with TLS to port 9093.
apiVersion: kafka.klamm.io/v1
kind: Kafka
metadata:
  name: my-cluster
spec:
  kafka:
    replicas: 3
    listeners:
      - name: plain
        port: 9092
        type: internal
        tls: false
      - name: tls
        port: 9093
        type: internal
        tls: true
    config:
      default.replication.factor: 3
      min.insync.replicas: 2
    storage:
      type: persistent-claim
      size: 10Gi
  # The brokers also serve the metrics of topics and of consumer lag.
  kafkaExporter: {}
---
apiVersion: kafka.klamm.io/v1
kind: KafkaTopic
metadata:
  name: my-topic
  labels:
    klamm.io/cluster: my-cluster
spec:
  partitions: 3
  replicas: 3
  config:
    retention.ms: 86400000
