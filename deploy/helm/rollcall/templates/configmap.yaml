{{- include "rollcall.checkNotify" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rollcall.metadata" . | nindent 2 }}
data:
  settings.yaml: |
    {{- include "rollcall.settings" . | nindent 4 }}
