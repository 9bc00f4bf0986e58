{{- include "pullwarden.refusals" . -}}
{{ include "pullwarden.forEachWorkload" (list "pullwarden.deployment" .) }}

{{- define "pullwarden.deployment" -}}
{{- $sqlite := not .Values.postgresql.existingSecret -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pullwarden.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaled }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  strategy:
    {{- if $sqlite }}
    # The old pod must let go of SQLite's volume before the new one takes it.
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "pullwarden.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "pullwarden.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "pullwarden.serviceAccount" . }}
      automountServiceAccountToken: true
      # A Service named "admin" would otherwise set ADMIN_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdownSeconds 15 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if or .Values.sidecars .Values.initContainers }}
      initContainers:
        {{- include "pullwarden.initContainers" . | nindent 8 }}
      {{- end }}
      containers:
        - name: pullwarden
          image: {{ include "pullwarden.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          {{- /* No `command`: it would replace the image's init process. */}}
          args: [serve]
          env:
            {{- include "pullwarden.env" . | nindent 12 }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: admin, containerPort: 9090}
            {{- if (.Values.dashboard).url }}
            - {name: dashboard, containerPort: 8081}
            {{- end }}
          # The port opens after migrations, which may wait for another replica's.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if not (or $sqlite .isModels) }}
          # GitHub does not redeliver, so keep listening until proxies have dropped this pod.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: credentials, mountPath: /etc/pullwarden, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: cache, mountPath: /var/cache/pullwarden}
            {{- if $sqlite }}
            - {name: data, mountPath: /var/lib/pullwarden}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        # Files, since the kubelet updates them when a Secret is rotated.
        - name: credentials
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- range $variable, $secret := include "pullwarden.secrets" . | fromYaml }}
              - secret:
                  name: {{ quote $secret.name }}
                  items: [{key: {{ quote $secret.key }}, path: {{ kebabcase (lower $variable) }}}]
              {{- end }}
              {{- if .Values.octoSts.identity }}
              - serviceAccountToken:
                  audience: {{ quote .Values.octoSts.audience }}
                  expirationSeconds: 600
                  path: octo-sts-token
              {{- end }}
              {{- with .Values.oidc.jwksConfigMap }}
              - configMap:
                  name: {{ quote . }}
                  items: [{key: jwks.json, path: jwks.json}]
              {{- end }}
              {{- with .Values.caBundle.configMap }}
              - configMap:
                  name: {{ quote . }}
                  items: [{key: {{ quote $.Values.caBundle.key }}, path: ca.crt}]
              {{- end }}
        - name: tmp
          emptyDir: {}
        - name: cache
          emptyDir: {}
        {{- if $sqlite }}
        - name: data
          {{- if .Values.persistence.enabled }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "pullwarden.name" .) | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
