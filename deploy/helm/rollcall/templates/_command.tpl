{{- define "rollcall.args" -}}
{{- $auth := .Values.auth }}
{{- $flags := dict "auth" $auth.mode "config" "/etc/rollcall/settings.yaml" "namespace" .Values.namespaces }}
{{- $flags = merge $flags (dict "public-url" (include "rollcall.publicUrl" .) "cluster-name" .Values.clusterName) }}
{{- if eq $auth.mode "oidc" }}
  {{- with $auth.oidc }}
    {{- $flags = merge $flags (dict "oidc-issuer" .issuer "oidc-client-id" .clientId "oidc-scope" .scopes "oidc-groups-claim" .groupsClaim) }}
    {{- $flags = merge $flags (dict "allow-group" .allowGroups "allow-email" .allowEmails "allow-domain" .allowDomains) }}
  {{- end }}
{{- else if eq $auth.mode "proxy" }}
  {{- $flags = merge $flags (dict "proxy-header" $auth.proxy.header "proxy-groups-header" $auth.proxy.groupsHeader "trusted-proxy" $auth.proxy.trusted) }}
{{- end }}
{{- $args := list "serve" }}
{{- range $flag, $value := $flags }}
  {{- range compact (ternary $value (list $value) (kindIs "slice" $value)) }}
    {{- $args = append $args (printf "--%s=%s" $flag .) }}
  {{- end }}
{{- end }}
{{- if .Values.emitEvents }}
  {{- $args = append $args "--emit-events" }}
{{- end }}
{{- if .Values.crashLogs }}
  {{- $args = append $args "--crash-logs" }}
{{- end }}
{{- toYaml (concat $args .Values.extraArgs) }}
{{- end }}

{{- define "rollcall.env" -}}
{{- $auth := .Values.auth }}
{{- $secrets := dict "ROLLCALL_DATABASE_URL" .Values.database.url "ROLLCALL_API_TOKEN" $auth.apiToken }}
{{- if eq $auth.mode "oidc" }}
  {{- $_ := set $secrets "ROLLCALL_OIDC_CLIENT_SECRET" $auth.oidc.clientSecret }}
  {{- $_ = set $secrets "ROLLCALL_SESSION_SECRET" $auth.oidc.sessionSecret }}
{{- end }}
{{- $env := list }}
{{- range $name, $ref := $secrets }}
  {{- if $ref.secretName }}
    {{- $env = append $env (dict "name" $name "valueFrom" (dict "secretKeyRef" (dict "name" $ref.secretName "key" $ref.key))) }}
  {{- end }}
{{- end }}
{{- toYaml (concat $env .Values.extraEnv) }}
{{- end }}

{{/* What every container that runs the command has. */}}
{{- define "rollcall.container" -}}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) -}}
image: {{ list $image .Values.image.digest | compact | join "@" | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
env:
  {{- include "rollcall.env" . | nindent 2 }}
{{- with .Values.extraEnvFrom }}
envFrom:
  {{- toYaml . | nindent 2 }}
{{- end }}
resources:
  {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
volumeMounts:
  - { name: data, mountPath: /data }
  - { name: tmp, mountPath: /tmp }
  - { name: settings, mountPath: /etc/rollcall, readOnly: true }
  {{- if include "rollcall.webhookSources" . }}
  - { name: webhooks, mountPath: /etc/webhooks, readOnly: true }
  {{- end }}
  {{- with .Values.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
