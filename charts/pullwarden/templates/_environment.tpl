{{/* A value as pullwarden reads it. Helm makes floats of a file's numbers, and only toJson spells 12345678 without an exponent. */}}
{{- define "pullwarden.text" -}}
{{- if kindIs "string" . -}}{{ . }}
{{- else if kindIs "slice" . -}}{{ join "," . }}
{{- else if not (kindIs "invalid" .) -}}{{ toJson . }}
{{- end -}}
{{- end -}}

{{/* The secrets to mount, as YAML: the variable, then its Secret's name and key. */}}
{{- define "pullwarden.secrets" -}}
{{- $variables := dict
  "privateKey" "GITHUB_APP_PRIVATE_KEY"
  "webhookSecret" "GITHUB_WEBHOOK_SECRET"
  "previousWebhookSecret" "GITHUB_WEBHOOK_SECRET_PREVIOUS"
  "cloudeventsToken" "CLOUDEVENTS_TOKEN"
  "natsUrl" "NATS_URL"
  "markerSecret" "MARKER_SECRET"
  "clientSecret" "GITHUB_CLIENT_SECRET"
  "dashboardToken" "DASHBOARD_TOKEN"
  "geminiApiKey" "GEMINI_API_KEY"
  "anthropicApiKey" "ANTHROPIC_API_KEY"
  "openaiApiKey" "OPENAI_API_KEY"
-}}
{{- $forced := ternary (dict "privateKey" false "markerSecret" true) (dict) (not (empty .Values.octoSts.identity)) -}}
{{- if .Values.github.clientId }}{{ $_ := set $forced "clientSecret" true }}{{ end -}}
{{- $mounted := dict -}}
{{- range $entry, $secret := .Values.secrets -}}
  {{- if ternary (get $forced $entry) $secret.enabled (hasKey $forced $entry) -}}
    {{- $name := $secret.name | default $.Values.github.existingSecret | required (printf "set github.existingSecret to a Secret that has the key %s" $secret.key) -}}
    {{- $_ := set $mounted (get $variables $entry) (dict "name" $name "key" $secret.key) -}}
  {{- end -}}
{{- end -}}
{{- with .Values.postgresql.existingSecret -}}
  {{- $_ := set $mounted "DATABASE_URL" (dict "name" . "key" $.Values.postgresql.key) -}}
{{- end -}}
{{- toYaml $mounted -}}
{{- end -}}

{{/* The variables that the chart's own values decide, as YAML. Empty ones are not set. */}}
{{- define "pullwarden.variables" -}}
{{- if not (hasKey .Values.env "HOST") }}
HOST: 0.0.0.0
{{- end }}
PORT: 8080
ADMIN_PORT: 9090
POLICY_NAMESPACE: {{ .Release.Namespace | quote }}
CACHE_DIR: /var/cache/pullwarden
RESYNC_SECONDS: {{ toJson .Values.resyncSeconds }}
SHUTDOWN_SECONDS: {{ toJson .Values.shutdownSeconds }}
RETENTION_DAYS: {{ toJson .Values.retentionDays }}
GITHUB_APP_ID: {{ toJson .Values.github.appId }}
GITHUB_API_URL: {{ toJson .Values.github.apiUrl }}
GITHUB_CLIENT_ID: {{ toJson .Values.github.clientId }}
{{- if (.Values.dashboard).url }}
DASHBOARD_URL: {{ toJson .Values.dashboard.url }}
DASHBOARD_PORT: 8081
{{- end }}
DASHBOARD_OPERATORS: {{ toJson (.Values.dashboard).operators }}
ENABLE_AUTOFIX: {{ toJson .Values.autofix.enabled }}
ENABLE_REVIEW: {{ toJson .Values.review.enabled }}
AGENT_MODEL: {{ toJson .Values.model.name }}
FALLBACK_MODELS: {{ toJson .Values.model.fallbacks }}
{{- with .steps }}
STEPS: {{ . }}
{{- end }}
{{- if not .Values.postgresql.existingSecret }}
DATABASE_URL: sqlite:////var/lib/pullwarden/pullwarden.db
{{- end }}
{{- if .Values.vertex.project }}
GCP_PROJECT_ID: {{ toJson .Values.vertex.project }}
GCP_REGION: {{ toJson .Values.vertex.region }}
{{- end }}
{{- if (.Values.sandbox).enabled }}
SANDBOX: kubernetes
SANDBOX_NAMESPACE: {{ include "pullwarden.sandboxNamespace" . | quote }}
SANDBOX_CANARY_IMAGE: {{ .Values.sandbox.canaryImage | default (include "pullwarden.image" .) | quote }}
{{- range $name := list "runtimeClass" "pullSecrets" "cpus" "memoryMegabytes" "diskMegabytes" "processes" "startSeconds" "concurrentRuns" }}
SANDBOX_{{ snakecase $name | upper }}: {{ get $.Values.sandbox $name | toJson }}
{{- end }}
{{- end }}
{{- if .Values.octoSts.identity }}
OCTO_STS_IDENTITY: {{ toJson .Values.octoSts.identity }}
OCTO_STS_URL: {{ toJson .Values.octoSts.url }}
OCTO_STS_TOKEN_FILE: /etc/pullwarden/octo-sts-token
{{- end }}
{{- if .Values.oidc.issuer }}
OIDC_ISSUER: {{ toJson .Values.oidc.issuer }}
OIDC_AUDIENCE: {{ toJson .Values.oidc.audience }}
OIDC_SUBJECTS: {{ toJson .Values.oidc.subjects }}
OIDC_JWKS_URL: {{ toJson .Values.oidc.jwksUrl }}
{{- end }}
{{- if .Values.oidc.jwksConfigMap }}
OIDC_JWKS_FILE: /etc/pullwarden/jwks.json
{{- end }}
{{- if .Values.caBundle.configMap }}
{{- /* OpenSSL, requests and git each have a variable of their own. */}}
SSL_CERT_FILE: /etc/pullwarden/ca.crt
REQUESTS_CA_BUNDLE: /etc/pullwarden/ca.crt
GIT_SSL_CAINFO: /etc/pullwarden/ca.crt
{{- end }}
{{- range $variable, $_ := include "pullwarden.secrets" . | fromYaml }}
{{ $variable }}_FILE: /etc/pullwarden/{{ kebabcase (lower $variable) }}
{{- end }}
{{- end -}}

{{/* The container's env. */}}
{{- define "pullwarden.env" -}}
{{- $env := list -}}
{{- range $variables := list (include "pullwarden.variables" . | fromYaml) .Values.env -}}
  {{- range $name, $value := $variables -}}
    {{- with include "pullwarden.text" $value -}}
      {{- $env = append $env (dict "name" $name "value" .) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- with .Values.github.appIdKey -}}
  {{- $source := dict "name" (required "github.appIdKey needs github.existingSecret" $.Values.github.existingSecret) "key" . -}}
  {{- $env = append $env (dict "name" "GITHUB_APP_ID" "valueFrom" (dict "secretKeyRef" $source)) -}}
{{- end -}}
{{- $env = concat $env (.Values.extraEnv | default list) -}}
{{- $seen := dict -}}
{{- range $env -}}
  {{- $name := trimSuffix "_FILE" .name -}}
  {{- if hasKey $seen $name -}}
    {{- fail (printf "%s is set twice: where values.yaml has a value for it, use that alone, not env or extraEnv" $name) -}}
  {{- end -}}
  {{- $_ := set $seen $name true -}}
{{- end -}}
{{- toYaml $env -}}
{{- end -}}
