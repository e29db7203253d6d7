{{- if and .Values.persistence.enabled (not .Values.persistence.existingClaim) (include "rollcall.opensSqlite" .) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "rollcall.metadata" . | nindent 2 }}
  annotations:
    # Links that people have shared depend on it, and so does a later copy into PostgreSQL.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.persistence.size }}
{{- end }}
