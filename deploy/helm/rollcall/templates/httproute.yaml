{{- /* An upgrade with --reuse-values does not get the defaults of newer values. */}}
{{- if (.Values.httpRoute).enabled }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "rollcall.metadata" . | nindent 2 }}
  {{- with .Values.httpRoute.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  parentRefs:
    {{- toYaml .Values.httpRoute.parentRefs | nindent 4 }}
  hostnames: [{{ (urlParse .Values.publicUrl).hostname | lower | quote }}]
  rules:
    - matches:
        - path: { type: PathPrefix, value: {{ .Values.basePath | default "/" | quote }} }
      backendRefs:
        - { name: {{ include "rollcall.name" . }}, port: {{ .Values.service.port }} }
{{- end }}
