at: "2000-01-01T00:01:12.690582Z"
cloud: gcp-zonal
ends:
  kept: 2
  phase: Cancelled
  reason: Cancelled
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
- at: "2000-01-01T00:01:06.190582Z"
  drained: workers-jqkfhsf3
  goal: RollBack
  intent: delete workers-jqkfhsf3
  old:
    incarnation: "1"
    machineID: workers-0001
    providerID: gce://simulated/us-central1-a/workers-0001
    zone: us-central1-a
  state: '{"version":1,"provider":"gcp","announced":"delete workers-jqkfhsf3","calls":{"create
    workers-jqkfhsf3":{"open":1,"ok":true,"at":"2000-01-01T00:00:26.071776236Z","quiet":"2000-01-01T00:00:46.071776236Z"},"delete
    workers-jqkfhsf3":{"open":1,"at":"2000-01-01T00:01:06.190582767Z"}},"drains":{"workers-jqkfhsf3":"3"},"record":{"name":"workers-jqkfhsf3","seen":true,"create":{"id":"d50da72c-a5b8-4a06-81be-ae2982cea974","operation":"operation-1","polled":"2000-01-01T00:00:26.071776236Z"},"delete":{"id":"087d2e99-095e-4b5e-b188-cb3f2509f0b8"}}}'
nodes:
- labels:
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
request:
  metadata:
    creationTimestamp: "2000-01-01T00:00:25Z"
    finalizers:
    - cyclekit.dev/cleanup
    generation: 2
    name: cycle
    namespace: kube-system
    resourceVersion: "85"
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
      since: "2000-01-01T00:01:05Z"
      step: RollingBack
      waiting: workers-jqkfhsf3 is DELETING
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
