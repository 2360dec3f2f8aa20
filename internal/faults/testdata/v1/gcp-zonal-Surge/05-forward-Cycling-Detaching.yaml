at: "2000-01-01T00:00:43.071776Z"
cloud: gcp-zonal
ends:
  kept: 1
  phase: Successful
journals:
- apiVersion: cyclekit.dev/v1
  kind: CycleNodeStatus
  metadata:
    annotations:
      cyclekit.dev/writer: b0d4be6c-5c37-4f68-a4b0-91d9a7191d71
    creationTimestamp: "2000-01-01T00:00:26Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 4
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "52"
    uid: 4540215f-0000-4000-8000-00000000000f
  spec:
    canary: true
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
    requestUID: 6a99b44c-0000-4000-8000-00000000000c
    strategy: Surge
    version: 1
  status:
    cordonedAt: "2000-01-01T00:00:39.071776Z"
    intent:
      answered: true
      call: create workers-5qij2p67
      expires: "2000-01-01T00:00:56.071776Z"
    providerState: '{"version":1,"provider":"gcp","calls":{"create workers-5qij2p67":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"}},"record":{"name":"workers-5qij2p67","seen":true,"create":{"id":"563a8c91-5ee7-4feb-bab6-639d2df43935","operation":"operation-1","polled":"2000-01-01T00:00:26.071776236Z"}}}'
    replacement:
      bootID: "3"
      machineID: workers-5qij2p67
      name: workers-5qij2p67
      providerID: gce://simulated/us-central1-a/workers-5qij2p67
      uid: e3779b10-0000-4000-8000-000000000010
      zone: us-central1-a
    since: "2000-01-01T00:00:40.071776Z"
    step: Detaching
    workloads:
    - baseline: 2
      evictions:
      - "2000-01-01T00:00:39.071776Z"
      kind: ReplicaSet
      name: web-36977b9a
      namespace: default
mutations:
- at: "2000-01-01T00:00:26.071776Z"
  goal: Surge
  intent: create workers-5qij2p67
  old:
    incarnation: "1"
    machineID: workers-0001
    providerID: gce://simulated/us-central1-a/workers-0001
    zone: us-central1-a
  state: '{"version":1,"provider":"gcp","announced":"create workers-5qij2p67","calls":{"create
    workers-5qij2p67":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"name":"workers-5qij2p67","create":{"id":"563a8c91-5ee7-4feb-bab6-639d2df43935"}}}'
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
    kubernetes.io/hostname: workers-5qij2p67
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-5qij2p67
  uid: e3779b10-0000-4000-8000-000000000010
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 1
    name: cycle
    namespace: kube-system
    resourceVersion: "51"
    uid: 6a99b44c-0000-4000-8000-00000000000c
  spec:
    cycleSettings:
      canary:
        nodes: 1
        soak: 10s
      loadBalancerGrace: 1m
      strategy: Surge
      volumeDetachTimeout: 4s
    nodeGroupName: projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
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
      replacement: workers-5qij2p67
      since: "2000-01-01T00:00:40Z"
      step: Detaching
      waiting: waiting for volume data to detach
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    message: 'Node workers-0001 is Detaching: waiting for volume data to detach'
    phase: Cycling
    progress:
      blocked: 0
      done: 0
      inFlight: 1
      total: 1
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
