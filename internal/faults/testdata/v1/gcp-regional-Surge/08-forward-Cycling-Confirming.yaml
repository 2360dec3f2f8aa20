at: "2000-01-01T00:01:17.071776Z"
cloud: gcp-regional
ends:
  kept: 1
  phase: Successful
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: d39ceca0-eb87-4e1a-bfa1-245ad569cc44
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 7
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "65"
    uid: 4540215f-0000-4000-8000-00000000000f
  spec:
    canary: true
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
    requestUID: 6a99b44c-0000-4000-8000-00000000000c
    strategy: Surge
    version: 1
  status:
    cordonedAt: "2000-01-01T00:00:39.071776Z"
    intent:
      answered: true
      call: create workers-bmrkpuh5
      expires: "2000-01-01T00:00:56.071776Z"
    providerState: '{"version":1,"provider":"gcp","calls":{"create workers-bmrkpuh5":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"}},"record":{"name":"workers-bmrkpuh5","seen":true,"create":{"id":"6425694a-468a-4292-a7da-df210ad8977a","operation":"operation-1","polled":"2000-01-01T00:00:26.071776236Z"}}}'
    replacement:
      bootID: "3"
      machineID: workers-bmrkpuh5
      name: workers-bmrkpuh5
      providerID: gce://simulated/us-central1-a/workers-bmrkpuh5
      uid: e3779b10-0000-4000-8000-000000000010
      zone: us-central1-a
    since: "2000-01-01T00:01:14.071776Z"
    step: Confirming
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
  intent: create workers-bmrkpuh5
  old:
    incarnation: "1"
    machineID: workers-0001
    providerID: gce://simulated/us-central1-a/workers-0001
    zone: us-central1-a
  state: '{"version":1,"provider":"gcp","announced":"create workers-bmrkpuh5","calls":{"create
    workers-bmrkpuh5":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"name":"workers-bmrkpuh5","create":{"id":"6425694a-468a-4292-a7da-df210ad8977a"}}}'
nodes:
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled,unschedulable,node.kubernetes.io/exclude-from-external-load-balancers
  labels:
    cyclekit.dev/request: 6a99b44c-0000-4000-8000-00000000000c
    kubernetes.io/hostname: workers-0001
    kubernetes.io/os: linux
    node.kubernetes.io/exclude-from-external-load-balancers: "true"
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0001
  taints:
  - effect: PreferNoSchedule
    key: cyclekit.dev/chosen
  uid: daa66d13-0000-4000-8000-000000000003
  unschedulable: true
- labels:
    kubernetes.io/hostname: workers-0002
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0002
  uid: 78dde6c4-0000-4000-8000-000000000004
- annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cyclekit.dev/added: cluster-autoscaler.kubernetes.io/scale-down-disabled
  labels:
    kubernetes.io/hostname: workers-bmrkpuh5
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-bmrkpuh5
  uid: e3779b10-0000-4000-8000-000000000010
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 1
    name: cycle
    namespace: kube-system
    resourceVersion: "64"
    uid: 6a99b44c-0000-4000-8000-00000000000c
  spec:
    cycleSettings:
      canary:
        nodes: 1
        soak: 10s
      loadBalancerGrace: 1m
      strategy: Surge
      volumeDetachTimeout: 4s
    nodeGroupName: projects/simulated/regions/us-central1/instanceGroupManagers/workers
    nodeNames:
    - workers-0001
  status:
    chosenAt: "2000-01-01T00:00:26Z"
    conditions:
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Accepted
      status: "True"
      type: Accepted
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Cycling
      status: "False"
      type: Finished
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Cycling
      status: "False"
      type: Successful
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Cycling
      status: "False"
      type: Failed
    currentNodes:
    - name: workers-0001
      replacement: workers-bmrkpuh5
      since: "2000-01-01T00:01:14Z"
      step: Confirming
      waiting: waiting for load balancers to let go of the node
    groups:
    - projects/simulated/regions/us-central1/instanceGroupManagers/workers
    message: 'Node workers-0001 is Confirming: waiting for load balancers to let go
      of the node'
    phase: Cycling
    progress:
      blocked: 0
      done: 0
      inFlight: 1
      total: 1
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
