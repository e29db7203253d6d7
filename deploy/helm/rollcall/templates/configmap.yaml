apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rollcall.metadata" . | nindent 2 }}
data:
  settings.yaml: |
    {{- toYaml .Values.settings | nindent 4 }}
