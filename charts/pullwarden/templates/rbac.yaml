{{- if .Values.serviceAccount.create }}
{{- $annotations := deepCopy (.Values.serviceAccount.annotations | default dict) }}
{{- with .Values.vertex.serviceAccount }}
{{- $_ := set $annotations "iam.gke.io/gcp-service-account" . }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "pullwarden.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pullwarden.labels" . | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "pullwarden.metadata" . | nindent 2 }}
rules:
  - apiGroups: [pullwarden.dev]
    resources: [pullrequestpolicies]
    verbs: [list, watch]
  - apiGroups: [pullwarden.dev]
    resources: [pullrequestpolicies/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "pullwarden.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "pullwarden.name" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "pullwarden.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
