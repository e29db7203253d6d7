{{- if .Values.rbac.create }}
{{- $namespaced := include "rollcall.namespaceRules" . }}
{{- $clusterWide := include "rollcall.clusterRules" . }}
{{- range .Values.namespaces }}
  {{- include "rollcall.grant" (dict "root" $ "namespace" . "rules" $namespaced) }}
{{- end }}
{{- if not .Values.namespaces }}
  {{- include "rollcall.grant" (dict "root" $ "rules" (print $namespaced "\n" $clusterWide)) }}
{{- else if .Values.rbac.clusterReads }}
  {{- include "rollcall.grant" (dict "root" $ "rules" $clusterWide) }}
{{- end }}
{{- if and .Values.crashLogs .Values.namespaces .Values.rbac.controllerNamespace }}
  {{- $rules := include "rollcall.logRules" . }}
  {{- include "rollcall.grant" (dict "root" $ "namespace" .Values.rbac.controllerNamespace "suffix" ".logs" "rules" $rules) }}
{{- end }}

{{- $secrets := dict }}
{{- range .Values.rbac.secrets }}
  {{- /* To Kubernetes, no names means every Secret. The schema says so too, but it can be skipped. */}}
  {{- if not .names }}{{ fail "Each entry of rbac.secrets needs names." }}{{ end }}
  {{- $_ := set $secrets .namespace (concat (get $secrets .namespace | default list) .names) }}
{{- end }}
{{- range $namespace, $names := $secrets }}
  {{- $rule := dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" (uniq $names) "verbs" (list "get") }}
  {{- include "rollcall.grant" (dict "root" $ "namespace" $namespace "suffix" ".secrets" "rules" (toYaml (list $rule))) }}
{{- end }}
{{- end }}
