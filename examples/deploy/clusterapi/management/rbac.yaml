apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cyclekit-machines
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [get]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinesets]
    verbs: [get, list, patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [list, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cyclekit-machines
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cyclekit-machines}
subjects:
  # Edit: whoever the controller is in the management cluster. This fits a cluster that manages itself.
  - {kind: ServiceAccount, name: cyclekit, namespace: kube-system}
