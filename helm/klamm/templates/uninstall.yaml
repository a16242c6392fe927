{{- /* Plain `helm template` knows no kinds. Whoever applies its output would run the hook at once, and stop the operator. */}}
{{- if and .Values.finalizers.removeOnUninstall (.Capabilities.APIVersions.Has "batch/v1/Job") }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-uninstall
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "klamm.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  activeDeadlineSeconds: 280
  template:
    metadata:
      # Not the operator's, which its Deployment and the clusters' NetworkPolicies select.
      labels:
        app.kubernetes.io/name: klamm-uninstall
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      restartPolicy: Never
      {{- include "klamm.pod" . | nindent 6 }}
      containers:
        - name: uninstall
          {{- include "klamm.container" . | nindent 10 }}
          args: [--uninstall={{ include "klamm.name" . }}]
{{- end }}
