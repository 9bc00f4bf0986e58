{{- if .Values.alerts.enabled }}
{{- $ours := printf "namespace=%q, job=\"%s-admin\"" .Release.Namespace (include "pullwarden.name" .) }}
# docs/operations.md gives each alert's remedy.
# Every replica reports the shared store's gauges, so those take the max and not the sum.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "pullwarden.metadata" . | nindent 2 }}
    {{- with .Values.alerts.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: pullwarden
      rules:
        {{- $validators := $ours }}
        {{- if include "pullwarden.isSplit" . }}
        {{- $validators = printf "%s, service=\"%s-admin\"" $ours (include "pullwarden.name" .) }}
        - alert: PullwardenModelStepsDown
          expr: absent(up{ {{- $ours -}} , service="{{ include "pullwarden.modelsName" . }}"} == 1)
          for: 5m
          labels: {severity: critical, namespace: {{ quote .Release.Namespace }}}
          annotations:
            summary: No replica of the model steps answers, so reviews, repairs and policy changes wait.
        {{- end }}
        - alert: PullwardenDown
          expr: absent(up{ {{- $validators -}} } == 1)
          for: 5m
          labels: {severity: critical, namespace: {{ quote .Release.Namespace }}}
          annotations:
            summary: No replica of pullwarden answers, so no check is reported.
        - alert: PullwardenUnhealthy
          expr: max by (namespace, job, area) (pullwarden_health_problems{ {{- $ours -}} , state="failing"}) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: {{ "pullwarden is failing in the area {{ $labels.area }}. Its status gives the cause and the remedy." }}
        - alert: PullwardenQueueStalled
          expr: max by (namespace, job, step) (pullwarden_queue_oldest_seconds{ {{- $ours -}} }) > 900
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: {{ "Work for {{ $labels.step }} has waited {{ $value | humanizeDuration }}." }}
        - alert: PullwardenWorkStuck
          expr: >-
            max by (namespace, job, step) (pullwarden_running_oldest_seconds{ {{- $ours -}} , step=~"validate|notify"}) > 300
            or max by (namespace, job, step) (pullwarden_running_oldest_seconds{ {{- $ours -}} }) > 3600
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: {{ "A worker for {{ $labels.step }} has been on one key for {{ $value | humanizeDuration }}." }}
        - alert: PullwardenDeadLetters
          expr: max by (namespace, job) (pullwarden_dead_letters{ {{- $ours -}} }) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: {{ "pullwarden has given up on {{ $value }} pieces of work." }}
        - alert: PullwardenSweepStale
          expr: time() - max by (namespace, job) (pullwarden_last_sweep_timestamp_seconds{ {{- $ours -}} }) > {{ mul 3 .Values.resyncSeconds }}
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: No sweep has finished for three periods, so lost events are not made up for.
        - alert: PullwardenDiskLow
          expr: >-
            min by (namespace, job) (pullwarden_database_disk_free_ratio{ {{- $ours -}} }) < 0.1
            or min by (namespace, job) (predict_linear(pullwarden_database_disk_free_ratio{ {{- $ours -}} }[1d], 4 * 86400)) < 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The database's disk is nearly full, or will be full within four days.
        - alert: PullwardenQuotaLow
          expr: min by (namespace, job) (pullwarden_github_quota_ratio{ {{- $ours -}} }) < 0.1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: {{ "An installation has {{ $value | humanizePercentage }} of its GitHub quota left." }}
        - alert: PullwardenBudgetLow
          expr: max by (namespace, job, scope) (pullwarden_budget_warnings{ {{- $ours -}} }) > 0
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: {{ "A {{ $labels.scope }} has spent 80% of its monthly cap." }}
        - alert: PullwardenModelFailing
          expr: sum by (namespace, job, model) (increase(pullwarden_model_failures_total{ {{- $ours -}} }[30m])) > 3
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: {{ "Agent runs on {{ $labels.model }} keep failing." }}
{{- end }}
