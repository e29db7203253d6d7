image:
  # Required. A chart that the release workflow has published names its own image. Otherwise, build deploy/Dockerfile.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  # Such as sha256:0123…. With it, the tag is only a label.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
# On every object and on the pod, but in no selector.
commonLabels: {}

# Where people open Rollcall, and so the base of the links in alerts and Events.
publicUrl: ""
# The ROLLCALL_BASE_PATH that the image was built with, such as /rollcall. publicUrl must end in it.
basePath: ""
# This cluster's name in URLs and history. Default: local. Clusters that share a database each need their own.
clusterName: ""
# The namespaces to watch, with a Role in each. Empty: all, with a ClusterRole.
namespaces: []
# Put Events on WorkerDeployments. This adds the one permission that is not a read: create on events.
emitEvents: false
# Quote a crashed container's last log lines. This adds get on pods/log. Logs can hold secrets, and viewers will see them.
crashLogs: false
# The settings file, such as {pollInterval: 10s, temporalUiUrl: https://temporal.example.com}.
settings: {}
# Webhooks, as in the setting, but each url is a key of a Secret: [{url: {secretName: chat, key: on-call}, owners: [payments]}].
notify: []

auth:
  # Required: oidc, proxy or none. With none, whoever reaches the Service sees everything.
  mode: ""
  oidc:
    issuer: ""
    clientId: ""
    # Each secret value is a key of an existing Secret in the release's namespace.
    clientSecret: { secretName: "", key: client-secret }
    # At least 32 characters. Without it, a restart signs everyone out. Required for more than one replica.
    sessionSecret: { secretName: "", key: session-secret }
    scopes: []
    groupsClaim: ""
    # At least one of these three is required, unless settings.access says who sees what.
    allowGroups: []
    allowEmails: []
    allowDomains: []
  proxy:
    # Default: X-Forwarded-User.
    header: ""
    # For settings.access. Default: X-Forwarded-Groups.
    groupsHeader: ""
    # Required: the addresses or ranges from which those headers are believed.
    trusted: []
  # The bearer token of scripts and Prometheus. At least 16 characters.
  apiToken: { secretName: "", key: api-token }

rbac:
  create: true
  # The Secrets that Connections name, such as [{namespace: shop, names: [temporal-mtls]}]. No other can be read.
  secrets: []
  # With namespaces: also grant the reads that no Role can, for ClusterConnections and the controller's own health.
  clusterReads: false
  # With namespaces and crashLogs: the controller's namespace, so that its log can be read too.
  controllerNamespace: ""
serviceAccount:
  create: true
  # Default: as the Deployment.
  name: ""
  annotations: {}

# More than one needs a database.
replicas: 1
database:
  # A postgres:// URL. With it, no volume is claimed.
  url: { secretName: "", key: database-url }
  # For the one upgrade that moves from SQLite: keep the volume, and copy its history into the database before starting.
  copyHistory: false
persistence:
  # Without it and without a database, history ends with the pod.
  enabled: true
  existingClaim: ""
  # Default: the cluster's default class.
  storageClass: ""
  size: 5Gi

service:
  type: ClusterIP
  port: 80
  annotations: {}
ingress:
  # Its host is that of publicUrl.
  enabled: false
  className: ""
  annotations: {}
  tlsSecretName: ""
httpRoute:
  # For the Gateway API. Its host is that of publicUrl.
  enabled: false
  # Required: the Gateways, such as [{name: public, namespace: gateways, sectionName: https}].
  parentRefs: []
  annotations: {}
networkPolicy:
  enabled: false
  # The peers that may connect, such as the ingress controller and Prometheus. Empty: pods of the release's namespace.
  from: []
  # Egress rules. They must cover DNS, the API server, Temporal, the database and the identity provider. Empty: no limit.
  egress: []
  # With egress and notify, required: the rules that let Rollcall reach its webhooks, such as [{ports: [{port: 443}]}].
  notifyEgress: []

serviceMonitor:
  enabled: false
  # Those by which your Prometheus selects ServiceMonitors.
  labels: {}
  interval: 30s
  # They run after the one that sets the job label. If you change that label, set prometheusRule.job too.
  relabelings: []
prometheusRule:
  enabled: false
  # Those by which your Prometheus selects rules.
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # The job label of Rollcall's series. Default: the ServiceMonitor's, or without one, any.
  job: ""
  # NoActivePollers fires at once. Other findings, and Rollcall's own troubles, must last this long.
  findingFor: 2m
  blindFor: 5m
  # Bridges a restart of Rollcall. Set it to "" for a Prometheus older than 2.42.
  keepFiringFor: 2m

# The requests suit 500 deployments. For 5,000, request one CPU and 1200Mi. A CPU limit would hold up verdicts when many fail at once.
resources:
  requests: { cpu: 300m, memory: 448Mi }
  limits: { memory: 2Gi }
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: { type: RuntimeDefault }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

# For Temporal credentials of Rollcall's own, which `settings.connections` can then name.
extraArgs: []
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []
# Beside Rollcall in its pod. Give a database's proxy restartPolicy: Always, so that it starts first, as a sidecar.
extraContainers: []
# More objects of the release, such as an ExternalSecret. Each is an object, or a text of YAML that may use Helm's templates.
extraObjects: []

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
