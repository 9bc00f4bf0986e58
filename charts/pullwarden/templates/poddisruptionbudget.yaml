{{- if .Values.podDisruptionBudget.enabled }}
{{ include "pullwarden.forEachWorkload" (list "pullwarden.podDisruptionBudget" .) }}
{{- end }}

{{- define "pullwarden.podDisruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "pullwarden.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      {{- include "pullwarden.selector" . | nindent 6 }}
{{- end }}
