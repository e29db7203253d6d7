{{- range .Values.extraObjects }}
{{- $object := tpl (ternary . (toYaml .) (kindIs "string" .)) $ | fromYaml }}
{{- if not $object.kind }}
  {{- fail (printf "Each of extraObjects must be one Kubernetes object, with a kind. %s" ($object.Error | default "")) }}
{{- end }}
---
{{ merge $object (dict "metadata" (dict "labels" ($.Values.commonLabels | default dict))) | toYaml }}
{{- end }}
