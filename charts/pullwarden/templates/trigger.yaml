{{- if .Values.knativeTrigger.enabled }}
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  {{- include "pullwarden.metadata" . | nindent 2 }}
spec:
  broker: {{ quote .Values.knativeTrigger.broker }}
  filters:
    - any:
        - prefix: {type: dev.chainguard.github.}
        - prefix: {type: dev.knative.source.github.}
        - prefix: {type: dev.pullwarden.github.}
  subscriber:
    uri: http://{{ include "pullwarden.name" . }}.{{ .Release.Namespace }}.svc:{{ .Values.service.port }}/cloudevents
    audience: {{ quote .Values.oidc.audience }}
  # A 503 means that the store is down. These retries span about four minutes.
  delivery: {retry: 8, backoffPolicy: exponential, backoffDelay: PT1S}
{{- end }}
