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
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "klamm.name" . }}
      enableServiceLinks: false
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      # No runAsUser: the image names a numeric user, and OpenShift assigns one of its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: {{ include "klamm.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/klamm-operator]
          env:
            - name: KLAMM_API_GROUP
              value: {{ .Values.apiGroup | quote }}
            {{- with .Values.watchNamespaces }}
            - name: KLAMM_WATCH_NAMESPACES
              value: {{ join "," . | quote }}
            {{- end }}
            - name: KLAMM_BROKER_IMAGE
              value: {{ include "klamm.image" . | quote }}
            - name: KLAMM_BROKER_IMAGE_PULL_POLICY
              value: {{ .Values.image.pullPolicy }}
            {{- with .Values.imagePullSecrets }}
            - name: KLAMM_BROKER_IMAGE_PULL_SECRETS
              value: "{{ range $index, $secret := . }}{{ if $index }},{{ end }}{{ $secret.name }}{{ end }}"
            {{- end }}
            - name: KLAMM_RESYNC_SECONDS
              value: {{ .Values.resyncSeconds | int | quote }}
            - name: KLAMM_CLUSTER_DOMAIN
              value: {{ .Values.clusterDomain | quote }}
            - name: KLAMM_LOG_LEVEL
              value: {{ .Values.logLevel }}
            - name: KLAMM_LEASE_NAME
              value: {{ include "klamm.name" . }}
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
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
