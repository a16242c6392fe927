# kubectl apply -n monitoring -k manifests/monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - pod-monitors.yaml
  - alerts.yaml
configMapGenerator:
  - name: klamm-dashboard
    files:
      - klamm.json=dashboard.json
    options:
      disableNameSuffixHash: true
      labels:
        # Grafana's sidecar loads the dashboards that have this.
        grafana_dashboard: "1"
