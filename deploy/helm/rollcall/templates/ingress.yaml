{{- if .Values.ingress.enabled }}
{{- $host := (urlParse .Values.publicUrl).hostname | lower }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "rollcall.metadata" . | nindent 2 }}
  {{- with .Values.ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecretName }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: {{ .Values.basePath | default "/" }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "rollcall.name" . }}
                port: { name: http }
{{- end }}
