{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "rollcall.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "rollcall.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - port: http
      {{- /* To Kubernetes, an empty list means everyone. */}}
      from:
        {{- .Values.networkPolicy.from | default (list (dict "podSelector" dict)) | toYaml | nindent 8 }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    {{- concat . $.Values.networkPolicy.notifyEgress | toYaml | nindent 4 }}
  {{- end }}
{{- end }}
