{{/* What the pods of the Deployment and of the uninstall hook have in common. */}}
{{- define "klamm.pod" -}}
serviceAccountName: {{ include "klamm.name" . }}
enableServiceLinks: false
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
# No runAsUser: the image names a numeric user, and OpenShift assigns one of its own.
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
{{- with .Values.nodeSelector }}
nodeSelector:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.affinity }}
affinity:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "klamm.container" -}}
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
  {{- if and .Values.watchNamespaces .Values.finalizers.holdRights }}
  - name: KLAMM_RIGHTS_BINDING
    value: {{ include "klamm.heldName" . | quote }}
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
  - name: KLAMM_LOG_FORMAT
    value: {{ .Values.logFormat }}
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
resources:
  {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}
