{{/* What the schema cannot say, or cannot say clearly. Each would otherwise show as a pod that does not start. */}}
{{- define "rollcall.check" -}}
{{- $auth := .Values.auth }}
{{- if not .Values.image.repository }}
  {{- fail "Set image.repository. No image is published: build deploy/Dockerfile and push it to your own registry." }}
{{- end }}
{{- if not $auth.mode }}
  {{- fail "Set auth.mode to oidc, proxy or none. With none, whoever reaches the Service sees everything." }}
{{- end }}
{{- if eq $auth.mode "oidc" }}
  {{- if not (and $auth.oidc.issuer $auth.oidc.clientId .Values.publicUrl) }}
    {{- fail "auth.mode oidc needs auth.oidc.issuer, auth.oidc.clientId and publicUrl." }}
  {{- end }}
  {{- if not (or $auth.oidc.allowGroups $auth.oidc.allowEmails $auth.oidc.allowDomains .Values.settings.access) }}
    {{- fail "auth.mode oidc needs auth.oidc.allowGroups, allowEmails or allowDomains, or settings.access, or anyone with an account would get in." }}
  {{- end }}
  {{- if and (gt (int .Values.replicas) 1) (not $auth.oidc.sessionSecret.secretName) }}
    {{- fail "More than one replica needs auth.oidc.sessionSecret.secretName, or a sign-in would hold on only one of them." }}
  {{- end }}
{{- end }}
{{- if and (eq $auth.mode "proxy") (not $auth.proxy.trusted) }}
  {{- fail "auth.mode proxy needs auth.proxy.trusted, the proxy's addresses, or anyone could name any user." }}
{{- end }}
{{- if and (eq $auth.mode "none") (hasKey .Values.settings "access") }}
  {{- fail "settings.access needs people to sign in. Set auth.mode to oidc or proxy, or remove it." }}
{{- end }}
{{- if and (eq $auth.mode "none") $auth.apiToken.secretName }}
  {{- fail "auth.apiToken guards nothing with auth.mode none. Choose oidc or proxy, or remove it." }}
{{- end }}
{{- if and .Values.serviceMonitor.enabled (ne $auth.mode "none") (not $auth.apiToken.secretName) }}
  {{- fail "serviceMonitor needs auth.apiToken.secretName, because /metrics is behind sign-in." }}
{{- end }}
{{- if and (gt (int .Values.replicas) 1) (not .Values.database.url.secretName) }}
  {{- fail "More than one replica needs database.url.secretName: replicas cannot share SQLite." }}
{{- end }}
{{- if .Values.database.copyHistory }}
  {{- if not (and .Values.database.url.secretName .Values.persistence.enabled (le (int .Values.replicas) 1)) }}
    {{- fail "database.copyHistory needs database.url.secretName, persistence.enabled and one replica. Add replicas once it has run." }}
  {{- end }}
{{- else if and .Values.database.url.secretName .Values.persistence.enabled }}
  {{- /* Once Rollcall has written to the database, the copy is refused. */}}
  {{- $pod := dig "spec" "template" "spec" dict (lookup "apps/v1" "Deployment" .Release.Namespace (include "rollcall.name" .)) }}
  {{- range $pod.volumes }}
    {{- if and (eq .name "data") .persistentVolumeClaim (not (contains "copy-history" (toJson $pod.initContainers))) }}
      {{- fail "This release keeps its history in SQLite. Set database.copyHistory to true to take it along, or persistence.enabled to false to leave it behind." }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if and (.Values.httpRoute).enabled (not .Values.httpRoute.parentRefs) }}
  {{- fail "httpRoute needs httpRoute.parentRefs, the Gateways that serve it." }}
{{- end }}
{{- if not .Values.publicUrl }}
  {{- range $key := list "ingress" "httpRoute" "prometheusRule" }}
    {{- if (index $.Values $key | default dict).enabled }}
      {{- fail (printf "%s needs publicUrl, the address at which people open Rollcall." $key) }}
    {{- end }}
  {{- end }}
{{- else if ne (urlParse (include "rollcall.publicUrl" .)).path .Values.basePath }}
  {{- fail "The path of publicUrl must equal basePath, the ROLLCALL_BASE_PATH that the image was built with." }}
{{- end }}
{{- range $key := list "databaseUrl" "apiToken" "apiTokens" "oidcClientSecret" "sessionSecret" }}
  {{- if hasKey $.Values.settings $key }}
    {{- fail (printf "settings.%s would put a secret in a ConfigMap. Name a Secret under auth or database." $key) }}
  {{- end }}
{{- end }}
{{- range $key := list "host" "port" "dataDir" "auth" "publicUrl" "namespace" "namespaces" "emitEvents" "crashLogs" }}
  {{- if hasKey $.Values.settings $key }}
    {{- fail (printf "settings.%s belongs to the chart, whose other objects must agree with it. See values.yaml." $key) }}
  {{- end }}
{{- end }}
{{- end }}
