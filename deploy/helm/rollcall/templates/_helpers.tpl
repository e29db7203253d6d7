{{- define "rollcall.name" -}}
{{- ternary .Release.Name (printf "%s-rollcall" .Release.Name) (contains "rollcall" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* For objects outside the release's namespace, where two releases of one name would meet. */}}
{{- define "rollcall.globalName" -}}
{{ include "rollcall.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "rollcall.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "rollcall.name" .) }}
{{- end }}

{{- define "rollcall.publicUrl" -}}
{{ .Values.publicUrl | trimSuffix "/" }}
{{- end }}

{{/* Not empty while the pod opens the SQLite file, which only one process can hold. */}}
{{- define "rollcall.opensSqlite" -}}
{{ if or (not .Values.database.url.secretName) .Values.database.copyHistory }}true{{ end }}
{{- end }}

{{- define "rollcall.job" -}}
{{ .Values.prometheusRule.job | default (printf "%s/%s" .Release.Namespace (include "rollcall.name" .)) }}
{{- end }}

{{- define "rollcall.selector" -}}
app.kubernetes.io/name: rollcall
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "rollcall.chartLabels" -}}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* An object's own labels, as .labels, win over the common ones. Neither replaces those of the selector. */}}
{{- define "rollcall.labels" -}}
{{- $chart := include "rollcall.chartLabels" . | fromYaml }}
{{- merge (include "rollcall.selector" . | fromYaml) (.labels | default dict) (.Values.commonLabels | default dict) $chart | toYaml }}
{{- end }}

{{- define "rollcall.metadata" -}}
name: {{ include "rollcall.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "rollcall.labels" . | nindent 2 }}
{{- end }}
