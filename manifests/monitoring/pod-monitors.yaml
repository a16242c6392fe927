# For the Prometheus Operator. These find the nodes and the operator in every namespace, under either API group.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: klamm-nodes
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: klamm-operator
      app.kubernetes.io/name: kafka
  podMetricsEndpoints:
    - port: tcp-prometheus
      path: /metrics
      # Strimzi's dashboards and alerts select by these labels.
      relabelings:
        - action: labelmap
          regex: __meta_kubernetes_pod_label_(?:klamm|strimzi)_io_(cluster|kind|name|pool_name|broker_role|controller_role)
          replacement: strimzi_io_$1
        - sourceLabels: [__meta_kubernetes_pod_name]
          targetLabel: kubernetes_pod_name
        - sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node_name
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: klamm-operator
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      app.kubernetes.io/name: klamm-operator
  podMetricsEndpoints:
    - port: http
      path: /metrics
