{{/* Values that the schema allows one by one, but that cannot work together. */}}
{{- define "pullwarden.refusals" -}}
{{- $set := dict -}}
{{- range include "pullwarden.env" . | fromYamlArray -}}
  {{- $_ := set $set (trimSuffix "_FILE" .name) (.value | default "elsewhere") -}}
{{- end -}}
{{- with .Values -}}

{{- if not (or $set.GITHUB_APP_ID $set.OCTO_STS_IDENTITY) -}}
  {{- fail "set github.appId to the GitHub App's id" -}}
{{- end -}}
{{- if not (or $set.GITHUB_APP_PRIVATE_KEY $set.OCTO_STS_IDENTITY) -}}
  {{- fail "enable secrets.privateKey, or set octoSts.identity" -}}
{{- end -}}
{{- if and (gt (int .replicas) 1) (not .postgresql.existingSecret) -}}
  {{- fail "SQLite serves one replica: set postgresql.existingSecret, or replicas=1" -}}
{{- end -}}
{{- if include "pullwarden.isSplit" $ -}}
  {{- if not .postgresql.existingSecret -}}
    {{- fail "modelSteps needs postgresql.existingSecret: two Deployments cannot share SQLite's file" -}}
  {{- end -}}
  {{- if or $set.STEPS (hasKey (.modelSteps.env | default dict) "STEPS") -}}
    {{- fail "modelSteps decides each Deployment's STEPS: take that variable out of env, extraEnv and modelSteps.env" -}}
  {{- end -}}
  {{- if not (and (hasKey .modelSteps "replicas") .modelSteps.resources) -}}
    {{- fail "modelSteps needs replicas and resources: to get their defaults, upgrade with --reset-then-reuse-values" -}}
  {{- end -}}
{{- end -}}
{{- if and $set.GITHUB_CLIENT_ID (not (and $set.DASHBOARD_URL $set.GITHUB_CLIENT_SECRET)) -}}
  {{- fail "github.clientId needs dashboard.url and secrets.clientSecret" -}}
{{- end -}}
{{- if and (.dashboard).url (not (or $set.GITHUB_CLIENT_ID $set.DASHBOARD_TOKEN)) -}}
  {{- fail "dashboard.url needs a way in: set github.clientId, or enable secrets.dashboardToken" -}}
{{- end -}}
{{- if and .oidc.issuer (not (and .oidc.audience .oidc.subjects)) -}}
  {{- fail "oidc.issuer needs oidc.audience and oidc.subjects" -}}
{{- end -}}
{{- if and .oidc.jwksUrl .oidc.jwksConfigMap -}}
  {{- fail "set oidc.jwksUrl or oidc.jwksConfigMap, not both" -}}
{{- end -}}
{{- if and .knativeTrigger.enabled (not .oidc.issuer) -}}
  {{- fail "knativeTrigger needs oidc.issuer, since Knative sends only OIDC tokens" -}}
{{- end -}}
{{- if and .alerts.enabled (not .serviceMonitor.enabled) -}}
  {{- fail "alerts need serviceMonitor.enabled, since they select the series that it scrapes" -}}
{{- end -}}
{{- if and (.sandbox).enabled (eq (include "pullwarden.sandboxNamespace" $) $.Release.Namespace) -}}
  {{- fail "sandbox.namespace must not be the release's: its network is closed, and whoever makes Jobs there can read its Secrets" -}}
{{- end -}}
{{- $containers := dict "pullwarden" true -}}
{{- range concat (.sidecars | default list) (.initContainers | default list) -}}
  {{- if hasKey $containers .name -}}
    {{- fail (printf "two containers are named %s: rename one in sidecars or initContainers" .name) -}}
  {{- end -}}
  {{- $_ := set $containers .name true -}}
{{- end -}}
{{- range $sidecar := .sidecars -}}
  {{- range .ports -}}
    {{- if has (int .containerPort) (list 8080 9090) -}}
      {{- fail (printf "the sidecar %s needs another port: pullwarden listens on 8080 and 9090" $sidecar.name) -}}
    {{- end -}}
    {{- if and ($.Values.dashboard).url (eq (int .containerPort) 8081) -}}
      {{- fail (printf "the sidecar %s needs another port: the dashboard listens on 8081" $sidecar.name) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- $onVertex := regexMatch "^((gemini|claude)-[^:]*)?$" ($set.AGENT_MODEL | default "") -}}
{{- if and (or .autofix.enabled .review.enabled) $onVertex (not $set.GCP_PROJECT_ID) -}}
  {{- fail "autofix and review need vertex.project, or a model.name that is not on Vertex AI, or model.name=none" -}}
{{- end -}}

{{- end -}}
{{- end -}}
