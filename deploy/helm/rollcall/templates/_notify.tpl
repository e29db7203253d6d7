{{/* The settings file, in which each webhook's Secret has become the path at which it is mounted. */}}
{{- define "rollcall.settings" -}}
{{- $settings := deepCopy .Values.settings }}
{{- $entries := list }}
{{- range .Values.notify }}
  {{- $entry := omit . "url" }}
  {{- with .url }}
    {{- $_ := set $entry "urlFile" (printf "/etc/webhooks/%s/%s" .secretName .key) }}
  {{- end }}
  {{- $entries = append $entries $entry }}
{{- end }}
{{- with $entries }}
  {{- $_ := set $settings "notify" . }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/* The sources of a projected volume, which follows a Secret that is rotated. Empty with none. */}}
{{- define "rollcall.webhookSources" -}}
{{- $sources := list }}
{{- range .Values.notify }}
  {{- with .url }}
    {{- $item := dict "key" .key "path" (printf "%s/%s" .secretName .key) }}
    {{- $sources = append $sources (dict "secret" (dict "name" .secretName "items" (list $item))) }}
  {{- end }}
{{- end }}
{{- with $sources }}
  {{- toYaml (uniq .) }}
{{- end }}
{{- end }}

{{/* Not in the schema, whose errors can quote a URL that was written here by mistake. */}}
{{- define "rollcall.checkNotify" -}}
{{- if hasKey .Values.settings "notify" }}
  {{- fail "settings.notify could put a webhook's URL in a ConfigMap. Move it to notify, and name a Secret for each url." }}
{{- end }}
{{- range $index, $entry := .Values.notify }}
  {{- $isSecret := and (kindIs "map" .url) .url.secretName .url.key (not .urlFile) }}
  {{- $isFile := and (not .url) (hasPrefix "/" (.urlFile | default "")) }}
  {{- if or (not (or $isSecret $isFile)) (contains "://" (toJson $entry)) }}
    {{- fail (printf "Entry %d of notify needs url: {secretName: NAME, key: KEY}, or a mounted urlFile. The URL itself is a secret." (add1 $index)) }}
  {{- end }}
{{- end }}
{{- if and .Values.notify (not .Values.publicUrl) }}
  {{- fail "notify needs publicUrl, the address at which people open Rollcall." }}
{{- end }}
{{- with .Values.networkPolicy }}
  {{- if and $.Values.notify .enabled .egress (not .notifyEgress) }}
    {{- fail "networkPolicy.egress may block notify. Give networkPolicy.notifyEgress the rules that reach the webhooks, such as [{ports: [{port: 443}]}]." }}
  {{- end }}
{{- end }}
{{- end }}
