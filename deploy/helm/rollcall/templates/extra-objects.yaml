{{- range .Values.extraObjects }}
{{- /* Only a text is a template: an ExternalSecret has braces of its own. */}}
{{- $text := toYaml . }}
{{- if kindIs "string" . }}{{ $text = tpl . $ }}{{ end }}
{{- range regexSplit "(?m)^---\\s*$" $text -1 }}
{{- with fromYaml . }}
{{- if not .kind }}
  {{- fail (printf "Each of extraObjects must be a Kubernetes object, with a kind. %s" (.Error | default "")) }}
{{- end }}
---
{{ merge . (dict "metadata" (dict "labels" ($.Values.commonLabels | default dict))) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
