{{- /* The brackets allow for `helm upgrade --reuse-values` from a release with no such values. */}}
{{- if (.Values.sandbox).enabled }}
{{- $namespace := include "pullwarden.sandboxNamespace" . }}
{{- $name := include "pullwarden.name" . }}
{{- $labels := include "pullwarden.labels" . }}
{{- if .Values.sandbox.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, delete]
  # Only an Event says why a Job got no pod.
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]
  # A WebSocket needs get, and from Kubernetes 1.35 also create.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "pullwarden.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  {{- /* For each replica: its runs, as many that are still stopping, and the canary's two. */}}
  {{- $replicas := include "pullwarden.isSplit" . | empty | ternary .Values.replicas (.Values.modelSteps).replicas }}
  {{- $pods := mul (max 1 $replicas) (add 2 (mul 2 .Values.sandbox.concurrentRuns)) }}
  hard:
    {{- range $resource, $most := merge (deepCopy (.Values.sandbox.quota | default dict)) (dict "pods" $pods "count/jobs.batch" (mul 2 $pods)) }}
    {{ quote $resource }}: {{ include "pullwarden.text" $most | quote }}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-deny-all
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# The canary's target accepts both ports, so that only the probe's own rules can block one.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-canary-target
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  podSelector:
    matchLabels: {pullwarden.dev/canary: target}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8001}, {port: 8002}]
---
# The probe may reach one of them, which shows that it would notice an open network.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-canary-probe
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  podSelector:
    matchLabels: {pullwarden.dev/canary: probe}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {pullwarden.dev/canary: target}
      ports: [{port: 8001}]
{{- end }}
