# Scales the model steps on the depth of their queues, with KEDA and Prometheus. It is written for
# the release `pw` in the namespace `pullwarden`, installed with these values:
#
#   postgresql: {existingSecret: database}
#   serviceMonitor: {enabled: true}
#   modelSteps: {enabled: true, autoscaled: true, replicas: 6}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: pw-pullwarden-models
  namespace: pullwarden
spec:
  scaleTargetRef:
    name: pw-pullwarden-models
  # Never 0: these pods also decide whether a changed policy is usable.
  minReplicaCount: 1
  # Keep modelSteps.replicas equal to this, since the sandbox's quota follows from it.
  maxReplicaCount: 6
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # The depth leaves out running work, so it falls to 0 while the pods are still busy.
        scaleDown:
          stabilizationWindowSeconds: 900
          policies: [{type: Pods, value: 1, periodSeconds: 300}]
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        # Every pod reports the same shared queue, so take the max of each step before adding up.
        query: >-
          sum(max by (step) (pullwarden_queue_depth{namespace="pullwarden",
          job="pw-pullwarden-admin", step!~"validate|sweep|notify"}))
        # One pod for every four keys that wait.
        threshold: "4"
        # No series means that scraping is broken, and not that the queue is empty.
        ignoreNullValues: "false"
