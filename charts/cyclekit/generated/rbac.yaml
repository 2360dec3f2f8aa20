# The chart takes its rules from here too, through make generate.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cyclekit
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cyclekit
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]

  # Only for labelsToRemove and surgePods (patch), forceAfterTimeout and deleteUnreadyAfter (delete).
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch, delete]
  # Only for singleReplica: Restart.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [patch]

  # Owners say whether moved workloads have recovered.
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list]
  # A new node must run its agents, and an old revision of one makes a node outdated.
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list]
  # Volumes must detach, and may tie pods to a zone or a node.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [get, list]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list, watch]
  # Optional: with these, plans and statuses say more about why a pod cannot move.
  - apiGroups: [storage.k8s.io]
    resources: [csinodes]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]

  # Requests in other namespaces are only told that they are not obeyed.
  - apiGroups: [cyclekit.dev]
    resources: [cyclenoderequests, nodegroups, cyclefreezes]
    verbs: [get, list, watch]
  - apiGroups: [cyclekit.dev]
    resources: [cyclenoderequests/status, nodegroups/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # Without this, discovery is polled.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cyclekit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cyclekit}
subjects:
  - {kind: ServiceAccount, name: cyclekit}
---
# No Secret can be read. For the secretName of a check or a gate, add a rule that grants
# get on that one by resourceNames.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cyclekit
rules:
  - apiGroups: [cyclekit.dev]
    resources: [cyclenoderequests]
    verbs: [create, patch, delete]
  - apiGroups: [cyclekit.dev]
    resources: [cyclenodestatuses]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cyclekit-controller, cyclekit-writer]
    verbs: [get, update]
  # Leader election reports with the older kind of Event.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cyclekit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cyclekit}
subjects:
  - {kind: ServiceAccount, name: cyclekit}
