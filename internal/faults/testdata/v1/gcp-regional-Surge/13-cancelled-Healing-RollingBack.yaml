at: "2000-01-01T00:01:06.190582Z"
cloud: gcp-regional
ends:
  kept: 2
  phase: Cancelled
  reason: Cancelled
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: 4a21a2a6-0a06-4827-961d-ce13f6a9e84e
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 7
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "81"
    uid: 08d12dfd-0000-4000-8000-00000000000d
  spec:
    group: projects/simulated/regions/us-central1/instanceGroupManagers/workers
    newSince: "2000-01-01T00:00:00Z"
    node:
      bootID: "1"
      incarnation: "1"
      machineID: workers-0001
      name: workers-0001
      providerID: gce://simulated/us-central1-a/workers-0001
      uid: daa66d13-0000-4000-8000-000000000003
      zone: us-central1-a
    notNew:
    - workers-0001
    - workers-0002
    requestName: cycle
    requestUID: cc623a9b-0000-4000-8000-00000000000b
    strategy: Surge
    version: 1
  status:
    intent:
      call: delete workers-bav56mcp
      expires: "2000-01-01T00:01:36.190582Z"
    providerState: '{"version":1,"provider":"gcp","announced":"delete workers-bav56mcp","calls":{"create
      workers-bav56mcp":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"delete
      workers-bav56mcp":{"open":1,"at":"2000-01-01T00:01:06.190582767Z"}},"drains":{"workers-bav56mcp":"3"},"record":{"name":"workers-bav56mcp","seen":true,"create":{"id":"f11757d5-4f86-4c42-a544-8b18ff6bab31","operation":"operation-1","polled":"2000-01-01T00:00:26.071776236Z"},"delete":{"id":"428a35df-3fcc-496c-89dc-5813d45196e4"}}}'
    replacement:
      bootID: "3"
      machineID: workers-bav56mcp
      name: workers-bav56mcp
      providerID: gce://simulated/us-central1-a/workers-bav56mcp
      uid: 4540215f-0000-4000-8000-00000000000f
      zone: us-central1-a
    since: "2000-01-01T00:01:05.190582Z"
    step: RollingBack
    surplus:
      bootID: "3"
      machineID: workers-bav56mcp
      name: workers-bav56mcp
      providerID: gce://simulated/us-central1-a/workers-bav56mcp
      uid: 4540215f-0000-4000-8000-00000000000f
    surplusSince: "2000-01-01T00:01:05.190582Z"
    workloads:
    - baseline: 2
      evictions:
      - "2000-01-01T00:00:39.071776Z"
      kind: ReplicaSet
      name: web-36977b9a
      namespace: default
      recovered: true
mutations:
- at: "2000-01-01T00:00:26.071776Z"
  goal: Surge
  intent: create workers-bav56mcp
  old:
    incarnation: "1"
    machineID: workers-0001
    providerID: gce://simulated/us-central1-a/workers-0001
    zone: us-central1-a
  state: '{"version":1,"provider":"gcp","announced":"create workers-bav56mcp","calls":{"create
    workers-bav56mcp":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"name":"workers-bav56mcp","create":{"id":"f11757d5-4f86-4c42-a544-8b18ff6bab31"}}}'
nodes:
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled
  labels:
    cyclekit.dev/request: cc623a9b-0000-4000-8000-00000000000b
    kubernetes.io/hostname: workers-0001
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0001
  taints:
  - effect: PreferNoSchedule
    key: cyclekit.dev/chosen
  uid: daa66d13-0000-4000-8000-000000000003
- labels:
    kubernetes.io/hostname: workers-0002
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0002
  uid: 78dde6c4-0000-4000-8000-000000000004
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled,unschedulable,node.kubernetes.io/exclude-from-external-load-balancers
  labels:
    kubernetes.io/hostname: workers-bav56mcp
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-bav56mcp
  uid: 4540215f-0000-4000-8000-00000000000f
  unschedulable: true
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 2
    name: cycle
    namespace: kube-system
    resourceVersion: "63"
    uid: cc623a9b-0000-4000-8000-00000000000b
  spec:
    cancel: true
    cycleSettings:
      loadBalancerGrace: 1m
      strategy: Surge
    nodeGroupName: projects/simulated/regions/us-central1/instanceGroupManagers/workers
  status:
    chosenAt: "2000-01-01T00:00:26Z"
    conditions:
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 2
      reason: Accepted
      status: "True"
      type: Accepted
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Finished
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Successful
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "False"
      type: Failed
    currentNodes:
    - name: workers-0001
      replacement: workers-bav56mcp
      since: "2000-01-01T00:01:04Z"
      step: Confirming
      waiting: waiting for load balancers to let go of the node
    groups:
    - projects/simulated/regions/us-central1/instanceGroupManagers/workers
    message: The request was cancelled
    phase: Healing
    progress:
      blocked: 0
      done: 0
      inFlight: 1
      total: 2
    reason: Cancelled
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
