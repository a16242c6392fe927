{{- define "klamm.name" -}}
{{ .Release.Name }}-operator
{{- end }}

{{/* For objects outside the release's namespace, where two releases of one name could meet. */}}
{{- define "klamm.uniqueName" -}}
{{ include "klamm.name" . }}:{{ .Release.Namespace }}
{{- end }}

{{/* The RoleBinding that the operator keeps, with a finalizer, while a namespace is being deleted. */}}
{{- define "klamm.heldName" -}}
{{ include "klamm.uniqueName" . }}:finalizers
{{- end }}

{{- define "klamm.labels" -}}
app.kubernetes.io/name: klamm-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "klamm.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag }}
{{- end }}

{{/* A role and its binding to the operator: in .namespace, or in the whole cluster where that is empty. */}}
{{- define "klamm.grant" -}}
{{- $grant := merge (dict "kind" (ternary "ClusterRole" "Role" (empty .namespace))) . }}
{{- include "klamm.role" $grant }}
{{- include "klamm.binding" $grant }}
{{- end }}

{{- define "klamm.role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
{{ include "klamm.grantMetadata" . }}
rules:
  {{- .rules | nindent 2 }}
{{- end }}

{{- define "klamm.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ ternary "ClusterRoleBinding" "RoleBinding" (empty .namespace) }}
{{ include "klamm.grantMetadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "klamm.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{- define "klamm.grantMetadata" -}}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "klamm.labels" .root | nindent 4 }}
{{- end }}
