# No image is published. Build the Dockerfile, push it, and name it here.
image:
  repository: pullwarden
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:…, which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

github:
  # The App's id. Octo STS needs none.
  appId: ""
  # Or the key of existingSecret that holds the id.
  appIdKey: ""
  # The Secret that holds the keys under `secrets`. The chart makes no Secret.
  existingSecret: ""
  # For Enterprise Server: https://HOST/api/v3
  apiUrl: ""
  # The App's client id. With dashboard.url, people sign in to the dashboard with GitHub.
  clientId: ""

dashboard:
  # Where people open it. This adds a Service that has the dashboard alone, for you to expose.
  url: ""
  # The GitHub logins that may see every repository and the fleet's pages.
  operators: []

# Each enabled entry is mounted as a file, and a pod does not start without it.
# An entry may add `name`, to come from another Secret than github.existingSecret.
secrets:
  # Not mounted with Octo STS.
  privateKey: {enabled: true, key: private-key}
  # Turns on /webhooks/github. Without it, the sweep alone drives the controller.
  webhookSecret: {enabled: true, key: webhook-secret}
  # Accepted too, while the webhook secret is rotated.
  previousWebhookSecret: {enabled: false, key: previous-webhook-secret}
  # Turns on /cloudevents for senders with this bearer token.
  cloudeventsToken: {enabled: false, key: cloudevents-token}
  # Turns on the JetStream consumer.
  natsUrl: {enabled: false, key: nats-url}
  # Signs markers. Always mounted with Octo STS.
  markerSecret: {enabled: false, key: marker-secret}
  # Always mounted with github.clientId.
  clientSecret: {enabled: false, key: client-secret}
  # Turns on the dashboard, on the admin port, for operators who have this token.
  dashboardToken: {enabled: false, key: dashboard-token}
  # For gemini:, anthropic: and openai: models.
  geminiApiKey: {enabled: false, key: gemini-api-key}
  anthropicApiKey: {enabled: false, key: anthropic-api-key}
  openaiApiKey: {enabled: false, key: openai-api-key}

# Gets GitHub tokens from Octo STS, in exchange for the pod's ServiceAccount token.
octoSts:
  # The trust policy's name. Setting it turns Octo STS on.
  identity: ""
  # For a service of your own.
  url: ""
  audience: octo-sts.dev

# Accepts OIDC tokens on /cloudevents, as Knative and Pub/Sub send them.
oidc:
  # Setting it turns OIDC on, and requires the audience and the subjects.
  issuer: ""
  audience: ""
  subjects: []
  # Where the issuer's keys are, if discovery cannot find them: a URL, or a ConfigMap with jwks.json.
  jwksUrl: ""
  jwksConfigMap: ""

# The master switches. No policy overrides a false.
autofix:
  enabled: false
review:
  enabled: false

# Runs a repository's tests in Jobs, to prove findings: see docs/sandbox-kubernetes.md.
# The cluster's network plugin must enforce NetworkPolicy, or every run is refused.
sandbox:
  enabled: false
  # A namespace for the Jobs alone. Empty means the release's namespace with "-sandbox" added.
  namespace: ""
  # If false, make the namespace yourself, and enforce the `restricted` Pod Security level there.
  createNamespace: true
  # Such as gvisor. Its `scheduling` can also keep runs on nodes of their own.
  runtimeClass: ""
  # Names of Secrets in the sandbox's namespace.
  pullSecrets: []
  # Any image with python3, for the check of the network. Empty means the controller's image.
  canaryImage: ""
  # For each run. The tree and temporary files are kept in memory, and count against it too.
  cpus: 1
  memoryMegabytes: 2000
  diskMegabytes: 1000
  processes: 512
  # How long a pod may take to get a node, its image and the tree.
  startSeconds: 180
  # For each replica. The others wait.
  concurrentRuns: 4
  # Laid over the ResourceQuota's `hard`, whose counts of pods and Jobs follow from the above.
  quota: {}

model:
  # Empty means pullwarden's default, which runs on Vertex AI. `none` uses rules and analysers only.
  name: ""
  fallbacks: []

