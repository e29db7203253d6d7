{{/* What Rollcall needs in each namespace that it watches. */}}
{{- define "rollcall.namespaceRules" -}}
- apiGroups: [temporal.io]
  resources: [workerdeployments, connections, workerresourcetemplates, temporalworkerdeployments, temporalconnections]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods, events]
  verbs: [get, list, watch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get, list, watch]
- apiGroups: [keda.sh]
  resources: [scaledobjects]
  verbs: [get, list, watch]
{{- if .Values.emitEvents }}
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- end }}
{{- if .Values.crashLogs }}
{{ include "rollcall.logRules" . }}
{{- end }}
{{- end }}

{{- define "rollcall.logRules" -}}
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
{{- end }}

{{/* What no Role can grant. */}}
{{- define "rollcall.clusterRules" -}}
- apiGroups: [temporal.io]
  resources: [clusterconnections]
  verbs: [get, list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
{{- if .Values.namespaces }}
# The controller is found by its labels, in any namespace.
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods, events]
  verbs: [get, list, watch]
{{- end }}
{{- end }}

{{/* A Role and its binding, or without a namespace, a ClusterRole and its binding. */}}
{{- define "rollcall.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := print (include "rollcall.globalName" .root) (.suffix | default "") }}
{{- $metadata := dict "name" $name "labels" (include "rollcall.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "rollcall.serviceAccount" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
