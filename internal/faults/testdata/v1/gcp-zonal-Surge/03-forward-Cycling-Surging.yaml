at: "2000-01-01T00:00:26.071776Z"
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
    generation: 1
    name: node-daa66d13-0000-4000-8000-000000000003
    namespace: kube-system
    resourceVersion: "32"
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
    intent:
      call: create workers-5qij2p67
      expires: "2000-01-01T00:00:56.071776Z"
    providerState: '{"version":1,"provider":"gcp","announced":"create workers-5qij2p67","calls":{"create
      workers-5qij2p67":{"open":1,"at":"2000-01-01T00:00:26.071776236Z"}},"record":{"name":"workers-5qij2p67","create":{"id":"563a8c91-5ee7-4feb-bab6-639d2df43935"}}}'
    since: "2000-01-01T00:00:26.071776Z"
    step: Surging
nodes:
- labels:
    cyclekit.dev/request: 6a99b44c-0000-4000-8000-00000000000c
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
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 1
    name: cycle
    namespace: kube-system
    resourceVersion: "30"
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
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    message: Chose 1 node
    phase: Cycling
    progress:
      blocked: 0
      done: 0
      inFlight: 0
      total: 1
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
