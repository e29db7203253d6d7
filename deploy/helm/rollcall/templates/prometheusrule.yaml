{{- if .Values.prometheusRule.enabled }}
{{- $options := .Values.prometheusRule }}
{{- $job := ternary (printf "job=%q" (include "rollcall.job" .)) `job=~".*"` (or .Values.serviceMonitor.enabled (not (empty $options.job))) }}
{{- $base := include "rollcall.publicUrl" . }}
{{- /* Prometheus fills these in. Only a build ID can hold what a path must escape, and urlquery writes a space as +. */}}
{{- $deployment := `/d/{{ $labels.cluster }}/{{ $labels.namespace }}/{{ $labels.name }}` }}
{{- $version := `/v/{{ $labels.build_id | urlquery | reReplaceAll "[+]" "%20" }}` }}
{{- $annotations := include "rollcall.findingAnnotations" (dict "job" $job "base" $base "runbooks" .Values.settings.runbooks) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "rollcall.metadata" (set (omit .) "labels" $options.labels) | nindent 2 }}
spec:
  groups:
    - name: rollcall
      rules:
        - alert: NoActivePollers
          expr: |-
            {{- include "rollcall.findings" (print $job `, rule="NoActivePollers", severity!="info"`) | nindent 12 }}
          {{- with $options.keepFiringFor }}
          keep_firing_for: {{ . }}
          {{- end }}
          labels: {{ toJson $options.alertLabels }}
          annotations:
            summary: |-
              {{ `Nothing polls {{ $labels.task_queue }} for build {{ $labels.build_id }} of {{ $labels.namespace }}/{{ $labels.name }}` }}
            url: |-
              {{ $base }}{{ $deployment }}{{ $version }}
            {{- $annotations | nindent 12 }}
        # The cause of an outage is as severe as the outage, and would page a second time.
        - alert: RollcallFinding
          expr: |-
            (
              {{- include "rollcall.findings" (print $job `, rule!="NoActivePollers", severity!="info"`) | nindent 14 }}
            )
            unless on (cluster, namespace, name, build_id)
            rollcall_finding{ {{- $job }}, rule="NoActivePollers", severity="critical"}
          for: {{ $options.findingFor }}
          {{- with $options.keepFiringFor }}
          keep_firing_for: {{ . }}
          {{- end }}
          labels: {{ toJson $options.alertLabels }}
          annotations:
            summary: |-
              {{ `{{ $labels.rule }} in {{ $labels.cluster }}{{ if $labels.name }}: {{ $labels.namespace }}/{{ $labels.name }}{{ end }}{{ with $labels.build_id }}, build {{ . }}{{ end }}` }}
            url: |-
              {{ print $base `{{ if $labels.name }}` $deployment `{{ if $labels.build_id }}` $version `{{ end }}{{ else }}/platform{{ end }}` }}
            {{- $annotations | nindent 12 }}
        - alert: RollcallBlind
          expr: |-
            min by (cluster) (rollcall_source_up{ {{- $job }}, optional="false"}) == 0
            or max by (cluster) (rollcall_deployment_blind{ {{- $job }}}) == 1
            or (min(rollcall_listing_complete{ {{- $job }}}) == 0 unless on () rollcall_source_up{ {{- $job }}, optional="false"} == 0)
          for: {{ $options.blindFor }}
          labels: {{ merge (dict) $options.alertLabels (dict "severity" "warning") | toJson }}
          annotations:
            summary: |-
              {{ `Rollcall cannot see all of {{ or $labels.cluster "its clusters" }}, so an outage there may raise no alert` }}
            url: {{ print $base "/platform" | quote }}
        - alert: RollcallAbsent
          expr: |-
            absent(rollcall_listing_complete{ {{- $job }}})
          for: {{ $options.blindFor }}
          labels: {{ merge (dict) $options.alertLabels (dict "severity" "warning") | toJson }}
          annotations:
            summary: Prometheus gets no metrics from Rollcall, so no outage raises an alert
            description: kubectl --namespace {{ .Release.Namespace }} describe deployment {{ include "rollcall.name" . }}
            url: {{ print $base "/platform" | quote }}
        - alert: RollcallHistoryNotKept
          expr: |-
            min(rollcall_history_up{ {{- $job }}}) == 0
          for: {{ $options.blindFor }}
          labels: {{ merge (dict) $options.alertLabels (dict "severity" "warning") | toJson }}
          annotations:
            summary: Rollcall cannot write its history, so timelines and frozen links will have a gap
            url: {{ print $base "/platform" | quote }}
{{- end }}
