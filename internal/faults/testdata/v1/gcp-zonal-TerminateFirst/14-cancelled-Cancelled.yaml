at: "2000-01-01T00:00:28.121776Z"
cloud: gcp-zonal
ends:
  kept: 2
  phase: Cancelled
  reason: Cancelled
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
    generation: 2
    name: cycle
    namespace: kube-system
    resourceVersion: "57"
    uid: cc623a9b-0000-4000-8000-00000000000b
  spec:
    cancel: true
    cycleSettings:
      loadBalancerGrace: 1m
      strategy: TerminateFirst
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
    - lastTransitionTime: "2000-01-01T00:00:28Z"
      message: ""
      observedGeneration: 2
      reason: Cancelled
      status: "True"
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
    finishedAt: "2000-01-01T00:00:28Z"
    groups:
    - projects/simulated/zones/us-central1-a/instanceGroupManagers/workers
    message: The request was cancelled
    phase: Cancelled
    progress:
      blocked: 0
      done: 0
      inFlight: 0
      total: 2
    reason: Cancelled
    startedAt: "2000-01-01T00:00:26Z"
size: 2
strategy: TerminateFirst
