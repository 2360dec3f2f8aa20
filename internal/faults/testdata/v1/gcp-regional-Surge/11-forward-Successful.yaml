at: "2000-01-01T00:01:46.134276Z"
cloud: gcp-regional
ends:
  kept: 1
  phase: Successful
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
- at: "2000-01-01T00:01:39.071776Z"
  goal: Retire
  intent: delete workers-0001
  old:
    incarnation: "1"
    machineID: workers-0001
    providerID: gce://simulated/us-central1-a/workers-0001
    zone: us-central1-a
  state: '{"version":1,"provider":"gcp","announced":"delete workers-0001","calls":{"create
    workers-bmrkpuh5":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"delete
    workers-0001":{"open":1,"at":"2000-01-01T00:01:39.071776236Z"}},"record":{"name":"workers-bmrkpuh5","seen":true,"create":{"id":"6425694a-468a-4292-a7da-df210ad8977a","operation":"operation-1","polled":"2000-01-01T00:00:26.071776236Z"},"delete":{"id":"bdb66d98-1b78-42ff-9409-1e288d1dc8e3"}}}'
nodes:
- labels:
    kubernetes.io/hostname: workers-0002
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0002
  uid: 78dde6c4-0000-4000-8000-000000000004
- labels:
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
    resourceVersion: "78"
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
    - lastTransitionTime: "2000-01-01T00:01:46Z"
      message: ""
      observedGeneration: 1
      reason: Successful
      status: "True"
      type: Finished
    - lastTransitionTime: "2000-01-01T00:01:46Z"
      message: ""
      observedGeneration: 1
      reason: Successful
      status: "True"
      type: Successful
    - lastTransitionTime: "2000-01-01T00:00:26Z"
      message: ""
      observedGeneration: 1
      reason: Successful
      status: "False"
      type: Failed
    finishedAt: "2000-01-01T00:01:46Z"
    groups:
    - projects/simulated/regions/us-central1/instanceGroupManagers/workers
    message: Replaced 1 node
    passedCanaries:
    - workers-0001
    phase: Successful
    progress:
      blocked: 0
      done: 1
      inFlight: 0
      total: 1
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: Surge
