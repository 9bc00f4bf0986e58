{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "pullwarden.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "pullwarden.selector" . | nindent 6 }}
      app.kubernetes.io/component: admin
  endpoints:
    - port: admin
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      {{- if include "pullwarden.isSplit" . }}
      # One job for both Services, so that an alert sees every pod and fires once.
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "pullwarden.name" . }}-admin}
      {{- end }}
{{- end }}
