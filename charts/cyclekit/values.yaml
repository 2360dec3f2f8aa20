# One of the rows of providers.yaml. Required.
provider: ""

image:
  # Where make image has pushed it. Required.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  # Such as sha256:..., which then counts and not the tag.
  digest: ""
  pullPolicy: ""
imagePullSecrets: []

aws:
  # Required with provider aws.
  region: ""
  # The role, for IRSA. Leave it empty for EKS Pod Identity.
  roleArn: ""
gcp:
  # The IAM service account to impersonate, for Workload Identity. Leave it empty if the
  # role is granted to the Kubernetes service account itself.
  serviceAccount: ""
clusterapi:
  # The NAMESPACE/NAME of this cluster's Cluster. Required with provider clusterapi.
  cluster: ""
  # A Secret whose key kubeconfig reaches the management cluster, if that is another.
  kubeconfigSecret: ""

# Names this cluster in notices.
clusterName: ""
# More flags and variables for the controller.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

crds:
  # They upgrade with the chart, and stay when it is uninstalled.
  install: true
serviceAccount:
  annotations: {}
rbac:
  # The Secrets of its namespace that the controller may get, for checks and gates.
  secretNames: []

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  alerts: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For all three, such as the label that your Prometheus selects by.
  labels: {}

# The controller drains its own nodes too, and one replica must be there to go on.
replicas: 2
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 512Mi}
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}
