{{/* The brackets allow for `helm upgrade --reuse-values` from a release with no such values. */}}
{{- define "pullwarden.isSplit" -}}
{{- if (.Values.modelSteps).enabled }}true{{ end -}}
{{- end -}}

{{- define "pullwarden.modelsName" -}}
{{- include "pullwarden.name" . | trunc 56 | trimSuffix "-" }}-models
{{- end -}}

{{/*
Renders the template that it is given once for each Deployment, as `list TEMPLATE $`. The template
sees the usual context, with `steps` and `isModels` added, and that Deployment's own values.
*/}}
{{- define "pullwarden.forEachWorkload" -}}
{{- $template := first . -}}
{{- $root := last . -}}
{{- $context := dict "Values" $root.Values "Release" $root.Release "Chart" $root.Chart -}}
{{- if not (include "pullwarden.isSplit" $root) -}}
{{ include $template $context }}
{{- else -}}
{{ include $template (set $context "steps" "validate") }}
---
{{- $own := $root.Values.modelSteps -}}
{{- $values := deepCopy $root.Values -}}
{{- range $name := list "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" -}}
  {{- $_ := set $values $name (get $own $name | default (get $values $name)) -}}
{{- end -}}
{{- range $name := list "replicas" "autoscaled" "resources" -}}
  {{- $_ := set $values $name (get $own $name) -}}
{{- end -}}
{{- $env := $values.env | default dict -}}
{{- range $name, $value := $own.env -}}
  {{- $_ := set $env $name $value -}}
{{- end -}}
{{- $_ := set $context "Values" (set $values "env" $env) -}}
{{- $_ := set $context "isModels" true -}}
{{- /* Every step in controller/app/steps.py, but for validate. */}}
{{ include $template (set $context "steps" "autofix,review,lessons,answer,ci") }}
{{- end -}}
{{- end -}}
