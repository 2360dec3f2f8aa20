at: "2000-01-01T00:01:51.071776Z"
cloud: gcp-zonal
ends:
  kept: 1
  phase: Successful
mutations:
- at: "2000-01-01T00:01:26.071776Z"
  goal: Replace
  intent: recreate workers-0001
  old:
    incarnation: "1"
    machineID: workers-0001
    providerID: gce://simulated/us-central1-a/workers-0001
    zone: us-central1-a
  state: '{"version":1,"provider":"gcp","announced":"recreate workers-0001","calls":{"recreate
    workers-0001":{"open":1,"at":"2000-01-01T00:01:26.071776236Z"}},"record":{"recreate":{"id":"72c7e340-4c67-49dc-bcbc-fa10c9fe8d6e"}}}'
nodes:
- labels:
    kubernetes.io/hostname: workers-0001
    kubernetes.io/os: linux
    sandbox.cyclekit.dev/image: v1
    topology.kubernetes.io/zone: us-central1-a
  name: workers-0001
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
    resourceVersion: "75"
    uid: 6a99b44c-0000-4000-8000-00000000000c
  spec:
    cycleSettings:
      canary:
        nodes: 1
        soak: 10s
      loadBalancerGrace: 1m
      strategy: TerminateFirst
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
    - lastTransitionTime: "2000-01-01T00:01:51Z"
      message: ""
      observedGeneration: 1
      reason: Successful
      status: "True"
      type: Finished
    - lastTransitionTime: "2000-01-01T00:01:51Z"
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
    finishedAt: "2000-01-01T00:01:51Z"
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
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
strategy: TerminateFirst
