{{/* At most 57 characters, so that the admin Service's name fits in 63. */}}
{{- define "pullwarden.name" -}}
{{- $name := ternary .Release.Name (printf "%s-pullwarden" .Release.Name) (contains "pullwarden" .Release.Name) -}}
{{- $name | trunc 57 | trimSuffix "-" -}}
{{- end -}}

{{- define "pullwarden.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "pullwarden.name" .) -}}
{{- end -}}

{{- define "pullwarden.sandboxNamespace" -}}
{{- .Values.sandbox.namespace | default (printf "%s-sandbox" (trunc 55 .Release.Namespace)) -}}
{{- end -}}

{{- define "pullwarden.image" -}}
{{- if .Values.image.digest -}}
{{- .Values.image.repository }}@{{ .Values.image.digest -}}
{{- else -}}
{{- .Values.image.repository }}:{{ include "pullwarden.text" (.Values.image.tag | default .Chart.AppVersion) -}}
{{- end -}}
{{- end -}}

{{/* A Deployment's selector cannot change, so the model steps' pods differ by name, not by a further label. */}}
{{- define "pullwarden.selector" -}}
app.kubernetes.io/name: pullwarden{{ if .isModels }}-models{{ end }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "pullwarden.labels" -}}
{{ include "pullwarden.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* It ends with the labels, so that a caller can add more. */}}
{{- define "pullwarden.metadata" -}}
name: {{ include (.isModels | empty | ternary "pullwarden.name" "pullwarden.modelsName") . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "pullwarden.labels" . | nindent 2 }}
{{- end -}}
