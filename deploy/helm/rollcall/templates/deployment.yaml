{{- include "rollcall.check" . -}}
{{- include "rollcall.checkNotify" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rollcall.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: {{ if include "rollcall.opensSqlite" . }}Recreate{{ else }}RollingUpdate{{ end }}
  selector:
    matchLabels:
      {{- include "rollcall.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "rollcall.labels" (set (omit .) "labels" .Values.podLabels) | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/settings" (include "rollcall.settings" . | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "rollcall.serviceAccount" . }}
      automountServiceAccountToken: true
      # A Service whose name begins with "rollcall" would set ROLLCALL_ variables, which are settings.
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- $sidecars := list }}
      {{- $others := list }}
      {{- range .Values.extraContainers }}
      {{- if .restartPolicy }}{{ $sidecars = append $sidecars . }}{{ else }}{{ $others = append $others . }}{{ end }}
      {{- end }}
      {{- if or $sidecars .Values.database.copyHistory }}
      initContainers:
        {{- with $sidecars }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
      {{- if .Values.database.copyHistory }}
        - name: copy-history
          args: [copy-history]
          {{- include "rollcall.container" . | nindent 10 }}
      {{- end }}
      containers:
        - name: rollcall
          args:
            {{- include "rollcall.args" . | nindent 12 }}
          {{- include "rollcall.container" . | nindent 10 }}
          ports:
            - { name: http, containerPort: 3000 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            # A large fleet's start keeps Rollcall busy for seconds at a time.
            failureThreshold: 6
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
        {{- with $others }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        - name: data
          {{- if and .Values.persistence.enabled (include "rollcall.opensSqlite" .) }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "rollcall.name" .) | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: tmp
          emptyDir: {}
        - name: settings
          configMap:
            name: {{ include "rollcall.name" . }}
        {{- with include "rollcall.webhookSources" . }}
        - name: webhooks
          projected:
            sources:
              {{- . | nindent 14 }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
