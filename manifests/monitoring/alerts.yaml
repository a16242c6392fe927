# For the Prometheus Operator. Under `spec` is a rule file that a plain Prometheus takes too.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: klamm
spec:
  groups:
    - name: klamm-nodes
      rules:
        # With no node left to scrape, the alerts below have no series. The operator still knows the cluster.
        - alert: KlammClusterDown
          expr: |-
            label_replace(
              label_replace(klamm_operator_unready_resources{kind="Kafka"} > 0, "strimzi_io_cluster", "$1", "cluster", "(.*)"),
              "namespace", "$1", "resource_namespace", "(.*)"
            ) unless on (namespace, strimzi_io_cluster) (klamm_ready == 1)
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.resource_namespace }}/{{ $labels.cluster }} has no node that is ready."
            description: The Kafka's conditions and its pods' events say why.
        - alert: KlammNodeDown
          expr: up{container="kafka", strimzi_io_cluster!=""} == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.pod }} cannot be scraped."
            description: Look at the pod's events and log.
        - alert: KlammNodeNotReady
          expr: klamm_ready == 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.pod }} is not ready."
            description: Its /readyz says what it waits for.
        - alert: KlammNoActiveController
          expr: sum by (namespace, strimzi_io_cluster) (kafka_controller_kafkacontroller_activecontrollercount) != 1
          for: 1m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.strimzi_io_cluster }} has {{ $value }} active controllers."
            description: No leader can be elected until a majority of the controllers is back.
        - alert: KlammOfflinePartitions
          expr: sum by (namespace, strimzi_io_cluster) (kafka_controller_kafkacontroller_offlinepartitionscount) > 0
          for: 1m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.strimzi_io_cluster }} has {{ $value }} partitions with no leader."
            description: They can be neither read nor written until a replica that was in sync is back.
        - alert: KlammUnderMinIsrPartitions
          expr: sum by (namespace, strimzi_io_cluster) (kafka_server_replicamanager_underminisrpartitioncount) > 0
          for: 1m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.strimzi_io_cluster }} has {{ $value }} partitions below min.insync.replicas."
            description: They refuse writes with acks=all.
        - alert: KlammUnderReplicatedPartitions
          expr: sum by (namespace, strimzi_io_cluster) (kafka_server_replicamanager_underreplicatedpartitions) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.strimzi_io_cluster }} has {{ $value }} partitions with a replica out of sync."
            description: A broker is down, or cannot keep up.
        - alert: KlammUncleanElection
          expr: |-
            sum by (namespace, strimzi_io_cluster) (
              increase({__name__=~"kafka_controller_controllerstats_uncleanleaderelections(persec)?_total"}[10m])
            ) > 0
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.strimzi_io_cluster }} may have lost records."
            description: A replica that was not in sync was elected. The active controller's log names the partition.
        - alert: KlammOfflineLogDirectory
          expr: kafka_log_logmanager_offlinelogdirectorycount > 0
          for: 1m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.pod }} has a log directory that failed."
            description: It stays offline until the node restarts.
        - alert: KlammVolumeAlmostFull
          expr: 100 * klamm_volume_available_bytes / klamm_volume_size_bytes < 15
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.pod }} has {{ $value | humanize }}% left in {{ $labels.path }}."
            description: Enlarge the volume, or shorten the retention.
        - alert: KlammSlowProduce
          expr: |-
            histogram_quantile(0.99, sum by (namespace, strimzi_io_cluster, pod, le) (
              rate(klamm_request_duration_seconds_bucket{api="Produce"}[5m])
            )) > 1
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.pod }} takes {{ $value | humanizeDuration }} for its slowest writes."
            description: Its disk, its CPU or one of its followers is overloaded.
        - alert: KlammConsumerLag
          expr: sum by (namespace, strimzi_io_cluster, consumergroup, topic) (kafka_consumergroup_lag) > 10000
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Group {{ $labels.consumergroup }} is {{ $value }} behind in {{ $labels.topic }}.
            description: Its consumers in {{ $labels.namespace }}/{{ $labels.strimzi_io_cluster }} have stopped, or are too slow.
    - name: klamm-operator
      rules:
        - alert: KlammOperatorDown
          expr: absent(klamm_operator_leader == 1)
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: No operator holds the Lease.
            description: Clusters keep serving, but changes wait and certificates are not renewed.
        - alert: KlammResourcesNotReady
          expr: klamm_operator_unready_resources > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.resource_namespace }}/{{ $labels.cluster }} has {{ $value }} {{ $labels.kind }} resources that are not ready."
            description: Their conditions say why.
        - alert: KlammAuthorityExpiring
          expr: strimzi_certificate_expiration_timestamp_ms / 1000 - time() < 14 * 86400
          for: 1h
          labels:
            severity: warning
          annotations:
            summary: The {{ $labels.type }} of {{ $labels.resource_namespace }}/{{ $labels.cluster }} ends within 14 days.
            description: Renew a CA of your own. Otherwise the Kafka's status says what its renewal waits for.
        - alert: KlammCertificateExpiring
          expr: klamm_operator_certificate_expiration_timestamp_seconds{type!="users"} - time() < 7 * 86400
          for: 1h
          labels:
            severity: warning
          annotations:
            summary: A certificate of the {{ $labels.type }} of {{ $labels.resource_namespace }}/{{ $labels.cluster }} ends within 7 days.
            description: Renew a listener's own certificate. Otherwise the Kafka's status says what its renewal waits for.
