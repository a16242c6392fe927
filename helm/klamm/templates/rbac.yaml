{{- define "klamm.watchRules" -}}
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkas]
  verbs: [get, list, watch]
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkanodepools]
  verbs: [list, watch]
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkatopics]
  verbs: [list, watch, patch]
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkas/status, kafkanodepools/status, kafkatopics/status]
  verbs: [patch]
# Where OwnerReferencesPermissionEnforcement is on, changing an object's owner takes `delete`.
- apiGroups: [""]
  resources: [configmaps, secrets, serviceaccounts, services]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [list, watch, patch, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch, patch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
{{- end }}

{{- define "klamm.leaseRules" -}}
# RBAC cannot tie `create` to a name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "klamm.name" . }}]
  verbs: [get, update]
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "klamm.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "klamm.labels" . | nindent 4 }}

{{- $lease := printf "%s-lease" (include "klamm.name" .) }}
{{- include "klamm.grant" (dict "root" . "name" $lease "namespace" .Release.Namespace "rules" (include "klamm.leaseRules" .)) }}

{{- range .Values.watchNamespaces | default (list "") }}
{{- include "klamm.grant" (dict "root" $ "name" (include "klamm.uniqueName" $) "namespace" . "rules" (include "klamm.watchRules" $)) }}
{{- end }}
