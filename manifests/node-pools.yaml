# Three controllers and three brokers, in pools with storage and resources of their own.
apiVersion: kafka.klamm.io/v1
kind: KafkaNodePool
metadata:
  name: controllers
  labels:
    klamm.io/cluster: pooled
spec:
  replicas: 3
  roles: [controller]
  storage:
    type: persistent-claim
    size: 1Gi
  resources:
    requests:
      cpu: 50m
      memory: 64Mi
---
apiVersion: kafka.klamm.io/v1
kind: KafkaNodePool
metadata:
  name: brokers
  labels:
    klamm.io/cluster: pooled
spec:
  replicas: 3
  roles: [broker]
  storage:
    type: persistent-claim
    size: 100Gi
  resources:
    requests:
      cpu: 250m
      memory: 512Mi
---
apiVersion: kafka.klamm.io/v1
kind: Kafka
metadata:
  name: pooled
spec:
  kafka:
    listeners:
      - name: plain
        port: 9092
        type: internal
        tls: false
    config:
      default.replication.factor: 3
      min.insync.replicas: 2
