{{- if .Values.networkPolicy.enabled }}
{{ include "pullwarden.forEachWorkload" (list "pullwarden.networkPolicy" .) }}
{{- end }}

{{- define "pullwarden.networkPolicy" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "pullwarden.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "pullwarden.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    {{- if not .isModels }}
    - ports: [{port: http}]
      {{- with .Values.networkPolicy.eventsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
    {{- if and (.Values.dashboard).url (not .isModels) }}
    - ports: [{port: dashboard}]
      {{- with .Values.networkPolicy.dashboardFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
    {{- with .Values.networkPolicy.adminFrom }}
    - ports: [{port: admin}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
