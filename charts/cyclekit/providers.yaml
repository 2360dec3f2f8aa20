# A row for each value of provider. Its rules are added to the ClusterRole.
aws: {rules: []}
gcp: {rules: []}
karpenter:
  rules:
    - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [get]}
    - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [get, list, create, patch, delete]}
# Its rules are for one namespace of the management cluster: see examples/deploy/clusterapi/management.
clusterapi: {rules: []}
