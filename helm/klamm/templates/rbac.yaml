{{- define "klamm.watchRules" -}}
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkas]
  verbs: [get, list, watch]
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkanodepools]
  verbs: [list, watch, patch]
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkatopics, kafkausers]
  verbs: [list, watch, patch]
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkas/status, kafkanodepools/status, kafkatopics/status, kafkausers/status]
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
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies, ingresses]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [gateway.networking.k8s.io]
  resources: [tlsroutes]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [route.openshift.io]
  resources: [routes]
  verbs: [get, list, watch, create, patch, delete]
# OpenShift asks for this where a Route names its host.
- apiGroups: [route.openshift.io]
  resources: [routes/custom-host]
  verbs: [create, update]
# An annotation there says whether OpenShift chooses the pods' ids. In a Role this covers only its own namespace.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [list, watch, patch, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch, patch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [""]
  resources: [events]
  verbs: [list]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
{{- end }}

{{- define "klamm.heldRules" -}}
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkas]
  verbs: [get, list, watch]
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkatopics, kafkausers]
  verbs: [list, watch, patch]
- apiGroups: [{{ .Values.apiGroup }}]
  resources: [kafkatopics/status, kafkausers/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  resourceNames: [{{ include "klamm.heldName" . | quote }}]
  verbs: [get, list, watch, patch]
{{- end }}

{{- define "klamm.nodeRules" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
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
# A pod that is stopping asks whether its namespace is being deleted.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
{{- if .Values.finalizers.removeOnUninstall }}
- apiGroups: [apps]
  resources: [deployments/scale]
  resourceNames: [{{ include "klamm.name" . }}]
  verbs: [patch]
{{- end }}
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

{{- if .Values.readNodes }}
{{- $nodes := printf "%s:nodes" (include "klamm.uniqueName" .) }}
{{- include "klamm.grant" (dict "root" . "name" $nodes "namespace" "" "rules" (include "klamm.nodeRules" .)) }}
{{- end }}

{{- range .Values.watchNamespaces | default (list "") }}
{{- include "klamm.grant" (dict "root" $ "name" (include "klamm.uniqueName" $) "namespace" . "rules" (include "klamm.watchRules" $)) }}
{{- end }}

{{- /* The ClusterRole stays without watchNamespaces: the operator that an upgrade replaces needs it to let go. */}}
{{- if .Values.finalizers.holdRights }}
{{- $held := dict "root" . "name" (include "klamm.heldName" .) "kind" "ClusterRole" "rules" (include "klamm.heldRules" .) }}
{{- include "klamm.role" $held }}
{{- range .Values.watchNamespaces }}
{{- include "klamm.binding" (merge (dict "namespace" .) $held) }}
{{- end }}
{{- end }}
