{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "rollcall.metadata" (set (omit .) "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "rollcall.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # Otherwise `namespace` would be Rollcall's own, and not the WorkerDeployment's.
      honorLabels: true
      relabelings:
        - { action: replace, targetLabel: job, replacement: {{ include "rollcall.job" . | quote }} }
        {{- with .Values.serviceMonitor.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- if .Values.auth.apiToken.secretName }}
      authorization:
        type: Bearer
        credentials:
          name: {{ quote .Values.auth.apiToken.secretName }}
          key: {{ quote .Values.auth.apiToken.key }}
      {{- end }}
{{- end }}
