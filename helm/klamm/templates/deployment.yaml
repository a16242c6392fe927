apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "klamm.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "klamm.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "klamm.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "klamm.labels" . | nindent 8 }}
        {{- if eq .Values.apiGroup "kafka.strimzi.io" }}
        # Strimzi's PodMonitor selects this.
        strimzi.io/kind: cluster-operator
        {{- end }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "klamm.pod" . | nindent 6 }}
      containers:
        - name: operator
          {{- include "klamm.container" . | nindent 10 }}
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
