at: "2000-01-01T00:01:06.190582Z"
cloud: gcp-zonal
ends:
  kept: 2
  phase: Cancelled
  reason: Cancelled
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: 7fa50e57-c249-4511-b8e3-b35e4946a384
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 7
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "81"
    uid: a708a7ae-0000-4000-8000-00000000000e
  spec:
    group: projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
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
      call: delete workers-jqkfhsf3
      expires: "2000-01-01T00:01:36.190582Z"
    providerState: '{"version":1,"provider":"gcp","announced":"delete workers-jqkfhsf3","calls":{"create
      workers-jqkfhsf3":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"delete
      workers-jqkfhsf3":{"open":1,"at":"2000-01-01T00:01:06.190582767Z"}},"drains":{"workers-jqkfhsf3":"3"},"record":{"name":"workers-jqkfhsf3","seen":true,"create":{"id":"d50da72c-a5b8-4a06-81be-ae2982cea974","operation":"operation-1","polled":"2000-01-01T00:00:26.071776236Z"},"delete":{"id":"087d2e99-095e-4b5e-b188-cb3f2509f0b8"}}}'
    replacement:
      bootID: "3"
      machineID: workers-jqkfhsf3
      name: workers-jqkfhsf3
      providerID: gce://simulated/us-central1-a/workers-jqkfhsf3
      uid: 4540215f-0000-4000-8000-00000000000f
      zone: us-central1-a
    since: "2000-01-01T00:01:05.190582Z"
    step: RollingBack
    surplus:
      bootID: "3"
      machineID: workers-jqkfhsf3
      name: workers-jqkfhsf3
      providerID: gce://simulated/us-central1-a/workers-jqkfhsf3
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
  intent: create workers-jqkfhsf3
  old:
    incarnation: "1"
    machineID: workers-0001
    providerID: gce://simulated/us-central1-a/workers-0001
    zone: us-central1-a
  state: '{"version":1,"provider":"gcp","announced":"create workers-jqkfhsf3","calls":{"create
    workers-jqkfhsf3":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"name":"workers-jqkfhsf3","create":{"id":"d50da72c-a5b8-4a06-81be-ae2982cea974"}}}'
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
    kubernetes.io/hostname: workers-jqkfhsf3
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-jqkfhsf3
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
    nodeGroupName: projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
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
      replacement: workers-jqkfhsf3
      since: "2000-01-01T00:01:04Z"
      step: Confirming
      waiting: waiting for load balancers to let go of the node
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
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