# Vertex AI. The pod signs in through Workload Identity.
vertex:
  project: ""
  region: global
  # The Google service account to act as. Leave it empty if the role is granted to the pod's own.
  serviceAccount: ""

# How often every open PR is compared with its checks.
resyncSeconds: 900
# How long running work may take after SIGTERM. The pod's grace period is 15 seconds longer.
shutdownSeconds: 25
# Prunes a closed PR's records and trail after this many quiet days. With null, they are kept.
retentionDays: null

# Any other variable of docs/configuration.md, such as `WORKERS: 16`. Not for secrets.
# On an IPv6 cluster, set `HOST: "::"`.
env: {}
# Variables as a container lists them, for valueFrom.
extraEnv: []

# PEM certificates to trust in place of the image's, for a private authority.
caBundle:
  configMap: ""
  key: ca.crt

# More than one needs PostgreSQL.
replicas: 1

# Moves every step but validation to a second Deployment, NAME-models. It needs PostgreSQL.
# The top-level `replicas` and `resources` are then validation's alone.
modelSteps:
  enabled: false
  replicas: 1
  # Leaves the number of pods to your autoscaler: see examples/autoscaling.yaml. Set `replicas` to
  # the most that it may start, since the sandbox's quota follows from that.
  autoscaled: false
  resources:
    requests: {cpu: 100m, memory: 384Mi, ephemeral-storage: 8Gi}
    limits: {memory: 2Gi}
  # Laid over `env`, for sizes such as WORKERS. Both Deployments need the same policies and switches.
  env: {}
  # Each of these, unless it is empty, takes the place of the top-level value.
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []

postgresql:
  # A Secret that holds a postgresql:// URL. Setting it replaces SQLite and its volume.
  existingSecret: ""
  key: url

# SQLite's volume. It must be block storage, not NFS. `helm uninstall` keeps it.
persistence:
  # If false, the queue, the day's spend and the audit trail last only as long as the pod.
  enabled: true
  existingClaim: ""
  size: 2Gi
  # Empty means the cluster's default.
  storageClass: ""

serviceAccount:
  create: true
  # Empty means the name of the chart's other objects.
  name: ""
  annotations: {}

# For events. The admin port has a Service of its own, which is always ClusterIP.
service:
  type: ClusterIP
  port: 80
  annotations: {}

# Routes /webhooks/github and /cloudevents, and nothing else.
ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  # GitHub's deliveries reach 25 MB, which is over some proxies' default limit.
  annotations: {}

networkPolicy:
  enabled: false
  # Peers that may send events. Empty allows any.
  eventsFrom: []
  # Peers that may reach metrics and the dashboard. Empty allows none, so name Prometheus here.
  adminFrom: []
  # Peers that may reach the dashboard's own Service. Empty allows any.
  dashboardFrom: []
  # Egress rules. Empty leaves egress open. Allow DNS, the API server, GitHub, the store and models.
  egress: []

podDisruptionBudget:
  enabled: false
  maxUnavailable: 1

# These two need the Prometheus Operator. Their labels are for its selectors.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}

# Subscribes to a Knative Broker in the release's namespace. It needs `oidc`, and Knative's
# `authentication-oidc` feature, without which Knative sends no token.
knativeTrigger:
  enabled: false
  broker: default

resources:
  # The disk holds the cache (CACHE_MEGABYTES, and a fifth more for the index) and /tmp.
  # GKE Autopilot evicts a pod that uses more than it requested.
  requests: {cpu: 100m, memory: 384Mi, ephemeral-storage: 8Gi}
  # Reviews run git and the analysers beside the controller.
  limits: {memory: 2Gi}

# These two meet the `restricted` Pod Security level.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""

# Containers that start before the controller and stop after it, such as a database's proxy.
# They need Kubernetes 1.29 or later. One with no securityContext gets the one above.
sidecars: []
# Containers that run to their end first, once the sidecars have started. They get it too.
initContainers: []
# Volumes for any of the pod's containers, and the controller's own mounts of them.
extraVolumes: []
extraVolumeMounts: []
