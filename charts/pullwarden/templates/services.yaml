apiVersion: v1
kind: Service
metadata:
  {{- include "pullwarden.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "pullwarden.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
---
# Apart from the other, so that exposing events never exposes metrics or the dashboard.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "pullwarden.name" . }}-admin
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pullwarden.labels" . | nindent 4 }}
    app.kubernetes.io/component: admin
spec:
  selector:
    {{- include "pullwarden.selector" . | nindent 4 }}
  ports:
    - {name: admin, port: 9090, targetPort: admin}
{{- if (.Values.dashboard).url }}
---
# The dashboard without the metrics, so that it can be exposed.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "pullwarden.name" . }}-ui
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pullwarden.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "pullwarden.selector" . | nindent 4 }}
  ports:
    - {name: dashboard, port: 80, targetPort: dashboard}
{{- end }}
{{- if include "pullwarden.isSplit" . }}
---
# The model steps' metrics. Their pods take no events.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "pullwarden.modelsName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pullwarden.labels" . | nindent 4 }}
    app.kubernetes.io/component: admin
spec:
  selector:
    {{- include "pullwarden.selector" (dict "Release" .Release "isModels" true) | nindent 4 }}
  ports:
    - {name: admin, port: 9090, targetPort: admin}
{{- end }}
