{{/* What is between backticks here is a template for Prometheus to fill in. */}}

{{/*
The findings that a selector picks, each once whatever the number of replicas. The cause is left out, because an alert
whose labels change is a new alert. The second half keeps alerts firing with an image that has no rollcall_finding_info.
*/}}
{{- define "rollcall.findings" -}}
{{- $labels := "rule, severity, cluster, namespace, name, build_id, task_queue" -}}
max by ({{ $labels }}, owner) (rollcall_finding_info{ {{- . }}})
or on ({{ $labels }})
max by ({{ $labels }}) (rollcall_finding{ {{- . }}})
{{- end }}

{{/* Sets $cause to the rule of the finding that explains the alert's, or to nothing. Takes the job's selector. */}}
{{- define "rollcall.findCause" -}}
{{- $query := `rollcall_finding_info{%s, rule=%q, cluster=%q, namespace=%q, name=%q, build_id=%q, task_queue=%q, cause!=""}` -}}
{{ `{{- $cause := "" }}` }}
{{ printf `{{- $query := printf %q %q $labels.rule $labels.cluster $labels.namespace $labels.name $labels.build_id $labels.task_queue }}` $query . }}
{{ `{{- with query $query }}{{ $cause = . | sortByLabel "cause" | first | label "cause" }}{{ end }}` }}
{{- end }}

{{/* The runbook of the alert's rule, else of its cause, else the rule's page. One with a placeholder left over is skipped. */}}
{{- define "rollcall.runbookUrl" -}}
{{ printf `{{- $url := print %q $labels.rule }}` (print .base "/rules/") }}
{{- with .runbooks }}
{{ include "rollcall.findCause" $.job }}
{{ `{{- range $rule := args $cause $labels.rule }}{{ $runbook := "" }}` }}
{{- range $rule, $url := . }}{{ with $url }}
{{ printf `{{- if eq $rule %q }}{{ $runbook = %q }}{{ end }}` $rule . }}
{{- end }}{{ end }}
{{ `{{- $runbook = reReplaceAll "[{]rule[}]" $rule $runbook }}` }}
{{- range $placeholder, $label := dict "cluster" "cluster" "namespace" "namespace" "name" "name" "owner" "owner" "build" "build_id" "queue" "task_queue" }}
{{ printf `{{- with $labels.%s }}{{ $runbook = reReplaceAll "[{]%s[}]" (urlquery . | reReplaceAll "[+]" "%%20") $runbook }}{{ end }}` $label $placeholder }}
{{- end }}
{{ `{{- if and $runbook (not (match "[{][A-Za-z]+[}]" $runbook)) }}{{ $url = $runbook }}{{ end }}` }}
{{ `{{- end }}` }}
{{- end }}
{{ `{{- $url }}` }}
{{- end }}

{{- define "rollcall.findingAnnotations" -}}
cause: |-
  {{- include "rollcall.findCause" .job | nindent 2 }}
  {{ `{{- $cause }}` }}
runbook_url: |-
  {{- include "rollcall.runbookUrl" . | nindent 2 }}
{{- end }}
